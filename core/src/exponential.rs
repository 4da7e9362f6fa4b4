//! Exp and sigmoid, by arithmetic that every backend rounds alike. cl/arithmetic.cl repeats it.

use core::ops::{Add, Div, Neg};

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

impl Exponential for f32 {
    const LEAST_NORMAL: Self = Self::MIN_POSITIVE;

    #[inline(always)]
    fn exponential(self) -> Self {
        // The least input whose result is normal.
        const LEAST: f32 = -87.33654;
        // Adding this rounds a small number to a whole one, and leaves that in the low bits.
        const ROUNDER: f32 = (3 << 22) as f32;
        // ln 2 in two parts. The first is short, so that its multiples are exact.
        const LN_2: [f32; 2] = [22713.0 / 32768.0, 1.428_606_8e-6];
        const SERIES: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

        let x = self.clamp(LEAST, 89.0);
        let rounded = x * core::f32::consts::LOG2_E + ROUNDER;
        let doublings = rounded - ROUNDER;
        let rest = (x - doublings * LN_2[0]) - doublings * LN_2[1];
        let mut power = 1.0 / 5040.0;
        for term in SERIES {
            power = power * rest + term;
        }
        // In two factors, since 2^128 is no f32.
        let doublings = rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
        let two_to = |n: i32| Self::from_bits((n.wrapping_add(127) as u32) << 23);
        let result = power * two_to(doublings >> 1) * two_to(doublings - (doublings >> 1));
        if self < LEAST { 0.0 } else { result }
    }
}

impl Exponential for f64 {
    const LEAST_NORMAL: Self = Self::MIN_POSITIVE;

    fn exponential(self) -> Self {
        let result = libm::exp(self);
        if result < Self::MIN_POSITIVE { 0.0 } else { result }
    }
}
