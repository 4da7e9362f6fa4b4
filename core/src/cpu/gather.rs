use super::common::tuples::{Reach, displacement, walk, within};
use super::common::walk::Walk;
use crate::info::PerAxis;
use crate::plan::Lookup;

/// Returns how many tuples were out of range. `dst` may be a window of the output.
pub(super) fn gather(plan: &Lookup, data: &[u8], indices: &[u8], dst: &mut [u8]) -> usize {
    // An empty batch may have other axes of any length.
    if plan.tuples.batch.iter().any(|axis| axis.extent == 0) {
        return 0;
    }
    let is_clean = !plan.tuples.slice.is_empty() && move_slices(plan, data, indices, dst);
    if is_clean { 0 } else { skipped(plan, indices) }
}

/// Returns whether every tuple was seen, and seen to be in range.
fn move_slices(plan: &Lookup, data: &[u8], indices: &[u8], dst: &mut [u8]) -> bool {
    if_simd!(isa => return super::simd::gather(isa, plan, data, indices, dst));
    let (tuples, mut is_clean) = (&plan.tuples, true);
    let reach = Reach::of(&tuples.slice, dst.len());
    for tuple in walk(tuples, &tuples.batch) {
        if !reach.touches(tuple.dst, 1, 0) {
            is_clean = false;
            continue;
        }
        let start =
            displacement(tuples, indices, tuple.src[1]).map(|by| by.wrapping_add(tuple.src[0]));
        is_clean &= start.is_some();
        for at in Walk::rows(&tuples.slice) {
            match (within(dst, at.dst.wrapping_add(tuple.dst), tuples.slice.row), start) {
                (Some((cut, row)), Some(start)) => {
                    row.copy_from_slice(&data[at.src[0].wrapping_add(start) + cut..][..row.len()])
                }
                (Some((_, row)), None) => row.fill(plan.zero),
                (None, _) => {}
            }
        }
    }
    is_clean
}

/// Counts the tuples that are out of range, and reads each only once.
fn skipped(plan: &Lookup, indices: &[u8]) -> usize {
    let tuples = &plan.tuples;
    let axes: PerAxis<_> = tuples.batch.iter().copied().filter(|axis| axis.src[1] != 0).collect();
    let repeats = tuples.batch.iter().filter(|axis| axis.src[1] == 0).map(|axis| axis.extent);
    // Indices with a zero stride repeat too, and those count each time.
    let copies = repeats.product::<usize>() / plan.visits;
    copies * super::skipped::skipped(tuples, &axes, indices)
}
