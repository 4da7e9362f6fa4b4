use crate::TensorInfo;
use crate::info::PerAxis;

/// How many sources one plan can read.
pub const SOURCES: usize = 4;

/// One loop of a nest: its length, and how far each step moves in each buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Axis {
    pub extent: usize,
    pub dst: isize,
    pub src: [isize; SOURCES],
}

impl Axis {
    pub const UNIT: Self = Self { extent: 1, dst: 0, src: [0; SOURCES] };

    /// Whether `outer` carries on where this axis ends, in every buffer.
    pub(super) fn continues_as(&self, outer: &Self) -> bool {
        let joins = |inner: isize, outer| inner.checked_mul(self.extent as isize) == Some(outer);
        joins(self.dst, outer.dst) && self.src.iter().zip(outer.src).all(|(&a, b)| joins(a, b))
    }
}

/// Nested loops around a row that is contiguous in every buffer.
///
/// Offsets wrap, because a source's may be set back from its first element (see `Copy`).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nest {
    /// Bytes of the destination in a row; 0 if there is nothing to do.
    pub row: usize,
    /// Innermost first.
    pub axes: PerAxis<Axis>,
    pub dst: usize,
    pub src: [usize; SOURCES],
}

pub(crate) fn byte_offset(info: &TensorInfo) -> usize {
    info.offset().wrapping_mul(info.dtype().size())
}

pub(crate) fn byte_stride(info: &TensorInfo, axis: usize) -> isize {
    info.strides()[axis].wrapping_mul(info.dtype().size() as isize)
}

/// `offset` after `count` steps of `stride`.
#[inline(always)]
pub(crate) fn advance(offset: usize, count: usize, stride: isize) -> usize {
    offset.wrapping_add(count.wrapping_mul(stride as usize))
}

impl Nest {
    pub(crate) const EMPTY: Self = Self { row: 0, axes: PerAxis::new(), dst: 0, src: [0; SOURCES] };

    /// A copy, or with source elements of 0 bytes a fill. Each axis is an extent, and its two steps.
    pub(crate) fn of(
        [size, src_size]: [usize; 2],
        dst: usize,
        src: usize,
        axes: &[(usize, isize, isize)],
    ) -> Self {
        let axes = axes.iter().map(|&(extent, dst, src)| Axis { extent, dst, src: [src; SOURCES] });
        let mut nest = Self { row: size, axes: axes.collect(), dst, src: [src; SOURCES] };
        nest.simplify(src_size);
        nest
    }

    /// From the last `rank` axes of `src` to those of `dst`.
    // Inlined, so that firmware has no second nest on its stack.
    #[inline(always)]
    pub(super) fn between(dst: &TensorInfo, src: &TensorInfo, rank: usize) -> Self {
        let mut nest = Self::EMPTY;
        nest.write(dst, rank);
        nest.read(0, src);
        nest.simplify(src.dtype().size());
        nest
    }

    /// Adds one loop for each of the last `rank` axes of `dst`, around a single element. No sources yet.
    pub(super) fn write(&mut self, dst: &TensorInfo, rank: usize) {
        (self.row, self.dst) = (dst.dtype().size(), byte_offset(dst));
        for axis in (dst.rank() - rank..dst.rank()).rev() {
            let (extent, dst) = (dst.shape()[axis], byte_stride(dst, axis));
            // Never full: the axes are some of one tensor's.
            let _ = self.axes.push(Axis { extent, dst, ..Axis::UNIT });
        }
    }

    /// Makes the last axes of `src` the source in `slot` and in every later slot, so that unused
    /// slots never stand in the way of a merge.
    pub(super) fn read(&mut self, slot: usize, src: &TensorInfo) {
        self.src[slot..].fill(byte_offset(src));
        for (level, axis) in self.axes.iter_mut().zip((0..src.rank()).rev()) {
            level.src[slot..].fill(byte_stride(src, axis));
        }
    }

    /// Drops unit axes, orders the rest as they lie in the destination, and merges what is
    /// contiguous. `src_size` is the size of a source element, or 0 if there is no source.
    pub(super) fn simplify(&mut self, src_size: usize) {
        self.simplify_around(src_size, None);
    }

