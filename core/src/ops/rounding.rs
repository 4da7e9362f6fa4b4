use crate::error::{Operand, Result};
use crate::operator::Rule;
use crate::plan::{Action, Executor, Formula, Fusion, Infos, Map, Rounding, Rounds, Supply};
use crate::reference::{Cells, modify};
use crate::{DType, Element, Operator, Outcome, Storage, TensorInfo, View, ViewMut};
use crate::{bf16, check, cpu, f16};

macro_rules! rounding {
    ($(#[$doc:meta])* $name:ident: $single:ident, $double:ident) => {
        $(#[$doc])*
        ///
        /// -0, infinities and large values come back unchanged, and NaN stays NaN.
        #[derive(Clone, Debug)]
        pub struct $name {
            input: [TensorInfo; 1],
            output: TensorInfo,
        }

        impl $name {
            /// Fails unless `input` is f16, bf16, f32 or f64.
            pub fn new(input: &TensorInfo) -> Result<Self> {
                let dtype = input.dtype();
                check::supported(Operand::Input(0), dtype, dtype.is_float(), "f16, bf16, f32 or f64")?;
                Ok(Self { input: [input.clone()], output: input.dense_like(input.shape())? })
            }

            /// Runs on the CPU, on buffers laid out as configured.
            pub fn run<T: Element>(&self, input: &[T], output: &mut [T]) -> Result {
                cpu::run_slices(self, &[input], output)
            }

            /// Runs on the CPU, on one buffer laid out as the input.
            pub fn run_in_place<T: Element>(&self, data: &mut [T]) -> Result {
                self.run_view_in_place(ViewMut::new(&self.input[0], data))
            }

            /// Runs in place on a view that [`run_views`](Operator::run_views) would accept.
            pub fn run_view_in_place<T: Storage>(&self, data: ViewMut<T>) -> Result {
                cpu::in_place(self, data, |cpu, info| cpu.round(&Map::in_place(info), Self::MODE))
            }
        }

        impl Rounds for $name {
            const MODE: Rounding = Rounding::$name;
        }

        impl Operator for $name {}

        impl Rule for $name {
            configured!(input);

            fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
                check::alike(Operand::Output, output, inputs.info(0))
            }

            fn lower<E: Executor>(&self, inputs: &dyn Infos, output: &TensorInfo, executor: &mut E) -> Result<(), E::Error> {
                executor.round(&Map::new(output, inputs.info(0)), Self::MODE)
            }

            fn fusion(&self) -> Fusion {
                match self.output.dtype() {
                    // A pass on a device has no f64 arithmetic.
                    DType::F64 => Fusion::Alone,
                    dtype => Fusion::Formula(Formula::of(0, dtype).then(Action::Round(Self::MODE), Supply::Nothing)),
                }
            }

            fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
                Ok(reference(&inputs[0], output, libm::$single, libm::$double))
            }
        }
    };
}

rounding! {
    /// Rounds each float down to a whole number.
    ///
    /// ```
    /// # use clops_core::{DType, Floor, TensorInfo};
    /// let floor = Floor::new(&TensorInfo::new(DType::F32, &[3])?)?;
    /// let mut values = [1.5f32, -0.5, 3e9];
    /// floor.run_in_place(&mut values)?;
    /// assert_eq!(values, [1.0, -1.0, 3e9]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    Floor: floorf, floor
}

rounding! {
    /// Rounds each float up to a whole number.
    Ceil: ceilf, ceil
}

rounding! {
    /// Rounds each float to the nearest whole number, and ties to the even one.
    Round: roundevenf, roundeven
}

rounding! {
    /// Rounds each float towards zero, to a whole number.
    Trunc: truncf, trunc
}

fn reference(
    input: &View,
    output: &mut Cells,
    single: fn(f32) -> f32,
    double: fn(f64) -> f64,
) -> Outcome {
    output.set_each(|position, cell| {
        cell.copy_from_slice(input.at(&position));
        match input.info.dtype() {
            DType::F16 => modify(cell, |x: f16| f16::from_f32(single(x.to_f32()))),
            DType::BF16 => modify(cell, |x: bf16| bf16::from_f32(single(x.to_f32()))),
            DType::F32 => modify(cell, single),
            _ => modify(cell, double),
        }
    });
    Outcome::default()
}
