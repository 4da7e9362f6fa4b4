//! Working back from the outputs, a group starts with a value that must be stored, and takes in the
//! steps before it for as long as one pass can hold them. What it then reads must be stored in turn.

use super::trace::{Obstacle, trace};
use super::{loops, pieces, table};
use crate::graph::{Kind, Node, used};
use crate::pass::{Pass, Slot};
use alloc::collections::BinaryHeap;
use alloc::sync::Arc;
use alloc::{vec, vec::Vec};
use clops_core::plan::{Fusion, Others};

/// The most steps that are tried for one pass. It keeps building linear in the number of steps.
const MOST_TRIED: usize = 64;

/// A group that is too large may fit again once it takes in a step that two of its reads share.
const PATIENCE: usize = 8;

/// How a node can share a pass.
enum Role {
    Alone,
    /// It only finds other places in memory, so any number of passes may repeat it.
    View,
    Work,
}

fn role(nodes: &[Node], node: &Node) -> Role {
    let is_empty =
        node.info.is_empty() || node.inputs.iter().any(|&input| nodes[input].info.is_empty());
    match &node.kind {
        Kind::Reshape => Role::View,
        Kind::Operator(op, _) if !is_empty => match op.fusion() {
            Fusion::View { axes, .. } if axes.iter().all(|axis| axis.inside.is_none()) => {
                Role::View
            }
            // A table that may change is no constant of a pass, and such scales must be checked in each run.
            Fusion::Formula(formula)
                if formula.others != Others::Broadcast
                    && nodes[node.inputs[1]].constant().is_none() =>
            {
                Role::Alone
            }
            Fusion::View { .. } | Fusion::Formula(_) | Fusion::Joined { .. } => Role::Work,
            Fusion::Alone | Fusion::InPlace => Role::Alone,
        },
        _ => Role::Alone,
    }
}

/// The passes that compute `outputs`, in order.
pub(crate) fn passes(nodes: &[Node], outputs: &[usize]) -> Vec<Pass> {
    let (is_used, mut readers) = (used(nodes, outputs), vec![Vec::new(); nodes.len()]);
    for (number, node) in nodes.iter().enumerate().filter(|it| is_used[it.0]) {
        node.inputs.iter().for_each(|&input| readers[input].push(number));
    }
    let mut is_stored = vec![false; nodes.len()];
    outputs.iter().for_each(|&output| is_stored[output] = true);
    let mut passes = Vec::new();
    for (root, node) in nodes.iter().enumerate().rev() {
        if !is_stored[root] {
            continue;
        }
        let first = node.siblings(root).start;
        if first < root {
            is_stored[first] = true;
            continue;
        }
        let pass = fuse(nodes, root, &readers, &is_stored).or_else(|| alone(node, root));
        let pass =
            pass.map(|pass| Pass { count: node.runs_by.map(|it| Slot::of(it.node)), ..pass });
        pass.iter()
            .flat_map(|pass| pass.reads.iter().chain(&pass.count))
            .for_each(|read| is_stored[read.stored] = true);
        passes.extend(pass);
    }
    passes.reverse();
    passes
}

/// The step of node `number` by itself, if it is an operator's.
fn alone(node: &Node, number: usize) -> Option<Pass> {
    let Kind::Operator(op, _) = &node.kind else { return None };
    let reads = node.inputs.iter().copied().map(Slot::of).collect();
    let writes = node.siblings(number).map(Slot::of).collect();
    Some(Pass { op: op.clone(), reads, writes, names: Vec::from_iter(node.name), count: None })
}

/// The largest pass found that ends with `root`, unless that is better run by its own operator.
fn fuse(nodes: &[Node], root: usize, readers: &[Vec<usize>], is_stored: &[bool]) -> Option<Pass> {
    let (mut members, mut best) = (Vec::new(), None);
    let whole = loops::all_of(nodes[root].info.shape());
    // Later nodes come first, so a node's readers are settled before it is.
    let (mut candidates, mut misses, mut previous) = (BinaryHeap::from([root]), 0, None);
    for _ in 0..MOST_TRIED {
        let may_join = |&candidate: &usize| {
            let is_private = || readers[candidate].iter().all(|reader| members.contains(reader));
            previous.replace(candidate) != Some(candidate)
                && match role(nodes, &nodes[candidate]) {
                    Role::Alone => false,
                    _ if candidate == root => true,
                    Role::View => !is_stored[candidate],
                    Role::Work => !is_stored[candidate] && is_private(),
                }
        };
        let Some(candidate) = core::iter::from_fn(|| candidates.pop()).find(may_join) else {
            break;
        };
        members.push(candidate);
        match trace(nodes, &members, &whole, None) {
            Ok(fused) => (best, misses) = (Some((fused, members.len())), 0),
            Err(Obstacle::Limit) if misses < PATIENCE => misses += 1,
            Err(Obstacle::Limit) => break,
            Err(_) => {
                members.pop();
                continue;
            }
        }
        candidates.extend(&nodes[candidate].inputs);
    }
    let (mut fused, len) = best?;
    // An operator has faster ways for itself, but it would read a scalar as a tensor.
    let is_formula = matches!(nodes[root].fusion(), Some(Fusion::Formula(_)));
    // A view may also have settings that only its configured extents fit.
    fused.is_screened = nodes[root].runs_by.is_some_and(|it| it.unused == 0);
    let gains = len > 1
        || fused.is_screened
        || (nodes[root].runs_by.is_some()
            && matches!(nodes[root].fusion(), Some(Fusion::View { .. })))
        || matches!(nodes[root].kind, Kind::Reshape)
        || (is_formula && nodes[root].inputs.len() > 1);
    members.truncate(len);
    gains.then(|| {
        fused.pieces = pieces::pieces(nodes, &members, &fused);
        let reads = fused.reads.iter().map(|(slot, _)| slot.clone()).collect();
        let names = members.iter().rev().filter_map(|&member| nodes[member].name).collect();
        Pass {
            op: Arc::new(table::tabulated(fused)),
            reads,
            writes: vec![Slot::of(root)],
            names,
            count: None,
        }
    })
}
