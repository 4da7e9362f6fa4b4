//! Sums of products.

use super::{Numbers, Strided};
use crate::DType;

/// Floats are summed in this many interleaved sums.
pub const PARTIAL_SUMS: usize = 4;

/// Each element of the output is the sum over a row's numbers times a column's, times `scale`.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    /// Two of batches, the rows and the columns.
    pub extents: [usize; 4],
    pub depth: usize,
    /// The rows and the columns. Each has the batches' axes, its own, and the depth.
    pub factors: [Numbers<4>; 2],
    pub output: Strided<4>,
    pub dtype: DType,
    pub scale: f32,
}

impl Product {
    /// The same sums, with rows and columns exchanged.
    pub fn transposed(mut self) -> Self {
        self.extents.swap(2, 3);
        self.factors.swap(0, 1);
        self.output.strides.swap(2, 3);
        self
    }

    /// Whether it is summed in integers.
    pub fn is_of_codes(&self) -> bool {
        self.factors.iter().all(|it| it.dtype.size() == 1)
    }
}
