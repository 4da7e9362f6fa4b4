//! Makes the matrices of warps.

use super::Inputs;
use super::common::number::load;
use super::fold::put;
use super::window::Window;
use crate::plan::{Fitting, advance};

pub(super) fn fit(plan: &Fitting, inputs: &dyn Inputs, dst: &mut Window) {
    for number in 0..plan.count {
        let at = |tensor: usize, point, axis| {
            let steps = [number, point, axis].into_iter().zip(plan.strides[tensor]);
            steps.fold(plan.offsets[tensor], |at, (count, stride)| advance(at, count, stride))
        };
        let matrix = plan
            .outline
            .matrix(|input, point, axis| load(&inputs.view(input).bytes[at(input, point, axis)..]));
        for (entry, &value) in matrix[..plan.outline.rows()].as_flattened().iter().enumerate() {
            put(dst.bytes, at(2, entry / 3, entry % 3).wrapping_sub(dst.origin), value);
        }
    }
}
