//! Multiplies matrices, in one launch.

use super::{Buffer, Launcher, Result};
use crate::params::{Divisor, Multiplying, Numbers};
use crate::program::PRODUCT;
use clops_core::plan::{self, Product};

/// The terms of a sum that take as long as a step.
pub(super) const TERMS_PER_STEP: usize = 32;

pub(super) fn numbers(it: &plan::Numbers<4>) -> Numbers {
    let flip = if it.dtype.is_signed() { 0x80 } else { 0 };
    Numbers {
        offset: it.place.offset as u32,
        strides: it.place.strides.map(|it| it as u32),
        size: it.dtype.size() as u32,
        flip: flip as u32,
        zero_point: (it.zero_point + flip) as u32,
    }
}

/// The extents and the strides of an output, innermost first. The outermost extent needs no division.
pub(super) fn innermost_first(
    extents: [usize; 4],
    output: &plan::Strided<4>,
) -> ([Divisor; 3], [u32; 4]) {
    (
        [3, 2, 1].map(|it| Divisor::new(extents[it])),
        [3, 2, 1, 0].map(|it| output.strides[it] as u32),
    )
}

impl Launcher<'_> {
    pub(super) fn multiply(&mut self, plan: &Product) -> Result {
        // Neighbouring work-items read neighbours in the larger side, or else the same numbers of it.
        let wide = if plan.extents[2] > plan.extents[3] { plan.transposed() } else { *plan };
        let [.., across, along] = wide.factors[1].place.strides.map(isize::unsigned_abs);
        let plan = if across > along { wide.transposed() } else { wide };
        let [rows, columns] = plan.factors.each_ref().map(numbers);
        let has_quads = |it: &Numbers| {
            it.size == 4
                && it.strides[3] == 4
                && it.strides[..3].iter().fold(it.offset, |all, it| all | it) % 16 == 0
        };
        let (items, (extents, strides)) =
            (plan.extents.iter().product(), innermost_first(plan.extents, &plan.output));
        let multiplying = Multiplying {
            items: items as u32,
            depth: plan.depth as u32,
            has_quads: (has_quads(&rows) && has_quads(&columns) && plan.depth % 4 == 0).into(),
            size: plan.dtype.size() as u32,
            offset: plan.output.offset as u32,
            strides,
            scale: plan.scale,
            extents,
        };
        let [left, right] = plan.factors.map(|it| Buffer::Input(it.place.input));
        let call = PRODUCT.call(
            "multiply",
            &[Buffer::Output(0), left, right],
            &[&rows, &columns, &multiplying],
        );
        self.launch_in(self.limits.group.min(64), &call, items, 1 + plan.depth / TERMS_PER_STEP)
    }
}
