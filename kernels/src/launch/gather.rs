use super::scratch::HEADER;
use super::tuples::{Addressed, Batch};
use super::{Buffer, Call, Launcher, Queue};
use crate::program::GATHER;
use bytemuck::bytes_of;
use clops_core::plan::Lookup;

impl<Q: Queue> Launcher<Q> {
    pub(super) fn gather_slices(&mut self, plan: &Lookup) -> Result<(), Q::Error> {
        self.clear_scratch(0, HEADER)?;
        let batch = Batch::new(&plan.tuples, Addressed::Source, 16);
        let [indices, data] = [plan.tuples.indices, plan.tuples.values].map(Buffer::Input);
        let buffers = [Buffer::Output, indices, data, Buffer::Scratch];
        let params = [bytes_of(&batch.tuples), bytes_of(&batch.slice), &[plan.zero; 4]];
        self.launch(
            &Call::new(&GATHER, "gather", &buffers, &params),
            batch.count() * batch.units.max(1),
            2,
        )
    }
}
