//! The operators that only move elements, of any type.

use super::prelude::*;
use crate::op::MOST_INPUTS;
use crate::raw::PerAxis;
use core::ffi::c_void;

/// The descriptors of a join, which are on the heap only if they are many.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "std", expect(clippy::large_enum_variant, reason = "it must not allocate"))]
enum Joined {
    Few(heapless::Vec<TensorInfo, MOST_INPUTS>),
    #[cfg(feature = "std")]
    Many(Vec<TensorInfo>),
}

impl Joined {
    fn of(inputs: &[TensorInfo]) -> Self {
        #[cfg(feature = "std")]
        if inputs.len() > MOST_INPUTS {
            return Self::Many(inputs.to_vec());
        }
        Self::Few(inputs.iter().cloned().collect())
    }
}

impl AsRef<[TensorInfo]> for Joined {
    fn as_ref(&self) -> &[TensorInfo] {
        match self {
            Self::Few(infos) => infos,
            #[cfg(feature = "std")]
            Self::Many(infos) => infos,
        }
    }
}

/// The positions on one axis from `start` up to `end`, as in ONNX's Slice. INT64_MAX runs to the last
/// position, and INT64_MIN back to the first.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct clops_range {
    pub axis: i32,
    pub start: i64,
    pub end: i64,
    pub step: i64,
}

/// Reverses up to 8 axes. With none, it is a copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_reverse(
    op: *mut clops_op,
    axes: *const i32,
    count: usize,
) -> clops_status {
    making("op", op, || {
        let axes = raw::axes(axes, count)?;
        operator("reverse", move |[input]| Reverse::new(input, &axes))
    })
}

/// Reverses the axes that a second input lists, in u32 or i32. On a device, each run waits to read them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_reverse_by(
    op: *mut clops_op,
    order: MaybeUninit<clops_axis_order>,
) -> clops_status {
    making("op", op, || {
        let order = chosen(order)?;
        operator("reverse_by", move |[input, axes]| ReverseBy::with_axis_order(input, axes, order))
    })
}

/// Joins its inputs on an axis. Quantised ones are requantised to the output. One that is inferred covers
/// the range of them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_concat(op: *mut clops_op, axis: i32) -> clops_status {
    making("op", op, || variadic("concat", move |inputs| Concat::new(Joined::of(inputs), axis)))
}

/// Joins its inputs on a new axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_stack(op: *mut clops_op, axis: i32) -> clops_status {
    making("op", op, || variadic("stack", move |inputs| Stack::new(Joined::of(inputs), axis)))
}

/// Keeps a range on some axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_slice(
    op: *mut clops_op,
    ranges: *const clops_range,
    count: usize,
) -> clops_status {
    making("op", op, || {
        let ranges = PerAxis::read("ranges", ranges, count, Ok)?;
        let range = |it: &clops_range| AxisRange::new(it.axis, it.start, it.end).step_by(it.step);
        operator("slice", move |[input]| {
            Slice::new(
                input,
                &ranges.iter().map(range).collect::<heapless::Vec<_, { raw::MAX_RANK }>>(),
            )
        })
    })
}

/// Gives number `piece` of the `count` pieces of an axis, whose `sizes` add up to its extent. If `sizes` is
/// NULL they are equal, and the last gets what is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_split(
    op: *mut clops_op,
    axis: i32,
    sizes: *const usize,
    count: usize,
    piece: usize,
) -> clops_status {
    making("op", op, || {
        if piece >= count {
            return Err(Failure::NoSuch { name: "piece", number: piece, count });
        }
        let sum = |sizes: &[usize]| sizes.iter().copied().fold(0, usize::saturating_add);
        let sizes = (!sizes.is_null()).then(|| raw::many("sizes", sizes, count)).transpose()?;
        let around =
            sizes.map(|sizes| [sum(&sizes[..piece]), sizes[piece], sum(&sizes[piece + 1..])]);
        operator("split", move |[input]| match &around {
            Some(around) => Split::new(input, axis, around)?.nth(1).ok_or(Error::NoInputs),
            None => Split::even(input, axis, count)?.nth(piece).ok_or(Error::NoInputs),
        })
    })
}

