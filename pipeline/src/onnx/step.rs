//! What an operator sees of the node that it translates.

use super::attributes::Attributes;
use super::reason::Result;
use crate::{Builder, Value};
use clops_core::plan::resolve_axis;
use clops_core::{Element, Quant, TensorInfo};
use std::path::Path;

/// Only the first `count` positions of `axis` are in use. The count is an i32 scalar.
#[derive(Clone, Copy, PartialEq)]
pub struct Counted {
    pub axis: usize,
    pub count: Value,
    /// A bool for each position.
    pub in_use: Value,
}

/// One of the model's tensors, in the pipeline.
#[derive(Clone, Copy)]
pub struct Tensor {
    pub value: Value,
    pub counted: Option<Counted>,
    /// What the caller said that these codes mean. It takes the place of the model's own scale and zero point.
    pub quant: Option<Quant>,
}

impl From<Value> for Tensor {
    fn from(value: Value) -> Self {
        Self { value, counted: None, quant: None }
    }
}

pub struct Step<'a> {
    pub steps: &'a mut Builder,
    pub attributes: Attributes<'a>,
    pub opset: i64,
    /// The model's path.
    pub model: Option<&'a Path>,
    pub inputs: Vec<Option<Tensor>>,
    pub output_count: usize,
}

impl Step<'_> {
    pub fn optional(&self, input: usize) -> Option<Value> {
        Some((*self.inputs.get(input)?)?.value)
    }

    pub fn counted(&self, input: usize) -> Option<Counted> {
        (*self.inputs.get(input)?)?.counted
    }

    pub fn quant(&self, input: usize) -> Option<Quant> {
        (*self.inputs.get(input)?)?.quant
    }

    pub fn input(&self, input: usize) -> Result<Value> {
        let Some(value) = self.optional(input) else { refuse!("it lacks input {input}") };
        Ok(value)
    }

    pub fn all_inputs(&self) -> Result<Vec<Value>> {
        (0..self.inputs.len().max(1)).map(|input| self.input(input)).collect()
    }

    pub fn info(&self, input: usize) -> Result<TensorInfo> {
        self.steps.info(self.input(input)?).cloned()
    }

    /// The attribute `axis`, as an axis of the first input.
    pub fn axis(&self, default: i64) -> Result<usize> {
        Ok(resolve_axis(self.attributes.int_or("axis", default)?, self.info(0)?.rank())?)
    }

    /// The elements of an optional input that the operator's entry lists as a setting.
    pub fn numbers<T: Element>(&self, input: usize) -> Result<Option<Vec<T>>> {
        self.optional(input).map(|value| self.steps.numbers(value)).transpose()
    }

    /// The same for an input of one element. An empty one counts as left out.
    pub fn number<T: Element>(&self, input: usize) -> Result<Option<T>> {
        match self.numbers(input)?.as_deref() {
            None | Some([]) => Ok(None),
            Some(&[number]) => Ok(Some(number)),
            Some(all) => refuse!("input {input} has {} elements, and must have one", all.len()),
        }
    }

    /// A list that older opsets give as an attribute, and newer ones as an input.
    pub fn list(&self, attribute: &str, input: usize) -> Result<Option<Vec<i64>>> {
        if self.optional(input).is_none() {
            return self.attributes.ints(attribute);
        }
        if self.info(input)?.dtype().is_float() {
            refuse!("its {attribute} must be integers");
        }
        self.numbers(input)
    }

    pub fn required_list(&self, attribute: &str, input: usize) -> Result<Vec<i64>> {
        let Some(list) = self.list(attribute, input)? else { refuse!("it lacks its {attribute}") };
        Ok(list)
    }
}
