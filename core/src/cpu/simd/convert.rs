//! Casts, quantises and dequantises sixteen elements at a time, in lanes of 32 bits.

use super::Unit;
use super::arch::{narrow_f16, read, widen_f16};
use super::map::{by_lines, map};
use super::output::{LINE, Lines};
use super::vector::{read_block, read_pair};
use crate::cpu::convert::{Number, cast as cast_each};
use crate::cpu::number::with_number;
use crate::plan::{Conversion, Map};
use crate::{DType, Element, Quant, Storage, bf16, f16};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i8x16, i16x16, i32x16, u16x16, u32x16};

const LANES: usize = 16;

type Kernel = fn(Unit, Quant, &[u8], Lines, isize);

/// Returns false, with nothing written, if the pair of types has no kernel.
pub(in crate::cpu) fn convert<S: Storage, T: Storage>(
    unit: Unit,
    plan: &Map,
    conversion: Conversion,
    src: &[u8],
    dst: &mut [u8],
) -> bool {
    let Some(kernel) = kernel::<S, T>(plan.from, plan.to, conversion) else { return false };
    let quant = match conversion {
        Conversion::Cast => Quant::IDENTITY,
        Conversion::Quantize(quant) | Conversion::Dequantize(quant) => quant,
    };
    map(unit, plan, src, dst, &|src, lines, lead| kernel(unit, quant, src, lines, lead));
    true
}

fn kernel<S: Storage, T: Storage>(
    from: DType,
    to: DType,
    conversion: Conversion,
) -> Option<Kernel> {
    macro_rules! pairs {
        ($kernel:ident: $($from:ty),* => $to:tt) => {
            with_number!(S, from, A => pairs!($kernel, $to); $($from),*)
        };
        ($kernel:ident, [$($to:ty),*]) => {
            with_number!(T, to, B => Some($kernel::<A, B> as Kernel); $($to),*)
        };
    }
    let is = |a, b| S::holds(a) && T::holds(b) && (from, to) == (a, b);
    match conversion {
        Conversion::Quantize(_) => pairs!(quantize: f16, bf16, f32 => [u8, i8]),
        Conversion::Dequantize(_) => pairs!(dequantize: u8, i8 => [f16, bf16, f32]),
        _ if from == DType::Bool || to == DType::Bool => None,
        _ if is(DType::I64, DType::I32) => Some(resize::<i64, i32>),
        _ if is(DType::I32, DType::I64) => Some(resize::<i32, i64>),
        _ if is(DType::F64, DType::F32) => Some(resize::<f64, f32>),
        _ if is(DType::F32, DType::F64) => Some(resize::<f32, f64>),
        _ => pairs!(cast: u8, i8, u16, i16, i32, f16, bf16, f32
            => [u8, i8, u16, i16, i32, f16, bf16, f32]),
    }
}

fn cast<A: Element, B: Element>(unit: Unit, _: Quant, src: &[u8], lines: Lines, lead: isize) {
    by_lanes::<A, B>(
        unit,
        src,
        lines,
        lead,
        #[inline(always)]
        |lanes| match lanes {
            Lanes::Integers(n) if A::DTYPE == DType::I32 && B::DTYPE == DType::BF16 => sticky(n),
            Lanes::Integers(n) if const { B::DTYPE.is_float() } => Lanes::Floats(n.to_float()),
            Lanes::Floats(x) if B::DTYPE == DType::I32 => Lanes::Integers(x.to_int_precise()),
            Lanes::Floats(x) if const { !B::DTYPE.is_float() } => {
                Lanes::Integers(clamped::<B>(x, 0.0).to_int())
            }
            same => same,
        },
    );
}

fn quantize<A: Element, B: Element>(
    unit: Unit,
    quant: Quant,
    src: &[u8],
    lines: Lines,
    lead: isize,
) {
    // Adding this rounds a small number to even, and leaves it in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let (scale, zero) = (quant.scale(), quant.zero_point());
    by_lanes::<A, B>(
        unit,
        src,
        lines,
        lead,
        #[inline(always)]
        move |lanes| {
            let steps = clamped::<B>(lanes.floats() / scale, zero as f32);
            Lanes::Integers((steps + ROUNDER).bitcast::<i32x16<Unit>>() + zero)
        },
    );
}

fn dequantize<A: Element, B: Element>(
    unit: Unit,
    quant: Quant,
    src: &[u8],
    lines: Lines,
    lead: isize,
) {
    let (scale, zero) = (quant.scale(), quant.zero_point() as f32);
    by_lanes::<A, B>(
        unit,
        src,
        lines,
        lead,
        #[inline(always)]
        move |lanes| Lanes::Floats((lanes.floats() - zero) * scale),
    );
}

