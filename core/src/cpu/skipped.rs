use super::common::tuples::{displacement, is_used, walk};
use crate::plan::{Axis, Indexed};

/// Counts the tuples on `axes` that are out of range.
pub(super) fn skipped(plan: &Indexed, axes: &[Axis], indices: &[u8]) -> usize {
    // An empty batch may have other axes of any length.
    if plan.batch.iter().any(|axis| axis.extent == 0) {
        return 0;
    }
    if_simd!(isa => return super::simd::count_skipped(isa, plan, axes, indices));
    let is_skipped = |at| displacement(plan, indices, at).is_none() && is_used(plan, indices, at);
    walk(plan, axes).filter(|at| is_skipped(at.src[1])).count()
}
