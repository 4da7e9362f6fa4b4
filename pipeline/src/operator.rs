//! Operators whose type is known only at run time.

use clops_core::plan::{self, Fusion, Infos, Inputs, Stretch};
use clops_core::{Error, Operator, Outcome, TensorInfo, Untyped, View, ViewMut};
use core::any::Any;
#[cfg(feature = "device")]
use {alloc::boxed::Box, clops_driver as driver};

pub(crate) trait AnyOperator: Any + Send + Sync {
    fn shared_axis(&self) -> Option<usize>;
    fn fusion(&self) -> Fusion;
    fn scratch_len(&self) -> usize;
    fn check_run(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result<(), Error>;
    fn by_reference(&self, inputs: &[View], output: ViewMut) -> Result<Outcome, Error>;
    /// Runs on checked views.
    fn on_cpu(
        &self,
        inputs: &dyn Inputs,
        stretch: &mut Stretch,
        scratch: &mut [usize],
    ) -> Result<Outcome, Error>;
    #[cfg(feature = "device")]
    fn on_device(&self, device: &driver::Device) -> Result<Box<dyn AnyConfigured>, driver::Error>;
}

impl<Op: Operator + Clone + Send + Sync + 'static> AnyOperator for Op {
    fn shared_axis(&self) -> Option<usize> {
        plan::Rule::shared_axis(self)
    }

    fn fusion(&self) -> Fusion {
        plan::Rule::fusion(self)
    }

    fn scratch_len(&self) -> usize {
        Operator::scratch_len(self)
    }

    fn check_run(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result<(), Error> {
        plan::check_run(self, inputs, output)
    }

    fn by_reference(&self, inputs: &[View], output: ViewMut) -> Result<Outcome, Error> {
        self.run_reference(inputs, output)
    }

    fn on_cpu(
        &self,
        inputs: &dyn Inputs,
        stretch: &mut Stretch,
        scratch: &mut [usize],
    ) -> Result<Outcome, Error> {
        stretch.run::<Untyped>(self, inputs, scratch)
    }

    #[cfg(feature = "device")]
    fn on_device(&self, device: &driver::Device) -> Result<Box<dyn AnyConfigured>, driver::Error> {
        Ok(Box::new(device.configure(self)?))
    }
}

#[cfg(feature = "device")]
pub(crate) trait AnyConfigured: Any + Send + Sync {
    fn run(
        &mut self,
        inputs: &dyn driver::Many,
        output: driver::TensorViewMut,
    ) -> Result<(), driver::Error>;
    fn skipped(&self) -> Result<usize, driver::Error>;
    fn uses_program(&self, name: &str) -> bool;
}

#[cfg(feature = "device")]
impl<Op: Operator + Send + Sync + 'static> AnyConfigured for driver::Configured<Op> {
    fn run(
        &mut self,
        inputs: &dyn driver::Many,
        output: driver::TensorViewMut,
    ) -> Result<(), driver::Error> {
        self.run_on(inputs, output)
    }

    fn skipped(&self) -> Result<usize, driver::Error> {
        self.skipped()
    }

    fn uses_program(&self, name: &str) -> bool {
        self.uses_program(name)
    }
}
