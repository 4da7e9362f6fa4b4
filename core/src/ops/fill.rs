use crate::error::{Operand, Result};
use crate::operator::Rule;
use crate::plan::{self, Executor, Infos};
use crate::reference::Cells;
use crate::{Element, Operator, Outcome, TensorInfo, View, check, cpu};

/// Sets every element to one value. It has no input.
#[derive(Clone, Debug)]
pub struct Fill {
    inputs: [TensorInfo; 0],
    output: TensorInfo,
    pattern: [u8; 8],
}

/// `value` repeated, if it is an element of `tensor`.
pub(super) fn pattern<T: Element>(tensor: &TensorInfo, value: T) -> Result<[u8; 8]> {
    if T::DTYPE != tensor.dtype().stored_as() {
        check::dtype(Operand::Value, T::DTYPE, tensor.dtype())?;
    }
    Ok(core::array::from_fn(|byte| bytemuck::bytes_of(&value)[byte % size_of::<T>()]))
}

impl Fill {
    /// `value` has the output's type. For a quantised type it is the stored value.
    pub fn new<T: Element>(output: &TensorInfo, value: T) -> Result<Self> {
        check::no_overlap(output)?;
        Ok(Self { inputs: [], output: output.clone(), pattern: pattern(output, value)? })
    }

    /// Runs on the CPU, on a buffer laid out as configured.
    pub fn run<T: Element>(&self, output: &mut [T]) -> Result {
        cpu::run_slices::<T, T>(self, &[], output)
    }
}

impl Operator for Fill {}

impl Rule for Fill {
    configured!(inputs);

    fn check(&self, _: &dyn Infos, output: &TensorInfo) -> Result {
        check::encoding(Operand::Output, output, &self.output)
    }

    fn lower<E: Executor>(
        &self,
        _: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        executor.fill(&plan::Fill::new(output, self.pattern))
    }

    fn reference(&self, _: &[View], output: &mut Cells) -> Result<Outcome> {
        output.set_each(|_, cell| cell.copy_from_slice(&self.pattern[..cell.len()]));
        Ok(Outcome::default())
    }
}
