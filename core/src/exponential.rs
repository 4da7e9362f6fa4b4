//! Exp and sigmoid, by arithmetic that every backend rounds alike. cl/arithmetic.cl repeats it.

use core::ops::{Add, Div, Mul, Neg, Sub};

pub(crate) trait Exponential:
    Copy + PartialOrd + From<f32> + Add<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    const LEAST_NORMAL: Self;

    /// 0 where the true value is below the least normal number.
    fn exponential(self) -> Self;

    /// The power is never positive, so nothing overflows.
    #[inline(always)]
    fn sigmoid(self) -> Self {
        let (is_negative, one) = (self < 0.0.into(), Self::from(1.0));
        let small = (if is_negative { self } else { -self }).exponential();
        (if is_negative { small } else { one }) / (one + small)
    }
}

/// The least f32 whose exponential is normal.
pub(crate) const LEAST: f32 = -87.33654;

/// The greatest power that is computed. Its exponential overflows.
pub(crate) const MOST: f32 = 89.0;

/// ln 2 in two parts. The first is short, so that its multiples are exact.
pub(crate) const LN_2: [f32; 2] = [22713.0 / 32768.0, 1.428_606_8e-6];

/// An f32, or a vector of them.
pub(crate) trait Fused: Copy + Sub<Output = Self> + Mul<Output = Self> {
    /// `value` in each lane.
    fn like(self, value: f32) -> Self;
    /// `self * factor + term`, rounded once.
    fn fused(self, factor: Self, term: Self) -> Self;
}

impl Fused for f32 {
    fn like(self, value: f32) -> Self {
        value
    }

    fn fused(self, factor: Self, term: Self) -> Self {
        libm::fmaf(self, factor, term)
    }
}

/// Gives the exponential as `(1 + excess) * 2^n`: the excess, and a number whose low bits are `n + 127`.
#[inline(always)]
pub(crate) fn split<V: Fused>(x: V) -> (V, V) {
    /// Adding this rounds a small number to a whole one.
    const ROUNDER: f32 = ((3 << 22) + 127) as f32;
    /// From the square on, the polynomial with the least relative error up to ln 2 / 2.
    const TERMS: [f32; 5] =
        [0.499_999_94, 0.166_665_21, 0.041_668_39, 0.008_368_717, 0.001_381_459_9];

    let rounded = x.fused(x.like(core::f32::consts::LOG2_E), x.like(ROUNDER));
    let doublings = rounded - x.like(ROUNDER);
    let rest = doublings.fused(x.like(-LN_2[1]), doublings.fused(x.like(-LN_2[0]), x));
    let square = rest * rest;
    let low = rest.fused(x.like(TERMS[1]), x.like(TERMS[0]));
    let high = square.fused(x.like(TERMS[4]), rest.fused(x.like(TERMS[3]), x.like(TERMS[2])));
    (high.fused(square, low).fused(square, rest), rounded)
}

impl Exponential for f32 {
    const LEAST_NORMAL: Self = Self::MIN_POSITIVE;

    fn exponential(self) -> Self {
        if !(LEAST..MOST).contains(&self) {
            return if self < LEAST { 0.0 } else { self * Self::INFINITY };
        }
        // The result is normal or infinite, so scaling is adding to the exponent.
        let (excess, rounded) = split(self);
        let bits = (1.0 + excess).to_bits().wrapping_add(rounded.to_bits().wrapping_sub(127) << 23);
        Self::from_bits(bits.min(Self::INFINITY.to_bits()))
    }
}

/// The mean position of `bins`, weighted by their softmax.
pub(crate) fn soft_arg_max(bins: impl Iterator<Item = f32> + Clone) -> f32 {
    let (peak, mut total, mut weighted) =
        (bins.clone().fold(f32::NEG_INFINITY, f32::max), 0.0, 0.0);
    for (position, bin) in bins.enumerate() {
        let power = (bin - peak).exponential();
        (total, weighted) = (total + power, weighted + power * position as f32);
    }
    weighted / total
}

impl Exponential for f64 {
    const LEAST_NORMAL: Self = Self::MIN_POSITIVE;

    fn exponential(self) -> Self {
        let result = libm::exp(self);
        if result < Self::MIN_POSITIVE { 0.0 } else { result }
    }
}
