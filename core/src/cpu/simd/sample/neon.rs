//! The arithmetic of resizing on AArch64.

use crate::cpu::simd::base::arch::{Isa, Register, apart};
use core::arch::aarch64::*;
use fearless_simd::prelude::*;
use fearless_simd::{i16x8, i32x4, kernel, u16x8};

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

/// Weights whose sum is at most 256, and a term of 16 bits.
#[derive(Clone, Copy)]
pub(super) struct Mixture([Register; 3], Shorts);

impl Mixture {
    #[inline(always)]
    pub fn new(isa: Isa, weights: [u8; 3], term: i16) -> Self {
        Self(each!(3, at => Register::splat(isa, weights[at])), Shorts::splat(isa, term))
    }
}

kernel!(
    /// The high byte of each weighted sum.
    #[inline(always)]
    pub(super) fn mix(isa: Neon, planes: [Register; 3], mixture: &mut Mixture) -> Register {
        // If the compiler sees that these stay the same, it moves high halves down before each product.
        mixture.0 = each!(3, at => apart(mixture.0[at]));
        let ([a, b, c], [x, y, z]) =
            (planes.map(uint8x16_t::from), mixture.0.map(uint8x16_t::from));
        let low = vmlal_u8(
            vmlal_u8(vmull_u8(vget_low_u8(a), vget_low_u8(x)), vget_low_u8(b), vget_low_u8(y)),
            vget_low_u8(c),
            vget_low_u8(z),
        );
        let high = vmlal_high_u8(vmlal_high_u8(vmull_high_u8(a, x), b, y), c, z);
        let term = vreinterpretq_u16_s16(mixture.1.into());
        vaddhn_high_u16(vaddhn_u16(held(isa, low), term), held(isa, high), term).simd_into(isa)
    }
);

/// Keeps the compiler from reordering a sum into more instructions.
#[inline(always)]
fn held(isa: Isa, sums: uint16x8_t) -> uint16x8_t {
    apart(u16x8::simd_from(isa, sums).to_bytes()).bitcast::<u16x8<Isa>>().into()
}

kernel!(
    /// `left` and `right` in 256ths of a level, where `weights` are the right ones'. The halves are those of `narrow`.
    #[inline(always)]
    pub(super) fn blend_across(isa: Neon, taps: [Register; 2], weights: Register) -> [Shorts; 2] {
        let ([left, right], weights) = (taps.map(uint8x16_t::from), uint8x16_t::from(weights));
        let low = held(
            isa,
            vmlal_u8(vshll_n_u8::<8>(vget_low_u8(left)), vget_low_u8(right), vget_low_u8(weights)),
        );
        let high = held(isa, vmlal_high_u8(vshll_high_n_u8::<8>(left), right, weights));
        let sums = [
            vmlsl_u8(low, vget_low_u8(left), vget_low_u8(weights)),
            vmlsl_high_u8(high, left, weights),
        ];
        sums.map(|it| vreinterpretq_s16_u16(it).simd_into(isa))
    }
);

kernel!(
    /// Half the difference of two numbers with no sign, rounded down.
    #[inline(always)]
    pub(super) fn half_difference(isa: Neon, a: Shorts, b: Shorts) -> Shorts {
        let (a, b) = (vreinterpretq_u16_s16(a.into()), vreinterpretq_u16_s16(b.into()));
        vreinterpretq_s16_u16(vhsubq_u16(a, b)).simd_into(isa)
    }
);
