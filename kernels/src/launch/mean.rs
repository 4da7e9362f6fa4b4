//! Scatter's mean. A mean cannot be taken in batches, so all tuples are sorted at once.

use super::scratch::{HEADER, Sorting};
use super::tuples::Batch;
use super::{Buffer, Launcher, Limits, Result};
use crate::params::Window;
use crate::program::MEAN;
use clops_core::Reduction;
use clops_core::plan::Indexed;

/// The scratch buffer: the sort's pairs, and then two sets of carried sums, used in turn.
pub(super) struct Averaging {
    sorting: Sorting,
    /// The pairs that one launch takes.
    window: usize,
    carry_words: usize,
}

impl Averaging {
    pub fn new(plan: &Indexed, limits: &Limits) -> Self {
        let elements = plan.slice.bytes() / plan.dtype.size();
        // Each step of a chain waits for two loads in turn, so chains are kept shorter than a batch.
        let window = (limits.steps() / 4 / elements.max(1))
            .clamp(64, limits.batch(Reduction::Add).min(1 << 16));
        let carry_words = if plan.count() > window { elements.saturating_mul(4) } else { 0 };
        Self { sorting: Sorting::new(plan.count(), limits), window, carry_words }
    }

    pub fn words(&self) -> u64 {
        self.sorting.long_list as u64 + 2 * self.carry_words as u64
    }
}

impl Launcher<'_> {
    pub(super) fn average(&mut self, plan: &Indexed, includes_self: bool) -> Result {
        if plan.count() == 0 {
            return self.clear_scratch(0, HEADER);
        }
        let (all, layout) =
            (Batch::new(plan, plan.dtype.size()), Averaging::new(plan, &self.limits));
        let pairs = self.sort(Buffer::Input(plan.indices), &all, &layout.sorting)? as u32;
        let carry =
            |number: usize| (layout.sorting.long_list + number % 2 * layout.carry_words) as u32;
        let buffers = [Buffer::Output(0), Buffer::Input(plan.values), Buffer::Scratch];
        for (number, start) in (0..all.count()).step_by(layout.window).enumerate() {
            let count = layout.window.min(all.count() - start);
            let (slice, start, end) =
                (all.part(start, count).slice, start as u32, (start + count) as u32);
            let window = Window {
                r#type: plan.dtype.into(),
                pairs,
                carry_in: carry(number + 1),
                carry_out: carry(number),
                start,
                end,
                includes_self: includes_self.into(),
            };
            // In a window of very wide slices, a piece's items may all be the heads of chains.
            let steps = if slice.items as usize > self.limits.steps() / 4 { 4 * count } else { 4 };
            let call = MEAN.call("mean", &buffers, &[&slice, &window]);
            self.launch(&call, slice.items as usize, steps)?;
        }
        Ok(())
    }
}
