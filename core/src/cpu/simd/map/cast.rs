//! Makes one line of any type from any other.

use super::lanes::{LANES, Lanes, packed};
use crate::cpu::common::cast::{Castable, before_narrowing, each};
use crate::cpu::simd::base::arch::{Isa, SATURATES, read, widen_f16};
use crate::cpu::simd::base::vector::{Block, LINE, WIDTH};
use crate::{DType, Element};
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i32x16, u32x16, u64x8};

const fn fits_a_lane(dtype: DType) -> bool {
    dtype.size() <= 4 && !matches!(dtype, DType::U32)
}

const fn is_half(dtype: DType) -> bool {
    dtype.is_float() && dtype.size() == 2
}

/// Where no lanes are named, the compiler makes the vectors. It cannot for floats of 16 bits.
#[inline(always)]
pub(super) fn cast<A: Castable, B: Castable>(isa: Isa, src: &[u8]) -> Block {
    let group = |number: usize| &src[number * LANES * size_of::<A>()..];
    if const { !A::DTYPE.is_float() && !B::DTYPE.is_float() } {
        line_of(isa, src, A::to::<B>)
    } else if const { SATURATES && fits_a_lane(A::DTYPE) && A::DTYPE.is_float() && size_of::<B>() == 1 }
    {
        let reals = each!(4, number => Lanes::read::<A>(isa, group(number)).floats());
        macro_rules! narrowed {
            ($whole:ident) => {{
                let [a, b, c, d] = each!(4, number => {
                    let (low, high) = reals[number].to_int_precise::<$whole<Isa>>().split();
                    low.saturating_narrow(high)
                });
                a.saturating_narrow(b).combine(c.saturating_narrow(d)).to_bytes()
            }};
        }
        if B::DTYPE.is_signed() { narrowed!(i32x16) } else { narrowed!(u32x16) }
    } else if const { fits_a_lane(A::DTYPE) && fits_a_lane(B::DTYPE) } {
        packed::<B>(
            #[inline(always)]
            |number| Lanes::read::<A>(isa, group(number)).cast::<A, B>(),
        )
    } else if const { is_half(B::DTYPE) } {
        packed::<B>(
            #[inline(always)]
            |number| Lanes::Floats(line_of(isa, group(number), before_narrowing::<A, B>).bitcast()),
        )
    } else if const { is_half(A::DTYPE) } {
        let mut singles = [[0.0; WIDTH / 2]; 2];
        for (singles, halves) in singles.iter_mut().zip(src.as_chunks::<WIDTH>().0) {
            if A::DTYPE == DType::F16 {
                widen_f16(isa, read(isa, halves)).store_array(singles);
            } else {
                each(halves, bytemuck::bytes_of_mut(singles), |bits: u16| u32::from(bits) << 16);
            }
        }
        from_floats::<f32, B>(isa, bytemuck::bytes_of(&singles))
    } else if const { A::DTYPE.is_float() } {
        from_floats::<A, B>(isa, src)
    } else {
        line_of(isa, src, A::to::<B>)
    }
}

#[inline(always)]
pub(super) fn from_bool<B: Castable>(isa: Isa, src: &[u8]) -> Block {
    let one: B::Bits = match B::DTYPE {
        DType::F16 => crate::f16::ONE.to_bits().to(),
        DType::BF16 => crate::bf16::ONE.to_bits().to(),
        _ => bytemuck::cast(1u8.to::<B>()),
    };
    line_of(isa, src, |byte: u8| if byte == 0 { 0u8.to() } else { one })
}

#[inline(always)]
pub(super) fn to_bool<A: Castable>(isa: Isa, src: &[u8]) -> Block {
    // A float's sign says nothing.
    let mask = const { u64::MAX >> (64 - 8 * size_of::<A>() + A::DTYPE.is_float() as usize) };
    line_of(isa, src, |bits: A::Bits| u8::from(bits.to::<u64>() & mask != 0))
}

#[inline(always)]
fn line_of<A: Element, B: Element>(isa: Isa, src: &[u8], change: impl Fn(A) -> B) -> Block {
    let mut line = [0; LINE];
    each(&src[..LINE / size_of::<B>() * size_of::<A>()], &mut line, change);
    Block::load_array(isa, line)
}

/// From f32 or f64.
#[inline(always)]
fn from_floats<A: Castable, B: Castable>(isa: Isa, src: &[u8]) -> Block {
    if const { B::DTYPE.is_float() || SATURATES && size_of::<B>() >= 4 } {
        return line_of(isa, src, A::to::<B>);
    }
    let mut line = [0; LINE];
    for (to, from) in
        line.chunks_exact_mut(8 * size_of::<B>()).zip(src.chunks_exact(8 * size_of::<A>()))
    {
        let whole = saturated::<B>(line_of(isa, from, A::to::<f64>).bitcast());
        each(bytemuck::bytes_of(&whole.to_array()), to, u64::to::<B>);
    }
    Block::load_array(isa, line)
}

/// The integers that a cast to `B` gives, by operations that every vector unit has.
#[inline(always)]
fn saturated<B: Castable>(values: f64x8<Isa>) -> u64x8<Isa> {
    /// Adding this rounds a number of up to 51 bits, and leaves it in the low bits.
    const SHIFTER: f64 = (3u64 << 51) as f64;
    const WORD: f64 = (1u64 << 32) as f64;
    let (least, most): (f64, f64) = (f64::MIN.to::<B>().to(), f64::MAX.to::<B>().to());
    let numbers = values.simd_eq(values).select(values, f64x8::splat(values.simd, 0.0));
    let whole = numbers.max(least).min(most).trunc();
    if size_of::<B>() <= 4 {
        return (whole + SHIFTER).to_bits();
    }
    let high = whole * (1.0 / WORD) + SHIFTER;
    let low = whole - (high - SHIFTER) * WORD + SHIFTER;
    let sum = (high.to_bits() << 32) + (low.to_bits() - SHIFTER.to_bits());
    // `most` was rounded up to a power of two, which is one too many.
    sum + whole.simd_eq(most).to_vector().bitcast::<u64x8<Isa>>()
}
