//! Builds each vector of the destination from a few loads and byte shuffles. This one loop
//! mirrors, swaps channels, packs and unpacks planes, broadcasts, and takes every other element.

use super::pixel::Pixel;
use crate::cpu::simd::base::arch::{Isa, write};
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::loads::Loads;
use crate::cpu::simd::base::next_block::NextBlock;
use crate::cpu::simd::base::order::{Runs, lead_of_run, onward_axis, read_ahead};
use crate::cpu::simd::base::output::Output;
use crate::cpu::simd::base::vector::{
    Block, Vector, WIDTH, ZERO, joined, load, quarters, store, write_block,
};
use crate::plan::{Nest, advance};
use fearless_simd::prelude::*;

const MAX_TAPS: usize = 4;

/// Steps that are shuffled together, and share a bounds check.
const GROUP: usize = LINE / WIDTH;

/// One load, and for each byte of the destination, which byte of it goes there.
#[derive(Clone, Copy)]
struct Tap<'a> {
    src: &'a [u8],
    slot: usize,
    offset: isize,
    picks: [u8; WIDTH],
}

/// Returns false, with nothing written, if a vector would take too many loads.
pub(super) fn shuffle(isa: Isa, nest: &Nest, pixel: &Pixel, dst: &mut [u8]) -> bool {
    let Some(taps) = taps(nest, pixel) else { return false };
    let are_neighbours = taps.windows(2).all(|pair| {
        (pair[1].slot, pair[1].offset) == (pair[0].slot, pair[0].offset + WIDTH as isize)
    });
    let run = match (taps.len(), are_neighbours) {
        (1, _) => run::<1, 1>,
        (2, true) => run::<1, 2>,
        (3, true) => run::<1, 3>,
        (4, true) => run::<1, 4>,
        (2, false) => run::<2, 1>,
        (3, false) => run::<3, 1>,
        _ => run::<4, 1>,
    };
    run(isa, nest, pixel, &taps, dst);
    true
}

/// The loads that cover as many whole pixels as fit in a vector. They follow each other if they can.
fn taps<'a>(nest: &Nest, pixel: &Pixel<'a>) -> Option<heapless::Vec<Tap<'a>, MAX_TAPS>> {
    let along = nest.axis(pixel.depth);
    // The slot and offset that each byte comes from, and the byte.
    let mut wanted = heapless::Vec::<_, WIDTH>::new();
    for number in 0..(WIDTH / pixel.size).min(along.extent) {
        for fragment in &pixel.fragments {
            let start = fragment.offset + number as isize * along.src[fragment.slot];
            for offset in (start..).take(fragment.len) {
                wanted.push((fragment.slot, offset, wanted.len())).ok()?;
            }
        }
    }
    let first = *wanted.iter().min()?;
    let number = |&(slot, offset, _): &(usize, isize, usize)| {
        if slot == first.0 { offset.abs_diff(first.1) / WIDTH } else { MAX_TAPS }
    };
    let tap = |slot, offset| {
        let src = pixel.fragments.iter().find(|fragment| fragment.slot == slot)?.src;
        Some(Tap { src, slot, offset, picks: [ZERO; WIDTH] })
    };
    let (mut taps, last) = (heapless::Vec::<_, MAX_TAPS>::new(), wanted.iter().map(number).max()?);
    if last < MAX_TAPS {
        taps.extend(
            (0..=last).flat_map(|number| tap(first.0, first.1 + (number * WIDTH) as isize)),
        );
    } else {
        wanted.sort_unstable();
    }
    for (slot, offset, byte) in wanted {
        let covers =
            |tap: &Tap| tap.slot == slot && (0..WIDTH as isize).contains(&(offset - tap.offset));
        if !taps.iter().any(covers) {
            taps.push(tap(slot, offset)?).ok()?;
        }
        let tap = taps.iter_mut().find(|tap| covers(tap))?;
        tap.picks[byte] = (offset - tap.offset) as u8;
    }
    Some(taps)
}

