//! Fills of the output, and the clearing of the scratch buffer.

use super::lines::Lines;
use super::{Buffer, Call, Launcher, Queue};
use crate::params::{Filling, Nest};
use crate::program::FILL;
use bytemuck::bytes_of;
use clops_core::plan::Fill;
use clops_core::{DType, TensorInfo};

/// The kernels' view of a fill, unless it is empty.
pub(super) fn fill_params(plan: &Fill) -> Option<(Nest, Filling)> {
    let lines = Lines::of(&plan.nest, 0);
    let filling = Filling { length: plan.nest.row as u32, pattern: bytemuck::cast(plan.pattern) };
    (!plan.nest.is_empty()).then(|| (lines.nest(lines.tiles(1, 0, plan.nest.row)), filling))
}

impl<Q: Queue> Launcher<Q> {
    pub(super) fn fill_in(
        &mut self,
        dst: Buffer,
        fill: Option<(Nest, Filling)>,
    ) -> Result<(), Q::Error> {
        let Some((nest, filling)) = fill else { return Ok(()) };
        let (buffers, params) = ([dst], [bytes_of(&nest), bytes_of(&filling)]);
        self.launch(&Call::new(&FILL, "fill", &buffers, &params), nest.items as usize, 1)
    }

    /// Zeroes the words before `end`, and carries out any fill that was put off. The count of
    /// skipped tuples carries on in a later batch.
    pub(super) fn clear_scratch(&mut self, first_tuple: u32, end: usize) -> Result<(), Q::Error> {
        if let Some((nest, filling)) = self.put_off.take() {
            let words = end as u32;
            let params = [bytes_of(&nest), bytes_of(&filling), bytes_of(&words)];
            let call =
                Call::new(&FILL, "fill_and_clear", &[Buffer::Output, Buffer::Scratch], &params);
            return self.launch(&call, end.max(nest.items as usize), 2);
        }
        let start = usize::from(first_tuple > 0);
        let words = TensorInfo::new(DType::U32, &[end - start])?.with_offset(start)?;
        self.fill_in(Buffer::Scratch, fill_params(&Fill::zeros(&words)))
    }
}
