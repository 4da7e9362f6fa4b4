//! Reads boxes, and compares them.

use crate::cpu::common::grid::Grid;
use crate::cpu::common::number::load;
use crate::plan::{BoxLayout, BoxTable, ProbIou, advance};
use crate::probiou::Gaussian;
use crate::{DType, f16};
use bytemuck::Pod;

/// The boxes of one picture.
pub(super) struct Boxes<'a> {
    table: &'a BoxTable,
    src: &'a [u8],
    /// A row for each box, of each of its four numbers.
    numbers: [Grid<'a>; 4],
}

impl<'a> Boxes<'a> {
    pub fn new(table: &'a BoxTable, src: &'a [u8], batch: usize, count: usize) -> Self {
        let numbers = table.offsets.map(|offset| {
            let first = advance(offset, batch, table.batch_stride);
            Grid::new(src, first, table.stride, count, table.reals.dtype.size())
        });
        Self { table, src, numbers }
    }

    #[inline(always)]
    pub fn real(&self, at: usize) -> f32 {
        match self.table.reals.dtype {
            DType::F32 => load(&self.src[at..]),
            _ => self.widened(&self.src[at..]),
        }
    }

    fn widened(&self, bytes: &[u8]) -> f32 {
        let quant = self.table.reals.quant;
        let dequantized = |code: f32| (code - quant.zero_point() as f32) * quant.scale();
        match self.table.reals.dtype {
            DType::F16 => load::<f16>(bytes).to_f32(),
            DType::QI8 => dequantized((bytes[0] as i8).into()),
            _ => dequantized(bytes[0].into()),
        }
    }

    /// Those of several boxes at once, so that loads overlap and the rest runs in vectors.
    #[inline(always)]
    pub fn corners(&self, numbers: impl Iterator<Item = usize>, corners: &mut [[f32; 4]]) {
        let boxes = corners.iter_mut().zip(numbers);
        if self.table.reals.dtype == DType::F32 {
            // Grids that are known to be alike share one check.
            let (grids, count) = (self.numbers, self.numbers[0].rows());
            let alike = |it: usize| grids[it].part(0, count, 0, size_of::<f32>());
            let [a, b, c, d] = [alike(0), alike(1), alike(2), alike(3)];
            for (given, at) in boxes {
                *given = [load(a.row(at)), load(b.row(at)), load(c.row(at)), load(d.row(at))];
            }
        } else {
            boxes.for_each(|(given, at)| *given = self.numbers.map(|it| self.widened(it.row(at))));
        }
        match self.table.layout {
            BoxLayout::Centred => corners.iter_mut().for_each(|it| {
                let [x, y, width, height] = *it;
                *it = [x - width * 0.5, y - height * 0.5, x + width * 0.5, y + height * 0.5];
            }),
            BoxLayout::Corners => {}
            BoxLayout::AnyCorners => corners.iter_mut().for_each(|it| {
                // A NaN stays.
                let ordered = |a: f32, b: f32| if a < b { (a, b) } else { (b, a) };
                let ((left, right), (top, bottom)) = (ordered(it[0], it[2]), ordered(it[1], it[3]));
                *it = [left, top, right, bottom];
            }),
        }
    }
}

/// A measure of overlap, with its threshold.
pub(super) trait Overlap: Copy {
    type Shape: Pod;

    /// Two shapes overlap too much only if these rectangles meet. Also whether it can overlap anything.
    fn reach(self, shape: &Self::Shape) -> ([f32; 4], bool);

    /// Both can overlap.
    fn is_too_much(self, a: &Self::Shape, b: &Self::Shape) -> bool;
}

/// The intersection over the union, or over the smaller area.
#[derive(Clone, Copy)]
pub(super) struct Intersection {
    threshold: f32,
    is_over_smaller: bool,
    /// The share of each side, at either end, that is out of reach.
    margin: f32,
}

impl Intersection {
    pub fn new(threshold: f32, is_over_smaller: bool) -> Self {
        // An IoU above t takes t / (1 + t) of the sum of the sides on each axis. A little is left for rounding.
        let margin = if is_over_smaller { 0.0 } else { threshold / (1.0 + threshold) - 0.001 };
        Self { threshold, is_over_smaller, margin: margin.max(0.0) }
    }
}

impl Overlap for Intersection {
    type Shape = [f32; 4];

    #[inline(always)]
    fn reach(self, &[left, top, right, bottom]: &[f32; 4]) -> ([f32; 4], bool) {
        let (width, height) = (right - left, bottom - top);
        // Beyond these, an area may lose its digits.
        let is_ordinary = (width > 1e-15) & (height > 1e-15) & (width + height < 1e15);
        let margin = |side: f32| if is_ordinary { side * self.margin } else { 0.0 };
        let (x, y) = (margin(width), margin(height));
        ([left + x, top + y, right - x, bottom - y], (width > 0.0) & (height > 0.0))
    }

    #[inline(always)]
    fn is_too_much(self, a: &[f32; 4], b: &[f32; 4]) -> bool {
        let side = |axis: usize| a[axis + 2].min(b[axis + 2]) - a[axis].max(b[axis]);
        let (width, height) = (side(0), side(1));
        width.min(height) > 0.0 && {
            let area = |[left, top, right, bottom]: &[f32; 4]| (right - left) * (bottom - top);
            let (a, b, shared) = (area(a), area(b), width * height);
            shared / if self.is_over_smaller { a.min(b) } else { a + b - shared } > self.threshold
        }
    }
}

impl Overlap for ProbIou {
    type Shape = Gaussian;

    fn reach(self, &Gaussian { centre: [x, y], variances, .. }: &Gaussian) -> ([f32; 4], bool) {
        // The root of a sum is at most the sum of the roots. A little is added for rounding.
        let [across, down] =
            variances.map(|it| libm::sqrtf(self.reach * it + f32::MIN_POSITIVE) * 1.001);
        let sides @ [left, top, right, bottom] = [x - across, y - down, x + across, y + down];
        (sides, left <= right && top <= bottom)
    }

    #[inline(always)]
    fn is_too_much(self, a: &Gaussian, b: &Gaussian) -> bool {
        self.is_passed(a, b)
    }
}
