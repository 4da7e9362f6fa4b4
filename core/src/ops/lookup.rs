use crate::error::{Operand, Result};
use crate::operator::Rule;
use crate::plan::{Action, Formula, Infos, Others, Supply};
use crate::reference::{Cells, joined};
use crate::{DType, Element, Operator, Outcome, TensorInfo, View, ViewMut, check, cpu};

/// Replaces each 8-bit element by an entry of a table of 256, which may have any type.
///
/// The element's bits choose the entry, so an `i8` of -1 takes the last.
#[derive(Clone, Debug)]
pub struct TableLookup {
    inputs: [TensorInfo; 2],
    output: TensorInfo,
}

impl TableLookup {
    /// Fails unless `input` is u8, i8, qu8 or qi8, and `table` has the shape `[256]`.
    pub fn new(input: &TensorInfo, table: &TensorInfo) -> Result<Self> {
        let is_byte = input.dtype().size() == 1 && input.dtype() != DType::Bool;
        check::supported(Operand::Input(0), input.dtype(), is_byte, "u8, i8, qu8 or qi8")?;
        check::shape(Operand::Input(1), table.shape(), &[256])?;
        Ok(Self {
            inputs: [input.clone(), table.clone()],
            output: table.dense_like(input.shape())?,
        })
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<B: Element, T: Element>(
        &self,
        input: &[B],
        table: &[T],
        output: &mut [T],
    ) -> Result {
        let inputs = [View::new(&self.inputs[0], input), View::new(&self.inputs[1], table)];
        cpu::run_configured(self, &&inputs[..], ViewMut::new(&self.output, output)).map(drop)
    }

    fn formula(&self) -> Formula {
        let mut formula = Formula::of(0, self.inputs[0].dtype());
        formula.others = Others::Table;
        formula.with(Action::LookUp, self.output.dtype(), Supply::Input(1))
    }
}

impl Operator for TableLookup {}

impl Rule for TableLookup {
    configured!(inputs);
    by_formula!();

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::shape(Operand::Input(1), inputs.info(1).shape(), &[256])?;
        check::encoding(Operand::Output, output, inputs.info(1))?;
        check::shape(Operand::Output, output.shape(), inputs.info(0).shape())
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        output.set_each(|position, cell| {
            let entry = usize::from(inputs[0].at(&position)[0]);
            cell.copy_from_slice(inputs[1].at(&joined(&[entry], &[])));
        });
        Ok(Outcome::default())
    }
}
