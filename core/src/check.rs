//! The comparisons of descriptors that operators validate with.

use crate::error::{Error, Operand, Result};
use crate::{DType, TensorInfo};

pub(crate) fn dtype(operand: Operand, found: DType, expected: DType) -> Result {
    if found == expected { Ok(()) } else { Err(Error::Type { operand, expected, found }) }
}

/// The same type, scale and zero point.
pub(crate) fn encoding(operand: Operand, found: &TensorInfo, expected: &TensorInfo) -> Result {
    dtype(operand, found.dtype(), expected.dtype())?;
    match (found.quant(), expected.quant()) {
        (Some(found), Some(expected)) if found != expected => {
            Err(Error::Quantization { operand, expected, found })
        }
        _ => Ok(()),
    }
}

pub(crate) fn rank(operand: Operand, found: usize, expected: usize) -> Result {
    if found == expected { Ok(()) } else { Err(Error::Rank { operand, expected, found }) }
}

/// The same shape, except perhaps on `free_axis`.
pub(crate) fn shape_except(
    operand: Operand,
    found: &[usize],
    expected: &[usize],
    free_axis: usize,
) -> Result {
    rank(operand, found.len(), expected.len())?;
    for (axis, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        if found != expected && axis != free_axis {
            return Err(Error::Extent { operand, axis, expected, found });
        }
    }
    Ok(())
}

pub(crate) fn shape(operand: Operand, found: &[usize], expected: &[usize]) -> Result {
    shape_except(operand, found, expected, usize::MAX)
}

/// The same encoding and shape, in any layout.
pub(crate) fn alike(operand: Operand, found: &TensorInfo, expected: &TensorInfo) -> Result {
    encoding(operand, found, expected)?;
    shape(operand, found.shape(), expected.shape())
}

/// What a run may pass for a configured tensor: any layout, and extents that are no longer.
pub fn fits(operand: Operand, found: &TensorInfo, configured: &TensorInfo) -> Result {
    encoding(operand, found, configured)?;
    rank(operand, found.rank(), configured.rank())?;
    for (axis, (&found, &configured)) in found.shape().iter().zip(configured.shape()).enumerate() {
        if found > configured {
            return Err(match axis {
                0 => Error::Longer { operand, configured, found },
                _ => Error::Extent { operand, axis, expected: configured, found },
            });
        }
    }
    Ok(())
}

/// Each stride must step over all that the smaller strides reach.
///
/// An exact test is a knapsack problem. This one also refuses a few interleaved layouts that do
/// not overlap, such as shape [3, 2] with strides [2, 3]; no crop, step or transpose gives those.
pub(crate) fn no_overlap(output: &TensorInfo) -> Result {
    if output.is_empty() {
        return Ok(());
    }
    let steps = || {
        let axes = output.shape().iter().zip(output.strides()).enumerate();
        axes.map(|(axis, (&extent, stride))| (stride.unsigned_abs(), axis, extent - 1))
            .filter(|&(.., last)| last > 0)
    };
    for step @ (stride, axis, _) in steps() {
        let inner = steps().filter(|&other| other < step);
        if stride <= inner.map(|(stride, _, last)| stride * last).sum() {
            return Err(Error::Overlap { axis });
        }
    }
    Ok(())
}

pub(crate) fn one_per_axis(found: usize, rank: usize) -> Result {
    if found == rank { Ok(()) } else { Err(Error::AxisCount { rank, found }) }
}

/// Whether there are as many inputs as expected.
pub fn input_count(found: usize, expected: usize) -> Result {
    if found == expected { Ok(()) } else { Err(Error::InputCount { expected, found }) }
}

/// Whether there are as many outputs as expected.
pub fn output_count(found: usize, expected: usize) -> Result {
    if found == expected { Ok(()) } else { Err(Error::OutputCount { expected, found }) }
}

/// So many words of scratch memory are enough.
pub fn scratch(found: usize, needed: usize) -> Result {
    if found >= needed { Ok(()) } else { Err(Error::Scratch { needed, found }) }
}

/// Whether a buffer of `bytes` holds the view.
pub fn buffer(operand: Operand, info: &TensorInfo, bytes: usize) -> Result {
    let (needed, found) = (info.buffer_len(), bytes / info.dtype().size());
    if found >= needed { Ok(()) } else { Err(Error::BufferTooSmall { operand, needed, found }) }
}

pub(crate) fn supported(
    operand: Operand,
    found: DType,
    ok: bool,
    expected: &'static str,
) -> Result {
    if ok { Ok(()) } else { Err(Error::Unsupported { operand, found, expected }) }
}

/// One number that says how many rows are in use.
pub(crate) fn count(count: &TensorInfo) -> Result {
    let is_count = matches!(count.dtype(), DType::I32 | DType::U32);
    supported(Operand::Count, count.dtype(), is_count, "i32 or u32")?;
    shape(Operand::Count, count.shape(), &[1][..count.rank().min(1)])
}

/// A gather also takes the narrow types of a class map.
pub(crate) fn gather_index_type(indices: &TensorInfo) -> Result {
    let is_narrow = matches!(indices.dtype(), DType::U8 | DType::U16);
    let is_index_type = is_narrow || index_type(indices).is_ok();
    supported(Operand::Indices, indices.dtype(), is_index_type, "u8, u16, i32, u32 or i64")
}

pub(crate) fn index_type(indices: &TensorInfo) -> Result {
    let is_index_type = matches!(indices.dtype(), DType::I32 | DType::U32 | DType::I64);
    supported(Operand::Indices, indices.dtype(), is_index_type, "i32, u32 or i64")
}

/// Indices that each name one element of `data` by its position on `axis`.
pub(crate) fn element_indices(indices: &TensorInfo, data: &TensorInfo, axis: usize) -> Result {
    rank(Operand::Indices, indices.rank(), data.rank())?;
    for (other, (&found, &limit)) in indices.shape().iter().zip(data.shape()).enumerate() {
        if other != axis && found > limit {
            return Err(Error::LongerThanData { axis: other, found, limit });
        }
    }
    Ok(())
}

pub(crate) fn positions(len: usize, limit: usize) -> Result {
    if len <= limit { Ok(()) } else { Err(Error::Positions { len, limit }) }
}

/// An integer type, which holds each of `len` positions.
pub(crate) fn holds_positions(index_type: DType, len: usize) -> Result {
    let is_integer =
        !(index_type.is_float() || index_type.is_quantized() || index_type == DType::Bool);
    supported(Operand::Indices, index_type, is_integer, "an integer")?;
    let bits = 8 * index_type.size() - usize::from(index_type.is_signed());
    if bits < 32 && len > 1 << bits {
        return Err(Error::NarrowIndices { index_type, len });
    }
    positions(len, u32::MAX as usize)
}
