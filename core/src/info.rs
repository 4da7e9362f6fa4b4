use crate::error::{Error, Result};
use crate::{DType, Quant};
use core::fmt;

pub(crate) const MAX_RANK: usize = 8;

pub type PerAxis<T> = heapless::Vec<T, MAX_RANK, u8>;

/// One value per axis, or the error for a rank above the limit.
pub(crate) fn per_axis<T: Clone>(values: &[T]) -> Result<PerAxis<T>> {
    PerAxis::from_slice(values)
        .map_err(|_| Error::RankLimit { rank: values.len(), limit: MAX_RANK })
}

/// The extents of `pieces`, end to end.
pub(crate) fn shape_from(pieces: &[&[usize]]) -> Result<PerAxis<usize>> {
    let rank = pieces.iter().map(|piece| piece.len()).sum();
    if rank > MAX_RANK {
        return Err(Error::RankLimit { rank, limit: MAX_RANK });
    }
    Ok(pieces.iter().copied().flatten().copied().collect())
}

/// A tensor's type, shape and place in a buffer, without its data.
///
/// Shapes are outermost first, of rank 0 to 8. Strides and the offset count elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TensorInfo {
    dtype: DType,
    quant: Quant,
    // Plain arrays, zero past the rank: with nothing to drop, firmware copies descriptors less.
    rank: usize,
    shape: [usize; MAX_RANK],
    strides: [isize; MAX_RANK],
    offset: usize,
}

impl TensorInfo {
    /// A dense row-major tensor. A quantised type starts with scale 1 and zero point 0.
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Self> {
        let rank = shape.len();
        if rank > MAX_RANK {
            return Err(Error::RankLimit { rank, limit: MAX_RANK });
        }
        let mut info =
            Self { dtype, quant: Quant::IDENTITY, rank, shape: [0; _], strides: [0; _], offset: 0 };
        let mut elements = 1isize;
        // Empty axes count as 1, so no product of extents overflows later.
        for (axis, &extent) in shape.iter().enumerate().rev() {
            (info.shape[axis], info.strides[axis]) = (extent, elements);
            elements = isize::try_from(extent.max(1))
                .ok()
                .and_then(|extent| elements.checked_mul(extent))
                .ok_or(Error::SizeOverflow)?;
        }
        elements.checked_mul(dtype.size() as isize).ok_or(Error::SizeOverflow)?;
        Ok(info)
    }

