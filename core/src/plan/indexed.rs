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
    /// A gather reads `whole` and writes the `slices`, and a scatter does the reverse. The values are
    /// input 0 and the indices input 1. Negative components wrap.
    pub(crate) fn new<const IS_GATHER: bool>(
        [whole, indices, slices]: [&TensorInfo; 3],
        addressing: Addressing,
        is_strict: bool,
    ) -> Self {
        let (output, values) = if IS_GATHER { (slices, whole) } else { (whole, slices) };
        let (addressed, component_stride) = match addressing {
            Addressing::Axis(axis) | Addressing::Elements(axis) => (axis..axis + 1, 0),
            Addressing::Tuples(shared) => {
                let last = indices.rank() - 1;
                (shared..shared + indices.shape()[last], byte_stride(indices, last))
            }
        };
        let by_elements = matches!(addressing, Addressing::Elements(_));
        let slice_rank = if by_elements { 0 } else { whole.rank() - addressed.end };
        let slice = Nest::between(output, values, slice_rank);
        // The strides of an empty tensor mean nothing.
        let is_still = !IS_GATHER && by_elements && whole.is_empty();
        let stride = |axis| if is_still { 0 } else { byte_stride(whole, axis) };
        // The slices' outer axes are those of the batch. These axes of the others move with each.
        let batch = (0..slices.rank() - slice_rank).rev().filter_map(|it| {
            let (in_whole, in_indices) = match addressing {
                Addressing::Axis(axis) => (it < axis, it.checked_sub(axis)),
                Addressing::Elements(axis) => (it != axis, Some(it)),
                Addressing::Tuples(shared) => (it < shared, Some(it)),
            };
            let steps = [byte_stride(slices, it), if in_whole { stride(it) } else { 0 }];
            let [dst, src] = if IS_GATHER { steps } else { [steps[1], steps[0]] };
            let src = [src, in_indices.map_or(0, |axis| byte_stride(indices, axis)), 0, 0];
            // With nothing to write, each tuple is still counted, once.
            let is_needed = in_indices.is_some() || !slices.is_empty();
            is_needed.then_some(Axis { extent: slices.shape()[it], dst, src })
        });
        let target = |axis| Target { extent: whole.shape()[axis], stride: stride(axis) };
        Self {
            values: 0,
            indices: 1,
            dtype: whole.dtype(),
            index_type: indices.dtype(),
            wrap: true,
            is_strict,
            batch: merged(batch),
            index_offset: byte_offset(indices),
            component_stride,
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
