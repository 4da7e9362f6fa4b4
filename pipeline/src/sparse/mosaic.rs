//! Says where each element of a value lies in other tensors, through any slices, transposes, reshapes and joins.

use super::rows::groups;
use crate::graph::MAX_RANK;
use alloc::{vec, vec::Vec};
use clops_core::plan::{Conversion, Origin};
use core::ops::Range;

/// Each is a plan, and on a device a launch.
pub const MOST_PARTS: usize = 32;

/// Parts that cover a value between them.
pub type Mosaic = Vec<Part>;

/// A box of a value, whose elements all come from one source.
#[derive(Clone, Debug)]
pub struct Part {
    pub source: usize,
    /// The position in the source at which all digits are 0.
    pub origin: [usize; MAX_RANK],
    /// One for each axis of the value.
    pub spans: Vec<Span>,
    /// Those of the axes that a maximum took away.
    pub folded: Vec<Span>,
    pub widening: Option<Conversion>,
    /// Where the value is held against a threshold: no element of the source below this rank makes it pass.
    pub least: i64,
}

/// A loop through one axis of a source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Digit {
    pub axis: usize,
    /// 0 repeats an element.
    pub step: usize,
    pub extent: usize,
}

/// The `len` positions of an axis from `first` are those that some digits count through, after `skipped`.
/// So an NPU's 85 channels are the first 85 of 6 blocks of 16.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub first: usize,
    pub len: usize,
    pub skipped: usize,
    /// Outermost first.
    pub digits: Vec<Digit>,
}

pub fn count(digits: &[Digit]) -> usize {
    digits.iter().map(|digit| digit.extent).product()
}

impl Span {
    fn of(digit: Digit) -> Self {
        let digits = Vec::from_iter((digit.extent > 1).then_some(digit));
        Self { first: 0, len: digit.extent, skipped: 0, digits }
    }

    pub fn repeating(extent: usize) -> Self {
        Self::of(Digit { axis: 0, step: 0, extent })
    }

    pub fn is_whole(&self) -> bool {
        self.len == count(&self.digits)
    }
}

impl Part {
    /// If it holds one element of each row of its first axis against a threshold: all that decides which rows pass.
    pub fn test_of_rows(&self) -> Option<impl PartialEq + use<>> {
        let mut others = self.spans[1..].iter().chain(&self.folded).flat_map(|span| &span.digits);
        let test = (self.source, self.origin, self.least, self.spans[0].clone());
        others.all(|digit| digit.step == 0).then_some(test)
    }

    pub fn all_of(source: usize, shape: &[usize], least: i64) -> Self {
        let digits =
            shape.iter().enumerate().map(|(axis, &extent)| Digit { axis, step: 1, extent });
        let spans = digits.map(Span::of).collect();
        Self { source, origin: [0; _], spans, folded: Vec::new(), widening: None, least }
    }

    /// What it has of a `range` of one axis, which becomes the whole axis.
    pub fn within(&self, axis: usize, range: Range<usize>) -> Option<Self> {
        let Span { first, len, .. } = self.spans[axis];
        let (start, end) = (first.max(range.start), (first + len).min(range.end));
        let mut part = (start < end).then(|| self.clone())?;
        let span = &mut part.spans[axis];
        (span.first, span.len) = (start - range.start, end - start);
        span.skipped += start - first;
        // The outer digits keep only the values that they still take.
        while let Some((outer, inner)) = span.digits.split_first_mut() {
            let (inner, passed) = (count(inner), span.skipped / count(inner));
            part.origin[outer.axis] += passed * outer.step;
            span.skipped -= passed * inner;
            outer.extent = (span.skipped + span.len).div_ceil(inner);
            if outer.extent > 1 {
                break;
            }
            span.digits.remove(0);
        }
        Some(part)
    }

    /// What it has of a view of that `shape`, whose axes have steps of 0 or 1 and no border.
    pub fn viewed(&self, origins: &[Origin], shape: &[usize]) -> Option<Self> {
        let mut spans: Vec<_> = shape.iter().copied().map(Span::repeating).collect();
        let mut part = self.clone();
        for (own, &Origin { start, step, axis, .. }) in origins.iter().enumerate() {
            let len = if step == 0 { 1 } else { shape[axis] };
            part = part.within(own, start as usize..start as usize + len)?;
            if step != 0 {
                spans[axis] = part.spans[own].clone();
            }
        }
        Some(Self { spans, ..part })
    }

    /// A part for each stretch of `len` positions of an axis that it reaches into, unless there are too many.
    fn cut(&self, axis: usize, len: usize) -> Option<Mosaic> {
        let span = &self.spans[axis];
        let stretches = span.first / len..(span.first + span.len).div_ceil(len);
        let piece = |number: usize| {
            let mut piece = self.within(axis, number * len..(number + 1) * len)?;
            piece.spans[axis].first += number * len;
            Some(piece)
        };
        (stretches.len() <= MOST_PARTS).then(|| stretches.filter_map(piece).collect())
    }

