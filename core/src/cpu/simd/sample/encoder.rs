//! Makes the outputs that are frames: Y, U and V from two rows of pixels, or pixels with an alpha.

use super::arithmetic::{Shorts, high_bytes, narrow, rounded_product};
use super::converter::products;
use crate::cpu::common::grid::Grid;
use crate::cpu::common::picture::STRIP;
use crate::cpu::simd::base::arch::{Isa, Register, prefetch_onwards, vectors_of};
use crate::cpu::simd::base::shuffles::{read_pixels, write_pixels};
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, put, repeated};
use crate::plan::sample::ToYuv;
use fearless_simd::prelude::*;
use fearless_simd::u64x2;

type Made<'a> = [&'a mut [u8; STRIP]; 3];

/// Makes both rows of Y and their chroma, from pixels of `size` bytes. Returns how many columns it did.
pub(crate) fn encode(
    isa: Isa,
    rows: [&[u8]; 2],
    size: usize,
    factors: Option<ToYuv>,
    is_interleaved: bool,
    made: Made,
) -> usize {
    let encode = match (size, factors.is_some(), is_interleaved) {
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
    [upper, lower, chroma]: Made,
) -> usize {
    let count = (rows[0].len() / N).min(STRIP) / REGISTER;
    vectorized!(isa, {
        let rows = each!(2, row => Grid::dense(rows[row], count, N * REGISTER));
        let (shares, term) = (
            each!(3, at => Register::splat(isa, factors.y[at])),
            i16::from(factors.black) * 256 + 128,
        );
        let of_chroma =
            each!(2, plane => each!(2, at => Shorts::splat(isa, factors.chroma[plane][at])));
        let in_turn = repeated(isa, [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15]);
        for number in 0..count {
            let pixels = each!(2, row => {
                prefetch_onwards(isa, rows[row].row(number));
                read_pixels::<1, N>(isa, rows[row].row(number))
            });
            let lumas = each!(2, row => if CONVERTS {
                let parts = each!(3, at => products(isa, pixels[row][at], shares[at]));
                high_bytes(isa, each!(2, half => parts[0][half] + parts[1][half] + parts[2][half]), Shorts::splat(isa, term))
            } else {
                pixels[row][0]
            });
            let [first, second, third]: [Shorts; 3] = each!(3, at => (pixels[0][at].pairwise_widening_add() + pixels[1][at].pairwise_widening_add()).bitcast());
            let [u, v] = each!(2, plane => if CONVERTS {
                rounded_product(isa, first - second, of_chroma[plane][0]) + rounded_product(isa, third - second, of_chroma[plane][1]) + 512
            } else {
                [second, third][plane]
            });
            let (both, at) = (narrow::<2>(isa, u, v), number * REGISTER);
            put(&mut upper[at..], lumas[0]);
            put(&mut lower[at..], lumas[1]);
            if IS_INTERLEAVED {
                put(&mut chroma[at..], both.swizzle_dyn_within_blocks(in_turn));
                continue;
            }
            for (vector, both) in vectors_of(both).into_iter().enumerate() {
                for plane in 0..2 {
                    let bytes = both.bitcast::<u64x2<Isa>>()[plane].to_ne_bytes();
                    chroma[(plane * STRIP + at + vector * WIDTH) / 2..][..8]
                        .copy_from_slice(&bytes);
                }
            }
        }
    });
    count * REGISTER
}

/// Fills `pixels` of four bytes from `levels` of three.
pub(crate) fn add_alpha(isa: Isa, levels: &[u8], pixels: &mut [u8]) {
    vectorized!(isa, {
        let (whole, rest) = pixels.as_chunks_mut::<{ 4 * REGISTER }>();
        for (to, from) in whole.iter_mut().zip(levels.as_chunks::<{ 3 * REGISTER }>().0) {
            let [a, b, c] = read_pixels::<1, 3>(isa, from);
            write_pixels::<1, 4>(isa, to, [a, b, c, Register::splat(isa, 255)]);
        }
        for (to, &[a, b, c]) in rest
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(levels[whole.len() * 3 * REGISTER..].as_chunks().0)
        {
            *to = [a, b, c, 255];
        }
    })
}
