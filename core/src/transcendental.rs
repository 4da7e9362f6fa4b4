//! Log, pow, tanh, erf, sin and cos, by arithmetic that every backend rounds alike. cl/transcendental.cl
//! repeats it step for step. Nothing here divides or branches, so one text serves an f32 and a vector of them.
//!
//! Each polynomial has the least relative error for its degree on its range.

use crate::exponential::{Fused, LN_2, MOST, split};
use core::ops::Add;

const SIGN: u32 = 1 << 31;
const ONE: u32 = 1f32.to_bits();
/// The bits of the square root of a half.
const ROOT_HALF: u32 = 0x3f35_04f3;
/// From here on, an f32 is whole.
const WHOLE: f32 = (1 << 23) as f32;
/// Below this, the square of a number is lost beside 1.
const TINY: f32 = 1.0 / 4096.0;
/// Three parts of π leave too few digits beyond this.
const WIDEST_ANGLE: f32 = 65536.0;

/// What these functions need besides arithmetic. A comparison with a NaN fails.
pub(crate) trait Real: Fused + Add<Output = Self> {
    /// The bits that are in `mask`, plus `term`.
    fn masked_plus(self, mask: u32, term: u32) -> Self;
    /// The bits, moved to the left if `by` is positive and otherwise to the right.
    fn shifted(self, by: i32) -> Self;
    fn plus_bits(self, other: Self) -> Self;
    fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self;
    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self;

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.masked_plus(!SIGN, 0)
    }

    /// With the other sign where `other` is negative.
    #[inline(always)]
    fn times_sign_of(self, other: Self) -> Self {
        self.plus_bits(other.masked_plus(SIGN, 0))
    }

    /// A NaN stays.
    #[inline(always)]
    fn at_most(self, limit: f32) -> Self {
        self.like(limit).if_below(self, self.like(limit), self)
    }
}

impl Real for f32 {
    fn masked_plus(self, mask: u32, term: u32) -> Self {
        Self::from_bits((self.to_bits() & mask).wrapping_add(term))
    }

    fn shifted(self, by: i32) -> Self {
        Self::from_bits(if by > 0 { self.to_bits() << by } else { self.to_bits() >> -by })
    }

    fn plus_bits(self, other: Self) -> Self {
        self.masked_plus(!0, other.to_bits())
    }

    fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self {
        if self < other { then } else { otherwise }
    }

    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
        if self == other { then } else { otherwise }
    }
}

/// `terms` start with the constant one.
#[inline(always)]
fn polynomial<V: Real, const N: usize>(x: V, terms: [f32; N]) -> V {
    let mut sum = x.like(terms[N - 1]);
    for &term in terms[..N - 1].iter().rev() {
        sum = sum.fused(x, x.like(term));
    }
    sum
}

/// The exponential of a number that is not positive, and whose result is normal.
#[inline(always)]
fn share<V: Real>(x: V) -> V {
    let (excess, rounded) = split(x);
    (excess + x.like(1.0)) * rounded.shifted(23)
}

/// The logarithm of a finite positive number, and what rounding took from that.
#[inline(always)]
fn long_log<V: Real>(x: V) -> (V, V) {
    /// From the cube on.
    const TERMS: [f32; 9] = [
        0.333_333_13,
        -0.250_000_1,
        0.200_020_73,
        -0.166_679_96,
        0.142_203_27,
        -0.124_060_32,
        0.118_835_68,
        -0.116_714_49,
        0.067_509_56,
    ];
    // A subnormal is scaled by its bits, as a device may flush it.
    let (least, half) = (x.like(f32::MIN_POSITIVE), x.like(-0.5));
    let normal = x.if_below(least, x.masked_plus(!0, ONE) - x.like(1.0), x);
    let bias = x.if_below(least, x.like(WHOLE + 253.0), x.like(WHOLE + 127.0));
    let centred = normal.masked_plus(!0, ONE - ROOT_HALF);
    let doublings = centred.shifted(-23).masked_plus(!0, WHOLE.to_bits()) - bias;
    let excess = centred.masked_plus(0x7f_ffff, ROOT_HALF) - x.like(1.0);

    let square = excess * excess;
    let head = square.fused(half, excess);
    let lost =
        excess.fused(excess, x.like(0.0) - square).fused(half, square.fused(half, excess - head));
    let tail =
        (square * excess).fused(polynomial(excess, TERMS), doublings.fused(x.like(LN_2[1]), lost));
    let whole = doublings * x.like(LN_2[0]);
    let sum = whole + head;
    let rest = whole - sum + head + tail;
    (sum + rest, rest - (sum + rest - sum))
}

#[inline(always)]
pub(crate) fn log<V: Real>(x: V) -> V {
    let (zero, infinity) = (x.like(0.0), x.like(f32::INFINITY));
    let otherwise = x.if_equal(zero, x.like(f32::NEG_INFINITY), x.like(f32::NAN));
    zero.if_below(x, x.if_below(infinity, long_log(x).0, x), otherwise)
}

