//! The order in which the loops visit a nest.

use crate::cpu::common::walk::{Offsets, Walk};
use crate::plan::{Axis, Nest};

/// Visits blocks of up to `most` steps of `nest.axes[depth]` and of the next axis: where each starts, and its
/// steps. The next axis ends first, and so finds the lines of the block before still in the cache.
#[inline(always)]
pub(crate) fn blocks(
    nest: &Nest,
    depth: usize,
    most: [usize; 2],
    mut visit: impl FnMut(&Offsets, [usize; 2]),
) {
    let (along, across) = (nest.axis(depth), nest.axis(depth + 1));
    for corner in Walk::outer(nest, depth + 2) {
        for start in (0..along.extent).step_by(most[0].max(1)) {
            for run in (0..across.extent).step_by(most[1].max(1)) {
                let mut at = corner;
                at.step(&along, start);
                at.step(&across, run);
                visit(
                    &at,
                    [most[0].clamp(1, along.extent - start), most[1].clamp(1, across.extent - run)],
                );
            }
        }
    }
}

/// Puts the axis with the shortest steps in the source just outside `axes[depth]`, if it reads between
/// that one's steps. Returns whether it does.
pub(crate) fn order_for_the_cache(nest: &mut Nest, depth: usize) -> bool {
    let step = |axis: &Axis| axis.src[0].unsigned_abs();
    let closest = (depth + 1..nest.axes.len())
        .filter(|&outer| (1..step(&nest.axes[depth])).contains(&step(&nest.axes[outer])))
        .min_by_key(|&outer| step(&nest.axes[outer]));
    closest.map(|closest| nest.axes[depth + 1..=closest].rotate_right(1)).is_some()
}

/// Where pieces of `len` start that cover `0..total`, the last by going back over the one before.
#[inline(always)]
pub(crate) fn overlapping(total: usize, len: usize) -> impl Iterator<Item = usize> {
    let last = total - len;
    (0..total.div_ceil(len)).map(move |number| last.min(number * len))
}

/// The same pieces as a start and a count: all that follow each other, and then any last one. A loop
/// over either needs no checks.
#[inline(always)]
pub(crate) fn stretches(total: usize, len: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut next = Some((0, total / len));
    core::iter::from_fn(move || {
        let last =
            next.filter(|&(start, count)| start + count * len < total).map(|_| (total - len, 1));
        core::mem::replace(&mut next, last)
    })
}
