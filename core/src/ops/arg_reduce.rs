use super::folded::{Folded, extreme, extreme_order};
use crate::conversion::Value;
use crate::error::{Error, Operand, Result};
use crate::operator::Rule;
use crate::plan::{Executor, Fold, Infos};
use crate::reference::Cells;
use crate::{DType, Element, Operator, Outcome, TensorInfo, View, check, cpu};

/// Argmax and argmin: where the largest or the smallest element lies on an axis.
///
/// Ties go to the lower position, and -0 ties with +0. A NaN wins, as in NumPy. Quantised elements
/// are compared as they are stored. On several axes, positions count in row-major order.
///
/// ```
/// # use clops_core::{ArgReduce, DType, TensorInfo};
/// let logits = TensorInfo::new(DType::I8, &[3, 2])?; // classes, pixels
/// let mut class_map = [0u8; 2];
/// ArgReduce::max(&logits, &[0], DType::U8)?.run(&[1i8, 5, 7, 5, 7, -9], &mut class_map)?;
/// assert_eq!(class_map, [1, 0]);
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ArgReduce {
    inputs: [TensorInfo; 1],
    output: TensorInfo,
    folded: Folded,
    prefers_small: bool,
    takes_last: bool,
}

impl ArgReduce {
    /// The output lacks `axes`. Its type is `index_type`: any integer that holds every position.
    pub fn max(input: &TensorInfo, axes: &[i32], index_type: DType) -> Result<Self> {
        Self::new(input, axes, index_type, false)
    }

    /// Like [`max`](Self::max), for the smallest.
    pub fn min(input: &TensorInfo, axes: &[i32], index_type: DType) -> Result<Self> {
        Self::new(input, axes, index_type, true)
    }

    fn new(input: &TensorInfo, axes: &[i32], to: DType, prefers_small: bool) -> Result<Self> {
        let (folded, output) = (Folded::new(input, axes)?, TensorInfo::new(to, &[])?);
        let inputs = [input.clone()];
        Self { inputs, output, folded, prefers_small, takes_last: false }.inferred()
    }

    /// Gives ties to the higher position, as ONNX's `select_last_index` does.
    #[must_use]
    pub fn last_of_ties(self) -> Self {
        Self { takes_last: true, ..self }
    }

    /// See [`Reduce::keep_axes`](crate::Reduce::keep_axes).
    pub fn keep_axes(mut self) -> Result<Self> {
        self.folded.keeps_axes = true;
        self.inferred()
    }

    /// See [`Reduce::first`](crate::Reduce::first).
    pub fn first(mut self, len: usize) -> Result<Self> {
        self.folded.first = Some(len);
        self.inferred()
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element, I: Element>(&self, input: &[T], output: &mut [I]) -> Result {
        cpu::run_slices(self, &[input], output)
    }

    fn inferred(self) -> Result<Self> {
        Ok(Self { output: self.output_for(&self.inputs[0])?, ..self })
    }

    fn output_for(&self, input: &TensorInfo) -> Result<TensorInfo> {
        let (len, index_type) = (self.folded.len(input)?, self.output.dtype());
        check::holds_positions(index_type, len)?;
        if len == 0 {
            return Err(Error::TooFew { wanted: 1, len });
        }
        TensorInfo::new(index_type, &self.folded.shape(input))
    }
}

impl Operator for ArgReduce {}

impl Rule for ArgReduce {
    const INFERS_OUTPUT: bool = true;

    configured!(inputs);

    fn weight(&self, inputs: &dyn Infos, _: &TensorInfo) -> usize {
        inputs.info(0).len().saturating_mul(inputs.info(0).dtype().size())
    }

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::alike(Operand::Output, output, &self.output_for(inputs.info(0))?)
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let (order, index_type) = (extreme_order(self.prefers_small), Some(output.dtype()));
        let fold = Fold::Extreme { order, takes_last: self.takes_last, index_type };
        executor.fold(&self.folded.fibers(inputs.info(0), output), fold)
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let (input, index_type) = (inputs[0], output.info.dtype());
        let len = self.folded.len(input.info)?;
        output.set_each(|at, cell| {
            let positions = (0..len).map(|it| if self.takes_last { len - 1 - it } else { it });
            let value = |number| input.value_at(&self.folded.position(input.info, &at, number));
            let best = extreme(positions, value, self.prefers_small).unwrap_or(0);
            Value::Integer(best as i128).store(index_type, cell);
        });
        Ok(Outcome::default())
    }
}
