//! The plans of the operators that have several outputs.

use super::nest::{byte_offset, byte_stride};
use super::{Addressing, Fill, Lookup, Order, Segments};
pub use crate::probiou::ProbIou;
use crate::{DType, Error, Quant, TensorInfo};
use core::ops::{Range, RangeInclusive};

/// Writes the best `k` elements of each segment to output 0, and their positions to output 1.
#[derive(Clone, Debug)]
pub struct Ranking {
    pub segments: Segments,
    pub order: Order,
    pub k: usize,
    pub index_type: DType,
}

/// An output of rank 1 or 2, whose rows are results.
#[derive(Clone, Copy, Debug)]
pub struct List {
    pub dtype: DType,
    pub capacity: usize,
    pub offset: usize,
    /// From row to row, and within one.
    pub strides: [isize; 2],
}

impl List {
    pub(crate) fn of(info: &TensorInfo) -> Self {
        Self::from_axis(info, 0, 0)
    }

    /// The list that lies so many bytes `further`, and whose rows are the positions of `axis`.
    pub(crate) fn from_axis(info: &TensorInfo, axis: usize, further: usize) -> Self {
        let strides =
            [axis, axis + 1].map(|it| if it < info.rank() { byte_stride(info, it) } else { 0 });
        let offset = byte_offset(info).wrapping_add(further);
        Self { dtype: info.dtype(), capacity: info.shape()[axis], offset, strides }
    }
}

/// Where the two scalars lie that follow an operator's results: how many it kept, and left out.
pub type CountOffsets = [usize; 2];

/// Finds the elements of one segment that are not zero, and writes something for each to output 0.
#[derive(Clone, Debug)]
pub struct Compaction<'a> {
    pub mask: Segments,
    /// The bits of zero, apart from a float's sign.
    pub zero: u8,
    pub kept: Kept<'a>,
    pub counts: CountOffsets,
    /// Whether it need write only the first unused place.
    pub leaves_room: bool,
}

#[derive(Clone, Debug)]
pub enum Kept<'a> {
    /// The element's place in a tensor of this shape.
    Tuples(List, &'a [usize]),
    Slices(Slices<'a>),
}

/// The slices of input 0 on one axis.
#[derive(Clone, Debug)]
pub struct Slices<'a> {
    pub(crate) data: &'a TensorInfo,
    pub(crate) output: &'a TensorInfo,
    pub(crate) axis: usize,
}

impl Slices<'_> {
    pub fn capacity(&self) -> usize {
        self.output.shape()[self.axis]
    }

    pub fn all(&self) -> Range<usize> {
        0..self.data.shape()[self.axis]
    }

    /// The gather from `among` the slices into these `places` of the output, by dense i32 indices from word `first`.
    pub fn gather(
        &self,
        among: Range<usize>,
        places: Range<usize>,
        first: usize,
    ) -> Result<Lookup, Error> {
        let indices = TensorInfo::new(DType::I32, &[places.len()])?.with_offset(first)?;
        let output = self.output.narrow(self.axis, places.start, places.len())?;
        let data = self.data.narrow(self.axis, among.start, among.len())?;
        Ok(Lookup::new([&output, &data, &indices], Addressing::Axis(self.axis), false))
    }

    /// Sets these places to zero.
    pub(crate) fn clear(&self, places: Range<usize>) -> Result<Fill, Error> {
        Ok(Fill::zeros(&self.output.narrow(self.axis, places.start, places.len())?))
    }
}

/// How elements of f32, f16 or 8 bits become f32s.
#[derive(Clone, Copy, Debug)]
pub struct Reals {
    pub dtype: DType,
    pub quant: Quant,
}

impl Reals {
    pub(crate) fn of(info: &TensorInfo) -> Self {
        Self { dtype: info.dtype(), quant: info.quant().unwrap_or(Quant::IDENTITY) }
    }
}

/// The boxes in input 0.
#[derive(Clone, Debug)]
pub struct BoxTable {
    pub reals: Reals,
    /// Where the four numbers of the first box lie.
    pub offsets: [usize; 4],
    pub stride: isize,
    pub batch_stride: isize,
    pub layout: BoxLayout,
}

/// What a box's four numbers are. A negative size overlaps nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoxLayout {
    /// A centre and a size.
    Centred,
    /// The low corner, and then the high one.
    Corners,
    /// Two opposite corners, in either order.
    AnyCorners,
}

/// How boxes are compared, and what becomes of those that fall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// By ProbIoU, with each better box. The angle follows the scores.
    Turned,
    /// A box is averaged into the first that suppresses it, with so many rows after its scores.
    Weighted(usize),
    /// By the intersection over the smaller area. The first box that suppresses one grows to hold it.
    Joined,
}

impl Form {
    pub fn merges(self) -> bool {
        matches!(self, Self::Weighted(_) | Self::Joined)
    }

    /// The columns after the class.
    pub fn extras(self) -> usize {
        if let Self::Weighted(extras) = self { extras } else { 0 }
    }
}

/// Goes through boxes by falling score, and keeps each that overlaps no kept one too much.
#[derive(Clone, Debug)]
pub struct Nms {
    pub boxes: BoxTable,
    /// The scores that take part, by rank. A float's rank is the bits of its magnitude, with its
    /// sign. A byte's goes from -128 to 127.
    pub passing: RangeInclusive<i64>,
    pub iou: f32,
    pub most_kept: usize,
    pub form: Form,
    pub is_across_classes: bool,
}

impl Nms {
    /// No overlap is above 1.
    pub fn suppresses(&self) -> bool {
        self.iou < 1.0
    }
}

/// Suppresses each segment of scores, and lists the batch, class and box of all that it keeps.
#[derive(Clone, Debug)]
pub struct Suppression {
    pub scores: Segments,
    pub classes: usize,
    pub nms: Nms,
    pub selected: List,
    pub count: usize,
    /// Whether it need write only the first unused place.
    pub leaves_room: bool,
}

/// A box with no corner beyond this is in shares of the picture, since in pixels it would be no object.
pub const LARGEST_SHARE: f32 = 2.0;

/// Takes the best of each segment of scores, or all, and suppresses the best `candidates` of those.
#[derive(Clone, Debug)]
pub struct Detection {
    pub scores: Segments,
    pub is_multi_label: bool,
    pub candidates: usize,
    /// How many plans of the same run came before it.
    pub picture: usize,
    /// A kept score above this fails the run.
    pub highest_score: f32,
    /// What a box from 0 to 1 is multiplied by.
    pub size: [f32; 2],
    pub nms: Nms,
    pub rows: List,
    pub anchors: List,
    pub counts: CountOffsets,
}

impl Detection {
    /// The candidates that an anchor may give.
    pub fn labels(&self) -> usize {
        if self.is_multi_label { self.scores.len } else { 1 }
    }
}
