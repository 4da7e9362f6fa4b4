use super::nest::{Axis, Nest, byte_offset, byte_stride};
use crate::info::PerAxis;
use crate::{DType, TensorInfo};

/// How indices name places. The **slices** are a gather's output, or a scatter's updates.
#[derive(Clone, Copy)]
pub(crate) enum Addressing {
    /// Each index is a position on this axis, whose place the indices' shape takes.
    Axis(usize),
    /// The last axis of the indices holds tuples. The data shares so many outer axes with them.
    Tuples(usize),
    /// Each index is a position on this axis, and has its own on the others.
    Elements(usize),
}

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
    pub(crate) fn scatter(tensors: [&TensorInfo; 3], first: usize, addressing: Addressing) -> Self {
        let ([output, indices, updates], rank) = (tensors, tensors[1].rank());
        let by_elements = matches!(addressing, Addressing::Elements(_));
        let (addressed, batch_rank) = match addressing {
            Addressing::Elements(axis) => (axis..axis + 1, rank),
            _ => (0..indices.shape()[rank - 1], rank - 1),
        };
        let mut slice = Nest::EMPTY;
        slice.write(output, updates.rank() - batch_rank);
        slice.read(0, updates);
        slice.simplify(updates.dtype().size());
        // The strides of an empty tensor mean nothing.
        let stride =
            |axis| if by_elements && output.is_empty() { 0 } else { byte_stride(output, axis) };
        let batch = (0..batch_rank).rev().map(|axis| Axis {
            extent: indices.shape()[axis],
            dst: if by_elements && axis != addressed.start { stride(axis) } else { 0 },
            src: [byte_stride(updates, axis), byte_stride(indices, axis), 0, 0],
        });
        let target = |axis| Target { extent: output.shape()[axis], stride: stride(axis) };
        Self {
            values: first + 1,
            indices: first,
            dtype: output.dtype(),
            index_type: indices.dtype(),
            wrap: false,
            is_strict: false,
            batch: merged(batch),
            index_offset: byte_offset(indices),
            component_stride: if by_elements { 0 } else { byte_stride(indices, batch_rank) },
            targets: addressed.map(target).collect(),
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
