//! The two sides of a transpose. Each is one axis, or a short axis and the one that carries it on.

use crate::cpu::simd::base::line::LINE;
use crate::plan::{Axis, Nest, advance};

/// A side of fewer bytes takes in a second axis if it can.
const SHORT: usize = 8 * LINE;

pub(crate) struct Sides {
    /// Dense in the destination.
    pub columns: [Axis; 2],
    /// Dense in the source.
    pub rows: [Axis; 2],
    /// The other axes.
    pub outer: Nest,
}

impl Sides {
    /// `None` unless `nest` transposes elements, which have `size` bytes in the source.
    pub fn of(nest: &Nest, size: usize) -> Option<Self> {
        let mut outer = nest.clone();
        let mut take = |suits: &dyn Fn(&Axis) -> bool| {
            Some(outer.axes.remove(outer.axes.iter().position(suits)?))
        };
        let mut columns = [take(&|axis| axis.dst == nest.row as isize)?, Axis::UNIT];
        let mut rows = [take(&|axis| axis.src[0].unsigned_abs() == size)?, Axis::UNIT];
        let (width, height) = (columns[0].extent * nest.row, rows[0].extent * size);
        // One axis may carry on both sides. The shorter side then gets it.
        for is_across in [width < height, width >= height] {
            if is_across && width < SHORT {
                columns[1] = take(&|axis| axis.dst == width as isize).unwrap_or(Axis::UNIT);
            } else if !is_across && height < SHORT && rows[0].src[0] > 0 {
                rows[1] = take(&|axis| axis.src[0] == height as isize).unwrap_or(Axis::UNIT);
            }
        }
        Some(Self { columns, rows, outer })
    }

    pub fn width(&self) -> usize {
        self.columns[0].extent * self.columns[1].extent
    }

    pub fn height(&self) -> usize {
        self.rows[0].extent * self.rows[1].extent
    }
}

/// Where the columns or the rows of a side start, without end. They lie `stride` apart, and
/// `jump` further after each group.
#[derive(Clone, Copy)]
pub(super) struct Starts {
    pub next: usize,
    pub stride: isize,
    /// How many are left in this group, and how many a whole one has.
    pub left: usize,
    group: usize,
    jump: isize,
}

impl Starts {
    /// `stride` chooses the buffer.
    pub fn new(first: usize, [inner, outer]: [Axis; 2], stride: impl Fn(&Axis) -> isize) -> Self {
        let (group, whole) = (inner.extent, stride(&inner).wrapping_mul(inner.extent as isize));
        let jump = if outer.extent > 1 { stride(&outer).wrapping_sub(whole) } else { 0 };
        Self { next: first, stride: stride(&inner), left: group, group, jump }
    }

    /// For a side of one axis: after its last comes its first again, `size` bytes on.
    pub fn wrapping(self, size: usize) -> Self {
        Self { jump: advance(size, self.group, self.stride.wrapping_neg()) as isize, ..self }
    }

    #[inline(always)]
    pub fn after(mut self, count: usize) -> Self {
        self.next = advance(self.next, count, self.stride);
        match count.checked_sub(self.left) {
            None => self.left -= count,
            Some(over) => {
                self.next = advance(self.next, 1 + over / self.group, self.jump);
                self.left = self.group - over % self.group;
            }
        }
        self
    }

    #[inline(always)]
    pub fn moved(self, by: usize) -> Self {
        Self { next: self.next.wrapping_add(by), ..self }
    }

    /// Whether all lie at the same place in their cache lines.
    pub fn are_in_step(&self) -> bool {
        (self.stride | self.jump) % LINE as isize == 0
    }
}

impl Iterator for Starts {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let start = self.next;
        (self.next, self.left) = (start.wrapping_add_signed(self.stride), self.left - 1);
        if self.left == 0 {
            (self.next, self.left) = (self.next.wrapping_add_signed(self.jump), self.group);
        }
        Some(start)
    }
}
