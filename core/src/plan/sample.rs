//! Reads pictures at computed positions, and writes each level through a table.
//!
//! A pair of values is in the order across, down, as the output has them.

use super::{Count, Strided, advance};
use crate::Filter;
use crate::picture::filter::{Pair, Scale};
use crate::picture::levels::Levels;

pub use crate::picture::color::{ToYuv, Yuv};
pub use crate::picture::placement::{Placement, Span};
pub use crate::picture::transforms::Outline;
pub use crate::picture::warp::Sampler;

/// One sample of every pixel, such as its Y or its red. Every format is up to three of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Component {
    pub input: usize,
    pub offset: usize,
    pub picture_stride: isize,
    pub strides: [isize; 2],
    /// A position is shifted right by this much: 1 where a stride spans two pixels.
    pub shifts: [u8; 2],
    /// The bits of a position that tell samples within a stride apart, as for the second Y of a pair in YUYV,
    /// and what each unit of those adds.
    pub masks: [u8; 2],
    pub steps: [isize; 2],
    /// Ten bits lie in a byte and the one this far from it.
    pub high_byte: isize,
    /// Those of a stride's first sample lie this many bits below the top of that word. Each unit within takes two off.
    pub lift: u8,
}

impl Component {
    /// How far a row or a column of the frame lies from the first, along one of the output's axes.
    #[inline(always)]
    pub fn distance(&self, axis: usize, position: usize) -> usize {
        let within = advance(0, position & usize::from(self.masks[axis]), self.steps[axis]);
        advance(within, position >> self.shifts[axis], self.strides[axis])
    }
}

/// What a pixel's components mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coding {
    /// They are the levels themselves.
    Plain,
    Yuv(Yuv),
    /// Y, U and V, which stay so.
    KeptYuv,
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
    /// Whether samples have ten bits.
    pub is_deep: bool,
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
    /// Whether a fourth channel of bytes is to be opaque.
    pub has_alpha: bool,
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

/// A tensor of f32s that says where each pixel is read.
#[derive(Clone, Copy, Debug)]
pub struct Warps {
    pub kind: WarpKind,
    /// Its axes are the matrices, their rows and the numbers of a row. For a map they go down, across and from x to y.
    pub place: Strided<3>,
    pub count: Option<Count>,
    pub sampler: Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WarpKind {
    Affine,
    Perspective,
    Map,
}

/// What each picture shows.
#[derive(Clone, Copy, Debug)]
pub enum Crops {
    Alike([Span; 2]),
    /// The filter is then not antialiased.
    Boxes(Boxes),
    /// The placement is then upright.
    Warps(Warps),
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

    /// The fill's level in each channel.
    pub fn fills(&self) -> [u8; 3] {
        let others = if self.pixels.coding == Coding::KeptYuv { 128 } else { self.fill };
        [self.fill, others, others]
    }

    /// Where the pictures start in their frames, if they show those pixel for pixel.
    pub fn unresized(&self) -> Option<[usize; 2]> {
        let Crops::Alike(spans) = self.crops else { return None };
        let is_same = |it: &Span| [it.scale.from, it.scale.to] == [it.side; 2] && !it.is_backwards;
        (spans.iter().all(is_same) && !self.placement.is_sideways && !self.resizes_planes())
            .then(|| spans.map(|it| it.first))
    }

    /// Whether Y, U and V are resized before they are converted.
    pub fn resizes_planes(&self) -> bool {
        self.filter == Filter::BilinearFast
            && matches!(self.pixels.coding, Coding::Yuv(_) | Coding::KeptYuv)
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
}

/// Writes pictures as YUV in 4:2:0.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    /// It makes three bytes for each pixel, with no gaps.
    pub sample: Sample,
    /// With none, those are Y, U and V already.
    pub factors: Option<ToYuv>,
    /// The first byte and the pitch of Y, U and V, as they would lie in a dense output.
    pub planes: [(usize, usize); 3],
    /// Whether U and V take turns.
    pub is_interleaved: bool,
    /// The output: its start, the bytes of a row, and its strides from picture to picture, down and across.
    pub offset: usize,
    pub row: usize,
    pub strides: [isize; 3],
}

impl Encoding {
    /// Where a row of a plane starts. None runs on into the output's next row.
    pub fn locate(&self, picture: usize, plane: usize, row: usize) -> usize {
        let byte = self.planes[plane].0 + row * self.planes[plane].1;
        let start = advance(self.offset, picture, self.strides[0]);
        advance(advance(start, byte / self.row, self.strides[1]), byte % self.row, self.strides[2])
    }

