use crate::error::{Operand, Result};
use crate::operator::Rule;
use crate::plan::{Executor, Infos, Lookup, is_unused};
use crate::reference::{Cells, for_each_position, joined, resolve_index};
use crate::{AxisOrder, Element, Operator, Outcome, TensorInfo, View, ViewMut, check, cpu};

/// Picks positions on one axis, such as the rows of an embedding table.
///
/// The inputs are the data and the indices, in u8, u16, i32, u32 or i64. The indices' shape takes the
/// axis's place in the output. A negative index counts from the end, and one that is out of range
/// fails the run. The unused places of a [selector](crate::Selector) read zero.
///
/// ```
/// # use clops_core::{DType, Gather, TensorInfo};
/// let table = TensorInfo::new(DType::U8, &[3, 2])?;
/// let lookup = Gather::new(&table, &TensorInfo::new(DType::I32, &[3])?, 0)?.skip_out_of_range(true);
/// let mut rows = [9u8; 6];
/// let outcome = lookup.run(&[1, 2, 3, 4, 5, 6], &[-1, 7, 0], &mut rows)?;
/// assert_eq!((rows, outcome.skipped), ([5, 6, 0, 0, 1, 2], 1));
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Gather {
    inputs: [TensorInfo; 2],
    output: TensorInfo,
    axis: usize,
    is_strict: bool,
}

impl Gather {
    /// Fails if the axis is out of range, or the output's rank would be above 8.
    pub fn new(data: &TensorInfo, indices: &TensorInfo, axis: i32) -> Result<Self> {
        check::gather_index_type(indices)?;
        let axis = AxisOrder::OutermostFirst.resolve(axis.into(), data.rank())?;
        Ok(Self {
            inputs: [data.clone(), indices.clone()],
            output: gathered(data, indices, axis)?,
            axis,
            is_strict: true,
        })
    }

    skip_out_of_range!();

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element, I: Element>(
        &self,
        data: &[T],
        indices: &[I],
        output: &mut [T],
    ) -> Result<Outcome> {
        let inputs = [View::new(&self.inputs[0], data), View::new(&self.inputs[1], indices)];
        cpu::run_configured(self, &&inputs[..], ViewMut::new(&self.output, output))
    }
}

fn gathered(data: &TensorInfo, indices: &TensorInfo, axis: usize) -> Result<TensorInfo> {
    data.dense_from(&[&data.shape()[..axis], indices.shape(), &data.shape()[axis + 1..]])
}

impl Operator for Gather {}

impl Rule for Gather {
    const INFERS_OUTPUT: bool = true;

    configured!(inputs);

    fn operand(&self, input: usize) -> Operand {
        if input == 0 { Operand::Data } else { Operand::Indices }
    }

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::alike(Operand::Output, output, &gathered(inputs.info(0), inputs.info(1), self.axis)?)
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        executor.gather(
            &Lookup::along([output, inputs.info(0), inputs.info(1)], self.axis)
                .strict(self.is_strict),
        )
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let (data, indices, axis) = (inputs[0], inputs[1], self.axis);
        let resolve = |at: &[usize]| {
            resolve_index(indices.index_at(&joined(at, &[])), data.info.shape()[axis], true)
        };
        output.set_each(|at, cell| match resolve(&at[axis..]) {
            Some(index) => cell.copy_from_slice(
                data.at(&joined(&at[..axis], &joined(&[index], &at[axis + indices.info.rank()..]))),
            ),
            None => cell.fill(data.info.zero_byte()),
        });
        let mut outcome = Outcome::default();
        for_each_position(indices.info.shape(), |at| {
            outcome.skipped +=
                usize::from(resolve(&at).is_none() && !is_unused(indices.index_at(&at)))
        });
        outcome.unless(self.is_strict)
    }
}
