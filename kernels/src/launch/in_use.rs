//! Tells kernels which rows are in use, by a count that only the device knows. See cl/in_use.cl.

use super::Buffer;
use crate::params::{Counting, Divisor};
use clops_core::plan::{Axis, Level, Segments, Space, dense};
use clops_core::{DType, TensorInfo};

/// A dense tensor of a run, of which only the first rows are in use. Word `count` of [`Buffer::Count`] says how many.
///
/// The other rows of an output may be left as they are. Those of a selector's scores never pass, and may be overwritten.
#[derive(Clone, Copy, Debug)]
pub struct InUse {
    pub(super) buffer: Buffer,
    pub(super) dtype: DType,
    count: usize,
    /// In bytes. A period goes through all the rows once.
    pub(super) start: usize,
    row: usize,
    pub(super) period: usize,
    pub(super) periods: usize,
}

impl InUse {
    /// The rows are the positions of `axis`. There are none if the tensor is empty or not dense.
    pub fn new(buffer: Buffer, info: &TensorInfo, axis: usize, count: usize) -> Option<Self> {
        let (outer, [rows, inner @ ..]) = info.shape().split_at_checked(axis)? else { return None };
        let (dtype, periods) = (info.dtype(), outer.iter().product());
        let (start, row) =
            (info.offset() * dtype.size(), inner.iter().product::<usize>() * dtype.size());
        let is_dense = dense(info, info.shape()).ok()?.strides() == info.strides();
        let rows = Self { buffer, dtype, count, start, row, period: rows * row, periods };
        (is_dense && !info.is_empty()).then_some(rows)
    }

    /// For work-items that go through these loops, innermost first, each with an extent and a step in bytes.
    /// No loop may run on from the last row to the first.
    fn counting(&self, loops: impl Iterator<Item = (usize, usize)>) -> Counting {
        let (mut counting, mut run) = (Counting::default(), 1);
        for (extent, step) in loops {
            if (counting.step as usize + 1..self.period).contains(&step) {
                let [offset, row, step] = [self.count, self.row, step].map(|it| it as u32);
                let [run, period] = [run, run * extent].map(Divisor::new);
                counting = Counting { offset, row, step, run, period };
            }
            run *= extent;
        }
        counting
    }

    /// If a loop was merged with the one around the rows, the extent that it had before.
    fn unmerged(&self, extent: usize, step: usize) -> Option<usize> {
        (step > 0 && step < self.period && extent * step > self.period).then(|| self.period / step)
    }

    /// The same loops of a pass, of which none runs on from the last row to the first.
    pub(super) fn unmerge_space(&self, mut space: Space) -> Option<Space> {
        let size = self.dtype.size();
        // A loop that was split may start early.
        (space.start[0] == (self.start / size) as i64).then_some(())?;
        for number in 0..space.levels.len() {
            let Level { extent, steps } = space.levels[number];
            if let Some(inner) = self.unmerged(extent, steps[0] as usize * size) {
                let steps = steps.map(|step| step.wrapping_mul(inner as i64));
                space.levels[number].extent = extent.is_multiple_of(inner).then_some(inner)?;
                space.levels.insert(number + 1, Level { extent: extent / inner, steps }).ok()?;
                break;
            }
        }
        Some(space)
    }

    pub(super) fn of_pass(&self, pass: &crate::params::Pass) -> Counting {
        let (levels, size) = (&pass.levels[..pass.rank as usize], self.dtype.size());
        self.counting(
            levels
                .iter()
                .map(|it| (it.extent.value as usize, it.steps.inductions[0] as usize * size)),
        )
    }

    fn step_of(&self, axis: &Axis) -> usize {
        (if self.buffer == Buffer::Output(0) { axis.dst } else { axis.src[0] }) as usize
    }

    /// The same for the loops from segment to segment.
    pub(super) fn unmerge_segments(&self, mut plan: Segments) -> Segments {
        let merged = plan.across.iter().enumerate().find_map(|(number, axis)| {
            Some((number, *axis, self.unmerged(axis.extent, self.step_of(axis))?))
        });
        if let Some((number, Axis { extent, dst, src }, inner)) = merged {
            let [dst, src @ ..] =
                [dst, src[0], src[1], src[2], src[3]].map(|it| it.wrapping_mul(inner as isize));
            if plan.across.insert(number + 1, Axis { extent: extent / inner, dst, src }).is_ok() {
                plan.across[number].extent = inner;
            }
        }
        plan
    }

    /// For units of `width` neighbouring segments.
    pub(super) fn of_segments(&self, plan: &Segments, mut width: usize) -> Option<Counting> {
        let loops = plan.across.iter().map(|axis| (axis.extent, self.step_of(axis)));
        loops.clone().all(|(extent, step)| self.unmerged(extent, step).is_none()).then(|| {
            self.counting(loops.map(|(extent, step)| {
                let width = core::mem::replace(&mut width, 1);
                (extent.div_ceil(width), step * width.min(extent))
            }))
        })
    }

    pub(super) fn of_rows(&self) -> Counting {
        Counting { offset: self.count as u32, row: self.row as u32, ..Counting::default() }
    }

    /// The same rows of the segments' best elements, from byte `start` of the scratch buffer, if each segment is a row.
    pub(super) fn of_bests(self, plan: &Segments, start: usize, row: usize) -> Option<Self> {
        let rows = self.period / self.row;
        let (period, periods) = (rows * row, plan.count() / rows);
        let bests = Self { buffer: Buffer::Scratch, start, row, period, periods, ..self };
        (self.step_of(&plan.beside()) == self.row).then_some(bests)
    }
}
