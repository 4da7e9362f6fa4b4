use crate::HostTensor;
use crate::backend::{AnyConfigured, AnyOperator};
use clops_core::plan::MOST_OUTPUTS;
use clops_core::{Selector, TensorInfo, View, ViewMut};
use clops_driver::{Configured, Device, Error, Tensor, TensorView, TensorViewMut};
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// A selector, to be run and checked as an operator of just one of its outputs.
pub struct Selected<Op> {
    op: Op,
    output: usize,
    /// Room for the other outputs and for scratch memory, so that a benchmark does not time reserving it.
    spare: Mutex<(Vec<HostTensor>, Vec<usize>)>,
}

impl<Op: fmt::Debug> fmt::Debug for Selected<Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "output {} of {:?}", self.output, self.op)
    }
}

impl<Op: Selector> Selected<Op> {
    /// Wraps `op`.
    pub fn new(op: Op, output: usize) -> Self {
        let others = others(&op, output).map(HostTensor::zeroed).collect();
        Self { spare: Mutex::new((others, vec![0; op.scratch_len()])), op, output }
    }

    fn on_host(
        &self,
        output: ViewMut,
        run: impl FnOnce(&mut [ViewMut], &mut [usize]) -> Result<(), clops_core::Error>,
    ) -> Result<usize, Error> {
        let (others, scratch) = &mut *self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let mut outputs =
            with_inserted(others.iter_mut().map(HostTensor::view_mut), self.output, output);
        Ok(run(&mut outputs, scratch).map(|()| 0)?)
    }
}

/// It takes no heap, since a test counts what a run allocates.
fn with_inserted<T>(
    others: impl Iterator<Item = T>,
    at: usize,
    own: T,
) -> heapless::Vec<T, MOST_OUTPUTS> {
    let mut all: heapless::Vec<_, _> = others.chain([own]).collect();
    all[at..].rotate_right(1);
    all
}

fn others(op: &impl Selector, output: usize) -> impl Iterator<Item = &TensorInfo> {
    op.outputs()[..output].iter().chain(&op.outputs()[output + 1..])
}

impl<Op: Selector + Clone + fmt::Debug + Send + Sync + 'static> AnyOperator for Selected<Op> {
    fn descriptors(&self) -> (&[TensorInfo], &TensorInfo) {
        (self.op.inputs(), &self.op.outputs()[self.output])
    }

    fn by_reference(&self, inputs: &[View], output: ViewMut) -> Result<usize, Error> {
        self.on_host(output, |outputs, _| self.op.run_reference(inputs, outputs))
    }

    fn on_cpu(&self, inputs: &[View], output: ViewMut, _: usize) -> Result<usize, Error> {
        self.on_host(output, |outputs, scratch| self.op.run_views(inputs, outputs, scratch))
    }

    fn on_device(&self, device: &Device) -> Result<Box<dyn AnyConfigured>, Error> {
        let others = others(&self.op, self.output).map(|info| device.tensor(info));
        let (op, others) =
            (device.configure_selector(&self.op)?, others.collect::<Result<_, _>>()?);
        Ok(Box::new(OnDevice { op, output: self.output, others }))
    }
}

struct OnDevice<Op> {
    op: Configured<Op>,
    output: usize,
    others: Vec<Tensor>,
}

impl<Op: Selector> AnyConfigured for OnDevice<Op> {
    fn run(&mut self, inputs: &[TensorView], output: TensorViewMut) -> Result<(), Error> {
        let others = self.others.iter_mut().map(TensorViewMut::from);
        self.op.select(inputs, &mut with_inserted(others, self.output, output))
    }

    fn skipped(&self) -> Result<usize, Error> {
        Ok(0)
    }
}
