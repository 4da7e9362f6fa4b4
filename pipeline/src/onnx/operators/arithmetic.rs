//! The operators that work element by element.

use super::entry::Preview;
use crate::Value;
use crate::onnx::attributes::Attributes;
use crate::onnx::reason::Result;
use crate::onnx::step::Step;
use crate::onnx::steps::numbers_of;
use crate::onnx::weights;
use clops_core::{DType, Function, View, bf16, f16};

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

fn check_square(exponents: &[f64]) -> Result {
    if exponents != [2.0] {
        refuse!("only the one exponent 2 can run");
    }
    Ok(())
}

pub fn preview_square(Preview { stored, .. }: &Preview) -> Result {
    let Some(Some(exponents)) = stored.get(1) else { return Ok(()) };
    // One in another file is left to the translation.
    let Ok(bytes) = exponents.elements(None) else { return Ok(()) };
    check_square(&numbers_of(View::from_bytes(&exponents.info, &bytes))?)
}

/// Exporters write a variance with `Pow`.
pub fn square(step: &mut Step) -> Result<Value> {
    let (base, exponents) = (step.input(0)?, step.info(1)?);
    check_square(&step.numbers(1)?.unwrap_or_default())?;
    let shaped = step.steps.broadcast(base, exponents.shape())?;
    step.steps.call(Function::Mul, &[shaped, shaped])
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
