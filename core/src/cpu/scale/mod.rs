//! Resizes tensors and masks. Each row of the input is resized across once, and then mixed into a band of the output.

mod masks;
mod resize;
mod rows;

pub(super) use masks::masks;
pub(crate) use masks::masks_scratch_len;
pub(super) use resize::resize;
pub(crate) use resize::scaling_scratch_len;
