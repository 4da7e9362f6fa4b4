//! `MatMul`, `Gemm`, and a `Conv` whose kernel is one pixel.

use super::entry::Preview;
use super::reductions::aggregated;
use super::shapes::product;
use crate::Value;
use crate::onnx::reason::{Result, natural, naturals};
use crate::onnx::step::Step;
use clops_core::{Aggregate, AxisRange, DType, Pad, PadMode, TensorInfo};

pub const CONV: &[&str] = &["auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"];

/// An input, as f32 if it is a float of 16 bits.
fn widened(step: &mut Step, input: usize) -> Result<Value> {
    let dtype = step.info(input)?.dtype();
    step.steps.typed(
        step.input(input)?,
        if matches!(dtype, DType::F16 | DType::BF16) { DType::F32 } else { dtype },
    )
}

pub fn matmul(step: &mut Step) -> Result<Value> {
    if step.info(0)?.dtype() != DType::BF16 {
        return step.steps.matmul(step.input(0)?, step.input(1)?);
    }
    let (left, right) = (widened(step, 0)?, widened(step, 1)?);
    step.steps.matmul(left, right).and_then(|it| step.steps.typed(it, DType::BF16))
}

pub fn gemm(step: &mut Step) -> Result<Value> {
    let mut factors = [widened(step, 0)?, widened(step, 1)?];
    for (input, flag) in ["transA", "transB"].into_iter().enumerate() {
        // Since opset 29, the first may be a vector or have further axes.
        let rank = step.info(input)?.rank() as i32;
        if input == 1 && rank != 2 {
            refuse!("input 1 is {}, and must be a matrix", step.info(1)?);
        } else if step.attributes.flag(flag, false)? && rank > 1 {
            let axes: Vec<_> = (0..rank - 2).chain([rank - 1, rank - 2]).collect();
            factors[input] = step.steps.transpose(factors[input], &axes)?;
        }
    }
    let times = |step: &mut Step, value, name| match step.attributes.float(name)? {
        None | Some(1.0) => Ok(value),
        Some(factor) => {
            step.steps.scalar(factor, DType::F32).and_then(|it| step.steps.mul(value, it))
        }
    };
    let mut sum =
        step.steps.matmul(factors[0], factors[1]).and_then(|it| times(step, it, "alpha"))?;
    if step.optional(2).is_some() && step.attributes.float("beta")? != Some(0.0) {
        step.info(2)?.broadcast_to(step.steps.info(sum)?.shape())?;
        let term = widened(step, 2).and_then(|it| times(step, it, "beta"))?;
        sum = step.steps.add(sum, term)?;
    }
    step.steps.typed(sum, step.info(0)?.dtype())
}

fn check_kernel(mut extents: impl Iterator<Item = i64>) -> Result {
    if extents.any(|it| it != 1) {
        refuse!("only a 1×1 convolution can run");
    }
    Ok(())
}

fn kernel_of(weights: &TensorInfo) -> impl Iterator<Item = i64> {
    weights.shape().iter().skip(2).map(|&it| it as i64)
}

pub fn preview_conv(Preview { attributes, stored }: &Preview) -> Result {
    let of_weights = stored.iter().skip(1).take(1).flatten().flat_map(|it| kernel_of(&it.info));
    check_kernel(attributes.ints("kernel_shape")?.into_iter().flatten().chain(of_weights))
}

/// The pixels that a convolution reads. Such a kernel needs no padding to keep the size, so `auto_pad` adds none.
fn sampled(step: &mut Step, rank: usize) -> Result<Value> {
    let (mut data, axes) = (widened(step, 0)?, rank - 2);
    let pads = naturals(&step.attributes.ints("pads")?.unwrap_or(vec![0; 2 * axes]))?;
    let strides = step.attributes.ints("strides")?.unwrap_or(vec![1; axes]);
    if pads.len() != 2 * axes || strides.len() != axes || strides.iter().any(|&it| it < 1) {
        refuse!("each of its {axes} axes needs two pads and a stride above 0");
    }
    if pads.iter().any(|&it| it > 0) {
        let own = (0..axes)
            .map(|it| [pads[it], pads[axes + it]].map(|it| it.min(isize::MAX as usize) as isize));
        let pads: Vec<_> = [[0; 2]; 2].into_iter().chain(own).collect();
        data = step.steps.apply("pad", &[data], |it| Pad::new(&it[0], &pads, PadMode::Zero))?;
    }
    let ranges = (2..)
        .zip(strides)
        .filter(|it| it.1 > 1)
        .map(|(axis, by)| AxisRange::new(axis, 0, i64::MAX).step_by(by));
    let ranges: Vec<_> = ranges.collect();
    if ranges.is_empty() { Ok(data) } else { step.steps.slice(data, &ranges) }
}

pub fn conv(step: &mut Step) -> Result<Value> {
    let (given, weights, groups) =
        (step.info(0)?, step.info(1)?, natural(step.attributes.int_or("group", 1)?)?);
    check_kernel(kernel_of(&weights))?;
    let (&[batch, channels, ..], &[outputs, depth, ..]) = (given.shape(), weights.shape()) else {
        refuse!("the weights {weights} do not fit {given}");
    };
    if given.rank() != weights.rank()
        || depth.checked_mul(groups) != Some(channels)
        || outputs.checked_rem(groups) != Some(0)
    {
        refuse!("the weights {weights} do not fit {given}");
    }
    let (data, factors) = (sampled(step, given.rank())?, widened(step, 1)?);
    let mut shape = step.steps.info(data)?.shape().to_vec();
    shape[1] = outputs;
    // One channel's weighted sum, as a detector's distances are, lets a selection move ahead of it on any axes.
    let mut sums = if outputs == 1 {
        let products = step.steps.mul(data, factors)?;
        aggregated(step.steps, products, Aggregate::Sum, &[1], true)?
    } else {
        let rows = step.steps.shaped(factors, &[groups, outputs / groups, depth])?;
        let columns = step.steps.shaped(data, &[batch, groups, depth, product(&shape[2..])])?;
        let sums = step.steps.matmul(rows, columns)?;
        step.steps.shaped(sums, &shape)?
    };
    if step.optional(2).is_some() {
        shape[2..].fill(1);
        let bias = widened(step, 2)?;
        let bias = step.steps.shaped(bias, &shape[1..])?;
        sums = step.steps.add(sums, bias)?;
    }
    step.steps.typed(sums, given.dtype())
}
