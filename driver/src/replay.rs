//! Planning takes a quarter of a small run, so a run's launches are recorded, and repeated while the
//! descriptors stay the same.

use clops_core::TensorInfo;
use clops_kernels::launch::{Call, Grid};

/// A run that outgrows the room for this many launches takes far longer than its planning.
const LAUNCHES: usize = 8;

/// All that planning a run read, besides the operator, and all that the run did.
#[derive(Debug)]
pub(crate) struct Recording {
    descriptors: Vec<TensorInfo>,
    /// Whether it was in place, and whether its inputs had whole blocks.
    flags: [bool; 2],
    pub launches: Vec<(Call, Grid)>,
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
        self.is_whole() && self.flags == flags && infos.eq(&self.descriptors)
    }

    pub fn is_whole(&self) -> bool {
        self.is_finished && !self.has_gap
    }

    /// Starts afresh, for a run that was checked.
    pub fn start<'a>(&mut self, infos: impl Iterator<Item = &'a TensorInfo>, flags: [bool; 2]) {
        self.descriptors.clear();
        self.descriptors.extend(infos.cloned());
        self.launches.clear();
        (self.flags, self.has_gap, self.is_finished) = (flags, false, false);
    }

    pub fn add(&mut self, call: &Call, grid: Grid) {
        if self.launches.len() < LAUNCHES {
            self.launches.push((call.clone(), grid))
        } else {
            self.leave_gap()
        }
    }

    pub fn leave_gap(&mut self) {
        self.has_gap = true;
    }

    pub fn finish(&mut self, counted: Option<usize>) {
        (self.counted, self.is_finished) = (counted, true);
    }
}
