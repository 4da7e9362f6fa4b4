//! Streams pixels out into planes. These take turns of a few lines, so that the source is read
//! once, at an even pace.

use super::pixel::Pixel;
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::{Isa, read};
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::order::read_ahead;
use crate::cpu::simd::base::output::{Output, is_aligned, streams};
use crate::cpu::simd::base::vector::{Block, Vector, WIDTH, ZERO, copy_short, joined};
use crate::plan::{Nest, advance};
use fearless_simd::prelude::*;

/// Bytes of one plane in a turn. Memory takes shorter bursts of streamed lines slowly.
const TURN: usize = 4 * LINE;

/// The ends of a plane go element by element, so it must be long.
const SHORTEST_PLANE: usize = 64 * LINE;

/// Returns false, with nothing written, if the copy is of another kind.
pub(super) fn unpack_planes(isa: Isa, nest: &Nest, pixel: &Pixel, dst: &mut [u8]) -> bool {
    let (size, pixels, planes) = (nest.row, nest.axis(0), nest.axis(1));
    let suits = streams(nest)
        && matches!((pixel.depth, pixel.fragments.len(), size), (0, 1, 1 | 2 | 4))
        && planes.src[0] == size as isize
        && pixels.src[0] == (size * planes.extent) as isize
        && pixels.extent * size >= SHORTEST_PLANE
        && is_aligned(nest, dst, size);
    let run = match planes.extent {
        _ if !suits => return false,
        2 => run::<2>,
        3 => run::<3>,
        4 => run::<4>,
        _ => return false,
    };
    run(isa, nest, pixel.fragments[0].src, dst);
    true
}

fn run<const N: usize>(isa: Isa, nest: &Nest, src: &[u8], dst: &mut [u8]) {
    let (size, len) = (nest.row, nest.row * nest.axis(0).extent);
    // A vector of a plane comes from `N` of the source. For each plane, the shuffle of each.
    let mut picks = [[[ZERO; WIDTH]; N]; N];
    for byte in 0..N * WIDTH {
        let (pixel, plane) = (byte / size / N, byte / size % N);
        picks[plane][byte / WIDTH][pixel * size + byte % size] = (byte % WIDTH) as u8;
    }
    let picks = &picks;
    vectorized!(isa, {
        let mut output = Output::new(isa, nest, dst);
        for at in Walk::outer(nest, 2) {
            let src = &src[at.src[0]..][..N * len];
            let starts: [usize; N] =
                core::array::from_fn(|plane| advance(at.dst, plane, nest.axis(1).dst));
            let heads = starts.map(|to| output.head(to));
            for (plane, (to, head)) in starts.into_iter().zip(heads).enumerate() {
                for byte in (0..head).chain(len - (len - head) % LINE..len).step_by(size) {
                    copy_short(
                        &mut output.room(to + byte, size)[..size],
                        &src[N * byte + plane * size..],
                    );
                }
            }
            for turn in (0..len).step_by(TURN) {
                for (plane, picks) in picks.iter().enumerate() {
                    let first = len.min(turn + heads[plane]);
                    let sources = src[N * first..].chunks_exact(N * LINE);
                    let mut lines = output.lines(starts[plane] + first, TURN.min(len - first));
                    lines.fill(
                        isa,
                        sources,
                        #[inline(always)]
                        |src| {
                            // Between them, the planes fetch the source of the next turn.
                            read_ahead(isa, src, plane * LINE, (N * TURN) as isize);
                            picked(isa, src, picks)
                        },
                    );
                }
            }
        }
    })
}

#[inline(always)]
fn picked<const N: usize>(isa: Isa, src: &[u8], picks: &[[u8; WIDTH]; N]) -> Block {
    let mut line = Block::splat(isa, 0);
    for (tap, picks) in picks.iter().enumerate() {
        let mut vectors = [Vector::splat(isa, 0); LINE / WIDTH];
        for (quarter, vector) in vectors.iter_mut().enumerate() {
            *vector = read(isa, &src.as_chunks().0[quarter * N + tap]);
        }
        line |= joined(vectors).swizzle_dyn_within_blocks(Block::block_splat(read(isa, picks)));
    }
    line
}
