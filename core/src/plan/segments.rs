use super::indexed::merged;
use super::nest::{Axis, Nest, SOURCES, advance, byte_offset, byte_stride};
use super::pass::{Level, Space};
use super::stage::Predicate;
use crate::info::PerAxis;
use crate::{DType, TensorInfo};
use core::ops::Range;

/// An input, as segments. A segment is the elements that differ only on some axes, in row-major order:
/// those that one sum adds up, or that one argmax chooses from.
///
/// In each loop, `src[0]` steps through the input, `dst` through the first output and `src[1]`
/// through the second.
#[derive(Clone, Debug)]
pub struct Segments {
    pub input: usize,
    pub dtype: DType,
    /// The loops from segment to segment, innermost first.
    pub across: PerAxis<Axis>,
    /// The loops within one. They step through the outputs only if there is one axis, which they keep.
    pub along: PerAxis<Axis>,
    /// A segment is `len` positions of `along`, after the first `skipped`.
    pub skipped: usize,
    pub len: usize,
    pub dst: usize,
    pub src: [usize; SOURCES],
}

/// What a segment is reduced to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// Its best element, or with an index type that element's position.
    Extreme {
        order: Order,
        takes_last: bool,
        index_type: Option<DType>,
    },
    /// In the segment's type, or for integers in 64 bits.
    Sum(DType),
    /// In the segment's type, or for integers in f64.
    Mean(DType),
    Softmax,
    /// Of f32s on one axis, at most [`MOST_BINS`].
    SoftArgMax,
}

pub const MOST_BINS: usize = 64;

/// Which elements are best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub prefers_small: bool,
    /// Otherwise a NaN is worst.
    pub prefers_nan: bool,
    /// Whether -0 is below +0, and bools go by their bytes. Otherwise equal values tie.
    pub is_total: bool,
}

impl Order {
    pub const LARGEST: Self = Self { prefers_small: false, prefers_nan: true, is_total: false };
}

/// A float sum adds blocks of this many terms by halves, and then the blocks' sums in the same way.
pub const SUM_BLOCK: usize = 256;

impl Segments {
    /// Each of up to two `outputs` has all the axes of `info`, or all but `axes`. The segments are in
    /// row-major order.
    pub(crate) fn new(
        input: usize,
        info: &TensorInfo,
        axes: &[usize],
        outputs: &[&TensorInfo],
    ) -> Self {
        let is_single = axes.len() == 1;
        let level = |axis: usize| {
            let [dst, second] = [0, 1].map(|number| match outputs.get(number) {
                Some(output)
                    if output.rank() == info.rank() && (is_single || !axes.contains(&axis)) =>
                {
                    byte_stride(output, axis)
                }
                Some(output) if !axes.contains(&axis) => {
                    byte_stride(output, axis - axes.iter().filter(|&&it| it < axis).count())
                }
                _ => 0,
            });
            Axis { extent: info.shape()[axis], dst, src: [byte_stride(info, axis), second, 0, 0] }
        };
        let loops = |is_along| {
            merged((0..info.rank()).rev().filter(|it| axes.contains(it) == is_along).map(level))
        };
        let [dst, second] = [0, 1].map(|it| outputs.get(it).map_or(0, |info| byte_offset(info)));
        let along = loops(true);
        Self {
            input,
            dtype: info.dtype(),
            across: loops(false),
            skipped: 0,
            len: along.iter().map(|axis| axis.extent).product(),
            along,
            dst,
            src: [byte_offset(info), second, 0, 0],
        }
    }

    /// Segments that start at element `offset` of an input, with loops that are listed innermost first. Each has an extent
    /// and a stride, in elements. All of each counts, and the output has a byte for each.
    pub fn over<Loops: Iterator<Item = (usize, isize)>>(
        input: usize,
        dtype: DType,
        offset: usize,
        [across, along]: [Loops; 2],
    ) -> Self {
        let level = |(extent, stride): (usize, isize), dst| Axis {
            extent,
            dst,
            src: [stride.wrapping_mul(dtype.size() as isize), 0, 0, 0],
        };
        let mut count = 1;
        let across = across.map(|it| {
            count *= it.0 as isize;
            level(it, count / it.0 as isize)
        });
        let (across, along) = (merged(across), merged(along.map(|it| level(it, 0))));
        let (len, src) =
            (along.iter().map(|it| it.extent).product(), [offset * dtype.size(), 0, 0, 0]);
        Self { input, dtype, across, along, skipped: 0, len, dst: 0, src }
    }

