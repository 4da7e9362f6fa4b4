//! Has the steps after a selector do only the rows that are in use.
//!
//! A selector's unused rows are all alike, and stay so through steps that treat each row alone. So those steps do
//! one unused row too, and whatever needs all of their room gets that row repeated.

use super::operators::{FillUnused, Pick, Screen};
use super::rewrite::rewrite;
use super::rows::inputs_rows;
use super::selections::threshold;
use crate::graph::{Count, CountedAxis, Kind, Node, used};
use crate::{Builder, Reordering};
use alloc::collections::BTreeMap;
use alloc::{vec, vec::Vec};
use clops_core::plan::Fusion;
use clops_core::{Gather, MatMul};

/// Steps on fewer elements than this take less time than a further pass.
const LEAST_WORK: usize = 4096;

/// What one count would save and cost.
#[derive(Default)]
struct Balance {
    /// Whether it counts a screen's list, whose unused rows nothing may read.
    is_screened: bool,
    /// The elements that are computed by it, and those whose room must then be filled.
    work: usize,
    filled: usize,
}

/// How a step would follow a count.
#[derive(Clone, Default)]
struct Following {
    axis: Option<CountedAxis>,
    /// The count that its inputs have, and which of them have it.
    by: Option<(usize, Vec<bool>)>,
    is_needed_whole: bool,
}

/// Returns what stands for the `outputs`, unless some step would read a row that a screen left out.
pub fn follow(steps: &mut Builder, outputs: &[usize], leaves_room: bool) -> Option<Vec<usize>> {
    let (mut all, balances) = survey(&steps.nodes, outputs, leaves_room)?;
    let pays = |count: usize| {
        let Balance { is_screened, work, filled } = balances[&count];
        is_screened
            || work >= filled.saturating_mul(2).saturating_add(LEAST_WORK)
            || steps.reordering == Reordering::Always
    };
    for it in &mut all {
        it.axis.take_if(|axis| !pays(axis.count));
        it.by.take_if(|by| !pays(by.0));
    }

    // For each node, what stands for it in all its room.
    let mut filled = BTreeMap::new();
    let now = rewrite(steps, outputs, |steps, first, now| {
        let (siblings, by) = (steps.nodes[first].siblings(first), &all[first].by);
        let inputs = steps.nodes[first].inputs.iter().enumerate().map(|(number, input)| match by {
            Some((_, follows)) if follows[number] => now[*input],
            _ => *filled.get(input).unwrap_or(&now[*input]),
        });
        let inputs: Vec<_> = inputs.collect();
        if by.is_none() && all[first].axis.is_none() && inputs == steps.nodes[first].inputs {
            return None;
        }
        let copies = steps.repeat(first, &inputs);
        let moved =
            |count: usize| if count > first { copies.start + count - first } else { now[count] };
        let count_of =
            |count| Count { node: moved(count), unused: (!balances[&count].is_screened).into() };
        let is_selector = copies.len() > 1;
        for (own, copy) in siblings.clone().zip(copies.clone()) {
            let (node, axis) = (&mut steps.nodes[copy], all[own].axis);
            node.runs_by = by.as_ref().map(|by| count_of(by.0));
            node.counted = axis.map(|it| CountedAxis { count: moved(it.count), ..it });
            if let Kind::Operator(op, _) = &mut node.kind
                && is_selector
                && all[first].axis.is_some()
                && all[siblings.clone()].iter().all(|it| it.axis.is_none() || !it.is_needed_whole)
            {
                let mut lazy = op.boxed();
                lazy.leave_room();
                *op = lazy.into();
            }
            if let Some(CountedAxis { count, axis }) =
                axis.filter(|_| all[own].is_needed_whole && !is_selector)
            {
                let (value, follows) = (steps.value(copy), steps.nodes[own].follows);
                let whole = steps
                    .apply("fill_unused", &[value], |it| FillUnused::new(&it[0], axis))
                    .ok()?
                    .node;
                (steps.nodes[whole].follows, steps.nodes[whole].runs_by) =
                    (follows, Some(count_of(count)));
                filled.insert(own, whole);
            }
        }
        Some(copies.collect())
    });
    Some(
        outputs
            .iter()
            .map(|output| *filled.get(output).filter(|_| !leaves_room).unwrap_or(&now[*output]))
            .collect(),
    )
}

