//! Builds as much of a cut as can run with no wait, and keeps what is needed to build the rest.

use super::error::Error;
use super::operators::Entry;
use super::reason::{Result, natural};
use super::refusal::Refusal;
use super::step::{Counted, Tensor};
use super::translate::{Awaited, Outcome, Translator};
use super::walk::Walk;
use crate::budget::Budget;
use crate::error::copied;
use crate::workers::run_once;
use crate::{Builder, Pipeline, Value};
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use clops_core::{Cast, DType, Operator, Quant, TensorInfo, View, ViewMut};
use core::fmt;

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
    inputs: Vec<TensorInfo>,
    /// By their numbers in the graph.
    carried: Vec<(usize, Carried, Option<Quant>)>,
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

#[derive(Clone)]
enum Carried {
    Constant(TensorInfo, Arc<Vec<u8>>),
    /// An input of the next section, with the axis of any rows and the input that counts them.
    Input(usize, Option<Length>),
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
    /// `bind` puts the tensors that are known so far into the pipeline, given the values of its `inputs`.
    pub fn build(
        &self,
        inputs: Vec<TensorInfo>,
        bind: impl FnOnce(&mut Translator, &[Value]) -> Result<(), Error>,
    ) -> Result<Section, Error> {
        let (walk, mut steps) = (&*self.walk, Pipeline::builder());
        steps.budget = Some(self.budget);
        let values = inputs.iter().map(|it| steps.rigid_input(it)).collect::<Result<Vec<_>>>()?;
        let tensors = alloc::vec![None; walk.graph.tensors.len()];
        let mut translator = Translator { walk, steps: &mut steps, tensors };
        bind(&mut translator, &values)?;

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
        Wait { rest, inputs, carried: Vec::new(), causes, awaited: Vec::new() }
            .after(steps, &tensors, values)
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
    tensor.counted.map(|Counted { axis, count }| Length { axis, count: place_in(values, count) })
}

fn finish(steps: Builder, outputs: &[Tensor]) -> Result<Section, Error> {
    let mut values: Vec<_> = outputs.iter().map(|output| output.value).collect();
    let lengths = outputs.iter().map(|&output| length_in(&mut values, output)).collect();
    Ok(Section { pipeline: steps.finish(&values)?, lengths, wait: None })
}

impl Wait {
    /// Ends a section with all that the rest reads. `values` are those of its inputs.
    fn after(
        mut self,
        steps: Builder,
        tensors: &[Option<Tensor>],
        mut values: Vec<Value>,
    ) -> Result<Section, Error> {
        let walk = &self.rest.walk;
        let read = self.rest.nodes.iter().flat_map(|&(node, _)| walk.graph.nodes[node].reads());
        let is_read = walk.flags(read.chain(walk.outputs.iter().copied()));
        for (number, tensor) in tensors.iter().enumerate() {
            let Some(tensor) = tensor.filter(|_| is_read[number]) else { continue };
            let constant = steps.constant_bytes(tensor.value).filter(|_| tensor.counted.is_none());
            if let Some((info, bytes)) = constant {
                self.carried.push((
                    number,
                    Carried::Constant(info.clone(), copied(bytes)?.into()),
                    tensor.quant,
                ));
                continue;
            }
            let (input, length) =
                (place_in(&mut values, tensor.value), length_in(&mut values, tensor));
            let is_awaited = |cause| self.causes.binary_search(&cause).is_ok();
            self.awaited.extend(is_awaited(Awaited::Elements(number)).then_some(input));
            // Once the run waits anyway, every count is worth having.
            self.awaited.extend(length.map(|length| length.count));
            self.carried.push((number, Carried::Input(input, length), tensor.quant));
        }
        self.awaited.sort_unstable();
        self.awaited.dedup();
        let pipeline = steps.finish(&values[self.inputs.len()..])?;
        self.inputs.extend_from_slice(pipeline.outputs());
        Ok(Section { pipeline, lengths: Vec::new(), wait: Some(self) })
    }

    /// Which of the next section's inputs must be read, in order.
    pub fn awaited(&self) -> &[usize] {
        &self.awaited
    }

    /// Builds the next section, given the [`awaited`](Self::awaited) tensors. Like all building, this allocates.
    pub fn resume(&self, awaited: &[View]) -> Result<Section, Error> {
        if awaited.len() != self.awaited.len() {
            return Err(Error::InputCount { expected: self.awaited.len(), found: awaited.len() });
        }
        self.rest.build(self.inputs.clone(), |translator, values| {
            self.bind(translator, values.to_vec(), awaited).map_err(Error::invalid)
        })
    }

    fn bind(
        &self,
        Translator { steps, tensors, .. }: &mut Translator,
        mut values: Vec<Value>,
        awaited: &[View],
    ) -> Result {
        for (&input, &view) in self.awaited.iter().zip(awaited) {
            let (expected, found) = (&self.inputs[input], view.info());
            if (expected.dtype(), expected.shape()) != (found.dtype(), found.shape()) {
                refuse!("the awaited input {input} is {expected}, but {found} was given");
            }
            values[input] = steps.constant_from(view)?;
        }
        for (number, carried, quant) in &self.carried {
            let value = match *carried {
                Carried::Constant(ref info, ref bytes) => {
                    steps.constant_from(View::from_bytes(info, bytes))?
                }
                Carried::Input(input, None) => values[input],
                Carried::Input(input, Some(Length { axis, count })) => {
                    steps.first(values[input], axis, natural(steps.numbers(values[count])?[0])?)?
                }
            };
            tensors[*number] = Some(Tensor { quant: *quant, ..value.into() });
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
