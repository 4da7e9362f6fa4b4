use crate::error::{Error, Operand, Result};
use crate::info::{PerAxis, per_axis};
use crate::operator::Rule;
use crate::plan::{Executor, Fusion, Infos, Join};
use crate::reference::{Cells, for_each_position};
use crate::{AxisOrder, Element, Operator, Outcome, Quant, TensorInfo, View, check, cpu};

/// Joins any number of tensors end to end on one axis. Up to four take one launch on a GPU.
///
/// `L` holds the inputs' descriptors: a borrowed slice, an array or a `Vec`.
///
/// A quantised input whose scale or zero point differs from the output's is requantised, in f32,
/// as `saturate(round_half_even((q - zero_in) * scale_in / scale_out + zero_out))`. Unless
/// [`with_output`](Operator::with_output) gives it one, the output has the first quantisation whose range
/// covers all the inputs', or else a new one that just does.
///
/// ```
/// # use clops_core::{Concat, DType, TensorInfo};
/// let inputs = [TensorInfo::new(DType::U8, &[2, 1])?, TensorInfo::new(DType::U8, &[2, 2])?];
/// let mut joined = [0u8; 6];
/// Concat::new(&inputs, -1)?.run(&[&[1, 4], &[2, 3, 5, 6]], &mut joined)?;
/// assert_eq!(joined, [1, 2, 3, 4, 5, 6]);
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Concat<L> {
    inputs: L,
    output: TensorInfo,
    axis: usize,
}

impl<L: AsRef<[TensorInfo]>> Concat<L> {
    /// Fails unless the inputs share their type, and their shape on every other axis.
    pub fn new(inputs: L, axis: i32) -> Result<Self> {
        Self::with_axis_order(inputs, axis, AxisOrder::OutermostFirst)
    }

    /// Like [`new`](Self::new), with the axis numbered in `order`.
    pub fn with_axis_order(inputs: L, axis: i32, order: AxisOrder) -> Result<Self> {
        let first = inputs.as_ref().first().ok_or(Error::NoInputs)?;
        let axis = order.resolve(axis.into(), first.rank())?;
        let mut output = first.dense_like(&joined_shape(&inputs.as_ref(), axis)?)?;
        if first.quant().is_some() {
            let quants = inputs.as_ref().iter().filter_map(TensorInfo::quant);
            output = output.with_quant(Quant::covering(quants, first.dtype())?)?;
        }
        Ok(Self { inputs, output, axis })
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element>(&self, inputs: &[&[T]], output: &mut [T]) -> Result {
        cpu::run_slices(self, inputs, output)
    }
}

fn joined_shape(inputs: &dyn Infos, axis: usize) -> Result<PerAxis<usize>> {
    let first = inputs.info(0);
    let mut shape = per_axis(first.shape())?;
    for number in 1..inputs.count() {
        let (operand, input) = (Operand::Input(number), inputs.info(number));
        check::dtype(operand, input.dtype(), first.dtype())?;
        check::shape_except(operand, input.shape(), first.shape(), axis)?;
        shape[axis] = shape[axis].checked_add(input.shape()[axis]).ok_or(Error::SizeOverflow)?;
    }
    Ok(shape)
}

impl<L: AsRef<[TensorInfo]>> Operator for Concat<L> {}

impl<L: AsRef<[TensorInfo]>> Rule for Concat<L> {
    configured!(inputs.as_ref());

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::dtype(Operand::Output, output.dtype(), inputs.info(0).dtype())?;
        check::shape(Operand::Output, output.shape(), &joined_shape(inputs, self.axis)?)
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        executor.join(&Join { inputs, output, axis: self.axis, is_new: false })
    }

    fn fusion(&self) -> Fusion {
        match self.inputs().iter().all(|input| input.quant() == self.output.quant()) {
            true => Fusion::Joined { axis: self.axis, is_new: false },
            false => Fusion::Alone,
        }
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let (dtype, quant) = (output.info.dtype(), output.info.quant());
        let mut start = 0;
        for input in inputs {
            let change = input.info.quant().zip(quant).filter(|(from, to)| from != to);
            for_each_position(input.info.shape(), |position| {
                let mut target = position;
                target[self.axis] += start;
                let cell = output.at(&target);
                cell.copy_from_slice(input.at(&position));
                if let Some((from, to)) = change {
                    cell[0] = from.requantize(dtype, cell[0], to);
                }
            });
            start += input.info.shape()[self.axis];
        }
        Ok(Outcome::default())
    }
}