    /// The same tensor laid out differently: element `[i, j, ..]` lies at
    /// `offset + i * strides[0] + j * strides[1] + ..`.
    ///
    /// Strides may be negative, and an input's may be zero.
    ///
    /// ```
    /// # use clops_core::{DType, TensorInfo};
    /// // An RGB frame whose rows are padded to 2048 bytes.
    /// let frame = TensorInfo::new(DType::U8, &[480, 640, 3])?.with_layout(&[2048, 3, 1], 0)?;
    /// assert_eq!(frame.buffer_len(), 479 * 2048 + 640 * 3);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub fn with_layout(&self, strides: &[isize], offset: usize) -> Result<Self> {
        if strides.len() != self.rank() {
            return Err(Error::StrideCount { rank: self.rank(), found: strides.len() });
        }
        let mut info = Self { offset, ..*self };
        info.strides[..self.rank].copy_from_slice(strides);
        if !info.is_empty() {
            let (before, end) = info.reach().ok_or(Error::SizeOverflow)?;
            if before > offset {
                return Err(Error::BeforeStart { by: before - offset });
            }
            if end > isize::MAX as usize / self.dtype.size() {
                return Err(Error::SizeOverflow);
            }
        }
        Ok(info)
    }

    /// The same view starting at another element, such as the next slot of a ring buffer.
    pub fn with_offset(&self, offset: usize) -> Result<Self> {
        self.with_layout(self.strides(), offset)
    }

    /// The same 8-bit tensor with a scale and a zero point. `U8` becomes `QU8`, and `I8` `QI8`.
    pub fn with_quant(&self, quant: Quant) -> Result<Self> {
        let (dtype, range) = match self.dtype {
            DType::U8 | DType::QU8 => (DType::QU8, 0..=255),
            DType::I8 | DType::QI8 => (DType::QI8, -128..=127),
            dtype => return Err(Error::NotQuantizable { dtype }),
        };
        let zero_point = quant.zero_point();
        if !range.contains(&zero_point) {
            return Err(Error::ZeroPoint { zero_point, dtype });
        }
        Ok(Self { dtype, quant, ..*self })
    }

    /// The `len` positions from `start` on one axis, in the same buffer: a crop, or fewer points.
    pub fn narrow(&self, axis: usize, start: usize, len: usize) -> Result<Self> {
        let rank = self.rank();
        let &extent = self.shape().get(axis).ok_or(Error::Axis { axis: axis as i64, rank })?;
        if start > extent || len > extent - start {
            return Err(Error::Range { axis, start, len, extent });
        }
        let mut narrowed = self.clone();
        narrowed.select(axis, start, len, 1);
        Ok(narrowed)
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The scale and zero point of a quantised type.
    pub fn quant(&self) -> Option<Quant> {
        self.dtype.is_quantized().then_some(self.quant)
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    /// The distance between neighbours on each axis.
    pub fn strides(&self) -> &[isize] {
        &self.strides[..self.rank]
    }

    /// Where element `[0, 0, ..]` lies.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether some extent is 0.
    pub fn is_empty(&self) -> bool {
        self.shape().contains(&0)
    }

    /// How many elements a buffer needs to hold this view, with its offset and gaps.
    pub fn buffer_len(&self) -> usize {
        self.reach().map_or(0, |(_, end)| end)
    }

    /// [`buffer_len`](Self::buffer_len) in bytes.
    pub fn buffer_bytes(&self) -> usize {
        self.buffer_len() * self.dtype.size()
    }

    /// The lowest element of the buffer that the view touches, unless it is empty.
    pub(crate) fn lowest(&self) -> Option<usize> {
        self.reach().map(|(before, _)| self.offset - before)
    }

    /// How far the view reaches back from its offset, and where it ends.
    /// `None` if it is empty or overflows.
    fn reach(&self) -> Option<(usize, usize)> {
        let (mut before, mut end) = (0usize, self.offset.checked_add(1)?);
        for (&extent, &stride) in self.shape().iter().zip(&self.strides) {
            let distance = extent.checked_sub(1)?.checked_mul(stride.unsigned_abs())?;
            let side = if stride < 0 { &mut before } else { &mut end };
            *side = side.checked_add(distance)?;
        }
        Some((before, end))
    }

    /// A dense tensor of the same type and quantisation.
    pub(crate) fn dense_like(&self, shape: &[usize]) -> Result<Self> {
        Ok(Self { quant: self.quant, ..Self::new(self.dtype, shape)? })
    }

    /// Those of the last `N` axes, with 1 for any that it lacks.
    pub(crate) fn last_extents<const N: usize>(&self) -> [usize; N] {
        core::array::from_fn(|it| (it + self.rank).checked_sub(N).map_or(1, |it| self.shape[it]))
    }

    /// Each byte of real zero: the zero point of a quantised type, and otherwise 0.
    pub(crate) fn zero_byte(&self) -> u8 {
        self.quant().map_or(0, |quant| quant.zero_point() as u8)
    }

    /// The same elements, with an axis of extent 1 at `axis`. The caller knows that the rank allows it.
    pub(crate) fn with_unit_axis(&self, axis: usize) -> Self {
        let mut view = Self { rank: self.rank + 1, ..self.clone() };
        view.shape[axis..].rotate_right(1);
        view.strides[axis..].rotate_right(1);
        view.shape[axis] = 1;
        view
    }

    /// These elements and those `distance` positions further on `axis`, with a new axis between them.
    pub(crate) fn twice(&self, axis: usize, distance: usize) -> Self {
        let mut view = self.with_unit_axis(axis);
        (view.shape[axis], view.strides[axis]) =
            (2, self.strides[axis].wrapping_mul(distance as isize));
        view
    }

    /// Keeps `len` positions of `axis`, `step` apart from `start`. The caller knows that they exist.
    pub(crate) fn select(&mut self, axis: usize, start: usize, len: usize, step: isize) {
        // An unused stride, of an empty tensor or a unit axis, may be anything: hence wrapping.
        let stride = self.strides[axis];
        self.offset = self.offset.wrapping_add(start.wrapping_mul(stride as usize));
        self.strides[axis] = stride.wrapping_mul(step);
        self.shape[axis] = len;
    }

    /// Runs `axis` backwards.
    pub(crate) fn run_backwards(&mut self, axis: usize) {
        let extent = self.shape[axis];
        self.select(axis, extent.saturating_sub(1), extent, -1);
    }
}

impl AsRef<TensorInfo> for TensorInfo {
    fn as_ref(&self) -> &TensorInfo {
        self
    }
}

/// The type and shape, such as `u8 [1080, 1920, 3]`.
impl fmt::Display for TensorInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.dtype, self.shape())
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for TensorInfo {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{} {}", self.dtype, self.shape());
    }
}
