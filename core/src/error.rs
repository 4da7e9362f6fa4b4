use crate::{DType, Filter, Quant, Reduction};
use core::fmt;

/// What a check or a run gives.
pub type Result<T = (), E = Error> = core::result::Result<T, E>;

/// The tensor that an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Operand {
    /// An input, counted from 0.
    Input(usize),
    /// The tensor that indices point into.
    Data,
    /// The index tuples.
    Indices,
    /// The values to scatter.
    Updates,
    /// The tensor of axes.
    Axes,
    /// The output.
    Output,
    /// The constant to fill or pad with.
    Value,
    /// The boxes to crop.
    Boxes,
    /// The number of boxes that are in use.
    Count,
    /// Which positions to keep.
    Mask,
    /// Each pixel's class.
    Classes,
    /// The boxes' scores.
    Scores,
    /// A detector's head.
    Head,
    /// One of several outputs, counted from 0.
    NthOutput(usize),
    /// The matrices of a warp.
    Transforms,
    /// The positions of a warp.
    Map,
    /// The coefficients of masks.
    Coefficients,
    /// The prototypes of masks.
    Prototypes,
    /// A decoder's rows.
    Rows,
    /// The angles of turned boxes.
    Angles,
    /// Each object's points.
    Keypoints,
    /// The classes' names.
    Names,
    /// The frame to draw on.
    Frame,
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Input(number) => return write!(f, "input {number}"),
            Self::NthOutput(number) => return write!(f, "output {number}"),
            Self::Data => "data",
            Self::Indices => "indices",
            Self::Updates => "updates",
            Self::Axes => "axes",
            Self::Output => "output",
            Self::Value => "value",
            Self::Boxes => "boxes",
            Self::Count => "count",
            Self::Mask => "mask",
            Self::Classes => "classes",
            Self::Scores => "scores",
            Self::Head => "head",
            Self::Transforms => "transforms",
            Self::Map => "map",
            Self::Coefficients => "coefficients",
            Self::Prototypes => "prototypes",
            Self::Rows => "rows",
            Self::Angles => "angles",
            Self::Keypoints => "keypoints",
            Self::Names => "names",
            Self::Frame => "frame",
        })
    }
}

