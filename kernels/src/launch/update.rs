//! Scatter in which the last update wins. See cl/update.cl.

use super::fill::FillParams;
use super::scatter::Scatter;
use super::scratch::{Claims, HEADER};
use super::tuples::Batch;
use super::{Call, Launcher, Result};
use crate::params::Table;
use crate::program::UPDATE;
use bytemuck::bytes_of;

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
        let (tuples, table) = (bytes_of(&batch.tuples), bytes_of(&table));
        if let Some((nest, filling)) = fill {
            let buffers = [indices, scratch, output];
            let params = [tuples, table, bytes_of(&nest), bytes_of(&filling)];
            let items = batch.count().max(nest.items as usize);
            self.launch(&Call::new(&UPDATE, "fill_and_claim", &buffers, &params), items, 2)?;
        } else {
            let (buffers, params) = ([indices, scratch], [tuples, table]);
            self.launch(&Call::new(&UPDATE, "claim", &buffers, &params), batch.count(), 5)?;
        }
        let params = [tuples, bytes_of(&batch.slice), table];
        let call = Call::new(&UPDATE, "write_latest", &scatter.buffers, &params);
        self.launch(&call, batch.slice.items as usize, 2)
    }
}
