//! What an operator has to say about itself, for the other crates of clops alone.
#![allow(missing_docs)]

use crate::error::{Error, Operand, Result};
use crate::info::{PerAxis, per_axis};
use crate::plan::{Counted, Executor, Fusion, Infos, Rounding, Threshold};
use crate::reference::Position;
use crate::{Mapping, Rect, TensorInfo, View, ViewMut, check};

pub const MOST_OUTPUTS: usize = 4;

pub type Shape = PerAxis<usize>;

/// A bound on `Operator` brings these traits' methods along. Only this crate can call one that takes this.
pub struct Checked(pub(crate) ());

/// The configured descriptors of an operator. Safe code cannot implement it:
///
/// ```compile_fail,E0200
/// struct Wild;
/// impl clops_core::rule::Described for Wild {}
/// ```
///
/// # Safety
///
/// On descriptors that its [`Rule`] accepts, that rule's plans must stay inside those views.
#[expect(unsafe_code, reason = "a wrong plan would take a kernel out of its buffers")]
pub unsafe trait Described {
    /// The inputs and the outputs.
    fn descriptors(&self) -> [&[TensorInfo]; 2];
    /// The same. It may leave out inputs that cannot change.
    fn descriptors_mut(&mut self, _: Checked) -> [&mut [TensorInfo]; 2];
}

/// The descriptors of one run.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub inputs: &'a dyn Infos,
    pub outputs: &'a [&'a TensorInfo],
}

impl<'a> Run<'a> {
    pub fn input(self, number: usize) -> &'a TensorInfo {
        self.inputs.info(number)
    }

    /// The first.
    pub fn output(self) -> &'a TensorInfo {
        self.outputs[0]
    }
}

/// How a run is shared among threads.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Each share writes a part of the one output.
    Output,
    /// The same, but each goes through all the indices, so more shares are more work.
    OutputByIndices,
    /// The same, but the positions of this axis are computed together, as a picture's channels are.
    Pixels(usize),
    /// The same, but the output is planes, of which the later ones start at these of its elements.
    Planes([usize; 2]),
    /// Each share scans a part of the input into `scan_words` of its own, and one then writes the outputs.
    Input,
}

pub trait Rule: Described {
    /// What errors call an input.
    fn operand(&self, input: usize) -> Operand {
        Operand::Input(input)
    }

    /// The shape of an output, unless the inputs disagree with each other or with the settings.
    fn shape(&self, inputs: &dyn Infos, _output: usize) -> Result<Shape> {
        per_axis(inputs.info(0).shape())
    }

    /// Whether an output may have this shape.
    fn check_shape(&self, run: Run, output: usize, name: Operand) -> Result {
        check::shape(name, run.outputs[output].shape(), &self.shape(run.inputs, output)?)
    }

    /// Whether the first output may be configured with this type and quantisation.
    fn check_encoding(&self, output: &TensorInfo) -> Result {
        check::encoding(Operand::Output, output, &self.descriptors()[1][0])
    }

    /// Whether the length of an input's buffer agrees with what was assumed of its layout.
    fn check_length(&self, _input: usize, _: &TensorInfo, _bytes: usize) -> Result {
        Ok(())
    }

    /// Hands `executor` the primitives that compute a checked run.
    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result
    where
        Self: Sized;

    /// How it can share a pass, on its configured descriptors.
    fn fusion(&self) -> Fusion {
        Fusion::Alone
    }

    /// The output's axis for an axis of its last input, if it treats each position of that alone and has no fusion to say so.
    fn kept_axis(&self, _axis: usize) -> Option<usize> {
        None
    }

    fn counted(&self) -> Option<Counted> {
        None
    }

    /// Lets the CPU write only the first unused place of its results, if it has room for many.
    fn leave_room(&mut self) {}

    fn threshold(&self) -> Option<Threshold> {
        None
    }

    fn scratch_words(&self) -> usize {
        0
    }

    /// Only a lone output can be cut into shares.
    fn sharing(&self) -> Sharing {
        if self.descriptors()[1].len() == 1 { Sharing::Output } else { Sharing::Input }
    }

    /// The words that each of so many `scans` scans into.
    fn scan_words(&self, _scans: usize) -> usize {
        0
    }

    /// The bytes that the time of a run grows with.
    fn weight(&self, run: Run) -> usize {
        bytes_of(if self.sharing() == Sharing::Input { run.input(0) } else { run.output() })
    }

    /// For one that works on a frame.
    fn change_crop(&mut self, _: Rect) -> Result<Mapping> {
        Err(Error::FixedCrop)
    }

    /// The plain definition of one element. It shares no planning code with `lower`.
    fn element(&self, _inputs: &[View], _: Position, _bytes: &mut [u8]) {}

    /// The plain definition, for one whose elements do not stand alone. It returns how many tuples it skipped.
    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
        outputs[0].set_each(|position, bytes| self.element(inputs, position, bytes));
        Ok(0)
    }
}

pub(crate) fn bytes_of(info: &TensorInfo) -> usize {
    info.len().saturating_mul(info.dtype().size())
}

/// One that a device can run in place.
pub trait Rounds: Rule {
    const MODE: Rounding;
}

/// An operator whose type is known only at run time.
pub trait Erased: Rule {
    fn erased(&self) -> &dyn Erased;
    fn lower_erased(&self, run: Run, executor: &mut dyn Executor) -> Result;
}

impl<Op: Rule> Erased for Op {
    fn erased(&self) -> &dyn Erased {
        self
    }

    fn lower_erased(&self, run: Run, executor: &mut dyn Executor) -> Result {
        self.lower(run, executor)
    }
}

/// What errors call an output.
pub fn output_name(op: &(impl Rule + ?Sized), output: usize) -> Operand {
    if op.descriptors()[1].len() == 1 { Operand::Output } else { Operand::NthOutput(output) }
}

/// Configures an operator for inputs that differ only in their extents, with dense outputs.
pub fn refit(op: &mut (impl Rule + ?Sized), inputs: &[TensorInfo]) -> Result {
    let [own, _] = op.descriptors_mut(Checked(()));
    check::input_count(inputs.len(), own.len())?;
    for (number, (own, input)) in own.iter_mut().zip(inputs).enumerate() {
        check::encoding(Operand::Input(number), input, own)?;
        check::rank(Operand::Input(number), input.rank(), own.rank())?;
        *own = input.clone();
    }
    (0..op.descriptors()[1].len()).try_for_each(|output| {
        let shape = op.shape(&inputs, output)?;
        let own = &mut op.descriptors_mut(Checked(()))[1][output];
        own.dense_like(&shape).map(|dense| *own = dense)
    })
}

/// Whether a configured operator accepts these descriptors.
pub fn check_run(op: &(impl Rule + ?Sized), run: Run) -> Result {
    let [inputs, outputs] = op.descriptors();
    check::input_count(run.inputs.count(), inputs.len())?;
    for (number, configured) in inputs.iter().enumerate() {
        check::fits(op.operand(number), run.input(number), configured)?;
    }
    check::output_count(run.outputs.len(), outputs.len())?;
    for (number, (found, configured)) in run.outputs.iter().zip(outputs).enumerate() {
        let name = output_name(op, number);
        check::encoding(name, found, configured)?;
        op.check_shape(run, number, name)?;
        check::no_overlap(found)?;
    }
    Ok(())
}
