//! Packs two or four dense planes, which takes a quarter of the loads that `shuffle` would.

use super::Unit;
use super::arch::{read, write};
use super::cell::{Cell, Strand};
use super::output::Output;
use super::runs::{Runs, lead, read_ahead};
use super::vector::{Vector, WIDTH, load, store, zip_all};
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
    vectorized!(unit, {
        let planes: [Strand; N] = core::array::from_fn(|plane| cell.strands[plane]);
        let (along, across) = (nest.axis(cell.depth), nest.axis(cell.depth + 1));
        let lead = lead((along.extent * SIZE) as isize, across.src[0]);
        let mut output = Output::new(unit, nest, dst);
        let piece = output.piece() / N;
        for (at, count) in Runs::new(nest, cell.depth) {
            let mut sources: [&[u8]; N] = [&[]; N];
            for (src, plane) in sources.iter_mut().zip(&planes) {
                *src = &plane.src[at.src[plane.slot].wrapping_add_signed(plane.offset)..];
            }
            for start in (0..count * SIZE).step_by(piece) {
                let len = piece.min(count * SIZE - start);
                let room = output.room(at.dst + start * N, len * N);
                pack::<SIZE, N>(unit, &sources, start, &mut room[..len * N], lead);
            }
        }
    })
}

/// Fills `dst` from byte `start` of each source.
#[inline(always)]
fn pack<const SIZE: usize, const N: usize>(
    unit: Unit,
    sources: &[&[u8]; N],
    start: usize,
    dst: &mut [u8],
    lead: isize,
) {
    let groups = dst.as_chunks_mut::<WIDTH>().0.as_chunks_mut::<N>().0;
    let count = groups.len();
    let mut planes: [&[[u8; WIDTH]]; N] = [&[]; N];
    for (plane, src) in planes.iter_mut().zip(sources) {
        *plane = &src[start..].as_chunks().0[..count];
    }
    let mut vectors = [Vector::splat(unit, 0); N];
    for (number, group) in groups.iter_mut().enumerate() {
        for (vector, plane) in vectors.iter_mut().zip(planes) {
            read_ahead(unit, &plane[number], 0, lead);
            *vector = read(unit, &plane[number]);
        }
        for (to, vector) in group.iter_mut().zip(zip_all::<SIZE, N>(vectors)) {
            write(to, vector);
        }
    }
    if count * N * WIDTH < dst.len() {
        for (vector, src) in vectors.iter_mut().zip(sources) {
            *vector = load(unit, src, start + count * WIDTH);
        }
        for (number, vector) in zip_all::<SIZE, N>(vectors).into_iter().enumerate() {
            store(dst, (count * N + number) * WIDTH, vector);
        }
    }
}