/// Between 32 and 64 bits, which the compiler turns into vectors by itself.
fn resize<A: Number, B: Number>(unit: Unit, _: Quant, src: &[u8], lines: Lines, lead: isize) {
    by_lines::<A, B>(
        unit,
        src,
        lines,
        lead,
        #[inline(always)]
        |src| {
            let mut line = [0; LINE];
            cast_each::<A, B>(src, &mut line);
            read_block(unit, &line)
        },
    );
}

/// `change` gives integers or floats, as `B` is.
#[inline(always)]
fn by_lanes<A: Element, B: Element>(
    unit: Unit,
    src: &[u8],
    lines: Lines,
    lead: isize,
    change: impl Fn(Lanes) -> Lanes,
) {
    by_lines::<A, B>(
        unit,
        src,
        lines,
        lead,
        #[inline(always)]
        move |src| {
            macro_rules! group {
                ($number:literal) => {
                    change(Lanes::read::<A>(unit, &src[$number * LANES * size_of::<A>()..]))
                };
            }
            match size_of::<B>() {
                4 => group!(0).words().to_bytes(),
                2 => group!(0).halves::<B>().combine(group!(1).halves::<B>()).to_bytes(),
                _ => {
                    let low = group!(0).halves::<B>().narrow(group!(1).halves::<B>());
                    low.combine(group!(2).halves::<B>().narrow(group!(3).halves::<B>()))
                }
            }
        },
    );
}

#[derive(Clone, Copy)]
enum Lanes {
    Integers(i32x16<Unit>),
    Floats(f32x16<Unit>),
}

impl Lanes {
    #[inline(always)]
    fn read<A: Element>(unit: Unit, src: &[u8]) -> Self {
        macro_rules! widened {
            ($vector:expr) => {{
                let (low, high) = $vector.widen();
                low.combine(high)
            }};
        }
        let vector = |number: usize| &src.as_chunks().0[number];
        match A::DTYPE {
            DType::U8 => Self::Integers(widened!(widened!(read(unit, vector(0)))).bitcast()),
            DType::I8 => {
                Self::Integers(widened!(widened!(i8x16::from_bytes(read(unit, vector(0))))))
            }
            DType::U16 => {
                Self::Integers(widened!(u16x16::from_bytes(read_pair(unit, src))).bitcast())
            }
            DType::I16 => Self::Integers(widened!(i16x16::from_bytes(read_pair(unit, src)))),
            DType::I32 => Self::Integers(read_block(unit, src).bitcast()),
            DType::F16 => {
                let low = widen_f16(unit, read(unit, vector(0)));
                Self::Floats(low.combine(widen_f16(unit, read(unit, vector(1)))))
            }
            DType::BF16 => {
                Self::Floats((widened!(u16x16::from_bytes(read_pair(unit, src))) << 16).bitcast())
            }
            _ => Self::Floats(read_block(unit, src).bitcast()),
        }
    }

    #[inline(always)]
    fn floats(self) -> f32x16<Unit> {
        match self {
            Self::Integers(n) => n.to_float(),
            Self::Floats(x) => x,
        }
    }

    #[inline(always)]
    fn words(self) -> u32x16<Unit> {
        match self {
            Self::Integers(n) => n.bitcast(),
            Self::Floats(x) => x.bitcast(),
        }
    }

    /// Rounds floats to `B`, and wraps integers.
    #[inline(always)]
    fn halves<B: Element>(self) -> u16x16<Unit> {
        let words = match (self, B::DTYPE) {
            (Self::Floats(x), DType::F16) => {
                let (low, high) = x.split();
                return narrow_f16(x.simd, low).combine(narrow_f16(x.simd, high)).bitcast();
            }
            (Self::Floats(x), _) => {
                let bits = self.words();
                let rounded = bits + 0x7fff + (bits >> 16 & 1);
                x.is_nan().select(bits | 0x40_0000, rounded) >> 16
            }
            _ => self.words(),
        };
        let (low, high) = words.split();
        low.narrow(high)
    }
}

/// NaN as 0, and the rest limited so that adding `zero` fits `B`, an integer of 8 or 16 bits.
#[inline(always)]
fn clamped<B: Element>(x: f32x16<Unit>, zero: f32) -> f32x16<Unit> {
    let count = (1u64 << (8 * size_of::<B>())) as f32;
    let lowest = -zero - if const { B::DTYPE.is_signed() } { count / 2.0 } else { 0.0 };
    let numbers = x.simd_eq(x).to_vector() & x.bitcast::<i32x16<Unit>>();
    numbers.bitcast::<f32x16<Unit>>().max(lowest).min(lowest + count - 1.0)
}

/// Floats that round to `bf16` as `n` itself would. Where an `f32` might round, the low byte is
/// replaced by one bit that tells whether it was zero.
#[inline(always)]
fn sticky(n: i32x16<Unit>) -> Lanes {
    let coarse = (n | ((n & 0xff) + 0xff)) & !0xff;
    let is_exact = n.simd_lt(1 << 24) & n.simd_gt(-1 << 24);
    Lanes::Floats(is_exact.select(n, coarse).to_float())
}
