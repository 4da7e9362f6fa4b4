//! Makes the outputs that are frames: Y, U and V from two rows of pixels, or pixels with an alpha.

use super::arithmetic::{Mixture, Shorts, mix, narrow, rounded_product};
use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::simd::base::arch::{Isa, apart, prefetch_onwards, vectors_of};
use crate::cpu::simd::base::shuffles::read_pixels;
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get_apart, put, repeated};
use crate::plan::sample::ToYuv;
use fearless_simd::prelude::*;
use fearless_simd::u64x2;

type Made<'a> = [&'a mut [u8]; 4];

/// Makes both rows of Y and their U and V, which take turns if V has no room, from pixels of `size` bytes.
/// Returns how many columns it did.
pub(crate) fn encode(
    isa: Isa,
    rows: [&[u8]; 2],
    size: usize,
    factors: Option<ToYuv>,
    made: Made,
) -> usize {
    let encode = match (size, factors.is_some(), made[3].is_empty()) {
        (4, _, true) => encode_as::<4, true, true>,
        (4, _, false) => encode_as::<4, true, false>,
        (_, true, true) => encode_as::<3, true, true>,
        (_, true, false) => encode_as::<3, true, false>,
        (_, false, true) => encode_as::<3, false, true>,
        (_, false, false) => encode_as::<3, false, false>,
    };
    encode(isa, rows, factors.unwrap_or_default(), made)
}

fn encode_as<const N: usize, const CONVERTS: bool, const IS_INTERLEAVED: bool>(
    isa: Isa,
    rows: [&[u8]; 2],
    factors: ToYuv,
    [upper, lower, first, second]: Made,
) -> usize {
    let count = rows[0].len() / N / REGISTER;
    vectorized!(isa, {
        let rows = each!(2, row => Grid::dense(rows[row], count, N * REGISTER));
        let (weights, term) =
            (if CONVERTS { factors.y } else { [64; 3] }, i16::from(factors.black) * 256 + 128);
        let mixture = &mut Mixture::new(isa, weights, term);
        let of_chroma =
            each!(2, plane => each!(2, at => Shorts::splat(isa, factors.chroma[plane][at])));
        let in_turn = repeated(isa, [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15]);
        let [mut upper, mut lower] = [upper, lower].map(|row| GridMut::dense(row, count, REGISTER));
        let lens = if IS_INTERLEAVED { [REGISTER, 0] } else { [REGISTER / 2; 2] };
        let mut chroma =
            [GridMut::dense(first, count, lens[0]), GridMut::dense(second, count, lens[1])];
        for number in 0..count {
            let pixels = each!(2, row => {
                prefetch_onwards(isa, rows[row].row(number));
                let planes = read_pixels::<1, N>(isa, rows[row].row(number));
                each!(N, at => apart(planes[at]))
            });
            let lumas = each!(2, row => if CONVERTS {
                mix(isa, each!(3, at => pixels[row][at]), mixture)
            } else {
                pixels[row][0]
            });
            let [first, second, third]: [Shorts; 3] = each!(3, at => (pixels[0][at].pairwise_widening_add() + pixels[1][at].pairwise_widening_add()).bitcast());
            let [u, v] = each!(2, plane => if CONVERTS {
                rounded_product(isa, first - second, of_chroma[plane][0]) + rounded_product(isa, third - second, of_chroma[plane][1]) + 512
            } else {
                [second, third][plane]
            });
            let both = narrow::<2>(isa, u, v);
            put(upper.row(number), lumas[0]);
            put(lower.row(number), lumas[1]);
            if IS_INTERLEAVED {
                put(chroma[0].row(number), both.swizzle_dyn_within_blocks(in_turn));
                continue;
            }
            for (vector, both) in vectors_of(both).into_iter().enumerate() {
                for (plane, rows) in chroma.iter_mut().enumerate() {
                    rows.row(number).as_chunks_mut().0[vector] =
                        both.bitcast::<u64x2<Isa>>()[plane].to_ne_bytes();
                }
            }
        }
    });
    count * REGISTER
}

/// Fills `pixels` of four bytes from `levels` of three.
pub(crate) fn add_alpha(isa: Isa, levels: &[u8], pixels: &mut [u8]) {
    vectorized!(isa, {
        // The last load reads four bytes more than it uses.
        let count = (pixels.len() / 4).saturating_sub(2) / REGISTER;
        let picks = repeated(isa, each!(WIDTH, byte => (byte / 4 * 3 + byte % 4) as u8));
        let (alpha, from) = (
            repeated(isa, each!(WIDTH, byte => if byte % 4 == 3 { 255 } else { 0 })),
            Grid::new(levels, 0, 3 * REGISTER as isize, count, 3 * REGISTER + 4),
        );
        for (number, to) in (0..count).zip(pixels.chunks_exact_mut(4 * REGISTER)) {
            let all = each!(4, at => get_apart(isa, #[inline(always)] |vector| &from.row(number)[3 * (at * REGISTER + vector * WIDTH) / 4..]));
            for (bytes, to) in all.into_iter().zip(to.chunks_exact_mut(REGISTER)) {
                put(to, bytes.swizzle_dyn_within_blocks(picks) | alpha);
            }
        }
        let rest = pixels[count * 4 * REGISTER..].as_chunks_mut().0.iter_mut();
        rest.zip(levels[count * 3 * REGISTER..].as_chunks().0)
            .for_each(|(to, &[a, b, c])| *to = [a, b, c, 255]);
    })
}
