//! The steps as they were added. Each value comes after those that it is computed from.

use crate::error::Error;
use crate::operator::AnyOp;
use alloc::vec::Vec;
use clops_core::plan::{Fusion, Infos};
use clops_core::{Operator, TensorInfo};
use core::any::Any;
use core::ops::Range;

pub(crate) const MAX_RANK: usize = 8;

/// For each axis of a value, the input whose outermost extent it shrinks with.
pub(crate) type Follows = [Option<u32>; MAX_RANK];

/// A tensor in a pipeline that is being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub(crate) builder: usize,
    pub(crate) node: usize,
}

pub(crate) enum Kind {
    Input(usize),
    Constant(Vec<u8>),
    /// One output of an operator. Its outputs are neighbours, and each has all of its inputs.
    Operator(AnyOp, usize),
    /// Its input is a copy that nothing else reads, and so is dense wherever it is stored.
    Reshape,
}

/// Only the first positions of `axis` are in use. Node `count` says how many.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CountedAxis {
    pub count: usize,
    pub axis: usize,
}

/// A step does as many rows as an i32 scalar says, and so many `unused` ones if there is room.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Count {
    pub node: usize,
    pub unused: usize,
}

/// A value, and how it is computed.
pub(crate) struct Node {
    pub kind: Kind,
    pub inputs: Vec<usize>,
    /// Dense.
    pub info: TensorInfo,
    pub follows: Follows,
    /// The most nodes on a path from an input to here.
    pub depth: usize,
    /// Whether it depends on no input, be it folded or not.
    pub is_fixed: bool,
    /// The builder's call that added it. A copy that the builder adds by itself has no name.
    pub step: usize,
    pub name: Option<&'static str>,
    /// Whether a run must have it at its configured length, as a model that computes with its shape does.
    pub is_rigid: bool,
    /// If it has a crop, the step whose `set_crop` changes that: itself, or the `prepare` that it maps back from.
    pub cropped_as: Option<usize>,
    /// Whether it depends on a selector that has a count.
    pub is_selected: bool,
    /// Only reordering sets these two.
    pub counted: Option<CountedAxis>,
    pub runs_by: Option<Count>,
}

impl Node {
    pub fn constant(&self) -> Option<&[u8]> {
        match &self.kind {
            Kind::Constant(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn is_computed(&self) -> bool {
        matches!(self.kind, Kind::Operator(..) | Kind::Reshape)
    }

    pub fn fusion(&self) -> Option<Fusion> {
        if let Kind::Operator(op, _) = &self.kind { Some(op.fusion()) } else { None }
    }

    pub fn is_in_place(&self) -> bool {
        matches!(self.fusion(), Some(Fusion::InPlace))
    }

    pub fn operator<T: Any>(&self) -> Option<&T> {
        if let Kind::Operator(op, _) = &self.kind {
            (&**op as &dyn Any).downcast_ref()
        } else {
            None
        }
    }

    /// The nodes that are written together with this one, which is `number`.
    pub fn siblings(&self, number: usize) -> Range<usize> {
        match &self.kind {
            Kind::Operator(op, output) => number - output..number - output + op.outputs().len(),
            _ => number..number + 1,
        }
    }

    /// Its descriptor in a run on these checked inputs. The strides stay as they are.
    pub fn at_run_lengths(&self, inputs: &dyn Infos) -> TensorInfo {
        shrunk(&self.info, &self.follows, |input| Some(inputs.info(input).shape()[0]))
    }

    /// The axis that is cut short in a step that runs by `count`.
    pub fn axis_counted_by(&self, count: usize) -> Option<usize> {
        self.counted.filter(|it| it.count == count).map(|it| it.axis)
    }

    pub fn blame(&self, cause: clops_core::Error) -> Error {
        Error::Step { step: self.step, name: self.name.unwrap_or("copy"), cause }
    }
}

/// For each node, whether it must be computed for `outputs`.
pub(crate) fn used(nodes: &[Node], outputs: &[usize]) -> Vec<bool> {
    let mut is_used = alloc::vec![false; nodes.len()];
    outputs.iter().for_each(|&output| is_used[output] = true);
    for (number, node) in nodes.iter().enumerate().rev() {
        if is_used[node.siblings(number)].contains(&true) {
            is_used[number] = true;
            node.inputs.iter().for_each(|&input| is_used[input] = true);
        }
    }
    is_used
}

/// `info`, with each axis that follows an input cut to that input's `length`.
pub(crate) fn shrunk(
    info: &TensorInfo,
    follows: &Follows,
    length: impl Fn(usize) -> Option<usize>,
) -> TensorInfo {
    let mut info = info.clone();
    for (axis, input) in follows.iter().enumerate() {
        // No length is above the configured one, so narrowing never fails.
        if let Some(Ok(narrowed)) =
            input.and_then(|it| length(it as usize)).map(|len| info.narrow(axis, 0, len))
        {
            info = narrowed;
        }
    }
    info
}
