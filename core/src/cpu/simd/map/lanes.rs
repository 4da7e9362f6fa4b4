//! Sixteen elements of up to 32 bits, each in a lane of 32.

use crate::cpu::simd::base::arch::{Isa, narrow_f16, read, widen_f16};
use crate::cpu::simd::base::vector::{Block, get};
use crate::{DType, Element};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i8x16, i16x16, i32x16, u16x16, u32x16};

pub(super) const LANES: usize = 16;

#[derive(Clone, Copy)]
pub(crate) enum Lanes {
    Integers(i32x16<Isa>),
    Floats(f32x16<Isa>),
    /// Floats of which none is a NaN.
    Numbers(f32x16<Isa>),
}

impl Lanes {
    #[inline(always)]
    pub fn read<A: Element>(isa: Isa, src: &[u8]) -> Self {
        macro_rules! widened {
            ($vector:expr) => {{
                let (low, high) = $vector.widen();
                low.combine(high)
            }};
        }
        let vector = |number: usize| &src.as_chunks().0[number];
        match A::DTYPE {
            DType::U8 => Self::Integers(widened!(widened!(read(isa, vector(0)))).bitcast()),
            DType::I8 => {
                Self::Integers(widened!(widened!(i8x16::from_bytes(read(isa, vector(0))))))
            }
            DType::U16 => Self::Integers(widened!(u16x16::from_bytes(get(isa, src))).bitcast()),
            DType::I16 => Self::Integers(widened!(i16x16::from_bytes(get(isa, src)))),
            DType::I32 => Self::Integers(get(isa, src)),
            DType::F16 => {
                let low = widen_f16(isa, read(isa, vector(0)));
                Self::Floats(low.combine(widen_f16(isa, read(isa, vector(1)))))
            }
            DType::BF16 => {
                Self::Floats((widened!(u16x16::from_bytes(get(isa, src))) << 16).bitcast())
            }
            _ => Self::Floats(get(isa, src)),
        }
    }

    #[inline(always)]
    pub fn floats(self) -> f32x16<Isa> {
        match self {
            Self::Integers(n) => n.to_float(),
            Self::Floats(x) | Self::Numbers(x) => x,
        }
    }

    /// From what an `A` was read as, to what a `B` is packed from.
    #[inline(always)]
    pub fn cast<A: Element, B: Element>(self) -> Self {
        match self {
            Self::Integers(n) if A::DTYPE == DType::I32 && B::DTYPE == DType::BF16 => sticky(n),
            Self::Integers(n) if const { B::DTYPE.is_float() } => Self::Numbers(n.to_float()),
            Self::Floats(x) if B::DTYPE == DType::I32 => Self::Integers(x.to_int_precise()),
            Self::Floats(x) if const { !B::DTYPE.is_float() } => Self::Integers(clamped::<B>(x)),
            same => same,
        }
    }

    #[inline(always)]
    fn words(self) -> u32x16<Isa> {
        match self {
            Self::Integers(n) => n.bitcast(),
            Self::Floats(x) | Self::Numbers(x) => x.bitcast(),
        }
    }

    /// Rounds floats to `B`, and wraps integers.
    #[inline(always)]
    fn halves<B: Element>(self) -> u16x16<Isa> {
        let bits = self.words();
        let rounded = bits + 0x7fff + (bits >> 16 & 1);
        let upper = match (self, B::DTYPE) {
            (Self::Integers(_), _) => return bits.split().0.narrow(bits.split().1),
            (_, DType::F16) => {
                let (isa, (low, high)) = (bits.simd, self.floats().split());
                return narrow_f16(isa, low).combine(narrow_f16(isa, high)).bitcast();
            }
            (Self::Floats(x), _) => x.is_nan().select(bits | 0x40_0000, rounded),
            _ => rounded,
        };
        // Nothing saturates, but AVX2 narrows so in fewer instructions.
        let (low, high) = (upper.bitcast::<i32x16<Isa>>() >> 16).split();
        low.saturating_narrow(high).bitcast()
    }
}

/// A line of `B` from as many groups as it holds, which are integers or floats as `B` is.
#[inline(always)]
pub(super) fn packed<B: Element>(group: impl Fn(usize) -> Lanes) -> Block {
    match size_of::<B>() {
        4 => group(0).words().to_bytes(),
        2 => group(0).halves::<B>().combine(group(1).halves::<B>()).to_bytes(),
        _ => {
            let low = group(0).halves::<B>().narrow(group(1).halves::<B>());
            low.combine(group(2).halves::<B>().narrow(group(3).halves::<B>()))
        }
    }
}

#[inline(always)]
pub(super) fn nan_as_zero(x: f32x16<Isa>) -> f32x16<Isa> {
    (x.simd_eq(x).to_vector() & x.bitcast::<i32x16<Isa>>()).bitcast()
}

/// Truncated, and limited to the range of `B`, an integer of 8 or 16 bits.
#[inline(always)]
fn clamped<B: Element>(x: f32x16<Isa>) -> i32x16<Isa> {
    let count = 1i64 << (8 * size_of::<B>()).min(16);
    let lowest = if const { B::DTYPE.is_signed() } { -count / 2 } else { 0 };
    nan_as_zero(x).max(lowest as f32).min((lowest + count - 1) as f32).to_int()
}

/// Floats that round to `bf16` as `n` itself would. Where an `f32` might round, the low byte is
/// replaced by one bit that tells whether it was zero.
#[inline(always)]
fn sticky(n: i32x16<Isa>) -> Lanes {
    let coarse = (n | ((n & 0xff) + 0xff)) & !0xff;
    let is_exact = n.simd_lt(1 << 24) & n.simd_gt(-1 << 24);
    Lanes::Numbers(is_exact.select(n, coarse).to_float())
}