/// There are `N` readers, each with `V` of the taps, which follow each other in its source.
#[inline(never)]
fn run<const N: usize, const V: usize>(
    isa: Isa,
    nest: &Nest,
    pixel: &Pixel,
    taps: &[Tap],
    dst: &mut [u8],
) {
    vectorized!(isa, {
        let (along, across) = (nest.axis(pixel.depth), onward_axis(nest, pixel.depth));
        let pixels = WIDTH / pixel.size;
        let step = pixels * pixel.size;
        let mut readers: [TapCursor<V>; N] = core::array::from_fn(|number| {
            let Tap { src, slot, offset, .. } = taps[number * V];
            let (lead, is_opposed) =
                lead_of_run(along.src[slot].wrapping_mul(along.extent as isize), across.src[slot]);
            let stride = along.src[slot].wrapping_mul(pixels as isize);
            let ahead_stride = if is_opposed { stride.wrapping_neg() } else { stride };
            let picks =
                core::array::from_fn(|tap| Vector::load_array(isa, taps[number * V + tap].picks));
            TapCursor { src, slot, offset, lead, at: 0, stride, ahead: 0, ahead_stride, picks }
        });
        let mut output = Output::new(isa, nest, dst);
        let is_alone = taps.iter().all(|tap| tap.slot == 0);
        let mut next_block = NextBlock::of(nest, taps[0].src).filter(|_| is_alone);
        let per_piece = output.piece() / step / GROUP * GROUP;
        for (at, count) in Runs::new(nest, pixel.depth) {
            for reader in &mut readers {
                reader.at = at.src[reader.slot].wrapping_add_signed(reader.offset);
                reader.ahead = reader.at.wrapping_add_signed(reader.lead);
            }
            let (mut to, end) = (at.dst, at.dst + count * pixel.size);
            while to < end {
                let len = (per_piece * step).min(end - to);
                let steps = if step == WIDTH { len.div_ceil(WIDTH) } else { len.div_ceil(step) };
                if let Some(next_block) = &mut next_block {
                    next_block.fetch(isa, len);
                }
                let room = output.room(to, len);
                let done = whole_groups(isa, &readers, steps, step, room).unwrap_or(0);
                for number in done..steps {
                    store(room, number * step, one_step(isa, &readers, number));
                }
                for reader in &mut readers {
                    reader.at = advance(reader.at, steps, reader.stride);
                    reader.ahead = advance(reader.ahead, steps, reader.ahead_stride);
                }
                to += len;
            }
        }
    })
}

/// Some taps on their way along a run.
struct TapCursor<'a, const V: usize> {
    src: &'a [u8],
    slot: usize,
    offset: isize,
    lead: isize,
    at: usize,
    stride: isize,
    /// Where it prefetches.
    ahead: usize,
    ahead_stride: isize,
    picks: [Vector; V],
}

/// Takes up to `steps` steps, as long as whole groups fit in `room`, and returns how many. Takes
/// none if a load would leave its buffer.
#[inline(always)]
fn whole_groups<const N: usize, const V: usize>(
    isa: Isa,
    readers: &[TapCursor<V>; N],
    steps: usize,
    step: usize,
    mut room: &mut [u8],
) -> Option<usize> {
    // Changes nothing, but spares the stores their bounds checks.
    let step = step.min(WIDTH);
    let mut loads = [Loads::<V>::NONE; N];
    for (loads, reader) in loads.iter_mut().zip(readers) {
        *loads = Loads::new(reader.src, reader.at, reader.stride, steps)?;
    }
    let mut done = 0;
    while loads[0].len() >= GROUP
        && let Some(to) = room.first_chunk_mut::<LINE>()
    {
        let mut line = Block::splat(isa, 0);
        for (number, (loads, reader)) in loads.iter_mut().zip(readers).enumerate() {
            // Staggered, so that readers that share a source reach all its lines between them.
            let ahead = advance(reader.ahead, done + number, reader.ahead_stride);
            let loaded = loads.take::<GROUP>(isa);
            for (tap, &picks) in reader.picks.iter().enumerate() {
                read_ahead(isa, reader.src, ahead, (tap * LINE) as isize);
                let bytes =
                    joined([loaded[0][tap], loaded[1][tap], loaded[2][tap], loaded[3][tap]]);
                line |= bytes.swizzle_dyn_within_blocks(Block::block_splat(picks));
            }
        }
        if step == WIDTH {
            write_block(to, line);
        } else {
            for (number, vector) in quarters(line).into_iter().enumerate() {
                // This spills past its pixels, where the next step starts.
                write(&mut to[number * step..].as_chunks_mut().0[0], vector);
            }
        }
        room = &mut room[GROUP * step..];
        done += GROUP;
    }
    Some(done)
}

#[inline(always)]
fn one_step<const V: usize>(isa: Isa, readers: &[TapCursor<V>], number: usize) -> Vector {
    let mut vector = Vector::splat(isa, 0);
    for reader in readers {
        let at = advance(reader.at, number, reader.stride);
        for (tap, &picks) in reader.picks.iter().enumerate() {
            vector |= load(isa, reader.src, at.wrapping_add(tap * WIDTH))
                .swizzle_dyn_within_blocks(picks);
        }
    }
    vector
}
