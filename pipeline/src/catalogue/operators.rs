//! The table of operators.

use super::given::{Given, Literal, Setting, next};
use super::options::OneOr;
use super::scatter::{Combination, ScatterForm};
use super::spelled::{Misspelled, parse};
use crate::AnyOp;
use clops_core::*;
use std::sync::Arc;

const MOST_PIECES: usize = 1 << 16;

pub struct Entry {
    pub name: &'static str,
    /// With this, it is a subcommand.
    pub about: Option<&'static str>,
    pub inputs: &'static [&'static str],
    pub takes_any_number: bool,
    pub settings: &'static [Parameter],
}

/// A setting of an operator.
pub struct Parameter {
    pub name: &'static str,
    pub help: &'static str,
    /// In a command's spelling.
    pub default: Option<&'static str>,
    pub form: fn() -> String,
    pub may_be_absent: fn() -> bool,
    pub check: fn(&str) -> Result<(), Misspelled>,
}

macro_rules! optional {
    ($($value:expr)?) => { [$(Some($value),)? None][0] };
}

/// Each entry has a name, the inputs' plain descriptors, the settings, and what makes the operator.
/// Python gives the settings in this order. The help and the defaults are the command's.
macro_rules! operators {
    (<$given:ident> $(
        $(#[doc = $about:literal])?
        $name:ident[$($input:ident),* $(..$all:ident)?]
        ($($(#[doc = $help:literal])? $setting:ident: $type:ty $(= $default:literal)?),* $(,)?) => $make:expr;
    )*) => {
        pub const ALL: &[Entry] = &[$(Entry {
            name: stringify!($name),
            about: optional!($($about)?),
            inputs: &[$(stringify!($input)),*],
            takes_any_number: !stringify!($($all)?).is_empty(),
            settings: &[$(Parameter {
                name: stringify!($setting),
                help: concat!($($help)?),
                default: optional!($($default)?),
                form: <$type>::form,
                may_be_absent: || <$type>::absent().is_some(),
                check: |text| parse::<$type>(text).map(drop),
            }),*],
        }),*];

        /// What a pipeline calls the step, and its operators, which share the inputs. Only a split has several.
        /// An elementwise function may also go by its own name.
        #[expect(clippy::redundant_at_rest_pattern, reason = "one pattern serves any inputs")]
        pub fn make<$given: Given>(
            name: &str,
            settings: &mut impl Iterator<Item = $given>,
            inputs: &[TensorInfo],
        ) -> Result<(&'static str, Vec<AnyOp>), $given::Error> {
            match (name, inputs) {
                $((stringify!($name), [$($input,)* $($all @ ..)?]) => {
                    $(let $setting: $type = next(settings)?;)*
                    if settings.next().is_some() {
                        return Err($given::invalid(format!("{name} has fewer settings")));
                    }
                    Ok((stringify!($name), Ops::from($make).0))
                })*
                _ => match Function::ALL.iter().find(|function| function.name() == name) {
                    Some(&function) => Ok((function.name(), Ops::from(Elementwise::new(function, inputs)?).0)),
                    None => Err($given::invalid(format!("there is no operator {name} of {} inputs", inputs.len()))),
                },
            }
        }
    };
}

operators! { <G>
    /// Round each float down
    floor[x]() => Floor::new(x)?;
    /// Round each float up
    ceil[x]() => Ceil::new(x)?;
    /// Round each float to the nearest whole number, and ties to even
    round[x]() => Round::new(x)?;
    /// Round each float towards zero
    trunc[x]() => Trunc::new(x)?;
    /// Convert to another type; floats saturate into integers
    cast[x](
        /// The output's type
        to: DType,
    ) => Cast::new(x, to)?;
    /// Turn floats into 8-bit integers: round(x / scale) + zero
    quantize[x](
        /// The output's type: u8 or i8
        to: DType = "u8",
        /// The output's quantisation
        quant: Quant,
    ) => Quantize::new(x, to, quant)?;
    /// Turn 8-bit integers into floats: (q - zero) * scale
    dequantize[x](
        /// The output's type: f16, bf16 or f32
        to: DType = "f32",
        /// The input's quantisation
        quant: Quant,
    ) => Dequantize::new(&x.with_quant(quant)?, to)?;
    requantize[x](to: DType, old: Quant, new: Quant) => Requantize::new(&x.with_quant(old)?, to, new)?;
    quantize_axis[x, scales, zeros](axis: i32) => QuantizeAxis::new(x, scales, zeros, axis)?;
    dequantize_axis[x, scales, zeros](axis: i32, to: DType) => DequantizeAxis::new(x, scales, zeros, axis, to)?;
    look_up[x, table]() => TableLookup::new(x, table)?;
    /// Apply a function to each element of tensors that broadcast
    elementwise[..all](
        /// The function
        function: Function,
    ) => Elementwise::new(function, all)?;

    /// Reverse the order of the elements on some axes
    reverse[x](
        /// The axes; negative ones count from the end [default: all]
        axis: Option<Vec<i32>>,
        /// Number axes from the innermost, as Arm Compute Library does
        inner_first: bool,
    ) => Reverse::with_axis_order(x, &or_all(axis, x), axis_order(inner_first))?;
    reverse_by[x, axes]() => ReverseBy::new(x, axes)?;
    /// Join tensors end to end on one axis
    concat[..all](
        /// The axis; a negative one counts from the end
        axis: i32,
        /// Number axes from the innermost, as Arm Compute Library does
        inner_first: bool,
        /// The quantisation of an 8-bit input; give it once for each, in order
        quant: Option<Vec<Quant>>,
        /// The quantisation of the output [default: one that covers the range of every input]
        out_quant: Option<Quant>,
    ) => concat::<G>(all, (axis, axis_order(inner_first)), quant, out_quant)?;
    /// Join tensors of one shape along a new axis
    stack[..all](
        /// The new axis's place in the output
        axis: i32,
    ) => Stack::new(all.to_vec(), axis)?;
    /// Copy a range of positions on some axes
    slice[x](
        /// Such as 0=10:20, 1=::2 or -1=::-1; give it once for each axis to cut
        range: Option<Vec<AxisRange>>,
    ) => Slice::new(x, &range.unwrap_or_default())?;
    split[x](sections: OneOr<usize, Vec<i64>>, axis: i32) => Ops(split::<G>(x, sections, axis)?);
    /// Reorder the axes
    transpose[x](
        /// The input's axis for each of the output's [default: the reverse order]
        perm: Option<Vec<i32>>,
    ) => Transpose::new(x, &perm.unwrap_or_else(|| (0..x.rank() as i32).rev().collect()))?;
    /// Repeat the whole tensor along each axis
    tile[x](
        /// One count for each axis
        repeats: Vec<usize>,
    ) => Tile::new(x, &repeats)?;
    /// Repeat axes of extent 1 to fill a shape (Expand)
    broadcast[x](
        /// The shape, lined up with the input's at its end
        shape: Vec<usize>,
    ) => Broadcast::new(x, &shape)?;
    broadcast_to[x](shape: Vec<usize>) => x.broadcast_to(&shape).and(Broadcast::new(x, &shape))?;
    /// Add positions around a tensor
    pad[x](
        /// A pair for each axis, before and after; a negative count crops
        pads: Vec<[isize; 2]>,
        /// What the new positions hold
        mode: PadMode = "constant",
        /// The constant [default: 0]
        value: Option<Literal>,
    ) => match (mode, value) {
        (_, None) => Pad::new(x, &pads, mode)?,
        (PadMode::Zero, Some(value)) => with_element!(x.dtype(), T => Pad::constant(x, &pads, value.of::<T, G>(x.dtype())?)?),
        _ => return Err(G::invalid("--value goes with --mode constant only".into())),
    };
    /// Make a tensor of one value
    fill[](
        /// The output's shape
        shape: Vec<usize>,
        /// The output's type
        r#type: DType = "f32",
        /// The value
        value: Literal = "0",
    ) => with_element!(r#type, T => Fill::new(&TensorInfo::new(r#type, &shape)?, value.of::<T, G>(r#type)?)?);
    /// Turn [n, c * block², h, w] into [n, c, h * block, w * block]
    depth_to_space[x](
        /// The side of a block
        block: usize,
        /// The order of the deep channels: dcr is [block, block, c], and crd is [c, block, block]
        order: DepthOrder = "dcr",
    ) => DepthToSpace::new(x, block, order)?;
    /// Turn [n, c, h * block, w * block] into [n, c * block², h, w]
    space_to_depth[x](
        /// The side of a block
        block: usize,
        /// The order of the deep channels, as in depth-to-space
        order: DepthOrder = "dcr",
    ) => SpaceToDepth::new(x, block, order)?;

    /// Pick positions on one axis
    gather[data, indices](
        /// The axis; a negative one counts from the end
        axis: i32 = "0",
        /// Read zero for an index that is out of range, with a warning
        skip_out_of_range: bool,
    ) => Gather::new(data, indices, axis)?.skip_out_of_range(skip_out_of_range);
    /// Read the slices that index tuples name (GatherND)
    gather_nd[data, indices](
        /// How many outer axes the data and the indices share
        batch_axes: usize = "0",
        /// Read zeros for a tuple that is out of range, with a warning
        skip_out_of_range: bool,
    ) => GatherNd::new(data, indices, batch_axes)?.skip_out_of_range(skip_out_of_range);
    gather_elements[data, indices](axis: i32, skips: bool) => GatherElements::new(data, indices, axis)?.skip_out_of_range(skips);
    scatter[..all](form: ScatterForm, how: Combination) => Ops(vec![form.by_tuples(all, how)?]);
    scatter_elements[..all](form: ScatterForm, how: Reduction, axis: i32) => Ops(vec![form.by_elements(all, axis, how)?]);

    /// Make a warp's matrices from landmarks [n, points, 2], and a template [points, 2] of where they are to lie
    transforms_from_landmarks[landmarks, template]() => Transforms::from_landmarks(landmarks, template)?;
    /// Make a warp's matrices from boxes [n, 4] of x1, y1, x2, y2, and their clockwise angles [n] in radians
    transforms_from_boxes[boxes, angles](
        /// The warp's width and height
        size: [usize; 2],
    ) => Transforms::from_boxes(boxes, angles, size[0], size[1])?;
    /// Make a warp's matrices from corners [n, 4, 2], clockwise from the top left
    transforms_from_corners[corners](
        /// The warp's width and height
        size: [usize; 2],
    ) => Transforms::from_corners(corners, size[0], size[1])?;

    /// Multiply two matrices, or batches of them
    matmul[a, b](
        /// The quantisation of a first input of 8 bits
        a_quant: Option<Quant>,
        /// The same for the second
        b_quant: Option<Quant>,
    ) => MatMul::new(&coded(a, a_quant)?, &coded(b, b_quant)?)?;
    /// Resize the last two axes of a tensor, linearly
    resize[x](
        /// The new width and height
        size: [usize; 2],
        /// Where the new positions lie, as ONNX names it
        coordinates: Alignment = "half_pixel",
    ) => Resize::new(x, size[0], size[1], coordinates)?;
    /// Make a map of objects from a segmenter's coefficients [n, channels], prototypes and boxes [n, 4 or 6]
    masks[..all](
        /// The map's width and height, in whose pixels the boxes are
        size: [usize; 2],
        /// How the prototypes lie
        layout: PictureLayout = "chw",
        /// The quantisation of 8-bit prototypes
        quant: Option<Quant>,
        /// Give a bool [n, height, width], with a map for each object
        separate: bool,
    ) => masks(all, MaskOptions::new(size[0], size[1]), layout, quant, separate)?;
    reduce[x](aggregate: Aggregate, axes: Option<Vec<i32>>, keeps: bool, first: Option<usize>, keeps_type: bool) => {
        let op = first.into_iter().try_fold(Reduce::new(x, aggregate, &or_all(axes, x))?, Reduce::first)?;
        let op = if keeps_type { op.keep_type()? } else { op };
        if keeps { op.keep_axes()? } else { op }
    };
    argmax[x](largest: bool, axes: Option<Vec<i32>>, keeps: bool, first: Option<usize>, last: bool, to: DType) => {
        let op = if largest { ArgReduce::max } else { ArgReduce::min }(x, &or_all(axes, x), to)?;
        let op = first.into_iter().try_fold(if last { op.last_of_ties() } else { op }, ArgReduce::first)?;
        if keeps { op.keep_axes()? } else { op }
    };
    softmax[x](axis: i32) => Softmax::new(x, axis)?;
    top_k[x](k: usize, axis: i32, largest: bool, to: DType) => if largest { TopK::largest } else { TopK::smallest }(x, axis, k, to)?;
    compress[x, mask](axis: i32, capacity: usize) => Compress::new(x, mask, axis, capacity)?;
    non_zero[x](capacity: usize, to: DType) => NonZero::new(x, capacity, to)?;
    suppression[boxes, scores](options: SuppressionOptions, quants: [Option<Quant>; 2]) =>
        NonMaxSuppression::new(&coded(boxes, quants[0])?, &coded(scores, quants[1])?, &options)?;
    detect[head](options: DetectOptions, quant: Option<Quant>, blocked: bool) =>
        if blocked { Detect::blocked } else { Detect::new }(&coded(head, quant)?, &options)?;
}

struct Ops(Vec<AnyOp>);

impl<T: crate::Op> From<T> for Ops {
    fn from(op: T) -> Self {
        Self(vec![Arc::new(op)])
    }
}

fn axis_order(is_inner_first: bool) -> AxisOrder {
    if is_inner_first { AxisOrder::InnermostFirst } else { AxisOrder::OutermostFirst }
}

fn or_all(axes: Option<Vec<i32>>, input: &TensorInfo) -> Vec<i32> {
    axes.unwrap_or_else(|| (0..input.rank() as i32).collect())
}

fn coded(info: &TensorInfo, quant: Option<Quant>) -> Result<TensorInfo, Error> {
    quant.map_or(Ok(info.clone()), |quant| info.with_quant(quant))
}

/// An NPU's runtime reports a scale even where it gives floats, which are real already.
pub fn masks(
    inputs: &[TensorInfo],
    options: MaskOptions,
    layout: PictureLayout,
    quant: Option<Quant>,
    is_separate: bool,
) -> Result<Masks, Error> {
    let mut inputs = inputs.to_vec();
    if let Some(prototypes) = inputs.get_mut(1).filter(|it| !it.dtype().is_float()) {
        *prototypes = coded(prototypes, quant)?;
    }
    Masks::of_all(&inputs, &if is_separate { options.separate() } else { options }.layout(layout))
}

fn concat<G: Given>(
    inputs: &[TensorInfo],
    (axis, order): (i32, AxisOrder),
    quants: Option<Vec<Quant>>,
    output: Option<Quant>,
) -> Result<Concat<Vec<TensorInfo>>, G::Error> {
    let (quants, count) = (quants.unwrap_or_default(), inputs.len());
    if (output.is_some() || !quants.is_empty()) && quants.len() != count {
        return Err(G::invalid(format!(
            "--quant is needed once for each of the {count} inputs; found {}",
            quants.len()
        )));
    }
    let inputs =
        inputs.iter().enumerate().map(|(number, info)| coded(info, quants.get(number).copied()));
    let op = Concat::with_axis_order(inputs.collect::<Result<_, _>>()?, axis, order)?;
    let Some(quant) = output else { return Ok(op) };
    let requantized = op.output().with_quant(quant)?;
    Ok(op.with_output(&requantized)?)
}

/// A slice for each piece that `numpy.split` gives.
fn split<G: Given>(
    input: &TensorInfo,
    sections: OneOr<usize, Vec<i64>>,
    axis: i32,
) -> Result<Vec<AnyOp>, G::Error> {
    let count = match &sections {
        OneOr::One(count) => *count,
        OneOr::Several(positions) => positions.len() + 1,
    };
    if count > MOST_PIECES {
        return Err(G::invalid(format!("a split has at most {MOST_PIECES} pieces, not {count}")));
    }
    let OneOr::Several(positions) = sections else {
        let pieces = Split::even(input, axis, count)?;
        let axis = axis.rem_euclid(input.rank() as i32) as usize;
        let extent = input.shape()[axis];
        if !extent.is_multiple_of(count) {
            return Err(Error::Indivisible { axis, extent, by: count }.into());
        }
        return Ok(pieces.map(|piece| Arc::new(piece) as AnyOp).collect());
    };
    let bounds = [&[0], &positions[..], &[i64::MAX]].concat();
    let piece = |it: &[i64]| {
        Ok(Arc::new(Slice::new(input, &[AxisRange::new(axis, it[0], it[1])])?) as AnyOp)
    };
    bounds.windows(2).map(piece).collect()
}
