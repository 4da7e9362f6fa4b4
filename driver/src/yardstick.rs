use crate::error::{Error, Result};
use crate::prepared::Prepared;
use crate::replay::Recording;
use crate::{Device, Tensor};
use clops_core::{DType, TensorInfo};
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
        prepared.add(&FILL, FILL.name)?;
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
        let Self { prepared, recording, from, to } = self;
        let blocks = from.bytes.div_ceil(16);
        prepared
            .submit([&&*from, &&*to, &()], recording, true, |launcher| launcher.plain_copy(blocks))
    }
}
