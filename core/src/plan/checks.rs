//! The checks that the other crates share with the operators.

pub use crate::axis::{distinct as distinct_axes, resolve as resolve_axis};
pub use crate::check::{fits as check_fit, input_count, output_count, scratch as check_scratch};

use crate::{Error, Operand, TensorInfo};

/// Whether a buffer of `bytes` holds the view.
pub fn check_buffer(operand: Operand, info: &TensorInfo, bytes: usize) -> Result<(), Error> {
    crate::check::buffer(operand, info, bytes / info.dtype().size())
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
