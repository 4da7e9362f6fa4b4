//! Operators whose type is known only at run time.

use alloc::sync::Arc;
use clops_core::plan::{self, Descriptors, Fusion, Infos, Inputs, Stretch};
use clops_core::{Error, Operator, Outcome, Selector, TensorInfo, Untyped, View, ViewMut};
use core::any::Any;
#[cfg(feature = "device")]
use {alloc::boxed::Box, clops_driver as driver};

/// An operator or a selector. The builder and the bindings take either alike.
#[derive(Clone)]
pub struct AnyOp(pub(crate) Work);

/// What a pass runs.
#[derive(Clone)]
pub(crate) enum Work {
    Operator(Arc<dyn AnyOperator>),
    Selector(Arc<dyn AnySelector>),
}

#[expect(missing_docs, reason = "they are those of `Operator` and `Selector`")]
impl AnyOp {
    pub fn operator(op: impl Operator + Clone + Send + Sync + 'static) -> Self {
        Self(Work::Operator(Arc::new(op)))
    }

    pub fn selector(op: impl Selector + Clone + Send + Sync + 'static) -> Self {
        Self(Work::Selector(Arc::new(op)))
    }

    pub fn inputs(&self) -> &[TensorInfo] {
        match &self.0 {
            Work::Operator(op) => op.inputs(),
            Work::Selector(op) => op.inputs(),
        }
    }

    pub fn outputs(&self) -> &[TensorInfo] {
        match &self.0 {
            Work::Operator(op) => core::slice::from_ref(op.output()),
            Work::Selector(op) => op.outputs(),
        }
    }

    pub fn scratch_len(&self) -> usize {
        match &self.0 {
            Work::Operator(op) => op.scratch_len(),
            Work::Selector(op) => op.scratch_len(),
        }
    }

    pub fn run(
        &self,
        inputs: &[View],
        outputs: &mut [ViewMut],
        scratch: &mut [usize],
    ) -> Result<Outcome, Error> {
        match (&self.0, outputs) {
            (Work::Selector(op), outputs) => {
                op.on_cpu(&inputs, outputs, scratch).map(|()| Outcome::default())
            }
            (Work::Operator(op), [output]) => op.run(inputs, output.reborrow(), scratch),
            (_, outputs) => Err(Error::OutputCount { expected: 1, found: outputs.len() }),
        }
    }
}

impl Work {
    #[cfg(feature = "device")]
    pub fn on_device(
        &self,
        device: &driver::Device,
    ) -> Result<Box<dyn AnyConfigured>, driver::Error> {
        match self {
            Self::Operator(op) => op.on_device(device),
            Self::Selector(op) => op.on_device(device),
        }
    }
}

pub(crate) trait AnyOperator: Any + Send + Sync {
    fn inputs(&self) -> &[TensorInfo];
    fn output(&self) -> &TensorInfo;
    fn run(
        &self,
        inputs: &[View],
        output: ViewMut,
        scratch: &mut [usize],
    ) -> Result<Outcome, Error>;
    fn shared_axis(&self) -> Option<usize>;
    fn weight(&self, inputs: &dyn Infos, output: &TensorInfo) -> usize;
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
    fn inputs(&self) -> &[TensorInfo] {
        Operator::inputs(self)
    }

    fn output(&self) -> &TensorInfo {
        Operator::output(self)
    }

    fn run(
        &self,
        inputs: &[View],
        output: ViewMut,
        scratch: &mut [usize],
    ) -> Result<Outcome, Error> {
        self.run_with_scratch(inputs, output, scratch)
    }

    fn weight(&self, inputs: &dyn Infos, output: &TensorInfo) -> usize {
        plan::Rule::weight(self, inputs, output)
    }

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

pub(crate) trait AnySelector: Send + Sync {
    fn inputs(&self) -> &[TensorInfo];
    fn outputs(&self) -> &[TensorInfo];
    fn check_run(&self, inputs: &dyn Infos, outputs: &dyn Infos) -> Result<(), Error>;
    fn scratch_len(&self) -> usize;
    fn infer(&self, inputs: &dyn Infos) -> Result<Descriptors, Error>;
    fn by_reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<(), Error>;
    fn on_cpu(
        &self,
        inputs: &dyn Inputs,
        outputs: &mut [ViewMut],
        scratch: &mut [usize],
    ) -> Result<(), Error>;
    #[cfg(feature = "device")]
    fn on_device(&self, device: &driver::Device) -> Result<Box<dyn AnyConfigured>, driver::Error>;
}

impl<Op: Selector + Clone + Send + Sync + 'static> AnySelector for Op {
    fn inputs(&self) -> &[TensorInfo] {
        Selector::inputs(self)
    }

    fn outputs(&self) -> &[TensorInfo] {
        Selector::outputs(self)
    }

    fn check_run(&self, inputs: &dyn Infos, outputs: &dyn Infos) -> Result<(), Error> {
        plan::check_selection(self, inputs, outputs)
    }

    fn scratch_len(&self) -> usize {
        Selector::scratch_len(self)
    }

    fn infer(&self, inputs: &dyn Infos) -> Result<Descriptors, Error> {
        plan::SelectorRule::infer(self, inputs)
    }

    fn by_reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<(), Error> {
        self.run_reference(inputs, outputs)
    }

    fn on_cpu(
        &self,
        inputs: &dyn Inputs,
        outputs: &mut [ViewMut],
        scratch: &mut [usize],
    ) -> Result<(), Error> {
        plan::run_selector::<Untyped>(self, inputs, outputs, scratch)
    }

    #[cfg(feature = "device")]
    fn on_device(&self, device: &driver::Device) -> Result<Box<dyn AnyConfigured>, driver::Error> {
        Ok(Box::new(ConfiguredSelector(device.configure_selector(self)?)))
    }
}

#[cfg(feature = "device")]
pub(crate) trait AnyConfigured: Any + Send + Sync {
    /// The caller keeps the outputs apart from each other and from the inputs.
    fn run(
        &mut self,
        inputs: &dyn driver::Many,
        outputs: &dyn driver::Many,
    ) -> Result<(), driver::Error>;
    fn skipped(&self) -> Result<usize, driver::Error>;
    fn uses_program(&self, name: &str) -> bool;
}

#[cfg(feature = "device")]
impl<Op: Operator + Send + Sync + 'static> AnyConfigured for driver::Configured<Op> {
    fn run(
        &mut self,
        inputs: &dyn driver::Many,
        outputs: &dyn driver::Many,
    ) -> Result<(), driver::Error> {
        if outputs.len() != 1 {
            return Err(Error::OutputCount { expected: 1, found: outputs.len() }.into());
        }
        self.run_on(inputs, outputs.get(0).assume_exclusive())
    }

    fn skipped(&self) -> Result<usize, driver::Error> {
        self.skipped()
    }

    fn uses_program(&self, name: &str) -> bool {
        self.uses_program(name)
    }
}

#[cfg(feature = "device")]
struct ConfiguredSelector<Op>(driver::Configured<Op>);

#[cfg(feature = "device")]
impl<Op: Selector + Send + Sync + 'static> AnyConfigured for ConfiguredSelector<Op> {
    fn run(
        &mut self,
        inputs: &dyn driver::Many,
        outputs: &dyn driver::Many,
    ) -> Result<(), driver::Error> {
        self.0.select_on(inputs, outputs)
    }

    fn skipped(&self) -> Result<usize, driver::Error> {
        Ok(0)
    }

    fn uses_program(&self, name: &str) -> bool {
        self.0.uses_program(name)
    }
}
