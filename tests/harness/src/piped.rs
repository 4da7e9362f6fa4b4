use crate::backend::{AnyConfigured, AnyOperator};
use clops_core::{TensorInfo, View, ViewMut};
use clops_driver::{Device, Error, TensorView, TensorViewMut};
use clops_pipeline::{OnCpu, OnDevice, Pipeline, Pool};
use std::sync::{Mutex, PoisonError};

/// A pipeline of one output, to be run and checked as an operator is.
#[derive(Debug)]
pub struct Piped {
    pipeline: Pipeline,
    /// Kept with its count of threads, so that a benchmark does not time reserving its memory.
    ready: Mutex<Option<(usize, OnCpu<Pool>)>>,
}

impl Piped {
    /// Wraps `pipeline`.
    pub fn new(pipeline: Pipeline) -> Self {
        Self { pipeline, ready: Mutex::new(None) }
    }
}

fn as_an_operators(error: clops_pipeline::Error) -> Error {
    use clops_pipeline::Error::*;
    match error {
        Device(error) => error,
        Invalid(cause) | Step { cause, .. } | Output { cause, .. } => cause.into(),
        _ => Error::Unusable { reason: "the pipeline refused the run" },
    }
}

impl AnyOperator for Piped {
    fn descriptors(&self) -> (&[TensorInfo], &TensorInfo) {
        (self.pipeline.inputs(), &self.pipeline.outputs()[0])
    }

    fn by_reference(&self, inputs: &[View], output: ViewMut) -> Result<usize, Error> {
        Ok(self.pipeline.run_reference(inputs, &mut [output]).map_err(as_an_operators)?.skipped)
    }

    fn on_cpu(&self, inputs: &[View], output: ViewMut, threads: usize) -> Result<usize, Error> {
        let mut kept = self.ready.lock().unwrap_or_else(PoisonError::into_inner);
        let ready = match kept.take() {
            Some((count, ready)) if count == threads => ready,
            _ => self.pipeline.on_threads(Pool::new(threads)).map_err(as_an_operators)?,
        };
        let ran = kept.insert((threads, ready)).1.run(inputs, &mut [output]);
        Ok(ran.map_err(as_an_operators)?.skipped)
    }

    fn on_device(&self, device: &Device) -> Result<Box<dyn AnyConfigured>, Error> {
        Ok(Box::new(self.pipeline.on(device).map_err(as_an_operators)?))
    }
}

impl AnyConfigured for OnDevice {
    fn run(&mut self, inputs: &[TensorView], output: TensorViewMut) -> Result<(), Error> {
        self.run(inputs, &mut [output]).map_err(as_an_operators)
    }

    fn skipped(&self) -> Result<usize, Error> {
        self.skipped().map_err(as_an_operators)
    }
}
