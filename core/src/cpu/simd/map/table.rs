//! Looks bytes up in a table of 256.

use super::lines::to_the_end;
use crate::cpu::common::number::load;
use crate::cpu::simd::base::arch::{self, Isa, Register, VECTORS_PER_REGISTER, register_of};
use crate::cpu::simd::base::lanes::Lane;
use crate::cpu::simd::base::vector::{LINE, REGISTER, WIDTH, get, put, repeated};
use fearless_simd::prelude::*;

/// Entries of a byte are found by shuffles.
pub(crate) fn look_up(isa: Isa, table: &[u8; 256], src: &[u8], dst: &mut [u8]) {
    to_the_end([1, 1], src, dst, &|src, dst| {
        vectorized!(isa, {
            let quarters = each!(4, quarter => each!(4, at => repeated(isa, table.as_chunks().0[4 * quarter + at])));
            for (to, from) in dst.chunks_exact_mut(LINE).zip(src.chunks_exact(LINE)) {
                let bytes =
                    each!({ LINE / REGISTER }, at => get::<Register>(isa, &from[at * REGISTER..]));
                for (to, bytes) in to.chunks_exact_mut(REGISTER).zip(bytes) {
                    let [a, b, c, d] = each!(4, quarter => arch::look_up(isa, quarters[quarter], bytes ^ (64 * quarter as u8)));
                    put(to, (a | b) | (c | d));
                }
            }
        })
    })
}

/// Wider ones are loaded into lanes, as a processor holds only so many stores. `dst` has whole chunks.
pub(crate) fn look_up_wide<N: Lane>(isa: Isa, table: &[u8], src: &[u8], dst: &mut [u8]) {
    vectorized!(isa, {
        let (size, table) = (size_of::<N>(), &table[..256 * size_of::<N>()]);
        for (to, from) in dst.chunks_exact_mut(REGISTER).zip(src.chunks_exact(REGISTER / size)) {
            let vectors = each!(VECTORS_PER_REGISTER, half => {
                // Loads are the limit, so a vector's bytes take one.
                let mut word = [0; 8];
                word[..WIDTH / size].copy_from_slice(&from[half * WIDTH / size..][..WIDTH / size]);
                let byte = |lane: usize| usize::from((u64::from_le_bytes(word) >> (8 * lane)) as u8);
                N::Vector::from_fn(isa, #[inline(always)] |lane| load(&table[byte(lane) * size..])).to_bytes()
            });
            put(to, register_of(vectors));
        }
    })
}
