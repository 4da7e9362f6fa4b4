//! Reverses narrow rows in place. A tile and its mirror image go to the stack, and the copy loops
//! write each back in the other's place.

use super::choose::copy;
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::vector::{IS_FIRMWARE, LINE, WIDTH};
use crate::plan::{Axis, Nest, advance};

/// The most bytes that a tile spans.
const TILE: usize = if cfg!(test) || IS_FIRMWARE { 1024 } else { 16 << 10 };

/// Preparing the tiles costs as much as exchanging this many rows.
const FEWEST_ROWS: usize = if cfg!(test) { 8 } else { 128 };

/// `nest` copies a view of `data` from its own reverse. Returns false, with nothing written, if
/// its rows are better exchanged one by one.
#[inline(never)]
pub(crate) fn mirror(isa: Isa, nest: &Nest, data: &mut [u8]) -> bool {
    if !(1..LINE).contains(&nest.row) || nest.count_from(0) < FEWEST_ROWS {
        return false;
    }
    let (mut depth, mut inner) = (0, nest.row);
    while let [axis, _, ..] = nest.axes[depth..]
        && inner + reach(&axis, axis.extent) <= TILE
    {
        (depth, inner) = (depth + 1, inner + reach(&axis, axis.extent));
    }
    let along = nest.axes[depth];
    let per_tile = 1 + (TILE - inner) / along.dst as usize;
    // Where the inner axes start to read, from the lowest byte of their source.
    let backwards = nest.axes[..depth].iter().filter(|axis| axis.src[0] < 0);
    let first: usize = backwards.map(|axis| reach(axis, axis.extent)).sum();
    let mut held = [[0; TILE + WIDTH]; 2];
    let mut exchange = |places: [usize; 2], count: usize| {
        let first = first + if along.src[0] < 0 { reach(&along, count) } else { 0 };
        let axes = nest.axes[..depth].iter().copied().chain([Axis { extent: count, ..along }]);
        let mut tile = Nest { row: nest.row, axes: axes.collect(), dst: 0, src: [first; _] };
        let places = &places[usize::from(places[0] == places[1])..];
        let span = inner + reach(&along, count);
        for (held, &at) in held.iter_mut().zip(places) {
            held[..span].copy_from_slice(&data[at..][..span]);
        }
        for (held, &at) in held.iter().zip(places.iter().rev()) {
            tile.dst = at;
            copy(isa, &tile, held, data, &mut |_| {});
        }
    };
    for at in Walk::outer(nest, depth + 1) {
        let from = at.src[0] - first;
        let image = |start: usize, count: usize| {
            advance(from, start, along.src[0]).min(advance(from, start + count - 1, along.src[0]))
        };
        // An axis that is its own image is exchanged up to its middle. Of two, the first does both.
        let is_folded = image(0, along.extent) == at.dst && along.src[0] < 0;
        let end = if is_folded { along.extent / 2 } else { along.extent };
        if image(0, along.extent) < at.dst {
            continue;
        }
        let tiles = (0..end).step_by(per_tile).map(|start| (start, per_tile.min(end - start)));
        let middle = (is_folded && along.extent % 2 == 1).then_some((end, 1));
        for (start, count) in tiles.chain(middle) {
            exchange([advance(at.dst, start, along.dst), image(start, count)], count);
        }
    }
    true
}

/// From the first of `count` steps to the last.
fn reach(axis: &Axis, count: usize) -> usize {
    (count - 1) * axis.dst as usize
}
