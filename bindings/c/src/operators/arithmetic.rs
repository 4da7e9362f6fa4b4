//! The operators that compute each element by itself.

use super::prelude::*;

/// Rounds floats down.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_floor(op: *mut clops_op) -> clops_status {
    making("op", op, || operator("floor", |[input]| Floor::new(input)))
}

/// Rounds floats up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_ceil(op: *mut clops_op) -> clops_status {
    making("op", op, || operator("ceil", |[input]| Ceil::new(input)))
}

/// Rounds floats to the nearest whole number, and ties to the even one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_round(op: *mut clops_op) -> clops_status {
    making("op", op, || operator("round", |[input]| Round::new(input)))
}

/// Rounds floats towards zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_trunc(op: *mut clops_op) -> clops_status {
    making("op", op, || operator("trunc", |[input]| Trunc::new(input)))
}

/// Converts between types that are not quantised.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_cast(
    op: *mut clops_op,
    to: MaybeUninit<clops_dtype>,
) -> clops_status {
    making("op", op, || {
        let to = chosen(to)?;
        operator("cast", move |[input]| Cast::new(input, to))
    })
}

/// From f16, bf16 or f32 to QU8 or QI8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_quantize(
    op: *mut clops_op,
    to: MaybeUninit<clops_dtype>,
    scale: f32,
    zero_point: i32,
) -> clops_status {
    making("op", op, || {
        let (to, quant) = (chosen(to)?, Quant::new(scale, zero_point)?);
        operator("quantize", move |[input]| Quantize::new(input, to, quant))
    })
}

/// From QU8 or QI8 to either, with another scale and zero point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_requantize(
    op: *mut clops_op,
    to: MaybeUninit<clops_dtype>,
    scale: f32,
    zero_point: i32,
) -> clops_status {
    making("op", op, || {
        let (to, quant) = (chosen(to)?, Quant::new(scale, zero_point)?);
        operator("requantize", move |[input]| Requantize::new(input, to, quant))
    })
}

/// From QU8 or QI8 to f16, bf16 or f32.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_dequantize(
    op: *mut clops_op,
    to: MaybeUninit<clops_dtype>,
) -> clops_status {
    making("op", op, || {
        let to = chosen(to)?;
        operator("dequantize", move |[input]| Dequantize::new(input, to))
    })
}

/// Its inputs are the floats, and an f32 scale and a u8 or i8 zero point for each position of `axis`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_quantize_axis(op: *mut clops_op, axis: i32) -> clops_status {
    making("op", op, || {
        operator("quantize_axis", move |[input, scales, zeros]| {
            QuantizeAxis::new(input, scales, zeros, axis)
        })
    })
}

/// The way back, from u8 or i8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_dequantize_axis(
    op: *mut clops_op,
    axis: i32,
    to: MaybeUninit<clops_dtype>,
) -> clops_status {
    making("op", op, || {
        let to = chosen(to)?;
        operator("dequantize_axis", move |[input, scales, zeros]| {
            DequantizeAxis::new(input, scales, zeros, axis, to)
        })
    })
}

/// Applies a function to one to three inputs, which broadcast as in NumPy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_elementwise(
    op: *mut clops_op,
    function: MaybeUninit<clops_function>,
) -> clops_status {
    making("op", op, || {
        let function = chosen(function)?;
        variadic(function.name(), move |inputs| Elementwise::new(function, inputs))
    })
}

/// Replaces each byte of its first input by an entry of its second, a table of 256.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_look_up(op: *mut clops_op) -> clops_status {
    making("op", op, || operator("look_up", |[input, table]| TableLookup::new(input, table)))
}
