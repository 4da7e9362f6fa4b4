//! A pipeline that is ready to run anywhere. The bindings, the command and the tests have one type for it.
#![expect(missing_docs, reason = "they are those of `OnCpu` and `OnDevice`")]

use crate::error::{Error, Result};
use crate::{OnCpu, OnDevice, Pipeline, Pool, Value};
use clops_core::{Mapping, Rect, View, ViewMut};
use clops_driver::{Device, Many};
use std::ops::Range;

pub const EVERY_PASS: Range<usize> = 0..usize::MAX;

/// Its runs allocate nothing.
#[derive(Debug)]
pub enum Runner {
    Cpu { ready: OnCpu<Pool>, skipped: usize },
    Device(Box<OnDevice>),
}

impl Runner {
    pub fn new(pipeline: &Pipeline, device: Option<&Device>, threads: usize) -> Result<Self> {
        Ok(match device {
            Some(device) => Self::Device(Box::new(pipeline.on(device)?)),
            None => Self::Cpu { ready: pipeline.on_threads(Pool::new(threads))?, skipped: 0 },
        })
    }

    pub fn pipeline(&self) -> &Pipeline {
        match self {
            Self::Cpu { ready, .. } => ready.pipeline(),
            Self::Device(ready) => ready.pipeline(),
        }
    }

    pub fn set_threads(&mut self, count: usize) -> Result {
        let Self::Cpu { ready, .. } = self else {
            return Err(Error::Elsewhere { place: "a device" });
        };
        ready.replace_threads(Pool::new(count))
    }

    pub fn run_on_cpu(
        &mut self,
        passes: Range<usize>,
        inputs: &[View],
        outputs: &mut [ViewMut],
    ) -> Result {
        let Self::Cpu { ready, skipped } = self else {
            return Err(Error::Elsewhere { place: "a device" });
        };
        *skipped = 0;
        ready.run_passes(passes, inputs, outputs).map(|outcome| *skipped = outcome.skipped)
    }

    /// The caller keeps the outputs apart from each other and from the inputs.
    pub fn run_on_device(
        &mut self,
        passes: Range<usize>,
        inputs: &dyn Many,
        outputs: &dyn Many,
    ) -> Result {
        let Self::Device(ready) = self else { return Err(Error::Elsewhere { place: "the CPU" }) };
        ready.run_passes(passes, inputs, outputs)
    }

    pub fn skipped(&self) -> Result<usize> {
        match self {
            &Self::Cpu { skipped, .. } => Ok(skipped),
            Self::Device(ready) => ready.skipped(),
        }
    }

    pub fn set_crop(&mut self, value: Value, crop: Rect) -> Result<Mapping> {
        match self {
            Self::Cpu { ready, .. } => ready.set_crop(value, crop),
            Self::Device(ready) => ready.set_crop(value, crop),
        }
    }
}
