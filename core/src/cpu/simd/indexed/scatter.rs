//! Scatters a batch of tuples at a time: decodes them all, then applies them in order. Each half
//! is compiled for its own types. The first prefetches rows for the second. Scattered elements are
//! decoded ahead instead and prefetched among the stores, which keeps memory evenly busy.

use super::combine::{AHEAD, Batch, CACHED, Combine, Coming};
use super::decode::{BATCH, Decoder, SKIPPED};
use crate::cpu::common::number::with_number;
use crate::cpu::common::walk::{Offsets, Walk};
use crate::cpu::simd::base::arch::Isa;
use crate::plan::{Axis, Indexed, Nest, advance};
use crate::{Reduction, Storage};

/// A batch of fewer rows is not worth its call.
const FEW: usize = 8;

/// Rows so far apart lie in different pages.
const FAR: usize = 4096;

/// The most rows of one slice in a batch.
const ROWS: usize = 64;

/// Applies the updates in order, and returns how many tuples were out of range.
pub(crate) fn scatter<T: Storage>(
    isa: Isa,
    plan: &Indexed,
    reduction: Reduction,
    indices: &[u8],
    updates: &[u8],
    dst: &mut [u8],
) -> usize {
    with_number!(T, plan.dtype, N => by_batches(isa, plan, reduction, indices, updates, dst, N::combine))
}

fn by_batches(
    isa: Isa,
    plan: &Indexed,
    reduction: Reduction,
    indices: &[u8],
    updates: &[u8],
    dst: &mut [u8],
    combine: fn(Isa, Reduction, &Batch, &mut [u8]),
) -> usize {
    let (along, outer) = plan.batch.split_first().unwrap_or((&Axis::UNIT, &[]));
    let decoder = Decoder { isa, plan, indices, stride: along.src[1] };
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
                    plan.slice.dst.wrapping_add(tuple.dst),
                );
                if tuple.dst != 0 || along.dst != 0 {
                    let fresh = window.iter_mut().enumerate().skip(decoded);
                    for (number, sum) in fresh.filter(|(_, sum)| **sum != SKIPPED) {
                        *sum = advance(sum.wrapping_add(tuple.dst), number, along.dst);
                    }
                }
            }
            let displacements = &window[..per_batch.min(window.len())];
            let coming = Coming {
                displacements: window.get(AHEAD..).filter(|_| is_scattered).unwrap_or_default(),
                indices,
                at: place_of(window.len() + AHEAD),
                stride: decoder.stride,
            };
            let (to, from, stride, len) = (0, tuple.src[0], along.src[0], plan.slice.row);
            let tuples =
                Batch { displacements, to, onwards: None, updates, from, stride, len, coming };
            by_rows(&plan.slice, &tuples, &mut |batch| combine(isa, reduction, batch, dst));
            let applied = displacements.len();
            window.copy_within(applied.., 0);
            decoded = window.len() - applied;
            tuple.step(along, per_batch);
        }
    }
    skipped
}

/// Applies every row of the slices of `tuples`. Different rows of a slice never land on one element,
/// so a batch may be one row of many tuples, or many rows of one.
fn by_rows(slice: &Nest, tuples: &Batch, combine: &mut dyn FnMut(&Batch)) {
    let (rows, all) = (slice.axis(0), tuples.displacements);
    let kept = all.iter().enumerate().filter(|&(_, &displacement)| displacement != SKIPPED);
    let are_near = rows.extent >= FEW && rows.dst.unsigned_abs() < FAR;
    let are_mostly_skipped = || kept.clone().count() * FEW <= all.len();
    if slice.axes.is_empty() || !are_near && !are_mostly_skipped() {
        let mut rows = Walk::rows(slice).peekable();
        while let Some(row) = rows.next() {
            let (from, onwards) =
                (row.src[0].wrapping_add(tuples.from), rows.peek().map(|next| next.dst));
            combine(&Batch { to: row.dst, onwards, from, ..*tuples });
        }
        return;
    }
    let steps: [_; ROWS] = core::array::from_fn(|row| advance(0, row, rows.dst));
    let mut kept = kept.peekable();
    while let Some((tuple, &displacement)) = kept.next() {
        let from = advance(tuples.from, tuple, tuples.stride);
        for run in Walk::outer(slice, 1) {
            for first in (0..rows.extent).step_by(ROWS) {
                let at = advance(run.dst, first, rows.dst);
                combine(&Batch {
                    displacements: &steps[..ROWS.min(rows.extent - first)],
                    to: at.wrapping_add(displacement),
                    onwards: kept
                        .peek()
                        .filter(|_| slice.bytes() < FAR)
                        .map(|&(_, &next)| at.wrapping_add(next)),
                    from: advance(from.wrapping_add(run.src[0]), first, rows.src[0]),
                    stride: rows.src[0],
                    ..*tuples
                });
            }
        }
    }
}
