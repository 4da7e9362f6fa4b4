//! Packs two or four dense planes, which takes a quarter of the loads that `shuffle` would.

use super::pixel::{Fragment, Pixel};
use crate::cpu::simd::base::arch::{Isa, read, write};
use crate::cpu::simd::base::line::{LINE, Line};
use crate::cpu::simd::base::order::{Runs, lead, read_ahead};
use crate::cpu::simd::base::output::{Lines, Output, SHORTEST_STREAM};
use crate::cpu::simd::base::vector::{Block, Vector, WIDTH, joined, load, store, zip_all};
use crate::plan::Nest;
use core::ops::Range;
use fearless_simd::prelude::*;

/// Returns false, with nothing written, if the pixel is of another kind.
pub(super) fn pack_planes(isa: Isa, nest: &Nest, pixel: &Pixel, dst: &mut [u8]) -> bool {
    let run = match pixel.planes(nest) {
        Some((1, 2)) => run::<1, 2>,
        Some((2, 2)) => run::<2, 2>,
        Some((4, 2)) => run::<4, 2>,
        Some((8, 2)) => run::<8, 2>,
        Some((1, 4)) => run::<1, 4>,
        Some((2, 4)) => run::<2, 4>,
        Some((4, 4)) => run::<4, 4>,
        _ => return false,
    };
    run(isa, nest, pixel, dst);
    true
}

fn run<const SIZE: usize, const N: usize>(isa: Isa, nest: &Nest, pixel: &Pixel, dst: &mut [u8]) {
    vectorized!(isa, {
        let planes: [Fragment; N] = core::array::from_fn(|plane| pixel.fragments[plane]);
        let (along, across) = (nest.axis(pixel.depth), nest.axis(pixel.depth + 1));
        let lead = lead((along.extent * SIZE) as isize, across.src[0]);
        let mut output = Output::new(isa, nest, dst);
        let piece = output.piece() / N;
        for (at, count) in Runs::new(nest, pixel.depth) {
            let mut sources: [&[u8]; N] = [&[]; N];
            for (src, plane) in sources.iter_mut().zip(&planes) {
                *src = plane.source_at(&at);
            }
            let (mut start, end) = (0, count * SIZE);
            let may_stream = output.streams() && end * N >= SHORTEST_STREAM;
            while start < end {
                let to = at.dst + start * N;
                let mut len = piece.min(end - start);
                match output.head(to) {
                    0 if may_stream && len >= LINE => {
                        len = (end - start) / LINE * LINE;
                        stream::<SIZE, N>(
                            isa,
                            &sources,
                            start..start + len,
                            output.lines(to, len * N),
                            lead,
                        );
                    }
                    head => {
                        if may_stream && head > 0 && head % (N * SIZE) == 0 {
                            len = len.min(head / N);
                        }
                        pack::<SIZE, N>(
                            isa,
                            &sources,
                            start,
                            &mut output.room(to, len * N)[..len * N],
                            lead,
                        );
                    }
                }
                start += len;
            }
        }
    })
}

/// Fills `lines` from whole lines of each source.
#[inline(always)]
fn stream<const SIZE: usize, const N: usize>(
    isa: Isa,
    sources: &[&[u8]; N],
    range: Range<usize>,
    mut lines: Lines,
    lead: isize,
) {
    let count = range.len() / LINE;
    let mut planes: [&[Line]; N] = [&[]; N];
    for (plane, src) in planes.iter_mut().zip(sources) {
        *plane = &src[range.start..].as_chunks().0[..count];
    }
    for number in 0..count {
        let mut packed = [[Vector::splat(isa, 0); N]; LINE / WIDTH];
        for plane in planes {
            read_ahead(isa, &plane[number], 0, lead);
        }
        for (quarter, vectors) in packed.iter_mut().enumerate() {
            for (vector, plane) in vectors.iter_mut().zip(planes) {
                *vector = read(isa, &plane[number].as_chunks().0[quarter]);
            }
            *vectors = zip_all::<SIZE, N>(*vectors);
        }
        let mut blocks = [Block::splat(isa, 0); N];
        for (block, vectors) in blocks.iter_mut().zip(packed.as_flattened().as_chunks().0) {
            *block = joined(*vectors);
        }
        lines.push(isa, blocks);
    }
}

/// Fills `dst` from byte `start` of each source.
#[inline(always)]
fn pack<const SIZE: usize, const N: usize>(
    isa: Isa,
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
    let mut vectors = [Vector::splat(isa, 0); N];
    for (number, group) in groups.iter_mut().enumerate() {
        for (vector, plane) in vectors.iter_mut().zip(planes) {
            read_ahead(isa, &plane[number], 0, lead);
            *vector = read(isa, &plane[number]);
        }
        for (to, vector) in group.iter_mut().zip(zip_all::<SIZE, N>(vectors)) {
            write(to, vector);
        }
    }
    if count * N * WIDTH < dst.len() {
        for (vector, src) in vectors.iter_mut().zip(sources) {
            *vector = load(isa, src, start + count * WIDTH);
        }
        for (number, vector) in zip_all::<SIZE, N>(vectors).into_iter().enumerate() {
            store(dst, (count * N + number) * WIDTH, vector);
        }
    }
}
