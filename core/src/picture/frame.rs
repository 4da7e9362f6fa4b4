use super::color::ColorMatrix;
use super::format::PixelFormat;
use super::placement::{Rotation, check_side};
use crate::error::{Error, Operand, Result};
use crate::{DType, TensorInfo, check};
use core::ops::Range;

/// A picture as a camera or a decoder stores it, without its data. Each side is 1 to 16,384.
///
/// ```
/// # use clops_core::{Frame, PixelFormat};
/// let frame = Frame::new(PixelFormat::Nv12, 1920, 1080)?.with_pitch(2048)?;
/// assert_eq!(frame.planes()[1].shape(), [540, 960, 2]);
/// assert_eq!(frame.buffer_bytes(), 2048 * 1620);
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub(crate) traits: Traits,
    /// Any past the format's count are not used.
    planes: [TensorInfo; 3],
    /// Whether its plane is the caller's descriptor, which a pitch and an offset may not describe.
    is_tensor: bool,
}

/// All of a frame but where its bytes lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Traits {
    pub format: PixelFormat,
    pub size: [usize; 2],
    pub batch: Option<usize>,
    pub matrix: ColorMatrix,
    pub is_full_range: bool,
    pub rotation: Rotation,
    pub is_mirrored: bool,
}

impl Frame {
    /// One upright frame, whose rows and planes follow each other with no gaps. Y, U and V are
    /// BT.601 in limited range.
    pub fn new(format: PixelFormat, width: usize, height: usize) -> Result<Self> {
        check_side(width)?;
        check_side(height)?;
        let traits = Traits {
            format,
            size: [width, height],
            batch: None,
            matrix: ColorMatrix::Bt601,
            is_full_range: false,
            rotation: Rotation::None,
            is_mirrored: false,
        };
        let first = TensorInfo::new(DType::U8, &format.plane_shape(0, traits.size))?;
        let pitch = first.strides()[0] as usize;
        Self { traits, planes: [first.clone(), first.clone(), first], is_tensor: false }
            .with_pitch(pitch)
    }

    /// A frame whose only plane is `pixels`, through any view. A fourth, outermost axis makes a batch.
    /// Its pitch, offset and batch cannot then be changed.
    pub fn from_tensor(format: PixelFormat, pixels: &TensorInfo) -> Result<Self> {
        let operand = Operand::Input(0);
        if let planes @ 2.. = format.planes() {
            return Err(Error::SeveralPlanes { planes });
        }
        check::dtype(operand, pixels.dtype(), DType::U8)?;
        let (batch, height, columns) = match *pixels.shape() {
            [height, columns, _] => (None, height, columns),
            [count, height, columns, _] => (Some(count), height, columns),
            _ => return Err(Error::Rank { operand, expected: 3, found: pixels.rank() }),
        };
        let is_paired = matches!(format, PixelFormat::Yuyv | PixelFormat::Uyvy);
        let mut frame = Self::new(format, columns << usize::from(is_paired), height)?;
        if let Some(count) = batch {
            frame = frame.with_batch(count)?;
        }
        check::shape(operand, pixels.shape(), frame.planes[0].shape())?;
        (frame.planes[0], frame.is_tensor) = (pixels.clone(), true);
        Ok(frame)
    }

    /// Rows that start `pitch` bytes apart, and planes that follow each other, as in V4L2's
    /// single-planar formats. I420's U and V have half the pitch, rounded up.
    pub fn with_pitch(self, pitch: usize) -> Result<Self> {
        let (mut places, mut offset) = ([(0, 0); 3], 0usize);
        for (plane, place) in places.iter_mut().enumerate().take(self.traits.format.planes()) {
            let [rows, columns, bytes] = self.traits.format.plane_shape(plane, self.traits.size);
            let pitch = match (plane, self.traits.format) {
                (0, _) => pitch,
                (_, PixelFormat::I420) => pitch.div_ceil(2),
                // The chroma of an odd width is a byte longer than its Y.
                _ => pitch.max(columns * bytes),
            };
            *place = (pitch, offset);
            offset = offset.saturating_add(pitch.saturating_mul(rows));
        }
        self.laid_out(places)
    }

