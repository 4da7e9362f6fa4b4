use crate::error::{Operand, Result};
use crate::plan::{Executor, Infos};
use crate::reference::Cells;
use crate::{Storage, TensorInfo, View, ViewMut, check, cpu};

/// What a run reports besides its output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Outcome {
    /// How many index tuples were out of range.
    pub skipped: usize,
}

/// An operator's rule. It cannot be named outside this crate, so a device can trust its plans.
pub trait Rule {
    fn configured(&self) -> (&[TensorInfo], &TensorInfo);

    fn output_mut(&mut self) -> &mut TensorInfo;

    /// What errors call an input.
    fn operand(&self, input: usize) -> Operand {
        Operand::Input(input)
    }

    /// Whether these descriptors agree with each other and with the operator's attributes.
    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result;

    /// Hands `executor` the primitives that compute checked descriptors.
    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error>;

    /// The element-by-element definition. It shares no planning code with `lower`.
    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome>;
}

/// What every operator offers. Each also has a `run` method on plain slices.
///
/// This trait is sealed.
pub trait Operator: Rule + Sized {
    /// The inputs' descriptors, in the order that runs take them.
    fn inputs(&self) -> &[TensorInfo] {
        self.configured().0
    }

    /// The output's descriptor: dense, unless one was supplied.
    fn output(&self) -> &TensorInfo {
        self.configured().1
    }

    /// Checks `output` and uses it in place of the inferred descriptor.
    fn with_output(mut self, output: &TensorInfo) -> Result<Self> {
        self.check(&self.inputs(), output)?;
        check::no_overlap(output)?;
        *self.output_mut() = output.clone();
        Ok(self)
    }

    /// Runs on the CPU, on views that bring their own descriptors.
    ///
    /// These may differ from the configured ones in strides and offset, and may have a shorter
    /// outermost extent.
    fn run_views<T: Storage>(&self, inputs: &[View], output: ViewMut<T>) -> Result<Outcome> {
        check_views(self, inputs, output.as_view())?;
        cpu::run(self, &inputs, output)
    }

    /// Like [`run_views`](Self::run_views), by the operator's plain element-by-element
    /// definition. It is slow, and every backend must give its bytes.
    fn run_reference<T: Storage>(&self, inputs: &[View], output: ViewMut<T>) -> Result<Outcome> {
        check_views(self, inputs, output.as_view())?;
        self.reference(inputs, &mut Cells::new(output))
    }
}

/// Whether a configured operator accepts these descriptors.
pub fn check_run(op: &impl Operator, inputs: &dyn Infos, output: &TensorInfo) -> Result {
    check::input_count(inputs.count(), op.inputs().len())?;
    for (number, configured) in op.inputs().iter().enumerate() {
        check::fits(op.operand(number), inputs.info(number), configured)?;
    }
    check::fits(Operand::Output, output, op.output())?;
    check::no_overlap(output)?;
    op.check(inputs, output)
}

pub(crate) fn check_views(op: &impl Operator, inputs: &[View], output: View) -> Result {
    check_run(op, &inputs, output.info)?;
    cpu::check_buffers(op, &inputs, output)
}
