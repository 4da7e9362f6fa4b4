//! The operators that reduce or select.

use super::prelude::*;

/// The rarer settings of a reduction. All zeros are the defaults.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct clops_reduce_options {
    /// Unless it is 0, only so many positions of the axes are read, as for an NPU's padded channels.
    pub first: usize,
    /// The reduced axes stay, with extent 1.
    pub keeps_axes: bool,
    /// Of equal elements, argmax and argmin take the last.
    pub takes_last: bool,
    /// Unless it is 0, a sum or a mean of integers has their type, and so wraps or is truncated. Otherwise it has 64 bits.
    pub keeps_type: u32,
    pub reserved: [u32; 6],
}

/// The settings of `clops_detect`. `clops_detect_options_init` sets the defaults.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct clops_detect_options {
    /// An anchor is a candidate if its best score is above this, by default 0.25.
    pub score: f32,
    /// A candidate goes if it overlaps a kept box of its class by more than this, by default 0.45.
    pub iou: f32,
    /// How many rows the output has, by default 300.
    pub most: usize,
    /// How many of the best candidates are looked at. 0 stands for all.
    pub candidates: usize,
    /// How many rows after the box are scores. 0 stands for all.
    pub classes: usize,
    /// The head is in an NPU's blocks: [blocks, anchors, rows in a block], or RKNN's five axes. It needs `classes`.
    pub is_blocked: bool,
    /// Unless both are 0, the model's width and height, which turn boxes from 0 to 1 into pixels.
    pub size: [u32; 2],
    /// A box is x1, y1, x2, y2, and not a centre and a size.
    pub has_corners: bool,
    /// A box suppresses those of any class.
    pub is_across_classes: bool,
    /// Each score above the threshold is a candidate. `candidates` of 0 then stands for 30,000.
    pub is_multi_label: bool,
    /// The row after the classes is an angle in radians, and a box falls to any better one by ProbIoU.
    /// At most one of this and the next two may be set.
    pub is_turned: bool,
    /// Each kept box becomes the mean, weighted by score, of itself and all that it suppresses.
    pub is_weighted: bool,
    /// The overlap is over the smaller area, and each kept box grows to hold all that it suppresses.
    pub is_joined: bool,
    /// With `is_weighted`, so many rows after the classes are averaged too, and follow the class in each row.
    pub extras: u32,
    pub reserved: [u32; 2],
}

unsafe fn reduce_options(options: *const clops_reduce_options) -> Result<clops_reduce_options> {
    let options = raw::optional("options", options)?.copied().unwrap_or_default();
    raw::check_reserved("clops_reduce_options", &options.reserved).map(|()| options)
}

/// Applies the options that all reductions have.
macro_rules! adjusted {
    ($op:expr, $options:ident) => {{
        let op = if $options.first == 0 { $op } else { $op.first($options.first)? };
        if $options.keeps_axes { op.keep_axes() } else { Ok(op) }
    }};
}

unsafe fn arg_reduce(
    name: &'static str,
    make: fn(&TensorInfo, &[i32], DType) -> Result<ArgReduce, Error>,
    axes: raw::PerAxis<i32>,
    index_type: MaybeUninit<clops_dtype>,
    options: *const clops_reduce_options,
) -> Result<clops_op> {
    let (index_type, options) = (chosen(index_type)?, reduce_options(options)?);
    operator(name, move |[input]| {
        let op = make(input, &axes, index_type)?;
        let op = if options.takes_last { op.last_of_ties() } else { op };
        adjusted!(op, options)
    })
}

/// Reduces some axes. `options` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_reduce(
    op: *mut clops_op,
    aggregate: MaybeUninit<clops_aggregate>,
    axes: *const i32,
    count: usize,
    options: *const clops_reduce_options,
) -> clops_status {
    making("op", op, || {
        let (aggregate, axes, options) =
            (chosen(aggregate)?, raw::axes(axes, count)?, reduce_options(options)?);
        operator(aggregate.name(), move |[input]| {
            let op = Reduce::new(input, aggregate, &axes)?;
            let op = if options.keeps_type != 0 { op.keep_type()? } else { op };
            adjusted!(op, options)
        })
    })
}

/// The position of the largest element on some axes, in any integer type that holds it. `options` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_argmax(
    op: *mut clops_op,
    axes: *const i32,
    count: usize,
    index_type: MaybeUninit<clops_dtype>,
    options: *const clops_reduce_options,
) -> clops_status {
    making("op", op, || {
        arg_reduce("argmax", ArgReduce::max, raw::axes(axes, count)?, index_type, options)
    })
}

