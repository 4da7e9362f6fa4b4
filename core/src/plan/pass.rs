//! A pass: nested loops that take each element through a list of stages, and write it once.
//!
//! An induction is a number that moves by a fixed step with each loop. Induction 0 is the place in the
//! output, and the next ones are those in the inputs, all in elements. The others are places in
//! constants, or positions on an axis, which predicates turn into borders.

use super::{Axis, Copy, Nest, Predicate, Recipe, SOURCES, Source};
use crate::info::PerAxis;
use core::ops::Range;

pub const INDUCTIONS: usize = 12;
/// How many inputs one pass can read.
pub const PASS_INPUTS: usize = 8;

/// One loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    pub extent: usize,
    pub steps: [i64; INDUCTIONS],
}

/// Nested loops. Places wrap, since an induction may point anywhere while a predicate keeps it unused.
#[derive(Clone, Debug, Default)]
pub struct Space {
    pub start: [i64; INDUCTIONS],
    /// Innermost first.
    pub levels: PerAxis<Level>,
}

#[derive(Clone, Debug)]
pub struct Pass<'a> {
    pub space: Space,
    pub recipe: Recipe<'a>,
    /// The stride of the entries in its tables.
    pub entry_step: i64,
}

impl Space {
    pub fn len(&self) -> usize {
        self.levels.iter().map(|level| level.extent).product()
    }

    pub fn is_empty(&self) -> bool {
        self.levels.iter().any(|level| level.extent == 0)
    }

    /// Drops unit loops, orders the rest as they lie in the output, and merges those that carry
    /// on from each other in every induction.
    pub fn simplify(&mut self) {
        if self.is_empty() {
            return;
        }
        self.levels.retain(|level| level.extent > 1);
        for number in 0..self.levels.len() {
            if self.levels[number].steps[0] < 0 {
                self.reverse(number);
            }
        }
        self.levels.sort_unstable_by_key(|level| level.steps[0]);
        for outer in (1..self.levels.len()).rev() {
            let Level { extent, steps } = self.levels[outer - 1];
            if steps.map(|step| step.wrapping_mul(extent as i64)) == self.levels[outer].steps {
                self.levels[outer - 1].extent *= self.levels.remove(outer).extent;
            }
        }
    }

    /// Runs one loop from its other end.
    pub(crate) fn reverse(&mut self, number: usize) {
        let Level { extent, steps } = self.levels[number];
        self.narrow(number, extent - 1..extent);
        self.levels[number] = Level { extent, steps: steps.map(i64::wrapping_neg) };
    }

    /// Keeps some positions of one loop.
    pub fn narrow(&mut self, number: usize, kept: Range<usize>) {
        let level = &mut self.levels[number];
        level.extent = kept.len();
        for (start, step) in self.start.iter_mut().zip(level.steps) {
            *start = start.wrapping_add(step.wrapping_mul(kept.start as i64));
        }
    }

    /// Lets `visit` see only some positions of one loop.
    fn while_narrowed<R>(
        &mut self,
        number: usize,
        kept: Range<usize>,
        visit: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let before = (self.start, self.levels[number].extent);
        self.narrow(number, kept);
        let result = visit(self);
        (self.start, self.levels[number].extent) = before;
        result
    }

    /// The least and the greatest value of an induction.
    pub(crate) fn reach(&self, induction: usize) -> (i64, i64) {
        self.levels.iter().fold(
            (self.start[induction], self.start[induction]),
            |(low, high), level| {
                let distance = level.steps[induction].wrapping_mul(level.extent as i64 - 1);
                (low.wrapping_add(distance.min(0)), high.wrapping_add(distance.max(0)))
            },
        )
    }

    /// Visits parts of these loops, which are not empty, that together are where `predicates` all hold.
    pub(crate) fn clip(&self, predicates: &[Predicate], visit: &mut dyn FnMut(&Self)) {
        self.clone().clip_in_place(predicates, visit);
    }

    /// It calls itself for each predicate and each loop, so it keeps no copy on the stack.
    fn clip_in_place(&mut self, predicates: &[Predicate], visit: &mut dyn FnMut(&Self)) {
        let Some((&Predicate { induction, start, end }, others)) = predicates.split_first() else {
            return visit(self);
        };
        let (low, high) = self.reach(induction);
        if start <= low && high < end {
            return self.clip_in_place(others, visit);
        }
        let moving = self.levels.iter().enumerate().filter(|(_, level)| level.extent > 1);
        let coarsest = moving.max_by_key(|(_, level)| level.steps[induction].abs());
        let Some((number, level)) = coarsest.filter(|_| start <= high && low < end) else { return };

        let (step, extent) = (level.steps[induction], level.extent as i64);
        // The positions whose distance from the first is within `least..=most`.
        let between = |least: i64, most: i64| {
            let (least, most) = if step < 0 { (-most, -least) } else { (least, most) };
            let first = (-(-least).div_euclid(step.abs())).clamp(0, extent);
            first as usize..(most.div_euclid(step.abs()) + 1).clamp(first, extent) as usize
        };
        let (low, high) = self.while_narrowed(number, 0..1, |first| first.reach(induction));
        let touched = between(start - high, end - 1 - low);
        let mut whole = between(start - low, end - 1 - high);
        if whole.is_empty() {
            whole = touched.end..touched.end;
        } else {
            self.while_narrowed(number, whole.clone(), |part| part.clip_in_place(others, visit));
        }
        for position in (touched.start..whole.start).chain(whole.end..touched.end) {
            self.while_narrowed(number, position..position + 1, |part| {
                part.clip_in_place(predicates, visit)
            });
        }
    }

    /// The copy of an input, whose elements have `size` bytes.
    pub fn copy(&self, input: usize, size: usize) -> Copy {
        let nest = self.nest(0, input + 1, size);
        let sources = heapless::Vec::from_array([Source { input, end: nest.row, requant: None }]);
        Copy { nest, sources, split: 0 }
    }

    /// The copy of elements of `size` bytes, from their places in induction `src` to those in `dst`.
    pub(crate) fn nest(&self, dst: usize, src: usize, size: usize) -> Nest {
        self.nest_of_sizes([dst, src], [size; 2])
    }

    /// The same, where the elements of each induction have a size of their own.
    pub(super) fn nest_of_sizes(&self, inductions: [usize; 2], sizes: [usize; 2]) -> Nest {
        let bytes = |places: &[i64; INDUCTIONS]| {
            [0, 1].map(|side| places[inductions[side]].wrapping_mul(sizes[side] as i64) as isize)
        };
        let axes = self.levels.iter().map(|Level { extent, steps }| {
            let [dst, src] = bytes(steps);
            Axis { extent: *extent, dst, src: [src; SOURCES] }
        });
        let [dst, src] = bytes(&self.start).map(|place| place as usize);
        let mut nest = Nest { row: sizes[0], axes: axes.collect(), dst, src: [src; SOURCES] };
        nest.simplify(sizes[1]);
        nest
    }
}
