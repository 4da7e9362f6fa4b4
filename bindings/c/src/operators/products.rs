//! Small matrix products, resized tensors, and the masks that are made of both. All need scratch memory.

use super::picture::{clops_frame, clops_model_input, prepare};
use super::prelude::*;

/// Multiplies [.., rows, depth] by [.., depth, columns], as NumPy does. Each is F32, F16, QU8 or QI8, and may be a transposed
/// view. The output is F16 if both are, and else F32.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_matmul(op: *mut clops_op) -> clops_status {
    making("op", op, || operator("matmul", |[left, right]| MatMul::new(left, right)))
}

unsafe fn resizing(
    op: *mut clops_op,
    [width, height]: [usize; 2],
    alignment: MaybeUninit<clops_alignment>,
    then: impl Fn(Resize) -> Result<Resize, Error> + crate::op::Shared,
) -> clops_status {
    making("op", op, || {
        let alignment = chosen(alignment)?;
        operator("resize", move |[input]| {
            Resize::new(input, width, height, alignment).and_then(&then)
        })
    })
}

/// Resizes the last two axes of F32, F16 or 8-bit codes, linearly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_resize(
    op: *mut clops_op,
    width: usize,
    height: usize,
    alignment: MaybeUninit<clops_alignment>,
) -> clops_status {
    resizing(op, [width, height], alignment, Ok)
}

/// The same, but it gives only the argmax on the axis before those: a map of classes. A pipeline finds this by itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_resize_argmax(
    op: *mut clops_op,
    width: usize,
    height: usize,
    alignment: MaybeUninit<clops_alignment>,
    index_type: MaybeUninit<clops_dtype>,
) -> clops_status {
    match chosen(index_type) {
        Ok(index_type) => resizing(op, [width, height], alignment, move |it| it.argmax(index_type)),
        Err(failure) => making("op", op, || Err(failure)),
    }
}

/// The same, but it gives only a BOOL that says whether each result is above `threshold`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_resize_above(
    op: *mut clops_op,
    width: usize,
    height: usize,
    alignment: MaybeUninit<clops_alignment>,
    threshold: f32,
) -> clops_status {
    resizing(op, [width, height], alignment, move |it| it.above(threshold))
}

unsafe fn masking(
    options: MaskOptions,
    layout: MaybeUninit<clops_layout>,
    is_separate: bool,
) -> Result<clops_op> {
    let options = if is_separate { options.separate() } else { options }.layout(chosen(layout)?);
    variadic("masks", move |inputs| Masks::of_all(inputs, &options))
}

/// A segmenter's masks, as one map [height, width] in which 0 is nothing and `i + 1` is object `i`. The lower of two wins. It is
/// U8, or U16 with room for over 255 objects. If it `is_separate`, it is BOOL [n, height, width].
///
/// Its inputs are a decoder's coefficients [n, channels], the prototypes, its rows [n, 4 or 6], and perhaps its count. Prototypes
/// are F32, F16, QU8 or QI8, in this `layout` or in NC1HWC2. `clops_tensor_from_rknn` gives CHW.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_masks(
    op: *mut clops_op,
    width: usize,
    height: usize,
    layout: MaybeUninit<clops_layout>,
    is_separate: bool,
) -> clops_status {
    making("op", op, || masking(MaskOptions::new(width, height), layout, is_separate))
}

/// The same for the whole frame of that `clops_prepare`, in whose pixels the rows are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_masks_in_frame(
    op: *mut clops_op,
    frame: *const clops_frame,
    model: *const clops_model_input,
    layout: MaybeUninit<clops_layout>,
    is_separate: bool,
) -> clops_status {
    making("op", op, || {
        masking(MaskOptions::in_frame(&prepare(frame, model)?)?, layout, is_separate)
    })
}
