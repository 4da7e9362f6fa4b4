use super::nest::{Axis, Nest, byte_offset, byte_stride};
use crate::info::PerAxis;
use crate::{DType, TensorInfo};

/// An axis that one component of each tuple addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub extent: usize,
    pub stride: isize,
}

/// What a selector leaves in the unused places of its indices. No tuple that has one counts as out of range.
pub(crate) fn is_unused(index: i64) -> bool {
    index == i64::MIN || index == i32::MIN.into()
}

/// Moves one slice per index tuple.
#[derive(Clone, Debug)]
pub struct Indexed {
    /// Which of the run's inputs holds the values, and which the tuples.
    pub values: usize,
    pub indices: usize,
    pub dtype: DType,
    pub index_type: DType,
    /// Whether negative components count from the end.
    pub wrap: bool,
    /// Whether a tuple that is out of range fails the run.
    pub is_strict: bool,
    /// The loops over the tuples, innermost first and in index order.
    /// `src[0]` steps through the values, `src[1]` through the indices and `dst` through the output.
    pub batch: PerAxis<Axis>,
    pub index_offset: usize,
    pub component_stride: isize,
    pub targets: PerAxis<Target>,
    /// The slice of the first tuple, if all its components were 0.
    pub slice: Nest,
}

impl Indexed {
    /// Scatters input `first + 1`, the updates, by input `first`, the indices.
    pub(crate) fn scatter([output, indices, updates]: [&TensorInfo; 3], first: usize) -> Self {
        let batch_rank = indices.rank() - 1;
        let tuple_len = indices.shape()[batch_rank];
        let mut slice = Nest::EMPTY;
        slice.write(output, output.rank() - tuple_len);
        slice.read(0, updates);
        slice.simplify(updates.dtype().size());
        let batch = (0..batch_rank).rev().map(|axis| Axis {
            extent: indices.shape()[axis],
            dst: 0,
            src: [byte_stride(updates, axis), byte_stride(indices, axis), 0, 0],
        });
        let targets = (0..tuple_len)
            .map(|axis| Target { extent: output.shape()[axis], stride: byte_stride(output, axis) });
        Self {
            values: first + 1,
            indices: first,
            dtype: output.dtype(),
            index_type: indices.dtype(),
            wrap: false,
            is_strict: false,
            batch: merged(batch),
            index_offset: byte_offset(indices),
            component_stride: byte_stride(indices, batch_rank),
            targets: targets.collect(),
            slice,
        }
    }

    /// Like `scatter`, where each index gives the position on `axis` of one element.
    pub(crate) fn of_elements(
        [output, indices, updates]: [&TensorInfo; 3],
        first: usize,
        axis: usize,
    ) -> Self {
        let mut slice = Nest::EMPTY;
        slice.write(output, 0);
        slice.read(0, updates);
        // The strides of an empty tensor mean nothing.
        let stride = |axis| if output.is_empty() { 0 } else { byte_stride(output, axis) };
        let batch = (0..indices.rank()).rev().map(|it| Axis {
            extent: indices.shape()[it],
            dst: if it == axis { 0 } else { stride(it) },
            src: [byte_stride(updates, it), byte_stride(indices, it), 0, 0],
        });
        Self {
            values: first + 1,
            indices: first,
            dtype: output.dtype(),
            index_type: indices.dtype(),
            wrap: false,
            is_strict: false,
            batch: merged(batch),
            index_offset: byte_offset(indices),
            component_stride: 0,
            targets: [Target { extent: output.shape()[axis], stride: stride(axis) }].into(),
            slice,
        }
    }

    /// The number of tuples.
    pub fn count(&self) -> usize {
        self.batch.iter().map(|axis| axis.extent).product()
    }
}

/// Drops unit axes and merges contiguous ones, keeping their order.
pub(super) fn merged(axes: impl Iterator<Item = Axis>) -> PerAxis<Axis> {
    let mut merged = PerAxis::<Axis>::new();
    for axis in axes.filter(|axis| axis.extent != 1) {
        match merged.last_mut() {
            Some(inner) if inner.continues_as(&axis) => inner.extent *= axis.extent,
            // Never full: the axes are some of one tensor's.
            _ => drop(merged.push(axis)),
        }
    }
    merged
}
