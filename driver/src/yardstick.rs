use crate::error::{Error, Result};
use crate::prepared::Prepared;
use crate::replay::Recording;
use crate::submission::Submission;
use crate::{Device, Tensor};
use clops_core::{DType, TensorInfo};
use clops_kernels::launch::Launcher;
use clops_kernels::program::FILL;

/// The plain copies that `clops bench` measures operators against. Not a stable interface.
#[derive(Debug)]
pub struct Yardstick {
    prepared: Prepared,
    recording: Recording,
    from: Tensor,
    to: Tensor,
}

impl Yardstick {
    /// Copies of `data`, which should not be zeros.
    pub fn new(device: &Device, data: &[u8]) -> Result<Self, Error> {
        let info = TensorInfo::new(DType::U8, &[data.len()])?;
        let mut prepared = Prepared::empty(device);
        prepared.add(&FILL)?;
        Ok(Self {
            prepared,
            recording: Recording::new(0),
            from: device.upload(&info, data)?,
            to: device.tensor(&info)?,
        })
    }

    /// Enqueues the platform's own copy.
    pub fn platform_copy(&mut self) -> Result {
        self.prepared.device.queue().copy(
            &self.from.buffer.memory,
            &self.to.buffer.memory,
            self.from.allocated,
        )
    }

    /// Enqueues a kernel that moves 16 bytes with each work-item. With no data, it is an empty launch.
    pub fn kernel_copy(&mut self) -> Result {
        let (limits, blocks) = (self.prepared.limits, self.from.bytes.div_ceil(16));
        Submission::with(&mut self.prepared, &&self.from, &self.to.as_view(), |submission| {
            submission.record(&mut self.recording, |queue| {
                Launcher::new(queue, limits, true, 0).plain_copy(blocks)
            })
        })
    }
}
