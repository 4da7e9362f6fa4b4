//! Other views of a tensor's elements. They move no data, and keep the type and the quantisation.

use crate::axis::{distinct, resolve};
use crate::error::{Error, Result};
use crate::info::{PerAxis, per_axis};
use crate::range::by_axis;
use crate::{AxisRange, TensorInfo, check};

impl TensorInfo {
    /// The same elements in row-major order, in another shape.
    ///
    /// Fails if their number differs, or if axes that the new shape merges have a gap between
    /// them, as the rows of a crop do. Then copy the tensor first.
    ///
    /// ```
    /// # use clops_core::{DType, TensorInfo};
    /// let rows = TensorInfo::new(DType::U8, &[1080, 1920])?.with_layout(&[2048, 1], 0)?;
    /// assert_eq!(rows.reshape(&[1080, 960, 2])?.strides(), [2048, 2, 1]);
    /// assert!(rows.reshape(&[1080 * 1920]).is_err());
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let dense = self.dense_like(shape)?;
        if dense.len() != self.len() {
            return Err(Error::ElementCount { expected: self.len(), found: dense.len() });
        }
        let mut strides = per_axis(dense.strides())?;
        if self.is_empty() {
            return dense.with_layout(&strides, self.offset());
        }
        let mut old_axes = (0..self.rank()).rev().filter(|&axis| self.shape()[axis] > 1);
        // The old positions that no new axis has taken yet: how many, and how far apart.
        let (mut left, mut stride) = (1usize, 1isize);
        for (new_stride, &extent) in strides.iter_mut().zip(shape).rev() {
            while !left.is_multiple_of(extent)
                && let Some(axis) = old_axes.next()
            {
                if left == 1 {
                    stride = self.strides()[axis];
                } else if stride.checked_mul(left as isize) != Some(self.strides()[axis]) {
                    return Err(Error::NotContiguous { axis });
                }
                left *= self.shape()[axis];
            }
            *new_stride = stride;
            (left, stride) = (left / extent, stride.wrapping_mul(extent as isize));
        }
        dense.with_layout(&strides, self.offset())
    }

    /// The view whose axis `i` is this one's axis `permutation[i]`, as in [`Transpose`](crate::Transpose).
    pub fn permute(&self, permutation: &[i32]) -> Result<Self> {
        check::one_per_axis(permutation.len(), self.rank())?;
        let axes = distinct(permutation.iter().copied(), self.rank())?;
        let shape: PerAxis<_> = axes.iter().map(|&axis| self.shape()[axis]).collect();
        let strides: PerAxis<_> = axes.iter().map(|&axis| self.strides()[axis]).collect();
        self.dense_like(&shape)?.with_layout(&strides, self.offset())
    }

    /// The view in which `axis` runs backwards. A negative axis counts from the end.
    pub fn flip(&self, axis: i32) -> Result<Self> {
        let mut view = self.clone();
        view.run_backwards(resolve(axis, self.rank())?);
        Ok(view)
    }

    /// The view of some positions on some axes, which may be stepped, as in [`Slice`](crate::Slice).
    ///
    /// ```
    /// # use clops_core::{AxisRange, DType, TensorInfo};
    /// let frame = TensorInfo::new(DType::U8, &[1080, 1920])?;
    /// let odd_rows = frame.slice(&[AxisRange::new(0, 1, i64::MAX).step_by(2)])?;
    /// assert_eq!((odd_rows.shape(), odd_rows.offset()), (&[540, 1920][..], 1920));
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub fn slice(&self, ranges: &[AxisRange]) -> Result<Self> {
        Ok(self.within(&by_axis(ranges, self.rank())?))
    }

    /// The view of exactly this shape that repeats along new outer axes and axes of extent 1.
    ///
    /// Its elements share memory, so it serves as an input only.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        let dense = self.dense_like(shape)?;
        let new_axes = shape.len().checked_sub(self.rank());
        let new_axes =
            new_axes.ok_or(Error::AxisCount { rank: self.rank(), found: shape.len() })?;
        let mut strides: PerAxis<_> = shape.iter().map(|_| 0).collect();
        for (axis, (&extent, &to)) in self.shape().iter().zip(&shape[new_axes..]).enumerate() {
            if extent == to {
                strides[new_axes + axis] = self.strides()[axis];
            } else if extent != 1 {
                return Err(Error::Broadcast { axis, extent, to });
            }
        }
        dense.with_layout(&strides, self.offset())
    }

    /// Like `slice`, for ranges that were checked.
    pub(crate) fn within(&self, ranges: &[(usize, AxisRange)]) -> Self {
        let mut view = self.clone();
        for &(axis, range) in ranges {
            let (start, len) = range.on(self.shape()[axis]);
            view.select(axis, start, len, range.step as isize);
        }
        view
    }
}
