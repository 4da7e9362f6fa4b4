//! Goes through some steps in order, and copies those whose inputs have been replaced.

use crate::Builder;
use crate::graph::{Kind, Node, Value, used};
use alloc::vec::Vec;
use core::ops::Range;

/// `replace` gets the first node of each step, and what now stands for each earlier node. It may give a node for each
/// of the step's outputs. Returns what stands for each node in the end.
pub fn rewrite(
    steps: &mut Builder,
    outputs: &[usize],
    mut replace: impl FnMut(&mut Builder, usize, &[usize]) -> Option<Vec<usize>>,
) -> Vec<usize> {
    let is_used = used(&steps.nodes, outputs);
    let mut now: Vec<_> = (0..steps.nodes.len()).collect();
    for number in (0..now.len()).filter(|&number| is_used[number]) {
        let (node, first_new) = (&steps.nodes[number], steps.nodes.len());
        let (siblings, step) = (node.siblings(number), node.step);
        if is_used[siblings.start..number].contains(&true) {
            continue;
        }
        let inputs: Vec<_> = node.inputs.iter().map(|&input| now[input]).collect();
        let is_changed = inputs != node.inputs;
        // What is added counts towards no limit, and is blamed on the step that it serves.
        steps.steps = 0;
        match replace(steps, siblings.start, &now) {
            Some(new) => now[siblings].copy_from_slice(&new),
            None if is_changed => {
                let copies = steps.repeat(siblings.start, &inputs);
                siblings.zip(copies).for_each(|(own, copy)| now[own] = copy);
            }
            None => {}
        }
        steps.nodes[first_new..].iter_mut().for_each(|node| node.step = step);
    }
    now
}

impl Builder {
    pub(super) fn value(&self, node: usize) -> Value {
        Value { builder: self.id, node }
    }

    /// Adds the computed step of node `first` again, on other inputs of the same shapes.
    pub(super) fn repeat(&mut self, first: usize, inputs: &[usize]) -> Range<usize> {
        let start = self.nodes.len();
        for number in self.nodes[first].siblings(first) {
            let node = &self.nodes[number];
            let kind = match &node.kind {
                Kind::Operator(op, output) => Kind::Operator(op.clone(), *output),
                _ => Kind::Reshape,
            };
            let copy = Node { kind, inputs: inputs.into(), info: node.info.clone(), ..*node };
            self.nodes.push(copy);
        }
        start..self.nodes.len()
    }
}
