//! Runs a pipeline on tensors in the host's memory, whatever the backend. The command and the tests share it.
#![allow(missing_docs)]

use crate::Pipeline;
use crate::error::Result;
use crate::runner::{EVERY_PASS, Runner};
use clops_core::{DType, Element, Frame, TensorInfo, View, ViewMut};
use clops_driver::{Device, Tensor};
use std::fmt;
use std::ops::Range;

/// A view with a buffer of its own, which may be longer than the view needs.
#[derive(Clone, Debug, PartialEq)]
pub struct HostTensor {
    pub info: TensorInfo,
    pub bytes: Vec<u8>,
}

impl HostTensor {
    pub fn zeroed(info: &TensorInfo) -> Self {
        Self { info: info.clone(), bytes: vec![0; info.buffer_bytes()] }
    }

    /// A dense tensor.
    pub fn of<T: Element>(shape: &[usize], elements: &[T]) -> Result<Self, clops_core::Error> {
        Ok(Self {
            info: TensorInfo::new(T::DTYPE, shape)?,
            bytes: bytemuck::cast_slice(elements).to_vec(),
        })
    }

    /// The whole buffer.
    pub fn elements<T: Element>(&self) -> Vec<T> {
        self.bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }

    pub fn view(&self) -> View<'_> {
        View::from_bytes(&self.info, &self.bytes)
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::from_bytes(&self.info, &mut self.bytes)
    }
}

/// The planes of `frame`, which all lie in `bytes`.
pub fn planes(frame: &Frame, bytes: &[u8]) -> Vec<HostTensor> {
    let plane = |info: &TensorInfo| HostTensor { info: info.clone(), bytes: bytes.into() };
    frame.planes().iter().map(plane).collect()
}

#[derive(Clone, Debug)]
pub enum Backend {
    /// The plain definitions.
    Reference,
    /// On this many threads.
    Cpu(usize),
    OpenCl(Device),
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reference => f.write_str("the reference"),
            Self::Cpu(1) => f.write_str("CPU (1 thread)"),
            Self::Cpu(threads) => write!(f, "CPU ({threads} threads)"),
            Self::OpenCl(device) => {
                write!(f, "{} (OpenCL, {})", device.info().name, device.info().platform)
            }
        }
    }
}

impl Backend {
    /// Configures `pipeline`, and moves the tensors to where it runs.
    pub fn stage<'a>(
        &self,
        pipeline: &Pipeline,
        inputs: &'a [HostTensor],
        outputs: &'a mut [HostTensor],
    ) -> Result<Staged<'a>> {
        let (device, threads) = match self {
            Self::OpenCl(device) => (Some(device), 1),
            &Self::Cpu(threads) => (None, threads),
            Self::Reference => (None, 1),
        };
        let runner = Runner::new(pipeline, device, threads)?;
        let upload = |all: &[HostTensor]| -> Result<Vec<_>> {
            let pairs = all.iter().filter_map(|host| Some((device?, &host.bytes)));
            pairs
                .map(|(device, bytes)| {
                    Ok(device.upload(&TensorInfo::new(DType::U8, &[bytes.len()])?, bytes)?)
                })
                .collect()
        };
        let (sources, targets) = (upload(inputs)?, upload(outputs)?);
        Ok(Staged { backend: self.clone(), runner, inputs, outputs, sources, targets })
    }

    /// Runs once, and returns how many tuples were skipped.
    pub fn run(
        &self,
        pipeline: &Pipeline,
        inputs: &[HostTensor],
        outputs: &mut [HostTensor],
    ) -> Result<usize> {
        let mut staged = self.stage(pipeline, inputs, outputs)?;
        staged.run(EVERY_PASS, 1).and_then(|()| staged.fetch())
    }
}

/// A pipeline with its tensors in place.
pub struct Staged<'a> {
    backend: Backend,
    runner: Runner,
    inputs: &'a [HostTensor],
    /// As last fetched.
    pub outputs: &'a mut [HostTensor],
    /// Their copies on a device.
    sources: Vec<Tensor>,
    targets: Vec<Tensor>,
}

impl Staged<'_> {
    /// Has threads share even the smallest run.
    pub fn cut_finely(&mut self) {
        if let Runner::Cpu { ready, .. } = &mut self.runner {
            ready.workers.least_share = 1;
        }
    }

    /// Runs these passes `times` times, and waits once. The reference runs them all, once.
    pub fn run(&mut self, passes: Range<usize>, times: usize) -> Result {
        let Self { backend, runner, inputs, outputs, sources, targets } = self;
        if let Backend::OpenCl(device) = backend {
            let [inputs, outputs] =
                [(sources, &**inputs), (targets, &**outputs)].map(|(tensors, hosts)| {
                    tensors
                        .iter()
                        .zip(hosts)
                        .map(|(tensor, host)| tensor.view(&host.info))
                        .collect::<Vec<_>>()
                });
            (0..times)
                .try_for_each(|_| runner.run_on_device(passes.clone(), &&inputs, &&outputs))?;
            return Ok(device.finish()?);
        }
        let inputs: Vec<_> = inputs.iter().map(HostTensor::view).collect();
        let mut outputs: Vec<_> = outputs.iter_mut().map(HostTensor::view_mut).collect();
        if let (Backend::Reference, Runner::Cpu { ready, skipped }) = (backend, &mut *runner) {
            return ready
                .pipeline()
                .run_reference(&inputs, &mut outputs)
                .map(|ran| *skipped = ran.skipped);
        }
        (0..times).try_for_each(|_| runner.run_on_cpu(passes.clone(), &inputs, &mut outputs))
    }

    /// Brings the outputs to the host, and returns how many tuples the latest run skipped.
    pub fn fetch(&mut self) -> Result<usize> {
        if let Backend::OpenCl(device) = &self.backend {
            let mut pairs = self.targets.iter().zip(&mut *self.outputs);
            pairs.try_for_each(|(tensor, host)| device.read(tensor, &mut host.bytes))?;
        }
        self.runner.skipped()
    }
}
