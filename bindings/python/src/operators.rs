//! The table of operators.

use crate::errors::{Result, value_error};
use crate::feed::Feed;
use crate::picture::Picture;
use crate::settings::{ScatterForm, Sections, Setting, Start, next};
use clops_core::*;
use clops_pipeline::AnyOp;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

const MOST_PIECES: usize = 1 << 16;

/// What one call runs: an operator, or several that share their inputs.
pub struct Call {
    pub ops: Vec<AnyOp>,
    pub feeds: Vec<Feed>,
}

impl Call {
    fn operator(op: impl Operator + Clone + Send + Sync + 'static) -> Self {
        Self { ops: vec![AnyOp::operator(op)], feeds: Vec::new() }
    }

    fn selector(op: impl Selector + Clone + Send + Sync + 'static) -> Self {
        Self { ops: vec![AnyOp::selector(op)], feeds: Vec::new() }
    }

    pub fn inputs(&self) -> &[TensorInfo] {
        self.ops[0].inputs()
    }
}

/// Each line has a name, its settings, a pattern for the arguments' plain descriptors, and the constructor.
macro_rules! operators {
    ($($kind:ident $name:ident($($setting:ident: $type:ty),*) = |$inputs:pat_param| $make:expr;)*) => {
        /// What a pipeline calls the step, and what it runs.
        pub fn make(name: &str, settings: &Bound<PyTuple>, inputs: &[TensorInfo]) -> Result<(&'static str, Call)> {
            let settings = &mut settings.iter();
            match (name, inputs) {
                $((stringify!($name), $inputs) => {
                    $(let $setting: $type = next(settings)?;)*
                    Ok((stringify!($name), Call::$kind($make)))
                })*
                _ => match Function::ALL.iter().find(|function| function.name() == name) {
                    Some(&function) => Ok((function.name(), Call::operator(Elementwise::new(function, inputs)?))),
                    None => value_error(format!("there is no operator {name} of {} inputs", inputs.len())),
                },
            }
        }
    };
}

/// `like` describes the output, unless that starts as the first input.
macro_rules! scatter {
    ($op:ident, $form:ident, $inputs:ident $(, $rest:ident)*) => {{
        let op = match ($form.start, &$form.like, $inputs) {
            (Start::Data, _, [data, indices, updates]) => $op::new(data, indices, updates $(, $rest)*),
            (Start::Zeros, Some(like), [indices, updates]) => $op::into_zeros(like, indices, updates $(, $rest)*),
            (Start::InPlace, Some(like), [indices, updates]) => $op::in_place(like, indices, updates $(, $rest)*),
            _ => Err(Error::InputCount { expected: 3, found: $inputs.len() }),
        }?;
        let op = op.wrap_negative($form.wraps).skip_out_of_range($form.skips);
        $form.includes_self.into_iter().fold(op, $op::include_self)
    }};
}

/// Calls a constructor whose last argument is an element, which is given as bytes.
macro_rules! with_value {
    ($dtype:expr, $bytes:ident, $op:ident::$make:ident($($argument:expr),*)) => {
        with_element!($dtype, T => match bytemuck::try_pod_read_unaligned::<T>(&$bytes) {
            Ok(value) => $op::$make($($argument,)* value)?,
            Err(_) => return value_error("the value must be one element"),
        })
    };
}

