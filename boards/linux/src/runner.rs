//! Runs a pipeline of one output on arrays, on the CPU or on a device.

use crate::array::Array;
use clops_core::{DType, TensorInfo};
use clops_driver::{Device, Tensor};
use clops_pipeline::{Error, OnCpu, OnDevice, Pipeline, Pool};
use std::fmt;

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
    OpenCl { device: Device, ready: Box<OnDevice>, sources: Vec<Tensor>, target: Box<Tensor> },
}

/// A pipeline with its tensors in place.
pub struct Runner<'a> {
    ready: Ready,
    inputs: &'a [Array],
    output: &'a mut Array,
}

impl<'a> Runner<'a> {
    pub fn new(
        processor: &Processor,
        pipeline: &Pipeline,
        inputs: &'a [Array],
        output: &'a mut Array,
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
                    target: Box::new(device.tensor(&bytes(output)?)?),
                    device: device.clone(),
                }
            }
        };
        Ok(Self { ready, inputs, output })
    }

    /// Runs `times` times, and waits once.
    pub fn run(&mut self, times: usize) -> Result<(), Error> {
        match &mut self.ready {
            Ready::Cpu { ready, skipped } => {
                let views: Vec<_> = self.inputs.iter().map(Array::view).collect();
                for _ in 0..times {
                    *skipped = ready.run(&views, &mut [self.output.view_mut()])?.skipped;
                }
                Ok(())
            }
            Ready::OpenCl { device, ready, sources, target } => {
                let views: Vec<_> = sources
                    .iter()
                    .zip(self.inputs)
                    .map(|(tensor, array)| tensor.view(&array.info))
                    .collect();
                (0..times).try_for_each(|_| {
                    ready.run(&views, &mut [target.view_mut(&self.output.info)])
                })?;
                Ok(device.finish()?)
            }
        }
    }

    /// Brings the output to its array, and returns the latest run's count of skipped tuples.
    pub fn fetch(self) -> Result<usize, Error> {
        match self.ready {
            Ready::Cpu { skipped, .. } => Ok(skipped),
            Ready::OpenCl { device, ready, target, .. } => {
                device.read(&target, &mut self.output.bytes)?;
                ready.skipped()
            }
        }
    }

    /// Runs once, and fetches.
    pub fn once(mut self) -> Result<usize, Error> {
        self.run(1).and_then(|()| self.fetch())
    }
}