    /// Like `simplify`, but `axes[split]` is never reversed or merged with an axis outside it.
    /// Returns its new level (0 is the row, 1 is `axes[0]`) and the length there of one old step.
    pub(super) fn simplify_around(
        &mut self,
        src_size: usize,
        mut split: Option<usize>,
    ) -> (usize, usize) {
        if self.axes.iter().any(|axis| axis.extent == 0) {
            self.axes.clear();
            self.row = 0;
            return (0, 0);
        }
        for number in 0..self.axes.len() {
            if self.axes[number].dst < 0 && Some(number) != split {
                self.reverse(number);
            }
        }
        let size = self.row;
        let mut row = Axis { extent: 1, dst: size as isize, src: [src_size as isize; SOURCES] };
        let (mut place, mut sealed) = ((0, 0), false);
        // `axes[..kept]` are done. The rest wait their turn, or are unit axes that have had it.
        let mut kept = 0;
        while let Some(number) = innermost(&self.axes, kept) {
            let axis = core::mem::replace(&mut self.axes[number], Axis::UNIT);
            let is_split = Some(number) == split;
            let inner = self.axes[..kept].last_mut().unwrap_or(&mut row);
            let mut step = 1;
            if !sealed && inner.continues_as(&axis) {
                step = inner.extent;
                inner.extent *= axis.extent;
            } else {
                // Copying within the array, as its own `swap` does, would link `memmove`.
                if let Ok([free, waiting]) = self.axes.get_disjoint_mut([number, kept]) {
                    core::mem::swap(free, waiting);
                }
                self.axes[kept] = axis;
                if split == Some(kept) {
                    split = Some(number);
                }
                kept += 1;
            }
            sealed = is_split;
            if sealed {
                split = None;
                place = (kept, if kept == 0 { step * size } else { step });
            }
        }
        self.axes.truncate(kept);
        self.row = row.extent * size;
        place
    }

    /// Visits the same elements of `axes[number]` from its other end.
    pub(crate) fn reverse(&mut self, number: usize) {
        let axis = &mut self.axes[number];
        let offsets = core::iter::once(&mut self.dst).chain(&mut self.src);
        for (offset, stride) in offsets.zip(core::iter::once(&mut axis.dst).chain(&mut axis.src)) {
            *offset = advance(*offset, axis.extent - 1, *stride);
            *stride = stride.wrapping_neg();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.row == 0
    }

    /// The axis at `index` from the inside; a unit axis past the last.
    pub fn axis(&self, index: usize) -> Axis {
        self.axes.get(index).copied().unwrap_or(Axis::UNIT)
    }

    /// How many times the loops from `axes[depth]` outwards run.
    pub fn count_from(&self, depth: usize) -> usize {
        self.axes.iter().skip(depth).map(|axis| axis.extent).product()
    }

    /// Bytes written.
    pub fn bytes(&self) -> usize {
        self.row * self.count_from(0)
    }
}

/// The axis from `first` on that is longer than 1 and has the shortest step in the destination.
fn innermost(axes: &[Axis], first: usize) -> Option<usize> {
    (first..axes.len()).filter(|&i| axes[i].extent > 1).min_by_key(|&i| axes[i].dst.unsigned_abs())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DType::*;
    use crate::cpu::testing::dense;

    #[test]
    fn loops_follow_the_destination_and_merge_where_they_can() {
        let (cube, empty) = (dense(F32, &[2, 1, 3, 5]), dense(U8, &[3, 0]));
        let (frames, matrix) = (dense(U8, &[2, 4, 5, 3]), dense(U16, &[3, 4]));
        let (mirrored, turned) =
            (frames.flip(2).unwrap(), matrix.with_layout(&[-1, 3], 2).unwrap());
        for (dst, src, row, start, loops) in [
            (&cube, &cube, 120, 0, &[][..]),
            (&empty, &empty, 0, 0, &[]),
            // Pixels stay whole, and the batch merges with the height.
            (&frames, &mirrored, 3, 12, &[(5, 3, -3), (8, 15, 15)]),
            (&turned, &matrix, 2, 16, &[(3, 2, -8), (4, 6, 2)]),
        ] {
            let nest = Nest::between(dst, src, dst.rank());
            let found: PerAxis<_> =
                nest.axes.iter().map(|it| (it.extent, it.dst, it.src[0])).collect();
            assert_eq!((nest.row, nest.dst, nest.src[0], &found[..]), (row, 0, start, loops));
        }
    }
}
