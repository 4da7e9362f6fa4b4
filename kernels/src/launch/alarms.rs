//! What a run finds wrong with its data stays in an **alarm**, until a wait reads it. See cl/alarms.cl.

use super::{Buffer, Launcher, Result};
use crate::params::Scales;
use crate::program::FILL;
use clops_core::TensorInfo;
use clops_core::plan::Indexed;

impl Launcher<'_> {
    /// Ends a scatter, which has left its count in the scratch buffer.
    pub(super) fn report_skipped(&mut self, plan: &Indexed) -> Result {
        self.counted = Some(1);
        let call = FILL.call("keep_skipped", &[Buffer::Alarm, Buffer::Scratch], &[]);
        self.launch(&call, plan.is_strict.into(), 1)
    }

    pub(super) fn report_scales(&mut self, input: usize, info: &TensorInfo) -> Result {
        let bytes = |elements: usize| elements.wrapping_mul(size_of::<f32>()) as u32;
        let (offset, stride) = (bytes(info.offset()), bytes(info.strides()[0] as usize));
        let scales = Scales { count: info.len() as u32, offset, stride };
        let call = FILL.call("check_scales", &[Buffer::Alarm, Buffer::Input(input)], &[&scales]);
        self.launch(&call, info.len(), 1)
    }
}
