//! Fills of the output and of unused scores, and the clearing of the scratch buffer.

use super::lines::Lines;
use super::{Buffer, InUse, Launcher, Result};
use crate::params::{Filling, Nest};
use crate::program::FILL;
use clops_core::plan::{Axis, Fill};
use clops_core::{DType, TensorInfo};

/// The kernels' view of a fill, unless it is empty.
pub(super) type FillParams = Option<(Nest, Filling)>;

pub(super) fn fill_params(plan: &Fill) -> FillParams {
    let lines = Lines::of(&plan.nest, 0);
    let filling = Filling { length: plan.nest.row as u32, pattern: bytemuck::cast(plan.pattern) };
    (!plan.nest.is_empty()).then(|| (lines.nest(lines.tiles(1, 0, plan.nest.row)), filling))
}

impl Launcher<'_> {
    pub(super) fn fill_in(&mut self, dst: Buffer, fill: FillParams) -> Result {
        let Some((nest, filling)) = fill else { return Ok(()) };
        self.launch(&FILL.call("fill", &[dst], &[&nest, &filling]), nest.items as usize, 1)
    }

    /// Zeroes the words before `end`. The count of skipped tuples carries on in a later batch.
    pub(super) fn clear_scratch(&mut self, first_tuple: u32, end: usize) -> Result {
        let start = usize::from(first_tuple > 0);
        let words = TensorInfo::new(DType::U32, &[end - start])?.with_offset(start)?;
        self.fill_in(Buffer::Scratch, fill_params(&Fill::zeros(&words)))
    }

    /// If only some rows of the scores in `buffer` are in use, sees that the others never pass.
    pub(super) fn ignore_unused(&mut self, buffer: Buffer) -> Result {
        self.in_use.take_if(|rows| rows.buffer == buffer).map_or(Ok(()), |rows| self.blank(&rows))
    }

    /// Sets the rows that are not in use to NaN, or to the least byte. If that passes, all rows are in use.
    pub(super) fn blank(&mut self, rows: &InUse) -> Result {
        let byte = match rows.dtype {
            dtype if dtype.is_float() => 0xff,
            dtype => u8::from(dtype.is_signed()) << 7,
        };
        let bytes = TensorInfo::new(DType::U8, &[rows.period])?.with_offset(rows.start)?;
        let mut fill = Fill { pattern: [byte; 8], ..Fill::zeros(&bytes) };
        fill.nest.axes.extend([Axis {
            extent: rows.periods,
            dst: rows.period as isize,
            ..Axis::UNIT
        }]);
        let Some((nest, filling)) = fill_params(&fill) else { return Ok(()) };
        let call = FILL.call("fill_unused", &[rows.buffer], &[&nest, &filling]);
        self.launch(&call.following(Some(rows.of_rows())), nest.items as usize, 1)
    }
}
