use crate::conversion::Value;
use crate::error::{Operand, Result};
use crate::operator::Rule;
use crate::plan::{Action, Conversion, Formula, Infos, Rounding, Supply};
use crate::reference::Cells;
use crate::{DType, Element, Function, Operator, Outcome, Quant, TensorInfo, View, ViewMut, check};

/// Gives quantised elements another scale, zero point or sign.
///
/// It computes `saturate(round_half_even((q - zero_in) * scale_in / scale_out + zero_out))` in f32,
/// as [`Concat`](crate::Concat) does.
#[derive(Clone, Debug)]
pub struct Requantize {
    input: [TensorInfo; 1],
    output: TensorInfo,
    from: Quant,
    to: Quant,
}

impl Requantize {
    /// From qu8 or qi8 to an 8-bit integer type, which the output has in its quantised form.
    pub fn new(input: &TensorInfo, to: DType, quant: Quant) -> Result<Self> {
        check::supported(Operand::Input(0), input.dtype(), input.quant().is_some(), "qu8 or qi8")?;
        let output = TensorInfo::new(to, input.shape())?.with_quant(quant)?;
        let from = input.quant().unwrap_or(Quant::IDENTITY);
        Ok(Self { input: [input.clone()], output, from, to: quant })
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element, U: Element>(&self, input: &[T], output: &mut [U]) -> Result {
        let inputs = [View::new(&self.input[0], input)];
        self.run_views(&inputs, ViewMut::new(&self.output, output)).map(drop)
    }

    fn formula(&self) -> Formula {
        Formula::of(0, self.input[0].dtype())
            .then(Action::Convert(Conversion::Dequantize(self.from), DType::F32), Supply::Nothing)
            .then(Action::Call(Function::Div), Supply::scalar(self.to.scale()))
            .then(Action::Call(Function::Add), Supply::scalar(self.to.zero_point() as f32))
            .then(Action::Round(Rounding::Round), Supply::Nothing)
            .cast(self.output.dtype())
    }
}

impl Operator for Requantize {}

impl Rule for Requantize {
    configured!(input);
    by_formula!();

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::encoding(Operand::Output, output, &self.output)?;
        check::shape(Operand::Output, output.shape(), inputs.info(0).shape())
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let Self { from, to, .. } = self;
        output.set_each(|position, cell| {
            let stored = Value::load(inputs[0].info.dtype(), inputs[0].at(&position)).to_f32();
            let real = (stored - from.zero_point() as f32) * from.scale();
            let steps = libm::roundevenf(real / to.scale() + to.zero_point() as f32);
            Value::Float(steps.into()).store(self.output.dtype(), cell);
        });
        Ok(Outcome::default())
    }
}
