//! The arithmetic of resizing on AArch64.

use crate::cpu::simd::base::arch::{Isa, Register};
use core::arch::aarch64::*;
use fearless_simd::{SimdInto, i16x8, i32x4, kernel};

pub(super) type Shorts = i16x8<Isa>;
pub(super) type Words = i32x4<Isa>;

/// Whether the two bytes of a pair are neighbours, and not in the two halves of a vector.
pub(super) const PAIRS_ARE_NEIGHBOURS: bool = false;

/// Picking and converting a pixel's four taps costs as much as converting so many pixels of a whole line.
pub(super) const TAPS_IN_PIXELS: usize = 7;

kernel!(
    /// The weighted sum of each pair. Weights are below 128.
    #[inline(always)]
    pub(super) fn weigh_pairs(isa: Neon, pairs: Register, weights: Register) -> Shorts {
        let (pairs, weights) = (pairs.into(), weights.into());
        let sums =
            vmlal_high_u8(vmull_u8(vget_low_u8(pairs), vget_low_u8(weights)), pairs, weights);
        vreinterpretq_s16_u16(sums).simd_into(isa)
    }
);

kernel!(
    /// The sum of the high halves of two products, none of whose factors is negative.
    #[inline(always)]
    pub(super) fn add_high_products(isa: Neon, sums: [Shorts; 2], weights: &[Shorts; 2]) -> Shorts {
        let doubled = |at: usize| vqdmulhq_s16(sums[at].into(), weights[at].into());
        vsraq_n_s16::<1>(vshrq_n_s16::<1>(doubled(0)), doubled(1)).simd_into(isa)
    }
);

kernel!(
    /// The product in units of 2^15, rounded.
    #[inline(always)]
    pub(super) fn rounded_product(isa: Neon, a: Shorts, b: Shorts) -> Shorts {
        vqrdmulhq_s16(a.into(), b.into()).simd_into(isa)
    }
);

kernel!(
    /// The high halves of two sums, as pairs.
    #[inline(always)]
    pub(super) fn high_halves(isa: Neon, a: [Words; 2], b: [Words; 2]) -> Shorts {
        vaddhn_high_s32(vaddhn_s32(a[0].into(), b[0].into()), a[1].into(), b[1].into())
            .simd_into(isa)
    }
);

kernel!(
    /// Rounds `SHIFT` bits off, and saturates to bytes: first those of `low`, and then those of `high`.
    #[inline(always)]
    pub(super) fn narrow<const SHIFT: i32>(isa: Neon, low: Shorts, high: Shorts) -> Register {
        vqrshrun_high_n_s16::<SHIFT>(vqrshrun_n_s16::<SHIFT>(low.into()), high.into())
            .simd_into(isa)
    }
);

kernel!(
    /// The high bytes of each plus `term`, in the same order. The sums wrap.
    #[inline(always)]
    pub(super) fn high_bytes(isa: Neon, halves: [Shorts; 2], term: Shorts) -> Register {
        let low = vaddhn_s16(halves[0].into(), term.into());
        vreinterpretq_u8_s8(vaddhn_high_s16(low, halves[1].into(), term.into())).simd_into(isa)
    }
);
