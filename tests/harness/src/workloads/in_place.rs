use crate::backend::{AnyConfigured, AnyOperator};
use clops_core::{Reverse, TensorInfo, View, ViewMut};
use clops_driver::{Device, Error};

/// A reversal that the CPU does in place, on one thread. Its output must start as a copy of its input.
#[derive(Debug)]
pub struct InPlace(pub Reverse);

impl AnyOperator for InPlace {
    fn descriptors(&self) -> (&[TensorInfo], &TensorInfo) {
        self.0.descriptors()
    }

    fn by_reference(&self, inputs: &[View], output: ViewMut) -> Result<usize, Error> {
        self.0.by_reference(inputs, output)
    }

    fn on_cpu(&self, _: &[View], output: ViewMut, _: usize) -> Result<usize, Error> {
        Ok(self.0.run_view_in_place(output).map(|()| 0)?)
    }

    fn on_device(&self, _: &Device) -> Result<Box<dyn AnyConfigured>, Error> {
        Err(Error::Unusable { reason: "a device does not reverse in place" })
    }
}
