//! The operators that read or write by indices.

use super::prelude::*;
use crate::op::{Made, Shared, exactly};

/// `make` takes the data or the output, the indices and the updates.
unsafe fn scattering<Op: Operator + Made>(
    name: &'static str,
    (start, like): (MaybeUninit<clops_start>, *const clops_tensor),
    make: impl Fn(clops_start, [&TensorInfo; 3]) -> Result<Op, Error> + Shared,
) -> Result<clops_op> {
    let start = chosen(start)?;
    let like =
        (start != clops_start::Data).then(|| raw::one("like", like)?.dense_info()).transpose()?;
    variadic(name, move |inputs| match &like {
        Some(like) => {
            exactly(inputs).and_then(|[indices, updates]| make(start, [like, indices, updates]))
        }
        None => make(start, exactly(inputs)?.each_ref()),
    })
}

/// Calls the constructor of a scatter that `start` names.
macro_rules! starting {
    ($start:ident, $op:ident $arguments:tt) => {
        match $start {
            clops_start::Data => $op::new $arguments,
            clops_start::Zeros => $op::into_zeros $arguments,
            clops_start::Empty => $op::into_zeros $arguments.map(|op| op.include_self(false)),
            clops_start::InPlace => $op::in_place $arguments,
        }
    };
}

/// Its inputs are the data and the indices, as for all gathers. An index out of range fails the run; on a
/// device, the thread's next wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_gather(op: *mut clops_op, axis: i32) -> clops_status {
    making("op", op, || operator("gather", move |[data, indices]| Gather::new(data, indices, axis)))
}

/// ONNX's GatherND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_gather_nd(op: *mut clops_op, batch_axes: usize) -> clops_status {
    making("op", op, || {
        operator("gather_nd", move |[data, indices]| GatherNd::new(data, indices, batch_axes))
    })
}

/// ONNX's GatherElements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_gather_elements(op: *mut clops_op, axis: i32) -> clops_status {
    making("op", op, || {
        operator("gather_elements", move |[data, indices]| GatherElements::new(data, indices, axis))
    })
}

/// The same three gathers, in which an index out of range reads zero, and is counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_gather_or_zero(op: *mut clops_op, axis: i32) -> clops_status {
    making("op", op, || {
        operator("gather", move |[data, indices]| {
            Ok(Gather::new(data, indices, axis)?.skip_out_of_range(true))
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_gather_nd_or_zero(
    op: *mut clops_op,
    batch_axes: usize,
) -> clops_status {
    making("op", op, || {
        operator("gather_nd", move |[data, indices]| {
            Ok(GatherNd::new(data, indices, batch_axes)?.skip_out_of_range(true))
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_gather_elements_or_zero(
    op: *mut clops_op,
    axis: i32,
) -> clops_status {
    making("op", op, || {
        operator("gather_elements", move |[data, indices]| {
            Ok(GatherElements::new(data, indices, axis)?.skip_out_of_range(true))
        })
    })
}

/// ONNX's ScatterND. The result is that of applying the updates one by one, in index order.
///
/// With CLOPS_START_DATA its inputs are the data, the indices and the updates, and `like` is not read.
/// Otherwise they are the last two, and the output has the type and shape of `like`.
/// A tuple out of range is skipped, and `clops_last_skipped` counts it. So is a negative one, unless `wraps_negative`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_scatter(
    op: *mut clops_op,
    reduction: MaybeUninit<clops_reduction>,
    start: MaybeUninit<clops_start>,
    like: *const clops_tensor,
    wraps_negative: bool,
) -> clops_status {
    making("op", op, || {
        let reduction = chosen(reduction)?;
        scattering("scatter", (start, like), move |start, [data, indices, updates]| {
            Ok(starting!(start, Scatter(data, indices, updates, reduction))?
                .wrap_negative(wraps_negative))
        })
    })
}

/// The same, with the mean of each element and its updates. Zeros that it starts from do not count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_scatter_mean(
    op: *mut clops_op,
    start: MaybeUninit<clops_start>,
    like: *const clops_tensor,
    wraps_negative: bool,
) -> clops_status {
    making("op", op, || {
        scattering("scatter_mean", (start, like), move |start, [data, indices, updates]| {
            Ok(starting!(start, ScatterMean(data, indices, updates))?.wrap_negative(wraps_negative))
        })
    })
}

/// The same for ONNX's ScatterElements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_scatter_elements(
    op: *mut clops_op,
    axis: i32,
    reduction: MaybeUninit<clops_reduction>,
    start: MaybeUninit<clops_start>,
    like: *const clops_tensor,
    wraps_negative: bool,
) -> clops_status {
    making("op", op, || {
        let reduction = chosen(reduction)?;
        scattering("scatter_elements", (start, like), move |start, [data, indices, updates]| {
            Ok(starting!(start, ScatterElements(data, indices, updates, axis, reduction))?
                .wrap_negative(wraps_negative))
        })
    })
}
