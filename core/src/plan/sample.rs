//! Reads pictures at computed positions, and writes each level through a table.
//!
//! A pair of values is in the order across, down, as the output has them.

use crate::Filter;
use crate::picture::color::Yuv;
use crate::picture::filter::Pair;
use crate::picture::levels::Levels;
use core::ops::Range;

pub use crate::picture::placement::{Placement, Span};

/// One byte of every pixel, such as its Y or its red. Every format is up to three of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Component {
    pub input: usize,
    pub offset: usize,
    pub picture_stride: isize,
    pub strides: [isize; 2],
    /// A position is shifted right by this much: 1 where a stride spans two pixels.
    pub shifts: [u8; 2],
    /// What an odd position adds, as for the second Y of a pair in YUYV.
    pub odd_steps: [isize; 2],
}

impl Component {
    /// How far a row or a column of the frame lies from the first, along one of the output's axes.
    #[inline(always)]
    pub fn distance(&self, axis: usize, position: usize) -> usize {
        let odd = if position % 2 == 1 { self.odd_steps[axis] } else { 0 };
        (position >> self.shifts[axis])
            .wrapping_mul(self.strides[axis] as usize)
            .wrapping_add_signed(odd)
    }
}

/// What a pixel's components mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coding {
    /// They are the levels themselves.
    Plain,
    Yuv(Yuv),
    /// The first two are the low byte and the high one.
    Rgb565,
}

/// Where the pixels come from. They are decoded to red, green and blue, or to grey.
#[derive(Clone, Copy, Debug)]
pub struct Pixels {
    /// Any past the count repeat the first.
    pub components: [Component; 3],
    pub count: usize,
    pub coding: Coding,
    /// Whether three decoded channels are summed into one.
    pub makes_grey: bool,
}

/// Where the pictures go.
#[derive(Clone, Copy, Debug)]
pub struct Canvas {
    pub pictures: usize,
    pub channels: usize,
    pub offset: usize,
    pub picture_stride: isize,
    pub strides: [isize; 2],
    pub channel_stride: isize,
    /// Whether the first channel is blue.
    pub is_reversed: bool,
}

/// A tensor with a box for each picture.
#[derive(Clone, Copy, Debug)]
pub struct Boxes {
    pub input: usize,
    pub offset: usize,
    /// From box to box, and from number to number.
    pub strides: [isize; 2],
    pub is_float: bool,
    pub count: Option<Count>,
    /// The frame's width and height, as it is stored.
    pub frame: [usize; 2],
}

/// A tensor of 32 bits that says how many boxes are in use.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub input: usize,
    pub offset: usize,
    pub is_signed: bool,
}

/// What each picture shows.
#[derive(Clone, Copy, Debug)]
pub enum Crops {
    Alike([Span; 2]),
    /// The filter is then not antialiased.
    Boxes(Boxes),
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub pixels: Pixels,
    pub crops: Crops,
    pub placement: Placement,
    pub filter: Filter,
    pub fill: u8,
    pub levels: Levels,
    pub canvas: Canvas,
}

impl Sample {
    /// The spans, if the filter is antialiased.
    pub fn antialiased(&self) -> Option<[Span; 2]> {
        match self.crops {
            Crops::Alike(spans) if self.filter.is_antialiased() => Some(spans),
            _ => None,
        }
    }

    /// Whether Y, U and V are resized before they are converted.
    pub fn resizes_planes(&self) -> bool {
        self.filter == Filter::BilinearFast && matches!(self.pixels.coding, Coding::Yuv(_))
    }

    /// Whether two of the output's positions on `axis` share their chroma. The result of resizing is then
    /// subsampled as the frame is.
    pub fn shares_chroma(&self, axis: usize) -> bool {
        self.resizes_planes() && self.pixels.components[1].shifts[axis] > 0
    }

    /// The taps in the frame for the positions on `axis` from `shown` on, or for the chroma that each shares.
    pub(crate) fn pairs(
        &self,
        span: &Span,
        axis: usize,
        shown: usize,
        is_chroma: bool,
        pairs: &mut [Pair<u16>],
    ) {
        let (shift, filter, Span { scale, .. }) =
            (u8::from(is_chroma && self.shares_chroma(axis)), self.filter, *span);
        let (first, last, sign) =
            (span.first as i32, scale.from as i32 - 1, -i32::from(span.is_backwards));
        let start = span.resized(shown) as i32;
        for (at, pair) in pairs.iter_mut().enumerate() {
            let Pair { taps, weights } =
                scale.pair(filter, (start + at as i32) >> shift, axis == 0);
            let in_frame = |tap: i32| (first + (((tap << shift).min(last) ^ sign) - sign)) as u16;
            *pair = Pair { taps: [in_frame(taps[0]), in_frame(taps[1])], weights };
        }
    }

    /// All taps of an antialiased filter for the positions that `span` shows.
    pub fn all_taps(&self, span: &Span) -> Range<usize> {
        let (shown, taps) = (span.shown(), |at| span.scale.taps(self.filter, span.resized(at)));
        taps(shown.start).start..taps(shown.end - 1).end
    }
}

/// Takes the points or boxes in input 0 back to the frame.
#[derive(Clone, Debug)]
pub struct Coordinates {
    pub crops: Crops,
    pub placement: Placement,
    /// The pictures, the items of each, and the numbers of an item.
    pub extents: [usize; 3],
    /// Of the output, and of the input.
    pub offsets: [usize; 2],
    pub strides: [[isize; 3]; 2],
    /// What x and y are clipped to.
    pub limits: Option<[f32; 2]>,
}
