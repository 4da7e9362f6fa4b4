//! The two steps of an antialiased filter, on vectors of 16 levels.

use crate::cpu::simd::base::arch::{Unit, read, write};
use crate::cpu::simd::base::vector::{Vector, WIDTH, zip_all};
use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};

pub(crate) fn transpose_square(
    unit: Unit,
    from: &[[u8; WIDTH]; WIDTH],
    to: &mut [[u8; WIDTH]; WIDTH],
) {
    vectorized!(unit, {
        let columns = zip_all::<1, WIDTH>(core::array::from_fn(
            #[inline(always)]
            |line| read(unit, &from[line]),
        ));
        to.iter_mut().zip(columns).for_each(|(bytes, column)| write(bytes, column));
    })
}

/// Sets each of `levels` to what its runs of vectors add up to, by their weights.
pub(crate) fn weigh_each<'a, const RUNS: usize>(
    unit: Unit,
    levels: &mut [[u8; WIDTH]],
    runs: impl Iterator<Item = [(&'a [[u8; WIDTH]], &'a [i32]); RUNS]>,
) {
    vectorized!(
        unit,
        for (levels, runs) in levels.iter_mut().zip(runs) {
            write(levels, weigh(unit, runs));
        }
    )
}

#[inline(always)]
fn weigh<const RUNS: usize>(unit: Unit, runs: [(&[[u8; WIDTH]], &[i32]); RUNS]) -> Vector {
    // A mask and a shift part the four bytes of each word, so no lane ever moves.
    let mut sums = [i32x8::splat(unit, 1 << 21); 2];
    let shifts = [[0, 0, 0, 0, 8, 8, 8, 8], [16, 16, 16, 16, 24, 24, 24, 24]]
        .map(|it| u32x8::load_array(unit, it));
    for (vectors, weights) in runs {
        for (vector, &weight) in vectors.iter().zip(weights) {
            let vector = read(unit, vector);
            let words = u32x8::from_bytes(vector.combine(vector));
            for (sum, shift) in sums.iter_mut().zip(shifts) {
                *sum += ((words >> shift) & 255).bitcast::<i32x8<Unit>>() * weight;
            }
        }
    }
    let mut words = u32x8::splat(unit, 0);
    for (sum, shift) in sums.into_iter().zip(shifts) {
        words |= (sum >> 22).max(0).min(255).bitcast::<u32x8<Unit>>() << shift;
    }
    let (low, high) = words.split();
    (low | high).to_bytes()
}
