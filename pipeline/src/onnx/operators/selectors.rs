//! The operators that pick some of their input.

use crate::onnx::reason::{Result, natural};
use crate::onnx::step::{Counted, Step, Tensor};
use crate::{Builder, Value};
use clops_core::*;

/// A result with its count. One that is known already just cuts the result short.
fn counted(
    steps: &mut Builder,
    value: Value,
    axis: usize,
    [count, in_use]: [Value; 2],
) -> Result<Tensor> {
    if steps.info(value)?.shape()[axis] == 0 {
        Ok(value.into())
    } else if steps.is_constant(count) {
        Ok(steps.first(value, axis, natural(steps.numbers(count)?[0])?)?.into())
    } else {
        Ok(Tensor { value, counted: Some(Counted { axis, count, in_use }), quant: None })
    }
}

/// Its results are sorted whether or not the node asks for that.
pub fn top_k(step: &mut Step) -> Result<Vec<Value>> {
    let Some(k) = step.number(1)?.or(step.attributes.int("k")?) else { refuse!("it lacks its k") };
    let (k, axis) = (natural(k)?, step.axis(-1)? as i32);
    let make = if step.attributes.flag("largest", true)? { TopK::largest } else { TopK::smallest };
    let outputs: [_; 2] = step
        .steps
        .select("top_k", &[step.input(0)?], |infos| make(&infos[0], axis, k, DType::I64))?;
    Ok(outputs.into())
}

/// Which of a selector's tuples are in use.
fn in_use(steps: &mut Builder, tuples: Value) -> Result<Value> {
    let (least, zero) =
        (steps.reduce(tuples, Aggregate::Min, &[1])?, steps.constant(&[], &[0i64])?);
    steps.call(Function::GreaterOrEqual, &[least, zero])
}

/// Tuples `[capacity, rank]`, with their count and which are in use.
fn tuples(steps: &mut Builder, input: Value) -> Result<(Value, [Value; 2])> {
    let [tuples, count, _] = steps.select("non_zero", &[input], |infos| {
        NonZero::new(&infos[0], infos[0].len(), DType::I64)
    })?;
    Ok((tuples, [count, in_use(steps, tuples)?]))
}

pub fn non_zero(step: &mut Step) -> Result<Tensor> {
    let input = step.input(0)?;
    let (tuples, count) = tuples(step.steps, input)?;
    let by_axis = step.steps.transpose(tuples, &[1, 0])?;
    counted(step.steps, by_axis, 1, count)
}

pub fn compress(step: &mut Step) -> Result<Tensor> {
    let (mut data, mask, mask_info) = (step.input(0)?, step.input(1)?, step.info(1)?);
    let mut axis = 0;
    match step.attributes.int("axis")? {
        Some(_) => axis = step.axis(0)?,
        None => data = step.steps.shaped(data, &[step.info(0)?.len()])?,
    }
    if mask_info.rank() != 1 || mask_info.dtype() != DType::Bool {
        refuse!("its condition is {mask_info}, and must be bools on one axis");
    }
    let steps = &mut *step.steps;
    let len = steps.info(data)?.shape()[axis].min(mask_info.len());
    let (data, mask) = (steps.first(data, axis, len)?, steps.first(mask, 0, len)?);
    if steps.is_constant(mask) {
        let (tuples, count) = tuples(steps, mask)?;
        let positions = steps.shaped(tuples, &[len])?;
        if let Tensor { value, counted: None, .. } = counted(steps, positions, 0, count)? {
            return Ok(steps.gather(data, value, axis as i32)?.into());
        }
    }
    let [kept, count, _] = steps.compress(data, mask, axis as i32, len)?;
    let [in_use, _, _] = steps.compress(mask, mask, 0, len)?;
    counted(steps, kept, axis, [count, in_use])
}

pub fn suppress(step: &mut Step) -> Result<Tensor> {
    let boxes = step.info(0)?.shape().get(1).copied().unwrap_or(0);
    let most = step.number::<i64>(2)?.unwrap_or(0).clamp(0, boxes as i64) as usize;
    let mut options =
        SuppressionOptions::new(most, step.number(3)?.unwrap_or(0.0)).index_type(DType::I64);
    if let Some(score) = step.number(4)? {
        options = options.score(score);
    }
    if step.attributes.flag("center_point_box", false)? {
        options = options.centred();
    }
    let [rows, count] =
        step.steps.select("suppress", &[step.input(0)?, step.input(1)?], |infos| {
            NonMaxSuppression::new(&infos[0], &infos[1], &options)
        })?;
    let in_use = in_use(step.steps, rows)?;
    counted(step.steps, rows, 0, [count, in_use])
}
