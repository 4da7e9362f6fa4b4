//! Turns plans into kernel launches. It is pure arithmetic, for `clops-driver` alone.
//!
//! Every buffer is shorter than 4 GiB and starts on a 16-byte boundary. Offsets therefore fit in
//! 32 bits, and casts to `u32` keep the wrapping arithmetic of negative strides.
#![allow(missing_docs)]

mod alarms;
mod antialias;
mod buffer;
mod code;
mod compact;
mod convert;
mod copy;
mod draw;
mod encode;
mod executor;
mod fill;
mod fold;
mod gather;
mod in_use;
mod join;
mod lanes;
mod launcher;
mod lines;
mod map;
mod mean;
mod moves;
mod needs;
mod nms;
mod pad;
mod pass;
mod picture;
mod pixels;
mod product;
mod provider;
mod ranks;
mod sample;
mod scaling;
mod scatter;
mod scratch;
mod segments;
mod sorted;
mod sparse;
pub(crate) mod stages;
#[cfg(test)]
mod tests;
mod tile;
mod transpose;
mod tuples;
mod update;
mod warp;

pub use crate::program::MAX_GROUP;
pub use buffer::Buffer;
pub use in_use::InUse;
pub use launcher::{ARGUMENT_BYTES, Call, Grid, Launcher, Limits, Queue};
pub use needs::Needs;
pub use provider::{Cause, Provider};

use clops_core::Error;
use clops_core::plan::Result;
use launcher::{Param, STAGED_GROUP};