/// Axis `i` of the output is axis `axes[i]` of the input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_transpose(
    op: *mut clops_op,
    axes: *const i32,
    rank: usize,
) -> clops_status {
    making("op", op, || {
        let axes = raw::axes(axes, rank)?;
        operator("transpose", move |[input]| Transpose::new(input, &axes))
    })
}

/// Repeats the input on each axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_tile(
    op: *mut clops_op,
    repeats: *const i64,
    rank: usize,
) -> clops_status {
    making("op", op, || {
        let repeats = raw::shape(repeats, rank)?;
        operator("tile", move |[input]| Tile::new(input, &repeats))
    })
}

/// Broadcasts the input with a shape, as ONNX's Expand does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_broadcast(
    op: *mut clops_op,
    shape: *const i64,
    rank: usize,
) -> clops_status {
    making("op", op, || {
        let shape = raw::shape(shape, rank)?;
        operator("broadcast", move |[input]| Broadcast::new(input, &shape))
    })
}

unsafe fn pairs(pads: *const i64, rank: usize) -> Result<PerAxis<[isize; 2]>> {
    PerAxis::read("pads", pads.cast::<[i64; 2]>(), rank, |[before, after]| {
        Ok([raw::number("a pad", before)?, raw::number("a pad", after)?])
    })
}

/// The bytes of one element.
unsafe fn element(dtype: DType, value: *const c_void) -> Result<[u8; 8]> {
    let mut bytes = [0; 8];
    bytes[..dtype.size()].copy_from_slice(raw::many("value", value.cast(), dtype.size())?);
    Ok(bytes)
}

/// `pads` has two numbers for each axis: before it, and after it. Negative ones crop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_pad(
    op: *mut clops_op,
    pads: *const i64,
    rank: usize,
    mode: MaybeUninit<clops_pad_mode>,
) -> clops_status {
    making("op", op, || {
        let (pads, mode) = (pairs(pads, rank)?, chosen(mode)?);
        operator("pad", move |[input]| Pad::new(input, &pads, mode))
    })
}

/// The same with the element at `value`, whose `dtype` is the input's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_pad_constant(
    op: *mut clops_op,
    pads: *const i64,
    rank: usize,
    dtype: MaybeUninit<clops_dtype>,
    value: *const c_void,
) -> clops_status {
    making("op", op, || {
        let (pads, dtype) = (pairs(pads, rank)?, chosen(dtype)?);
        let value = element(dtype, value)?;
        operator(
            "pad",
            move |[input]| with_element!(dtype, T => Pad::constant::<T>(input, &pads, bytemuck::pod_read_unaligned(&value[..size_of::<T>()]))),
        )
    })
}

/// Sets an output of the type and shape of `like` to the element at `value`. It has no input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_fill(
    op: *mut clops_op,
    like: *const clops_tensor,
    value: *const c_void,
) -> clops_status {
    making("op", op, || {
        let like = raw::one("like", like)?.dense_info()?;
        let value = element(like.dtype(), value)?;
        operator(
            "fill",
            move |[]| with_element!(like.dtype(), T => Fill::new::<T>(&like, bytemuck::pod_read_unaligned(&value[..size_of::<T>()]))),
        )
    })
}

/// Moves the channels of NCHW into blocks of `block` by `block` pixels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_depth_to_space(
    op: *mut clops_op,
    block: usize,
    order: MaybeUninit<clops_depth_order>,
) -> clops_status {
    making("op", op, || {
        let order = chosen(order)?;
        operator("depth_to_space", move |[input]| DepthToSpace::new(input, block, order))
    })
}

/// The way back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_space_to_depth(
    op: *mut clops_op,
    block: usize,
    order: MaybeUninit<clops_depth_order>,
) -> clops_status {
    making("op", op, || {
        let order = chosen(order)?;
        operator("space_to_depth", move |[input]| SpaceToDepth::new(input, block, order))
    })
}
