use super::prelude::*;
use crate::Quant;
use crate::plan::Join;

operator! {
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
    pub struct Concat<L>(L => 1) { axis: usize }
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
        let mut output = first.clone();
        if first.quant().is_some() {
            let quants = inputs.as_ref().iter().filter_map(TensorInfo::quant);
            output = output.with_quant(Quant::covering(quants, first.dtype())?)?;
        }
        Self { inputs, outputs: [output], axis }.inferred()
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element>(&self, inputs: &[&[T]], output: &mut [T]) -> Result {
        run::slices(self, inputs, output)
    }
}

impl<L: AsRef<[TensorInfo]>> Rule for Concat<L> {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let (first, axis) = (inputs.info(0), self.axis);
        let mut shape = per_axis(first.shape())?;
        for number in 1..inputs.count() {
            let (operand, input) = (Operand::Input(number), inputs.info(number));
            check::dtype(operand, input.dtype(), first.dtype())?;
            check::shape_except(operand, input.shape(), first.shape(), axis)?;
            shape[axis] =
                shape[axis].checked_add(input.shape()[axis]).ok_or(Error::SizeOverflow)?;
        }
        Ok(shape)
    }

    fn check_encoding(&self, output: &TensorInfo) -> Result {
        check::dtype(Operand::Output, output.dtype(), self.output().dtype())
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        executor.join(&Join {
            inputs: run.inputs,
            output: run.output(),
            axis: self.axis,
            is_new: false,
        })
    }

    fn fusion(&self) -> Fusion {
        match self.inputs().iter().all(|input| input.quant() == self.output().quant()) {
            true => Fusion::Joined { axis: self.axis, is_new: false },
            false => Fusion::Alone,
        }
    }

    fn element(&self, inputs: &[View], mut position: Position, bytes: &mut [u8]) {
        for input in inputs {
            let Some(after) = position[self.axis].checked_sub(input.info.shape()[self.axis]) else {
                bytes.copy_from_slice(input.at(&position));
                if let Some((from, to)) =
                    input.info.quant().zip(self.output().quant()).filter(|it| it.0 != it.1)
                {
                    bytes[0] = from.requantize(input.info.dtype(), bytes[0], to);
                }
                return;
            };
            position[self.axis] = after;
        }
    }
}
