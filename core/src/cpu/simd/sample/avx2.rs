//! The arithmetic of resizing on x86-64: that of `neon.rs`, in each vector of a register by itself.

use crate::cpu::simd::base::arch::{Isa, Register, zip};
use core::arch::x86_64::*;
use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, kernel};

pub(super) type Shorts = i16x16<Isa>;
pub(super) type Words = i32x8<Isa>;

pub(super) const PAIRS_ARE_NEIGHBOURS: bool = true;
pub(super) const TAPS_IN_PIXELS: usize = 3;

kernel!(
    #[inline(always)]
    pub(super) fn weigh_pairs(isa: Avx2, pairs: Register, weights: Register) -> Shorts {
        _mm256_maddubs_epi16(pairs.into(), weights.into()).simd_into(isa)
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn add_high_products(isa: Avx2, sums: [Shorts; 2], weights: &[Shorts; 2]) -> Shorts {
        // If LLVM sees that these are the same all along a loop, it widens every product to 32 bits.
        let weights = core::hint::black_box(weights);
        let high = |at: usize| _mm256_mulhi_epu16(sums[at].into(), weights[at].into());
        _mm256_add_epi16(high(0), high(1)).simd_into(isa)
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn rounded_product(isa: Avx2, a: Shorts, b: Shorts) -> Shorts {
        _mm256_mulhrs_epi16(a.into(), b.into()).simd_into(isa)
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn high_halves(isa: Avx2, a: [Words; 2], b: [Words; 2]) -> Shorts {
        let sum = |at: usize| _mm256_add_epi32(a[at].into(), b[at].into());
        _mm256_blend_epi16::<0xaa>(_mm256_srli_epi32::<16>(sum(0)), sum(1)).simd_into(isa)
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn narrow<const SHIFT: i32>(isa: Avx2, low: Shorts, high: Shorts) -> Register {
        let shifted =
            |lanes: Shorts| _mm256_mulhrs_epi16(lanes.into(), _mm256_set1_epi16(1 << (15 - SHIFT)));
        _mm256_packus_epi16(shifted(low), shifted(high)).simd_into(isa)
    }
);

/// The middle weight is shared out between two pairs, so that each pair's sum fits 15 bits.
#[derive(Clone, Copy)]
pub(super) struct Mixture([Shorts; 2], Shorts);

impl Mixture {
    #[inline(always)]
    pub fn new(isa: Isa, [first, middle, last]: [u8; 3], term: i16) -> Self {
        let pairs = [[first, 128 - first], [last, middle - (128 - first)]];
        Self(
            each!(2, at => Shorts::splat(isa, i16::from_le_bytes(pairs[at]))),
            Shorts::splat(isa, term),
        )
    }
}

kernel!(
    #[inline(always)]
    pub(super) fn mix(isa: Avx2, planes: [Register; 3], mixture: &mut Mixture) -> Register {
        let pairs: [[Register; 2]; 2] =
            each!(2, at => zip(isa, 1, planes[2 * at], planes[1]).into());
        let [low, high] = each!(2, half => {
            let [a, b] = each!(2, at => weigh_pairs(isa, pairs[at][half], mixture.0[at].bitcast()));
            _mm256_srli_epi16::<8>((a + b + mixture.1).into())
        });
        _mm256_packus_epi16(low, high).simd_into(isa)
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn blend_across(isa: Avx2, taps: [Register; 2], weights: Register) -> [Shorts; 2] {
        let zero = Register::splat(isa, 0);
        let [left, right, weights]: [[Register; 2]; 3] =
            each!(3, at => zip(isa, 1, [taps[0], taps[1], weights][at], zero).into());
        each!(2, half => {
            let [left, right, weights]: [Shorts; 3] = [left[half].bitcast(), right[half].bitcast(), weights[half].bitcast()];
            (left << 8) + (right - left) * weights
        })
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn half_difference(isa: Avx2, a: Shorts, b: Shorts) -> Shorts {
        Shorts::simd_from(isa, _mm256_avg_epu16(a.into(), (!b).into())) ^ i16::MIN
    }
);
