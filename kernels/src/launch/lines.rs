//! The geometry that the kernels over a nest share.

use crate::params::{self, Divisor};
use clops_core::plan::{Axis, Nest};

/// The largest power of two, up to 16, that divides all the values.
pub(super) fn alignment(values: impl IntoIterator<Item = usize>) -> usize {
    1 << values.into_iter().fold(16, |bits, value| bits | value).trailing_zeros()
}

/// Lines of work, and the loops around them.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub dst: usize,
    pub src: [usize; 4],
    pub axes: &'a [Axis],
}

impl<'a> Lines<'a> {
    /// Each line is a row of `nest` together with its `depth` innermost loops.
    pub fn of(nest: &'a Nest, depth: usize) -> Self {
        Self { dst: nest.dst, src: nest.src, axes: nest.axes.get(depth..).unwrap_or_default() }
    }

    fn dst_strides(&self) -> impl Iterator<Item = usize> {
        self.axes.iter().map(|axis| axis.dst as usize)
    }

    /// What the start of every line in the destination is a multiple of.
    pub fn dst_alignment(&self) -> usize {
        alignment(self.dst_strides().chain([self.dst]))
    }

    /// The same, in the destination and in every source.
    pub fn alignment(&self) -> usize {
        let strides = self.axes.iter().flat_map(|axis| axis.src.map(|stride| stride as usize));
        alignment(strides.chain(self.src).chain([self.dst_alignment()]))
    }

    /// The most tiles of `blocks` aligned blocks that bytes `start..start + length` of a line touch.
    pub fn tiles(&self, blocks: usize, start: usize, length: usize) -> usize {
        let (first, step) = (self.dst.wrapping_add(start), alignment(self.dst_strides()));
        // A tile of three blocks starts on a pixel too: see `cut_tile` in cl/pixels.cl.
        let (inverse, scale) = if blocks == 3 { (11, 3) } else { (1, 1) };
        let lead = scale * (16 - step + first.wrapping_mul(inverse) % step);
        (lead + length).div_ceil(16 * blocks)
    }

    /// The kernel's view, with `per_line` work-items for each line.
    pub fn nest(&self, per_line: usize) -> params::Nest {
        let lines: usize = self.axes.iter().map(|axis| axis.extent).product();
        let mut nest = params::Nest {
            items: (lines * per_line) as u32,
            line: Divisor::new(per_line),
            rank: self.axes.len() as u32,
            dst: self.dst as u32,
            src: self.src.map(|offset| offset as u32),
            ..Default::default()
        };
        for (twin, axis) in nest.axes.iter_mut().zip(self.axes) {
            let (dst, src) = (axis.dst as u32, axis.src.map(|stride| stride as u32));
            *twin = params::Axis { extent: Divisor::new(axis.extent), dst, src };
        }
        nest
    }
}

/// Whether rows of `length` bytes fill enough of their blocks to beat units of `width` bytes.
pub(super) fn is_long(length: usize, width: usize) -> bool {
    length >= if width == 1 { 112 } else { 224 }
}

/// How many work-items share a line of `units`, each taking up to `times` that lie that far apart.
/// Neighbours then still move whole cache lines together.
pub(super) fn share_out(units: usize, times: usize) -> usize {
    units.div_ceil(times).next_multiple_of(if units > 1024 { 32 } else { 8 }).min(units)
}
