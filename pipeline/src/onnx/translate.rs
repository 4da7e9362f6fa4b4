//! Adds a cut's nodes to a pipeline, one by one.

use super::attributes::Attributes;
use super::graph::{BRANCHES, Graph, Origin};
use super::operators::{self, Entry, Preview, Rows, Translation};
use super::reason::Result;
use super::step::{Counted, Step, Tensor};
use super::walk::Walk;
use super::weights::Stored;
use crate::Builder;
use clops_core::Quant;
use std::sync::Arc;

/// Checks all that can be known of a node before any shape is.
pub fn preview(walk: &Walk, number: usize) -> Result<&'static Entry> {
    let (graph, message) = (&*walk.graph, walk.graph.node(number));
    let (entry, node) = (operators::find(&message, graph.opset)?, &graph.nodes[number]);
    if node.inputs.len() > entry.most_inputs {
        refuse!("it has {} inputs, and takes at most {}", node.inputs.len(), entry.most_inputs);
    }
    let stored = node.inputs.iter().map(|input| input.map_or(Ok(None), |it| stored(walk, it)));
    let attributes = Attributes::of(&message, entry.attributes)?;
    (entry.preview)(&Preview { attributes, stored: stored.collect::<Result<_>>()? })?;
    Ok(entry)
}

/// The nodes that could run, but are an NPU's work: convolutions of several channels, and products with many weights.
pub fn layers(walk: &Walk) -> impl Iterator<Item = usize> {
    /// A head's own products, such as the mean of a distance's bins, have far fewer.
    const MOST_WEIGHTS: usize = 256;
    let (graph, varies) = (&*walk.graph, walk.downstream(walk.inputs.iter().copied()));
    let weights = |tensor| stored(walk, tensor).ok().flatten().map(|it| it.info);
    walk.nodes.iter().copied().filter(move |&node| {
        let mut fixed = graph.nodes[node].reads().take(2).filter(|&it| !varies[it]).map(weights);
        walk.computed_by(node).any(|it| varies[it])
            && match graph.node(node).operator {
                "Conv" => fixed.any(|it| it.is_none_or(|it| it.shape().first() != Some(&1))),
                "MatMul" | "Gemm" => fixed.any(|it| it.is_none_or(|it| it.len() > MOST_WEIGHTS)),
                _ => false,
            }
    })
}

/// What the model stores for a tensor. Exporters also put weights in a node, or dequantise or cast them first.
fn stored(walk: &Walk, mut tensor: usize) -> Result<Option<Stored<'_>>> {
    let graph = &*walk.graph;
    if let Some(node) = walk.producer(tensor)
        && matches!(graph.node(node).operator, "DequantizeLinear" | "Cast" | "Identity")
    {
        tensor = graph.nodes[node].reads().next().unwrap_or(tensor);
    }
    Ok(match &graph.tensors[tensor].origin {
        _ if walk.is_input[tensor] => None,
        Origin::Stored(place) => Some(Stored::decode(graph.message(place))?),
        &Origin::Node(node) if graph.node(node).operator == "Constant" => {
            let value = graph.node(node).attributes.iter().next().and_then(Result::ok);
            value.and_then(|value| Stored::decode(value.tensor).ok())
        }
        _ => None,
    })
}

/// What a node must wait for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Awaited {
    /// The count of this tensor's rows.
    Length(usize),
    Elements(usize),
}

pub enum Outcome {
    Added,
    Waits(Vec<Awaited>),
    /// An earlier node that it reads from waits, or was refused.
    LacksInputs,
}

pub struct Translator<'a> {
    pub walk: &'a Walk,
    pub steps: &'a mut Builder,
    /// By their numbers in the graph.
    pub tensors: Vec<Option<Tensor>>,
}

impl<'a> Translator<'a> {
    pub fn new(walk: &'a Walk, steps: &'a mut Builder) -> Self {
        Self { walk, steps, tensors: vec![None; walk.graph.tensors.len()] }
    }

    /// A tensor that is in the pipeline already, or is stored. Only now are its weights read.
    fn tensor(&mut self, number: usize) -> Result<Option<Tensor>> {
        let (graph, model) = (&*self.walk.graph, self.walk.graph.path.as_deref());
        let value = match (self.tensors[number], &graph.tensors[number].origin) {
            (None, Origin::Stored(place)) => self.steps.stored(graph.message(place), model)?,
            (None, Origin::Sparse(place)) => self.steps.sparse(graph.message(place), model)?,
            (known, _) => return Ok(known),
        };
        Ok(Some(*self.tensors[number].insert(value.into())))
    }

    /// The walk's outputs, once all its nodes are added.
    pub fn outputs(&mut self) -> Result<Vec<Tensor>> {
        self.walk.outputs.iter().filter_map(|&it| self.tensor(it).transpose()).collect()
    }

