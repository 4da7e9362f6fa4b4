//! Shares the room on the stack out for one part of a pass, and walks through its tiles and lines.

use super::arguments::{Arguments, Subpass};
use super::frame::{Apply, Places};
use super::program::{ARGUMENTS, Instruction, Program, SLOTS};
use super::writer::Writer;
use crate::cpu::common::tiles::{CHUNK, Tiling, lines, packed};
use crate::cpu::copy::copy;
use crate::plan::Space;
use heapless::VecView;

/// The most elements in a tile that needs no room. It is how far ahead the inputs are fetched.
const LONGEST_TILE: usize = 128 * CHUNK;

/// The most elements in a block.
const LONGEST_BLOCK: usize = 8 * CHUNK;

/// The room that any recipe of so many stages can work in. Each needs an element of 8 bytes and a
/// mask, and besides there are the slots, the results, and what a last tail overruns.
pub(super) const fn chunks_for(stages: usize) -> usize {
    9 * stages + 8 * (SLOTS + 2)
}

struct Machine<'a, 'room> {
    part: &'a Subpass<'a>,
    program: Program<'a>,
    arguments: Arguments<'a>,
    apply: Apply,
    slots: [&'room mut [u8]; SLOTS],
    homes: &'room mut [u8],
    /// Elements in a block, and loops in a line.
    block: usize,
    depth: usize,
}

pub(super) fn run(
    part: &Subpass,
    apply: Apply,
    steps: &mut VecView<Instruction>,
    mut room: &mut [u8],
    dst: &mut [u8],
) {
    let (recipe, space) = (&part.plan.recipe, &part.space);
    let program = Program::new(recipe, part, has_vectors(), steps);
    let mut arguments = Arguments::new(part, &program.arguments);
    // Results that do not follow each other in the output wait for the end of their tile.
    let size = recipe.output.size();
    let direct = part.depth(0, 1).filter(|_| dst.as_ptr().addr().is_multiple_of(size));
    let (waiting, widest) =
        (if direct.is_some() { 0 } else { size }, recipe.widest().max(size_of::<f32>()));

    let [in_block, in_tile] = arguments.sizes();
    let (in_block, in_tile) = (in_block + program.slots * widest, in_tile + waiting);
    let free = room.len() / CHUNK - size_of::<u64>();
    let longest = if program.uses_registers { 1 } else { LONGEST_BLOCK / CHUNK };
    let block = CHUNK
        * (free / 4 / in_block.max(1)).min(free / (in_block + in_tile).max(1)).clamp(1, longest);
    let capacity = (free - block / CHUNK * in_block)
        .checked_div(in_tile)
        .map_or(LONGEST_TILE, |it| it * CHUNK);

    let mut next = |len: usize| room.split_off_mut(..len).unwrap_or_default();
    let slots =
        core::array::from_fn(|slot| next(if slot < program.slots { block * widest } else { 0 }));
    let results = next(capacity * waiting);
    arguments.settle(room, block, capacity);
    let tiling = Tiling::new(space, part.input_inductions(), capacity);
    let depth = tiling.depth(space).min(arguments.depth).min(direct.unwrap_or(usize::MAX));
    let mut machine = Machine { part, program, arguments, apply, slots, homes: room, block, depth };

    let Some(even) = direct else {
        return tiling.for_each(space, |tile, next| {
            with_writer(part, 0, results, &mut |writer| {
                machine.tile(&packed(tile, 0), next, writer)
            });
            copy(&packed(tile, 1).nest(0, 1, size), results, dst);
        });
    };
    with_writer(part, size * tiling.len(even.min(tiling.depth(space))), dst, &mut |writer| {
        tiling.for_each(space, |tile, next| machine.tile(tile, next, writer));
    });
}

/// The tiles write `dst` in stretches of `_run` bytes.
fn with_writer(
    _part: &Subpass,
    _run: usize,
    mut dst: &mut [u8],
    work: &mut dyn FnMut(&mut dyn Writer),
) {
    if_simd!(isa => {
        let bytes = _part.plan.space.len() * _part.plan.recipe.output.size();
        let mut output = crate::cpu::simd::Output::in_lines(isa, bytes, _run, dst);
        return work(&mut super::vectors::Vectors::new(isa, _part, &mut output));
    });
    work(&mut dst);
}

impl Machine<'_, '_> {
    /// Induction 0 of `tile` is the place that `writer` writes to.
    fn tile(&mut self, tile: &Space, next: Option<&Space>, writer: &mut dyn Writer) {
        let (apply, block, entry_step) = (self.apply, self.block, self.part.plan.entry_step);
        self.arguments.gather(tile, self.homes);
        writer.start(tile, next);
        lines(tile, self.depth, |start, first, len| {
            let whole = len / CHUNK * CHUNK;
            for elements in [0..whole, whole..len].into_iter().filter(|it| !it.is_empty()) {
                let mut cursors = heapless::Vec::<_, ARGUMENTS>::new();
                self.arguments.aim((start, first), elements.clone(), self.homes, &mut cursors);
                let mut frame = Places {
                    cursors: &cursors,
                    slots: &mut self.slots,
                    first: 0,
                    block,
                    apply,
                    entry_step,
                };
                writer.write(
                    &self.program,
                    &mut frame,
                    start[0] as usize + elements.start,
                    elements.len(),
                );
            }
        });
    }
}

fn has_vectors() -> bool {
    if_simd!(_isa => return true);
    false
}