    /// One plane's pitch, and its offset in bytes in its buffer, which other planes may share or not.
    pub fn with_plane(self, plane: usize, pitch: usize, offset: usize) -> Result<Self> {
        let (mut places, planes) = (self.places(), self.planes().len());
        *places[..planes].get_mut(plane).ok_or(Error::Plane { plane, planes })? = (pitch, offset);
        self.laid_out(places)
    }

    /// `count` such frames, each starting where the last plane of the one before ends. Every plane
    /// gains an outermost axis. Where frames lie otherwise, give each run views with their strides.
    pub fn with_batch(mut self, count: usize) -> Result<Self> {
        let places = self.places();
        self.traits.batch = Some(count);
        self.laid_out(places)
    }

    /// The matrix of a YUV format.
    #[must_use]
    pub fn with_matrix(mut self, matrix: ColorMatrix) -> Self {
        self.traits.matrix = matrix;
        self
    }

    /// Whether Y, U and V span 0 to 255, as in JPEG. In limited range, Y spans 16 to 235.
    #[must_use]
    pub fn with_full_range(mut self, is_full_range: bool) -> Self {
        self.traits.is_full_range = is_full_range;
        self
    }

    /// The turn that makes it upright. Crops and boxes still count pixels as they are stored.
    #[must_use]
    pub fn with_rotation(mut self, rotation: Rotation) -> Self {
        self.traits.rotation = rotation;
        self
    }

    /// Whether it is mirrored left to right, after any rotation.
    #[must_use]
    pub fn with_mirror(mut self, is_mirrored: bool) -> Self {
        self.traits.is_mirrored = is_mirrored;
        self
    }

    /// The descriptors of its planes, in the order that runs take them.
    pub fn planes(&self) -> &[TensorInfo] {
        &self.planes[..self.traits.format.planes()]
    }

    /// The bytes of one buffer that holds every plane, with the gap after its last row. For a frame
    /// from a tensor, they are that tensor's.
    pub fn buffer_bytes(&self) -> usize {
        if self.is_tensor {
            return self.planes[0].buffer_bytes();
        }
        let bytes = self.first_frame(self.places());
        bytes.len().saturating_mul(self.traits.batch.unwrap_or(1)).saturating_add(bytes.start)
    }

    /// Each plane's pitch and offset.
    fn places(&self) -> [(usize, usize); 3] {
        let rows = usize::from(self.traits.batch.is_some());
        self.planes.each_ref().map(|plane| (plane.strides()[rows].unsigned_abs(), plane.offset()))
    }

    /// From the start of the lowest plane to the end of the highest.
    fn first_frame(&self, places: [(usize, usize); 3]) -> Range<usize> {
        let (Traits { format, size, .. }, mut start, mut end) = (self.traits, usize::MAX, 0);
        for (plane, &(pitch, offset)) in places.iter().enumerate().take(format.planes()) {
            let len = pitch.saturating_mul(format.plane_shape(plane, size)[0]);
            (start, end) = (start.min(offset), len.saturating_add(offset).max(end));
        }
        start..end
    }

    fn laid_out(mut self, places: [(usize, usize); 3]) -> Result<Self> {
        if self.is_tensor {
            return Err(Error::FixedLayout);
        }
        let Traits { format, size, batch, .. } = self.traits;
        let distance =
            isize::try_from(self.first_frame(places).len()).or(Err(Error::SizeOverflow))?;
        for (plane, &(pitch, offset)) in places.iter().enumerate().take(format.planes()) {
            let [rows, columns, bytes] = format.plane_shape(plane, size);
            if pitch < columns * bytes {
                return Err(Error::Pitch { plane, pitch, row: columns * bytes });
            }
            let (shape, first) =
                ([batch.unwrap_or(1), rows, columns, bytes], batch.is_none().into());
            let strides = [distance, pitch as isize, bytes as isize, 1];
            self.planes[plane] = TensorInfo::new(DType::U8, &shape[first..])?
                .with_layout(&strides[first..], offset)?;
        }
        Ok(self)
    }
}
