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
    /// The rows that the first plane is stored in.
    rows: usize,
}

/// A buffer may be rounded up to this.
const PAGE: usize = 4096;

/// What is known of a frame's buffer, for telling slack at its end from padding that nobody named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Packing {
    bytes: usize,
    pitch: usize,
    has_pitch: bool,
    has_rows: bool,
}

impl Traits {
    /// See [`Frame::check_buffer`].
    pub fn check_buffer(&self, found: usize) -> Result {
        let Packing { bytes: needed, pitch, has_pitch, has_rows } = self.packing;
        let spare = found.saturating_sub(needed);
        let (planes, frames) = (self.format.planes(), self.batch.unwrap_or(1));
        // Two more rows of each frame, with their chroma.
        let [across, down] = self.format.scheme().subsampling;
        let rows = if planes == 1 { 2 } else { 2 + (4 >> (across + down)) };
        let pair = pitch.saturating_mul(frames).saturating_mul(rows);
        match spare {
            0 => Ok(()),
            ..PAGE if found.is_multiple_of(PAGE) => Ok(()),
            _ if !has_pitch => Err(Error::UnknownPitch { needed, found }),
            _ if has_rows || planes * frames <= 1 => Ok(()),
            ..=PAGE if !spare.is_multiple_of(pair) => Ok(()),
            _ => Err(Error::UnknownRows { needed, found }),
        }
    }
}