    /// Merges an axis with the next, of this `extent`.
    fn merged(mut self, axis: usize, extent: usize) -> Option<Mosaic> {
        let [outer, inner] = [axis, axis + 1].map(|it| self.spans[it].clone());
        let first = outer.first * extent + inner.first;
        self.spans[axis] = match outer.len {
            1 => Span { first, ..inner },
            len if inner.len == extent && inner.is_whole() => {
                let digits = [outer.digits, inner.digits].concat();
                Span { first, len: len * extent, skipped: outer.skipped * extent, digits }
            }
            _ => return each(self.cut(axis, 1)?, |piece| piece.merged(axis, extent)),
        };
        self.spans.remove(axis + 1);
        Some(vec![self])
    }

    /// Splits an axis in two, of which the inner has this `extent`.
    fn split(mut self, axis: usize, extent: usize) -> Option<Mosaic> {
        let span = self.spans[axis].clone();
        let Span { first, len, skipped, .. } = span;
        let is_aligned = [first, len, skipped].iter().all(|it| it.is_multiple_of(extent));
        let halves = match split_digits(&span.digits, extent).filter(|_| is_aligned) {
            _ if first % extent + len <= extent => [
                Span { first: first / extent, ..Span::repeating(1) },
                Span { first: first % extent, ..span },
            ],
            Some([outer, inner]) => [
                Span {
                    first: first / extent,
                    len: len / extent,
                    skipped: skipped / extent,
                    digits: outer,
                },
                Span { first: 0, len: extent, skipped: 0, digits: inner },
            ],
            None => return each(self.cut(axis, extent)?, |piece| piece.split(axis, extent)),
        };
        self.spans.splice(axis..=axis, halves);
        Some(vec![self])
    }
}

/// Outer digits, and inner ones that count through `extent`.
fn split_digits(digits: &[Digit], extent: usize) -> Option<[Vec<Digit>; 2]> {
    let (mut outer, mut inner) = (digits.to_vec(), Vec::new());
    while let wanted @ 2.. = extent / count(&inner) {
        let digit = outer.pop()?;
        let taken = digit.extent.min(wanted);
        if !digit.extent.is_multiple_of(taken) || !wanted.is_multiple_of(taken) {
            return None;
        }
        let rest = Digit { step: digit.step * taken, extent: digit.extent / taken, ..digit };
        outer.extend((rest.extent > 1).then_some(rest));
        inner.insert(0, Digit { extent: taken, ..digit });
    }
    Some([outer, inner])
}

/// The parts that `change` makes of each, unless they are too many.
fn each(parts: Mosaic, change: impl Fn(Part) -> Option<Mosaic>) -> Option<Mosaic> {
    parts.into_iter().try_fold(Vec::new(), |mut all, part| {
        all.extend(change(part)?);
        (all.len() <= MOST_PARTS).then_some(all)
    })
}

pub fn reshaped(mut parts: Mosaic, from: &[usize], to: &[usize]) -> Option<Mosaic> {
    for part in &mut parts {
        let mut extents = from.iter();
        part.spans.retain(|_| extents.next() != Some(&1));
    }
    let mut axis = 0;
    for [before, after] in groups(from, to) {
        for &inner in &before[1..] {
            parts = each(parts, |part| part.merged(axis, from[inner]))?;
        }
        for &inner in after[1..].iter().rev() {
            parts = each(parts, |part| part.split(axis, to[inner]))?;
        }
        axis += after.len();
    }
    for axis in (0..to.len()).filter(|&axis| to[axis] == 1) {
        parts.iter_mut().for_each(|part| part.spans.insert(axis, Span::repeating(1)));
    }
    Some(parts)
}

/// The same parts with `axes` merged into the first axis. The others follow in their order, and merge too if `is_flat`.
pub fn by_rows(
    mut parts: Mosaic,
    shape: &[usize],
    axes: &[usize],
    is_flat: bool,
) -> Option<Mosaic> {
    let others = (0..shape.len()).filter(|axis| !axes.contains(axis));
    let order: Vec<_> = axes.iter().copied().chain(others).collect();
    for part in &mut parts {
        part.spans = order.iter().map(|&axis| part.spans[axis].clone()).collect();
    }
    let from: Vec<_> = order.iter().map(|&axis| shape[axis]).collect();
    let (rows, others) = from.split_at(axes.len());
    let (rows, columns) = ([rows.iter().product()], [others.iter().product()]);
    let parts =
        reshaped(parts, &from, &[&rows[..], if is_flat { &columns[..] } else { others }].concat())?;
    parts.iter().all(|part| part.spans[0].is_whole()).then_some(parts)
}
