//! The bytes of an output that one thread may write, and the pieces of a plan that land there.

use super::common::walk::Offsets;
use crate::ViewMut;
use crate::plan::{Axis, Nest, advance};
use core::ops::Range;

/// The bytes of an output's buffer from `origin`. Its ends lie between elements.
#[derive(Debug)]
pub(crate) struct Window<'a> {
    pub bytes: &'a mut [u8],
    pub origin: usize,
}

impl<'a> Window<'a> {
    pub fn whole<T>(output: ViewMut<'a, T>) -> Self {
        Self { bytes: output.bytes, origin: 0 }
    }

    pub fn reborrow(&mut self) -> Window<'_> {
        Window { bytes: self.bytes, origin: self.origin }
    }

    /// Writes what `nest` does in it.
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    pub fn copy(&mut self, nest: &Nest, src: &[u8]) {
        self.bounds()
            .pieces(nest, |bytes| bytes, &mut |piece| super::copy::copy(&piece, src, self.bytes));
    }

    /// The `N` bytes from `at`, if it has them all.
    #[inline(always)]
    pub fn array_at<const N: usize>(&mut self, at: usize) -> Option<&mut [u8; N]> {
        self.bytes.get_mut(at.wrapping_sub(self.origin)..)?.first_chunk_mut()
    }

    /// Whether it may have one of `len` elements that lie `stride` apart from `at`.
    #[inline(always)]
    pub fn touches(&self, at: usize, stride: isize, len: usize) -> bool {
        let end = advance(at, len - 1, stride);
        at.max(end) >= self.origin && at.min(end) < self.origin + self.bytes.len()
    }

    /// From the first row of a grid that it touches to the last. Pairs go down and across.
    pub fn rows_touched(
        &self,
        at: usize,
        strides: [isize; 2],
        [rows, len]: [usize; 2],
    ) -> Range<usize> {
        let touches = |&row: &usize| self.touches(advance(at, row, strides[0]), strides[1], len);
        let first = (0..rows).find(touches).unwrap_or(rows);
        first..(first..rows).rfind(touches).map_or(first, |last| last + 1)
    }

    pub fn bounds(&self) -> Bounds {
        Bounds(self.origin..self.origin + self.bytes.len())
    }
}

/// Where a window lies in its buffer.
pub(crate) struct Bounds(Range<usize>);

impl Bounds {
    /// Visits nests that together write what `nest` does in the bounds, counted from their start.
    /// `in_source` turns a distance along the destination's row into one along the source's.
    pub fn pieces(
        &self,
        nest: &Nest,
        in_source: impl Fn(usize) -> usize,
        visit: &mut dyn FnMut(Nest),
    ) {
        self.blocks(nest, 0, &mut |block, is_whole| {
            let mut piece = block.clone();
            if !is_whole {
                piece.dst = block.dst.max(self.0.start);
                piece.row = (block.dst + block.row).min(self.0.end) - piece.dst;
                piece.src = block.src.map(|at| at + in_source(piece.dst - block.dst));
            }
            piece.dst -= self.0.start;
            visit(piece)
        })
    }

    /// Visits the blocks of `nest` that reach into the bounds, and tells whether each is wholly
    /// inside. One that is not has just the innermost `kept` axes, which are never divided.
    pub fn blocks(&self, nest: &Nest, kept: usize, visit: &mut dyn FnMut(&Nest, bool)) {
        let (Range { start, end }, all) = (self.0.clone(), span(nest));
        if all.is_empty() || all.end <= start || end <= all.start {
            return;
        }
        let is_whole = start <= all.start && all.end <= end;
        if is_whole || nest.axes.len() <= kept {
            return visit(nest, is_whole);
        }
        let (mut inner, outermost) = (nest.clone(), nest.axes.len() - 1);
        if inner.axes[outermost].dst < 0 {
            inner.reverse(outermost);
        }
        let axis = inner.axes.remove(outermost);
        // An output never overlaps itself, so each step lies wholly after the one before.
        let (first, stride) = (span(&inner), axis.dst.unsigned_abs());
        let from = start.saturating_sub(first.start).div_ceil(stride).min(axis.extent);
        let to = end.checked_sub(first.end).map_or(0, |room| room / stride + 1).min(axis.extent);
        if from > 0 {
            self.blocks(&stepped(&inner, &axis, from - 1), kept, visit);
        }
        if from < to {
            let mut whole = stepped(&inner, &axis, from);
            // Never full: an axis was just taken off.
            let _ = whole.axes.push(Axis { extent: to - from, ..axis });
            visit(&whole, true);
        }
        if (from..axis.extent).contains(&to) {
            self.blocks(&stepped(&inner, &axis, to), kept, visit);
        }
    }
}

/// From the lowest byte that `nest` writes to the highest.
fn span(nest: &Nest) -> Range<usize> {
    if nest.is_empty() {
        return 0..0;
    }
    nest.axes.iter().fold(nest.dst..nest.dst + nest.row, |Range { start, end }, axis| {
        let reach = (axis.extent - 1) * axis.dst.unsigned_abs();
        if axis.dst < 0 { start - reach..end } else { start..end + reach }
    })
}

fn stepped(nest: &Nest, axis: &Axis, count: usize) -> Nest {
    let mut at = Offsets { dst: nest.dst, src: nest.src };
    at.step(axis, count);
    Nest { dst: at.dst, src: at.src, ..nest.clone() }
}
