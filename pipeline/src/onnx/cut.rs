use super::error::Error;
use super::input::Input;
use super::reason::Reason;
use super::refusal::Refusal;
use super::section::{Rest, Section};
use super::steps::Spent;
use super::translate::preview;
use super::walk::Walk;
use crate::Pipeline;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

/// The nodes between some of a model's tensors. Build it once for each set of shapes.
#[derive(Clone)]
pub struct Cut {
    all: Rest,
    inputs: Vec<String>,
    outputs: Vec<String>,
    decide_shapes: Vec<bool>,
}

impl Cut {
    pub(super) fn new(walk: Walk) -> Result<Self, Error> {
        let (mut nodes, mut refused) = (Vec::new(), Vec::new());
        for &node in &walk.nodes {
            match preview(&walk, node) {
                Ok(entry) => nodes.push((node, entry)),
                Err(reason) => refused.push((node, reason)),
            }
        }
        if let Some(refusal) = Refusal::of(&walk, refused) {
            return Err(Error::Refused(refusal));
        }
        let mut decides = walk.flags([]);
        for &(node, entry) in nodes.iter().rev() {
            let passes_on = walk.computed_by(node).any(|output| decides[output]);
            for (input, tensor) in walk.graph.nodes[node].inputs.iter().enumerate() {
                let counts = entry.settings.contains(&input) || (passes_on && entry.reads(input));
                tensor.iter().for_each(|&tensor| decides[tensor] |= counts);
            }
        }
        Ok(Self {
            inputs: walk.graph.names(walk.inputs.iter().copied()),
            outputs: walk.graph.names(walk.outputs.iter().copied()),
            decide_shapes: walk.inputs.iter().map(|&input| decides[input]).collect(),
            all: Rest { walk: Arc::new(walk), nodes, spent: Spent::default(), waits: 0 },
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
        let (walk, taken) =
            (&self.all.walk, inputs.iter().filter_map(Input::taken).cloned().collect());
        self.all.build(taken, |translator, values| {
            let mut values = values.iter().copied();
            for ((input, &tensor), name) in inputs.iter().zip(&walk.inputs).zip(&self.inputs) {
                let bound =
                    input.bind(&mut translator.steps, &walk.graph, tensor, || values.next());
                let value =
                    bound.map_err(|Reason(reason)| Error::Input { name: name.clone(), reason })?;
                translator.tensors[tensor] = Some(value.into());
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
