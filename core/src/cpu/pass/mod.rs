//! Runs a pass. Its loops are cut into tiles, tiles into lines, and lines into blocks, and each
//! block goes through all the steps before the next one starts.

mod ahead;
mod apply;
mod arguments;
mod arithmetic;
mod machine;
mod places;
mod program;
mod replay;

use super::Inputs;
use super::common::tiles::{CHUNK, IS_MICROCONTROLLER};
use crate::Storage;
use crate::plan::{FORMULA_STAGES, HELD_BYTES, Pass, Predicate, STEPS};
use arguments::Subpass;
use bytemuck::{Pod, Zeroable};
use machine::chunks_for;
use places::Apply;
use program::{STEPS_PER_STAGE, Step};

/// The room for tiles, if the stages need no more. It leaves some of a first cache of 32 KiB.
const TILE_CHUNKS: usize = (24 << 10) / CHUNK;

/// A chunk of bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[cfg_attr(not(all(target_os = "none", target_pointer_width = "32")), repr(align(64)))]
#[repr(C)]
struct Chunk([u64; CHUNK / 8]);

/// Writes what falls in `dst`, the bytes of the output from `origin`. Only the arithmetic of the
/// types that `S` holds is compiled in.
pub(super) fn pass<S: Storage>(plan: &Pass, inputs: &dyn Inputs, dst: &mut [u8], origin: usize) {
    let step = plan.entry_step as isize;
    run(
        plan,
        inputs,
        &|action, from, to, len| apply::apply::<S>(action, from, to, len, step),
        dst,
        origin,
    );
}

/// The same, with any way to carry out its steps.
pub(super) fn run(plan: &Pass, inputs: &dyn Inputs, apply: Apply, dst: &mut [u8], origin: usize) {
    // The room costs stack, and the time to clear it.
    let run = match plan.recipe.stages.len() <= FORMULA_STAGES {
        false => in_room::<{ STEPS + 1 }, { chunks_for(HELD_BYTES) }>,
        true if IS_MICROCONTROLLER || plan.space.len() <= 16 * CHUNK => {
            in_room::<{ FORMULA_STAGES * STEPS_PER_STAGE }, { chunks_for(9 * FORMULA_STAGES) }>
        }
        true => in_room::<{ FORMULA_STAGES * STEPS_PER_STAGE }, TILE_CHUNKS>,
    };
    if !plan.space.is_empty() {
        run(plan, inputs, apply, dst, origin);
    }
}

#[inline(never)]
fn in_room<const MOST_STEPS: usize, const CHUNKS: usize>(
    plan: &Pass,
    inputs: &dyn Inputs,
    apply: Apply,
    dst: &mut [u8],
    origin: usize,
) {
    // Made together in a tuple, they would be on the stack twice.
    let mut steps = heapless::Vec::<Step, MOST_STEPS>::new();
    let mut room = [Chunk::zeroed(); CHUNKS];
    let (recipe, size) = (&plan.recipe, plan.recipe.output.size());
    let mut space = plan.space.clone();
    space.start[0] -= (origin / size) as i64;
    let window = [Predicate { induction: 0, start: 0, end: (dst.len() / size) as i64 }];
    space.clip(recipe.predicates_of(recipe.written), &mut |written| {
        written.clip(&window, &mut |space| {
            let mut part = Subpass { plan, inputs, space: space.clone() };
            part.space.simplify();
            machine::run(&part, apply, &mut steps, bytemuck::cast_slice_mut(&mut room), dst);
        });
    });
}
