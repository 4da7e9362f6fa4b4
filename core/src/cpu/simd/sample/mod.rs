//! Resizing in vectors. A **line** is a row of the frame, whichever way the output is turned.
//!
//! A `Resampler` picks bytes out of one or two lines and blends them. A `Converter` turns components into
//! levels. A `Decoder` joins those two, and `strips` chooses the order in which they run. Where few pixels
//! of YUV are taps, one loop does both.
//! `avx2.rs` and `neon.rs` hold the arithmetic that each instruction set does in its own way.

#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
mod arithmetic;
mod converter;
mod decoder;
mod resampler;
mod room;
mod squares;
mod strips;
mod table;

pub(crate) use decoder::with_lines;
pub(crate) use squares::{transpose, weigh};
pub(crate) use strips::resize;
