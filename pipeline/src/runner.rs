//! An operator or a pipeline that is ready to run, for the bindings, which have one type for them all.

use crate::cpu::MOST_JOBS;
use crate::error::{Error, Result, zeros};
use crate::operator::{AnyConfigured, AnyOp};
use crate::{OnCpu, OnDevice, Pipeline, Pool, Value};
use alloc::boxed::Box;
use alloc::vec::Vec;
use clops_core::{Rect, View, ViewMut};
use clops_driver::{Device, Outputs, TensorView, TensorViewMut};

/// Its runs allocate nothing.
pub struct Runner {
    ready: Ready,
    skipped_on_cpu: usize,
}

enum Ready {
    OpOnCpu(AnyOp, Vec<usize>),
    OpOnDevice(Box<dyn AnyConfigured>, Device),
    OnCpu(OnCpu<Pool>),
    OnDevice(Box<OnDevice>),
}

#[expect(missing_docs, reason = "they are those of `OnCpu` and `OnDevice`")]
impl Runner {
    pub fn of_op(op: &AnyOp, device: Option<&Device>) -> Result<Self> {
        let ready = match device {
            Some(device) => Ready::OpOnDevice(op.0.on_device(device)?, device.clone()),
            None => Ready::OpOnCpu(op.clone(), zeros(op.scratch_len())?),
        };
        Ok(Self { ready, skipped_on_cpu: 0 })
    }

    pub fn of_pipeline(
        pipeline: &Pipeline,
        device: Option<&Device>,
        threads: usize,
    ) -> Result<Self> {
        let ready = match device {
            Some(device) => Ready::OnDevice(Box::new(pipeline.on(device)?)),
            None => Ready::OnCpu(pipeline.on_threads(Pool::new(threads.min(MOST_JOBS)))?),
        };
        Ok(Self { ready, skipped_on_cpu: 0 })
    }

    pub fn is_on_device(&self) -> bool {
        matches!(self.ready, Ready::OpOnDevice(..) | Ready::OnDevice(_))
    }

    pub fn run_on_cpu(&mut self, inputs: &[View], outputs: &mut [ViewMut]) -> Result {
        self.skipped_on_cpu = 0;
        let outcome = match &mut self.ready {
            Ready::OpOnCpu(op, scratch) => op.run(inputs, outputs, scratch)?,
            Ready::OnCpu(pipeline) => pipeline.run(inputs, outputs)?,
            _ => return Err(Error::Elsewhere { place: "a device" }),
        };
        self.skipped_on_cpu = outcome.skipped;
        Ok(())
    }

    pub fn run_on_device(
        &mut self,
        inputs: &[TensorView],
        outputs: &mut [TensorViewMut],
    ) -> Result {
        match &mut self.ready {
            Ready::OpOnDevice(op, _) => Ok(op.run(&inputs, &Outputs(outputs))?),
            Ready::OnDevice(pipeline) => pipeline.run(inputs, outputs),
            _ => Err(Error::Elsewhere { place: "the CPU" }),
        }
    }

    pub fn skipped(&self) -> Result<usize> {
        match &self.ready {
            Ready::OpOnDevice(op, _) => Ok(op.skipped()?),
            Ready::OnDevice(pipeline) => pipeline.skipped(),
            _ => Ok(self.skipped_on_cpu),
        }
    }

    pub fn set_crop(&mut self, value: Value, crop: Rect) -> Result {
        match &mut self.ready {
            Ready::OnCpu(pipeline) => pipeline.set_crop(value, crop).map(drop),
            Ready::OnDevice(pipeline) => pipeline.set_crop(value, crop).map(drop),
            _ => Err(Error::NotPrepared),
        }
    }

    /// Nothing on the CPU.
    pub fn export_bundle(&self) -> Option<Result<Vec<u8>>> {
        match &self.ready {
            Ready::OpOnDevice(op, device) => {
                Some(device.export_programs(|name| op.uses_program(name)).map_err(Error::from))
            }
            Ready::OnDevice(pipeline) => Some(pipeline.export_bundle()),
            _ => None,
        }
    }
}
