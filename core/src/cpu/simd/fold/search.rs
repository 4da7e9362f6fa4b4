//! Passes over a cache line at once if nothing in it is wanted. Each loop takes the whole lines of a row.

use crate::cpu::simd::base::arch::{Isa, any, bits_of};
use crate::cpu::simd::base::lanes::{Lane, marks};
use crate::cpu::simd::base::vector::{Block, LINE, get};
use fearless_simd::prelude::*;

/// Visits each place whose key is not below `bar`. `visit` gives the bar from then on, or `None` to end.
/// Returns how many places it is done with.
#[inline(always)]
pub(crate) fn reaching<K: Lane>(
    isa: Isa,
    row: &[u8],
    flip: K,
    bar: K,
    mut visit: impl FnMut(usize) -> Option<K>,
) -> usize {
    vectorized!(isa, {
        let (flip, mut bar, size) =
            (K::Line::splat(isa, flip).to_bytes(), K::Line::splat(isa, bar), size_of::<K>());
        let lines = row.as_chunks::<LINE>().0;
        for (number, line) in lines.iter().enumerate() {
            let marks = !marks::<K::Line>(
                isa,
                K::Line::from_bytes(get::<Block>(isa, line) ^ flip).simd_lt(bar),
            );
            if any(isa, marks) {
                let mut bits = bits_of(isa, marks) & (u64::MAX / ((1 << size) - 1));
                while bits != 0 {
                    let Some(next) = visit((number * LINE + bits.trailing_zeros() as usize) / size)
                    else {
                        return row.len() / size;
                    };
                    (bar, bits) = (K::Line::splat(isa, next), bits & (bits - 1));
                }
            }
        }
        size_of_val(lines) / size
    })
}

/// Sets a bit for each byte that is not `zero`. Returns how many bytes it is done with.
pub(crate) fn mark(isa: Isa, row: &[u8], zero: u8, bits: &mut [u8]) -> usize {
    vectorized!(isa, {
        let lines = row.as_chunks::<LINE>().0;
        for (word, line) in bits.as_chunks_mut().0.iter_mut().zip(lines) {
            *word = (!bits_of(isa, marks::<Block>(isa, get::<Block>(isa, line).simd_eq(zero))))
                .to_le_bytes();
        }
        size_of_val(lines)
    })
}