/// Why a descriptor, an operator or a run was refused. A refused run has written nothing. One that
/// fails on an index or a score leaves its outputs unspecified.
///
/// Axes are numbered outermost first, and lengths count elements.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("rank {rank} is above the limit of {limit}")]
    RankLimit { rank: usize, limit: usize },
    #[error("the tensor's size in bytes overflows the address space")]
    SizeOverflow,
    #[error("{found} strides were given for a shape of rank {rank}")]
    StrideCount { rank: usize, found: usize },
    #[error("the view reaches {by} elements before the start of its buffer")]
    BeforeStart { by: usize },
    #[error("{len} elements from {start} do not fit axis {axis}, whose extent is {extent}")]
    Range { axis: usize, start: usize, len: usize, extent: usize },
    #[error("scale {scale} is not finite and positive")]
    Scale { scale: f32 },
    #[error("zero point {zero_point} is outside the range of {dtype}")]
    ZeroPoint { zero_point: i32, dtype: DType },
    #[error("only 8-bit integers can be quantised, not {dtype}")]
    NotQuantizable { dtype: DType },
    #[error("axis {axis} is out of range for rank {rank}")]
    Axis { axis: i64, rank: usize },
    #[error("the axes tensor has {len} entries, above the limit of {limit}")]
    TooManyAxes { len: usize, limit: usize },
    #[error("at least one input is needed")]
    NoInputs,
    #[error("expected {expected} inputs, found {found}")]
    InputCount { expected: usize, found: usize },
    #[error("{operand}: type {found} is not supported; expected {expected}")]
    Unsupported { operand: Operand, found: DType, expected: &'static str },
    #[error("{reduction} is not defined on {dtype}")]
    Reduction { reduction: Reduction, dtype: DType },
    #[error("{operand}: expected type {expected}, found {found}")]
    Type { operand: Operand, expected: DType, found: DType },
    #[error("{operand}: expected {expected}, found {found}")]
    Quantization { operand: Operand, expected: Quant, found: Quant },
    #[error("{operand}: expected rank {expected}, found {found}")]
    Rank { operand: Operand, expected: usize, found: usize },
    #[error("{operand}: expected extent {expected} on axis {axis}, found {found}")]
    Extent { operand: Operand, axis: usize, expected: usize, found: usize },
    #[error("{operand}: outermost extent {found} is above the configured {configured}")]
    Longer { operand: Operand, configured: usize, found: usize },
    #[error("indices: a last axis that holds the tuples is needed, but the rank is 0")]
    ScalarIndices,
    #[error("indices: tuples of length {len} cannot address {rank} axes")]
    TupleLength { len: usize, rank: usize },
    #[error("output: the stride of axis {axis} may make elements overlap")]
    Overlap { axis: usize },
    #[error("{operand}: the view needs a buffer of {needed} elements, found {found}")]
    BufferTooSmall { operand: Operand, needed: usize, found: usize },
    #[error("expected one entry for each of the {rank} axes, found {found}")]
    AxisCount { rank: usize, found: usize },
    #[error("axis {axis} is named twice")]
    RepeatedAxis { axis: usize },
    #[error("the step on axis {axis} is 0")]
    ZeroStep { axis: usize },
    #[error("extent {extent} on axis {axis} cannot be broadcast to {to}")]
    Broadcast { axis: usize, extent: usize, to: usize },
    #[error("extent {extent} on axis {axis} cannot be divided by {by}")]
    Indivisible { axis: usize, extent: usize, by: usize },
    #[error("the pieces add up to {sum}, but axis {axis} has extent {extent}")]
    SplitSizes { axis: usize, extent: usize, sum: usize },
    #[error("axis {axis} is empty, so only a constant can pad it")]
    NothingToRepeat { axis: usize },
    #[error("indices: {found} batch axes are more than the {limit} that the shapes allow")]
    BatchAxes { found: usize, limit: usize },
    #[error("the new shape has {found} elements, but the tensor has {expected}")]
    ElementCount { expected: usize, found: usize },
    #[error("axis {axis} does not carry on where the next one ends, so no view can merge them")]
    NotContiguous { axis: usize },
    #[error("a picture's side must be 1 to {limit} pixels, not {side}")]
    Side { side: usize, limit: usize },
    #[error("covering the output would resize a side to {side} pixels, above the limit of {limit}")]
    Resized { side: usize, limit: usize },
    #[error("there is no plane {plane} in a format that has {planes}")]
    Plane { plane: usize, planes: usize },
    #[error("the format has {planes} planes, which one tensor cannot describe")]
    SeveralPlanes { planes: usize },
    #[error("a frame that was made from a tensor keeps that tensor's layout and batch")]
    FixedLayout,
    #[error("plane {plane}: a pitch of {pitch} bytes cannot hold a row of {row}")]
    Pitch { plane: usize, pitch: usize, row: usize },
    #[error("a crop of {len} pixels from {axis} = {start} is empty or leaves the frame's {side}")]
    Crop { axis: char, start: usize, len: usize, side: usize },
    #[error("an antialiased filter takes only a crop that is fixed when it is configured")]
    FixedCrop,
    #[error("boxes, transforms or a map take the place of a crop, so there cannot be both")]
    CropWithBoxes,
    #[error("mean {mean} and standard deviation {std} must be finite, and the latter not 0")]
    Normalization { mean: f32, std: f32 },
    #[error("{needed} words of scratch memory are needed, but {found} were lent")]
    Scratch { needed: usize, found: usize },
    #[error("expected {expected} outputs, found {found}")]
    OutputCount { expected: usize, found: usize },
    #[error("{len} positions are more than the limit of {limit}")]
    Positions { len: usize, limit: usize },
    #[error("{index_type} cannot hold each of {len} positions")]
    NarrowIndices { index_type: DType, len: usize },
    #[error("the best {wanted} cannot be chosen from {len} elements")]
    TooFew { wanted: usize, len: usize },
    #[error("indices: extent {found} on axis {axis} is above the data's {limit}")]
    LongerThanData { axis: usize, found: usize, limit: usize },
    #[error("the score threshold is a NaN")]
    ScoreThreshold,
    #[error("the IoU threshold must be from 0 to 1, not {iou}")]
    IouThreshold { iou: f32 },
    #[error("head: {rows} rows cannot hold a box of 4 and {classes} classes, or there is no class")]
    Classes { rows: usize, classes: usize },
    #[error("head: its angle or extras take {needed} rows after the classes, but it has {found}")]
    RowsAfterClasses { needed: usize, found: usize },
    #[error(
        "head: {rows} rows for {anchors} anchors look like [anchors, 4 + classes]; transpose it, or \
         give its classes if it has so many. A head with objectness or finished boxes is another form"
    )]
    Transposed { rows: usize, anchors: usize },
    #[error("head: its last block may be padded, so give its number of classes")]
    BlockedClasses,
    #[error(
        "head: steps of {scale} cannot hold scores from 0 to 1; export its boxes from 0 to 1 too"
    )]
    CoarseScores { scale: f32 },
    #[error(
        "head: a score of {score} is not a probability. Give the number of classes if keypoints or \
         coefficients follow them, transpose [anchors, 4 + classes], and take the sigmoid of logits"
    )]
    NotAProbability { score: f32 },
    #[error("indices: {count} out of range; a gather or a scatter can be asked to skip those")]
    OutOfRange { count: usize },
    #[error(
        "such a frame has {needed} bytes, but there are {found}; check its size, and give its pitch \
         even if its rows have no gaps"
    )]
    UnknownPitch { needed: usize, found: usize },
    #[error(
        "such a frame has {needed} bytes, but there are {found}, so its planes may have more rows, \
         as a decoder's do; give its rows, or each plane's offset"
    )]
    UnknownRows { needed: usize, found: usize },
    #[error("planes of {rows} rows cannot hold a height of {height}")]
    Rows { rows: usize, height: usize },
    #[error("expected one pitch or offset for each of the {planes} planes, found {found}")]
    PlaneCount { planes: usize, found: usize },
    #[error(
        "levels 0 to 255 would become {low} to {high}, which {dtype} {}; {}",
        if (high - low).abs() < 15.0 { "can hardly tell apart" } else { "would saturate" },
        if dtype.is_quantized() {
            "give the mean and std that this quantisation was made for"
        } else {
            "give a quant (scale 1 and zero point -128 for plain i8), or take floats"
        }
    )]
    Levels { low: f32, high: f32, dtype: DType },
    #[error(
        "input 0: expected points [.., 2 or 3] or boxes [.., 4 or 6] of rank 1 to 3, found {width} numbers in rank {rank}"
    )]
    Coordinates { rank: usize, width: usize },
    #[error("{operand}: expected the shape {expected}")]
    Form { operand: Operand, expected: &'static str },
    #[error("a warp's filter is bilinear or nearest, not {filter}")]
    WarpFilter { filter: Filter },
    #[error("a map has no way back to the frame; only crops, boxes and transforms do")]
    NoWayBack,
    #[error("rgba, bgra, nv12 and i420 are plain u8, with no mean, std, quantisation or layout")]
    PlainChannels,
    #[error(
        "four pixels of nv12 and i420 share their chroma, so a size or a place must be even, not {x}, {y}"
    )]
    OddChroma { x: usize, y: usize },
    #[error(
        "only one picture of nv12 or i420 goes into a frame, of that format; others go into any view"
    )]
    IntoFrame,
    #[error(
        "plane {plane} of the frame to be written overlaps another; give each its offset in one buffer"
    )]
    SharedPlanes { plane: usize },
    #[error(
        "prototypes: {channels} channels do not go with {coefficients} coefficients; if the channels come last, give that layout"
    )]
    Prototypes { channels: usize, coefficients: usize },
    #[error("masks go back to a frame through one crop, not through boxes or a warp")]
    MaskOfCrops,
    #[error("only one frame of nv12, nv21, rgb, bgr, rgba or bgra can be drawn on")]
    Undrawable,
    #[error("each thing to draw is given once, and angles and names need rows before them")]
    Overlays,
    #[error("a drawing's scale must be 1 to 8, not {scale}")]
    DrawnScale { scale: usize },
    #[error("the skeleton joins point {point}, but there are {points} keypoints")]
    Limb { point: usize, points: usize },
    #[doc(hidden)]
    #[error("{operation} on {dtype} has no OpenCL kernel")]
    NoKernel { operation: &'static str, dtype: DType },
    /// The driver has the cause.
    #[doc(hidden)]
    #[error("the device failed")]
    Device,
}

impl Error {
    /// The tensor at fault, where there is one.
    pub const fn operand(&self) -> Option<Operand> {
        match *self {
            Self::Unsupported { operand, .. }
            | Self::Type { operand, .. }
            | Self::Quantization { operand, .. }
            | Self::Rank { operand, .. }
            | Self::Extent { operand, .. }
            | Self::Form { operand, .. }
            | Self::Longer { operand, .. }
            | Self::BufferTooSmall { operand, .. } => Some(operand),
            Self::ScalarIndices
            | Self::LongerThanData { .. }
            | Self::BatchAxes { .. }
            | Self::OutOfRange { .. }
            | Self::TupleLength { .. } => Some(Operand::Indices),
            Self::Classes { .. }
            | Self::RowsAfterClasses { .. }
            | Self::Transposed { .. }
            | Self::BlockedClasses
            | Self::CoarseScores { .. }
            | Self::NotAProbability { .. } => Some(Operand::Head),
            Self::Prototypes { .. } => Some(Operand::Prototypes),
            Self::TooManyAxes { .. } => Some(Operand::Axes),
            Self::Overlap { .. } => Some(Operand::Output),
            _ => None,
        }
    }
}
