use crate::error::{Operand, Result};
use crate::operator::Rule;
use crate::plan::{Action, Conversion, Executor, Formula, Fusion, Infos, Map, Supply};
use crate::reference::Cells;
use crate::{DType, Element, Operator, Outcome, Quant, TensorInfo, View, check, cpu};

macro_rules! conversion {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name {
            input: [TensorInfo; 1],
            output: TensorInfo,
            conversion: Conversion,
        }

        impl $name {
            /// Runs on the CPU, on buffers laid out as configured.
            pub fn run<T: Element, U: Element>(&self, input: &[T], output: &mut [U]) -> Result {
                cpu::run_slices(self, &[input], output)
            }
        }

        impl Operator for $name {}

        impl Rule for $name {
            configured!(input);

            fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
                check::encoding(Operand::Output, output, &self.output)?;
                check::shape(Operand::Output, output.shape(), inputs.info(0).shape())
            }

            fn lower<E: Executor>(&self, inputs: &dyn Infos, output: &TensorInfo, executor: &mut E) -> Result<(), E::Error> {
                executor.convert(&Map::new(output, inputs.info(0)), self.conversion)
            }

            fn fusion(&self) -> Fusion {
                let convert = Action::Convert(self.conversion, self.output.dtype());
                Fusion::Formula(Formula::of(0, self.input[0].dtype()).then(convert, Supply::Nothing))
            }

            fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
                let (from, to) = (inputs[0].info.dtype(), output.info.dtype());
                output.set_each(|position, cell| self.conversion.apply(from, inputs[0].at(&position), to, cell));
                Ok(Outcome::default())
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
        Ok(Self {
            input: [input.clone()],
            output: TensorInfo::new(to, input.shape())?,
            conversion: Conversion::Cast,
        })
    }
}

impl Quantize {
    /// From f16, bf16 or f32 to an 8-bit integer type, which the output has in its quantised form.
    pub fn new(input: &TensorInfo, to: DType, quant: Quant) -> Result<Self> {
        check_real(Operand::Input(0), input.dtype())?;
        let output = TensorInfo::new(to, input.shape())?.with_quant(quant)?;
        Ok(Self { input: [input.clone()], output, conversion: Conversion::Quantize(quant) })
    }
}

impl Dequantize {
    /// From a [quantised](TensorInfo::with_quant) input to f16, bf16 or f32.
    pub fn new(input: &TensorInfo, to: DType) -> Result<Self> {
        check::supported(Operand::Input(0), input.dtype(), input.quant().is_some(), "qu8 or qi8")?;
        check_real(Operand::Output, to)?;
        let conversion = Conversion::Dequantize(input.quant().unwrap_or(Quant::IDENTITY));
        Ok(Self { input: [input.clone()], output: TensorInfo::new(to, input.shape())?, conversion })
    }
}
