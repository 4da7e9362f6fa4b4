//! The operators that work element by element.

use super::formula::in_floats;
use crate::Value;
use crate::onnx::attributes::Attributes;
use crate::onnx::reason::Result;
use crate::onnx::step::Step;
use crate::onnx::weights;
use clops_core::{DType, Function, bf16, f16};

pub fn call(step: &mut Step, function: Function) -> Result<Value> {
    step.steps.call(function, &step.all_inputs()?)
}

pub fn variadic(step: &mut Step, function: Function) -> Result<Value> {
    let inputs = step.all_inputs()?;
    inputs[1..]
        .iter()
        .try_fold(inputs[0], |so_far, &next| step.steps.call(function, &[so_far, next]))
}

pub fn modulo(step: &mut Step) -> Result<Value> {
    call(step, if step.attributes.flag("fmod", false)? { Function::Rem } else { Function::Mod })
}

pub fn relu(step: &mut Step) -> Result<Value> {
    let zero = step.steps.scalar(0u8, step.info(0)?.dtype())?;
    step.steps.call(Function::Max, &[step.input(0)?, zero])
}

/// A square is exact, and is also taken of integers.
pub fn power(step: &mut Step) -> Result<Value> {
    let (base, exponents, shape) = (step.input(0)?, step.input(1)?, step.info(1)?);
    let is_known = shape.len() == 1 && step.steps.is_constant(exponents);
    if is_known && step.steps.numbers::<f64>(exponents)? == [2.0] {
        let shaped = step.steps.broadcast(base, shape.shape())?;
        return step.steps.mul(shaped, shaped);
    }
    in_floats(step, |step, base| {
        let exponents = step.steps.typed(exponents, step.steps.info(base)?.dtype())?;
        step.steps.pow(base, exponents)
    })
}

/// A float's bound that is left out is the largest finite number, so that infinities are clipped.
pub fn clip(step: &mut Step) -> Result<Value> {
    let (mut value, dtype) = (step.input(0)?, step.info(0)?.dtype());
    let largest = match dtype {
        DType::F16 => Some(f16::MAX.into()),
        DType::BF16 => Some(bf16::MAX.into()),
        DType::F32 => Some(f32::MAX.into()),
        DType::F64 => Some(f64::MAX),
        _ => None,
    };
    for (input, name, sign, function) in
        [(1, "min", -1.0, Function::Max), (2, "max", 1.0, Function::Min)]
    {
        let otherwise = step.attributes.float(name)?.map(f64::from).or(largest.map(|it| sign * it));
        let bound = match (step.optional(input), otherwise) {
            (Some(bound), _) => step.steps.shaped(bound, &[])?,
            (None, Some(number)) => step.steps.scalar(number, dtype)?,
            (None, None) => continue,
        };
        value = step.steps.call(function, &[value, bound])?;
    }
    Ok(value)
}

pub fn cast_type(attributes: &Attributes) -> Result<DType> {
    weights::dtype(attributes.required_int("to")?)
}

pub fn cast(step: &mut Step) -> Result<Value> {
    step.steps.typed(step.input(0)?, cast_type(&step.attributes)?)
}

pub fn cast_like(step: &mut Step) -> Result<Value> {
    step.steps.typed(step.input(0)?, step.info(1)?.dtype())
}
