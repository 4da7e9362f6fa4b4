//! Builds as much of a cut as can run with no wait, and keeps what is needed to build the rest.

use super::error::Error;
use super::operators::Entry;
use super::reason::{Result, natural};
use super::refusal::Refusal;
use super::step::{Counted, Tensor};
use super::translate::{Awaited, Outcome, Translator};
use super::walk::Walk;
use crate::budget::Budget;
use crate::workers::run_once;
use crate::{Builder, Pipeline, Value};
use clops_core::{Cast, DType, Operator, TensorInfo, View, ViewMut};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

/// Each wait goes over all the nodes that are left.
const MOST_WAITS: usize = 100;

/// A pipeline for a cut, or for as much of it as can run with no [`Wait`].
///
/// Unless there is a wait, the pipeline's outputs are those of the cut, and then their counts.
#[derive(Clone, Debug)]
pub struct Section {
    pipeline: Pipeline,
    lengths: Vec<Option<Length>>,
    wait: Option<Wait>,
}

/// Where an output's length depends on the data, the output has room for the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Length {
    /// The axis, whose first positions are in use.
    pub axis: usize,
    /// The output that says how many, as an i32 scalar.
    pub count: usize,
}

/// What later nodes must know of a run before their shapes are known. It prints what that is.
///
/// The next section's inputs are this section's inputs, followed by its outputs.
#[derive(Clone)]
pub struct Wait {
    rest: Rest,
    /// That of the section before it. The values below are its own.
    pipeline: Pipeline,
    /// Its inputs and outputs.
    values: Vec<Value>,
    /// Those that the rest reads, each with its number in the graph. They are among the values, or constant.
    carried: Vec<(usize, Tensor)>,
    causes: Vec<Awaited>,
    awaited: Vec<usize>,
}

/// The nodes that are still to be built.
#[derive(Clone)]
pub(super) struct Rest {
    pub walk: Arc<Walk>,
    pub nodes: Vec<(usize, &'static Entry)>,
    pub budget: Budget,
    pub waits: usize,
}

impl Section {
    /// The passes of this section.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// How to find the length of one of the cut's outputs, if that depends on the data.
    pub fn length(&self, output: usize) -> Option<Length> {
        self.lengths.get(output).copied().flatten()
    }

    /// The part of an output that is in use, given all `outputs` of a run. It allocates nothing.
    pub fn trimmed(&self, output: usize, outputs: &[View]) -> Result<TensorInfo, crate::Error> {
        let (expected, found) = (self.pipeline.outputs().len().max(output + 1), outputs.len());
        if found != expected {
            return Err(clops_core::Error::OutputCount { expected, found }.into());
        }
        let info = outputs[output].info();
        let Some(Length { axis, count }) = self.length(output) else { return Ok(info.clone()) };
        let (scalar, mut len) = (TensorInfo::new(DType::I32, &[])?, [0u32]);
        let cast = Cast::new(&scalar, DType::U32)?;
        run_once(&cast, outputs[count], ViewMut::new(cast.output(), &mut len).reborrow())?;
        Ok(info.narrow(axis, 0, len[0] as usize)?)
    }

    /// What must be read after a run of this section, unless it is the last.
    pub fn wait(&self) -> Option<&Wait> {
        self.wait.as_ref()
    }