fn survey(
    nodes: &[Node],
    outputs: &[usize],
    leaves_room: bool,
) -> Option<(Vec<Following>, BTreeMap<usize, Balance>)> {
    let (mut all, mut balances) =
        (vec![Following::default(); nodes.len()], BTreeMap::<_, Balance>::new());
    let is_used = used(nodes, outputs);
    for (number, node) in nodes.iter().enumerate() {
        let siblings = node.siblings(number);
        if !is_used[siblings.clone()].contains(&true) {
            continue;
        }
        let axes: Vec<_> = node.inputs.iter().map(|&input| all[input].axis).collect();
        let is_screened = |it: &CountedAxis| balances[&it.count].is_screened;
        let (mut axis, mut by) = match threshold(node) {
            Some(threshold)
                if axes.iter().zip(threshold.axes).all(|(own, axis)| {
                    own.is_some_and(|it| is_screened(&it) && it.axis == axis)
                }) =>
            {
                (None, axes[0].map(|it| (it.count, vec![true; axes.len()])))
            }
            _ => carried(nodes, node, &axes)
                .map_or((None, None), |(it, follows)| (Some(it), Some((it.count, follows)))),
        };
        for (place, &input) in node.inputs.iter().enumerate() {
            match axes[place] {
                _ if by.as_ref().is_some_and(|by| by.1[place]) => {}
                // A gather from the list itself takes only places that are in use.
                Some(it) if is_screened(&it) => node
                    .operator::<Gather>()
                    .filter(|_| place == 0 && nodes[input].siblings(input).contains(&it.count))
                    .map(drop)?,
                _ => all[input].is_needed_whole = true,
            }
        }
        if let Kind::Operator(op, output) = &node.kind
            && let Some(counted) =
                op.counted().filter(|it| *output < it.count && node.info.shape()[it.axis] > 1)
        {
            let count = siblings.start + counted.count;
            balances.entry(count).or_default().is_screened =
                nodes[node.inputs[0]].operator::<Screen>().is_some();
            axis = Some(CountedAxis { count, axis: counted.axis });
        }
        let is_free = matches!(node.fusion(), None | Some(Fusion::View { .. }));
        if let Some(balance) = axis.and_then(|it| balances.get_mut(&it.count)).filter(|_| !is_free)
        {
            balance.work = balance.work.saturating_add(node.info.len());
        }
        all[number] = Following { axis, by: by.take(), is_needed_whole: false };
    }
    outputs.iter().for_each(|&output| all[output].is_needed_whole |= !leaves_room);
    for (it, node) in all.iter().zip(nodes).filter(|(it, _)| it.is_needed_whole) {
        if let Some(balance) = it.axis.and_then(|it| balances.get_mut(&it.count)) {
            balance.filled = balance.filled.saturating_add(node.info.len());
        }
    }
    Some((all, balances))
}

/// Where a step has the rows that its inputs have on `axes`, and which of its inputs it takes those from.
fn carried(
    nodes: &[Node],
    node: &Node,
    axes: &[Option<CountedAxis>],
) -> Option<(CountedAxis, Vec<bool>)> {
    let is_alone =
        matches!(node.fusion(), Some(Fusion::Alone)) && node.operator::<MatMul>().is_none();
    let (Kind::Operator(op, _), true) = (&node.kind, axes.len() > 1 && is_alone) else {
        let count = axes.iter().flatten().next()?.count;
        return (0..node.info.rank()).filter(|&axis| node.info.shape()[axis] > 1).find_map(
            |axis| {
                let along = inputs_rows(nodes, node, &[axis])?;
                let follows = along.iter().zip(axes).map(|(along, own)| match along[..] {
                    [None] => Some(false),
                    [Some(axis)] => (*own == Some(CountedAxis { count, axis })).then_some(true),
                    _ => None,
                });
                let follows =
                    follows.collect::<Option<Vec<_>>>().filter(|it| it.contains(&true))?;
                Some((CountedAxis { count, axis }, follows))
            },
        );
    };
    // The rows of a gather or a pick are those of its indices.
    let pick = node.operator::<Pick>();
    let indices = usize::from(pick.is_none());
    let CountedAxis { count, axis } = axes[indices]?;
    let axis = pick.map(Pick::axis).or(op.kept_axis(axis))?;
    let is_alone = axes.iter().flatten().filter(|it| it.count == count).count() == 1;
    is_alone
        .then(|| (CountedAxis { count, axis }, (0..axes.len()).map(|it| it == indices).collect()))
}