    /// The same segments, in the order in which they lie in the input.
    pub(crate) fn in_memory_order(mut self) -> Self {
        // A stride of 0 goes last.
        self.across.sort_unstable_by_key(|axis| axis.src[0].unsigned_abs().wrapping_sub(1));
        Self { across: merged(self.across.iter().copied()), ..self }
    }

    /// The same, with the elements of each in that order too, if it takes all of them.
    pub fn in_any_order(mut self) -> Self {
        if self.len == 0 || self.len < self.along.iter().map(|axis| axis.extent).product() {
            return self;
        }
        for axis in self.along.iter_mut().filter(|axis| axis.src[0] < 0) {
            self.src[0] = advance(self.src[0], axis.extent - 1, axis.src[0]);
            axis.src[0] = axis.src[0].wrapping_neg();
        }
        self.along.sort_unstable_by_key(|axis| axis.src[0].unsigned_abs().wrapping_sub(1));
        Self { along: merged(self.along.iter().copied()), ..self }
    }

    pub fn count(&self) -> usize {
        self.across.iter().map(|axis| axis.extent).product()
    }

    /// The step to the next segment.
    #[inline(always)]
    pub fn beside(&self) -> Axis {
        self.across.first().copied().unwrap_or(Axis::UNIT)
    }

    /// The step to the next element of a segment.
    #[inline(always)]
    pub fn onwards(&self) -> Axis {
        self.along.first().copied().unwrap_or(Axis::UNIT)
    }

    /// Whether it is better to take `width` or more segments at once, one element of each at a time.
    pub fn suit_columns(&self, width: usize) -> bool {
        let is_closer = self.beside().src[0].unsigned_abs() < self.onwards().src[0].unsigned_abs();
        self.beside().extent >= width && (is_closer || self.len < width)
    }

    /// Visits the copies that bring some positions of `count` neighbouring segments, from the one at `start`,
    /// into dense rows: one for each segment, or `by_columns` for each position.
    #[allow(dead_code, reason = "only a vector unit uses it")]
    pub(crate) fn gather(
        &self,
        start: usize,
        count: usize,
        positions: Range<usize>,
        by_columns: bool,
        visit: &mut dyn FnMut(&Nest),
    ) {
        // The inductions are the place in the rows, that in the input, and the position.
        let level = |extent, steps: [i64; 3]| Level {
            extent,
            steps: core::array::from_fn(|it| *steps.get(it).unwrap_or(&0)),
        };
        let (size, [first, end]) = (
            self.dtype.size() as i64,
            [positions.start, positions.end].map(|it| (self.skipped + it) as i64),
        );
        let (beside, onwards) = if by_columns { (1, count as i64) } else { (end - first, 1) };
        let mut space = Space {
            start: level(0, [-first * onwards, start as i64 / size, 0]).steps,
            ..Space::default()
        };
        let mut step = 1i64;
        for axis in &self.along {
            space.levels.extend([level(
                axis.extent,
                [step.wrapping_mul(onwards), axis.src[0] as i64 / size, step],
            )]);
            step = step.wrapping_mul(axis.extent as i64);
        }
        space.levels.extend(
            (count > 1).then(|| level(count, [beside, self.beside().src[0] as i64 / size, 0])),
        );
        space.clip(&[Predicate { induction: 2, start: first, end }], &mut |part| {
            visit(&part.nest(0, 1, size as usize))
        });
    }

    /// Where an element lies in the input, in the segment that starts at `start`.
    #[inline(always)]
    pub fn locate(&self, mut start: usize, position: usize) -> usize {
        let mut rest = position + self.skipped;
        let Some((outermost, inner)) = self.along.split_last() else { return start };
        for axis in inner {
            start = advance(start, rest % axis.extent, axis.src[0]);
            rest /= axis.extent;
        }
        advance(start, rest, outermost.src[0])
    }
}
