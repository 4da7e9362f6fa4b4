//! Streams mirrors and channel swaps straight from registers. Each byte lands near where a plain
//! or a reversed copy would put it, so a line takes two shuffled loads wherever it starts.

use super::Unit;
use super::cell::Cell;
use super::output::{LINE, Line, Output, SHORTEST_STREAM, streams};
use super::runs::{Runs, lead_of_run, read_ahead};
use super::shuffle::ZERO;
use super::vector::{WIDTH, joined, load_block, quarters, read_block};
use crate::plan::{Nest, advance};
use fearless_simd::prelude::*;

/// Returns false, with nothing written, if the copy is of another kind.
pub(super) fn permute(unit: Unit, nest: &Nest, cell: &Cell, dst: &mut [u8]) -> bool {
    let along = nest.axis(cell.depth);
    let suits = streams(nest)
        && cell.strands.iter().all(|strand| strand.slot == 0)
        && along.src[0].unsigned_abs() == cell.size
        && along.extent * cell.size >= SHORTEST_STREAM;
    let Some(table) = suits.then(|| Table::new(cell, along.src[0] < 0)).flatten() else {
        return false;
    };
    let run = if along.src[0] < 0 { run::<true> } else { run::<false> };
    run(unit, nest, cell, &table, dst);
    true
}

struct Table {
    /// The shuffles of both loads, for a line that starts at each byte of a cell.
    picks: [[Line; 2]; WIDTH],
    /// Where the first load lies for the start of a run. The second is a vector later.
    offset: isize,
    /// The byte of a cell at each distance from the start of one.
    phases: [u8; WIDTH + LINE],
}

impl Table {
    fn new(cell: &Cell, is_reversed: bool) -> Option<Self> {
        let sources = cell.strands.iter().flat_map(|strand| (strand.offset..).take(strand.len));
        let drift = |(byte, source)| if is_reversed { source + byte } else { source - byte };
        let drifts: heapless::Vec<isize, WIDTH> = (0..).zip(sources).map(drift).collect();
        let (least, most) = (*drifts.iter().min()?, *drifts.iter().max()?);
        if most.abs_diff(least) > WIDTH {
            return None;
        }
        let mut picks = [[[ZERO; LINE]; 2]; WIDTH];
        for (phase, loads) in picks.iter_mut().enumerate() {
            for byte in 0..LINE {
                let lane = byte % WIDTH;
                let (place, plain) = match is_reversed {
                    true => (LINE - WIDTH + 2 * lane - byte, WIDTH - 1 - lane),
                    false => (byte, lane),
                };
                let pick = plain + drifts[(phase + byte) % cell.size].abs_diff(least);
                loads[pick / WIDTH][place] = (pick % WIDTH) as u8;
            }
        }
        let offset = if is_reversed { least - (LINE as isize - 1) } else { least };
        Some(Self { picks, offset, phases: core::array::from_fn(|byte| (byte % cell.size) as u8) })
    }
}

fn run<const REVERSED: bool>(unit: Unit, nest: &Nest, cell: &Cell, table: &Table, dst: &mut [u8]) {
    vectorized!(unit, {
        let (along, across) = (nest.axis(cell.depth), nest.axis(cell.depth + 1));
        let (src, direction) = (cell.strands[0].src, if REVERSED { -1 } else { 1 });
        let (lead, is_opposed) = lead_of_run(along.src[0] * along.extent as isize, across.src[0]);
        let mut output = Output::new(unit, nest, dst);
        for (at, count) in Runs::new(nest, cell.depth) {
            let (mut from, mut phase) = (at.src[0].wrapping_add_signed(table.offset), 0);
            let mut ahead = at.src[0].wrapping_add_signed(lead);
            output.produce(
                at.dst,
                count * cell.size,
                #[inline(always)]
                |len| {
                    read_ahead(unit, src, ahead, 0);
                    let [first, second] = &table.picks[phase % WIDTH];
                    let block = load_block(unit, src, from)
                        .swizzle_dyn_within_blocks(read_block(unit, first))
                        | load_block(unit, src, from.wrapping_add(WIDTH))
                            .swizzle_dyn_within_blocks(read_block(unit, second));
                    from = advance(from, len, direction);
                    ahead = advance(ahead, len, if is_opposed { 1 } else { direction });
                    phase = table.phases[phase % WIDTH + len].into();
                    if !REVERSED {
                        return block;
                    }
                    let [a, b, c, d] = quarters(block);
                    joined([d, c, b, a])
                },
            );
        }
    })
}
