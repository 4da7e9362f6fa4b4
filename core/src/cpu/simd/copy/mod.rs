//! The loops that move bytes. `docs/design.md` says which one serves which layout.

mod choose;
mod fragment;
mod planes;
mod reverse_in_place;
mod rows;
mod shuffle;
mod squares;

pub(crate) use choose::{copy, fill, join};
pub(crate) use planes::split_pixels;
pub(crate) use reverse_in_place::mirror;
pub(crate) use shuffle::Shuffle;
