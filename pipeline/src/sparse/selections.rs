//! Moves thresholds and gathers ahead of the steps that make what they select from.

use super::mosaic::by_rows;
use super::operators::Screen;
use super::picking::{Picker, Rows};
use super::rewrite::rewrite;
use super::sources;
use crate::error::with_room;
use crate::graph::{Kind, Node};
use crate::{Builder, Reordering, Value};
use alloc::{vec, vec::Vec};
use clops_core::plan::{Positions, Threshold, dense};
use clops_core::{AxisRange, DType, Function, Gather, NonZero, View};

/// The few passes that reordering adds are repaid if it spares so many elements, and so many for each row.
const LEAST_SPARED: usize = 16 << 10;
const LEAST_FOR_A_ROW: usize = 16;

/// A list of all the rows is a constant.
const MOST_ROWS: usize = 1 << 24;

/// Returns what stands for the `outputs`.
pub fn move_ahead(steps: &mut Builder, outputs: &[usize]) -> Vec<usize> {
    let mut is_whole = vec![false; steps.nodes.len()];
    outputs.iter().for_each(|&output| is_whole[output] = true);
    for (number, node) in steps.nodes.iter().enumerate().rev() {
        let selected = match node.operator::<Gather>() {
            _ if !is_whole[number] => continue,
            Some(_) => usize::from(is_worth_picking(steps, node)),
            None => threshold(node).map_or(0, |_| node.inputs.len()),
        };
        node.inputs[selected..].iter().for_each(|&input| is_whole[input] = true);
    }
    let mut previous = is_whole.len();
    let now = rewrite(steps, outputs, |steps, node, now| {
        // What was added for the step before is whole if that step's value is.
        is_whole.resize(steps.nodes.len(), is_whole[..now.len()].get(previous) == Some(&true));
        previous = node;
        let inputs: Vec<_> =
            steps.nodes[node].inputs.iter().map(|&it| steps.value(now[it])).collect();
        let is_whole = |node: usize| is_whole.get(node) == Some(&true);
        let values = match threshold(&steps.nodes[node]) {
            Some(threshold) => screened(steps, &is_whole, node, &inputs, &threshold)?,
            None => vec![gathered(steps, &is_whole, node, &inputs)?],
        };
        Some(values.iter().map(|value| value.node).collect())
    });
    outputs.iter().map(|&output| now[output]).collect()
}

pub fn threshold(node: &Node) -> Option<Threshold> {
    if let Kind::Operator(op, _) = &node.kind { op.threshold() } else { None }
}

fn pays(picker: &Picker, rows: usize) -> bool {
    picker.spared >= LEAST_SPARED.max(LEAST_FOR_A_ROW * rows)
        || picker.steps.reordering == Reordering::Always
}

/// A selector on just the rows that may pass its threshold, in their order.
fn screened(
    steps: &mut Builder,
    is_whole: &dyn Fn(usize) -> bool,
    selector: usize,
    inputs: &[Value],
    Threshold { axes, input, scores, least, positions }: &Threshold,
) -> Option<Vec<Value>> {
    let mut shape = steps.info(inputs[*input]).ok()?.shape().to_vec();
    let (axis, rows) = (axes[*input], shape[axes[*input]]);
    if !(2..=MOST_ROWS).contains(&rows)
        || inputs.iter().any(|it| steps.nodes[it.node].info.is_empty())
    {
        return None;
    }
    let mut parts = sources::of_threshold(&steps.nodes, inputs[*input].node, *least);
    if let Some((across, range)) = scores {
        parts = parts.iter().filter_map(|part| part.within(*across, range.clone())).collect();
        shape[*across] = range.len();
    }
    let parts = by_rows(parts, &shape, &[axis], false)?;
    let (screen, sources) = Screen::new(&steps.nodes, parts.clone(), rows)?;
    let sources: Vec<_> = sources.into_iter().map(|node| steps.value(node)).collect();
    let marks = steps.apply("screen", &sources, |_| Ok(screen)).ok()?;
    let [list, _, _] =
        steps.select("list", &[marks], |it| NonZero::new(&it[0], rows, DType::I32)).ok()?;
    if steps.nodes[list.node].constant().is_some() {
        return None;
    }

    let mut picker = Picker::new(steps, is_whole, list);
    picker.screened = parts;
    let picked = inputs
        .iter()
        .zip(axes)
        .map(|(it, &axis)| picker.pick(Rows { node: it.node, axes: vec![axis], first: 0 }));
    let picked = picked.collect::<Option<Vec<_>>>().filter(|_| pays(&picker, rows))?;
    let mut results = steps.refitted(selector, &picked)?;
    match *positions {
        Some(Positions::Elements(output)) => {
            results[output] = unlisted(steps, results[output], list).ok()?
        }
        Some(Positions::LastColumn(output)) => {
            let [others, last] = [(0, -1), (-1, i64::MAX)]
                .map(|it| steps.slice(results[output], &[AxisRange::new(-1, it.0, it.1)]));
            let last = unlisted(steps, last.ok()?, list).ok()?;
            results[output] = steps.concat(&[others.ok()?, last], -1).ok()?;
        }
        None => {}
    }
    Some(results)
}

