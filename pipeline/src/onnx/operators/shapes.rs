//! The operators that read a shape, or give the same elements another.

use crate::Value;
use crate::onnx::reason::{Result, natural};
use crate::onnx::step::Step;
use clops_core::plan::{distinct_axes, resolve_axis};

/// A product that overflows makes a shape that is refused.
pub fn product(extents: &[usize]) -> usize {
    extents.iter().fold(1, |all, &extent| all.saturating_mul(extent))
}

pub fn shape(step: &mut Step) -> Result<Value> {
    let (info, attributes) = (step.info(0)?, &step.attributes);
    let rank = info.rank() as i64;
    let clamped = |axis: i64| (if axis < 0 { axis + rank } else { axis }).clamp(0, rank) as usize;
    let (start, end) =
        (clamped(attributes.int_or("start", 0)?), clamped(attributes.int_or("end", rank)?));
    let extents: Vec<_> = info.shape()[start..end.max(start)].iter().map(|&it| it as i64).collect();
    step.steps.constant(&[extents.len()], &extents)
}

pub fn size(step: &mut Step) -> Result<Value> {
    step.steps.constant(&[], &[step.info(0)?.len() as i64])
}

pub fn reshape(step: &mut Step) -> Result<Value> {
    let (info, wanted) = (step.info(0)?, step.required_list("shape", 1)?);
    let (copies, open) =
        (!step.attributes.flag("allowzero", false)?, wanted.iter().position(|&it| it == -1));
    let extent = |(axis, &extent)| match extent {
        _ if Some(axis) == open => Ok(1),
        0 if copies => Ok(info.shape()[resolve_axis(axis as i64, info.rank())?]),
        _ => natural(extent),
    };
    let mut shape = wanted.iter().enumerate().map(extent).collect::<Result<Vec<_>>>()?;
    if let Some(open) = open {
        match product(&shape) {
            rest if rest > 0 && info.len() % rest == 0 => shape[open] = info.len() / rest,
            _ => refuse!("{info} cannot take the shape {wanted:?}"),
        }
    }
    step.steps.shaped(step.input(0)?, &shape)
}

pub fn flatten(step: &mut Step) -> Result<Value> {
    let info = step.info(0)?;
    let is_past_the_last = step.attributes.int_or("axis", 1)? == info.rank() as i64;
    let (outer, inner) =
        info.shape().split_at(if is_past_the_last { info.rank() } else { step.axis(1)? });
    step.steps.shaped(step.input(0)?, &[product(outer), product(inner)])
}

/// The axes that a reduction names. With none it takes all, unless it is to do nothing.
pub fn reduced_axes(step: &Step) -> Result<Vec<usize>> {
    Ok(distinct_axes(step.list("axes", 1)?.unwrap_or_default(), step.info(0)?.rank())?.to_vec())
}

/// The axes that a `Squeeze` names. An empty list is as good as none.
pub fn named_axes(step: &Step) -> Result<Option<Vec<usize>>> {
    let (axes, rank) =
        (step.list("axes", 1)?.filter(|axes| !axes.is_empty()), step.info(0)?.rank());
    // ONNX Runtime lets an axis be named twice.
    let resolved = axes.map(|axes| {
        axes.iter().map(|&axis| resolve_axis(axis, rank)).collect::<Result<Vec<_>, _>>()
    });
    Ok(resolved.transpose()?.map(|axes| (0..rank).filter(|axis| axes.contains(axis)).collect()))
}

pub fn squeeze(step: &mut Step) -> Result<Value> {
    let (info, named, mut shape) = (step.info(0)?, named_axes(step)?, Vec::new());
    for (axis, &extent) in info.shape().iter().enumerate() {
        match named.as_ref().map_or(extent == 1, |axes| axes.contains(&axis)) {
            true if extent != 1 => refuse!("axis {axis} has extent {extent}, and must have 1"),
            true => {}
            false => shape.push(extent),
        }
    }
    step.steps.shaped(step.input(0)?, &shape)
}

/// The axes of its output that an `Unsqueeze` adds, in order.
pub fn added_axes(step: &Step) -> Result<Vec<usize>> {
    let axes = step.required_list("axes", 1)?;
    let (rank, limit) = (step.info(0)?.rank() + axes.len(), crate::graph::MAX_RANK);
    if rank > limit {
        Err(clops_core::Error::RankLimit { rank, limit })?;
    }
    let mut added = distinct_axes(axes, rank)?.to_vec();
    added.sort_unstable();
    Ok(added)
}

pub fn unsqueeze(step: &mut Step) -> Result<Value> {
    let mut shape = step.info(0)?.shape().to_vec();
    added_axes(step)?.into_iter().for_each(|axis| shape.insert(axis, 1));
    step.steps.shaped(step.input(0)?, &shape)
}
