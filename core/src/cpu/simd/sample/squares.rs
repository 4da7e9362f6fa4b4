//! The two steps of an antialiased filter, on vectors of 16 levels.

use crate::cpu::simd::base::arch::{Isa, VECTORS_PER_REGISTER, read, vectors_of, write};
use crate::cpu::simd::base::vector::{Vector, WIDTH, read_transposed};
use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};

/// Sets `columns`, which are whole squares, from the start of `lines`.
pub(crate) fn transpose<const LEN: usize>(
    isa: Isa,
    lines: [&[u8; LEN]; WIDTH],
    columns: &mut [[u8; WIDTH]],
) {
    vectorized!(
        isa,
        for (number, squares) in
            columns.as_chunks_mut::<WIDTH>().0.chunks_mut(VECTORS_PER_REGISTER).enumerate()
        {
            // A register that reaches past the lines takes their last square again.
            let place =
                |square: usize| (number * VECTORS_PER_REGISTER + square).min(LEN / WIDTH - 1);
            let registers = read_transposed::<1, WIDTH>(
                isa,
                #[inline(always)]
                |square, line| &lines[line].as_chunks().0[place(square)],
            );
            for (half, square) in squares.iter_mut().enumerate().take(VECTORS_PER_REGISTER) {
                for (column, register) in square.iter_mut().zip(registers) {
                    write(column, vectors_of(register)[half]);
                }
            }
        }
    )
}

/// Sets each of `levels` to what its runs of vectors add up to, by their weights.
pub(crate) fn weigh_each<'a, const RUNS: usize>(
    isa: Isa,
    levels: &mut [[u8; WIDTH]],
    runs: impl Iterator<Item = [(&'a [[u8; WIDTH]], &'a [i32]); RUNS]>,
) {
    vectorized!(
        isa,
        for (levels, runs) in levels.iter_mut().zip(runs) {
            write(levels, weigh(isa, runs));
        }
    )
}

#[inline(always)]
fn weigh<const RUNS: usize>(isa: Isa, runs: [(&[[u8; WIDTH]], &[i32]); RUNS]) -> Vector {
    // A mask and a shift part the four bytes of each word, so no lane ever moves.
    let mut sums = [i32x8::splat(isa, 1 << 21); 2];
    let shifts = [[0, 0, 0, 0, 8, 8, 8, 8], [16, 16, 16, 16, 24, 24, 24, 24]]
        .map(|it| u32x8::load_array(isa, it));
    for (vectors, weights) in runs {
        for (vector, &weight) in vectors.iter().zip(weights) {
            let vector = read(isa, vector);
            let words = u32x8::from_bytes(vector.combine(vector));
            for (sum, shift) in sums.iter_mut().zip(shifts) {
                *sum += ((words >> shift) & 255).bitcast::<i32x8<Isa>>() * weight;
            }
        }
    }
    let mut words = u32x8::splat(isa, 0);
    for (sum, shift) in sums.into_iter().zip(shifts) {
        words |= (sum >> 22).max(0).min(255).bitcast::<u32x8<Isa>>() << shift;
    }
    let (low, high) = words.split();
    (low | high).to_bytes()
}
