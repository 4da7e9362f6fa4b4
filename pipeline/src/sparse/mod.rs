//! Reorders a pipeline's steps so that it does no work for what it throws away. No byte of a result changes.
//!
//! A tensor's positions on some axes are its **rows**. The steps as they were written stay, for the reference.
//! The reordered ones follow them in the same list.

mod bounds;
mod counts;
mod endings;
pub(crate) mod mosaic;
mod operators;
mod picking;
mod rewrite;
mod rows;
mod selections;
pub(crate) mod sources;

use crate::{Builder, Reordering};
use alloc::vec::Vec;

/// The nodes that stand for a pipeline's outputs.
pub(crate) struct Reordered {
    pub outputs: Vec<usize>,
    /// Whether they are right only for inputs of their configured lengths.
    pub needs_full_lengths: bool,
}

/// With `leaves_room`, nothing reads the unused places of an output.
pub(crate) fn reorder(steps: &mut Builder, outputs: &[usize], leaves_room: bool) -> Reordered {
    let as_written = Reordered { outputs: outputs.into(), needs_full_lengths: false };
    if steps.reordering == Reordering::Never {
        return as_written;
    }
    steps.budget = None;
    let fused = endings::fuse(steps, outputs);
    let moved = selections::move_ahead(steps, &fused);
    match counts::follow(steps, &moved, leaves_room) {
        Some(counted) => Reordered { outputs: counted, needs_full_lengths: moved != fused },
        None => as_written,
    }
}
