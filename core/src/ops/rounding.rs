use super::prelude::*;
use crate::Storage;
use crate::plan::{Action, Formula, Map, Rounding, Supply};
use crate::rule::Rounds;

macro_rules! rounding {
    ($(#[$doc:meta])* $name:ident: $define:ident) => {
        operator! {
            $(#[$doc])*
            ///
            /// -0, infinities and large values come back unchanged, and NaN stays NaN.
            pub struct $name(1 => 1) {}
        }

        impl $name {
            /// Fails unless `input` is f16, bf16, f32 or f64.
            pub fn new(input: &TensorInfo) -> Result<Self> {
                let dtype = input.dtype();
                check::supported(Operand::Input(0), dtype, dtype.is_float(), "f16, bf16, f32 or f64")?;
                Self::of([input], [input])
            }

            run_on_slices!(<T> T => T);

            /// Runs on the CPU, on one buffer laid out as the input.
            pub fn run_in_place<T: Element>(&self, data: &mut [T]) -> Result {
                self.run_view_in_place(ViewMut::new(&self.inputs[0], data))
            }

            /// Runs in place on a view that [`run_views`](Operator::run_views) would accept.
            pub fn run_view_in_place<T: Storage>(&self, data: ViewMut<T>) -> Result {
                run::in_place(self, data, |cpu, info| cpu.round(&Map::in_place(info), Self::MODE))
            }
        }

        impl Rounds for $name {
            const MODE: Rounding = Rounding::$name;
        }

        impl Rule for $name {
            fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
                executor.round(&Map::new(run.output(), run.input(0)), Self::MODE)
            }

            fn fusion(&self) -> Fusion {
                match self.output().dtype() {
                    // A pass on a device has no f64 arithmetic.
                    DType::F64 => Fusion::Alone,
                    dtype => Fusion::Formula(Formula::of(0, dtype).then(Action::Round(Self::MODE), Supply::Nothing)),
                }
            }

            fn element(&self, inputs: &[View], position: Position, bytes: &mut [u8]) {
                Value::Float(libm::$define(inputs[0].value_at(&position).to_f64())).store(self.output().dtype(), bytes)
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
    Floor: floor
}

rounding! {
    /// Rounds each float up to a whole number.
    Ceil: ceil
}

rounding! {
    /// Rounds each float to the nearest whole number, and ties to the even one.
    Round: roundeven
}

rounding! {
    /// Rounds each float towards zero, to a whole number.
    Trunc: trunc
}
