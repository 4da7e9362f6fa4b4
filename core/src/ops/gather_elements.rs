use crate::error::{Operand, Result};
use crate::operator::Rule;
use crate::plan::{Executor, Infos, Lookup, is_unused};
use crate::reference::{Cells, moved_to, resolve_index};
use crate::{AxisOrder, Element, Operator, Outcome, TensorInfo, View, ViewMut, check, cpu};

/// Picks a position on one axis for each element of the output (ONNX's GatherElements).
///
/// The inputs are the data and the indices, which have its rank and give the output its shape. They
/// are no longer than the data on the other axes, and follow the rules of [`Gather`](crate::Gather).
///
/// ```
/// # use clops_core::{DType, GatherElements, TensorInfo};
/// let (data, indices) = (TensorInfo::new(DType::U8, &[2, 3])?, TensorInfo::new(DType::I32, &[2, 1])?);
/// let mut picked = [0u8; 2];
/// GatherElements::new(&data, &indices, 1)?.run(&[1, 2, 3, 4, 5, 6], &[2, 0], &mut picked)?;
/// assert_eq!(picked, [3, 4]);
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GatherElements {
    inputs: [TensorInfo; 2],
    output: TensorInfo,
    axis: usize,
    is_strict: bool,
}

impl GatherElements {
    /// Fails if the axis is out of range, or the shapes do not agree.
    pub fn new(data: &TensorInfo, indices: &TensorInfo, axis: i32) -> Result<Self> {
        check::gather_index_type(indices)?;
        let axis = AxisOrder::OutermostFirst.resolve(axis.into(), data.rank())?;
        check::element_indices(indices, data, axis)?;
        let output = data.dense_like(indices.shape())?;
        Ok(Self { inputs: [data.clone(), indices.clone()], output, axis, is_strict: true })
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

impl Operator for GatherElements {}

impl Rule for GatherElements {
    configured!(inputs);

    fn operand(&self, input: usize) -> Operand {
        if input == 0 { Operand::Data } else { Operand::Indices }
    }

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        let (data, indices) = (inputs.info(0), inputs.info(1));
        check::element_indices(indices, data, self.axis)?;
        check::alike(Operand::Output, output, &data.dense_like(indices.shape())?)
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        executor.gather(
            &Lookup::of_elements([output, inputs.info(0), inputs.info(1)], self.axis)
                .strict(self.is_strict),
        )
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let (data, indices, mut outcome) = (inputs[0], inputs[1], Outcome::default());
        output.set_each(|at, cell| {
            match resolve_index(indices.index_at(&at), data.info.shape()[self.axis], true) {
                Some(index) => cell.copy_from_slice(data.at(&moved_to(at, self.axis, index))),
                None => {
                    cell.fill(data.info.zero_byte());
                    outcome.skipped += usize::from(!is_unused(indices.index_at(&at)));
                }
            }
        });
        outcome.unless(self.is_strict)
    }
}
