use crate::backend::{AnyConfigured, AnyOperator};
use clops_core::{TensorInfo, View, ViewMut};
use clops_driver::{Device, Error, TensorView, TensorViewMut};
use clops_pipeline::{OnDevice, Pipeline, Pool};

/// A pipeline of one output, to be run and checked as an operator is.
#[derive(Debug)]
pub struct Piped(pub Pipeline);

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
        (self.0.inputs(), &self.0.outputs()[0])
    }

    fn by_reference(&self, inputs: &[View], output: ViewMut) -> Result<usize, Error> {
        Ok(self.0.run_reference(inputs, &mut [output]).map_err(as_an_operators)?.skipped)
    }

    fn on_cpu(&self, inputs: &[View], output: ViewMut, threads: usize) -> Result<usize, Error> {
        let ran = self
            .0
            .on_threads(Pool::new(threads))
            .and_then(|mut ready| ready.run(inputs, &mut [output]));
        Ok(ran.map_err(as_an_operators)?.skipped)
    }

    fn on_device(&self, device: &Device) -> Result<Box<dyn AnyConfigured>, Error> {
        Ok(Box::new(self.0.on(device).map_err(as_an_operators)?))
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
