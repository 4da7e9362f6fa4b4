//! Runs a pipeline on arrays, on the CPU or on a device.

use crate::array::Array;
use clops_core::{DType, TensorInfo};
use clops_driver::{Device, Tensor};
use clops_pipeline::{Error, OnCpu, OnDevice, Pipeline, Pool};
use std::fmt;
use std::ops::Range;

#[derive(Clone)]
pub enum Processor {
    /// On this many threads.
    Cpu(usize),
    OpenCl(Device),
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu(1) => f.write_str("CPU (1 thread)"),
            Self::Cpu(threads) => write!(f, "CPU ({threads} threads)"),
            Self::OpenCl(device) => {
                write!(f, "{} (OpenCL, {})", device.info().name, device.info().platform)
            }
        }
    }
}

enum Ready {
    Cpu { ready: OnCpu<Pool>, skipped: usize },
    OpenCl { device: Device, ready: Box<OnDevice>, sources: Vec<Tensor>, targets: Vec<Tensor> },
}

/// A pipeline with its tensors in place.
pub struct Runner<'a> {
    ready: Ready,
    inputs: &'a [Array],
    outputs: &'a mut [Array],
}

impl<'a> Runner<'a> {
    pub fn new(
        processor: &Processor,
        pipeline: &Pipeline,
        inputs: &'a [Array],
        outputs: &'a mut [Array],
    ) -> Result<Self, Error> {
        let ready = match processor {
            Processor::Cpu(threads) => {
                Ready::Cpu { ready: pipeline.on_threads(Pool::new(*threads))?, skipped: 0 }
            }
            Processor::OpenCl(device) => {
                let bytes = |array: &Array| TensorInfo::new(DType::U8, &[array.bytes.len()]);
                let upload = |array: &Array| device.upload(&bytes(array)?, &array.bytes);
                Ready::OpenCl {
                    ready: Box::new(pipeline.on(device)?),
                    sources: inputs.iter().map(upload).collect::<Result<_, _>>()?,
                    targets: outputs
                        .iter()
                        .map(|array| device.tensor(&bytes(array)?))
                        .collect::<Result<_, _>>()?,
                    device: device.clone(),
                }
            }
        };
        Ok(Self { ready, inputs, outputs })
    }

    /// Runs these passes `times` times, and waits once.
    pub fn run(&mut self, passes: Range<usize>, times: usize) -> Result<(), Error> {
        match &mut self.ready {
            Ready::Cpu { ready, skipped } => {
                let views: Vec<_> = self.inputs.iter().map(Array::view).collect();
                let mut outputs: Vec<_> = self.outputs.iter_mut().map(Array::view_mut).collect();
                for _ in 0..times {
                    *skipped = ready.run_passes(passes.clone(), &views, &mut outputs)?.skipped;
                }
                Ok(())
            }
            Ready::OpenCl { device, ready, sources, targets } => {
                let views: Vec<_> = sources
                    .iter()
                    .zip(self.inputs)
                    .map(|(tensor, array)| tensor.view(&array.info))
                    .collect();
                let outputs = targets.iter_mut().zip(&*self.outputs);
                let mut outputs: Vec<_> =
                    outputs.map(|(tensor, array)| tensor.view_mut(&array.info)).collect();
                (0..times)
                    .try_for_each(|_| ready.run_passes(passes.clone(), &views, &mut outputs))?;
                Ok(device.finish()?)
            }
        }
    }

    /// Brings the outputs to their arrays, and returns the latest run's count of skipped tuples.
    pub fn fetch(self) -> Result<usize, Error> {
        match self.ready {
            Ready::Cpu { skipped, .. } => Ok(skipped),
            Ready::OpenCl { device, ready, targets, .. } => {
                for (tensor, array) in targets.iter().zip(self.outputs) {
                    device.read(tensor, &mut array.bytes)?;
                }
                ready.skipped()
            }
        }
    }

    /// Runs once, and fetches.
    pub fn once(mut self) -> Result<usize, Error> {
        self.run(0..usize::MAX, 1).and_then(|()| self.fetch())
    }
}
