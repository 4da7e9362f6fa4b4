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

/// Adding this rounds a small number to a whole one, and leaves that in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// Gives each exponential as a number near 1, and one whose low 22 bits say how often to double that.
/// `V` is an f32 or a vector of them.
#[inline(always)]
pub(crate) fn split<V, const N: usize>(all: [V; N]) -> ([V; N], [V; N])
where
    V: Copy + Sub<Output = V> + Mul<Output = V>,
    V: Add<f32, Output = V> + Sub<f32, Output = V> + Mul<f32, Output = V>,
{
    // ln 2 in two parts. The first is short, so that its multiples are exact.
    const LN_2: [f32; 2] = [22713.0 / 32768.0, 1.428_606_8e-6];
    const SERIES: [f32; 6] = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

    let (mut rests, mut rounded, mut powers) = (all, all, all);
    for at in 0..N {
        rounded[at] = all[at] * core::f32::consts::LOG2_E + ROUNDER;
        let doublings = rounded[at] - ROUNDER;
        rests[at] = (all[at] - doublings * LN_2[0]) - doublings * LN_2[1];
        powers[at] = rests[at] * (1.0 / 5040.0) + 1.0 / 720.0;
    }
    // Vectors that take each step together keep the multipliers busy. Given the number of steps, the
    // compiler would finish one vector before it starts the next.
    for &term in if N > 1 { core::hint::black_box(&SERIES[..]) } else { &SERIES } {
        for at in 0..N {
            powers[at] = powers[at] * rests[at] + term;
        }
    }
    (powers, rounded)
}

impl Exponential for f32 {
    const LEAST_NORMAL: Self = Self::MIN_POSITIVE;

    #[inline(always)]
    fn exponential(self) -> Self {
        let ([power], [rounded]) = split([self.clamp(LEAST, 89.0)]);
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
