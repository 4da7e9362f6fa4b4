//! The plans with which a pipeline does no work for the rows that it throws away. Each row is a segment.

use super::{Conversion, Segments};
use crate::DType;

/// Sets the byte of output 0 to 1 for each segment that has an element which reaches the bar. It leaves the others.
#[derive(Clone, Debug)]
pub struct Screening {
    pub segments: Segments,
    pub bar: Bar,
}

/// An element of up to 4 bytes reaches it if, with the bits of `flip` flipped, it is `least` or more, with no sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bar {
    /// No bit, the sign's, or all of the element's.
    pub flip: u32,
    pub least: u32,
}

impl Bar {
    /// That of the elements of this rank or more, as [`Nms`](super::Nms) counts ranks. Some NaNs reach it too.
    pub fn of_rank(dtype: DType, rank: i64) -> Self {
        let sign = 1u32 << (8 * dtype.size() - 1);
        match (dtype.is_float(), rank) {
            (false, _) => {
                Self { flip: if dtype.is_signed() { sign } else { 0 }, least: (rank + 128) as u32 }
            }
            (_, 1..) => Self { flip: sign, least: sign | rank as u32 },
            // As bits, every positive float is below every negative one, and those rise as they fall.
            _ => Self { flip: sign | (sign - 1), least: (sign - 1) - rank.unsigned_abs() as u32 },
        }
    }
}

/// Copies the segments that a list of i32s in input 0 names to the same rows of output 0, in which their elements are neighbours.
/// A row whose number is not that of a segment stays as it is.
#[derive(Clone, Debug)]
pub struct Picking {
    /// Its `dst` is where the first row starts.
    pub segments: Segments,
    /// The number of the first segment.
    pub first: i32,
    /// Where the dense list starts.
    pub list: usize,
    pub rows: usize,
    pub row_stride: usize,
    /// A dequantisation or a cast from f16, to f32.
    pub widening: Option<Conversion>,
}

impl Picking {
    /// Of an element of the output.
    pub fn size(&self) -> usize {
        self.widening.map_or(self.segments.dtype.size(), |_| size_of::<f32>())
    }
}
