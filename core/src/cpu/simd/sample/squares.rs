//! The two steps of an antialiased filter, on vectors of 16 levels.

use super::arithmetic::Words;
use crate::cpu::simd::base::arch::{
    Isa, Register, VECTORS_PER_REGISTER, register_of, vectors_of, write,
};
use crate::cpu::simd::base::shuffles::{ZERO, transposed};
use crate::cpu::simd::base::vector::{WIDTH, get, get_apart};
use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x16};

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

/// Sets the first of `levels` to what some runs of vectors, `step` apart, add up to by their weights. The
/// runs of each later one start `apart` further on.
pub(crate) fn weigh<const RUNS: usize>(
    isa: Isa,
    levels: &mut [[u8; WIDTH]],
    apart: usize,
    runs: [(&[[u8; WIDTH]], &[i32]); RUNS],
    step: usize,
) {
    const REGISTERS: usize = 4 / VECTORS_PER_REGISTER;
    vectorized!(isa, {
        let pick = |byte: usize| if byte.is_multiple_of(4) { (byte / 4) as u8 } else { ZERO };
        let picks = each!(REGISTERS, at => Register::load_array(isa, core::array::from_fn(|byte| pick(at * Register::LEN + byte))));
        for (number, levels) in levels.iter_mut().enumerate() {
            let mut sums = [Words::splat(isa, 1 << 21); REGISTERS];
            for (vectors, weights) in runs {
                for (tap, &weight) in weights.iter().enumerate() {
                    let bytes = register_of([get(isa, &vectors[number * apart + tap * step]); _]);
                    sums = each!(REGISTERS, at => sums[at] + bytes.swizzle_dyn_within_blocks(picks[at]).bitcast::<Words>() * weight);
                }
            }
            let (low, high) = (i32x16::load_array(
                isa,
                bytemuck::cast(each!(REGISTERS, at => sums[at].to_array())),
            ) >> 22)
                .split();
            let (low, high) = low.saturating_narrow(high).max(0).min(255).split();
            write(levels, u8x16::from_bytes(low.narrow(high).to_bytes()));
        }
    })
}
