//! Many operators of `clops-core` as one value, fused into few passes over memory.
//!
//! ```
//! use clops_core::{AxisRange, DType, TensorInfo, View, ViewMut};
//! use clops_pipeline::Pipeline;
//!
//! // Which cell of a grid each point lies in.
//! let scan = TensorInfo::new(DType::F32, &[2, 4])?;
//! let mut steps = Pipeline::builder();
//! let points = steps.input(&scan)?;
//! let xy = steps.slice(points, &[AxisRange::new(1, 0, 2)])?;
//! let cell_size = steps.constant(&[2], &[0.5f32, 2.0])?;
//! let scaled = steps.div(xy, cell_size)?;
//! let whole = steps.floor(scaled)?;
//! let cells = steps.cast(whole, DType::I32)?;
//! let pipeline = steps.finish(&[cells])?;
//! assert_eq!(pipeline.passes().len(), 1);
//!
//! let mut ready = pipeline.on_cpu()?; // the last allocation
//! let (points, mut cells) = ([1.2f32, 5.0, 0.0, 0.0, -0.1, 1.0, 0.0, 0.0], [0; 4]);
//! ready.run(&[View::new(&scan, &points)], &mut [ViewMut::new(&pipeline.outputs()[0], &mut cells)])?;
//! assert_eq!(cells, [2, 2, -1, 0]);
//! # Ok::<(), clops_pipeline::Error>(())
//! ```
#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod around;
mod budget;
mod builder;
#[cfg(feature = "std")]
#[doc(hidden)]
pub mod catalogue;
mod compose;
mod cpu;
mod decoder;
#[cfg(feature = "device")]
mod device;
mod error;
mod fuse;
mod graph;
#[cfg(feature = "device")]
#[doc(hidden)]
pub mod host;
mod layout;
mod lengths;
#[cfg(feature = "onnx")]
pub mod onnx;
mod operator;
mod pass;
mod pipeline;
#[cfg(feature = "std")]
mod pool;
mod reference;
#[cfg(feature = "device")]
mod runner;
mod shortcuts;
mod sparse;
mod threads;
mod workers;

pub use builder::Builder;
pub use cpu::OnCpu;
pub use decoder::{Decoder, DecoderOnCpu, DecoderOptions, Extra, Family, Found, Scores};
pub use error::Error;
pub use graph::Value;
pub use pass::Pass;
pub use pipeline::Pipeline;
#[cfg(feature = "std")]
pub use pool::Pool;
#[cfg(feature = "device")]
#[doc(hidden)]
pub use runner::{EVERY_PASS, Runner};
pub use threads::{Job, OneThread, Threads};
#[doc(hidden)]
pub use {
    builder::Reordering,
    operator::{AnyOp, Op},
    workers::Workers,
};
#[cfg(feature = "device")]
pub use {clops_driver::Output, device::OnDevice};
