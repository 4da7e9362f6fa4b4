//! Element access for the operators' plain definitions.

use crate::conversion::Value;
use crate::info::MAX_RANK;
use crate::{TensorInfo, View, ViewMut};
use core::ops::Range;

/// A position in a tensor. Entries past the rank are ignored.
pub type Position = [usize; MAX_RANK];

/// Visits every position of `shape` in row-major order.
pub(crate) fn for_each_position(shape: &[usize], mut visit: impl FnMut(Position)) {
    let mut position = [0; MAX_RANK];
    for _ in 0..shape.iter().product() {
        visit(position);
        for axis in (0..shape.len()).rev() {
            position[axis] += 1;
            if position[axis] < shape[axis] {
                break;
            }
            position[axis] = 0;
        }
    }
}

/// `outer` followed by as much of `inner` as fits.
pub(crate) fn joined(outer: &[usize], inner: &[usize]) -> Position {
    let mut entries = outer.iter().chain(inner);
    core::array::from_fn(|_| entries.next().copied().unwrap_or(0))
}

/// `position`, with `index` on `axis`.
pub(crate) fn moved_to(mut position: Position, axis: usize, index: usize) -> Position {
    position[axis] = index;
    position
}

pub(crate) fn bytes_at(info: &TensorInfo, position: &[usize]) -> Range<usize> {
    let steps = info.strides().iter().zip(position).map(|(&stride, &i)| stride * i as isize);
    let element = (info.offset() as isize + steps.sum::<isize>()) as usize;
    element * info.dtype().size()..(element + 1) * info.dtype().size()
}

impl View<'_> {
    pub(crate) fn at(&self, position: &[usize]) -> &[u8] {
        &self.bytes[bytes_at(self.info, position)]
    }

    /// The stored number: of a quantised type, its code.
    pub(crate) fn value_at(&self, position: &[usize]) -> Value {
        Value::load(self.info.dtype(), self.at(position))
    }

    /// The number that an element stands for.
    pub(crate) fn real_at(&self, position: &[usize]) -> f32 {
        let stored = self.value_at(position).to_f32();
        self.info.quant().map_or(stored, |it| (stored - it.zero_point() as f32) * it.scale())
    }

    /// An element of a tensor of integers.
    pub(crate) fn index_at(&self, position: &[usize]) -> i64 {
        self.value_at(position).to_integer() as i64
    }
}

impl ViewMut<'_> {
    pub(crate) fn at(&mut self, position: &[usize]) -> &mut [u8] {
        &mut self.bytes[bytes_at(self.info, position)]
    }

    /// Lets `write` set every element.
    pub(crate) fn set_each(&mut self, mut write: impl FnMut(Position, &mut [u8])) {
        for_each_position(self.info.shape(), |position| write(position, self.at(&position)));
    }
}