/// All of a frame but its planes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Traits {
    pub format: PixelFormat,
    pub size: [usize; 2],
    pub batch: Option<usize>,
    pub matrix: ColorMatrix,
    pub is_full_range: bool,
    pub rotation: Rotation,
    pub is_mirrored: bool,
    packing: Packing,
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
            packing: Packing { bytes: 0, pitch: 0, has_pitch: false, has_rows: false },
        };
        let first = TensorInfo::new(DType::U8, &format.plane_shape(0, traits.size))?;
        let pitch = first.strides()[0] as usize;
        let planes = [first.clone(), first.clone(), first];
        Self { traits, planes, is_tensor: false, rows: height }.packed(pitch)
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
        let mut frame = Self::new(format, columns << format.scheme().blocks[0].0, height)?;
        if let Some(count) = batch {
            frame = frame.with_batch(count)?;
        }
        check::shape(operand, pixels.shape(), frame.planes[0].shape())?;
        (frame.planes[0], frame.is_tensor) = (pixels.clone(), true);
        frame.traits.packing =
            Packing { bytes: pixels.buffer_bytes(), pitch: 0, has_pitch: true, has_rows: true };
        Ok(frame)
    }

    /// Rows that start `pitch` bytes apart, and planes that follow each other, as in V4L2's
    /// single-planar formats. The chroma of I420 and I422 has half the pitch, rounded up, and NV24's has twice.
    pub fn with_pitch(mut self, pitch: usize) -> Result<Self> {
        self.traits.packing.has_pitch = true;
        self.packed(pitch)
    }

    /// Planes that follow each other, and are each stored as if the frame were `rows` high. A decoder keeps
    /// 1080p in 1,088 rows, and calls that its vertical stride.
    pub fn with_rows(mut self, rows: usize) -> Result<Self> {
        let (height, pitch) = (self.traits.size[1], self.places()[0].0);
        if rows < height {
            return Err(Error::Rows { rows, height });
        }
        (self.rows, self.traits.packing.has_rows) = (rows, true);
        self.packed(pitch)
    }

    /// One plane's pitch, and its offset in bytes in its buffer, which other planes may share or not.
    pub fn with_plane(mut self, plane: usize, pitch: usize, offset: usize) -> Result<Self> {
        let (mut places, planes) = (self.places(), self.planes().len());
        *places[..planes].get_mut(plane).ok_or(Error::Plane { plane, planes })? = (pitch, offset);
        (self.traits.packing.has_pitch, self.traits.packing.has_rows) = (true, true);
        self.laid_out(places)
    }

    /// The layout as a decoder reports it. `pitches` has none, the first plane's, or each plane's. Unless
    /// `offsets` has each plane's, the planes follow each other, and are stored in `rows` if that is given.
    pub fn with_layout(
        mut self,
        pitches: &[usize],
        rows: Option<usize>,
        offsets: &[usize],
    ) -> Result<Self> {
        let planes = self.planes().len();
        for (found, fewest) in [(pitches.len(), 1), (offsets.len(), 0)] {
            if found > fewest && found != planes {
                return Err(Error::PlaneCount { planes, found });
            }
        }
        self = pitches.iter().take(1).try_fold(self, |it, &pitch| it.with_pitch(pitch))?;
        self = rows.into_iter().try_fold(self, Self::with_rows)?;
        let mut places = self.places();
        places.iter_mut().zip(pitches).for_each(|(place, &pitch)| place.0 = pitch);
        places = self.end_to_end(places);
        places.iter_mut().zip(offsets).for_each(|(place, &offset)| place.1 = offset);
        self.traits.packing.has_rows |= !offsets.is_empty();
        self.laid_out(places)
    }

    /// `count` such frames, each starting where the last plane of the one before ends. Every plane
    /// gains an outermost axis. Where frames lie otherwise, give each run views with their strides.
    pub fn with_batch(mut self, count: usize) -> Result<Self> {
        let places = self.places();
        self.traits.batch = Some(count);
        self.laid_out(places)
    }

    /// The matrix of a YUV format, and of any YUV that is made from this frame.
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
        self.traits.packing.bytes
    }

    /// Fails if one buffer of so many bytes for all planes is long enough to have padding that was not named.
    ///
    /// Any buffer may be rounded up to a page. With a pitch it may have a page to spare, unless that is whole
    /// rows, and with a pitch and its rows or offsets it may be of any length. Runs check this themselves.
    pub fn check_buffer(&self, bytes: usize) -> Result {
        self.traits.check_buffer(bytes)
    }

    /// The descriptor that it was made from, if it was.
    pub(crate) fn tensor(&self) -> Option<&TensorInfo> {
        self.is_tensor.then_some(&self.planes[0])
    }

    /// The bytes of a plane, with the rows after it.
    fn plane_bytes(&self, plane: usize, pitch: usize) -> usize {
        pitch.saturating_mul(self.traits.format.plane_shape(plane, [1, self.rows])[0])
    }

    fn end_to_end(&self, mut places: [(usize, usize); 3]) -> [(usize, usize); 3] {
        let mut end = 0usize;
        for (plane, (pitch, offset)) in places.iter_mut().enumerate() {
            (*offset, end) = (end, end.saturating_add(self.plane_bytes(plane, *pitch)));
        }
        places
    }

    fn packed(self, pitch: usize) -> Result<Self> {
        // The chroma of an odd width is longer than its Y.
        let [_, columns, bytes] = self.traits.format.plane_shape(1, self.traits.size);
        let chroma = self.traits.format.chroma_pitch(pitch).max(columns * bytes);
        let places = self.end_to_end([(pitch, 0), (chroma, 0), (chroma, 0)]);
        self.laid_out(places)
    }

    /// Each plane's pitch and offset.
    pub(crate) fn places(&self) -> [(usize, usize); 3] {
        let rows = usize::from(self.traits.batch.is_some());
        self.planes.each_ref().map(|plane| (plane.strides()[rows].unsigned_abs(), plane.offset()))
    }

    /// From the start of the lowest plane to the end of the highest.
    fn first_frame(&self, places: [(usize, usize); 3]) -> Range<usize> {
        let (mut start, mut end) = (usize::MAX, 0);
        for (plane, &(pitch, offset)) in places.iter().enumerate().take(self.planes().len()) {
            let len = self.plane_bytes(plane, pitch);
            (start, end) = (start.min(offset), len.saturating_add(offset).max(end));
        }
        start..end
    }

    fn laid_out(mut self, places: [(usize, usize); 3]) -> Result<Self> {
        if self.is_tensor {
            return Err(Error::FixedLayout);
        }
        let Traits { format, size, batch, .. } = self.traits;
        let first = self.first_frame(places);
        let distance = isize::try_from(first.len()).or(Err(Error::SizeOverflow))?;
        self.traits.packing.pitch = places[0].0;
        self.traits.packing.bytes =
            first.len().saturating_mul(batch.unwrap_or(1)).saturating_add(first.start);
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
