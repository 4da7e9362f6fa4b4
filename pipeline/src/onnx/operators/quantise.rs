//! `QuantizeLinear` and `DequantizeLinear`, as the arithmetic that defines them.
//!
//! A model's codes are plain integers, and its scales are tensors. A pass fuses the steps.

use super::entry::Preview;
use crate::Value;
use crate::onnx::attributes::Attributes;
use crate::onnx::reason::Result;
use crate::onnx::step::Step;
use crate::onnx::weights;
use clops_core::{DType, Function, Quant};

pub const ATTRIBUTES: &[&str] = &["axis", "block_size", "output_dtype", "precision", "saturate"];

pub fn preview(Preview { attributes, .. }: &Preview) -> Result {
    if attributes.int_or("block_size", 0)? != 0 {
        refuse!("clops has no quantisation by blocks");
    }
    named_type(attributes, "output_dtype").map(drop)
}

fn named_type(attributes: &Attributes, name: &str) -> Result<Option<DType>> {
    attributes.int(name)?.filter(|&number| number != 0).map(weights::dtype).transpose()
}

/// The scales or the zero points, in a shape that broadcasts to the data.
fn parameter(step: &mut Step, input: usize, dtype: DType) -> Result<Value> {
    let (data, own) = (step.info(0)?, step.info(input)?);
    let mut shape = Vec::new();
    if own.len() != 1 {
        let axis = step.axis(1)?;
        if own.shape() != [data.shape()[axis]] {
            refuse!("input {input} is {own}, but axis {axis} has extent {}", data.shape()[axis]);
        }
        shape.extend((axis..data.rank()).map(|it| if it == axis { own.len() } else { 1 }));
    }
    let shaped = step.steps.shaped(step.input(input)?, &shape)?;
    step.steps.typed(shaped, dtype)
}

fn with_zero_point(step: &mut Step, value: Value, function: Function) -> Result<Value> {
    let real = step.steps.typed(value, DType::F32)?;
    if step.optional(2).is_none() {
        return Ok(real);
    }
    let zero_point = parameter(step, 2, DType::F32)?;
    step.steps.call(function, &[real, zero_point])
}

pub fn quantize(step: &mut Step) -> Result<Value> {
    let otherwise = named_type(&step.attributes, "output_dtype")?.unwrap_or(DType::U8);
    let to = step.info(2).map_or(otherwise, |zero_point| zero_point.dtype());
    let of_scale = Some(step.info(1)?.dtype()).filter(|dtype| dtype.is_float());
    let precision = named_type(&step.attributes, "precision")?.or(of_scale).unwrap_or(DType::F32);
    let operands = [step.steps.typed(step.input(0)?, precision)?, parameter(step, 1, precision)?];
    if step.steps.is_constant(operands[1]) {
        step.steps
            .numbers(operands[1])?
            .into_iter()
            .try_for_each(|scale| Quant::new(scale, 0).map(drop))?;
    }
    let scaled = step.steps.call(Function::Div, &operands)?;
    let whole = step.steps.round(scaled)?;
    let shifted = with_zero_point(step, whole, Function::Add)?;
    // The cast saturates.
    step.steps.typed(shifted, to)
}

pub fn dequantize(step: &mut Step) -> Result<Value> {
    let to = named_type(&step.attributes, "output_dtype")?.unwrap_or(step.info(1)?.dtype());
    let (codes, given, steps) = (step.input(0)?, step.quant(0), &mut *step.steps);
    let operands = match given {
        Some(quant) => {
            let terms =
                [steps.typed(codes, DType::F32)?, steps.scalar(quant.zero_point(), DType::F32)?];
            [steps.call(Function::Sub, &terms)?, steps.scalar(quant.scale(), DType::F32)?]
        }
        None => [with_zero_point(step, codes, Function::Sub)?, parameter(step, 1, DType::F32)?],
    };
    let real = step.steps.call(Function::Mul, &operands)?;
    step.steps.typed(real, to)
}
