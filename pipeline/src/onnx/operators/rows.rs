//! Which nodes need not wait for a length that depends on the data.
//!
//! The positions of such an axis are its **rows**. A node that treats each row by itself can run on all
//! that there is room for, and its result is in use for as many rows as its inputs are.

use super::movement;
use super::shapes::{self, product};
use crate::onnx::reason::{Result, naturals};
use crate::onnx::step::Step;

/// Where the first input that has rows has them.
#[derive(Clone, Copy)]
pub struct Rows {
    pub input: usize,
    pub axis: usize,
}

/// Gives the axis of the rows in the outputs, or `None` if the node must wait. All its rows have one count.
pub type Rule = fn(&Step, Rows) -> Result<Option<usize>>;

/// Where an axis ends up once `others` are removed, if it is not one of them.
fn without(axis: usize, others: &[usize]) -> Option<usize> {
    (!others.contains(&axis)).then(|| axis - others.iter().filter(|&&other| other < axis).count())
}

pub fn first_input(step: &Step, rows: Rows) -> Result<Option<usize>> {
    Ok((1..step.inputs.len()).all(|input| step.counted(input).is_none()).then_some(rows.axis))
}

pub fn elementwise(step: &Step, rows: Rows) -> Result<Option<usize>> {
    let (from_end, mut rank) = (step.info(rows.input)?.rank() - rows.axis, 0);
    for input in step.inputs.iter().flatten() {
        let info = step.steps.info(input.value)?;
        let own = info.rank().checked_sub(from_end);
        let lines_up = match input.counted {
            Some(counted) => own == Some(counted.axis),
            None => own.is_none_or(|axis| info.shape()[axis] == 1),
        };
        if !lines_up {
            return Ok(None);
        }
        rank = rank.max(info.rank());
    }
    Ok(Some(rank - from_end))
}

pub fn concat(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    let all_have_them =
        (0..step.inputs.len()).all(|it| step.counted(it).is_some_and(|it| it.axis == axis));
    Ok((all_have_them && step.axis(0)? != axis).then_some(axis))
}

pub fn split(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    Ok((step.axis(0)? != axis).then_some(axis))
}

pub fn slice(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    // Exporters write "all of it" as a range that ends at the largest number.
    let is_whole = |&(sliced, [start, end, by]): &(usize, [i64; 3])| {
        sliced != axis || (start == 0 && end >= i32::MAX.into() && by == 1)
    };
    Ok(movement::slice_ranges(step)?.iter().all(is_whole).then_some(axis))
}

pub fn transpose(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    Ok(movement::permutation(step)?.iter().position(|&from| from == axis))
}

pub fn squeeze(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    Ok(shapes::named_axes(step)?.and_then(|axes| without(axis, &axes)))
}

pub fn unsqueeze(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    let added = shapes::added_axes(step)?;
    Ok((0..).filter(|place| !added.contains(place)).nth(axis))
}

/// The rows must become the axis whose extent is left open, and be neither split nor merged.
pub fn reshape(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    let (info, wanted) = (step.info(0)?, step.required_list("shape", 1)?);
    let are_as_many =
        |wanted: &[i64], own| naturals(wanted).is_ok_and(|it| product(&it) == product(own));
    Ok(wanted.iter().position(|&extent| extent == -1).filter(|&open| {
        !info.is_empty()
            && are_as_many(&wanted[..open], &info.shape()[..axis])
            && are_as_many(&wanted[open + 1..], &info.shape()[axis + 1..])
    }))
}

pub fn gather(step: &Step, rows: Rows) -> Result<Option<usize>> {
    let (along, added) = (step.axis(0)?, step.info(1)?.rank());
    Ok(match rows.input {
        1 => Some(along + rows.axis),
        _ if step.counted(1).is_some() || rows.axis == along => None,
        _ => Some(if rows.axis < along { rows.axis } else { rows.axis + added - 1 }),
    })
}

pub fn gather_nd(step: &Step, rows: Rows) -> Result<Option<usize>> {
    let are_tuples = rows.input == 1 && rows.axis + 1 < step.info(1)?.rank();
    Ok((are_tuples && step.attributes.int_or("batch_dims", 0)? == 0).then_some(rows.axis))
}

pub fn matmul(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    let (left, right) = (step.info(0)?.rank(), step.info(1)?.rank());
    Ok((step.counted(1).is_none() && axis + 2 == left).then(|| left.max(right) - 2))
}

fn reduced(step: &Step, axis: usize, axes: &[usize]) -> Result<Option<usize>> {
    let keeps_axes = step.attributes.flag("keepdims", true)?;
    Ok(without(axis, axes).map(|moved| if keeps_axes { axis } else { moved }))
}

pub fn reduce(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    let axes = shapes::reduced_axes(step)?;
    if axes.is_empty() { Ok(None) } else { reduced(step, axis, &axes) }
}

pub fn arg_reduce(step: &Step, Rows { axis, .. }: Rows) -> Result<Option<usize>> {
    reduced(step, axis, &[step.axis(0)?])
}
