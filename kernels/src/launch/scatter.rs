//! Splits a scatter into batches, and chooses the method for each.

use super::fill::FillParams;
use super::scratch::HEADER;
use super::tuples::Batch;
use super::{Buffer, Error, Launcher, Result};
use crate::params::{Bins, Rule};
use crate::program::{self, Program, REDUCE_INT32, UPDATE};
use clops_core::plan::Indexed;
use clops_core::{DType, Reduction};

/// `FEW` in cl/few.cl.
const FEW: usize = 128;
/// `BINS` and `ROUNDS` in cl/tally.cl.
const BINS: usize = 2048;
const TALLY_ROUNDS: usize = 8;

/// What the batches of one scatter share.
pub(super) struct Scatter {
    pub program: &'static Program,
    pub rule: Rule,
    /// The output, the indices, the updates and the scratch buffer.
    pub buffers: [Buffer; 4],
}

impl Scatter {
    pub fn new(plan: &Indexed, reduction: Reduction, updates: Buffer) -> Result<Self> {
        use Reduction::*;
        let op = [Add, Sub, Mul, Min, Max].iter().position(|&op| op == reduction);
        let program = if op.is_some() { program::reduce(plan.dtype) } else { Some(&UPDATE) };
        let sign_bit = (u64::from(plan.dtype.is_signed()) << (8 * plan.dtype.size() - 1)) as u32;
        Ok(Self {
            program: program
                .ok_or(Error::NoKernel { operation: reduction.name(), dtype: plan.dtype })?,
            rule: Rule { op: op.unwrap_or(0) as u32, sign_bit },
            buffers: [Buffer::Output(0), Buffer::Input(plan.indices), updates, Buffer::Scratch],
        })
    }
}

impl Launcher<'_> {
    /// Batches run one after another, which keeps the updates in order. `fill` comes before them.
    pub(super) fn scatter_in_batches(
        &mut self,
        plan: &Indexed,
        reduction: Reduction,
        updates: Buffer,
        mut fill: FillParams,
    ) -> Result {
        let scatter = Scatter::new(plan, reduction, updates)?;
        let all = Batch::new(plan, 16);
        // A long chain is folded by one work-item of a group for each element of a unit. Halves are widened first.
        let most_folded = if plan.dtype == DType::F16 { 4 } else { 16 };
        let widest_folded = self.limits.group.min(most_folded) * plan.dtype.size();
        let elements = plan.slice.bytes() / plan.dtype.size();
        let can_tally = scatter.program == &REDUCE_INT32
            && reduction != Reduction::Mul
            && (1..=BINS).contains(&all.keys.saturating_mul(elements));
        let per_batch =
            (self.limits.steps() / all.units.max(1)).clamp(1, self.limits.batch(reduction));

        // With no tuples, one empty batch still resets the count.
        for first in (0..all.count().max(1)).step_by(per_batch) {
            let count = per_batch.min(all.count() - first);
            let batch = all.part(first, count);
            // Each item of the single launch looks at every tuple.
            let is_few = count <= 8
                || (count <= FEW && count * count * all.units <= self.limits.steps() / 2);
            if !is_few && reduction == Reduction::Update {
                self.scatter_latest(&scatter, &batch, fill.take())?;
                continue;
            }
            self.fill_in(Buffer::Output(0), fill.take())?;
            if is_few {
                self.scatter_few(&scatter, &batch)?;
            } else if can_tally {
                self.tally(&scatter, &Batch::new(plan, 4).part(first, count))?;
            } else {
                let long = Batch::new(plan, widest_folded).part(first, count);
                self.scatter_sorted(&scatter, &batch, &long)?;
            }
        }
        Ok(())
    }

    fn scatter_few(&mut self, scatter: &Scatter, batch: &Batch) -> Result {
        let (Scatter { program, rule, buffers }, Batch { tuples, slice, .. }) = (scatter, batch);
        let call = program.call("scatter_few", buffers, &[tuples, slice, rule]);
        self.launch(&call, (slice.items as usize).max(1), 2 + batch.count() / 8)
    }

    fn tally(&mut self, scatter: &Scatter, batch: &Batch) -> Result {
        let (Scatter { program, rule, buffers }, Batch { tuples, slice, .. }) = (scatter, batch);
        self.clear_scratch(tuples.first, HEADER)?;
        let bins = Bins { count: (batch.keys * batch.units) as u32 };
        let groups = (slice.items as usize).div_ceil(TALLY_ROUNDS * self.limits.group);
        let call = program.call("tally", buffers, &[tuples, slice, rule, &bins]);
        self.launch(&call, groups * self.limits.group, 2 * TALLY_ROUNDS)
    }
}
