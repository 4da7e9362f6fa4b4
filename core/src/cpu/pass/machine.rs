//! Shares the room on the stack out for one part of a pass, and walks through its tiles and lines.

use super::ahead::{self, Ahead};
use super::arguments::{Arguments, Subpass};
use super::places::{Apply, Places};
use super::program::{ARGUMENTS, Program, SLOTS, Step};
use crate::cpu::common::tiles::{CHUNK, Tiling, even_depth, lines, packed};
use crate::cpu::copy::copy;
use crate::plan::Space;
use heapless::VecView;

/// The most bytes of a block, in the widest type.
const LONGEST_BLOCK: usize = 64 * CHUNK;

/// The room that a recipe can work in if its stages hold so many bytes. Besides there are the slots,
/// the results, and what a last tail overruns.
pub(super) const fn chunks_for(held: usize) -> usize {
    held + 8 * (SLOTS + 2)
}

pub(super) fn run(
    part: &Subpass,
    apply: Apply,
    steps: &mut VecView<Step>,
    mut room: &mut [u8],
    dst: &mut [u8],
) {
    let (recipe, space) = (&part.plan.recipe, &part.space);
    let program = Program::new(recipe, part, steps);
    let mut arguments = Arguments::new(part, &program);

    // Results that do not follow each other in the output wait for the end of their tile.
    let (size, direct) = (recipe.output.size(), part.depth(0, 1));
    let (waiting, widest) = (if direct.is_some() { 0 } else { size }, program.widest);
    let [in_block, in_tile] = arguments.sizes();
    let (in_block, in_tile) = (in_block + program.slots * widest, in_tile + waiting);
    let free = room.len() / CHUNK - size_of::<u64>();
    // A tile costs more to start than a block, and so is to hold a few.
    let chunks = (free / (in_block + 3 * in_tile).max(1)).clamp(1, LONGEST_BLOCK / CHUNK / widest);
    let capacity = (free - chunks * in_block).checked_div(in_tile).map(|it| it * CHUNK);

    let tiling = Tiling::new(space, part.input_inductions(), capacity);
    let depth = tiling.depth(space).min(arguments.depth).min(direct.unwrap_or(usize::MAX));
    let block = CHUNK * chunks.min(tiling.len(depth).div_ceil(CHUNK));
    // One step that reads its inputs where they lie needs no blocks.
    let piece = if program.slots == 0 && !arguments.needs_blocks() {
        usize::MAX / size_of::<u64>() / CHUNK * CHUNK
    } else {
        block
    };
    let mut next = |len: usize| room.split_off_mut(..len).unwrap_or_default();
    let mut slots =
        core::array::from_fn(|slot| next(if slot < program.slots { block * widest } else { 0 }));
    let results = next(capacity.unwrap_or(0) * waiting);
    arguments.settle(room, block, capacity.unwrap_or(0));

    let mut ahead = Ahead::default();
    if ahead::is_worthwhile(arguments.largest_gathered()) {
        let line = tiling.len(depth);
        let blocks = tiling.len(space.levels.len()) / line * line.div_ceil(piece);
        let inputs = part.input_inductions().map(|it| (it, part.inputs.view(it.0 - 1).bytes));
        for (induction, buffer) in inputs.chain([((0, size), &*dst)]) {
            ahead.follow(space, &tiling.0, induction, buffer, blocks * program.steps.len());
        }
    }

    // Induction 0 of `tile` is the place in `dst`.
    let mut write = |tile: &Space, dst: &mut [u8], ahead: &mut Ahead| {
        arguments.gather(tile, tiling.shortfall(tile), room);
        let room_to_overrun =
            if even_depth(tile, 0, 1) == tile.levels.len() { tile.len() } else { 0 };
        lines(tile, depth, |start, first, len| {
            let (whole, line) = (len / CHUNK * CHUNK, &mut dst[start[0] as usize * size..]);
            // A tail costs as much as a short line. So it runs on into the next line, which is written after it,
            // unless that leaves an input.
            let longer =
                Some(len.next_multiple_of(CHUNK)).filter(|it| first + it <= room_to_overrun);
            let tries = [0..longer.unwrap_or(0), 0..whole, whole..len];
            for elements in tries.into_iter().filter(|it| !it.is_empty()) {
                let mut cursors = heapless::Vec::<_, ARGUMENTS>::new();
                arguments.aim((start, first), elements.clone(), room, &mut cursors);
                if elements.end > len
                    && cursors.iter().any(|it| it.bytes.len() < elements.end * it.advance)
                {
                    continue;
                }
                let mut places =
                    Places { cursors: &cursors, slots: &mut slots, block: piece, apply, ahead };
                places.fill(&program, &mut line[elements.start * size..elements.end * size]);
                if elements.end >= len {
                    break;
                }
            }
        });
    };
    tiling.for_each(space, &mut |tile, next| {
        next.inspect(|firsts| ahead.aim(space, firsts));
        if direct.is_some() {
            return write(tile, dst, &mut ahead);
        }
        write(&packed(tile, 0), results, &mut ahead);
        copy(&packed(tile, 1).nest(0, 1, size), results, dst);
    });
}
