//! Quantisation with a scale and a zero point for each position of one axis.

use super::convert::check_real;
use super::prelude::*;
use crate::plan::{Action, Conversion, Formula, Others, Rounding, Supply};
use crate::{Function, Quant, Untyped};

macro_rules! per_axis {
    ($(#[$doc:meta])* $name:ident: $conversion:ident) => {
        operator! {
            $(#[$doc])*
            ///
            /// Its inputs are the tensor, the f32 scales and the u8 or i8 zero points. The last two have
            /// one entry for each position of the axis. The stored elements have the zero points' type.
            /// A scale that is not finite and positive fails the run.
            pub struct $name(3 => 1) { axis: usize }
        }

        impl $name {
            fn along(inputs: [&TensorInfo; 3], axis: i32, to: DType) -> Result<Self> {
                let [input, scales, zero_points] = inputs;
                let is_byte = matches!(zero_points.dtype(), DType::U8 | DType::I8);
                check::dtype(Operand::Input(1), scales.dtype(), DType::F32)?;
                check::supported(Operand::Input(2), zero_points.dtype(), is_byte, "u8 or i8")?;
                let axis = resolve(axis, input.rank())?;
                Self::of(inputs, [&TensorInfo::new(to, &[])?], axis)
            }

            /// Runs on the CPU, on buffers laid out as configured.
            pub fn run<T: Element, Z: Element, U: Element>(
                &self,
                input: &[T],
                scales: &[f32],
                zero_points: &[Z],
                output: &mut [U],
            ) -> Result {
                let [a, b, c] = &self.inputs;
                let inputs = [View::new(a, input), View::new(b, scales), View::new(c, zero_points)];
                run::views::<Untyped, U>(self, &inputs, output).map(drop)
            }

            fn formula(&self) -> Formula {
                let mut start = Formula::of(2, self.inputs[2].dtype())
                    .cast(DType::F32)
                    .then(Action::Save(0), Supply::Nothing)
                    .take(0, self.inputs[0].dtype())
                    .cast(DType::F32);
                start.others = Others::Along(self.axis);
                Self::rescale(start, Supply::Input(1), Supply::Saved(0)).cast(self.output().dtype())
            }
        }

        impl Rule for $name {
            by_formula!();

            fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
                let shape = inputs.info(0).shape();
                for input in [1, 2] {
                    check::shape(Operand::Input(input), inputs.info(input).shape(), &[shape[self.axis]])?;
                }
                per_axis(shape)
            }

            fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
                crate::plan::check_scales(inputs[1])?;
                outputs[0].set_each(|position, element| {
                    let entry = [position[self.axis]];
                    let (scale, zero_point) = (inputs[1].value_at(&entry).to_f32(), inputs[2].index_at(&entry));
                    let conversion = Conversion::$conversion(Quant { scale, zero_point: zero_point as i32 });
                    conversion.apply(inputs[0].info.dtype(), inputs[0].at(&position), self.output().dtype(), element);
                });
                Ok(0)
            }
        }
    };
}

per_axis! {
    /// [`Quantize`](crate::Quantize) with a scale and a zero point for each position of one axis.
    QuantizeAxis: Quantize
}

per_axis! {
    /// [`Dequantize`](crate::Dequantize) with a scale and a zero point for each position of one axis.
    DequantizeAxis: Dequantize
}

impl QuantizeAxis {
    /// From f16, bf16 or f32.
    pub fn new(
        input: &TensorInfo,
        scales: &TensorInfo,
        zero_points: &TensorInfo,
        axis: i32,
    ) -> Result<Self> {
        check_real(Operand::Input(0), input.dtype())?;
        Self::along([input, scales, zero_points], axis, zero_points.dtype())
    }

    fn rescale(real: Formula, scale: Supply, zero: Supply) -> Formula {
        real.then(Action::Call(Function::Div), scale)
            .then(Action::Round(Rounding::Round), Supply::Nothing)
            // There and back turns NaN into 0.
            .cast(DType::I16)
            .cast(DType::F32)
            .then(Action::Call(Function::Add), zero)
    }
}

impl DequantizeAxis {
    /// To f16, bf16 or f32.
    pub fn new(
        input: &TensorInfo,
        scales: &TensorInfo,
        zero_points: &TensorInfo,
        axis: i32,
        to: DType,
    ) -> Result<Self> {
        check::dtype(Operand::Input(0), input.dtype(), zero_points.dtype())?;
        check_real(Operand::Output, to)?;
        Self::along([input, scales, zero_points], axis, to)
    }

    fn rescale(stored: Formula, scale: Supply, zero: Supply) -> Formula {
        stored.then(Action::Call(Function::Sub), zero).then(Action::Call(Function::Mul), scale)
    }
}
