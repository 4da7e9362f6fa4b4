use super::prelude::*;
use crate::plan::{Action, Formula, Others, Supply};

operator! {
    /// Replaces each 8-bit element by an entry of a table of 256, which may have any type.
    ///
    /// The element's bits choose the entry, so an `i8` of -1 takes the last.
    pub struct TableLookup(2 => 1) {}
}

impl TableLookup {
    /// Fails unless `input` is u8, i8, qu8 or qi8, and `table` has the shape `[256]`.
    pub fn new(input: &TensorInfo, table: &TensorInfo) -> Result<Self> {
        let is_byte = input.dtype().size() == 1 && input.dtype() != DType::Bool;
        check::supported(Operand::Input(0), input.dtype(), is_byte, "u8, i8, qu8 or qi8")?;
        Self::of([input, table], [table])
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<B: Element, T: Element>(
        &self,
        input: &[B],
        table: &[T],
        output: &mut [T],
    ) -> Result {
        let inputs = [View::new(&self.inputs[0], input), View::new(&self.inputs[1], table)];
        run::views::<T, T>(self, &inputs, output).map(drop)
    }

    fn formula(&self) -> Formula {
        let mut formula = Formula::of(0, self.inputs[0].dtype());
        formula.others = Others::Table;
        formula.with(Action::LookUp, self.output().dtype(), Supply::Input(1))
    }
}

impl Rule for TableLookup {
    by_formula!();

    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        check::shape(Operand::Input(1), inputs.info(1).shape(), &[256])?;
        per_axis(inputs.info(0).shape())
    }

    fn element(&self, inputs: &[View], position: Position, bytes: &mut [u8]) {
        bytes.copy_from_slice(inputs[1].at(&[inputs[0].at(&position)[0].into()]));
    }
}