/// 0 where the true magnitude is below the least normal number.
#[inline(always)]
pub(crate) fn pow<V: Real>(x: V, y: V) -> V {
    let (zero, one, infinity, nan) =
        (x.like(0.0), x.like(1.0), x.like(f32::INFINITY), x.like(f32::NAN));
    // Under this limit, every base but 1 still overflows or vanishes.
    let (base, times) = (x.magnitude(), y.magnitude().at_most(512.0 * WHOLE));
    let ((high, low), factor) = (long_log(base), times.times_sign_of(y));
    let product = factor * high;
    let lost = factor.fused(low, factor.fused(high, zero - product));
    let (excess, rounded) = split(product);
    let power = one + (one + excess).fused(lost, excess);
    let scaled = power.plus_bits(rounded.shifted(23).masked_plus(!0, ONE.wrapping_neg()));
    // Bits past those of infinity are a NaN's.
    let scaled =
        product.if_below(x.like(MOST), scaled.if_below(infinity, scaled, infinity), infinity);
    let normal = scaled.if_below(x.like(f32::MIN_POSITIVE), zero, scaled);
    let scaled = product.if_below(x.like(-87.5), zero, normal);

    let (of_zero, of_infinity) =
        (y.if_below(zero, infinity, zero), y.if_below(zero, zero, infinity));
    let magnitude = base.if_equal(zero, of_zero, base.if_below(infinity, scaled, of_infinity));
    // The last bit of this says whether a whole exponent is odd.
    let whole = times.if_below(x.like(WHOLE), times + x.like(WHOLE), times.at_most(2.0 * WHOLE));
    let signed = magnitude.plus_bits(one.times_sign_of(x).if_below(zero, whole.shifted(31), zero));
    let of_fraction = x.if_below(zero, base.if_below(infinity, nan, magnitude), magnitude);
    let result = times.if_below(
        x.like(WHOLE),
        (whole - x.like(WHOLE)).if_equal(times, signed, of_fraction),
        signed,
    );
    let result = x.if_equal(x, y.if_equal(y, result, nan), nan);
    x.if_equal(one, one, y.if_equal(zero, one, result))
}

#[inline(always)]
pub(crate) fn tanh<V: Real>(x: V) -> V {
    const NEAR: [f32; 5] =
        [-0.333_332_84, 0.133_314_86, -0.053_743_172, 0.020_649_709, -0.005_716_203];
    /// Of `exp(-2x)`.
    const FAR: [f32; 7] =
        [1.0, -1.999_995_8, 1.999_721_8, -1.993_684_6, 1.932_24, -1.614_93, 0.806_676_03];
    let size = x.magnitude().at_most(10.0);
    let near = (size * size * size).fused(polynomial(size * size, NEAR), size);
    let far = polynomial(share(size * x.like(-2.0)), FAR);
    size.if_below(x.like(0.625), size.if_below(x.like(TINY), size, near), far).times_sign_of(x)
}

#[inline(always)]
pub(crate) fn erf<V: Real>(x: V) -> V {
    const NEAR: [f32; 7] = [
        0.128_379_17,
        -0.376_126_26,
        0.112_835_79,
        -0.026_853_347,
        0.005_187_162,
        -0.000_799_785_3,
        7.806_903e-5,
    ];
    /// The logarithm of what is left to 1, from `x = 1` on.
    const FAR: [f32; 7] = [
        -1.849_605_6,
        -2.638_963,
        -0.843_167_07,
        -0.041_298,
        0.009_547_205,
        -0.001_582_838_2,
        0.000_127_115_62,
    ];
    let size = x.magnitude().at_most(4.0);
    let near = size.fused(polynomial(size * size, NEAR), size);
    let far = x.like(1.0) - share(polynomial(size - x.like(1.0), FAR));
    let tiny = size * x.like(core::f32::consts::FRAC_2_SQRT_PI);
    size.if_below(x.like(1.0), size.if_below(x.like(TINY), tiny, near), far).times_sign_of(x)
}

/// The sine of `size + lead * π`. It is `tiny` for a tiny angle.
#[inline(always)]
fn wave<V: Real>(size: V, lead: f32, tiny: V) -> V {
    const PI: [f32; 3] = [core::f32::consts::PI, -8.742_278e-8, -3.430_249e-15];
    const TERMS: [f32; 5] =
        [-0.166_666_67, 0.008_333_350_5, -0.000_198_430_85, 2.762_607_7e-6, -2.547_659_2e-8];
    let rounded =
        size.fused(size.like(core::f32::consts::FRAC_1_PI), size.like(lead)) + size.like(WHOLE);
    let (back, mut rest) = (size.like(WHOLE) - rounded + size.like(lead), size);
    for part in PI {
        rest = back.fused(size.like(part), rest);
    }
    let (angle, square) = (rest.magnitude(), rest * rest);
    let height = (square * angle).fused(polynomial(square, TERMS), angle).at_most(1.0);
    let result = size.if_below(
        size.like(TINY),
        tiny,
        height.times_sign_of(rest).plus_bits(rounded.shifted(31)),
    );
    size.like(WIDEST_ANGLE).if_below(size, size.like(f32::NAN), result)
}

#[inline(always)]
pub(crate) fn sin<V: Real>(x: V) -> V {
    wave(x.magnitude(), 0.0, x.magnitude()).times_sign_of(x)
}

#[inline(always)]
pub(crate) fn cos<V: Real>(x: V) -> V {
    wave(x.magnitude(), 0.5, x.like(1.0))
}
