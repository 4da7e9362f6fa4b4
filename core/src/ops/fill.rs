use super::prelude::*;
use crate::plan;

operator! {
    /// Sets every element to one value. It has no input.
    pub struct Fill([TensorInfo; 0] => 1) { pattern: [u8; 8] }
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
        Ok(Self { inputs: [], outputs: [output.clone()], pattern: pattern(output, value)? })
    }

    /// Runs on the CPU, on a buffer laid out as configured.
    pub fn run<T: Element>(&self, output: &mut [T]) -> Result {
        run::slices::<T, T>(self, &[], output)
    }
}

impl Rule for Fill {
    fn shape(&self, _: &dyn Infos, _: usize) -> Result<Shape> {
        per_axis(self.output().shape())
    }

    fn check_shape(&self, run: Run, _: usize, name: Operand) -> Result {
        check::fits(name, run.output(), self.output())
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        executor.fill(&plan::Fill::new(run.output(), self.pattern))
    }

    fn element(&self, _: &[View], _: Position, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.pattern[..bytes.len()]);
    }
}
