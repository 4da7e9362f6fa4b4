//! Scatter in which the last update wins. See cl/update.cl.

use super::fill::FillParams;
use super::scatter::Scatter;
use super::scratch::{Claims, HEADER};
use super::tuples::Batch;
use super::{Launcher, Result};
use crate::params::Table;
use crate::program::UPDATE;

impl Launcher<'_> {
    pub(super) fn scatter_latest(
        &mut self,
        scatter: &Scatter,
        batch: &Batch,
        fill: FillParams,
    ) -> Result {
        let layout = Claims::new(batch.count(), batch.keys);
        let is_lone_word = batch.units == 1 && batch.slice.width == 4;
        let table = Table {
            buckets: HEADER as u32,
            bucket_mask: layout.buckets as u32 - 1,
            seed: if batch.keys <= layout.buckets { 0 } else { self.seed | 1 },
            bitmap: if layout.bitmap_words > 0 { (HEADER + layout.buckets) as u32 } else { 0 },
            word_bits: layout.bitmap_words.max(1).ilog2(),
            owners: layout.owners as u32,
            // On NVIDIA, scattered exchanges beat scattered stores. Mali is left to store.
            by_exchange: (is_lone_word && self.limits.fast_local_memory).into(),
        };
        self.clear_scratch(batch.tuples.first, layout.owners)?;

        let [output, indices, _, scratch] = scatter.buffers;
        let Batch { tuples, slice, .. } = batch;
        if let Some((nest, filling)) = fill {
            let buffers = [indices, scratch, output];
            let call = UPDATE.call("fill_and_claim", &buffers, &[tuples, &table, &nest, &filling]);
            self.launch(&call, batch.count().max(nest.items as usize), 2)?;
        } else {
            let call = UPDATE.call("claim", &[indices, scratch], &[tuples, &table]);
            self.launch(&call, batch.count(), 5)?;
        }
        let call = UPDATE.call("write_latest", &scatter.buffers, &[tuples, slice, &table]);
        self.launch(&call, slice.items as usize, 2)
    }
}