operators! {
    operator floor() = |[x]| Floor::new(x)?;
    operator ceil() = |[x]| Ceil::new(x)?;
    operator round() = |[x]| Round::new(x)?;
    operator trunc() = |[x]| Trunc::new(x)?;
    operator cast(to: DType) = |[x]| Cast::new(x, to)?;
    operator quantize(to: DType, quant: Quant) = |[x]| Quantize::new(x, to, quant)?;
    operator dequantize(to: DType, quant: Quant) = |[x]| Dequantize::new(&x.with_quant(quant)?, to)?;
    operator requantize(to: DType, old: Quant, new: Quant) = |[x]| Requantize::new(&x.with_quant(old)?, to, new)?;
    operator quantize_axis(axis: i32) = |[x, scales, zeros]| QuantizeAxis::new(x, scales, zeros, axis)?;
    operator dequantize_axis(axis: i32, to: DType) = |[x, scales, zeros]| DequantizeAxis::new(x, scales, zeros, axis, to)?;
    operator look_up() = |[x, table]| TableLookup::new(x, table)?;

    operator reverse(axes: Option<Vec<i32>>) = |[x]| Reverse::new(x, &or_all(axes, x))?;
    operator reverse_by() = |[x, axes]| ReverseBy::new(x, axes)?;
    operator concat(axis: i32) = |all| Concat::new(all.to_vec(), axis)?;
    operator stack(axis: i32) = |all| Stack::new(all.to_vec(), axis)?;
    operator slice(ranges: Vec<AxisRange>) = |[x]| Slice::new(x, &ranges)?;
    from split(sections: Sections, axis: i32) = |[x]| split(x, sections, axis)?;
    operator transpose(axes: Option<Vec<i32>>) = |[x]| Transpose::new(x, &axes.unwrap_or_else(|| (0..x.rank() as i32).rev().collect()))?;
    operator tile(repeats: Vec<usize>) = |[x]| Tile::new(x, &repeats)?;
    operator broadcast_to(shape: Vec<usize>) = |[x]| x.broadcast_to(&shape).and(Broadcast::new(x, &shape))?;
    operator pad(pads: Vec<[isize; 2]>, mode: PadMode) = |[x]| Pad::new(x, &pads, mode)?;
    operator pad_constant(pads: Vec<[isize; 2]>, value: Vec<u8>) = |[x]| with_value!(x.dtype(), value, Pad::constant(x, &pads));
    operator fill(like: TensorInfo, value: Vec<u8>) = |[]| with_value!(like.dtype(), value, Fill::new(&like));
    operator depth_to_space(block: usize, order: DepthOrder) = |[x]| DepthToSpace::new(x, block, order)?;
    operator space_to_depth(block: usize, order: DepthOrder) = |[x]| SpaceToDepth::new(x, block, order)?;

    operator gather(axis: i32, skips: bool) = |[data, indices]| Gather::new(data, indices, axis)?.skip_out_of_range(skips);
    operator gather_nd(batch_axes: usize, skips: bool) = |[data, indices]| GatherNd::new(data, indices, batch_axes)?.skip_out_of_range(skips);
    operator gather_elements(axis: i32, skips: bool) = |[data, indices]| GatherElements::new(data, indices, axis)?.skip_out_of_range(skips);
    operator scatter(form: ScatterForm, how: Reduction) = |all| scatter!(Scatter, form, all, how);
    operator scatter_mean(form: ScatterForm) = |all| scatter!(ScatterMean, form, all);
    operator scatter_elements(form: ScatterForm, how: Reduction, axis: i32) = |all| scatter!(ScatterElements, form, all, axis, how);

    operator reduce(aggregate: Aggregate, axes: Option<Vec<i32>>, keeps: bool, first: Option<usize>, keeps_type: bool) = |[x]| {
        let op = first.into_iter().try_fold(Reduce::new(x, aggregate, &or_all(axes, x))?, Reduce::first)?;
        let op = if keeps_type { op.keep_type()? } else { op };
        if keeps { op.keep_axes()? } else { op }
    };
    operator arg_reduce(largest: bool, axes: Option<Vec<i32>>, keeps: bool, first: Option<usize>, last: bool, to: DType) = |[x]| {
        let op = if largest { ArgReduce::max } else { ArgReduce::min }(x, &or_all(axes, x), to)?;
        let op = first.into_iter().try_fold(if last { op.last_of_ties() } else { op }, ArgReduce::first)?;
        if keeps { op.keep_axes()? } else { op }
    };
    operator softmax(axis: i32) = |[x]| Softmax::new(x, axis)?;
    selector top_k(k: usize, axis: i32, largest: bool, to: DType) =
        |[x]| if largest { TopK::largest } else { TopK::smallest }(x, axis, k, to)?;
    selector compress(axis: i32, capacity: usize) = |[x, mask]| Compress::new(x, mask, axis, capacity)?;
    selector non_zero(capacity: usize, to: DType) = |[x]| NonZero::new(x, capacity, to)?;
    selector non_max_suppression(options: SuppressionOptions, quants: [Option<Quant>; 2]) =
        |[boxes, scores]| NonMaxSuppression::new(&coded(boxes, quants[0])?, &coded(scores, quants[1])?, &options)?;
    selector detect(options: DetectOptions, quant: Option<Quant>, blocked: bool) =
        |[head]| if blocked { Detect::blocked } else { Detect::new }(&coded(head, quant)?, &options)?;

    from prepare(picture: Picture, model: ModelInput, crop: Option<Rect>) = |all| prepare(&picture, &model, crop, all)?;
}

