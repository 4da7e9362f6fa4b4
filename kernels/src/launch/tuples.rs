//! The kernels' view of index tuples and their slices. See cl/tuples.cl.

use super::lines::{Lines, alignment};
use crate::params::{BatchAxis, Divisor, Slice, SliceAxis, Target, Tuples};
use clops_core::plan::Indexed;

/// Some consecutive tuples of a plan.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    pub tuples: Tuples,
    pub slice: Slice,
    /// Every key is below this.
    pub keys: usize,
    /// Units in a slice; 0 if slices are empty.
    pub units: usize,
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Batch {
    /// All tuples, with slices cut into the widest units of at most `widest` bytes.
    pub fn new(plan: &Indexed, widest: usize) -> Self {
        // The strides of an empty tensor mean nothing, nor do those of a unit axis.
        let moves = !plan.slice.is_empty() && plan.targets.iter().all(|target| target.extent > 0);
        let strides = plan.targets.iter().map(|t| if moves && t.extent > 1 { t.stride } else { 0 });
        let own_strides = plan.batch.iter().map(|axis| axis.dst);
        let stride_gcd = strides.clone().chain(own_strides).map(isize::unsigned_abs).fold(0, gcd);
        let key_bytes = stride_gcd.max(1);

        let mut tuples = Tuples {
            count: plan.count() as u32,
            rank: plan.batch.len() as u32,
            components: plan.targets.len() as u32,
            offset: plan.index_offset as u32,
            component_stride: plan.component_stride as u32,
            index_size: plan.index_type.size() as u32,
            sign_bit: u32::from(plan.index_type.is_signed()) << 31,
            wraps: plan.wrap.into(),
            ..Tuples::default()
        };
        let (mut keys, mut first_key) = (1, 0);
        let mut key_step = |stride: isize, extent: usize| {
            let step = stride / key_bytes as isize;
            let reach = step.unsigned_abs() * extent.saturating_sub(1);
            keys += reach;
            first_key += if step < 0 { reach } else { 0 };
            step as u32
        };
        for (twin, axis) in tuples.batch.iter_mut().zip(&plan.batch) {
            let [values, indices, ..] = axis.src.map(|stride| stride as u32);
            let key_step = key_step(axis.dst, axis.extent);
            *twin = BatchAxis { extent: Divisor::new(axis.extent), values, indices, key_step };
        }
        for ((twin, target), stride) in tuples.targets.iter_mut().zip(&plan.targets).zip(strides) {
            *twin =
                Target { extent: target.extent as u32, key_step: key_step(stride, target.extent) };
        }
        tuples.first_key = first_key as u32;

        let mut lines = Lines::of(&plan.slice, 0);
        lines.dst = lines.dst.wrapping_sub(first_key * key_bytes);
        let batch_strides = plan.batch.iter().map(|axis| axis.src[0]);
        let offsets = [widest, stride_gcd, plan.slice.row, lines.alignment()];
        let width = alignment(batch_strides.map(|stride| stride as usize).chain(offsets));
        let units = plan.slice.bytes() / width;
        let nest = lines.nest(plan.slice.row / width);
        let slice = Slice {
            items: 0,
            units: Divisor::new(units),
            row: nest.line,
            width: width as u32,
            key_bytes: key_bytes as u32,
            rank: nest.rank,
            dst: nest.dst,
            src: nest.src[0],
            axes: nest.axes.map(|a| SliceAxis { extent: a.extent, dst: a.dst, src: a.src[0] }),
        };
        Self { tuples, slice, keys, units }.part(0, plan.count())
    }

    /// `count` tuples from number `first`, with a work-item for each unit of each.
    pub fn part(mut self, first: usize, count: usize) -> Self {
        (self.tuples.first, self.tuples.count) = (first as u32, count as u32);
        self.slice.items = (count * self.units) as u32;
        self
    }

    pub fn count(&self) -> usize {
        self.tuples.count as usize
    }
}
