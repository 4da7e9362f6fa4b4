//! Which pixels of a frame are used, which way up, and where they land in the output.

use super::filter::{Filter, Scale};
use crate::error::{Error, Result};
use core::ops::Range;

/// The longest side of a frame or an output. A product of two sides then fits 32 bits.
const MAX_SIDE: usize = 16_384;

/// The longest that a side may become before the ends are cut off. It bounds the error of the
/// kernel's estimated quotient.
const MAX_RESIZED: usize = 1 << 23;

pub(crate) fn check_side(side: usize) -> Result {
    if (1..=MAX_SIDE).contains(&side) { Ok(()) } else { Err(Error::Side { side, limit: MAX_SIDE }) }
}

/// A rectangle of whole pixels. Its origin is the top left corner of the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rect {
    /// The first column.
    pub x: usize,
    /// The first row.
    pub y: usize,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Rect {
    /// `width` by `height` pixels, from column `x` and row `y`.
    pub const fn new(x: usize, y: usize, width: usize, height: usize) -> Self {
        Self { x, y, width, height }
    }

    /// The pixels that a box of x1, y1, x2, y2 touches in a frame of this size, if there are any.
    pub(crate) fn around([x1, y1, x2, y2]: [f32; 4], [width, height]: [usize; 2]) -> Option<Self> {
        let side = |low: f32, high: f32, side: usize| {
            let (start, end) = (low as usize, (libm::ceilf(high) as usize).min(side));
            (!low.is_nan() && start < end).then(|| (start, end - start))
        };
        let ((x, width), (y, height)) = (side(x1, x2, width)?, side(y1, y2, height)?);
        Some(Self { x, y, width, height })
    }

    pub(crate) fn check_inside(self, [width, height]: [usize; 2]) -> Result {
        for (axis, start, len, side) in
            [('x', self.x, self.width, width), ('y', self.y, self.height, height)]
        {
            if len == 0 || len > side.saturating_sub(start) {
                return Err(Error::Crop { axis, start, len, side });
            }
        }
        Ok(())
    }
}

/// A clockwise turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Rotation {
    /// No turn.
    #[default]
    None,
    /// The left edge becomes the top.
    By90,
    /// Upside down.
    By180,
    /// The right edge becomes the top.
    By270,
}

/// How a picture takes the shape of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Fit {
    /// As large as fits, centred between margins of the fill, as Ultralytics does for YOLO.
    #[default]
    Letterbox,
    /// Each side is resized to the output's.
    Stretch,
    /// As small as covers the output, centred, with the ends cut off.
    Cover,
    /// The short side is resized to this, and the centre is kept: torchvision's `Resize` and `CenterCrop`.
    ShortSide(usize),
    /// A letterbox with all its margin to the right and below, as YOLOX, PaddleOCR and YuNet are fed.
    Corner,
}

impl Fit {
    fn shows_all(self) -> bool {
        matches!(self, Self::Letterbox | Self::Corner)
    }
}

/// How one axis of the output reads the frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The frame's row or column for tap 0.
    pub first: usize,
    /// Whether later taps lie earlier in the frame.
    pub is_backwards: bool,
    /// From the crop's side to the resized one.
    pub scale: Scale,
    /// Where the resized picture starts in the output. It is negative if its start is cut off.
    pub margin: isize,
    /// The output's side.
    pub side: usize,
}

impl Span {
    /// The positions of the output that show the picture.
    pub fn shown(&self) -> Range<usize> {
        self.margin.max(0) as usize..self.scale.to.wrapping_add_signed(self.margin).min(self.side)
    }

    /// The position in the resized picture of one that is shown.
    pub fn resized(&self, shown: usize) -> usize {
        shown.wrapping_add_signed(-self.margin)
    }

    /// All taps of an antialiased filter for the positions that it shows.
    pub fn all_taps(&self, filter: Filter) -> Range<usize> {
        let (shown, taps) = (self.shown(), |at| self.scale.taps(filter, self.resized(at)));
        taps(shown.start).start..taps(shown.end - 1).end
    }

