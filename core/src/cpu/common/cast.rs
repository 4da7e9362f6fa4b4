//! Casts one element at a time, in loops that the compiler can put in vectors.

use super::number::{load, store};
use crate::{DType, Element, bf16, f16};

/// An f32 that rounds to `B`, a float of 16 bits, as `value` itself would.
#[inline(always)]
pub(crate) fn before_narrowing<A: Castable, B: Castable>(value: A) -> f32 {
    /// An f32 holds every integer up to this, and an f16 overflows long before.
    const LIMIT: i32 = 1 << f32::MANTISSA_DIGITS;
    match (A::Wide::DTYPE, B::DTYPE) {
        (DType::I64, DType::F16) => {
            value.to::<i64>().clamp(-i64::from(LIMIT), LIMIT.into()) as i32 as f32
        }
        (DType::U64, DType::F16) => value.to::<u64>().min(LIMIT as u64) as i32 as f32,
        _ => value.rounded_to_odd(),
    }
}

#[inline(always)]
pub(crate) fn cast<A: Castable, B: Castable>(src: &[u8], dst: &mut [u8]) {
    each(src, dst, A::to::<B>);
}

#[inline(always)]
pub(crate) fn each<A: Element, B: Element>(src: &[u8], dst: &mut [u8], change: impl Fn(A) -> B) {
    for (to, from) in dst.chunks_exact_mut(size_of::<B>()).zip(src.chunks_exact(size_of::<A>())) {
        store(to, change(load(from)));
    }
}

pub(crate) trait Castable: Element + PartialEq {
    /// One of the four types below, which holds every value of this one.
    type Wide: Castable;

    /// The unsigned integer of the same size.
    type Bits: Castable;

    fn of_i64(wide: i64) -> Self;
    fn of_u64(wide: u64) -> Self;
    fn of_f32(wide: f32) -> Self;
    fn of_f64(wide: f64) -> Self;
    fn to<N: Castable>(self) -> N;

    /// An f32 that rounds to 16 bits as the value itself would: the bits that it drops are replaced
    /// by one that tells whether any was set.
    #[inline(always)]
    fn rounded_to_odd(self) -> f32 {
        /// The same for the bits that an f64 might not hold.
        macro_rules! sticky {
            ($n:expr, $is_exact:expr) => {
                (if $is_exact { $n } else { ($n | (($n & 0x7ff) + 0x7ff)) & !0x7ff }) as f64
            };
        }
        let exact = match Self::Wide::DTYPE {
            DType::F32 => return self.to(),
            _ if size_of::<Self>() < 8 => self.to(),
            DType::U64 => sticky!(self.to::<u64>(), self.to::<u64>() >> 53 == 0),
            DType::I64 => sticky!(self.to::<i64>(), self.to::<i64>().unsigned_abs() >> 53 == 0),
            _ => self.to(),
        };
        // Twelve bits are two more than an f16 has, and few enough for any f32 that is not lost in a bf16.
        const DROPPED: u64 = (1 << (f64::MANTISSA_DIGITS - 1 - 12)) - 1;
        let bits = exact.to_bits();
        f64::from_bits((bits | ((bits & DROPPED) + DROPPED)) & !DROPPED) as f32
    }
}

/// Rust's `as` follows the rules of a cast.
macro_rules! primitives {
    ($($($type:ty: $bits:ty),+ => $wide:ty, $of_wide:ident;)*) => {$($(
        impl Castable for $type {
            type Wide = $wide;
            type Bits = $bits;

            #[inline(always)]
            fn of_i64(wide: i64) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn of_u64(wide: u64) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn of_f32(wide: f32) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn of_f64(wide: f64) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn to<N: Castable>(self) -> N {
                N::$of_wide(self as $wide)
            }
        }
    )+)*};
}

primitives! {
    u8: u8, i8: u8, u16: u16, i16: u16, u32: u32, i32: u32, i64: u64 => i64, of_i64;
    u64: u64 => u64, of_u64;
    f32: u32 => f32, of_f32;
    f64: u64 => f64, of_f64;
}

macro_rules! halves {
    ($($type:ty),*) => {$(
        impl Castable for $type {
            type Wide = f32;
            type Bits = u16;

            #[inline]
            fn of_i64(wide: i64) -> Self {
                Self::from_f32(before_narrowing::<_, Self>(wide))
            }
            #[inline]
            fn of_u64(wide: u64) -> Self {
                Self::from_f32(before_narrowing::<_, Self>(wide))
            }
            #[inline]
            fn of_f32(wide: f32) -> Self {
                Self::from_f32(wide)
            }
            #[inline]
            fn of_f64(wide: f64) -> Self {
                Self::from_f32(before_narrowing::<_, Self>(wide))
            }
            #[inline]
            fn to<N: Castable>(self) -> N {
                N::of_f32(self.to_f32())
            }
        }
    )*};
}

halves!(f16, bf16);
