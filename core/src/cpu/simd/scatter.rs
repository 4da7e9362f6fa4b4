//! Scatters a batch of tuples at a time: decodes them all, then applies them in order. Each half
//! is compiled for its own types, and the first prefetches for the second.

use super::Unit;
use super::combine::{Batch, Combine};
use super::decode::{BATCH, Decoder};
use crate::cpu::number::with_number;
use crate::cpu::walk::{Offsets, Walk};
use crate::plan::{Axis, Indexed};
use crate::{Reduction, Storage};

/// Applies the updates in order, and returns how many tuples were out of range.
pub(in crate::cpu) fn scatter<T: Storage>(
    unit: Unit,
    plan: &Indexed,
    reduction: Reduction,
    indices: &[u8],
    updates: &[u8],
    dst: &mut [u8],
) -> usize {
    with_number!(T, plan.dtype, N => by_batches(unit, plan, reduction, indices, updates, dst, N::combine))
}

fn by_batches(
    unit: Unit,
    plan: &Indexed,
    reduction: Reduction,
    indices: &[u8],
    updates: &[u8],
    dst: &mut [u8],
    combine: fn(Unit, Reduction, &Batch, &mut [u8]),
) -> usize {
    let (along, outer) = plan.batch.split_first().unwrap_or((&Axis::UNIT, &[]));
    let decoder = Decoder { unit, plan, indices, stride: along.src[1] };
    let (mut displacements, mut skipped) = ([0; BATCH], 0);
    // An empty batch may have outer axes of any length.
    let runs = Walk::new(outer, Offsets { dst: 0, src: [0, plan.index_offset, 0, 0] });
    for mut tuple in runs.take(plan.count()) {
        for start in (0..along.extent).step_by(BATCH) {
            let displacements = &mut displacements[..BATCH.min(along.extent - start)];
            skipped += decoder.decode(tuple.src[1], displacements, dst, plan.slice.dst);
            // Different rows of a slice never land on one element, so their order is free.
            for row in Walk::rows(&plan.slice) {
                let from = row.src[0].wrapping_add(tuple.src[0]);
                let (to, stride, len) = (row.dst, along.src[0], plan.slice.row);
                let batch = Batch { displacements, to, updates, from, stride, len };
                combine(unit, reduction, &batch, dst);
            }
            tuple.step(along, BATCH);
        }
    }
    skipped
}
