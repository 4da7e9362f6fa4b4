//! Packs two or four dense planes, which takes a quarter of the loads that `shuffle` would.

use super::Unit;
use super::cell::{Cell, Strand};
use super::output::Output;
use super::runs::{Runs, lead, read_ahead};
use super::vector::{Vector, WIDTH, copy_short, load, zip_all};
use crate::plan::Nest;
use fearless_simd::prelude::*;

/// Returns false, with nothing written, if the cell is of another kind.
pub(super) fn interleave(unit: Unit, nest: &Nest, cell: &Cell, dst: &mut [u8]) -> bool {
    let (size, along) = (cell.strands[0].len, nest.axis(cell.depth));
    let is_plane = |strand: &Strand| strand.len == size && along.src[strand.slot] == size as isize;
    let run = match (size, cell.strands.len()) {
        _ if !cell.strands.iter().all(is_plane) => return false,
        (1, 2) => run::<1, 2>,
        (2, 2) => run::<2, 2>,
        (4, 2) => run::<4, 2>,
        (8, 2) => run::<8, 2>,
        (1, 4) => run::<1, 4>,
        (2, 4) => run::<2, 4>,
        (4, 4) => run::<4, 4>,
        _ => return false,
    };
    run(unit, nest, cell, dst);
    true
}

fn run<const SIZE: usize, const N: usize>(unit: Unit, nest: &Nest, cell: &Cell, dst: &mut [u8]) {
    let planes: [Strand; N] = core::array::from_fn(|plane| cell.strands[plane]);
    let (along, across) = (nest.axis(cell.depth), nest.axis(cell.depth + 1));
    let leads = planes.map(|plane| lead((along.extent * SIZE) as isize, across.src[plane.slot]));
    let mut output = Output::new(unit, nest, dst);
    let piece = output.piece() / N;
    vectorized!(unit, {
        for (at, count) in Runs::new(nest, cell.depth) {
            let from = planes.map(|plane| at.src[plane.slot].wrapping_add_signed(plane.offset));
            for start in (0..count * SIZE).step_by(piece) {
                let len = piece.min(count * SIZE - start);
                let room = output.room(at.dst + start * N, len * N);
                for done in (0..len).step_by(WIDTH) {
                    let mut vectors = [Vector::splat(unit, 0); N];
                    for plane in 0..N {
                        let (src, at) = (planes[plane].src, from[plane] + start + done);
                        read_ahead(unit, src, at, leads[plane]);
                        vectors[plane] = load(unit, src, at);
                    }
                    let vectors = zip_all::<SIZE, N>(vectors).map(Vector::to_array);
                    match room[done * N..].get_mut(..N * WIDTH) {
                        Some(whole) => whole.copy_from_slice(vectors.as_flattened()),
                        None => copy_short(&mut room[done * N..], vectors.as_flattened()),
                    }
                }
            }
        }
    })
}
