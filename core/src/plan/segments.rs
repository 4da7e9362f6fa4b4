use super::indexed::merged;
use super::nest::{Axis, Nest, SOURCES, advance, byte_offset, byte_stride};
use crate::axis::AxisSet;
use crate::info::PerAxis;
use crate::{DType, TensorInfo};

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
}

/// Which elements are best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub prefers_small: bool,
    /// Otherwise a NaN is worst.
    pub prefers_nan: bool,
}

impl Order {
    pub const LARGEST: Self = Self { prefers_small: false, prefers_nan: true };
}

/// A float sum adds blocks of this many terms by halves, and then the blocks' sums in the same way.
pub const SUM_BLOCK: usize = 256;

impl Segments {
    /// Each of up to two `outputs` has all the axes of `info`, or all but `axes`. The segments are in
    /// row-major order.
    pub(crate) fn new(
        input: usize,
        info: &TensorInfo,
        axes: AxisSet,
        outputs: &[&TensorInfo],
    ) -> Self {
        let is_single = axes.iter().count() == 1;
        let level = |axis: usize| {
            let [dst, second] = [0, 1].map(|number| match outputs.get(number) {
                Some(output)
                    if output.rank() == info.rank() && (is_single || !axes.contains(axis)) =>
                {
                    byte_stride(output, axis)
                }
                Some(output) if !axes.contains(axis) => {
                    byte_stride(output, axis - axes.iter().filter(|&it| it < axis).count())
                }
                _ => 0,
            });
            Axis { extent: info.shape()[axis], dst, src: [byte_stride(info, axis), second, 0, 0] }
        };
        let loops = |is_along| {
            merged((0..info.rank()).rev().filter(|&it| axes.contains(it) == is_along).map(level))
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

    /// The same segments, in the order in which they lie in the input.
    pub(crate) fn in_memory_order(mut self) -> Self {
        // A stride of 0 goes last.
        self.across.sort_unstable_by_key(|axis| axis.src[0].unsigned_abs().wrapping_sub(1));
        Self { across: merged(self.across.iter().copied()), ..self }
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

    /// The copy of `count` neighbouring segments from `start` into a dense row for each position of `along`.
    pub(crate) fn transposed(&self, start: usize, count: usize) -> Nest {
        let size = self.dtype.size();
        let (mut nest, mut dst) = (Nest { row: size, src: [start; SOURCES], ..Nest::EMPTY }, size);
        for axis in [Axis { extent: count, ..self.beside() }].iter().chain(&self.along) {
            // Never full: the axes are some of one tensor's.
            let _ =
                nest.axes.push(Axis { dst: dst as isize, src: [axis.src[0]; SOURCES], ..*axis });
            dst *= axis.extent;
        }
        nest.simplify(size);
        nest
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
