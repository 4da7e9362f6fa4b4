//! Whole registers from and to bytes.

use crate::cpu::simd::base::arch::{
    Isa, Register, VECTORS_PER_REGISTER, read_register, write_register,
};
use crate::cpu::simd::base::vector::{WIDTH, ZERO};

/// Bytes in a register.
pub(super) const REGISTER: usize = VECTORS_PER_REGISTER * WIDTH;

/// The register at byte `at`.
#[inline(always)]
pub(super) fn get(isa: Isa, bytes: &[u8], at: usize) -> Register {
    let vectors = bytes[at..at + REGISTER].as_chunks().0;
    read_register(isa, core::array::from_fn(|vector| &vectors[vector]))
}

#[inline(always)]
pub(super) fn put(bytes: &mut [u8], at: usize, register: Register) {
    write_register(&mut bytes[at..at + REGISTER].as_chunks_mut().0[0], register);
}

/// A vector of each channel makes three of packed pixels. For each of those, each channel's shuffle.
pub(super) const PIXEL_PICKS: [[[u8; WIDTH]; 3]; 3] = {
    let (mut picks, mut byte) = ([[[ZERO; WIDTH]; 3]; 3], 0);
    while byte < 3 * WIDTH {
        picks[byte / WIDTH][byte % 3][byte % WIDTH] = (byte / 3) as u8;
        byte += 1;
    }
    picks
};
