//! Looks bytes up in a table of 256, by shuffles.

use super::lines::to_the_end;
use crate::cpu::simd::base::arch::{self, Isa, Register};
use crate::cpu::simd::base::vector::{LINE, REGISTER, get, put, repeated};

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
