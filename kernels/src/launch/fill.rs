//! Fills of the output, and the clearing of the scratch buffer.

use super::lines::Lines;
use super::{Buffer, Launcher, Result};
use crate::params::{Filling, Nest};
use crate::program::FILL;
use clops_core::plan::Fill;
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
}
