//! Between real numbers and codes of 8 bits, with no division, which takes many times as long as a product.

use super::lanes::{LANES, Lanes, nan_as_zero, packed};
use super::lines::{by_lines, to_the_end};
use crate::cpu::simd::base::arch::{
    Isa, SATURATES, VECTORS_PER_REGISTER, look_up, register_of, vectors_of,
};
use crate::cpu::simd::base::powers::Reals;
use crate::cpu::simd::base::vector::{Vector, get, joined, repeated};
use crate::exponential::Fused;
use crate::{DType, Element, Quant, f16};
use fearless_simd::prelude::*;
use fearless_simd::{i8x32, i32x16, mask32x16};

/// Adding this rounds a small number to even, and leaves it in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// A value's products with two factors lie either side of its quotient by the scale. Where both
/// round to one whole number, so does the quotient.
pub(super) fn quantize<A: Element>(isa: Isa, quant: Quant, to: DType, src: &[u8], dst: &mut [u8]) {
    // The reciprocal, the factor and the quotient are each off by up to half of EPSILON.
    let reciprocal = Some(1.0 / quant.scale()).filter(|it| (1e-30..1e30).contains(it));
    let factors = [-2.0, 2.0].map(|by| reciprocal.unwrap_or(f32::NAN) * (1.0 + by * f32::EPSILON));
    // Unsigned results are 128 lower until the end, so that one way of saturating serves both.
    let bias = if to.is_signed() { 0 } else { 128 };
    let base = ROUNDER.to_bits() as i32 + bias - quant.zero_point();
    by_lines::<A, u8, 1>(
        isa,
        [src],
        dst,
        #[inline(always)]
        move |[src]| {
            macro_rules! reals {
                ($at:expr) => {
                    Lanes::read::<A>(isa, &src[$at * LANES * size_of::<A>()..]).floats()
                };
            }
            let (low, is_low_sure) = narrowed(base, [reals!(0), reals!(1)], factors);
            let (high, is_high_sure) = narrowed(base, [reals!(2), reals!(3)], factors);
            let mut steps = low.combine(high);
            if !(is_low_sure & is_high_sure).all_true() {
                core::hint::cold_path();
                let [a, b, c, d] =
                    each!(4, at => nan_as_zero(reals!(at) / quant.scale()).max(-512.0).min(512.0));
                steps =
                    narrowed(base, [a, b], [1.0; 2]).0.combine(narrowed(base, [c, d], [1.0; 2]).0);
            }
            steps.to_bytes() ^ bias as u8
        },
    )
}

/// The bits of `x * factors[0] + ROUNDER`, less `base`, saturated to bytes, and the lanes in which
/// the other factor gives the same. A product too large for the rounder either saturates or differs.
#[inline(always)]
fn narrowed(base: i32, reals: [Reals; 2], factors: [f32; 2]) -> (i8x32<Isa>, mask32x16<Isa>) {
    let [(a, is_a_sure), (b, is_b_sure)] = each!(2, at => {
        let low = reals[at].mul_add_precise(factors[0], ROUNDER);
        let (first, second) = (low.bitcast::<i32x16<Isa>>() - base).split();
        (first.saturating_narrow(second), low.simd_eq(reals[at].mul_add_precise(factors[1], ROUNDER)))
    });
    (a.saturating_narrow(b), is_a_sure & is_b_sure)
}

pub(super) fn dequantize<A: Element, B: Element>(
    isa: Isa,
    quant: Quant,
    _: DType,
    src: &[u8],
    dst: &mut [u8],
) {
    let (scale, zero) = (quant.scale(), quant.zero_point());
    from_codes::<A, B>(
        isa,
        src,
        dst,
        zero,
        #[inline(always)]
        move |steps| steps * scale,
    );
}

/// Writes `(level - mean) / deviation` as floats of `size` bytes, by a product that one step corrects.
/// That is nearly always the quotient, which the caller makes sure of on all 256.
pub(crate) fn normalize(
    isa: Isa,
    size: usize,
    [mean, deviation]: [f32; 2],
    levels: &[u8],
    dst: &mut [u8],
) {
    fn into<B: Element>(
        isa: Isa,
        [mean, deviation, reciprocal]: [f32; 3],
        levels: &[u8],
        dst: &mut [u8],
    ) {
        from_codes::<u8, B>(
            isa,
            levels,
            dst,
            0,
            #[inline(always)]
            move |levels| {
                let centred = levels - mean;
                let near = centred * reciprocal;
                near.fused(near.like(-deviation), centred).fused(near.like(reciprocal), near)
            },
        );
    }
    let (by, run) =
        ([mean, deviation, 1.0 / deviation], if size == 2 { into::<f16> } else { into::<f32> });
    to_the_end([1, size], levels, dst, &|levels, dst| run(isa, by, levels, dst));
}

/// Fills `dst` with what `change` makes of each code less `zero`.
#[inline(always)]
fn from_codes<A: Element, B: Element>(
    isa: Isa,
    src: &[u8],
    dst: &mut [u8],
    zero: i32,
    change: impl Fn(Reals) -> Reals,
) {
    by_lines::<A, B, 1>(
        isa,
        [src],
        dst,
        #[inline(always)]
        move |[src]| {
            packed::<B>(
                #[inline(always)]
                |group| Lanes::Numbers(change(steps::<A>(isa, &src[group * LANES..], zero))),
            )
        },
    )
}

#[inline(always)]
pub(super) fn steps<A: Element>(isa: Isa, codes: &[u8], zero: i32) -> Reals {
    if !SATURATES {
        return Lanes::read::<A>(isa, codes).floats() - zero as f32;
    }
    // NEON is slow to widen and to convert. One shuffle puts a code in the low bits of 2^23.
    let bias = if A::DTYPE.is_signed() { 128 } else { 0 };
    let codes = register_of([get::<Vector>(isa, codes) ^ bias; VECTORS_PER_REGISTER]);
    let table = [codes, repeated(isa, [0x4b; _])];
    let quarters = each!(4, quarter => {
        let picks = core::array::from_fn(|byte| [(4 * quarter + byte / 4) as u8, 0xff, 0xff, 16][byte % 4]);
        vectors_of(look_up(isa, table, repeated(isa, picks)))[0]
    });
    Reals::from_bytes(joined(quarters)) - ((1 << 23) + i32::from(bias) + zero) as f32
}
