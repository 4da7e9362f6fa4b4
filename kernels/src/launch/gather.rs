use super::lines::share_out;
use super::scratch::HEADER;
use super::tuples::{Addressed, Batch};
use super::{Buffer, Call, Launcher, Queue};
use crate::params::{Divisor, Gathering};
use crate::program::GATHER;
use bytemuck::bytes_of;
use clops_core::plan::Lookup;

/// `UNITS` in cl/gather.cl.
const UNITS: usize = 4;

impl<Q: Queue> Launcher<Q> {
    pub(super) fn gather_slices(&mut self, plan: &Lookup) -> Result<(), Q::Error> {
        self.clear_scratch(0, HEADER)?;
        let Batch { tuples, mut slice, .. } = Batch::new(&plan.tuples, Addressed::Source, 16);
        let (row, rows) = (plan.tuples.slice.row, plan.tuples.slice.count_from(0));
        // An empty slice still has a work-item, to count its tuple.
        slice.row = Divisor::new(share_out(row / slice.width as usize, UNITS));
        slice.units = Divisor::new(slice.row.value as usize * rows);
        let gathering = Gathering { zeros: u32::from_ne_bytes([plan.zero; 4]), length: row as u32 };

        let [indices, data] = [plan.tuples.indices, plan.tuples.values].map(Buffer::Input);
        let buffers = [Buffer::Output, indices, data, Buffer::Scratch];
        let params = [bytes_of(&tuples), bytes_of(&slice), bytes_of(&gathering)];
        let items = tuples.count as usize * slice.units.value as usize;
        self.launch(&Call::new(&GATHER, "gather", &buffers, &params), items, 1 + UNITS)
    }
}
