use super::indexed::merged;
use super::nest::{Axis, Nest, byte_offset, byte_stride};
use super::{Indexed, Target};
use crate::TensorInfo;
use core::ops::Range;

/// Reads one slice per index tuple, from input 0 by input 1.
///
/// In `tuples`, the targets are axes of the source, and the batch also steps through the output.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub tuples: Indexed,
    /// Each byte of a slice whose tuple is out of range.
    pub zero: u8,
    /// How many times the batch visits each tuple.
    pub visits: usize,
}

impl Lookup {
    /// The indices' axes take the place of the data's `axis`.
    pub(crate) fn along(tensors: [&TensorInfo; 3], axis: usize) -> Self {
        Self::new(tensors, axis..axis + 1, |it| [(it < axis).then_some(it), it.checked_sub(axis)])
    }

    pub(crate) fn strict(mut self, is_strict: bool) -> Self {
        self.tuples.is_strict = is_strict;
        self
    }

    /// Each index gives one element.
    pub(crate) fn of_elements(tensors: [&TensorInfo; 3], axis: usize) -> Self {
        Self::sliced(tensors, axis..axis + 1, 0, |it| [(it != axis).then_some(it), Some(it)])
    }

    /// The tuples address the data's axes `addressed`, and lie along the one axis of the
    /// indices, if any, that is not in the batch.
    ///
    /// The output's outer axes are those of the batch. For each, `batch` gives the axis of the
    /// data and the axis of the indices that move with it.
    pub(crate) fn new(
        tensors: [&TensorInfo; 3],
        addressed: Range<usize>,
        batch: impl Fn(usize) -> [Option<usize>; 2],
    ) -> Self {
        let slice_rank = tensors[1].rank() - addressed.end;
        Self::sliced(tensors, addressed, slice_rank, batch)
    }

    fn sliced(
        [output, data, indices]: [&TensorInfo; 3],
        addressed: Range<usize>,
        slice_rank: usize,
        batch: impl Fn(usize) -> [Option<usize>; 2],
    ) -> Self {
        let mut slice = Nest::EMPTY;
        slice.write(output, slice_rank);
        slice.read(0, data);
        slice.simplify(data.dtype().size());
        if output.is_empty() {
            slice = Nest::EMPTY;
        }

        let (mut visits, mut index_axes) = (1, 0);
        let loops = (0..output.rank() - slice_rank).rev().map(|axis| {
            let (mut extent, [in_data, in_indices]) = (output.shape()[axis], batch(axis));
            if in_indices.is_some() {
                index_axes += 1;
            } else if output.is_empty() {
                // There is nothing to write, but the tuples are still counted.
                extent = 1;
            } else {
                visits *= extent;
            }
            let stride = |info, axis: Option<usize>| axis.map_or(0, |axis| byte_stride(info, axis));
            Axis {
                extent,
                dst: byte_stride(output, axis),
                src: [stride(data, in_data), stride(indices, in_indices), 0, 0],
            }
        });
        let batch = merged(loops);
        let tuples = Indexed {
            values: 0,
            indices: 1,
            dtype: data.dtype(),
            index_type: indices.dtype(),
            wrap: true,
            is_strict: false,
            batch,
            index_offset: byte_offset(indices),
            component_stride: if index_axes < indices.rank() {
                byte_stride(indices, index_axes)
            } else {
                0
            },
            targets: addressed
                .map(|axis| Target { extent: data.shape()[axis], stride: byte_stride(data, axis) })
                .collect(),
            slice,
        };
        Self { tuples, zero: data.zero_byte(), visits }
    }
}
