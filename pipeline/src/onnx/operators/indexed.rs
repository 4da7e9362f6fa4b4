//! Gathers and scatters.

use crate::Value;
use crate::catalogue::{Combination, ScatterForm, Start};
use crate::onnx::reason::{Result, natural};
use crate::onnx::step::Step;
use clops_core::*;

/// The indices, with 0 in any rows that are not in use, so that those do not count as out of range.
fn indices(step: &mut Step) -> Result<Value> {
    let (indices, info) = (step.input(1)?, step.info(1)?);
    let Some(counted) = step.counted(1) else { return Ok(indices) };
    let extent = |axis| if axis == counted.axis { info.shape()[axis] } else { 1 };
    let is_used =
        step.steps.shaped(counted.in_use, &(0..info.rank()).map(extent).collect::<Vec<_>>())?;
    let zero = step.steps.scalar(0u8, info.dtype())?;
    step.steps.call(Function::Where, &[is_used, indices, zero])
}

pub fn gather(step: &mut Step) -> Result<Value> {
    let (data, info, axis) = (step.input(0)?, step.info(0)?, step.axis(0)?);
    let (picked, extent) = (step.info(1)?, info.shape()[axis] as i64);
    let is_single =
        picked.len() == 1 && !picked.dtype().is_float() && step.steps.is_constant(step.input(1)?);
    // One constant index is a slice, which shares a pass with its neighbours.
    if is_single && let Some(index) = step.number::<i64>(1)? {
        if !(-extent..extent).contains(&index) {
            refuse!("index {index} is out of range for axis {axis}, whose extent is {extent}");
        }
        let start = index.rem_euclid(extent);
        let slice = step.steps.slice(data, &[AxisRange::new(axis as i32, start, start + 1)])?;
        return step.steps.shaped(
            slice,
            &[&info.shape()[..axis], picked.shape(), &info.shape()[axis + 1..]].concat(),
        );
    }
    let indices = indices(step)?;
    step.steps.gather(data, indices, axis as i32)
}

pub fn gather_elements(step: &mut Step) -> Result<Value> {
    let (inputs, axis) = ([step.input(0)?, step.input(1)?], step.axis(0)? as i32);
    step.steps
        .apply("gather_elements", &inputs, |infos| GatherElements::new(&infos[0], &infos[1], axis))
}

pub fn gather_nd(step: &mut Step) -> Result<Value> {
    let (inputs, batch_axes) =
        ([step.input(0)?, indices(step)?], natural(step.attributes.int_or("batch_dims", 0)?)?);
    step.steps.apply("gather_nd", &inputs, |infos| GatherNd::new(&infos[0], &infos[1], batch_axes))
}

/// In ONNX a negative index counts from the end, and one that is out of range is an error.
const FORM: ScatterForm =
    ScatterForm { start: Start::Data, wraps: true, skips: false, includes_self: None };

fn combination(step: &Step) -> Result<Combination> {
    use {Combination::*, Reduction::*};
    let choices = [
        ("none", By(Update)),
        ("add", By(Add)),
        ("mul", By(Mul)),
        ("min", By(Min)),
        ("max", By(Max)),
        ("mean", Mean),
    ];
    step.attributes.choice("reduction", &choices)
}

fn by_tuples(step: &mut Step, tuples: Value, how: Combination) -> Result<Value> {
    let name = if let Combination::Mean = how { "scatter_mean" } else { "scatter" };
    let inputs = [step.input(0)?, tuples, step.input(2)?];
    Ok(step.steps.add_any(name, &inputs, |infos| FORM.by_tuples(infos, how))?[0])
}

pub fn scatter_nd(step: &mut Step) -> Result<Value> {
    by_tuples(step, step.input(1)?, combination(step)?)
}

pub fn scatter_elements(step: &mut Step) -> Result<Value> {
    let (indices, info, axis) = (step.input(1)?, step.info(1)?, step.axis(0)?);
    if let Combination::By(reduction) = combination(step)? {
        let inputs = [step.input(0)?, indices, step.input(2)?];
        let make = |infos: &_| FORM.by_elements(infos, axis as i32, reduction);
        return Ok(step.steps.add_any("scatter_elements", &inputs, make)?[0]);
    }
    // A mean takes whole tuples: each update's own position, but for its index on the axis.
    ScatterElements::new(&step.info(0)?, &info, &step.info(2)?, axis as i32, Reduction::Update)?;
    let component = |(own, &extent): (usize, &usize)| {
        if own == axis {
            return Ok(indices);
        }
        let positions = step.steps.positions(extent, own, info.rank())?;
        let typed = step.steps.typed(positions, info.dtype())?;
        step.steps.broadcast(typed, info.shape())
    };
    let components = info.shape().iter().enumerate().map(component).collect::<Result<Vec<_>>>()?;
    let tuples = step.steps.stack(&components, -1)?;
    by_tuples(step, tuples, Combination::Mean)
}
