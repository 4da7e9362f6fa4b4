//! `Resize` and `Upsample`. The nearest positions are computed in f32, as ONNX Runtime does.

use super::entry::Preview;
use crate::error::with_room;
use crate::graph::MAX_RANK;
use crate::onnx::attributes::Attributes;
use crate::onnx::reason::{Result, naturals};
use crate::onnx::step::Step;
use crate::{Builder, Value};
use clops_core::plan::distinct_axes;
use clops_core::{Alignment, Resize};

/// The last three matter only to other modes.
#[rustfmt::skip]
pub const ATTRIBUTES: &[&str] = &[
    "mode", "axes", "coordinate_transformation_mode", "keep_aspect_ratio_policy", "nearest_mode",
    "antialias", "cubic_coeff_a", "exclude_outside", "extrapolation_value",
];

/// One axis, before and after.
#[derive(Clone, Copy)]
struct Stretch {
    from: f32,
    to: f32,
    scale: f32,
}

/// Where a position of the output lies in the input.
type Locate = fn(f32, Stretch) -> f32;

const HALF_PIXEL: Locate = |x, it| (x + 0.5) / it.scale - 0.5;
const ASYMMETRIC: Locate = |x, it| x / it.scale;

fn locate(attributes: &Attributes) -> Result<Locate> {
    let choices: [(_, Locate); 6] = [
        ("half_pixel", HALF_PIXEL),
        ("half_pixel_symmetric", |x, it| {
            it.from / 2.0 * (1.0 - it.to / (it.scale * it.from)) + HALF_PIXEL(x, it)
        }),
        ("pytorch_half_pixel", |x, it| if it.to > 1.0 { HALF_PIXEL(x, it) } else { 0.0 }),
        (
            "align_corners",
            |x, it| if it.to > 1.0 { x * (it.from - 1.0) / (it.to - 1.0) } else { 0.0 },
        ),
        ("asymmetric", ASYMMETRIC),
        ("tf_half_pixel_for_nn", |x, it| (x + 0.5) / it.scale),
    ];
    attributes.choice("coordinate_transformation_mode", &choices)
}

type Nearest = fn(f32) -> f32;

/// A tie may have been rounded to either side.
fn is_tie(x: f32) -> bool {
    (x - x.floor() - 0.5).abs() <= 1e-6
}

fn nearest(attributes: &Attributes) -> Result<Nearest> {
    let choices: [(_, Nearest); 4] = [
        ("round_prefer_floor", |x| if is_tie(x) { x.floor() } else { x.round() }),
        ("round_prefer_ceil", |x| if is_tie(x) { x.ceil() } else { x.round() }),
        ("floor", f32::floor),
        ("ceil", f32::ceil),
    ];
    attributes.choice("nearest_mode", &choices)
}

pub fn preview(Preview { attributes, .. }: &Preview) -> Result {
    if is_linear(attributes)? {
        alignment(attributes).map(drop)
    } else {
        locate(attributes).and(nearest(attributes)).map(drop)
    }
}

fn is_linear(attributes: &Attributes) -> Result<bool> {
    attributes.choice("mode", &[("nearest", false), ("linear", true)])
}

/// With whether it is centred where a scale leaves a part of a position over.
fn alignment(attributes: &Attributes) -> Result<(Alignment, bool)> {
    let mut choices: Vec<_> = Alignment::ALL.iter().map(|&it| (it.name(), (it, false))).collect();
    choices.push(("half_pixel_symmetric", (Alignment::HalfPixel, true)));
    attributes.choice("coordinate_transformation_mode", &choices)
}

/// Resizes two axes at a time, which are made the last. Each of `changes` has an axis, its scale and its new extent.
fn linear(step: &mut Step, changes: &[(usize, f32, usize)]) -> Result<Value> {
    let (alignment, is_centred) =
        if step.opset < 11 { (Alignment::Asymmetric, false) } else { alignment(&step.attributes)? };
    if step.attributes.flag("antialias", false)? && changes.iter().any(|it| it.1 < 1.0) {
        refuse!("clops antialiases only pictures, in prepare");
    }
    let (info, input, steps) = (step.info(0)?, step.input(0)?, &mut *step.steps);
    let added = usize::from(info.rank() == 1);
    let mut shape = [&[1][..added], info.shape()].concat();
    let (mut value, last) = (steps.shaped(input, &shape)?, shape.len() - 1);
    for pair in changes.rchunks(2) {
        let axes = match *pair {
            [(down, ..), (across, ..)] => [across, down],
            _ if pair[0].0 + added == last => [last, last - 1],
            _ => [last, pair[0].0],
        };
        let lines = axes.map(|axis| {
            let Some(&(_, scale, to)) = pair.iter().find(|it| it.0 + added == axis) else {
                return [0.0, 1.0];
            };
            let from = std::mem::replace(&mut shape[axis], to);
            // A size gives its scale exactly.
            let scale = if scale == to as f32 / from as f32 {
                to as f64 / from as f64
            } else {
                scale.into()
            };
            let [start, step] = alignment.line(from, to, scale);
            [if is_centred { start + (from as f64 - to as f64 / scale) / 2.0 } else { start }, step]
        });
        let order: Vec<_> = (0..=last)
            .filter(|it| !axes.contains(it))
            .chain([axes[1], axes[0]])
            .map(|it| it as i32)
            .collect();
        let back: Vec<_> = (0..=last as i32)
            .filter_map(|axis| Some(order.iter().position(|&it| it == axis)? as i32))
            .collect();
        let turned = |steps: &mut Builder, value, order: &[i32]| {
            if order.is_sorted() { Ok(value) } else { steps.transpose(value, order) }
        };
        value = turned(steps, value, &order)?;
        value = steps.apply("resize", &[value], |it| {
            Resize::along(&it[0], axes.map(|it| shape[it]), lines)
        })?;
        value = turned(steps, value, &back)?;
    }
    steps.shaped(value, &shape[added..])
}

