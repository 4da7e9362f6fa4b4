//! Resizing in vectors. A **line** is a row of the frame, whichever way the output is turned.
//!
//! A `Resampler` picks bytes out of one or two lines and blends them. A `Converter` turns components into
//! levels. A `Decoder` joins those two, and `strips` chooses the order in which they run. Where few pixels
//! of YUV are taps, one loop does both.
//! A `Narrower` makes lines of bytes from those of ten bits. `warp` reads anywhere, and `encoder` makes the outputs that are frames.
//! `avx2.rs` and `neon.rs` hold the arithmetic that each instruction set does in its own way.

#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
mod arithmetic;
mod converter;
mod decoder;
mod encoder;
mod narrower;
mod resampler;
mod room;
mod squares;
mod strips;
mod table;
mod warp;

pub(crate) use decoder::with_lines;
pub(crate) use encoder::{add_alpha, encode};
pub(crate) use squares::{transpose, weigh};
pub(crate) use strips::resize;
pub(crate) use warp::warp;