    pub fn add(&mut self, number: usize, entry: &Entry) -> Result<Outcome> {
        let (walk, mut inputs) = (self.walk, Vec::new());
        let (graph, node) = (&*walk.graph, &walk.graph.nodes[number]);
        for input in &node.inputs {
            inputs.push(match input.map(|input| self.tensor(input)).transpose()? {
                Some(None) => return Ok(Outcome::LacksInputs),
                given => given.flatten(),
            });
        }
        let mut step = Step {
            steps: self.steps,
            attributes: Attributes::of(&graph.node(number), entry.attributes)?,
            opset: graph.opset,
            model: graph.path.as_deref(),
            inputs,
            output_count: node.outputs.len(),
        };
        let numbered =
            || node.inputs.iter().enumerate().filter_map(|(it, &tensor)| Some((it, tensor?)));
        let with_rows: Vec<_> =
            numbered().filter(|&(input, _)| step.counted(input).is_some()).collect();
        let mut awaited: Vec<_> = numbered()
            .filter(|(input, _)| entry.settings.contains(input))
            .filter(|&(input, _)| {
                step.optional(input).is_some_and(|it| !step.steps.is_constant(it))
            })
            .map(|(_, tensor)| Awaited::Elements(tensor))
            .collect();
        let counted = if awaited.is_empty() { follow_rows(&step, entry)? } else { None };
        if counted.is_none() {
            awaited.extend(with_rows.iter().map(|&(_, tensor)| Awaited::Length(tensor)));
        }
        if !awaited.is_empty() {
            return Ok(Outcome::Waits(awaited));
        }
        let quant = given_quant(&step, entry)?;
        let with_count = |value| Tensor { value, counted, quant };
        let outputs = match entry.translation {
            Translation::One(translate) => vec![with_count(translate(&mut step)?)],
            Translation::Several(translate) => {
                translate(&mut step)?.into_iter().map(with_count).collect()
            }
            Translation::Counted(translate) => {
                vec![Tensor { quant, ..translate(&mut step)? }]
            }
            Translation::Branch => branch(step, &node.branches)?,
        };
        if node.outputs.len() > outputs.len() {
            refuse!("it has {} outputs, and makes {}", node.outputs.len(), outputs.len());
        }
        for (number, tensor) in node.outputs.iter().zip(outputs) {
            if let Some(number) = number.filter(|&number| !walk.is_input[number]) {
                self.tensors[number] = Some(tensor);
            }
        }
        Ok(Outcome::Added)
    }
}

/// The caller's quantisation that a node's outputs have. Fails if the node would ignore one.
fn given_quant(step: &Step, entry: &Entry) -> Result<Option<Quant>> {
    let takes_it = |input| match entry.translation {
        Translation::Branch => true,
        _ => {
            !entry.reads(input)
                || (input == 0 && (entry.only_moves() || entry.name == "DequantizeLinear"))
        }
    };
    let is_ignored = |&(input, quant): &(usize, Quant)| {
        !takes_it(input) && (quant.scale(), quant.zero_point()) != (1.0, 0)
    };
    let given = (0..step.inputs.len()).filter_map(|input| Some((input, step.quant(input)?)));
    if let Some((input, quant)) = given.into_iter().find(is_ignored) {
        refuse!("it reads input {input} as plain codes, and would ignore their {quant}; give none");
    }
    Ok(step.quant(0).filter(|_| entry.only_moves()))
}

/// Adds the nodes of the branch that an `If` takes, and returns their outputs.
fn branch(step: Step, branches: &[Arc<Graph>]) -> Result<Vec<Tensor>> {
    let Some(is_true) = step.number::<u8>(0)?.map(|condition| usize::from(condition != 0)) else {
        refuse!("it lacks its condition");
    };
    let (graph, first) = (&branches[is_true], 1 + is_true * branches[0].inputs.len());
    let walk = Walk::new(graph.clone(), graph.inputs.clone(), graph.outputs.clone())?;
    let (mut inner, name) = (Translator::new(&walk, step.steps), BRANCHES[is_true]);
    let given = graph.inputs.iter().zip(&step.inputs[first..]);
    given.for_each(|(&own, &outer)| inner.tensors[own] = outer);
    for &node in &walk.nodes {
        match preview(&walk, node).and_then(|entry| inner.add(node, entry)) {
            Ok(Outcome::Added) => {}
            Ok(_) => refuse!("a shape in its {name} depends on the data"),
            Err(reason) => {
                let operator = graph.node(node).operator.escape_debug();
                refuse!("{operator} in its {name}: {}", reason.words()?)
            }
        }
    }
    inner.outputs()
}

/// Where a node's outputs have their rows, if its inputs have some and it need not wait for their count.
fn follow_rows(step: &Step, entry: &Entry) -> Result<Option<Counted>> {
    let mut all = (0..step.inputs.len()).filter_map(|input| Some((input, step.counted(input)?)));
    match all.next() {
        Some((input, first @ Counted { axis, count, .. }))
            if all.all(|(_, other)| other.count == count) =>
        {
            Ok((entry.rows)(step, Rows { input, axis })?.map(|axis| Counted { axis, ..first }))
        }
        _ => Ok(None),
    }
}
