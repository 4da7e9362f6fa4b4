use crate::axis::resolve;
use crate::error::{Error, Result};
use crate::{AxisRange, Slice, TensorInfo};

/// Cuts a tensor into consecutive pieces on one axis: one [`Slice`] for each piece.
///
/// ```
/// # use clops_core::{DType, Operator, Split, TensorInfo};
/// let detections = TensorInfo::new(DType::F32, &[8400, 84])?;
/// let pieces: Vec<_> = Split::new(&detections, 1, &[4, 80])?.collect();
/// assert_eq!(pieces[1].output().shape(), [8400, 80]);
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Split<'a> {
    input: &'a TensorInfo,
    axis: usize,
    /// Empty if all pieces have the size `even`.
    sizes: &'a [usize],
    even: usize,
    start: usize,
    remaining: usize,
}

impl<'a> Split<'a> {
    /// Fails unless `sizes` add up to the axis's extent.
    pub fn new(input: &'a TensorInfo, axis: i32, sizes: &'a [usize]) -> Result<Self> {
        let split = Self { sizes, ..Self::rounded_up(input, axis, sizes.len())? };
        let (extent, sum) =
            (input.shape()[split.axis], sizes.iter().copied().fold(0, usize::saturating_add));
        if sum == extent {
            Ok(split)
        } else {
            Err(Error::SplitSizes { axis: split.axis, extent, sum })
        }
    }

    /// `count` pieces of the extent divided by `count` and rounded up. The last gets what is left.
    ///
    /// Fails if the extent runs out before the last, as 5 does in 4 pieces.
    pub fn even(input: &'a TensorInfo, axis: i32, count: usize) -> Result<Self> {
        let split = Self::rounded_up(input, axis, count)?;
        let (axis, extent) = (split.axis, input.shape()[split.axis]);
        if split.even.saturating_mul(count - 1) > extent {
            return Err(Error::Indivisible { axis, extent, by: count });
        }
        Ok(split)
    }

    fn rounded_up(input: &'a TensorInfo, axis: i32, count: usize) -> Result<Self> {
        let axis = resolve(axis, input.rank())?;
        let extent = input.shape()[axis];
        if count == 0 {
            return Err(Error::Indivisible { axis, extent, by: 0 });
        }
        Ok(Self {
            input,
            axis,
            sizes: &[],
            even: extent.div_ceil(count),
            start: 0,
            remaining: count,
        })
    }
}

impl Iterator for Split<'_> {
    type Item = Slice;

    fn next(&mut self) -> Option<Slice> {
        self.remaining = self.remaining.checked_sub(1)?;
        let (start, size) = (self.start, *self.sizes.split_off_first().unwrap_or(&self.even));
        self.start = start.saturating_add(size).min(self.input.shape()[self.axis]);
        // A piece of a valid tensor is valid.
        Slice::new(self.input, &[AxisRange::new(self.axis as i32, start as i64, self.start as i64)])
            .ok()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Split<'_> {}