/// What some `places` in the list hold. An unused one stays as it is.
fn unlisted(steps: &mut Builder, places: Value, list: Value) -> Result<Value, crate::Error> {
    let (info, found) = (steps.info(places)?.clone(), steps.gather(list, places, 0)?);
    let (found, zero) = (steps.shaped(found, info.shape())?, steps.scalar(0, info.dtype())?);
    let (found, is_unused) =
        (steps.typed(found, info.dtype())?, steps.call(Function::Less, &[places, zero])?);
    steps.call(Function::Where, &[is_unused, places, found])
}

/// A gather takes few of the rows, or has indices from a selector, of which few are likely to be in use.
fn is_worth_picking(steps: &Builder, gather: &Node) -> bool {
    let [data, indices] = [0, 1].map(|input| &steps.nodes[gather.inputs[input]]);
    let rows = gather.operator().map_or(0, |op: &Gather| data.info.shape()[op.axis()]);
    let most = if indices.is_selected || steps.reordering == Reordering::Always {
        4 * rows
    } else {
        rows / 2
    };
    data.is_computed()
        && !gather.info.is_empty()
        && (2..=MOST_ROWS).contains(&rows)
        && indices.info.len() <= most
}

/// A gather that computes just the rows that it takes.
fn gathered(
    steps: &mut Builder,
    is_whole: &dyn Fn(usize) -> bool,
    gather: usize,
    inputs: &[Value],
) -> Option<Value> {
    let (node, &[data, indices]) = (&steps.nodes[gather], inputs) else { return None };
    let (axis, output) = (node.operator::<Gather>()?.axis(), node.info.clone());
    if !is_worth_picking(steps, node) || is_whole(data.node) {
        return None;
    }
    // The gather itself checks the indices. It makes each the number of its row from 1, or else 0.
    let (rows, rank) = steps.info(data).map(|it| (it.shape()[axis], it.rank())).ok()?;
    let mut numbers = with_room(rows).ok()?;
    numbers.extend(1..=rows as i32);
    let (numbers, capacity) =
        (steps.constant(&[rows], &numbers).ok()?, steps.info(indices).ok()?.len());
    let (op, indices) = (
        steps.nodes[gather].operator::<Gather>()?.clone(),
        steps.shaped(indices, &[capacity, 1]).ok()?,
    );
    let list = steps.apply("gather", &[numbers, indices], |it| op.like(&it[0], &it[1], 0)).ok()?;

    let mut picker = Picker::new(steps, is_whole, list);
    let picked = picker
        .pick(Rows { node: data.node, axes: vec![axis], first: 1 })
        .filter(|_| pays(&picker, 0))?;
    let (list, none) = (picker.list_along(axis, rank)?, steps.constant(&[], &[0]).ok()?);
    let zero = [output.quant().map_or(0, |quant| quant.zero_point() as u8); 8];
    let zero = steps.constant_from(View::from_bytes(&dense(&output, &[]).ok()?, &zero)).ok()?;
    let is_used = steps.call(Function::Greater, &[list, none]).ok()?;
    let result = steps.call(Function::Where, &[is_used, picked, zero]).ok()?;
    steps.shaped(result, output.shape()).ok()
}
