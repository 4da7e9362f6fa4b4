//! Lends the parts of a slice that a pass writes, and keeps the rest readable.

use clops_core::rule::MOST_OUTPUTS;
use core::ops::Range;

/// A slice without the parts that a pass writes.
pub(crate) struct Around<'a, T> {
    /// In order, each with where it starts in the whole.
    stretches: [(usize, &'a [T]); MOST_OUTPUTS + 1],
}

impl<'a, T> Around<'a, T> {
    /// The `written` ranges do not overlap. Those that are not needed are `0..0`.
    pub fn cut(
        mut rest: &'a mut [T],
        written: [Range<usize>; MOST_OUTPUTS],
    ) -> (Self, [&'a mut [T]; MOST_OUTPUTS]) {
        let mut order: [_; MOST_OUTPUTS] = core::array::from_fn(|number| number);
        order.sort_unstable_by_key(|&number| written[number].end);
        let (mut stretches, mut own, mut start) =
            ([(0, &[][..]); MOST_OUTPUTS + 1], <[&mut [T]; MOST_OUTPUTS]>::default(), 0);
        for (stretch, number) in stretches.iter_mut().zip(order) {
            let (before, after) = rest.split_at_mut(written[number].start - start);
            *stretch = (start, before);
            (own[number], rest) = after.split_at_mut(written[number].len());
            start = written[number].end;
        }
        stretches[MOST_OUTPUTS] = (start, rest);
        (Self { stretches }, own)
    }

    /// What can be read from `start` on.
    pub fn from(&self, start: usize) -> &'a [T] {
        let stretch = self.stretches.iter().rfind(|&&(first, _)| first <= start);
        stretch.map_or(&[], |&(first, elements)| &elements[start - first..])
    }
}
