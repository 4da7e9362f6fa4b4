//! The operators that sum or compare along axes.

use super::formula::in_floats;
use super::shapes::{product, reduced_axes};
use crate::onnx::reason::Result;
use crate::onnx::step::Step;
use crate::{Builder, Value};
use clops_core::{Aggregate, ArgReduce, DType, Error, Function, Reduce, TensorInfo};

/// ONNX's results have the type of their input.
pub fn aggregated(
    steps: &mut Builder,
    input: Value,
    by: Aggregate,
    axes: &[i32],
    keeps: bool,
) -> Result<Value> {
    steps.apply(by.name(), &[input], |infos| {
        let op = Reduce::new(&infos[0], by, axes)?.keep_type()?;
        if keeps { op.keep_axes() } else { Ok(op) }
    })
}

pub fn reduce(step: &mut Step, aggregate: Aggregate) -> Result<Value> {
    reduce_value(step, step.input(0)?, aggregate)
}

pub fn reduce_l2(step: &mut Step) -> Result<Value> {
    in_floats(step, |step, x| {
        let squares = step.steps.mul(x, x)?;
        let sum = reduce_value(step, squares, Aggregate::Sum)?;
        step.steps.call(Function::Sqrt, &[sum])
    })
}

/// A norm of 0 gives zeros.
pub fn normalize(step: &mut Step) -> Result<Value> {
    let (axis, order) = (step.axis(-1)? as i32, step.attributes.int_or("p", 2)?);
    in_floats(step, |step, x| {
        let terms = match order {
            1 => step.steps.call(Function::Abs, &[x])?,
            2 => step.steps.mul(x, x)?,
            _ => refuse!("its p is {order}, and must be 1 or 2"),
        };
        let sum = aggregated(step.steps, terms, Aggregate::Sum, &[axis], true)?;
        let norm = if order == 2 { step.steps.call(Function::Sqrt, &[sum])? } else { sum };
        let (is_zero, infinity) =
            (step.through(norm, &[(Function::Equal, 0.0)])?, step.like(x, f64::INFINITY)?);
        let divisor = step.steps.call(Function::Where, &[is_zero, infinity, norm])?;
        step.steps.div(x, divisor)
    })
}

/// Its axes are those of `softmax`.
pub fn log_softmax(step: &mut Step) -> Result<Value> {
    let (info, is_flat) = (step.info(0)?, step.opset < 13);
    let first = step.axis(if is_flat { 1 } else { -1 })? as i32;
    let axes: Vec<_> = (first..if is_flat { info.rank() as i32 } else { first + 1 }).collect();
    in_floats(step, |Step { steps, .. }, x| {
        let greatest = aggregated(steps, x, Aggregate::Max, &axes, true)?;
        let shifted = steps.sub(x, greatest)?;
        let powers = steps.exp(shifted)?;
        let sum = aggregated(steps, powers, Aggregate::Sum, &axes, true)?;
        let log = steps.log(sum)?;
        steps.sub(shifted, log)
    })
}

/// Reduces `input`, which has the shape of the node's own.
fn reduce_value(step: &mut Step, input: Value, aggregate: Aggregate) -> Result<Value> {
    let axes: Vec<_> = match &reduced_axes(step)?[..] {
        [] if step.attributes.flag("noop_with_empty_axes", false)? => return Ok(input),
        [] => (0..step.info(0)?.rank() as i32).collect(),
        axes => axes.iter().map(|&axis| axis as i32).collect(),
    };
    aggregated(step.steps, input, aggregate, &axes, step.attributes.flag("keepdims", true)?)
}

pub fn pool(step: &mut Step, aggregate: Aggregate) -> Result<Value> {
    let axes: Vec<_> = (2..step.info(0)?.rank() as i32).collect();
    aggregated(step.steps, step.input(0)?, aggregate, &axes, true)
}

pub fn arg_reduce(
    step: &mut Step,
    name: &'static str,
    make: fn(&TensorInfo, &[i32], DType) -> Result<ArgReduce, Error>,
) -> Result<Value> {
    let mut op = make(&step.info(0)?, &[step.axis(0)? as i32], DType::I64)?;
    if step.attributes.flag("keepdims", true)? {
        op = op.keep_axes()?;
    }
    if step.attributes.flag("select_last_index", false)? {
        op = op.last_of_ties();
    }
    step.steps.apply(name, &[step.input(0)?], |_| Ok(op))
}

/// Before opset 13, it runs over the axis and all that follow it.
pub fn softmax(step: &mut Step) -> Result<Value> {
    let (info, is_flat) = (step.info(0)?, step.opset < 13);
    let (axis, mut input) = (step.axis(if is_flat { 1 } else { -1 })?, step.input(0)?);
    if is_flat {
        let (outer, inner) = info.shape().split_at(axis);
        input = step.steps.shaped(input, &[outer, &[product(inner)]].concat())?;
    }
    let shares = step.steps.softmax(input, axis as i32)?;
    step.steps.shaped(shares, info.shape())
}
