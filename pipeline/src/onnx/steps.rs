//! What the translations need of a builder, besides its public steps.

use super::proto;
use super::reason::{LONGEST_LIST, Result, naturals, short_list};
use super::weights::Stored;
use crate::budget::Budget;
use crate::error::with_room;
use crate::graph::Kind;
use crate::workers::run_once;
use crate::{Builder, Value};
use clops_core::*;
use femtopb::Message;
use std::path::Path;

impl Builder {
    pub(super) fn budget(&mut self) -> &mut Budget {
        self.budget.get_or_insert_default()
    }

    pub(super) fn input_values(&self) -> Vec<Value> {
        let all = (0..self.nodes.len()).map(|node| Value { builder: self.id, node });
        all.filter(|value| matches!(self.nodes[value.node].kind, Kind::Input(_))).collect()
    }

    fn constant_bytes(&self, value: Value) -> Option<(&TensorInfo, &[u8])> {
        let node = &self.nodes[self.node(value).ok()?];
        Some((&node.info, node.constant()?))
    }

    pub(super) fn is_constant(&self, value: Value) -> bool {
        self.constant_bytes(value).is_some()
    }

    /// A short constant's elements, cast to `T`.
    pub(super) fn numbers<T: Element>(&self, value: Value) -> Result<Vec<T>> {
        let Some((info, bytes)) = self.constant_bytes(value) else {
            refuse!("an input is not constant")
        };
        if info.len() > LONGEST_LIST {
            refuse!("an input that is a setting has more than {LONGEST_LIST} elements");
        }
        let (cast, mut numbers) = (Cast::new(info, T::DTYPE)?, vec![T::zeroed(); info.len()]);
        let mut output = ViewMut::new(cast.output(), &mut numbers);
        run_once(&cast, View::from_bytes(info, bytes), output.reborrow())?;
        Ok(numbers)
    }

    /// The i32s from 0, along `axis` of a tensor of `rank` whose other extents are 1.
    pub(super) fn positions(&mut self, len: usize, axis: usize, rank: usize) -> Result<Value> {
        self.budget().reserve(len.saturating_mul(size_of::<i32>()))?;
        let shape: Vec<_> = (0..rank).map(|it| if it == axis { len } else { 1 }).collect();
        let mut positions = with_room(len)?;
        positions.extend(0..len as i32);
        self.constant(&shape, &positions)
    }

    /// The constant of a `TensorProto`. `model` is the model's path.
    pub(super) fn stored(&mut self, message: &[u8], model: Option<&Path>) -> Result<Value> {
        let tensor = Stored::decode(message)?;
        self.budget().store(tensor.info.buffer_bytes())?;
        self.constant_from(View::from_bytes(&tensor.info, &tensor.elements(model)?))
    }

    /// The same for a `SparseTensorProto`, whose indices are tuples or row-major positions.
    pub(super) fn sparse(&mut self, message: &[u8], model: Option<&Path>) -> Result<Value> {
        let tensor = proto::SparseTensor::decode(message)?;
        let (values, mut indices) =
            (self.stored(tensor.values, model)?, self.stored(tensor.indices, model)?);
        let shape = naturals(&short_list(tensor.dims.iter())?)?;
        let mut zeros = TensorInfo::new(self.info(values)?.dtype(), &shape)?;
        if let [len] = *self.info(indices)?.shape() {
            (indices, zeros) = (self.shaped(indices, &[len, 1])?, zeros.reshape(&[zeros.len()])?);
        }
        let dense = self.apply("scatter", &[indices, values], |infos| {
            Ok(Scatter::into_zeros(&zeros, &infos[0], &infos[1], Reduction::Update)?
                .skip_out_of_range(false))
        })?;
        self.shaped(dense, &shape)
    }

    /// The first `len` positions of an axis.
    pub(super) fn first(&mut self, value: Value, axis: usize, len: usize) -> Result<Value> {
        if self.info(value)?.shape().get(axis) == Some(&len) {
            return Ok(value);
        }
        self.slice(value, &[AxisRange::new(axis as i32, 0, len as i64)])
    }
}
