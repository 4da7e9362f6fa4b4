//! Turns plans into kernel launches. It is pure arithmetic, for `clops-driver` alone.
//!
//! Every buffer is shorter than 4 GiB and starts on a 16-byte boundary. Offsets therefore fit in
//! 32 bits, and casts to `u32` keep the wrapping arithmetic of negative strides.
#![allow(missing_docs)]

mod alarms;
mod antialias;
mod compact;
mod convert;
mod copy;
mod fibers;
mod fill;
mod fold;
mod gather;
mod join;
mod lanes;
mod lines;
mod map;
mod mean;
mod moves;
mod needs;
mod pad;
mod pass;
mod picture;
mod pixels;
mod ranks;
mod sample;
mod scatter;
mod scratch;
mod select;
mod sieve;
mod sorted;
mod stages;
#[cfg(test)]
mod tests;
mod tile;
mod transpose;
mod tuples;
mod update;

pub use alarms::Cause;
pub use needs::{Needs, NoKernel, Provider};

use crate::program::Program;
use clops_core::plan::{
    Border, Conversion, Copy, Executor, Fibers, Fill, Fold, Indexed, Join, Lookup, Map, Pass,
    Rounding, Sample,
};
use clops_core::{Reduction, TensorInfo};

/// The most work-items in a group, and the size of the kernels' local arrays.
pub const MAX_GROUP: usize = 256;

/// A core holds more groups of this size, so some can load while others wait at their barrier.
/// It is `TEAM_GROUP` in cl/fibers.cl.
const STAGED_GROUP: usize = 128;

/// What a device reports, as far as it shapes launches.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Work-items per group: a power of two, at most [`MAX_GROUP`].
    pub group: usize,
    /// The GPU's cores. Anything else counts as one, since emulators cap the length of loops.
    pub cores: usize,
    /// Whether local memory is more than a part of the cache.
    pub fast_local_memory: bool,
}

impl Limits {
    /// The most steps in one launch. A step moves one unit, and is taken to cost a core at most
    /// 100 cycles: 2^19 of them last 105 ms at 500 MHz, and Panfrost allows 500 ms.
    fn steps(&self) -> usize {
        self.cores.clamp(1, 1024) << 19
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Buffer {
    Input(usize),
    Output(usize),
    Scratch,
    Tables,
    Alarm,
}

/// A kernel and its arguments: the buffers, then the structs, then any local memory.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub program: &'static Program,
    pub kernel: &'static str,
    pub buffers: &'a [Buffer],
    pub params: &'a [&'a [u8]],
    /// 0 if the kernel takes no local memory.
    pub local_bytes: usize,
}

impl<'a> Call<'a> {
    fn new(
        program: &'static Program,
        kernel: &'static str,
        buffers: &'a [Buffer],
        params: &'a [&'a [u8]],
    ) -> Self {
        Self { program, kernel, buffers, params, local_bytes: 0 }
    }
}

/// The work-items of one launch. `first` and `count` are multiples of `group`.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub first: usize,
    pub count: usize,
    pub group: usize,
    /// Its estimated length, as a share of the longest that a job may be.
    pub load: f32,
}

/// An in-order queue with the buffers of one run.
pub trait Queue {
    type Error: From<clops_core::Error> + From<NoKernel>;

    fn enqueue(&mut self, call: &Call, grid: Grid) -> Result<(), Self::Error>;

    /// Waits, and reads the start of the scratch buffer.
    fn read_scratch(&mut self, host: &mut [u8]) -> Result<(), Self::Error>;
}

/// The executor that launches kernels.
pub struct Launcher<Q> {
    queue: Q,
    limits: Limits,
    /// Whether every aligned 16-byte block that an input touches lies inside its buffer.
    whole_blocks: bool,
    /// Keeps hash collisions from being planned by whoever supplies the indices.
    seed: u32,
    counted: Option<usize>,
}

impl<Q: Queue> Launcher<Q> {
    pub fn new(queue: Q, limits: Limits, whole_blocks: bool, seed: u32) -> Self {
        Self { queue, limits, whole_blocks, seed, counted: None }
    }

    /// If the run left a count of skipped tuples in the first word of the scratch buffer, or added it to
    /// the alarm: how many times each was counted.
    pub fn counted(&self) -> Option<usize> {
        self.counted
    }

