//! A copy written as loops, for operators that cut an axis in two or read one many times.

use super::nest::{Nest, advance, byte_offset, byte_stride};
use super::{Copier, Copy, Source};
use crate::TensorInfo;
use crate::error::Result;
use crate::info::MAX_RANK;

/// A move of some positions along an axis: `(axis, positions)`.
pub(crate) type Stride = (usize, isize);

/// A copy from the first input. It starts as that of one element, at position 0 of both views.
#[derive(Clone)]
pub(crate) struct Loops<'a> {
    views: [&'a TensorInfo; 2],
    offsets: [usize; 2],
    /// Each is an extent, and its steps in the two views.
    axes: heapless::Vec<(usize, isize, isize), { 2 * MAX_RANK }, u8>,
}

impl<'a> Loops<'a> {
    pub fn new(dst: &'a TensorInfo, src: &'a TensorInfo) -> Self {
        Self { views: [dst, src], offsets: [dst, src].map(byte_offset), axes: heapless::Vec::new() }
    }

    /// A step of 0 needs no axis.
    fn distance(&self, side: usize, (axis, positions): Stride) -> isize {
        if positions == 0 { 0 } else { byte_stride(self.views[side], axis).wrapping_mul(positions) }
    }

    /// Repeats what there is `extent` times, a step further each time. At most two for each axis.
    pub fn repeat(&mut self, extent: usize, dst: Stride, src: Stride) {
        if extent != 1 {
            let _ = self.axes.push((extent, self.distance(0, dst), self.distance(1, src)));
        }
    }

    /// Moves where the copy starts.
    pub fn shift(&mut self, dst: Stride, src: Stride) {
        self.offsets = [0, 1]
            .map(|side| advance(self.offsets[side], 1, self.distance(side, [dst, src][side])));
    }

    /// A plan holds eight loops. With more, the shortest run here.
    pub fn copy(mut self, executor: &mut (impl Copier + ?Sized)) -> Result {
        self.axes.sort_unstable_by_key(|&(extent, ..)| extent);
        if let [(0, ..), ..] = self.axes[..] {
            self.axes.truncate(1);
        }
        let (outside, inside) = self.axes.split_at(self.axes.len().saturating_sub(MAX_RANK));
        let sizes = [self.views[0].dtype().size(); 2];
        for mut number in 0..outside.iter().map(|&(extent, ..)| extent).product() {
            let [mut dst, mut src] = self.offsets;
            for &(extent, dst_step, src_step) in outside {
                dst = advance(dst, number % extent, dst_step);
                src = advance(src, number % extent, src_step);
                number /= extent;
            }
            let nest = Nest::of(sizes, dst, src, inside);
            let sources = [Source { input: 0, end: nest.row, requant: None }].into();
            executor.copy(&Copy { nest, sources, split: 0 })?;
        }
        Ok(())
    }
}
