//! Packs three dense planes, a line of each at a time.

use super::pixel::{Fragment, Pixel};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::order::{Runs, lead, read_ahead};
use crate::cpu::simd::base::output::{Output, is_aligned};
use crate::cpu::simd::base::vector::{
    Block, Vector, WIDTH, ZERO, copy_array, joined, quarters, read_block,
};
use crate::plan::Nest;
use fearless_simd::prelude::*;

const PLANES: usize = 3;

/// The ends of a run go element by element, so it must be long.
const SHORTEST_RUN: usize = 64 * LINE;

/// Returns false, with nothing written, if the copy is of another kind.
pub(super) fn pack_three_planes(isa: Isa, nest: &Nest, pixel: &Pixel, dst: &mut [u8]) -> bool {
    let Some((size, PLANES)) = pixel.planes(nest) else { return false };
    let run = match size {
        _ if !is_aligned(nest, dst, size)
            || nest.axis(pixel.depth).extent * pixel.size < SHORTEST_RUN =>
        {
            return false;
        }
        1 => run::<1>,
        2 => run::<2>,
        4 => run::<4>,
        _ => return false,
    };
    run(isa, nest, pixel, dst);
    true
}

fn run<const SIZE: usize>(isa: Isa, nest: &Nest, pixel: &Pixel, dst: &mut [u8]) {
    vectorized!(isa, {
        let planes: [Fragment; PLANES] = core::array::from_fn(|plane| pixel.fragments[plane]);
        let (along, across) = (nest.axis(pixel.depth), nest.axis(pixel.depth + 1));
        let lead = lead((along.extent * SIZE) as isize, across.src[0]);
        let mut output = Output::new(isa, nest, dst);
        for (at, count) in Runs::new(nest, pixel.depth) {
            let (sources, len) = (planes.map(|plane| plane.source_at(&at)), count * SIZE);
            let mut done = 0;
            while done < len {
                let to = at.dst + done * PLANES;
                if output.head(to) > 0 || len - done < LINE {
                    let pixel = output.room(to, PLANES * SIZE);
                    for (plane, src) in sources.iter().enumerate() {
                        copy_array::<SIZE>(&mut pixel[plane * SIZE..], &src[done..]);
                    }
                    done += SIZE;
                    continue;
                }
                let [a, b, c] = sources.map(|src| src[done..len].as_chunks::<LINE>().0);
                let mut lines = output.lines(to, PLANES * size_of_val(a));
                for ((a, b), c) in a.iter().zip(b).zip(c) {
                    let mut blocks = [Block::splat(isa, 0); PLANES];
                    for (block, line) in blocks.iter_mut().zip([a, b, c]) {
                        read_ahead(isa, line, 0, lead);
                        *block = read_block(isa, line);
                    }
                    lines.push(isa, woven::<SIZE>(isa, blocks));
                }
                done += size_of_val(a);
            }
        }
    })
}

#[inline(always)]
fn woven<const SIZE: usize>(isa: Isa, planes: [Block; PLANES]) -> [Block; PLANES] {
    let mut thirds = [Block::splat(isa, 0); PLANES];
    for (third, picks) in thirds.iter_mut().zip(&const { picks(SIZE) }) {
        for (plane, picks) in planes.iter().zip(picks) {
            *third |= plane
                .swizzle_dyn_within_blocks(Block::block_splat(Vector::load_array_ref(isa, picks)));
        }
    }
    let [a, b, c] = [quarters(thirds[0]), quarters(thirds[1]), quarters(thirds[2])];
    [
        joined([a[0], b[0], c[0], a[1]]),
        joined([b[1], c[1], a[2], b[2]]),
        joined([c[2], a[3], b[3], c[3]]),
    ]
}

/// A vector of each plane makes three of the destination. For each of those, each plane's shuffle.
const fn picks(size: usize) -> [[[u8; WIDTH]; PLANES]; PLANES] {
    let (mut picks, mut byte) = ([[[ZERO; WIDTH]; PLANES]; PLANES], 0);
    while byte < PLANES * WIDTH {
        let (pixel, plane) = (byte / size / PLANES, byte / size % PLANES);
        picks[byte / WIDTH][plane][byte % WIDTH] = (pixel * size + byte % size) as u8;
        byte += 1;
    }
    picks
}
