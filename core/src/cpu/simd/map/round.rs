//! Rounds a line of floats at a time.

use super::lines::{by_lines, to_the_end};
use crate::cpu::common::rounding::Mode;
use crate::cpu::simd::base::arch::{Isa, narrow_f16, widen_f16};
use crate::cpu::simd::base::vector::{Block, Vector, get, joined, quarters};
use crate::{DType, Element};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, u32x16};

pub(crate) fn round<N: Element, M: Mode>(isa: Isa, src: &[u8], dst: &mut [u8]) {
    to_the_end([size_of::<N>(); 2], src, dst, &|src, dst| {
        by_lines::<N, N, 1>(
            isa,
            [src],
            dst,
            #[inline(always)]
            move |[src]| rounded::<N, M>(get(isa, src)),
        )
    });
}

/// A rounded half-width float fits its own type, so narrowing it is exact.
#[inline(always)]
fn rounded<N: Element, M: Mode>(bytes: Block) -> Block {
    match N::DTYPE {
        DType::F16 => {
            let [a, b, c, d] = quarters(bytes);
            joined([
                rounded_f16::<M>(a),
                rounded_f16::<M>(b),
                rounded_f16::<M>(c),
                rounded_f16::<M>(d),
            ])
        }
        DType::BF16 => {
            let pairs = u32x16::from_bytes(bytes);
            let low = M::lanes(f32x16::from_bits(pairs << 16)).to_bits();
            let high = M::lanes(f32x16::from_bits(pairs & 0xffff_0000)).to_bits();
            (low >> 16 | high).to_bytes()
        }
        DType::F32 => M::lanes(f32x16::from_bytes(bytes)).to_bytes(),
        _ => M::lanes(f64x8::from_bytes(bytes)).to_bytes(),
    }
}

#[inline(always)]
fn rounded_f16<M: Mode>(halves: Vector) -> Vector {
    narrow_f16(halves.simd, M::lanes(widen_f16(halves.simd, halves)))
}
