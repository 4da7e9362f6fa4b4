//! Planning takes a quarter of a small run, so a run's launches are recorded, and repeated while the
//! descriptors stay the same.

use crate::error::Result;
use clops_core::TensorInfo;
use clops_kernels::launch::{Buffer, Call, Grid};
use clops_kernels::program::Program;
use std::ops::Range;

/// A run that outgrows the room for this many launches takes far longer than its planning.
const LAUNCHES: usize = 8;
/// The most that any kernel takes.
const MOST_BUFFERS: usize = 17;
const MOST_PARAMS: usize = 6;
const PARAM_BYTES: usize = 720;

/// A launch with all of its arguments.
#[derive(Debug)]
struct Launch {
    program: &'static Program,
    kernel: &'static str,
    buffers: heapless::Vec<Buffer, MOST_BUFFERS>,
    params: heapless::Vec<Range<usize>, MOST_PARAMS>,
    bytes: heapless::Vec<u8, PARAM_BYTES>,
    local_bytes: usize,
    grid: Grid,
}

impl Launch {
    fn of(call: &Call, grid: Grid) -> Option<Self> {
        let Call { program, kernel, local_bytes, .. } = *call;
        let buffers = call.buffers.try_into().ok()?;
        let (mut params, mut bytes) = (heapless::Vec::new(), heapless::Vec::new());
        for param in call.params {
            params.push(bytes.len()..bytes.len() + param.len()).ok()?;
            bytes.extend_from_slice(param).ok()?;
        }
        Some(Self { program, kernel, buffers, params, bytes, local_bytes, grid })
    }
}

/// All that planning a run read, besides the operator, and all that the run did.
#[derive(Debug)]
pub(crate) struct Recording {
    descriptors: Vec<TensorInfo>,
    /// Whether it was in place, and whether its inputs had whole blocks.
    flags: [bool; 2],
    launches: Vec<Launch>,
    /// How many times its launches count each skipped tuple, if they count.
    pub counted: Option<usize>,
    /// Whether the run did something that is not among the launches.
    has_gap: bool,
    is_finished: bool,
}

impl Recording {
    pub fn new(tensors: usize) -> Self {
        Self {
            descriptors: Vec::with_capacity(tensors),
            flags: [false; 2],
            launches: Vec::with_capacity(LAUNCHES),
            counted: None,
            has_gap: false,
            is_finished: false,
        }
    }

    pub fn serves<'a>(
        &self,
        infos: impl Iterator<Item = &'a TensorInfo>,
        flags: [bool; 2],
    ) -> bool {
        let is_whole = self.is_finished && !self.has_gap;
        is_whole && self.flags == flags && infos.eq(&self.descriptors)
    }

    /// Starts afresh, for a run that was checked.
    pub fn start<'a>(&mut self, infos: impl Iterator<Item = &'a TensorInfo>, flags: [bool; 2]) {
        self.descriptors.clear();
        self.descriptors.extend(infos.cloned());
        self.launches.clear();
        (self.flags, self.has_gap, self.is_finished) = (flags, false, false);
    }

    pub fn add(&mut self, call: &Call, grid: Grid) {
        match Launch::of(call, grid).filter(|_| self.launches.len() < LAUNCHES) {
            Some(launch) => self.launches.push(launch),
            None => self.leave_gap(),
        }
    }

    pub fn leave_gap(&mut self) {
        self.has_gap = true;
    }

    pub fn finish(&mut self, counted: Option<usize>) {
        (self.counted, self.is_finished) = (counted, true);
    }

    pub fn replay(&self, mut enqueue: impl FnMut(&Call, Grid) -> Result) -> Result {
        self.launches.iter().try_for_each(|launch| {
            let Launch { program, kernel, local_bytes, .. } = *launch;
            let params: heapless::Vec<_, MOST_PARAMS> =
                launch.params.iter().map(|param| &launch.bytes[param.clone()]).collect();
            enqueue(
                &Call { program, kernel, buffers: &launch.buffers, params: &params, local_bytes },
                launch.grid,
            )
        })
    }
}
