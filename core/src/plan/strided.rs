//! Where the elements of a tensor lie, for plans that find each by its position.

use super::nest::{advance, byte_offset, byte_stride};
use crate::{DType, TensorInfo};

/// `N` axes of an input, or of the output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strided<const N: usize> {
    pub input: usize,
    pub offset: usize,
    pub strides: [isize; N],
}

impl<const N: usize> Strided<N> {
    /// An axis that is `None`, or that has one position, repeats.
    pub(crate) fn of(input: usize, info: &TensorInfo, axes: [Option<usize>; N]) -> Self {
        let stride = |axis: usize| if info.shape()[axis] > 1 { byte_stride(info, axis) } else { 0 };
        Self { input, offset: byte_offset(info), strides: axes.map(|it| it.map_or(0, stride)) }
    }

    /// The last `N` axes, at the `outer` position on any before them.
    pub(crate) fn last(input: usize, info: &TensorInfo, outer: &[usize]) -> Self {
        let axes = core::array::from_fn(|axis| (axis + info.rank()).checked_sub(N));
        let mut last = Self::of(input, info, axes);
        for (axis, &position) in outer.iter().enumerate().take(info.rank().saturating_sub(N)) {
            last.offset = advance(last.offset, position, byte_stride(info, axis));
        }
        last
    }

    #[inline(always)]
    pub(crate) fn at(&self, position: [usize; N]) -> usize {
        (0..N).fold(self.offset, |at, axis| advance(at, position[axis], self.strides[axis]))
    }
}

/// The same for f32, f16 or bytes, which are read less a zero point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Numbers<const N: usize> {
    pub place: Strided<N>,
    /// As it is stored.
    pub dtype: DType,
    pub zero_point: i32,
}

impl<const N: usize> Numbers<N> {
    pub(crate) fn new(place: Strided<N>, info: &TensorInfo) -> Self {
        let zero_point = info.quant().map_or(0, |it| it.zero_point());
        Self { place, dtype: info.dtype().stored_as(), zero_point }
    }
}

/// A tensor of 32 bits that says how many rows or pictures are in use.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub input: usize,
    pub offset: usize,
    pub is_signed: bool,
}

impl Count {
    pub(crate) fn of(input: usize, info: &TensorInfo) -> Self {
        Self { input, offset: byte_offset(info), is_signed: info.dtype().is_signed() }
    }
}
