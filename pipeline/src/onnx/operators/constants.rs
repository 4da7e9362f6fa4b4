//! The operators that read no data.

use crate::Value;
use crate::onnx::attributes::Kind;
use crate::onnx::reason::{Result, naturals};
use crate::onnx::step::Step;
use clops_core::{DType, Element, Function};

pub const FORMS: &[&str] =
    &["value", "sparse_value", "value_float", "value_floats", "value_int", "value_ints"];

pub fn constant(Step { steps, attributes, model, .. }: &mut Step) -> Result<Value> {
    if let Some(dense) = attributes.get("value", Kind::Tensor)? {
        steps.stored(dense.tensor, *model)
    } else if let Some(sparse) = attributes.get("sparse_value", Kind::SparseTensor)? {
        steps.sparse(sparse.sparse_tensor, *model)
    } else if let Some(floats) = attributes.floats("value_floats")? {
        steps.constant(&[floats.len()], &floats)
    } else if let Some(ints) = attributes.ints("value_ints")? {
        steps.constant(&[ints.len()], &ints)
    } else if let Some(float) = attributes.float("value_float")? {
        steps.constant(&[], &[float])
    } else if let Some(int) = attributes.int("value_int")? {
        steps.constant(&[], &[int])
    } else {
        refuse!("it has no value")
    }
}

pub fn of_shape(step: &mut Step) -> Result<Value> {
    let shape = naturals(&step.required_list("shape", 0)?)?;
    let element = match step.attributes.get("value", Kind::Tensor)? {
        Some(value) => step.steps.stored(value.tensor, step.model)?,
        None => step.steps.constant(&[], &[0f32])?,
    };
    let scalar = step.steps.shaped(element, &[])?;
    step.steps.broadcast(scalar, &shape)
}

fn ends<T: Element + PartialEq>(step: &Step) -> Result<[T; 3]> {
    match [step.number(0)?, step.number(1)?, step.number(2)?] {
        [Some(start), Some(limit), Some(delta)] if delta != T::zeroed() => {
            Ok([start, limit, delta])
        }
        _ => refuse!("it needs a start, a limit, and a delta that is not 0"),
    }
}

pub fn range(step: &mut Step) -> Result<Value> {
    let dtype = step.info(0)?.dtype();
    let is_half = dtype.is_float() && dtype.size() == 2;
    if is_half && step.attributes.int_or("stash_type", 1)? != 1 {
        refuse!("only a stash_type of float can run");
    }
    let len = if dtype.is_float() {
        let [start, limit, delta] = ends::<f64>(step)?;
        let span =
            if dtype == DType::F64 { limit - start } else { ((limit - start) as f32).into() };
        (span / delta).ceil() as usize
    } else {
        let [start, limit, delta] = ends::<i64>(step)?.map(i128::from);
        ((limit - start + delta - delta.signum()) / delta).clamp(0, usize::MAX as i128) as usize
    };
    let working = if is_half { DType::F32 } else { dtype };
    let positions = step.steps.positions(len, 0, 1)?;
    let mut value = step.steps.typed(positions, working)?;
    for (input, function) in [(2, Function::Mul), (0, Function::Add)] {
        let scalar = step.steps.shaped(step.input(input)?, &[])?;
        let operand = step.steps.typed(scalar, working)?;
        value = step.steps.call(function, &[value, operand])?;
    }
    step.steps.typed(value, dtype)
}
