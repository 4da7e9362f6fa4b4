//! Chooses the kernel for a function of each element.

use super::lines::{Lines, alignment};
use super::{Buffer, Launcher, Result};
use crate::{params, program};
use clops_core::plan::{Map, Rounding};

impl Launcher<'_> {
    pub(super) fn round_map(&mut self, plan: &Map, rounding: Rounding) -> Result {
        let (lines, row, size) = (Lines::of(&plan.nest, 0), plan.nest.row, plan.to.size());
        // In place, the block at the end of a row may hold bytes that the next row's item writes.
        let may_overread = self.whole_blocks && (plan.input.is_some() || lines.axes.is_empty());
        let (kernel, per_line) = if alignment([row, lines.alignment()]) == 16 {
            ("round_blocks", row / 16)
        } else if may_overread && row >= 32 {
            ("round_rows", lines.tiles(1, 0, row))
        } else {
            ("round_elements", row / size)
        };
        let nest = lines.nest(per_line);
        let rounding = params::Rounding { length: row as u32, mode: rounding as u32 };
        let buffers = [Buffer::Output(0), plan.input.map_or(Buffer::Output(0), Buffer::Input)];
        let call = program::round(plan.to).call(kernel, &buffers, &[&nest, &rounding]);
        self.launch(&call, nest.items as usize, 1)
    }
}
