use crate::error::{Error, Operand, Result};
use crate::operator::Rule;
use crate::plan::{Executor, Fusion, Infos, Join};
use crate::reference::{Cells, joined};
use crate::{AxisOrder, Element, Operator, Outcome, TensorInfo, View, check, cpu};

/// Joins tensors of one shape along a new axis. Up to four take one launch on a GPU.
///
/// `L` holds the inputs' descriptors: a borrowed slice, an array or a `Vec`.
#[derive(Clone, Debug)]
pub struct Stack<L> {
    inputs: L,
    output: TensorInfo,
    axis: usize,
}

impl<L: AsRef<[TensorInfo]>> Stack<L> {
    /// `axis` is the new axis's place in the output. Fails unless the inputs are alike.
    pub fn new(inputs: L, axis: i32) -> Result<Self> {
        let first = inputs.as_ref().first().ok_or(Error::NoInputs)?;
        let axis = AxisOrder::OutermostFirst.resolve(axis.into(), first.rank() + 1)?;
        let output = stacked(&inputs.as_ref(), axis)?;
        Ok(Self { inputs, output, axis })
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element>(&self, inputs: &[&[T]], output: &mut [T]) -> Result {
        cpu::run_slices(self, inputs, output)
    }
}

fn stacked(inputs: &dyn Infos, axis: usize) -> Result<TensorInfo> {
    let first = inputs.info(0);
    (1..inputs.count())
        .try_for_each(|number| check::alike(Operand::Input(number), inputs.info(number), first))?;
    let (outer, inner) = first.shape().split_at(axis);
    first.dense_from(&[outer, &[inputs.count()], inner])
}

impl<L: AsRef<[TensorInfo]>> Operator for Stack<L> {}

impl<L: AsRef<[TensorInfo]>> Rule for Stack<L> {
    const INFERS_OUTPUT: bool = true;

    configured!(inputs.as_ref());

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::alike(Operand::Output, output, &stacked(inputs, self.axis)?)
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        executor.join(&Join { inputs, output, axis: self.axis, is_new: true })
    }

    fn fusion(&self) -> Fusion {
        Fusion::Joined { axis: self.axis, is_new: true }
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let axis = self.axis;
        output.set_each(|at, cell| {
            cell.copy_from_slice(inputs[at[axis]].at(&joined(&at[..axis], &at[axis + 1..])))
        });
        Ok(Outcome::default())
    }
}
