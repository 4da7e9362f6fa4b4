use super::scatter::{Scatter, Start};
use crate::error::{Operand, Result};
use crate::operator::{Checked, Rule};
use crate::plan::{Executor, Fusion, Indexed, Infos, is_unused};
use crate::reference::{Cells, for_each_position, moved_to};
use crate::{AxisOrder, Element, Operator, Outcome, Reduction, TensorInfo, View, ViewMut};
use crate::{check, cpu};

/// Writes each update to the position on one axis that its index names, and to its own position on
/// the others (ONNX's ScatterElements).
///
/// The indices and the updates have one shape, of the output's rank and no longer than the output on
/// the other axes. The inputs, their order, the reductions and bad indices are as in [`Scatter`].
///
/// ```
/// # use clops_core::{DType, Reduction, ScatterElements, TensorInfo};
/// let (grid, column) = (TensorInfo::new(DType::I32, &[2, 3])?, TensorInfo::new(DType::I32, &[2, 1])?);
/// let scatter = ScatterElements::into_zeros(&grid, &column, &column, 0, Reduction::Update)?;
/// let mut cells = [0; 6];
/// scatter.run(None, &[1, 0], &[7, 8], &mut cells)?;
/// assert_eq!(cells, [8, 0, 0, 7, 0, 0]);
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ScatterElements {
    scatter: Scatter,
    axis: usize,
}

macro_rules! constructors {
    ($($(#[$doc:meta])* $name:ident($first:ident) $start:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(
            $first: &TensorInfo,
            indices: &TensorInfo,
            updates: &TensorInfo,
            axis: i32,
            reduction: Reduction,
        ) -> Result<Self> {
            Self::starting(Start::$start, [$first, indices, updates], axis, reduction)
        }
    )*};
}

impl ScatterElements {
    constructors! {
        /// The output starts as a copy of `data`.
        new(data) Data;
        /// The output starts as zeros, or as the zero point of a quantised type.
        into_zeros(output) Zeros;
        /// The output starts as it is.
        in_place(output) InPlace;
    }

    fn starting(
        start: Start,
        tensors: [&TensorInfo; 3],
        axis: i32,
        reduction: Reduction,
    ) -> Result<Self> {
        let axis = AxisOrder::OutermostFirst.resolve(axis.into(), tensors[0].rank())?;
        let agree = |output: &_, indices: &_, updates: &_| agree(output, indices, updates, axis);
        Ok(Self { scatter: Scatter::starting(start, tensors, reduction, agree)?, axis })
    }

    /// See [`Scatter::wrap_negative`].
    #[must_use]
    pub fn wrap_negative(self, wrap: bool) -> Self {
        Self { scatter: self.scatter.wrap_negative(wrap), ..self }
    }

    /// See [`Scatter::skip_out_of_range`].
    #[must_use]
    pub fn skip_out_of_range(self, skips: bool) -> Self {
        Self { scatter: self.scatter.skip_out_of_range(skips), ..self }
    }

    /// See [`Scatter::include_self`].
    #[must_use]
    pub fn include_self(self, includes: bool) -> Self {
        Self { scatter: self.scatter.include_self(includes), ..self }
    }

    /// See [`Scatter::run`].
    pub fn run<T: Element, I: Element>(
        &self,
        data: Option<&[T]>,
        indices: &[I],
        updates: &[T],
        output: &mut [T],
    ) -> Result<Outcome> {
        let inputs = self.scatter.views(data, indices, updates);
        let inputs = &inputs[usize::from(data.is_none())..];
        cpu::run_configured(self, &inputs, ViewMut::new(self.output(), output))
    }
}

fn agree(output: &TensorInfo, indices: &TensorInfo, updates: &TensorInfo, axis: usize) -> Result {
    check::index_type(indices)?;
    check::element_indices(indices, output, axis)?;
    check::encoding(Operand::Updates, updates, output)?;
    check::shape(Operand::Updates, updates.shape(), indices.shape())
}

impl Operator for ScatterElements {}

impl Rule for ScatterElements {
    fn configured(&self) -> (&[TensorInfo], &TensorInfo) {
        self.scatter.configured()
    }

    fn output_mut(&mut self, checked: Checked) -> &mut TensorInfo {
        self.scatter.output_mut(checked)
    }

    fn operand(&self, input: usize) -> Operand {
        self.scatter.operand(input)
    }

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        let first = self.scatter.indices_input();
        if first > 0 {
            check::alike(Operand::Output, output, inputs.info(0))?;
        }
        agree(output, inputs.info(first), inputs.info(first + 1), self.axis)
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let tuples =
            |tensors: [&TensorInfo; 3], first| Indexed::of_elements(tensors, first, self.axis);
        self.scatter.lower_by(inputs, output, tuples, executor)
    }

    fn fusion(&self) -> Fusion {
        self.scatter.fusion()
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let (indices, extent) =
            (inputs[self.scatter.indices_input()], output.info.shape()[self.axis]);
        self.scatter.reference_by(inputs, output, |visit| {
            let mut outcome = Outcome::default();
            for_each_position(indices.info.shape(), |at| {
                match self.scatter.resolve(indices.index_at(&at), extent) {
                    Some(index) => visit(moved_to(at, self.axis, index), at),
                    None => outcome.skipped += usize::from(!is_unused(indices.index_at(&at))),
                }
            });
            outcome
        })
    }
}
