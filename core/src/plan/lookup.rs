use super::indexed::merged;
use super::nest::{Axis, Nest, byte_offset, byte_stride};
use super::{Addressing, Indexed, Target};
use crate::TensorInfo;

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
    pub(crate) fn new(tensors: [&TensorInfo; 3], addressing: Addressing, is_strict: bool) -> Self {
        let [output, data, indices] = tensors;
        let (addressed, slice_rank) = match addressing {
            Addressing::Axis(axis) => (axis..axis + 1, data.rank() - axis - 1),
            Addressing::Elements(axis) => (axis..axis + 1, 0),
            Addressing::Tuples(shared) => {
                let end = shared + indices.shape()[indices.rank() - 1];
                (shared..end, data.rank() - end)
            }
        };
        // The output's outer axes are those of the batch. These axes of the data and the indices move with each.
        let batch = |it: usize| match addressing {
            Addressing::Axis(axis) => [(it < axis).then_some(it), it.checked_sub(axis)],
            Addressing::Elements(axis) => [(it != axis).then_some(it), Some(it)],
            Addressing::Tuples(shared) => [(it < shared).then_some(it), Some(it)],
        };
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
            is_strict,
            batch,
            index_offset: byte_offset(indices),
            // A tuple lies along the one axis of the indices, if any, that is not in the batch.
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
