//! Planning takes a quarter of a small run, so a run's launches are recorded, and repeated while the
//! descriptors stay the same.

use clops_core::{TensorInfo, plan};
use clops_kernels::launch::{Call, Grid};

/// A run that outgrows the room for this many launches takes far longer than its planning.
pub(crate) const LAUNCHES: usize = 8;

/// All that planning a run read, besides the operator, and all that the run did.
#[derive(Debug, Default)]
pub(crate) struct Recording {
    descriptors: Vec<TensorInfo>,
    /// Whether it was in place, and whether its inputs had whole blocks.
    flags: [bool; 2],
    pub launches: Vec<(Call, Grid)>,
    /// How many times its launches count each skipped tuple, if they count.
    pub counted: Option<usize>,
    /// Whether the launches are all that a run has to do.
    pub is_whole: bool,
}

impl Recording {
    pub fn new(tensors: usize) -> Self {
        let (descriptors, launches) = (Vec::with_capacity(tensors), Vec::with_capacity(LAUNCHES));
        Self { descriptors, launches, ..Self::default() }
    }

    /// Unless it can be repeated for a run on `infos`, it starts afresh once that run has passed `check`.
    pub fn renew<'a>(
        &mut self,
        infos: impl Iterator<Item = &'a TensorInfo> + Clone,
        flags: [bool; 2],
        check: impl FnOnce() -> plan::Result,
    ) -> plan::Result {
        if !(self.is_whole && self.flags == flags && infos.clone().eq(&self.descriptors)) {
            check()?;
            self.descriptors.clear();
            self.descriptors.extend(infos.cloned());
            self.launches.clear();
            (self.flags, self.is_whole) = (flags, false);
        }
        Ok(())
    }
}
