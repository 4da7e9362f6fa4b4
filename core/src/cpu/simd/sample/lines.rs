//! Decodes and blends lines. Each loop goes on past `len` to the end of a register.

use super::arithmetic::{blend_across, blend_down, to_rgb};
use super::registers::{REGISTER, get, put};
use crate::cpu::common::strip::{Picked, STRIP, Sums, TAPS, Weights};
use crate::cpu::simd::base::arch::Isa;
use crate::picture::color::Yuv;
use bytemuck::{cast_slice, cast_slice_mut};

/// The bytes at which registers start, in `len` bytes. A constant `most` spares the checks of bounds.
#[inline(always)]
fn starts(len: usize, most: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(REGISTER).min(most / REGISTER)).map(|number| number * REGISTER)
}

pub(crate) fn decode_yuv(isa: Isa, yuv: Yuv, [a, b, c]: &mut [Picked; 3], len: usize) {
    vectorized!(
        isa,
        for at in starts(len, TAPS) {
            let [red, green, blue] =
                to_rgb(isa, yuv, [get(isa, a, at), get(isa, b, at), get(isa, c, at)]);
            put(a, at, red);
            put(b, at, green);
            put(c, at, blue);
        }
    )
}

pub(crate) fn sum_across(
    isa: Isa,
    channels: &[Picked],
    weights: &Weights,
    sums: &mut [Sums],
    len: usize,
) {
    vectorized!(
        isa,
        for (picked, sums) in channels.iter().zip(sums) {
            for at in starts(2 * len, TAPS) {
                let (coarse, fine) = (
                    get(isa, weights[0].as_flattened(), at),
                    get(isa, weights[1].as_flattened(), at),
                );
                put(
                    cast_slice_mut(sums),
                    at,
                    blend_across(isa, get(isa, picked, at), coarse, fine),
                );
            }
        }
    )
}

pub(crate) fn sum_down(
    isa: Isa,
    lines: [&[Sums; 3]; 2],
    weights: [u16; 2],
    levels: &mut [[u8; STRIP]],
    len: usize,
) {
    vectorized!(
        isa,
        for ((levels, upper), lower) in levels.iter_mut().zip(lines[0]).zip(lines[1]) {
            let (upper, lower) = (cast_slice(upper), cast_slice(lower));
            for at in starts(len, STRIP) {
                let upper = [get(isa, upper, 2 * at), get(isa, upper, 2 * at + REGISTER)];
                let lower = [get(isa, lower, 2 * at), get(isa, lower, 2 * at + REGISTER)];
                put(levels, at, blend_down(isa, [upper, lower], &weights));
            }
        }
    )
}