/// The scale and the new extent for each of `extents`.
fn targets(step: &Step, extents: &[usize]) -> Result<Vec<(f32, usize)>> {
    let scales =
        step.numbers(if step.opset < 11 { 1 } else { 2 })?.or(step.attributes.floats("scales")?);
    let (scales, sizes) =
        (scales.unwrap_or_default(), naturals(&step.list("sizes", 3)?.unwrap_or_default())?);
    if scales.len() + sizes.len() != extents.len() || (!scales.is_empty() && !sizes.is_empty()) {
        refuse!("it needs either a scale or a size for each of {} axes", extents.len());
    }
    if scales.iter().any(|scale: &f32| !scale.is_finite() || *scale <= 0.0) {
        refuse!("its scales must be above 0");
    }
    if sizes.is_empty() {
        return Ok(scales
            .iter()
            .zip(extents)
            .map(|(&scale, &it)| (scale, (scale * it as f32) as usize))
            .collect());
    }
    let ratios = sizes.iter().zip(extents).map(|(&size, &extent)| size as f32 / extent as f32);
    let policies = [
        ("stretch", None),
        ("not_larger", ratios.clone().reduce(f32::min)),
        ("not_smaller", ratios.clone().reduce(f32::max)),
    ];
    Ok(match step.attributes.choice("keep_aspect_ratio_policy", &policies)? {
        Some(scale) => {
            extents.iter().map(|&it| (scale, (scale * it as f32).round() as usize)).collect()
        }
        None => ratios.zip(sizes.iter().copied()).collect(),
    })
}

pub fn resize(step: &mut Step) -> Result<Value> {
    let (mut value, info) = (step.input(0)?, step.info(0)?);
    let axes = step.attributes.ints("axes")?.unwrap_or_else(|| (0..info.rank() as i64).collect());
    let axes = distinct_axes(axes, info.rank())?;
    let extents: Vec<_> = axes.iter().map(|&axis| info.shape()[axis]).collect();
    if is_linear(&step.attributes)? {
        let all =
            axes.iter().zip(targets(step, &extents)?).map(|(&axis, (scale, to))| (axis, scale, to));
        let mut changes: Vec<_> = all.filter(|it| it.1 != 1.0).collect();
        changes.sort_by_key(|it| it.0);
        return if changes.is_empty() { Ok(value) } else { linear(step, &changes) };
    }
    // Outer axes go last, as they then move whole rows.
    for ((&axis, &from), (scale, to)) in
        axes.iter().zip(&extents).zip(targets(step, &extents)?).rev()
    {
        if scale == 1.0 || (from, to) == (0, 0) {
            continue;
        }
        if from == 0 {
            refuse!("axis {axis} is empty, so it cannot grow");
        }
        let (locate, nearest) = match step.opset {
            ..11 => {
                (ASYMMETRIC, if scale < 1.0 { f32::ceil } else { f32::floor } as fn(f32) -> f32)
            }
            _ => (locate(&step.attributes)?, nearest(&step.attributes)?),
        };
        let stretch = Stretch { from: from as f32, to: to as f32, scale };
        let source =
            |x: usize| (nearest(locate(x as f32, stretch)) as i64).clamp(0, from as i64 - 1);
        step.steps.budget().reserve(to.saturating_mul(size_of::<i64>()))?;
        let mut sources = with_room(to)?;
        sources.extend((0..to).map(source));
        value = pick(step.steps, value, axis, &sources)?;
    }
    Ok(value)
}

/// Takes these positions of an axis. Repeating each alike is a broadcast, which needs no pass of its own.
fn pick(steps: &mut Builder, value: Value, axis: usize, sources: &[i64]) -> Result<Value> {
    let mut shape = steps.info(value)?.shape().to_vec();
    let factor = sources.len() / shape[axis];
    let is_whole = factor > 0 && factor * shape[axis] == sources.len() && shape.len() < MAX_RANK;
    if !is_whole || sources.iter().enumerate().any(|(x, &source)| source != (x / factor) as i64) {
        let indices = steps.constant(&[sources.len()], sources)?;
        return steps.gather(value, indices, axis as i32);
    }
    shape.insert(axis + 1, 1);
    let apart = steps.shaped(value, &shape)?;
    shape[axis + 1] = factor;
    let repeated = steps.broadcast(apart, &shape)?;
    shape.splice(axis..axis + 2, [sources.len()]);
    steps.shaped(repeated, &shape)
}
