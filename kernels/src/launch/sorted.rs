//! Scatter by sorting: each slot's updates are brought together, still in index order.

use super::scatter::Scatter;
use super::scratch::{ALWAYS_SHORT, DIGITS, ROUNDS, Sorting};
use super::tuples::Batch;
use super::{Buffer, Launcher, Result};
use crate::params::{Chains, Slice, SortPass};
use crate::program::SORT;

impl Launcher<'_> {
    /// Returns where the sorted pairs lie.
    pub(super) fn sort(
        &mut self,
        indices: Buffer,
        batch: &Batch,
        layout: &Sorting,
    ) -> Result<usize> {
        self.clear_scratch(batch.tuples.first, layout.counts)?;
        let passes = (batch.keys - 1).max(1).ilog2() as usize / 8 + 1;
        let (items, buffers) = (layout.groups * self.limits.group, [indices, Buffer::Scratch]);
        for number in 0..passes {
            let pass = SortPass {
                shift: 8 * number as u32,
                from: layout.pairs[number % 2] as u32,
                to: layout.pairs[1 - number % 2] as u32,
                counts: layout.counts as u32,
                sums: (layout.sums + number * layout.chunks * DIGITS) as u32,
                chunks: layout.chunks as u32,
            };
            let call = |kernel, buffers| SORT.call(kernel, buffers, &[&batch.tuples, &pass]);
            self.launch(&call("count_digits", &buffers), items, 2 * ROUNDS)?;
            let steps = 4 * ROUNDS + layout.chunks * DIGITS / self.limits.group / 8;
            self.launch(&call("place_pairs", &buffers[1..]), items, steps)?;
        }
        Ok(layout.pairs[passes % 2])
    }

    pub(super) fn scatter_sorted(
        &mut self,
        scatter: &Scatter,
        batch: &Batch,
        folded: &Batch,
    ) -> Result {
        let [output, indices, updates, scratch] = scatter.buffers;
        let (count, layout) = (batch.count(), Sorting::new(batch.count(), &self.limits));
        let pairs = self.sort(indices, batch, &layout)?;

        // A lone work-item waits for each load in turn. It may take as long as the device needs
        // for all the rest.
        let longest_short =
            (count * batch.units / (256 * self.limits.cores)).clamp(ALWAYS_SHORT, 1024);
        let most_long = (count / (longest_short + 1)).min(batch.keys);
        let groups = (most_long * folded.units).min(256.max(8 * self.limits.cores));
        // Where most pairs start a chain, a list of them would save few work-items.
        let is_listed = batch.keys < count || batch.units > 4;
        let chains = Chains {
            pairs: pairs as u32,
            short_list: if is_listed { layout.short_list as u32 } else { 0 },
            long_list: layout.long_list as u32,
            longest_short: longest_short as u32,
            groups: groups as u32,
        };
        let buffers = [output, updates, scratch];
        if is_listed {
            self.launch(&SORT.call("find_chains", &[scratch], &[&chains]), count, 2)?;
        }

        // The size of the batch bounds the two launches together.
        for (kernel, batch, items) in [
            ("reduce_short", batch, count.min(batch.keys) * batch.units),
            ("reduce_long", folded, groups * self.limits.group),
        ] {
            let slice = Slice { items: items as u32, ..batch.slice };
            let steps = (count * batch.units / items.max(1)).max(1);
            let call = scatter.program.call(kernel, &buffers, &[&slice, &chains, &scatter.rule]);
            self.launch(&call, items, steps)?;
        }
        Ok(())
    }
}
