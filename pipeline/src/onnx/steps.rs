//! A pipeline's builder, with the limits that a file from anywhere needs.

use super::proto;
use super::reason::{LONGEST_LIST, Result, naturals, short_list};
use super::weights::Stored;
use crate::error::with_room;
use crate::workers::run_once;
use crate::{Builder, Pipeline, Value};
use alloc::vec::Vec;
use clops_core::*;
use core::fmt::Debug;
use femtopb::Message;
use std::collections::HashSet;
use std::path::Path;

/// No device takes a larger one.
const LARGEST_TENSOR: u64 = u32::MAX as u64;

/// The bytes that a cut has spent on its constants.
#[derive(Clone, Copy, Default)]
pub struct Spent {
    stored: u64,
    read: u64,
    written: u64,
}

fn spend(spent: &mut u64, bytes: u64, mebibytes: u64, what: &str) -> Result {
    if spent.saturating_add(bytes) > mebibytes << 20 {
        refuse!("{bytes} more bytes would pass the limit of {mebibytes} MiB for {what}");
    }
    *spent += bytes;
    Ok(())
}

/// A short tensor's elements, cast to `T`.
pub fn numbers_of<T: Element>(view: View) -> Result<Vec<T>> {
    if view.info().len() > LONGEST_LIST {
        refuse!("an input that is a setting has more than {LONGEST_LIST} elements");
    }
    let cast = Cast::new(view.info(), T::DTYPE)?;
    let mut numbers = alloc::vec![T::zeroed(); view.info().len()];
    run_once(&cast, view, ViewMut::new(cast.output(), &mut numbers).reborrow())?;
    Ok(numbers)
}

/// A failure of an operator's own validation.
type Validated<Op> = Result<Op, Error>;

pub struct Steps {
    pub builder: Builder,
    pub spent: Spent,
    /// The values that depend on no input, be they folded or not.
    fixed: HashSet<Value>,
}

impl Steps {
    pub fn new(spent: Spent) -> Self {
        Self { builder: Pipeline::builder(), spent, fixed: HashSet::new() }
    }

    pub fn info(&self, value: Value) -> Result<TensorInfo> {
        Ok(self.builder.info(value)?.clone())
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.builder.constant_bytes(value).is_some()
    }

    pub fn numbers<T: Element>(&self, value: Value) -> Result<Vec<T>> {
        let Some((info, bytes)) = self.builder.constant_bytes(value) else {
            refuse!("an input is not constant")
        };
        numbers_of(View::from_bytes(info, bytes))
    }

    /// Counts `bytes` that are about to be computed from constants.
    pub fn reserve(&mut self, bytes: usize) -> Result {
        spend(&mut self.spent.written, bytes as u64, 256, "what is computed from constants")
    }

    /// Checks a step before it takes any memory, and returns whether it depends on no input.
    fn admit(&mut self, inputs: &[Value], outputs: &[TensorInfo]) -> Result<bool> {
        let is_fixed = inputs.iter().all(|input| self.fixed.contains(input));
        for output in outputs {
            if is_fixed {
                self.reserve(output.buffer_bytes())?;
            } else if output.buffer_bytes() as u64 > LARGEST_TENSOR {
                refuse!("its result, {output}, would take 4 GiB or more");
            }
        }
        for &input in inputs.iter().filter(|_| is_fixed) {
            let bytes = self.info(input)?.buffer_bytes() as u64;
            spend(&mut self.spent.read, bytes, 1024, "what steps on constants read")?;
        }
        Ok(is_fixed)
    }

    fn noted(&mut self, value: Value, is_fixed: bool) -> Value {
        self.fixed.extend(is_fixed.then_some(value));
        value
    }

    fn infos(&self, inputs: &[Value]) -> Result<Vec<TensorInfo>> {
        inputs.iter().map(|&input| self.info(input)).collect()
    }

    /// The same bytes, with no quantisation.
    pub fn plain_codes(&mut self, value: Value) -> Result<Value> {
        let is_fixed = self.admit(&[value], &[self.info(value)?])?;
        let codes = self.builder.relabel(value, None)?;
        Ok(self.noted(codes, is_fixed))
    }

