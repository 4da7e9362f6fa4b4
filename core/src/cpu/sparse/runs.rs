//! Cuts a segment into runs of neighbouring elements.

use crate::plan::{Axis, Segments};

/// So many runs of `len` elements, which follow each other in the segment from `position` on.
#[derive(Clone, Copy)]
pub(super) struct Runs {
    pub position: usize,
    /// From the start of the segment. It may wrap.
    pub offset: usize,
    pub len: usize,
    pub count: usize,
    pub stride: isize,
}

/// They have at most `most` elements in all.
pub(super) fn runs(plan: &Segments, most: usize) -> impl Iterator<Item = Runs> {
    let (longest, outer) = match &plan.along[..] {
        [inner, outer @ ..] if inner.src[0] == plan.dtype.size() as isize => (inner.extent, outer),
        all => (1, all),
    };
    let (next, mut position) = (*outer.first().unwrap_or(&Axis::UNIT), 0);
    core::iter::from_fn(move || {
        let (at, left) = (plan.skipped + position, most.min(plan.len - position));
        let len = (left > 0).then(|| left.min(longest - at % longest))?;
        let room = if len == longest { next.extent - at / longest % next.extent } else { 1 };
        let (offset, count) = (plan.locate(0, position), room.min(left / len));
        let runs = Runs { position, offset, len, count, stride: next.src[0] };
        position += len * count;
        Some(runs)
    })
}
