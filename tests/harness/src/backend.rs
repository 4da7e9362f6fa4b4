use crate::HostTensor;
use clops_core::{DType, Operator, TensorInfo, View, ViewMut};
use clops_driver::{Configured, Device, Error, Tensor, TensorView, TensorViewMut};
use std::fmt;
use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};
use std::thread::Builder;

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
        let scratch = || vec![0; self.scratch_len()];
        if threads <= 1 {
            return Ok(self.run_with_scratch(inputs, output, &mut scratch())?.skipped);
        }
        let parts = Mutex::new(self.parts(inputs, output, threads)?.collect::<Vec<_>>());
        let next = || parts.lock().unwrap_or_else(PoisonError::into_inner).pop();
        on_threads(threads, &|| {
            let mut scratch = scratch();
            std::iter::from_fn(next)
                .map(|part| Ok(part.run_with_scratch(&mut scratch)?.skipped))
                .sum()
        })
    }

    fn on_device(&self, device: &Device) -> Result<Box<dyn AnyConfigured>, Error> {
        Ok(Box::new(device.configure(self)?))
    }
}

/// Calls `work` on each of the threads, and sums its counts.
fn on_threads(
    threads: usize,
    work: &(dyn Fn() -> Result<usize, Error> + Sync),
) -> Result<usize, Error> {
    std::thread::scope(|scope| {
        // A thread that cannot be started leaves its part to the others.
        let helpers = (1..threads).map_while(|_| Builder::new().spawn_scoped(scope, work).ok());
        let helpers: Vec<_> = helpers.collect();
        let own = work();
        let joined = helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        joined.chain([own]).sum()
    })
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
