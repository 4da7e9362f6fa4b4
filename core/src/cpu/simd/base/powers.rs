//! Vectors of f32 for `crate::transcendental`, and exp and sigmoid with the bits of `crate::exponential`.

use super::arch::Isa;
use crate::exponential::{Fused, LEAST, MOST, split};
use crate::transcendental::Real;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

pub(crate) type Reals = f32x16<Isa>;

impl Fused for Reals {
    #[inline(always)]
    fn like(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn fused(self, factor: Self, term: Self) -> Self {
        self.mul_add_precise(factor, term)
    }
}

impl Real for Reals {
    #[inline(always)]
    fn masked_plus(self, mask: u32, term: u32) -> Self {
        Self::from_bits((self.to_bits() & mask) + term)
    }

    #[inline(always)]
    fn shifted(self, by: i32) -> Self {
        let (bits, places) = (self.to_bits(), by.unsigned_abs());
        Self::from_bits(if by > 0 { bits << places } else { bits >> places })
    }

    #[inline(always)]
    fn plus_bits(self, other: Self) -> Self {
        Self::from_bits(self.to_bits() + other.to_bits())
    }

    #[inline(always)]
    fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self {
        self.simd_lt(other).select(then, otherwise)
    }

    #[inline(always)]
    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
        self.simd_eq(other).select(then, otherwise)
    }
}

#[inline(always)]
pub(crate) fn exponential(x: Reals) -> Reals {
    let (excess, rounded) = split(x.min(MOST));
    let bits = (excess + 1.0).to_bits() + ((rounded.to_bits() - 127) << 23);
    let power =
        x.simd_lt(LEAST).select(x.like(0.0), Reals::from_bits(bits.min(f32::INFINITY.to_bits())));
    // Only a NaN changes this, on either vector unit.
    power.max(x)
}

/// The same with fewer steps, where `x` is not above 0.
#[inline(always)]
pub(crate) fn small_exponential(x: Reals) -> Reals {
    let (excess, rounded) = split(x);
    let scale = Reals::from_bits(rounded.to_bits() << 23);
    x.simd_lt(LEAST).select(x.like(0.0), scale.fused(excess, scale))
}

#[inline(always)]
pub(crate) fn sigmoid(x: Reals) -> Reals {
    let small = small_exponential(Reals::from_bits(x.to_bits() | 1 << 31));
    x.simd_lt(0.0).select(small, x.like(1.0)) / (small + 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exponential::Exponential;

    #[test]
    fn vectors_have_the_bits_of_the_exponential_and_the_sigmoid() {
        let isa = crate::cpu::simd::detect().expect("the tests need NEON or AVX2");
        let around = |x: f32| x.to_bits() - 20_000..x.to_bits() + 20_000;
        let all = (0..u32::MAX)
            .step_by(20_011)
            .chain(around(LEAST))
            .chain(around(88.72))
            .chain(around(MOST));
        for x in all.map(f32::from_bits).chain([-0.0, f32::INFINITY, f32::NEG_INFINITY]) {
            let is_same = |found: Reals, expected: f32| {
                found[0].to_bits() == expected.to_bits() || found[0].is_nan() && expected.is_nan()
            };
            let lanes = Reals::splat(isa, x);
            assert!(
                is_same(exponential(lanes), x.exponential())
                    && is_same(sigmoid(lanes), x.sigmoid()),
                "{x}"
            );
            assert!(x > 0.0 || is_same(small_exponential(lanes), x.exponential()), "{x}");
        }
    }
}
