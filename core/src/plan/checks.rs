//! The checks that the other crates share with the operators.

pub use crate::axis::{distinct as distinct_axes, resolve as resolve_axis};
pub use crate::check::{
    buffer as check_buffer, fits as check_fit, input_count, output_count, scratch as check_scratch,
};

use crate::{Error, Operand, TensorInfo};

/// Whether `found` is `expected` in a layout that can be written.
pub fn check_output(found: &TensorInfo, expected: &TensorInfo) -> Result<(), Error> {
    crate::check::alike(Operand::Output, found, expected)?;
    crate::check::no_overlap(found)
}

/// Whether each element of a checked view of rank 1 is a scale.
pub fn check_scales(scales: crate::View) -> Result<(), Error> {
    (0..scales.info.len()).try_for_each(|position| {
        crate::Quant::new(bytemuck::pod_read_unaligned(scales.at(&[position])), 0).map(drop)
    })
}
