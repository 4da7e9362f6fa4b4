use super::Result;
use super::buffer::Buffer;
use super::in_use::InUse;
use crate::params::{Counting, JOINED};
use crate::program::{MAX_GROUP, Program};
use core::ops::Range;

/// A core holds more groups of this size, so some can load while others wait at their barrier.
/// It is `CLUSTER_GROUP` in cl/segments.cl.
pub(super) const STAGED_GROUP: usize = 128;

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
    ///
    /// No SoC's GPU has over 32 cores. A larger one is allowed seconds, and would end so many within microseconds.
    pub(super) fn steps(&self) -> usize {
        let is_large = self.cores > 32 && self.fast_local_memory;
        self.cores.clamp(1, 255) << if is_large { 23 } else { 19 }
    }
}

/// The most bytes of arguments that any kernel takes. The driver passes over a device with room for fewer.
pub const ARGUMENT_BYTES: usize = 1024;

/// A value that a kernel takes.
pub(super) trait Param {
    fn bytes(&self) -> &[u8];
}

impl<T: bytemuck::Pod> Param for T {
    fn bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

/// A kernel and its arguments: the buffers, then the structs, then any local memory. It borrows
/// nothing, so that it can be kept and launched again.
#[derive(Clone, Debug)]
pub struct Call {
    pub program: &'static Program,
    pub kernel: &'static str,
    /// A join has the most.
    pub buffers: heapless::Vec<Buffer, { JOINED + 1 }>,
    /// The structs end to end, and where each lies.
    bytes: heapless::Vec<u8, ARGUMENT_BYTES>,
    places: heapless::Vec<Range<usize>, 6>,
    /// 0 if the kernel takes no local memory.
    pub local_bytes: usize,
}

impl Program {
    pub(super) fn call(
        &'static self,
        kernel: &'static str,
        buffers: &[Buffer],
        params: &[&dyn Param],
    ) -> Call {
        let (buffers, bytes) = (buffers.iter().copied().collect(), heapless::Vec::new());
        let places = heapless::Vec::new();
        let mut call = Call { program: self, kernel, buffers, places, bytes, local_bytes: 0 };
        params.iter().for_each(|&param| call.push(param));
        call
    }
}

impl Call {
    /// Adds the last buffer and the last struct of a kernel that may follow a count.
    pub(super) fn following(mut self, counting: Option<Counting>) -> Self {
        let buffer = if counting.is_some() { Buffer::Count } else { self.buffers[0] };
        self.buffers.extend([buffer]);
        self.push(&counting.unwrap_or_default());
        self
    }

    fn push(&mut self, param: &dyn Param) {
        let start = self.bytes.len();
        // Never full: no kernel takes so many.
        let _ = self.bytes.extend_from_slice(param.bytes());
        let _ = self.places.push(start..self.bytes.len());
    }

    pub fn params(&self) -> impl Iterator<Item = &[u8]> {
        self.places.iter().map(|place| &self.bytes[place.clone()])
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

/// An in-order queue with the buffers of one run. It keeps the cause of an `Error::Device`.
pub trait Queue {
    fn enqueue(&mut self, call: &Call, grid: Grid) -> Result;

    /// Waits, and reads the start of the scratch buffer.
    fn read_scratch(&mut self, host: &mut [u8]) -> Result;
}

/// The executor that launches kernels.
pub struct Launcher<'q> {
    pub(super) queue: &'q mut dyn Queue,
    pub(super) limits: Limits,
    /// Whether every aligned 16-byte block that an input touches lies inside its buffer.
    pub(super) whole_blocks: bool,
    /// Keeps hash collisions from being planned by whoever supplies the indices.
    pub(super) seed: u32,
    pub(super) counted: Option<usize>,
    pub in_use: Option<InUse>,
}

impl<'q> Launcher<'q> {
    pub fn new(queue: &'q mut dyn Queue, limits: Limits, whole_blocks: bool, seed: u32) -> Self {
        Self { queue, limits, whole_blocks, seed, counted: None, in_use: None }
    }

    /// If the run left a count of skipped tuples in the first word of the scratch buffer, or added it to
    /// the alarm: how many times each was counted.
    pub fn counted(&self) -> Option<usize> {
        self.counted
    }

    /// Where local memory is just cache, staging would only move each element twice.
    pub(super) fn may_stage(&self) -> bool {
        self.whole_blocks && self.limits.fast_local_memory
    }

    /// At most `IN_FLIGHT` in cl/stage.cl, which is 1 in the programs for small groups.
    pub(super) fn blocks_in_flight(&self) -> usize {
        if self.limits.group < MAX_GROUP { 1 } else { 4 }
    }

    /// Runs `items` work-items of about `steps` steps each, in launches of bounded length.
    pub(super) fn launch(&mut self, call: &Call, items: usize, steps: usize) -> Result {
        self.launch_in(self.limits.group, call, items, steps)
    }

    /// The same, in groups that may be smaller than the device allows.
    pub(super) fn launch_in(
        &mut self,
        group: usize,
        call: &Call,
        items: usize,
        steps: usize,
    ) -> Result {
        let piece = (self.limits.steps() / steps / group).max(1) * group;
        for first in (0..items).step_by(piece) {
            let count = piece.min(items - first).next_multiple_of(group);
            let load = count as f32 * steps as f32 / self.limits.steps() as f32;
            self.queue.enqueue(call, Grid { first, count, group, load })?;
        }
        Ok(())
    }
}