    /// The frame's row or column for a tap.
    pub fn in_frame(&self, tap: usize) -> usize {
        if self.is_backwards { self.first - tap } else { self.first + tap }
    }
}

/// All that decides where a crop lands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "only clops names it")]
pub struct Placement {
    /// Whether the output's rows run along the frame's columns.
    pub is_sideways: bool,
    pub backwards: [bool; 2],
    pub fit: Fit,
    /// The output's.
    pub size: [usize; 2],
}

impl Placement {
    pub(crate) fn new(rotation: Rotation, is_mirrored: bool, fit: Fit, size: [usize; 2]) -> Self {
        let (is_sideways, across, down) = match rotation {
            Rotation::None => (false, false, false),
            Rotation::By90 => (true, true, false),
            Rotation::By180 => (false, true, true),
            Rotation::By270 => (true, false, true),
        };
        Self { is_sideways, backwards: [across != is_mirrored, down], fit, size }
    }

    /// A pair for the frame's axes as one for the output's, or the other way round.
    pub fn turned<T>(&self, [a, b]: [T; 2]) -> [T; 2] {
        if self.is_sideways { [b, a] } else { [a, b] }
    }

    /// Fails if a crop of this size would be resized beyond the limit.
    pub(crate) fn check(&self, size: [usize; 2]) -> Result {
        if let Fit::ShortSide(side) = self.fit {
            check_side(side)?;
        }
        let [width, height] = self.resized_exactly(self.turned(size));
        match width.max(height) {
            ..=MAX_RESIZED => Ok(()),
            side => Err(Error::Resized { side, limit: MAX_RESIZED }),
        }
    }

    /// The spans of a crop that the host chose. Its letterbox has the rounding errors of Ultralytics'.
    pub(crate) fn of_crop(&self, crop: Rect) -> [Span; 2] {
        let sides = self.turned([crop.width, crop.height]);
        if !self.fit.shows_all() {
            return self.of_box(crop);
        }
        let ratio = |axis: usize| self.size[axis] as f64 / sides[axis] as f64;
        let ratio = ratio(0).min(ratio(1));
        self.spans(crop, sides.map(|side| (libm::roundeven(side as f64 * ratio) as usize).max(1)))
    }

    /// The spans of a box from a tensor, by arithmetic that a device without f64 can repeat.
    pub(crate) fn of_box(&self, crop: Rect) -> [Span; 2] {
        self.spans(crop, self.resized_exactly(self.turned([crop.width, crop.height])))
    }

    fn resized_exactly(&self, [width, height]: [usize; 2]) -> [usize; 2] {
        let is_wider = width * self.size[1] > height * self.size[0];
        let (times, over) = match self.fit {
            Fit::Stretch => return self.size,
            Fit::ShortSide(side) => (side, width.min(height)),
            fit if is_wider == fit.shows_all() => (self.size[0], width),
            _ => (self.size[1], height),
        };
        [width, height].map(|side| match self.fit {
            fit if fit.shows_all() => nearest_quotient(side * times, over).max(1),
            _ => side * times / over,
        })
    }

    fn spans(&self, crop: Rect, resized: [usize; 2]) -> [Span; 2] {
        let sides = self.turned([(crop.x, crop.width), (crop.y, crop.height)]);
        let is_enlarged = resized[0] > sides[0].1 || resized[1] > sides[1].1;
        [0, 1].map(|axis| {
            let ((start, from), to, side) = (sides[axis], resized[axis], self.size[axis]);
            let margin = match side.checked_sub(to) {
                _ if self.fit == Fit::Corner => 0,
                Some(room) => room as isize / 2,
                None => -(nearest_quotient(to - side, 2) as isize),
            };
            let is_backwards = self.backwards[axis];
            let first = if is_backwards { start + from - 1 } else { start };
            Span { first, is_backwards, scale: Scale { from, to, is_enlarged }, margin, side }
        })
    }
}

/// Ties go to the even one.
fn nearest_quotient(dividend: usize, divisor: usize) -> usize {
    let quotient = dividend / divisor;
    quotient + usize::from(2 * (dividend % divisor) + quotient % 2 > divisor)
}
