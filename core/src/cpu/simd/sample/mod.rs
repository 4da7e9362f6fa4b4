//! The steps of resizing, in vectors. `avx2.rs` and `neon.rs` hold the arithmetic of each instruction set.

#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
mod arithmetic;
mod elements;
mod lines;
mod picker;
mod registers;
mod squares;

pub(crate) use elements::{normalize, pack_bytes};
pub(crate) use lines::{decode_yuv, sum_across, sum_down};
pub(crate) use picker::Picker;
pub(crate) use squares::{transpose, weigh_each};
