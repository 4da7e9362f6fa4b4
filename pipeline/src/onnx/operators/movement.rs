//! The operators that move elements to places that their shapes decide.

use crate::Value;
use crate::onnx::reason::{Result, natural, naturals};
use crate::onnx::step::Step;
use clops_core::plan::{distinct_axes, resolve_axis};
use clops_core::*;

pub fn concat(step: &mut Step) -> Result<Value> {
    let axis = resolve_axis(step.attributes.required_int("axis")?, step.info(0)?.rank())?;
    step.steps.concat(&step.all_inputs()?, axis as i32)
}

pub fn split(step: &mut Step) -> Result<Vec<Value>> {
    let (input, info, axis) = (step.input(0)?, step.info(0)?, step.axis(0)? as i32);
    let sizes = naturals(&step.list("split", 1)?.unwrap_or_default())?;
    let count = step.attributes.int("num_outputs")?.map(natural).transpose()?;
    let count = if sizes.is_empty() { count.unwrap_or(step.output_count) } else { sizes.len() };
    if count != step.output_count {
        refuse!("it makes {count} pieces, but has {} outputs", step.output_count);
    }
    let pieces = if sizes.is_empty() {
        Split::even(&info, axis, count)
    } else {
        Split::new(&info, axis, &sizes)
    };
    pieces?.map(|piece| step.steps.apply("split", &[input], |_| Ok(piece))).collect()
}

/// Each axis that a `Slice` names, with its start, end and step.
pub fn slice_ranges(step: &Step) -> Result<Vec<(usize, [i64; 3])>> {
    let (starts, ends) = (step.required_list("starts", 1)?, step.required_list("ends", 2)?);
    let axes = step.list("axes", 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect());
    let strides = step.list("steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    if [&ends, &axes, &strides].iter().any(|list| list.len() != starts.len()) {
        refuse!("its starts, ends, axes and steps differ in number");
    }
    let axes = distinct_axes(axes, step.info(0)?.rank())?.into_iter().enumerate();
    Ok(axes.map(|(it, axis)| (axis, [starts[it], ends[it], strides[it]])).collect())
}

pub fn slice(step: &mut Step) -> Result<Value> {
    let range = |(axis, [start, end, by]): (usize, [i64; 3])| {
        AxisRange::new(axis as i32, start, end).step_by(by)
    };
    let ranges: Vec<_> = slice_ranges(step)?.into_iter().map(range).collect();
    step.steps.slice(step.input(0)?, &ranges)
}

pub fn permutation(step: &Step) -> Result<Vec<usize>> {
    let rank = step.info(0)?.rank();
    let axes = step.attributes.ints("perm")?.unwrap_or_else(|| (0..rank as i64).rev().collect());
    Ok(distinct_axes(axes, rank)?.to_vec())
}

pub fn transpose(step: &mut Step) -> Result<Value> {
    let axes: Vec<_> = permutation(step)?.into_iter().map(|axis| axis as i32).collect();
    step.steps.transpose(step.input(0)?, &axes)
}

pub fn expand(step: &mut Step) -> Result<Value> {
    step.steps.broadcast(step.input(0)?, &naturals(&step.required_list("shape", 1)?)?)
}

pub fn tile(step: &mut Step) -> Result<Value> {
    let repeats = naturals(&step.required_list("repeats", 1)?)?;
    step.steps.apply("tile", &[step.input(0)?], |infos| Tile::new(&infos[0], &repeats))
}

pub fn pad(step: &mut Step) -> Result<Value> {
    use PadMode::*;
    let mode = step.attributes.choice(
        "mode",
        &[("constant", Zero), ("edge", Edge), ("reflect", Reflect), ("wrap", Wrap)],
    )?;
    let (input, info, amounts) = (step.input(0)?, step.info(0)?, step.required_list("pads", 1)?);
    let axes = step.list("axes", 3)?.unwrap_or_else(|| (0..info.rank() as i64).collect());
    if amounts.len() != 2 * axes.len() {
        refuse!("{} axes need twice as many pads, not {}", axes.len(), amounts.len());
    }
    let mut pads = vec![[0; 2]; info.rank()];
    for (number, axis) in distinct_axes(axes, info.rank())?.into_iter().enumerate() {
        let clamped = |amount: i64| amount.clamp(isize::MIN as i64, isize::MAX as i64) as isize;
        pads[axis] = [amounts[number], amounts[amounts.len() / 2 + number]].map(clamped);
    }
    let given = step
        .attributes
        .float("value")?
        .map(|it| step.steps.scalar(it, info.dtype()))
        .transpose()?;
    let op = with_element!(info.dtype(), T => {
        let value = match given {
            Some(given) => step.steps.numbers::<T>(given)?.pop(),
            None => step.number::<T>(2)?,
        };
        match value.filter(|_| mode == Zero) {
            Some(value) => Pad::constant(&info, &pads, value),
            None => Pad::new(&info, &pads, mode),
        }
    });
    step.steps.apply("pad", &[input], |_| op)
}

fn blocks(step: &Step) -> Result<(usize, DepthOrder)> {
    let order =
        step.attributes.choice("mode", &[("DCR", DepthOrder::Dcr), ("CRD", DepthOrder::Crd)])?;
    Ok((natural(step.attributes.required_int("blocksize")?)?, order))
}

pub fn depth_to_space(step: &mut Step) -> Result<Value> {
    let (block, order) = blocks(step)?;
    step.steps.apply("depth_to_space", &[step.input(0)?], |infos| {
        DepthToSpace::new(&infos[0], block, order)
    })
}

pub fn space_to_depth(step: &mut Step) -> Result<Value> {
    let (block, order) = blocks(step)?;
    step.steps.apply("space_to_depth", &[step.input(0)?], |infos| {
        SpaceToDepth::new(&infos[0], block, order)
    })
}