/// The same for the smallest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_argmin(
    op: *mut clops_op,
    axes: *const i32,
    count: usize,
    index_type: MaybeUninit<clops_dtype>,
    options: *const clops_reduce_options,
) -> clops_status {
    making("op", op, || {
        arg_reduce("argmin", ArgReduce::min, raw::axes(axes, count)?, index_type, options)
    })
}

/// Softmax along one axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_softmax(op: *mut clops_op, axis: i32) -> clops_status {
    making("op", op, || operator("softmax", move |[input]| Softmax::new(input, axis)))
}

/// Its outputs are the `k` largest or smallest elements of an axis, best first, and their positions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_top_k(
    op: *mut clops_op,
    axis: i32,
    k: usize,
    takes_largest: bool,
    index_type: MaybeUninit<clops_dtype>,
) -> clops_status {
    making("op", op, || {
        let (index_type, make) =
            (chosen(index_type)?, if takes_largest { TopK::largest } else { TopK::smallest });
        operator("top_k", move |[input]| make(input, axis, k, index_type))
    })
}

/// Its inputs are the data and a mask for one axis. Its outputs are room for `capacity` kept slices, their
/// count, and the count left out. Each count is an i32 of rank 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_compress(
    op: *mut clops_op,
    axis: i32,
    capacity: usize,
) -> clops_status {
    making("op", op, || {
        operator("compress", move |[data, mask]| Compress::new(data, mask, axis, capacity))
    })
}

/// Its outputs are the positions [capacity, rank] of the elements that are not zero, their count, and the
/// count left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_non_zero(
    op: *mut clops_op,
    capacity: usize,
    index_type: MaybeUninit<clops_dtype>,
) -> clops_status {
    making("op", op, || {
        let index_type = chosen(index_type)?;
        operator("non_zero", move |[input]| NonZero::new(input, capacity, index_type))
    })
}

/// ONNX's NonMaxSuppression, on boxes and scores. If `score` is NULL, all scores take part. Its outputs are
/// rows of picture, class and box, and their count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_non_max_suppression(
    op: *mut clops_op,
    most_per_class: usize,
    iou: f32,
    score: *const f32,
    is_centred: bool,
    index_type: MaybeUninit<clops_dtype>,
) -> clops_status {
    making("op", op, || {
        let options = SuppressionOptions::new(most_per_class, iou).index_type(chosen(index_type)?);
        let options = raw::optional("score", score)?.map_or(options, |&score| options.score(score));
        let options = if is_centred { options.centred() } else { options };
        operator("non_max_suppression", move |[boxes, scores]| {
            NonMaxSuppression::new(boxes, scores, &options)
        })
    })
}

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_detect_options_init(
    options: *mut clops_detect_options,
) -> clops_status {
    raw::giving("options", options, || {
        Ok(clops_detect_options { score: 0.25, iou: 0.45, most: 300, ..Default::default() })
    })
}

/// Turns a YOLO-style head [4 + classes, anchors] into boxes. Its outputs are f32 rows of x1, y1, x2, y2, score
/// and class; each row's anchor; their count; and the count of candidates that were not looked at.
/// With a leading batch other than 1, each output has a first axis for the pictures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_detect(
    op: *mut clops_op,
    options: *const clops_detect_options,
) -> clops_status {
    making("op", op, || {
        let given = raw::one("options", options)?;
        raw::check_reserved("clops_detect_options", &given.reserved)?;
        let options = DetectOptions::new().score(given.score).iou(given.iou).most(given.most);
        let options =
            if given.candidates == 0 { options } else { options.candidates(given.candidates) };
        let options = if given.classes == 0 { options } else { options.classes(given.classes) };
        let [width, height] = given.size.map(|side| side as usize);
        let options = if given.size == [0; 2] { options } else { options.size(width, height) };
        let options = if given.has_corners { options.corners() } else { options };
        let options = if given.is_across_classes { options.across_classes() } else { options };
        let options = if given.is_multi_label { options.multi_label() } else { options };
        let options = match (given.is_turned, given.is_weighted, given.is_joined, given.extras) {
            (false, false, false, 0) => options,
            (true, false, false, 0) => options.turned(),
            (false, true, false, extras) => options.weighted(extras as usize),
            (false, false, true, 0) => options.joined(),
            _ => {
                let rule = "is_turned, is_weighted and is_joined exclude each other, and extras need is_weighted";
                return Err(Failure::Argument(rule));
            }
        };
        let make = if given.is_blocked { Detect::blocked } else { Detect::new };
        operator("detect", move |[head]| make(head, &options))
    })
}
