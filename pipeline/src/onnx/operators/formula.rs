//! What the operators that are chains of functions share.

use crate::Value;
use crate::onnx::reason::Result;
use crate::onnx::step::Step;
use clops_core::{DType, Function};

/// Applies `formula` to the first input, a float. One of 16 bits is rounded only at the end.
pub fn in_floats(
    step: &mut Step,
    formula: impl FnOnce(&mut Step, Value) -> Result<Value>,
) -> Result<Value> {
    let dtype = step.info(0)?.dtype();
    if !dtype.is_float() {
        refuse!("it runs on floats only, not on {dtype}");
    }
    let input =
        step.steps.typed(step.input(0)?, if dtype.size() == 2 { DType::F32 } else { dtype })?;
    let result = formula(step, input)?;
    step.steps.typed(result, dtype)
}

impl Step<'_> {
    /// `number`, in the type of `value`.
    pub(super) fn like(&mut self, value: Value, number: f64) -> Result<Value> {
        self.steps.scalar(number, self.steps.info(value)?.dtype())
    }

    /// Takes `value` through functions whose second operands are numbers.
    pub(super) fn through(&mut self, value: Value, calls: &[(Function, f64)]) -> Result<Value> {
        calls.iter().try_fold(value, |value, &(function, number)| {
            let number = self.like(value, number)?;
            self.steps.call(function, &[value, number])
        })
    }
}