    /// The first tensor whose shape depends on the data, or decides such a shape.
    pub(super) fn first_dependence(&self, walk: &Walk) -> Option<usize> {
        match self.wait.as_ref().and_then(|wait| wait.causes.first()) {
            Some(&(Awaited::Length(tensor) | Awaited::Elements(tensor))) => Some(tensor),
            None => {
                self.lengths.iter().position(Option::is_some).map(|output| walk.outputs[output])
            }
        }
    }
}

impl Rest {
    /// `bind` gives the pipeline its inputs, and the translator the tensors that are known so far.
    pub fn build(
        &self,
        bind: impl FnOnce(&mut Translator) -> Result<(), Error>,
    ) -> Result<Section, Error> {
        let (walk, mut steps) = (&*self.walk, Pipeline::builder());
        steps.budget = Some(self.budget);
        let mut translator = Translator::new(walk, &mut steps);
        bind(&mut translator)?;

        let (mut nodes, mut causes, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        for &(node, entry) in &self.nodes {
            match translator.add(node, entry) {
                Ok(Outcome::Added) => continue,
                Ok(Outcome::LacksInputs) => {}
                Ok(Outcome::Waits(awaited)) if self.waits < MOST_WAITS => causes.extend(awaited),
                Ok(_) => refused.push((node, format!("a run may wait at most {MOST_WAITS} times"))),
                Err(reason) => refused.push((node, reason.words()?)),
            }
            nodes.push((node, entry));
        }
        if let Some(refusal) = Refusal::of(walk, refused) {
            return Err(Error::Refused(refusal));
        }
        if nodes.is_empty() {
            let outputs = translator.outputs().map_err(Error::invalid)?;
            return finish(steps, &outputs);
        }
        causes.sort_unstable();
        causes.dedup();
        let (tensors, budget) = (translator.tensors, *steps.budget());
        let rest = Self { walk: self.walk.clone(), nodes, budget, waits: self.waits + 1 };
        Ok(rest.after_a_wait(steps, tensors, causes)?)
    }

    /// Ends a section with all that these nodes read.
    fn after_a_wait(
        self,
        steps: Builder,
        tensors: Vec<Option<Tensor>>,
        causes: Vec<Awaited>,
    ) -> Result<Section> {
        let read = self.nodes.iter().flat_map(|&(node, _)| self.walk.graph.nodes[node].reads());
        let is_read = self.walk.flags(read.chain(self.walk.outputs.iter().copied()));
        let known = tensors.into_iter().enumerate().filter_map(|(number, it)| Some((number, it?)));
        let carried: Vec<_> = known.filter(|&(number, _)| is_read[number]).collect();
        let (mut values, mut awaited) = (steps.input_values(), Vec::new());
        let inputs = values.len();
        for &(number, tensor) in &carried {
            if tensor.counted.is_some() || !steps.is_constant(tensor.value) {
                let input = place_in(&mut values, tensor.value);
                awaited
                    .extend(causes.binary_search(&Awaited::Elements(number)).ok().map(|_| input));
                // Once the run waits anyway, every count is worth having.
                awaited.extend(length_in(&mut values, tensor).map(|length| length.count));
            }
        }
        awaited.sort_unstable();
        awaited.dedup();
        let pipeline = steps.finish_with(&values[inputs..], true)?;
        let wait =
            Wait { rest: self, pipeline: pipeline.clone(), values, carried, causes, awaited };
        Ok(Section { pipeline, lengths: Vec::new(), wait: Some(wait) })
    }
}

/// The place of `value` in a list, which gets it if it is new.
fn place_in(values: &mut Vec<Value>, value: Value) -> usize {
    values.iter().position(|&known| known == value).unwrap_or_else(|| {
        values.push(value);
        values.len() - 1
    })
}

fn length_in(values: &mut Vec<Value>, tensor: Tensor) -> Option<Length> {
    tensor
        .counted
        .map(|Counted { axis, count, .. }| Length { axis, count: place_in(values, count) })
}

fn finish(steps: Builder, outputs: &[Tensor]) -> Result<Section, Error> {
    let mut values: Vec<_> = outputs.iter().map(|output| output.value).collect();
    let lengths = outputs.iter().map(|&output| length_in(&mut values, output)).collect();
    Ok(Section { pipeline: steps.finish_with(&values, true)?, lengths, wait: None })
}

impl Wait {
    /// Which of the next section's inputs must be read, in order.
    pub fn awaited(&self) -> &[usize] {
        &self.awaited
    }

    /// Builds the next section, given the [`awaited`](Self::awaited) tensors. Like all building, this allocates.
    pub fn resume(&self, awaited: &[View]) -> Result<Section, Error> {
        if awaited.len() != self.awaited.len() {
            return Err(Error::InputCount { expected: self.awaited.len(), found: awaited.len() });
        }
        self.rest.build(|translator| self.bind(translator, awaited).map_err(Error::invalid))
    }

    fn bind(&self, Translator { steps, tensors, .. }: &mut Translator, awaited: &[View]) -> Result {
        let infos = [self.pipeline.inputs(), self.pipeline.outputs()].concat();
        let mut renewed = HashMap::new();
        for (&value, info) in self.values.iter().zip(&infos) {
            renewed.insert(value, steps.rigid_input(info)?);
        }
        for (&input, &view) in self.awaited.iter().zip(awaited) {
            let (expected, found) = (&infos[input], view.info());
            if (expected.dtype(), expected.shape()) != (found.dtype(), found.shape()) {
                refuse!("the awaited input {input} is {expected}, but {found} was given");
            }
            renewed.insert(self.values[input], steps.constant_from(view)?);
        }
        for &(number, Tensor { value, counted, quant }) in &self.carried {
            let node = &self.pipeline.0.nodes[value.node];
            let mut value = match node.constant() {
                Some(bytes) => steps.constant_from(View::from_bytes(&node.info, bytes))?,
                None => renewed[&value],
            };
            if let Some(Counted { axis, count, .. }) = counted {
                value = steps.first(value, axis, natural(steps.numbers(renewed[&count])?[0])?)?;
            }
            tensors[number] = Some(Tensor { value, counted: None, quant });
        }
        Ok(())
    }
}

/// Such as `the length of "selected"`.
impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.causes.iter().enumerate().try_for_each(|(number, cause)| {
            let (what, tensor) = match *cause {
                Awaited::Length(tensor) => ("length", tensor),
                Awaited::Elements(tensor) => ("elements", tensor),
            };
            let (and, name) =
                (if number == 0 { "" } else { " and " }, self.rest.walk.graph.name(tensor));
            write!(f, "{and}the {what} of {name:?}")
        })
    }
}

impl fmt::Debug for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wait for {self}")
    }
}
