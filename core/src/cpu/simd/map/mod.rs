//! The loops that apply a function to each element.

mod cast;
mod choose;
mod convert;
mod lanes;
mod round;
mod singles;

pub(crate) use convert::{convert, convert_row};
pub(crate) use round::{round, round_row};
pub(crate) use singles::Singles;