    pub fn apply<Op: Operator + Clone + Debug + Send + Sync + 'static>(
        &mut self,
        name: &'static str,
        inputs: &[Value],
        make: impl FnOnce(&[TensorInfo]) -> Validated<Op>,
    ) -> Result<Value> {
        self.select(name, inputs, make).map(|[value]| value)
    }

    pub fn select<Op: Operator + Clone + Debug + Send + Sync + 'static, const N: usize>(
        &mut self,
        name: &'static str,
        inputs: &[Value],
        make: impl FnOnce(&[TensorInfo]) -> Validated<Op>,
    ) -> Result<[Value; N]> {
        let op = make(&self.infos(inputs)?)?;
        let is_fixed = self.admit(inputs, op.outputs())?;
        Ok(self.builder.select(name, inputs, |_| Ok(op))?.map(|value| self.noted(value, is_fixed)))
    }

    pub fn reshape(&mut self, value: Value, shape: &[usize]) -> Result<Value> {
        let info = self.info(value)?;
        if info.shape() == shape {
            return Ok(value);
        }
        let is_fixed = self.admit(&[value], &[info])?;
        let reshaped = self.builder.reshape(value, shape)?;
        Ok(self.noted(reshaped, is_fixed))
    }

    pub fn constant_from(&mut self, view: View) -> Result<Value> {
        let value = self.builder.constant_from(view)?;
        Ok(self.noted(value, true))
    }

    pub fn constant<T: Element>(&mut self, shape: &[usize], elements: &[T]) -> Result<Value> {
        let value = self.builder.constant(shape, elements)?;
        Ok(self.noted(value, true))
    }

    pub fn scalar<T: Element>(&mut self, number: T, dtype: DType) -> Result<Value> {
        let value = self.constant(&[], &[number])?;
        self.cast(value, dtype)
    }

    /// The i32s from 0, along `axis` of a tensor of `rank` whose other extents are 1.
    pub fn positions(&mut self, len: usize, axis: usize, rank: usize) -> Result<Value> {
        self.reserve(len.saturating_mul(size_of::<i32>()))?;
        let shape: Vec<_> = (0..rank).map(|it| if it == axis { len } else { 1 }).collect();
        let mut positions = with_room(len)?;
        positions.extend(0..len as i32);
        self.constant(&shape, &positions)
    }

    /// The constant of a `TensorProto`. `model` is the model's path.
    pub fn stored(&mut self, message: &[u8], model: Option<&Path>) -> Result<Value> {
        let tensor = Stored::decode(message)?;
        spend(&mut self.spent.stored, tensor.info.buffer_bytes() as u64, 2048, "stored tensors")?;
        self.constant_from(View::from_bytes(&tensor.info, &tensor.elements(model)?))
    }

    /// The same for a `SparseTensorProto`, whose indices are tuples or row-major positions.
    pub fn sparse(&mut self, message: &[u8], model: Option<&Path>) -> Result<Value> {
        let tensor = proto::SparseTensor::decode(message)?;
        let (values, mut indices) =
            (self.stored(tensor.values, model)?, self.stored(tensor.indices, model)?);
        let shape = naturals(&short_list(tensor.dims.iter())?)?;
        let mut zeros = TensorInfo::new(self.info(values)?.dtype(), &shape)?;
        if let [len] = *self.info(indices)?.shape() {
            (indices, zeros) = (self.reshape(indices, &[len, 1])?, zeros.reshape(&[zeros.len()])?);
        }
        let dense = self.apply("scatter", &[indices, values], |infos| {
            Ok(Scatter::into_zeros(&zeros, &infos[0], &infos[1], Reduction::Update)?
                .skip_out_of_range(false))
        })?;
        self.reshape(dense, &shape)
    }

    pub fn call(&mut self, function: Function, inputs: &[Value]) -> Result<Value> {
        self.apply(function.name(), inputs, |infos| Elementwise::new(function, infos))
    }

    pub fn cast(&mut self, value: Value, to: DType) -> Result<Value> {
        if self.info(value)?.dtype() == to {
            return Ok(value);
        }
        self.apply("cast", &[value], |infos| Cast::new(&infos[0], to))
    }

    pub fn broadcast(&mut self, value: Value, shape: &[usize]) -> Result<Value> {
        self.apply("broadcast", &[value], |infos| Broadcast::new(&infos[0], shape))
    }

    pub fn transpose(&mut self, value: Value, permutation: &[i32]) -> Result<Value> {
        self.apply("transpose", &[value], |infos| Transpose::new(&infos[0], permutation))
    }

    /// The first `len` positions of an axis.
    pub fn first(&mut self, value: Value, axis: usize, len: usize) -> Result<Value> {
        if self.info(value)?.shape().get(axis) == Some(&len) {
            return Ok(value);
        }
        let range = AxisRange::new(axis as i32, 0, len as i64);
        self.apply("slice", &[value], |infos| Slice::new(&infos[0], &[range]))
    }

    pub fn gather(&mut self, data: Value, indices: Value, axis: usize) -> Result<Value> {
        self.apply("gather", &[data, indices], |infos| {
            Gather::new(&infos[0], &infos[1], axis as i32)
        })
    }

    pub fn reduce(
        &mut self,
        value: Value,
        aggregate: Aggregate,
        axes: &[usize],
        keeps_axes: bool,
    ) -> Result<Value> {
        let axes: Vec<_> = axes.iter().map(|&axis| axis as i32).collect();
        self.apply(aggregate.name(), &[value], |infos| {
            let op = Reduce::new(&infos[0], aggregate, &axes)?.keep_type()?;
            if keeps_axes { op.keep_axes() } else { Ok(op) }
        })
    }
}
