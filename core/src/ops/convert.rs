use super::prelude::*;
use crate::Quant;
use crate::plan::{Action, Conversion, Formula, Map, Supply};

macro_rules! conversion {
    ($(#[$doc:meta])* $name:ident) => {
        operator!($(#[$doc])* pub struct $name(1 => 1) { conversion: Conversion });

        impl $name {
            run_on_slices!(<T, U> T => U);
        }

        impl Rule for $name {
            fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
                executor.convert(&Map::new(run.output(), run.input(0)), self.conversion)
            }

            fn fusion(&self) -> Fusion {
                let convert = Action::Convert(self.conversion, self.output().dtype());
                Fusion::Formula(Formula::of(0, self.inputs[0].dtype()).then(convert, Supply::Nothing))
            }

            fn element(&self, inputs: &[View], position: Position, bytes: &mut [u8]) {
                self.conversion.apply(inputs[0].info.dtype(), inputs[0].at(&position), self.output().dtype(), bytes)
            }
        }
    };
}

conversion! {
    /// Converts each element to another type.
    ///
    /// A float becomes an integer by truncation; it saturates, and NaN gives 0. An integer wraps
    /// into a narrower one. Into a float type, values round once, to nearest even. Into bool,
    /// all but zero is true.
    Cast
}

conversion! {
    /// `saturate(round_half_even(x / scale) + zero_point)`, in f32. NaN gives the zero point.
    ///
    /// ```
    /// # use clops_core::{DType, Quant, Quantize, TensorInfo};
    /// let real = TensorInfo::new(DType::F32, &[3])?;
    /// let mut stored = [0u8; 3];
    /// Quantize::new(&real, DType::U8, Quant::new(0.5, 128)?)?.run(&[-1.0f32, 1.25, 99.0], &mut stored)?;
    /// assert_eq!(stored, [126, 130, 255]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    Quantize
}

conversion! {
    /// `(q - zero_point) * scale`, in f32, and then rounded to the output's type.
    Dequantize
}

pub(super) fn check_real(operand: Operand, dtype: DType) -> Result {
    check::supported(operand, dtype, dtype.is_float() && dtype != DType::F64, "f16, bf16 or f32")
}

impl Cast {
    /// Fails if either type is quantised.
    pub fn new(input: &TensorInfo, to: DType) -> Result<Self> {
        for (operand, dtype) in [(Operand::Input(0), input.dtype()), (Operand::Output, to)] {
            check::supported(
                operand,
                dtype,
                !dtype.is_quantized(),
                "a type that is not quantised",
            )?;
        }
        Self::of([input], [&TensorInfo::new(to, &[])?], Conversion::Cast)
    }
}

impl Quantize {
    /// From f16, bf16 or f32 to an 8-bit integer type, which the output has in its quantised form.
    pub fn new(input: &TensorInfo, to: DType, quant: Quant) -> Result<Self> {
        check_real(Operand::Input(0), input.dtype())?;
        let output = TensorInfo::new(to, input.shape())?.with_quant(quant)?;
        Self::of([input], [&output], Conversion::Quantize(quant))
    }
}

impl Dequantize {
    /// From a [quantised](TensorInfo::with_quant) input to f16, bf16 or f32.
    pub fn new(input: &TensorInfo, to: DType) -> Result<Self> {
        check::supported(Operand::Input(0), input.dtype(), input.quant().is_some(), "qu8 or qi8")?;
        check_real(Operand::Output, to)?;
        let conversion = Conversion::Dequantize(input.quant().unwrap_or(Quant::IDENTITY));
        Self::of([input], [&TensorInfo::new(to, &[])?], conversion)
    }
}
