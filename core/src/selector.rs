//! Operators that pick some of their input, and so have several outputs.

use crate::error::{Error, Operand, Result};
use crate::plan::{Infos, Selecting, Trusted};
use crate::reference::Cells;
use crate::{Element, Storage, TensorInfo, Untyped, View, ViewMut, check, cpu};

/// The most outputs of one selector.
pub const MOST_OUTPUTS: usize = 4;

/// The descriptors of a selector's outputs.
pub type Descriptors = heapless::Vec<TensorInfo, MOST_OUTPUTS>;

/// How much of a result of fixed capacity is in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Counts {
    /// How many places are in use. They are the first ones.
    pub kept: usize,
    /// How many more there was no room for.
    pub left_out: usize,
}

/// A selector's rule.
#[doc(hidden)]
pub trait SelectorRule: Trusted {
    fn descriptors(&self) -> (&[TensorInfo], &[TensorInfo]);

    /// What errors call an input.
    fn operand(&self, input: usize) -> Operand {
        Operand::Input(input)
    }

    /// The dense outputs for these inputs, if they agree with each other and with the attributes.
    fn infer(&self, inputs: &dyn Infos) -> Result<Descriptors>;

    /// Hands `executor` the plan that computes checked descriptors.
    fn lower<E: Selecting>(
        &self,
        inputs: &dyn Infos,
        outputs: &dyn Infos,
        executor: &mut E,
    ) -> Result<(), E::Error>;

    /// The element-by-element definition. It shares no planning code with `lower`.
    fn reference(&self, inputs: &[View], outputs: &mut [Cells]) -> Result;
}

/// Like [`Operator`](crate::Operator), for the operators that have several outputs:
/// [`TopK`](crate::TopK), [`Compress`](crate::Compress), [`NonZero`](crate::NonZero),
/// [`NonMaxSuppression`](crate::NonMaxSuppression) and [`Detect`](crate::Detect). Each also has a
/// `run` method on plain slices.
///
/// A result whose length depends on the data has a fixed capacity, and a count that is an i32 scalar.
/// Its unused places hold zeros. Unused indices hold the least value of their type, which gathers
/// and scatters skip.
///
/// This trait is sealed.
pub trait Selector: SelectorRule + Sized {
    /// The inputs' descriptors, in the order that runs take them.
    fn inputs(&self) -> &[TensorInfo] {
        self.descriptors().0
    }

    /// The outputs' dense descriptors, in the order that runs take them.
    fn outputs(&self) -> &[TensorInfo] {
        self.descriptors().1
    }

    /// How many words of scratch memory a run on the CPU needs. Their contents do not matter.
    fn scratch_len(&self) -> usize {
        0
    }

    /// Runs on the CPU, on views that bring their own descriptors.
    ///
    /// These may differ from the configured ones in strides and offset, and the inputs may be shorter
    /// on any axis. To list outputs of different types, [`reborrow`](ViewMut::reborrow) each.
    fn run_views(&self, inputs: &[View], outputs: &mut [ViewMut], scratch: &mut [usize]) -> Result {
        run::<Untyped>(self, &inputs, outputs, scratch)
    }

    /// Like [`run_views`](Self::run_views), by the plain element-by-element definition. It is slow,
    /// and every backend must give its bytes.
    fn run_reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result {
        check_views(self, &inputs, outputs)?;
        let cells = outputs.iter_mut().map(|output| Cells::new(output.reborrow()));
        self.reference(inputs, &mut cells.collect::<heapless::Vec<_, MOST_OUTPUTS>>())
    }
}

/// Whether a configured selector accepts these descriptors.
pub fn check_selection(op: &impl Selector, inputs: &dyn Infos, outputs: &dyn Infos) -> Result {
    check::input_count(inputs.count(), op.inputs().len())?;
    for (number, configured) in op.inputs().iter().enumerate() {
        check::fits(op.operand(number), inputs.info(number), configured)?;
    }
    if outputs.count() != op.outputs().len() {
        return Err(Error::OutputCount { expected: op.outputs().len(), found: outputs.count() });
    }
    for (number, expected) in op.infer(inputs)?.iter().enumerate() {
        check::alike(Operand::NthOutput(number), outputs.info(number), expected)?;
        check::no_overlap(outputs.info(number))?;
    }
    Ok(())
}

fn check_views(op: &impl Selector, inputs: &dyn cpu::Inputs, outputs: &[ViewMut]) -> Result {
    check_selection(op, inputs, &outputs)?;
    (0..inputs.count()).try_for_each(|number| inputs.view(number).check(op.operand(number)))?;
    let mut numbered = outputs.iter().enumerate();
    numbered.try_for_each(|(number, output)| output.as_view().check(Operand::NthOutput(number)))
}

/// Checks and runs. What `op` compares is stored as `S`, and only the code for that type is linked.
pub fn run<S: Storage>(
    op: &impl Selector,
    inputs: &dyn cpu::Inputs,
    outputs: &mut [ViewMut],
    scratch: &mut [usize],
) -> Result {
    check_views(op, inputs, outputs)?;
    if scratch.len() < op.scratch_len() {
        return Err(Error::Scratch { needed: op.scratch_len(), found: scratch.len() });
    }
    let infos: heapless::Vec<_, MOST_OUTPUTS> = outputs.iter().map(ViewMut::info).collect();
    op.lower(inputs, &&infos[..], &mut cpu::Selection::<S>::new(inputs, outputs, scratch))
}

/// Runs on the configured descriptors. Those outputs that follow `results` are the counts.
pub(crate) fn run_configured<T: Element, const N: usize>(
    op: &impl Selector,
    inputs: &[View],
    results: [ViewMut; N],
    scratch: &mut [usize],
) -> Result<Counts> {
    let mut counts = [[0; 4]; 2];
    let scalars = op.outputs()[N..].iter().zip(&mut counts);
    let mut outputs: heapless::Vec<_, MOST_OUTPUTS> = (results.into_iter().map(|it| it as ViewMut))
        .chain(scalars.map(|(info, bytes)| ViewMut::from_bytes(info, bytes)))
        .collect();
    run::<T>(op, &inputs, &mut outputs, scratch)?;
    drop(outputs);
    let [kept, left_out] = counts.map(|bytes| u32::from_ne_bytes(bytes) as usize);
    Ok(Counts { kept, left_out })
}
