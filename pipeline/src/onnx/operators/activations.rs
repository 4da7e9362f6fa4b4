//! The activations that are chains of elementwise functions.

use super::formula::in_floats;
use crate::Value;
use crate::onnx::reason::Result;
use crate::onnx::step::Step;
use clops_core::Function::*;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

pub fn reciprocal(step: &mut Step) -> Result<Value> {
    in_floats(step, |step, x| {
        let one = step.like(x, 1.0)?;
        step.steps.div(one, x)
    })
}

pub fn leaky_relu(step: &mut Step) -> Result<Value> {
    let slope = step.attributes.float("alpha")?.unwrap_or(0.01).into();
    in_floats(step, |step, x| {
        let (is_negative, leak) =
            (step.through(x, &[(Less, 0.0)])?, step.through(x, &[(Mul, slope)])?);
        step.steps.call(Where, &[is_negative, leak, x])
    })
}

fn ramp(step: &mut Step, x: Value, slope: f64, middle: f64) -> Result<Value> {
    step.through(x, &[(Mul, slope), (Add, middle), (Max, 0.0), (Min, 1.0)])
}

pub fn hard_sigmoid(step: &mut Step) -> Result<Value> {
    let slope = step.attributes.float("alpha")?.unwrap_or(0.2);
    let middle = step.attributes.float("beta")?.unwrap_or(0.5);
    in_floats(step, |step, x| ramp(step, x, slope.into(), middle.into()))
}

pub fn hard_swish(step: &mut Step) -> Result<Value> {
    in_floats(step, |step, x| {
        let gate = ramp(step, x, 1.0 / 6.0, 0.5)?;
        step.steps.mul(gate, x)
    })
}

/// As `max(x, 0) + log(1 + exp(-|x|))`, which cannot overflow. What rounding took from the sum is given back.
pub fn softplus(step: &mut Step) -> Result<Value> {
    in_floats(step, |step, x| {
        let size = step.steps.call(Abs, &[x])?;
        let negative = step.steps.call(Neg, &[size])?;
        let small = step.steps.exp(negative)?;
        let sum = step.through(small, &[(Add, 1.0)])?;
        let kept = step.through(sum, &[(Sub, 1.0)])?;
        let (log, lost) = (step.steps.log(sum)?, step.steps.sub(small, kept)?);
        let (bend, line) = (step.steps.add(log, lost)?, step.through(x, &[(Max, 0.0)])?);
        step.steps.add(bend, line)
    })
}

pub fn gelu(step: &mut Step) -> Result<Value> {
    let is_approximate =
        step.attributes.choice("approximate", &[("none", false), ("tanh", true)])?;
    in_floats(step, |step, x| {
        let curve = if is_approximate {
            let square = step.steps.mul(x, x)?;
            let slope = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
            let factor = step.through(square, &[(Mul, 0.044715 * slope), (Add, slope)])?;
            let inner = step.steps.mul(factor, x)?;
            step.steps.tanh(inner)?
        } else {
            let inner = step.through(x, &[(Mul, FRAC_1_SQRT_2)])?;
            step.steps.erf(inner)?
        };
        let gate = step.through(curve, &[(Add, 1.0), (Mul, 0.5)])?;
        step.steps.mul(gate, x)
    })
}
