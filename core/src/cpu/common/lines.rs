//! Lines of numbers in any layout, such as the columns of a product.

use super::number::load;
use crate::plan::{Numbers, advance};
use crate::{DType, f16};

/// So many lines are multiplied, or positions resized, at a time.
pub(crate) const STRIP: usize = 16;

pub(crate) type Strip = [f32; STRIP];

/// Each line has `len` numbers, in blocks.
#[derive(Clone, Copy)]
pub(crate) struct Lines<'a> {
    pub bytes: &'a [u8],
    pub dtype: DType,
    pub zero_point: i32,
    pub start: usize,
    pub count: usize,
    pub len: usize,
    /// At least 1.
    pub block: usize,
    /// From line to line, from block to block, and within one.
    pub strides: [isize; 3],
}

impl<'a> Lines<'a> {
    /// So many positions from `first` on the last two axes, as lines of one block.
    pub fn of(
        numbers: &Numbers<4>,
        bytes: &'a [u8],
        first: [usize; 4],
        [count, len]: [usize; 2],
    ) -> Self {
        let Numbers { place, dtype, zero_point } = *numbers;
        let strides = [place.strides[2], 0, place.strides[3]];
        Self {
            bytes,
            dtype,
            zero_point,
            start: place.at(first),
            count,
            len,
            block: len.max(1),
            strides,
        }
    }

    /// Up to `count` of them, from `first`.
    #[inline(always)]
    pub fn some(&self, first: usize, count: usize) -> Self {
        Self {
            start: advance(self.start, first, self.strides[0]),
            count: count.min(self.count - first),
            ..*self
        }
    }

    /// Each block by itself, after the number that it starts with.
    #[inline(always)]
    pub fn blocks(&self) -> impl Iterator<Item = (usize, Self)> {
        let (mut first, mut start) = (0, self.start);
        core::iter::from_fn(move || {
            let block = (first < self.len)
                .then(|| (first, Self { start, len: self.block.min(self.len - first), ..*self }));
            (first, start) = (first + self.block, advance(start, 1, self.strides[1]));
            block
        })
    }

    /// Of one block: the first numbers of all lines, then the second ones, and so on.
    pub fn transposed(&self) -> Self {
        let strides = [self.strides[2], 0, self.strides[0]];
        Self { count: self.len, len: self.count, block: self.count.max(1), strides, ..*self }
    }

    /// Whether the numbers of a line are neighbours, and whether the lines are.
    #[inline(always)]
    pub fn are_dense(&self) -> [bool; 2] {
        [
            self.strides[2] == self.dtype.size() as isize,
            self.strides[0] == self.dtype.size() as isize,
        ]
    }

    /// In the first block.
    #[inline(always)]
    pub fn at(&self, line: usize, number: usize) -> usize {
        advance(advance(self.start, line, self.strides[0]), number, self.strides[2])
    }

    #[inline(always)]
    pub fn code(&self, at: usize) -> i32 {
        let byte = self.bytes[at];
        (if self.dtype == DType::I8 { (byte as i8).into() } else { i32::from(byte) })
            - self.zero_point
    }

    #[inline(always)]
    pub fn real(&self, at: usize) -> f32 {
        match self.dtype {
            DType::F32 => load(&self.bytes[at..]),
            DType::F16 => load::<f16>(&self.bytes[at..]).to_f32(),
            _ => self.code(at) as f32,
        }
    }
}
