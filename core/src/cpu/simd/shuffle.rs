//! Builds each vector of the destination from a few loads and byte shuffles. This one loop
//! mirrors, swaps channels, packs and unpacks planes, broadcasts, and takes every other element.

use super::Unit;
use super::cell::Cell;
use super::output::Output;
use super::runs::{Runs, lead, read_ahead};
use super::vector::{Vector, WIDTH, load, store};
use crate::plan::{Nest, advance};
use fearless_simd::prelude::*;

const MAX_TAPS: usize = 4;

/// A shuffle index that gives zero, on NEON and on AVX2.
const ZERO: u8 = 0x80;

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
    let (along, across) = (nest.axis(cell.depth), nest.axis(cell.depth + 1));
    let cells = WIDTH / cell.size;
    let step = cells * cell.size;
    let strides = taps.map(|tap| along.src[tap.slot].wrapping_mul(cells as isize));
    let span = |slot: usize| along.src[slot].wrapping_mul(along.extent as isize);
    let leads = taps.map(|tap| lead(span(tap.slot), across.src[tap.slot]));
    let picks = taps.map(|tap| Vector::load_array(unit, tap.picks));
    let mut output = Output::new(unit, nest, dst);
    let piece = output.piece() / step * step;
    vectorized!(unit, {
        for (at, count) in Runs::new(nest, cell.depth) {
            let mut from = taps.map(|tap| at.src[tap.slot].wrapping_add_signed(tap.offset));
            let (mut to, end) = (at.dst, at.dst + count * cell.size);
            while to < end {
                let len = piece.min(end - to);
                let room = output.room(to, len);
                let mut done = 0;
                // Each store spills past its cells, and the next one covers that.
                while done < len {
                    let mut vector = Vector::splat(unit, 0);
                    for tap in 0..N {
                        read_ahead(unit, taps[tap].src, from[tap], leads[tap]);
                        let bytes = load(unit, taps[tap].src, from[tap]);
                        vector |= bytes.swizzle_dyn_within_blocks(picks[tap]);
                        from[tap] = advance(from[tap], 1, strides[tap]);
                    }
                    store(room, done, vector);
                    done += step;
                }
                to += len;
            }
        }
    })
}
