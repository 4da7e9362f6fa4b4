//! The checks that the other crates share with the operators.

pub use crate::axis::{distinct as distinct_axes, resolve as resolve_axis};
pub use crate::check::{fits as check_fit, scratch as check_scratch};

use crate::{DType, Error, Operand, TensorInfo};

/// The plain type whose elements store `dtype`.
pub fn stored_as(dtype: DType) -> DType {
    dtype.stored_as()
}

/// Whether a run has as many inputs and outputs as were configured.
pub fn check_counts(found: [usize; 2], configured: [usize; 2]) -> Result<(), Error> {
    crate::check::input_count(found[0], configured[0])?;
    crate::check::output_count(found[1], configured[1])
}

/// Whether a buffer of `bytes` holds the view.
pub fn check_buffer(operand: Operand, info: &TensorInfo, bytes: usize) -> Result<(), Error> {
    crate::check::buffer(operand, info, bytes / info.dtype().size())
}

/// Whether `view` has the type that its buffer stores, and lies inside it.
pub fn check_view(operand: Operand, view: crate::View) -> Result<(), Error> {
    view.check(operand)
}

/// Whether `found` is `expected` in a layout that can be written.
pub fn check_output(found: &TensorInfo, expected: &TensorInfo) -> Result<(), Error> {
    crate::check::alike(Operand::Output, found, expected)?;
    crate::check::no_overlap(found)
}

/// Whether each element of a checked view of rank 1 is a scale.
pub fn check_scales(scales: crate::View) -> Result<(), Error> {
    (0..scales.info.len()).try_for_each(|position| {
        let scale = scales.at(&crate::reference::joined(&[position], &[]));
        crate::Quant::new(bytemuck::pod_read_unaligned(scale), 0).map(drop)
    })
}
