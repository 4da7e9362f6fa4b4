//! What the reductions share: their axes, their output's shape and their references' view of a segment.

use crate::axis::distinct;
use crate::conversion::Value;
use crate::error::{Error, Result};
use crate::info::PerAxis;
use crate::plan::{Order, SUM_BLOCK, Segments};
use crate::reference::Position;
use crate::{DType, TensorInfo};

/// The axes that a reduction takes away.
#[derive(Clone, Debug)]
pub(super) struct Folded {
    pub axes: PerAxis<usize>,
    pub keeps_axes: bool,
    /// How many of their positions count, if not all.
    pub first: Option<usize>,
}

impl Folded {
    pub fn new(input: &TensorInfo, axes: &[i32]) -> Result<Self> {
        let axes = distinct(axes.iter().copied(), input.rank())?;
        Ok(Self { axes, keeps_axes: false, first: None })
    }

    /// The elements in a segment.
    pub fn len(&self, input: &TensorInfo) -> Result<usize> {
        let extent = self.axes.iter().map(|&axis| input.shape()[axis]).product();
        match self.first {
            Some(len) if len > extent => Err(Error::Positions { len, limit: extent }),
            first => Ok(first.unwrap_or(extent)),
        }
    }

    pub fn shape(&self, input: &TensorInfo) -> PerAxis<usize> {
        let extents = input.shape().iter().enumerate();
        let extent = |(axis, &extent)| match self.axes.contains(&axis) {
            true => self.keeps_axes.then_some(1),
            false => Some(extent),
        };
        extents.filter_map(extent).collect()
    }

    pub fn kept_axis(&self, axis: usize) -> Option<usize> {
        let lost = self.axes.iter().filter(|&&it| it < axis && !self.keeps_axes).count();
        (!self.axes.contains(&axis)).then_some(axis - lost)
    }

    pub fn segments(&self, input: &TensorInfo, output: &TensorInfo) -> Segments {
        let segments = Segments::new(0, input, &self.axes, &[output]).in_memory_order();
        Segments { len: self.first.unwrap_or(segments.len), ..segments }
    }

    /// For the references: element `number` of the segment that gives the output's element `at`.
    pub fn position(&self, input: &TensorInfo, at: &Position, mut number: usize) -> Position {
        let (mut position, mut output_axis) = (Position::default(), self.shape(input).len());
        for (axis, &extent) in input.shape().iter().enumerate().rev() {
            let is_folded = self.axes.contains(&axis);
            output_axis -= usize::from(self.keeps_axes || !is_folded);
            if is_folded {
                (position[axis], number) = (number % extent, number / extent);
            } else {
                position[axis] = at[output_axis];
            }
        }
        position
    }
}

/// A NaN wins in a maximum and in a minimum.
pub(super) fn extreme_order(prefers_small: bool) -> Order {
    Order { prefers_small, ..Order::LARGEST }
}

/// For the references: the first of `positions` with the best value.
pub(super) fn extreme(
    positions: impl Iterator<Item = usize>,
    value: impl Fn(usize) -> Value,
    prefers_small: bool,
) -> Option<usize> {
    positions.min_by(|&a, &b| {
        let (a, b) = (value(a), value(b));
        if prefers_small && !a.is_nan() && !b.is_nan() { a.compare(b) } else { b.compare(a) }
    })
}

/// For the references: the sum of `len` floats of `dtype`, at least one, in the documented order.
pub(super) fn float_sum(dtype: DType, len: usize, term: &dyn Fn(usize) -> f64) -> f64 {
    if len > SUM_BLOCK {
        let block = |number: usize| {
            let start = number * SUM_BLOCK;
            float_sum(dtype, SUM_BLOCK.min(len - start), &|at| term(start + at))
        };
        return float_sum(dtype, len.div_ceil(SUM_BLOCK), &block);
    }
    if len == 1 {
        return term(0);
    }
    let half = len.next_power_of_two() / 2;
    float_sum(dtype, half, &|at| match (term(at), (at + half < len).then(|| term(at + half))) {
        (a, None) => a,
        (a, Some(b)) if dtype == DType::F64 => a + b,
        (a, Some(b)) => (a as f32 + b as f32).into(),
    })
}
