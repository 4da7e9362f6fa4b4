//! Makes the matrices of warps.

use super::Inputs;
use super::common::number::load;
use super::fold::put;
use super::window::Window;
use crate::plan::Fitting;

pub(super) fn fit(plan: &Fitting, inputs: &dyn Inputs, dst: &mut Window) {
    for number in 0..plan.count {
        let matrix = plan.outline.matrix(|input, point, axis| {
            load(&inputs.view(input).bytes[plan.places[input].at([number, point, axis])..])
        });
        for (entry, &value) in matrix[..plan.outline.rows()].as_flattened().iter().enumerate() {
            put(
                dst.bytes,
                plan.places[2].at([number, entry / 3, entry % 3]).wrapping_sub(dst.origin),
                value,
            );
        }
    }
}
