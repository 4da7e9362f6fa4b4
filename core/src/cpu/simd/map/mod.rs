//! The loops that apply a function to each element of dense rows.

mod arithmetic;
mod cast;
mod convert;
pub(super) mod lanes;
mod lines;
mod pair;
mod quantize;
mod round;
mod table;

pub(crate) use arithmetic::call;
pub(crate) use convert::convert;
pub(crate) use pair::pair;
pub(crate) use quantize::normalize;
pub(crate) use round::round;
pub(crate) use table::{look_up, look_up_wide};
