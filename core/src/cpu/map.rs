//! Takes each element through one function, which is given as a loop over a dense row.

use super::Inputs;
use super::common::tiles::CHUNK;
use super::common::walk::Walk;
use crate::plan::Map;

/// The bytes that are set aside at a time, to work in place.
const HELD: usize = 8 * CHUNK;

pub(super) fn map(plan: &Map, inputs: &dyn Inputs, dst: &mut [u8], row: &dyn Fn(&[u8], &mut [u8])) {
    let (nest, src) = (&plan.nest, plan.input.map(|input| inputs.view(input).bytes));
    if_simd!(_isa => if src.is_some() && nest.row < 4 * CHUNK * plan.to.size() && nest.count_from(0) > 8 {
        return by_tiles(plan, inputs, dst, row);
    });
    for at in Walk::rows(nest) {
        let results = &mut dst[at.dst..][..nest.row];
        match src {
            Some(src) => row(&src[at.src[0]..], results),
            None => results.chunks_mut(HELD).for_each(|piece| {
                let held = &mut [0; HELD][..piece.len()];
                held.copy_from_slice(piece);
                row(held, piece);
            }),
        }
    }
}

/// A pass joins short rows into long ones.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
#[inline(never)]
fn by_tiles(plan: &Map, inputs: &dyn Inputs, dst: &mut [u8], row: &dyn Fn(&[u8], &mut [u8])) {
    use crate::plan::{Action, Conversion, Pass, Recipe, Stage, Supply};

    let stages = [
        (Action::Take, Supply::Input(0)),
        (Action::Convert(Conversion::Cast, plan.to), Supply::Nothing),
    ];
    let stages = stages.map(|(action, supply)| Stage::new(action, plan.from, supply));
    let pass =
        Pass { space: plan.space(), recipe: Recipe::plain(&stages, 1, plan.to), entry_step: 0 };
    super::pass::run(
        &pass,
        inputs,
        &|_, [src, ..], dst, len| row(src, &mut dst[..len * plan.to.size()]),
        dst,
        0,
    );
}
