//! Turns levels into the output's elements, where that needs no table. Each function returns whether
//! the row was long enough for it.

use super::registers::{PIXEL_PICKS, REGISTER, get};
use crate::cpu::simd::base::arch::{Isa, Register, narrow_f16, read_register, vectors_of, write};
use crate::cpu::simd::base::vector::WIDTH;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

/// Where steps of `width` start, to cover `len`. The last overlaps the one before.
#[inline(always)]
fn starts(len: usize, width: usize) -> impl Iterator<Item = usize> {
    let count = if len < width { 0 } else { len.div_ceil(width) };
    (0..count).map(move |number| (number * width).min(len - width))
}

/// Writes pixels of three bytes, each its level plus `offset`.
pub(crate) fn pack_bytes(isa: Isa, bytes: &mut [u8], rows: [&[u8]; 3], offset: u8) -> bool {
    vectorized!(
        isa,
        for at in starts(rows[0].len(), REGISTER) {
            let levels = [get(isa, rows[0], at), get(isa, rows[1], at), get(isa, rows[2], at)];
            let vectors = bytes[3 * at..][..3 * REGISTER].as_chunks_mut().0;
            for (third, picks) in PIXEL_PICKS.iter().enumerate() {
                let mut packed = Register::splat(isa, 0);
                for (levels, picks) in levels.iter().zip(picks) {
                    packed |= (*levels + offset)
                        .swizzle_dyn_within_blocks(read_register(isa, [picks; _]));
                }
                for (half, vector) in vectors_of(packed).into_iter().enumerate() {
                    write(&mut vectors[3 * half + third], vector);
                }
            }
        }
    );
    rows[0].len() >= REGISTER
}

/// Writes `(level - mean) / deviation` as floats of `SIZE` bytes.
pub(crate) fn normalize<const SIZE: usize>(
    isa: Isa,
    bytes: &mut [u8],
    levels: &[u8],
    [mean, deviation]: [f32; 2],
) -> bool {
    vectorized!(
        isa,
        for at in starts(levels.len(), WIDTH) {
            let vectors = bytes[SIZE * at..][..SIZE * WIDTH].as_chunks_mut().0;
            for (half, levels) in levels[at..at + WIDTH].as_chunks::<8>().0.iter().enumerate() {
                let reals =
                    f32x8::load_array(isa, core::array::from_fn(|lane| levels[lane].into()));
                let reals = (reals - mean) / deviation;
                if SIZE == 2 {
                    write(&mut vectors[half], narrow_f16(isa, reals));
                } else {
                    let (low, high) = reals.split();
                    write(&mut vectors[2 * half], low.to_bytes());
                    write(&mut vectors[2 * half + 1], high.to_bytes());
                }
            }
        }
    );
    levels.len() >= WIDTH
}
