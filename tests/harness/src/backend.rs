use crate::HostTensor;
use clops_core::{DType, Operator, TensorInfo, View, ViewMut};
use clops_driver::{Configured, Device, Error, Tensor, TensorView, TensorViewMut};
use std::fmt;

/// An operator whose type is chosen at run time. Each run returns its count of skipped tuples.
pub trait AnyOperator: fmt::Debug + Send + Sync {
    /// The descriptors of the inputs, and that of the output.
    fn descriptors(&self) -> (&[TensorInfo], &TensorInfo);
    /// Runs the plain definition.
    fn by_reference(&self, inputs: &[View], output: ViewMut) -> Result<usize, Error>;
    /// Runs the fast paths.
    fn on_cpu(&self, inputs: &[View], output: ViewMut, threads: usize) -> Result<usize, Error>;
    /// Configures it.
    fn on_device(&self, device: &Device) -> Result<Box<dyn AnyConfigured>, Error>;
}

pub trait AnyConfigured {
    fn run(&mut self, inputs: &[TensorView], output: TensorViewMut) -> Result<(), Error>;
    fn skipped(&self) -> Result<usize, Error>;
}

impl<Op: Operator + Clone + fmt::Debug + Send + Sync + 'static> AnyOperator for Op {
    fn descriptors(&self) -> (&[TensorInfo], &TensorInfo) {
        (self.inputs(), self.output())
    }

    fn by_reference(&self, inputs: &[View], output: ViewMut) -> Result<usize, Error> {
        Ok(self.run_reference(inputs, output)?.skipped)
    }

    fn on_cpu(&self, inputs: &[View], output: ViewMut, threads: usize) -> Result<usize, Error> {
        // Parts have no scratch memory.
        if threads <= 1 || self.scratch_len() > 1000 {
            return Ok(self
                .run_with_scratch(inputs, output, &mut vec![0; self.scratch_len()])?
                .skipped);
        }
        let parts = self.parts(inputs, output, threads)?;
        std::thread::scope(|scope| {
            let running: Vec<_> = parts.map(|part| scope.spawn(|| part.run())).collect();
            let ends = running.into_iter().map(|thread| thread.join());
            ends.map(|end| {
                Ok(end.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?.skipped)
            })
            .sum()
        })
    }

    fn on_device(&self, device: &Device) -> Result<Box<dyn AnyConfigured>, Error> {
        Ok(Box::new(device.configure(self)?))
    }
}

impl<Op: Operator> AnyConfigured for Configured<Op> {
    fn run(&mut self, inputs: &[TensorView], output: TensorViewMut) -> Result<(), Error> {
        self.run(inputs, output)
    }

    fn skipped(&self) -> Result<usize, Error> {
        self.skipped()
    }
}

/// Where operators run.
#[derive(Clone, Debug)]
pub enum Backend {
    /// The plain definitions.
    Reference,
    /// The core's fast paths, on this many threads.
    Cpu(usize),
    /// The kernels.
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
    /// Configures `op`, and moves the tensors to where it runs.
    pub fn stage<'a>(
        &'a self,
        op: &'a dyn AnyOperator,
        inputs: &'a [HostTensor],
        output: &'a mut HostTensor,
    ) -> Result<Staged<'a>, Error> {
        let mut staged = Staged { backend: self, op, inputs, output, resident: None, skipped: 0 };
        if let Self::OpenCl(device) = self {
            let upload = |host: &HostTensor| {
                device.upload(&TensorInfo::new(DType::U8, &[host.bytes.len()])?, &host.bytes)
            };
            staged.resident = Some(Resident {
                op: op.on_device(device)?,
                inputs: inputs.iter().map(upload).collect::<Result<_, _>>()?,
                output: upload(staged.output)?,
            });
        }
        Ok(staged)
    }

    /// Runs `op` once, and returns its count of skipped tuples.
    pub fn run(
        &self,
        op: &dyn AnyOperator,
        inputs: &[HostTensor],
        output: &mut HostTensor,
    ) -> Result<usize, Error> {
        let mut staged = self.stage(op, inputs, output)?;
        staged.run(1)?;
        staged.fetch()
    }
}

struct Resident {
    op: Box<dyn AnyConfigured>,
    inputs: Vec<Tensor>,
    output: Tensor,
}

/// An operator with its tensors in place.
pub struct Staged<'a> {
    backend: &'a Backend,
    op: &'a dyn AnyOperator,
    inputs: &'a [HostTensor],
    output: &'a mut HostTensor,
    resident: Option<Resident>,
    skipped: usize,
}

impl Staged<'_> {
    /// Runs `times` times, and waits once.
    pub fn run(&mut self, times: usize) -> Result<(), Error> {
        if let (Backend::OpenCl(device), Some(Resident { op, inputs, output })) =
            (self.backend, &mut self.resident)
        {
            let views: Vec<_> = inputs
                .iter()
                .zip(self.inputs)
                .map(|(tensor, host)| tensor.view(&host.info))
                .collect();
            (0..times).try_for_each(|_| op.run(&views, output.view_mut(&self.output.info)))?;
            return device.finish();
        }
        let views: Vec<_> = self.inputs.iter().map(HostTensor::view).collect();
        for _ in 0..times {
            self.skipped = match *self.backend {
                Backend::Cpu(threads) => self.op.on_cpu(&views, self.output.view_mut(), threads)?,
                _ => self.op.by_reference(&views, self.output.view_mut())?,
            };
        }
        Ok(())
    }

    /// Brings the output to the host, and returns the latest run's count of skipped tuples.
    pub fn fetch(&mut self) -> Result<usize, Error> {
        if let (Backend::OpenCl(device), Some(resident)) = (self.backend, &self.resident) {
            device.read(&resident.output, &mut self.output.bytes)?;
            return resident.op.skipped();
        }
        Ok(self.skipped)
    }

    /// The output, as last fetched.
    pub fn output(&self) -> &HostTensor {
        self.output
    }
}
