//! Builds each vector of the destination from a few loads and byte shuffles. This one loop
//! mirrors, swaps channels, packs and unpacks planes, broadcasts, and takes every other element.

use super::Unit;
use super::arch::write;
use super::cell::Cell;
use super::loads::Loads;
use super::output::Output;
use super::runs::{Runs, lead_of_run, read_ahead};
use super::vector::{Vector, WIDTH, load, store};
use crate::plan::{Nest, advance};
use fearless_simd::prelude::*;

const MAX_TAPS: usize = 4;

/// Steps that share one bounds check and one prefetch.
const GROUP: usize = 4;

/// A shuffle index that gives zero, on NEON and on AVX2.
pub(super) const ZERO: u8 = 0x80;

/// One load, and for each byte of the destination, which byte of it goes there.
#[derive(Clone, Copy)]
struct Tap<'a> {
    src: &'a [u8],
    slot: usize,
    offset: isize,
    picks: [u8; WIDTH],
}

/// Returns false, with nothing written, if a vector would take too many loads.
pub(super) fn shuffle(unit: Unit, nest: &Nest, cell: &Cell, dst: &mut [u8]) -> bool {
    match taps(nest, cell).as_deref() {
        Some(&[a]) => run(unit, nest, cell, [a], dst),
        Some(&[a, b]) => run(unit, nest, cell, [a, b], dst),
        Some(&[a, b, c]) => run(unit, nest, cell, [a, b, c], dst),
        Some(&[a, b, c, d]) => run(unit, nest, cell, [a, b, c, d], dst),
        _ => return false,
    }
    true
}

/// The loads that cover as many whole cells as fit in a vector.
fn taps<'a>(nest: &Nest, cell: &Cell<'a>) -> Option<heapless::Vec<Tap<'a>, MAX_TAPS>> {
    let along = nest.axis(cell.depth);
    // The slot and offset that each byte comes from, until a tap covers it.
    let mut wanted = [None; WIDTH];
    let mut bytes = wanted.iter_mut();
    for number in 0..(WIDTH / cell.size).min(along.extent) {
        for strand in &cell.strands {
            let start = strand.offset + number as isize * along.src[strand.slot];
            for (offset, byte) in (start..).take(strand.len).zip(&mut bytes) {
                *byte = Some((strand.slot, offset));
            }
        }
    }
    let mut taps = heapless::Vec::new();
    while let Some(&(slot, offset)) = wanted.iter().flatten().min() {
        let picks = wanted.each_mut().map(|byte| {
            let covered = byte.take_if(|(from, at)| *from == slot && at.abs_diff(offset) < WIDTH);
            covered.map_or(ZERO, |(_, at)| (at - offset) as u8)
        });
        let src = cell.strands.iter().find(|strand| strand.slot == slot)?.src;
        taps.push(Tap { src, slot, offset, picks }).ok()?;
    }
    Some(taps)
}

#[inline(never)]
fn run<const N: usize>(unit: Unit, nest: &Nest, cell: &Cell, taps: [Tap; N], dst: &mut [u8]) {
    vectorized!(unit, {
        let (along, across) = (nest.axis(cell.depth), nest.axis(cell.depth + 1));
        let cells = WIDTH / cell.size;
        let step = cells * cell.size;
        let span = |slot: usize| along.src[slot].wrapping_mul(along.extent as isize);
        let leads = taps.map(|tap| lead_of_run(span(tap.slot), across.src[tap.slot]));
        let mut readers: [Reader; N] = core::array::from_fn(|number| {
            let (Tap { src, slot, picks, .. }, (_, is_opposed)) = (taps[number], leads[number]);
            let stride = along.src[slot].wrapping_mul(cells as isize);
            let ahead_stride = if is_opposed { stride.wrapping_neg() } else { stride };
            Reader {
                src,
                at: 0,
                stride,
                ahead: 0,
                ahead_stride,
                picks: Vector::load_array(unit, picks),
            }
        });
        let mut output = Output::new(unit, nest, dst);
        let per_piece = output.piece() / step / GROUP * GROUP;
        for (at, count) in Runs::new(nest, cell.depth) {
            for ((reader, tap), (lead, _)) in readers.iter_mut().zip(&taps).zip(leads) {
                reader.at = at.src[tap.slot].wrapping_add_signed(tap.offset);
                reader.ahead = reader.at.wrapping_add_signed(lead);
            }
            let (mut to, end) = (at.dst, at.dst + count * cell.size);
            while to < end {
                let len = (per_piece * step).min(end - to);
                let steps = if to + len < end { per_piece } else { len.div_ceil(step) };
                let room = output.room(to, len);
                let done = whole_groups(unit, &readers, steps, step, room).unwrap_or(0);
                for number in done..steps {
                    store(room, number * step, one_step(unit, &readers, number));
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

/// A tap on its way along a run.
struct Reader<'a> {
    src: &'a [u8],
    at: usize,
    stride: isize,
    /// Where it prefetches.
    ahead: usize,
    ahead_stride: isize,
    picks: Vector,
}

/// Takes up to `steps` steps, as long as whole groups fit in `room`, and returns how many. Takes
/// none if a load would leave its buffer.
#[inline(always)]
fn whole_groups<const N: usize>(
    unit: Unit,
    readers: &[Reader; N],
    steps: usize,
    step: usize,
    mut room: &mut [u8],
) -> Option<usize> {
    if steps < GROUP {
        return None;
    }
    // Changes nothing, but spares the stores their bounds checks.
    let step = step.min(WIDTH);
    let mut loads = [Loads::NONE; N];
    for (loads, reader) in loads.iter_mut().zip(readers) {
        *loads = Loads::new(reader.src, reader.at, reader.stride, steps)?;
    }
    let mut done = 0;
    for _ in 0..steps / GROUP {
        let Some(to) = room.first_chunk_mut::<{ GROUP * WIDTH }>() else { break };
        let mut vectors = [Vector::splat(unit, 0); GROUP];
        for (tap, (loads, reader)) in loads.iter_mut().zip(readers).enumerate() {
            // Staggered, so that taps that share a source reach all its lines between them.
            read_ahead(unit, reader.src, advance(reader.ahead, done + tap, reader.ahead_stride), 0);
            for (vector, bytes) in vectors.iter_mut().zip(loads.take::<GROUP>(unit)) {
                *vector |= bytes.swizzle_dyn_within_blocks(reader.picks);
            }
        }
        for (number, vector) in vectors.into_iter().enumerate() {
            // This spills past its cells, where the next step starts.
            write(&mut to[number * step..].as_chunks_mut().0[0], vector);
        }
        room = &mut room[GROUP * step..];
        done += GROUP;
    }
    Some(done)
}

#[inline(always)]
fn one_step(unit: Unit, readers: &[Reader], number: usize) -> Vector {
    let mut vector = Vector::splat(unit, 0);
    for reader in readers {
        let bytes = load(unit, reader.src, advance(reader.at, number, reader.stride));
        vector |= bytes.swizzle_dyn_within_blocks(reader.picks);
    }
    vector
}
