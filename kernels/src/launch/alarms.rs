//! What a run finds wrong with its data stays in an **alarm**, until a wait reads it. See cl/alarms.cl.

use super::{Buffer, Call, Launcher, Queue};
use crate::params::Scales;
use crate::program::FILL;
use bytemuck::bytes_of;
use clops_core::plan::Indexed;
use clops_core::{Error, TensorInfo};

/// What raises an operator's alarm.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Index,
    Scale,
    Score,
}

impl Cause {
    /// The error for an alarm's words, if each index was counted `visits` times.
    pub fn error(self, [times, bits]: [u32; 2], visits: usize) -> Error {
        match self {
            Self::Index => Error::OutOfRange { count: (times as usize).div_ceil(visits.max(1)) },
            Self::Scale => Error::Scale { scale: f32::from_bits(bits) },
            Self::Score => Error::NotAProbability { score: f32::from_bits(bits) },
        }
    }
}

impl<Q: Queue> Launcher<Q> {
    /// Ends a scatter, which has left its count in the scratch buffer.
    pub(super) fn report_skipped(&mut self, plan: &Indexed) -> Result<(), Q::Error> {
        self.counted = Some(1);
        let call = Call::new(&FILL, "keep_skipped", &[Buffer::Alarm, Buffer::Scratch], &[]);
        self.launch(&call, plan.is_strict.into(), 1)
    }

    pub(super) fn report_scales(
        &mut self,
        input: usize,
        info: &TensorInfo,
    ) -> Result<(), Q::Error> {
        let bytes = |elements: usize| elements.wrapping_mul(size_of::<f32>()) as u32;
        let (offset, stride) = (bytes(info.offset()), bytes(info.strides()[0] as usize));
        let scales = Scales { count: info.len() as u32, offset, stride };
        let (buffers, params) = ([Buffer::Alarm, Buffer::Input(input)], [bytes_of(&scales)]);
        self.launch(&Call::new(&FILL, "check_scales", &buffers, &params), info.len(), 1)
    }
}
