use super::prelude::*;
use crate::info::shape_from;
use crate::plan::Join;

operator! {
    /// Joins tensors of one shape along a new axis. Up to four take one launch on a GPU.
    ///
    /// `L` holds the inputs' descriptors: a borrowed slice, an array or a `Vec`.
    pub struct Stack<L>(L => 1) { axis: usize }
}

impl<L: AsRef<[TensorInfo]>> Stack<L> {
    /// `axis` is the new axis's place in the output. Fails unless the inputs are alike.
    pub fn new(inputs: L, axis: i32) -> Result<Self> {
        let first = inputs.as_ref().first().ok_or(Error::NoInputs)?;
        let axis = resolve(axis, first.rank() + 1)?;
        Self { outputs: [first.clone()], inputs, axis }.inferred()
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element>(&self, inputs: &[&[T]], output: &mut [T]) -> Result {
        run::slices(self, inputs, output)
    }
}

impl<L: AsRef<[TensorInfo]>> Rule for Stack<L> {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let first = inputs.info(0);
        (1..inputs.count()).try_for_each(|number| {
            check::alike(Operand::Input(number), inputs.info(number), first)
        })?;
        let (outer, inner) = first.shape().split_at(self.axis);
        shape_from(&[outer, &[inputs.count()], inner])
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        executor.join(&Join {
            inputs: run.inputs,
            output: run.output(),
            axis: self.axis,
            is_new: true,
        })
    }

    fn fusion(&self) -> Fusion {
        Fusion::Joined { axis: self.axis, is_new: true }
    }

    fn element(&self, inputs: &[View], at: Position, bytes: &mut [u8]) {
        let (outer, rest) = at.split_at(self.axis);
        bytes.copy_from_slice(inputs[rest[0]].at(&joined(outer, &rest[1..])));
    }
}