    /// Where local memory is just cache, staging would only move each element twice.
    fn may_stage(&self) -> bool {
        self.whole_blocks && self.limits.fast_local_memory
    }

    /// At most `IN_FLIGHT` in cl/stage.cl, which is 1 in the programs for small groups.
    fn blocks_in_flight(&self) -> usize {
        if self.limits.group < MAX_GROUP { 1 } else { 4 }
    }

    /// Runs `items` work-items of about `steps` steps each, in launches of bounded length.
    fn launch(&mut self, call: &Call, items: usize, steps: usize) -> Result<(), Q::Error> {
        self.launch_in(self.limits.group, call, items, steps)
    }

    /// The same, in groups that may be smaller than the device allows.
    fn launch_in(
        &mut self,
        group: usize,
        call: &Call,
        items: usize,
        steps: usize,
    ) -> Result<(), Q::Error> {
        let piece = (self.limits.steps() / steps / group).max(1) * group;
        for first in (0..items).step_by(piece) {
            let count = piece.min(items - first).next_multiple_of(group);
            let load = count as f32 * steps as f32 / self.limits.steps() as f32;
            self.queue.enqueue(call, Grid { first, count, group, load })?;
        }
        Ok(())
    }
}

impl<Q: Queue> Executor for Launcher<Q> {
    type Error = Q::Error;

    fn copy(&mut self, plan: &Copy) -> Result<(), Q::Error> {
        self.copy_to(Buffer::Output(0), plan)
    }

    fn fill(&mut self, plan: &Fill) -> Result<(), Q::Error> {
        self.fill_in(Buffer::Output(0), fill::fill_params(plan))
    }

    fn pad(&mut self, plan: &Border) -> Result<(), Q::Error> {
        self.pad_border(plan)
    }

    fn join(&mut self, plan: &Join) -> Result<(), Q::Error> {
        self.join_inputs(plan)
    }

    fn pass(&mut self, plan: &Pass) -> Result<(), Q::Error> {
        self.follow(plan)
    }

    fn round(&mut self, plan: &Map, rounding: Rounding) -> Result<(), Q::Error> {
        self.round_map(plan, rounding)
    }

    fn scatter(&mut self, plan: &Indexed, reduction: Reduction) -> Result<(), Q::Error> {
        self.scatter_in_batches(plan, reduction, Buffer::Input(plan.values), None)?;
        self.report_skipped(plan)
    }

    fn scatter_constant(&mut self, plan: &Indexed, _: [u8; 8]) -> Result<(), Q::Error> {
        self.scatter_in_batches(plan, Reduction::Update, Buffer::Tables, None)
    }

    fn check_scales(&mut self, input: usize, scales: &TensorInfo) -> Result<(), Q::Error> {
        self.report_scales(input, scales)
    }

    fn scatter_into_zeros(
        &mut self,
        output: &TensorInfo,
        plan: &Indexed,
        reduction: Reduction,
    ) -> Result<(), Q::Error> {
        let fill = fill::fill_params(&Fill::zeros(output));
        self.scatter_in_batches(plan, reduction, Buffer::Input(plan.values), fill)?;
        self.report_skipped(plan)
    }

    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result<(), Q::Error> {
        self.convert_map(plan, conversion)
    }

    fn sample(&mut self, plan: &Sample) -> Result<(), Q::Error> {
        match plan.antialiased() {
            Some(spans) => self.antialias(plan, spans),
            None => self.interpolate(plan),
        }
    }

    fn fold(&mut self, plan: &Fibers, fold: Fold) -> Result<(), Q::Error> {
        self.fold_fibers(plan, fold)
    }

    fn mean(&mut self, plan: &Indexed, includes_self: bool) -> Result<(), Q::Error> {
        self.average(plan, includes_self)?;
        self.report_skipped(plan)
    }

    fn gather(&mut self, plan: &Lookup) -> Result<(), Q::Error> {
        self.counted = Some(plan.visits);
        self.gather_slices(plan, Buffer::Input(plan.tuples.indices))
    }

    fn fetch(&mut self, plan: &Copy, host: &mut [u8]) -> Result<(), Q::Error> {
        if host.is_empty() {
            return Ok(());
        }
        self.copy_to(Buffer::Scratch, plan)?;
        self.queue.read_scratch(host)
    }
}
