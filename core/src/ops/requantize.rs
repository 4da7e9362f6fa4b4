use super::prelude::*;
use crate::plan::{Action, Conversion, Formula, Rounding, Supply};
use crate::{Function, Quant, Untyped};

operator! {
    /// Gives quantised elements another scale, zero point or sign.
    ///
    /// It computes `saturate(round_half_even((q - zero_in) * scale_in / scale_out + zero_out))` in f32,
    /// as [`Concat`](crate::Concat) does.
    pub struct Requantize(1 => 1) { from: Quant, to: Quant }
}

impl Requantize {
    /// From qu8 or qi8 to an 8-bit integer type, which the output has in its quantised form.
    pub fn new(input: &TensorInfo, to: DType, quant: Quant) -> Result<Self> {
        check::supported(Operand::Input(0), input.dtype(), input.quant().is_some(), "qu8 or qi8")?;
        let output = TensorInfo::new(to, input.shape())?.with_quant(quant)?;
        Self::of([input], [&output], input.quant().unwrap_or(Quant::IDENTITY), quant)
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element, U: Element>(&self, input: &[T], output: &mut [U]) -> Result {
        run::views::<Untyped, U>(self, &[View::new(&self.inputs[0], input)], output).map(drop)
    }

    fn formula(&self) -> Formula {
        Formula::of(0, self.inputs[0].dtype())
            .then(Action::Convert(Conversion::Dequantize(self.from), DType::F32), Supply::Nothing)
            .then(Action::Call(Function::Div), Supply::scalar(self.to.scale()))
            .then(Action::Call(Function::Add), Supply::scalar(self.to.zero_point() as f32))
            .then(Action::Round(Rounding::Round), Supply::Nothing)
            .cast(self.output().dtype())
    }
}

impl Rule for Requantize {
    by_formula!();

    fn element(&self, inputs: &[View], position: Position, bytes: &mut [u8]) {
        let steps = inputs[0].real_at(&position) / self.to.scale() + self.to.zero_point() as f32;
        Value::Float(libm::roundevenf(steps).into()).store(self.output().dtype(), bytes);
    }
}
