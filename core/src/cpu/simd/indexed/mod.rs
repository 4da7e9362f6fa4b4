//! The loops that follow index tuples.

mod combine;
mod decode;
mod gather;
mod mover;
mod scatter;

pub(crate) use gather::{count_skipped, gather};
pub(crate) use scatter::scatter;
