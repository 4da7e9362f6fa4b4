//! The two steps of an antialiased filter, on vectors of 16 levels.

use super::arithmetic::{PAIRS_ARE_NEIGHBOURS, Words, high_halves, narrow};
use crate::cpu::common::grid::Grid;
use crate::cpu::simd::base::arch::{Isa, VECTORS_PER_REGISTER, register_of, vectors_of, write};
use crate::cpu::simd::base::shuffles::{transposed, widening};
use crate::cpu::simd::base::vector::{Vector, WIDTH, get, get_apart};
use fearless_simd::prelude::*;
use fearless_simd::u64x2;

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
            let registers = transposed(
                isa,
                each!(WIDTH, line => get_apart(isa, #[inline(always)] |square| &lines[line][place(square) * WIDTH..])),
            );
            for (half, square) in squares.iter_mut().enumerate().take(VECTORS_PER_REGISTER) {
                for (column, register) in square.iter_mut().zip(registers) {
                    write(column, vectors_of(register)[half]);
                }
            }
        }
    )
}

/// Sets each `N` of `levels` to what their `runs` of vectors add up to by their weights. The vectors of a run
/// lie `step` apart, and those of the next of the `N` start `apart` further on.
pub(crate) fn weigh<'a, const N: usize, const RUNS: usize>(
    isa: Isa,
    levels: &mut [[[u8; WIDTH]; N]],
    [step, apart]: [usize; 2],
    runs: impl Fn(usize) -> [(&'a [[u8; WIDTH]], &'a [i32]); RUNS],
) {
    const REGISTERS: usize = 4 / VECTORS_PER_REGISTER;
    vectorized!(isa, {
        let place = |register: usize, half: usize, lane: usize| match PAIRS_ARE_NEIGHBOURS {
            true => 8 * half + 2 * lane + register,
            false => 4 * register + lane,
        };
        let picks = each!(REGISTERS, at => register_of(each!(VECTORS_PER_REGISTER, half => Vector::load_array(isa, widening(|lane| place(at, half, lane))))));
        let zero = Words::splat(isa, 0);
        for (number, levels) in levels.iter_mut().enumerate() {
            let mut sums = [[zero; REGISTERS]; N];
            for (vectors, weights) in runs(number) {
                let taps = each!(N, at => Grid::new(vectors.as_flattened(), at * apart * WIDTH, (step * WIDTH) as isize, weights.len(), WIDTH));
                for (tap, &weight) in weights.iter().enumerate() {
                    sums = each!(N, vector => {
                        let bytes = register_of([get(isa, taps[vector].row(tap)); _]);
                        each!(REGISTERS, at => sums[vector][at] + bytes.swizzle_dyn_within_blocks(picks[at]).bitcast::<Words>() * weight)
                    });
                }
            }
            for (levels, sums) in levels.iter_mut().zip(sums) {
                // Dropping 16 bits and then rounding off 6 is rounding off 22.
                let [low, high] = each!(2, half => high_halves(isa, sums.as_chunks().0[half / VECTORS_PER_REGISTER], [zero; 2]));
                let vectors = vectors_of(narrow::<6>(isa, low, high));
                let [low, high] = each!(2, half => vectors[half / (2 / VECTORS_PER_REGISTER)].bitcast::<u64x2<Isa>>()[half]);
                write(levels, u64x2::load_array(isa, [low, high]).to_bytes());
            }
        }
    })
}
