//! Gathers a batch of tuples at a time: decodes them all, which starts to fetch their slices, and
//! then moves those. Indices into a cached table of short rows are only checked, and used as they are.

use super::combine::CACHED;
use super::decode::{BATCH, Decoder};
use super::mover::{Mover, Numbers, Table};
use crate::cpu::common::tuples::{Reach, walk};
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::vector::{LINE, WIDTH};
use crate::plan::{Axis, Indexed, Lookup, advance};

/// A table of up to this size is read with no prefetch. Many Arm cores stall on each miss.
const UNFETCHED: usize = if cfg!(target_arch = "x86_64") { 8 * CACHED } else { CACHED };

/// How many indices are checked at a time, if they need no decoding.
const LONG_BATCH: usize = if cfg!(test) { 100 } else { 4 * BATCH };

/// Returns whether every tuple was seen, and seen to be in range.
pub(crate) fn gather(isa: Isa, plan: &Lookup, data: &[u8], indices: &[u8], dst: &mut [u8]) -> bool {
    let (tuples, slice) = (&plan.tuples, &plan.tuples.slice);
    let (along, mut outer) = tuples.batch.split_first().unwrap_or((&Axis::UNIT, &[]));
    // A short list that the next axis repeats, as in picking channels, is decoded once for many.
    let mut repeats = &Axis::UNIT;
    if let Some((next, rest)) = outer.split_first()
        && along.extent <= BATCH
        && next.src[1] == 0
        && next.dst == along.dst.wrapping_mul(along.extent as isize)
    {
        (repeats, outer) = (next, rest);
    }
    let per_batch = if repeats.extent > 1 { BATCH / along.extent * along.extent } else { BATCH };
    let (total, reach) = (along.extent * repeats.extent, Reach::of(slice, dst.len()));
    let is_dense = slice.axes.is_empty() && along.dst == slice.row as isize;
    let table_bytes = match tuples.targets[..] {
        [target] if outer.is_empty() => target.extent.saturating_mul(target.stride.unsigned_abs()),
        _ => data.len(),
    };
    let is_table = is_dense
        && slice.row <= WIDTH
        && table_bytes.min(data.len()) <= UNFETCHED
        && along.src[0] == 0
        && repeats.extent == 1;
    let mut table = None;
    if is_table
        && let [target] = tuples.targets[..]
        && Table::suits(target.extent, slice.row, tuples.count())
        && outer.iter().all(|axis| axis.src[0] == 0)
    {
        table.insert(Table::EMPTY).fill(data, slice.src[0], target, slice.row);
    }
    let mut mover = Mover { isa, data, zero: plan.zero, len: slice.row, pitch: along.dst, dst };
    // Longer rows are fetched by the loop that moves them.
    let fetched = if slice.row <= LINE { data } else { &[] };
    let decoder = Decoder { isa, plan: tuples, indices, stride: along.src[1] };
    let (mut displacements, mut decoded, mut is_clean) = ([0; BATCH], None, true);
    for run in walk(tuples, outer) {
        let mut start = 0;
        while start < total {
            let (left, mut first) = (total - start, run);
            first.step(repeats, start / along.extent);
            first.step(along, start % along.extent);
            let (count, to) = (LONG_BATCH.min(left), slice.dst.wrapping_add(first.dst));
            if is_table
                && mover.is_inside(to, count)
                && let Some((indices, stride)) = decoder.in_range(first.src[1], count)
            {
                let from = slice.src[0].wrapping_add(first.src[0]);
                let numbers = Numbers { bytes: indices, from, stride, table: table.as_ref() };
                mover.by_indices(numbers, tuples.index_type.size(), to);
                start += count;
                continue;
            }
            let count = per_batch.min(left);
            start += count;
            if !reach.touches(first.dst, count, along.dst) {
                is_clean = false;
                continue;
            }
            let displacements = &mut displacements[..count];
            if decoded.replace((first.src[1], count)) != Some((first.src[1], count)) {
                let listed = &mut displacements[..count.min(along.extent)];
                let origin = slice.src[0].wrapping_add(first.src[0]);
                is_clean &= decoder.decode(first.src[1], listed, fetched, origin) == 0;
                add_steps(displacements, along, repeats);
            }
            for row in Walk::rows(slice) {
                let from = row.src[0].wrapping_add(first.src[0]);
                mover.rows(displacements, from, row.dst.wrapping_add(first.dst));
            }
        }
    }
    is_clean
}

/// How many of the tuples that `axes` visit are out of range.
pub(crate) fn count_skipped(isa: Isa, plan: &Indexed, axes: &[Axis], indices: &[u8]) -> usize {
    let (along, outer) = axes.split_first().unwrap_or((&Axis::UNIT, &[]));
    let decoder = Decoder { isa, plan, indices, stride: along.src[1] };
    let (mut displacements, mut skipped) = ([0; BATCH], 0);
    for run in walk(plan, outer) {
        for start in (0..along.extent).step_by(BATCH) {
            let displacements = &mut displacements[..BATCH.min(along.extent - start)];
            skipped +=
                decoder.decode(advance(run.src[1], start, along.src[1]), displacements, &[], 0);
        }
    }
    skipped
}

/// Adds how far the batch itself moves through the data, and repeats the list to fill the rest.
fn add_steps(displacements: &mut [usize], along: &Axis, repeats: &Axis) {
    if along.src[0] != 0 {
        for (step, sum) in displacements.iter_mut().take(along.extent).enumerate() {
            *sum = advance(*sum, step, along.src[0]);
        }
    }
    for later in along.extent..displacements.len() {
        displacements[later] = advance(displacements[later - along.extent], 1, repeats.src[0]);
    }
}