    /// Plans that give the same bytes by resizing each plane straight into the output, if its chroma lies as the
    /// frame's does and is resized by itself anyway.
    pub(crate) fn by_planes(&self) -> Option<impl Iterator<Item = Sample>> {
        let Sample { pixels, crops: Crops::Alike(spans), .. } = self.sample else { return None };
        let ([_, u, v], [_, down, across]) = (pixels.components, self.strides);
        let is_even = |it: &Span| {
            let first = it.first + usize::from(it.is_backwards);
            (first | it.scale.from | it.scale.to | it.margin as usize).is_multiple_of(2)
        };
        let is_alone =
            self.sample.resizes_planes() || spans.iter().all(|it| it.scale.from == it.scale.to);
        let is_halved = pixels.coding == Coding::KeptYuv && !pixels.is_deep && u.shifts == [1; 2];
        let is_pitched = |pitch: usize| {
            pitch.is_multiple_of(self.row)
                || down == 0
                || down == across.wrapping_mul(self.row as isize)
        };
        let fits = self.planes.iter().all(|it| is_pitched(it.1))
            && (!self.is_interleaved || u.input == v.input);
        let (planes, paired) = if self.is_interleaved { (0..2, 2) } else { (0..3, 1) };
        (is_halved && is_alone && fits && spans.iter().all(is_even)).then_some(planes.map(
            move |plane| {
                let (halved, count, offset) =
                    (plane.min(1), if plane > 0 { paired } else { 1 }, self.locate(0, plane, 0));
                let components = [0, count - 1, 0]
                    .map(|it| Component { shifts: [0; 2], ..pixels.components[plane + it] });
                let spans = spans.map(|Span { first, is_backwards, scale, margin, side }| {
                    let scale =
                        Scale { from: scale.from >> halved, to: scale.to >> halved, ..scale };
                    Span {
                        first: first >> halved,
                        is_backwards,
                        scale,
                        margin: margin >> halved,
                        side: side >> halved,
                    }
                });
                let strides = [
                    across.wrapping_mul(count as isize),
                    self.locate(0, plane, 1).wrapping_sub(offset) as isize,
                ];
                Sample {
                    pixels: Pixels { components, count, coding: Coding::Plain, ..pixels },
                    crops: Crops::Alike(spans),
                    placement: Placement { size: spans.map(|it| it.side), ..self.sample.placement },
                    filter: Filter::BilinearFast,
                    fill: self.sample.fills()[plane],
                    canvas: Canvas {
                        channels: count,
                        offset,
                        picture_stride: self.strides[0],
                        strides,
                        channel_stride: across,
                        ..self.sample.canvas
                    },
                    ..self.sample
                }
            },
        ))
    }
}

/// Makes a matrix of each of some outlines.
#[derive(Clone, Copy, Debug)]
pub struct Fitting {
    pub outline: Outline,
    pub count: usize,
    /// Two inputs, of which the last stands for any that is missing, and the output. Their axes are the matrices,
    /// the points, and the numbers of a point.
    pub places: [Strided<3>; 3],
}

/// Takes the points or boxes in input 0 back to the frame.
#[derive(Clone, Debug)]
pub struct Coordinates {
    pub crops: Crops,
    pub placement: Placement,
    /// The pictures, the items of each, and the numbers of an item.
    pub extents: [usize; 3],
    /// Of the output, and of the input.
    pub places: [Strided<3>; 2],
    /// What x and y are clipped to.
    pub limits: Option<[f32; 2]>,
}