fn or_all(axes: Option<Vec<i32>>, input: &TensorInfo) -> Vec<i32> {
    axes.unwrap_or_else(|| (0..input.rank() as i32).collect())
}

fn coded(info: &TensorInfo, quant: Option<Quant>) -> Result<TensorInfo> {
    Ok(quant.map_or(Ok(info.clone()), |quant| info.with_quant(quant))?)
}

/// A slice for each piece that `numpy.split` gives.
fn split(input: &TensorInfo, sections: Sections, axis: i32) -> Result<Call> {
    let count = match &sections {
        Sections::Equal(count) => *count,
        Sections::At(positions) => positions.len() + 1,
    };
    if count > MOST_PIECES {
        return value_error(format!("a split has at most {MOST_PIECES} pieces, not {count}"));
    }
    let ops: Vec<_> = match sections {
        Sections::Equal(_) => {
            let pieces = Split::even(input, axis, count)?;
            let axis = axis.rem_euclid(input.rank() as i32) as usize;
            let extent = input.shape()[axis];
            if !extent.is_multiple_of(count) {
                return Err(Error::Indivisible { axis, extent, by: count }.into());
            }
            pieces.map(AnyOp::operator).collect()
        }
        Sections::At(positions) => {
            let bounds = [&[0], &positions[..], &[i64::MAX]].concat();
            let piece = |it: &[i64]| Slice::new(input, &[AxisRange::new(axis, it[0], it[1])]);
            bounds.windows(2).map(|it| Ok(AnyOp::operator(piece(it)?))).collect::<Result<_>>()?
        }
    };
    Ok(Call { ops, feeds: Vec::new() })
}

/// Any `arguments` after the picture are the boxes and their count.
fn prepare(
    picture: &Picture,
    model: &ModelInput,
    crop: Option<Rect>,
    arguments: &[TensorInfo],
) -> Result<Call> {
    let (frame, mut feeds) = picture.find(arguments)?;
    let first = picture.planes.unwrap_or(1).min(arguments.len());
    if !feeds.is_empty() {
        feeds.extend((first..arguments.len()).map(Feed::whole));
    }
    Ok(Call { feeds, ..Call::operator(Prepare::of(&frame, &arguments[first..], model, crop)?) })
}

/// Where points of a prepared picture lie in its frame.
#[pyfunction]
pub fn to_frame(
    size: &Bound<PyAny>,
    settings: &Bound<PyTuple>,
    points: Vec<[f32; 2]>,
) -> Result<Vec<[f32; 2]>> {
    let settings = &mut settings.iter();
    let frame = next::<Picture>(settings)?.frame(Setting::read(size)?, None)?;
    let mapping = Prepare::of(&frame, &[], &next(settings)?, next(settings)?)?.mapping();
    Ok(points.into_iter().map(|point| mapping.to_frame(point)).collect())
}
