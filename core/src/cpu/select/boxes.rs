//! Reads boxes, and compares them.

use crate::cpu::common::number::load;
use crate::plan::{BoxLayout, BoxTable, ProbIou, advance};
use crate::probiou::Gaussian;
use crate::{DType, f16};
use bytemuck::Pod;

/// The boxes of one picture.
pub(super) struct Boxes<'a> {
    table: &'a BoxTable,
    src: &'a [u8],
    start: usize,
}

impl<'a> Boxes<'a> {
    pub fn new(table: &'a BoxTable, src: &'a [u8], batch: usize) -> Self {
        Self { table, src, start: advance(0, batch, table.batch_stride) }
    }

    #[inline(always)]
    pub fn real(&self, at: usize) -> f32 {
        match self.table.reals.dtype {
            DType::F32 => load(&self.src[at..]),
            _ => self.widened(at),
        }
    }

    fn widened(&self, at: usize) -> f32 {
        let quant = self.table.reals.quant;
        let dequantized = |code: f32| (code - quant.zero_point() as f32) * quant.scale();
        match self.table.reals.dtype {
            DType::F16 => load::<f16>(&self.src[at..]).to_f32(),
            DType::QI8 => dequantized((self.src[at] as i8).into()),
            _ => dequantized(self.src[at].into()),
        }
    }

    #[inline(always)]
    pub fn corners(&self, number: usize) -> [f32; 4] {
        let start = advance(self.start, number, self.table.stride);
        let [a, b, c, d] = self.table.offsets.map(|offset| start.wrapping_add(offset));
        let [a, b, c, d] = [self.real(a), self.real(b), self.real(c), self.real(d)];
        match self.table.layout {
            BoxLayout::Centred => [a - c * 0.5, b - d * 0.5, a + c * 0.5, b + d * 0.5],
            BoxLayout::Corners => [a, b, c, d],
            BoxLayout::AnyCorners => {
                // A NaN stays.
                let ordered = |a: f32, b: f32| if a < b { (a, b) } else { (b, a) };
                let ((left, right), (top, bottom)) = (ordered(a, c), ordered(b, d));
                [left, top, right, bottom]
            }
        }
    }
}

/// A measure of overlap, with its threshold.
pub(super) trait Overlap: Copy {
    type Shape: Pod;

    /// Two shapes overlap too much only if these rectangles meet. One that has none overlaps nothing.
    fn reach(self, shape: &Self::Shape) -> Option<[f32; 4]>;

    /// Both have a reach.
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
    fn reach(self, &[left, top, right, bottom]: &[f32; 4]) -> Option<[f32; 4]> {
        let (width, height) = (right - left, bottom - top);
        // Beyond these, an area may lose its digits.
        if width > 1e-15 && height > 1e-15 && width + height < 1e15 {
            let (x, y) = (width * self.margin, height * self.margin);
            return Some([left + x, top + y, right - x, bottom - y]);
        }
        (width > 0.0 && height > 0.0).then_some([left, top, right, bottom])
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

    fn reach(self, &Gaussian { centre: [x, y], variances, .. }: &Gaussian) -> Option<[f32; 4]> {
        // The root of a sum is at most the sum of the roots. A little is added for rounding.
        let [across, down] =
            variances.map(|it| libm::sqrtf(self.reach * it + f32::MIN_POSITIVE) * 1.001);
        let sides @ [left, top, right, bottom] = [x - across, y - down, x + across, y + down];
        (left <= right && top <= bottom).then_some(sides)
    }

    #[inline(always)]
    fn is_too_much(self, a: &Gaussian, b: &Gaussian) -> bool {
        self.is_passed(a, b)
    }
}
