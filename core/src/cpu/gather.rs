use super::scatter::within;
use super::tuples::displacement;
use super::walk::{Offsets, Walk};
use crate::plan::Lookup;

/// Returns how many tuples were out of range. `dst` may be a window of the output.
pub(super) fn gather(plan: &Lookup, data: &[u8], indices: &[u8], dst: &mut [u8]) -> usize {
    let (tuples, mut skipped) = (&plan.tuples, 0);
    for tuple in Walk::new(&tuples.batch, Offsets { dst: 0, src: [0, tuples.index_offset, 0, 0] }) {
        let start =
            displacement(tuples, indices, tuple.src[1]).map(|by| by.wrapping_add(tuple.src[0]));
        skipped += usize::from(start.is_none());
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
    skipped / plan.visits
}
