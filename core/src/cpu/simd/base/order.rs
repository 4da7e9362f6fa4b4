//! The order in which the loops visit a nest, and what they fetch ahead.

use super::arch::{self, Isa, STREAMS};
use super::line::LINE;
use crate::cpu::common::walk::{Offsets, Walk};
use crate::plan::{Axis, Nest};
use core::ops::Range;

/// Yields stretches of `nest.axes[depth]`: where each starts, and how many steps it has.
///
/// If the next axis reads between this one's steps, as in a transpose, the stretches are short
/// enough that it finds their source still in the cache.
pub(crate) struct Runs<'a> {
    outer: Walk<'a>,
    along: Axis,
    across: Axis,
    longest: usize,
    /// The first run of the current block, and the block's place on `along`.
    corner: Offsets,
    start: usize,
    next: Offsets,
    left: usize,
}

impl<'a> Runs<'a> {
    #[inline(always)]
    pub fn new(nest: &'a Nest, depth: usize) -> Self {
        let (along, across) = (nest.axis(depth), nest.axis(depth + 1));
        let longest = if reads_between(&across, &along) {
            16384 / along.src[0].unsigned_abs().min(256)
        } else {
            along.extent
        };
        let (outer, corner) = (Walk::outer(nest, depth + 2), Offsets { dst: 0, src: [0; _] });
        Self { outer, along, across, longest, corner, start: along.extent, next: corner, left: 0 }
    }
}

impl Iterator for Runs<'_> {
    type Item = (Offsets, usize);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.left == 0 {
            self.start += self.longest;
            self.corner.step(&self.along, self.longest);
            if self.start >= self.along.extent {
                (self.corner, self.start) = (self.outer.next()?, 0);
            }
            (self.next, self.left) = (self.corner, self.across.extent);
        }
        let at = self.next;
        self.next.step(&self.across, 1);
        self.left -= 1;
        Some((at, self.longest.min(self.along.extent - self.start)))
    }
}

pub(crate) fn reads_between(outer: &Axis, inner: &Axis) -> bool {
    outer.src[0] != 0 && outer.src[0].unsigned_abs() < inner.src[0].unsigned_abs()
}

/// The innermost axis around `axes[depth]` that moves on to other lines of the source.
pub(crate) fn onward_axis(nest: &Nest, depth: usize) -> Axis {
    let (along, across) = (nest.axis(depth), nest.axis(depth + 1));
    let rereads = reads_between(&across, &along) && across.src[0].unsigned_abs() < LINE;
    if rereads && along.src[0].unsigned_abs() <= LINE { nest.axis(depth + 2) } else { across }
}

/// How far ahead of its reads a loop prefetches.
const AHEAD: usize = 2048;

/// The distance from a byte being read to one that will be read soon, for runs that cover `span`
/// bytes of the source, backwards if negative, and lie `stride` apart.
pub(crate) fn lead(span: isize, stride: isize) -> isize {
    match span.unsigned_abs() {
        len @ 1..=AHEAD if stride != 0 => stride.wrapping_mul(AHEAD.div_ceil(len) as isize),
        _ => span.signum() * AHEAD as isize,
    }
}

/// Like `lead`, from the start of a run, and whether to go on against the run's direction.
///
/// Memory is slower to read backwards. So a run that does, as in a mirror, fetches the next run
/// forwards, if two of them fit in the cache.
pub(crate) fn lead_of_run(span: isize, stride: isize) -> (isize, bool) {
    if (-0x20000..-(AHEAD as isize)).contains(&span) && stride != 0 {
        (stride.wrapping_add(span), true)
    } else {
        (lead(span, stride), false)
    }
}

/// Prefetches for a loop that may stream, which otherwise leaves too few loads in flight.
#[inline(always)]
pub(crate) fn read_ahead(isa: Isa, src: &[u8], at: usize, lead: isize) {
    if STREAMS {
        arch::prefetch(isa, src, at.wrapping_add_signed(lead));
    }
}

/// Where pieces of `len` start that cover `0..total`, the last by going back over the one before.
#[inline(always)]
pub(crate) fn overlapping(total: usize, len: usize) -> impl Iterator<Item = usize> {
    let last = total.saturating_sub(len);
    core::iter::successors(Some(0), move |&start| (start < last).then(|| last.min(start + len)))
}

/// Which of the `count` blocks of `len` bytes from `first` lie wholly in `window`, if any do.
pub(crate) fn blocks_within(
    window: Range<usize>,
    first: usize,
    len: usize,
    count: usize,
) -> Option<Range<usize>> {
    let start = window.start.saturating_sub(first).div_ceil(len);
    let end = count.min(window.end.checked_sub(first)? / len);
    (start < end).then_some(start..end)
}

/// Puts the axis with the shortest steps in the source just outside `axes[depth]`, if it uses the
/// rest of the cache lines that that one reads.
pub(crate) fn ordered_for_the_cache(nest: &Nest, depth: usize) -> Nest {
    let mut nest = nest.clone();
    let closest = (depth + 1..nest.axes.len())
        .filter(|&outer| nest.row < LINE && reads_between(&nest.axes[outer], &nest.axes[depth]))
        .min_by_key(|&outer| nest.axes[outer].src[0].unsigned_abs());
    if let Some(closest) = closest {
        nest.axes[depth + 1..=closest].rotate_right(1);
    }
    nest
}
