use super::error::Error;
use super::graph::Node;
use super::input::Input;
use super::refusal::Refusal;
use super::section::{Rest, Section};
use super::translate::{Translator, preview};
use super::walk::Walk;
use crate::Pipeline;
use crate::budget::Budget;
use std::fmt;
use std::sync::Arc;

/// The nodes between some of a model's tensors. Build it once for each set of shapes.
#[derive(Clone)]
pub struct Cut {
    pub(super) all: Rest,
    inputs: Vec<String>,
    outputs: Vec<String>,
    decide_shapes: Vec<bool>,
}

/// For each tensor, whether its elements reach a setting.
fn deciding(walk: &Walk) -> Vec<bool> {
    let mut decides = walk.flags([]);
    for &node in walk.nodes.iter().rev() {
        let (Ok(entry), Node { inputs, branches, .. }) =
            (preview(walk, node), &walk.graph.nodes[node])
        else {
            continue;
        };
        // What the branches of an If read follows its condition.
        let mut in_branch = vec![false];
        for graph in branches {
            let inner = Walk::new(graph.clone(), graph.inputs.clone(), graph.outputs.clone());
            let inner = inner.ok().map(|walk| deciding(&walk));
            in_branch
                .extend(graph.inputs.iter().map(|&it| inner.as_ref().is_some_and(|all| all[it])));
        }
        let passes_on = walk.computed_by(node).any(|output| decides[output]);
        for (input, tensor) in inputs.iter().enumerate() {
            let is_setting = entry.settings.contains(&input) || in_branch.get(input) == Some(&true);
            let counts = is_setting || (passes_on && entry.reads(input));
            tensor.iter().for_each(|&tensor| decides[tensor] |= counts);
        }
    }
    decides
}

impl Cut {
    pub(super) fn new(walk: Walk) -> Result<Self, Error> {
        let (mut nodes, mut refused) = (Vec::new(), Vec::new());
        for &node in &walk.nodes {
            match preview(&walk, node) {
                Ok(entry) => nodes.push((node, entry)),
                Err(reason) => refused.push((node, reason.words()?)),
            }
        }
        if let Some(refusal) = Refusal::of(&walk, refused) {
            return Err(Error::Refused(refusal));
        }
        let decides = deciding(&walk);
        Ok(Self {
            inputs: walk.graph.names(walk.inputs.iter().copied()),
            outputs: walk.graph.names(walk.outputs.iter().copied()),
            decide_shapes: walk.inputs.iter().map(|&input| decides[input]).collect(),
            all: Rest { walk: Arc::new(walk), nodes, budget: Budget::default(), waits: 0 },
        })
    }

    /// The tensors that the cut was to start from, and then those of the model's inputs that it needs too.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// The tensors that it computes.
    pub fn outputs(&self) -> &[String] {
        &self.outputs
    }

    /// Whether an input's elements decide a shape or a setting, as axes, pads and thresholds do.
    /// Unless it is given as a [constant](Input::constant), each run has to wait for it.
    pub fn decides_shape(&self, input: usize) -> bool {
        self.decide_shapes.get(input) == Some(&true)
    }

    /// The whole cut as one pipeline, whose runs take those of `inputs` that are not constant.
    /// Fails if a shape depends on the data.
    pub fn pipeline(&self, inputs: &[Input]) -> Result<Pipeline, Error> {
        let (section, walk) = (self.build(inputs)?, &self.all.walk);
        match section.first_dependence(walk) {
            Some(tensor) => Err(Error::DependsOnData { name: walk.graph.name(tensor).into() }),
            None => Ok(section.pipeline().clone()),
        }
    }

    /// Like [`pipeline`](Self::pipeline), for a cut whose shapes may depend on the data.
    pub fn build(&self, inputs: &[Input]) -> Result<Section, Error> {
        if inputs.len() != self.inputs.len() {
            return Err(Error::InputCount { expected: self.inputs.len(), found: inputs.len() });
        }
        self.all.build(|Translator { walk, steps, tensors }| {
            for ((input, &tensor), name) in inputs.iter().zip(&walk.inputs).zip(&self.inputs) {
                tensors[tensor] = match input.bind(steps, &walk.graph, tensor) {
                    Ok(bound) => Some(bound),
                    Err(it) => {
                        return Err(Error::Input { name: name.clone(), reason: it.words()? });
                    }
                };
            }
            Ok(())
        })
    }
}

impl fmt::Debug for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cut")
            .field("inputs", &self.inputs)
            .field("outputs", &self.outputs)
            .finish_non_exhaustive()
    }
}
