//! Finds the nodes between a cut's inputs and its outputs.

use super::graph::{Graph, Origin};
use super::reason::Result;
use std::sync::Arc;

/// Tensors and nodes are named by their numbers in the graph.
pub struct Walk {
    pub graph: Arc<Graph>,
    /// The `named` ones, and then the model's own that are needed too.
    pub inputs: Vec<usize>,
    pub named: usize,
    pub outputs: Vec<usize>,
    /// Each comes after those that it reads from.
    pub nodes: Vec<usize>,
    pub is_input: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    Begun,
    Done,
}

impl Walk {
    pub fn new(graph: Arc<Graph>, mut inputs: Vec<usize>, outputs: Vec<usize>) -> Result<Self> {
        let (mut is_input, named) = (vec![false; graph.tensors.len()], inputs.len());
        for &input in &inputs {
            if std::mem::replace(&mut is_input[input], true) {
                refuse!("{:?} is named twice as an input", graph.name(input));
            }
        }
        let (mut visits, mut nodes) = (vec![Visit::NotYet; graph.nodes.len()], Vec::new());
        let mut is_reached = vec![false; graph.tensors.len()];
        // A tensor is met twice: on the way back from the outputs, and once its node's inputs are done.
        let mut waiting: Vec<_> = outputs.iter().rev().map(|&output| (output, false)).collect();
        while let Some((tensor, is_ready)) = waiting.pop() {
            match graph.tensors[tensor].origin {
                _ if is_input[tensor] => {}
                Origin::Nowhere => {
                    refuse!("nothing in the model gives the tensor {:?}", graph.name(tensor))
                }
                Origin::Node(node) if is_ready => {
                    visits[node] = Visit::Done;
                    nodes.push(node);
                }
                Origin::Node(node) if visits[node] == Visit::Begun => {
                    refuse!("the graph has a cycle through {:?}", graph.name(tensor))
                }
                Origin::Node(node) if visits[node] == Visit::NotYet => {
                    visits[node] = Visit::Begun;
                    waiting.push((tensor, true));
                    waiting.extend(
                        graph.nodes[node].inputs.iter().rev().flatten().map(|&it| (it, false)),
                    );
                }
                _ => is_reached[tensor] = true,
            }
        }
        inputs.extend(graph.inputs.iter().filter(|&&input| is_reached[input]));
        inputs.iter().for_each(|&input| is_input[input] = true);
        Ok(Self { graph, inputs, named, outputs, nodes, is_input })
    }

    /// The node of the cut that computes a tensor.
    pub fn producer(&self, tensor: usize) -> Option<usize> {
        match self.graph.tensors[tensor].origin {
            Origin::Node(node) if !self.is_input[tensor] => Some(node),
            _ => None,
        }
    }

    /// A flag for each tensor, which is set for `tensors`.
    pub fn flags(&self, tensors: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut flags = vec![false; self.graph.tensors.len()];
        tensors.into_iter().for_each(|tensor| flags[tensor] = true);
        flags
    }

    /// The outputs of a node that the cut takes from it.
    pub fn computed_by(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        self.graph.nodes[node].writes().filter(|&tensor| !self.is_input[tensor])
    }

    /// `tensors`, and all that depend on them.
    pub fn downstream(&self, tensors: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut flags = self.flags(tensors);
        for &node in &self.nodes {
            if self.graph.nodes[node].reads().any(|tensor| flags[tensor]) {
                self.computed_by(node).for_each(|tensor| flags[tensor] = true);
            }
        }
        flags
    }

    /// `tensors`, and all that they depend on by way of the tensors that `is_followed`.
    pub fn upstream(
        &self,
        tensors: impl IntoIterator<Item = usize>,
        is_followed: impl Fn(usize) -> bool,
    ) -> Vec<bool> {
        let mut flags = self.flags(tensors);
        for &node in self.nodes.iter().rev() {
            if self.computed_by(node).any(|tensor| flags[tensor] && is_followed(tensor)) {
                self.graph.nodes[node].reads().for_each(|tensor| flags[tensor] = true);
            }
        }
        flags
    }
}
