//! The steps of resizing that a compiler does not turn into vector code by itself.

mod picker;
mod squares;

pub(crate) use picker::Picker;
pub(crate) use squares::{transpose_square, weigh};
