//! Scatters a batch of tuples at a time: decodes them all, then applies them in order. Each half
//! is compiled for its own types. The first prefetches rows for the second. Scattered elements are
//! decoded ahead instead and prefetched among the stores, which keeps memory evenly busy.

use super::combine::{AHEAD, Batch, CACHED, Combine, Coming};
use super::decode::{BATCH, Decoder};
use crate::cpu::common::number::with_number;
use crate::cpu::common::walk::{Offsets, Walk};
use crate::cpu::simd::base::arch::Unit;
use crate::plan::{Axis, Indexed, advance};
use crate::{Reduction, Storage};

/// Applies the updates in order, and returns how many tuples were out of range.
pub(crate) fn scatter<T: Storage>(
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
    let (mut window, mut skipped) = ([0; BATCH + AHEAD], 0);
    let is_scattered = plan.slice.bytes() == plan.dtype.size() && dst.len() > CACHED;
    let per_batch = if is_scattered { BATCH } else { window.len() };
    // An empty batch may have outer axes of any length.
    let runs = Walk::new(outer, Offsets { dst: 0, src: [0, plan.index_offset, 0, 0] });
    for mut tuple in runs.take(plan.count()) {
        let mut decoded = 0;
        for start in (0..along.extent).step_by(per_batch) {
            let window = &mut window[..(BATCH + AHEAD).min(along.extent - start)];
            let place_of = |number| advance(tuple.src[1], number, decoder.stride);
            if decoded < window.len() {
                let fetched = if decoded > 0 { &[] } else { &*dst };
                skipped += decoder.decode(
                    place_of(decoded),
                    &mut window[decoded..],
                    fetched,
                    plan.slice.dst,
                );
            }
            let displacements = &window[..per_batch.min(window.len())];
            let coming = Coming {
                displacements: window.get(AHEAD..).filter(|_| is_scattered).unwrap_or_default(),
                indices,
                at: place_of(window.len() + AHEAD),
                stride: decoder.stride,
            };
            // Different rows of a slice never land on one element, so their order is free.
            for row in Walk::rows(&plan.slice) {
                let from = row.src[0].wrapping_add(tuple.src[0]);
                let (to, stride, len) = (row.dst, along.src[0], plan.slice.row);
                let batch = Batch { displacements, to, updates, from, stride, len, coming };
                combine(unit, reduction, &batch, dst);
            }
            let applied = displacements.len();
            window.copy_within(applied.., 0);
            decoded = window.len() - applied;
            tuple.step(along, per_batch);
        }
    }
    skipped
}
