//! As many f32 values as half of the registers hold, and what a pass can do to them there.

use super::lanes::{LANES, Lanes, nan_as_zero, packed};
use crate::cpu::common::quantizer::Quantizer;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::vector::{Block, write_block};
use crate::plan::Rounding;
use crate::{Element, Function, Quant};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i8x32, i32x16, mask32x16};

type Group = f32x16<Isa>;

/// Adding this rounds a small number to even, and leaves it in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

#[derive(Clone, Copy)]
pub(crate) struct Singles([Group; 4]);

/// Evaluates `$result` for each of the four groups. An array's `map` is not always inlined.
macro_rules! each {
    ($group:ident => $result:expr) => {
        each!($group => $result; 0, 1, 2, 3)
    };
    ($group:ident => $result:expr; $($number:literal),*) => {
        [$({
            let $group: usize = $number;
            $result
        }),*]
    };
}

impl Singles {
    pub const LEN: usize = 4 * LANES;

    #[inline(always)]
    pub fn zero(isa: Isa) -> Self {
        Self([Group::splat(isa, 0.0); 4])
    }

    /// Casts from a type of up to 32 bits, other than u32 and bool.
    #[inline(always)]
    pub fn load<A: Element>(isa: Isa, src: &[u8]) -> Self {
        let src = &src[..Self::LEN * size_of::<A>()];
        Self(each!(i => Lanes::read::<A>(isa, &src[i * LANES * size_of::<A>()..]).floats()))
    }

    /// Casts to such a type.
    #[inline(always)]
    pub fn store<B: Element>(self, dst: &mut [u8]) -> Self {
        let lines = &mut dst.as_chunks_mut::<LINE>().0[..size_of::<B>()];
        each!(line => if line < size_of::<B>() {
            let block = packed::<B>(
                #[inline(always)]
                |i| Lanes::Floats(self.0[line * 4 / size_of::<B>() + i]).cast::<f32, B>(),
            );
            write_block(&mut lines[line], block);
        });
        self
    }

    /// One of the four basic operations, min or max.
    #[inline(always)]
    pub fn combine(self, function: Function, seconds: &[u8]) -> Self {
        let (a, seconds) = (self.0, &seconds[..Self::LEN * size_of::<f32>()]);
        macro_rules! by {
            ($a:ident, $b:ident => $result:expr) => {{
                let b = Self::load::<f32>(a[0].simd, seconds).0;
                Self(each!(i => {
                    let ($a, $b) = (a[i], b[i]);
                    $result
                }))
            }};
        }
        match function {
            Function::Add => by!(a, b => a + b),
            Function::Sub => by!(a, b => a - b),
            Function::Mul => by!(a, b => a * b),
            Function::Div => by!(a, b => a / b),
            Function::Min => by!(a, b => least(a, b)),
            _ => by!(a, b => -least(-a, -b)),
        }
    }

    #[inline(always)]
    pub fn round(self, rounding: Rounding) -> Self {
        Self(match rounding {
            Rounding::Floor => each!(i => self.0[i].floor()),
            Rounding::Ceil => each!(i => self.0[i].ceil()),
            Rounding::Round => each!(i => self.0[i].round_ties_even()),
            Rounding::Trunc => each!(i => self.0[i].trunc()),
        })
    }

    #[inline(always)]
    pub fn dequantize(self, quant: Quant) -> Self {
        Self(each!(i => (self.0[i] - quant.zero_point() as f32) * quant.scale()))
    }

    #[inline(always)]
    pub fn quantize(self, quantizer: &Quantizer, dst: &mut [u8]) {
        write_block(&mut dst.as_chunks_mut().0[0], self.quantized(quantizer));
    }

    #[inline(always)]
    pub(super) fn quantized(self, &Quantizer { quant, factors, is_signed }: &Quantizer) -> Block {
        // Unsigned results are 128 lower until the end, so that one way of saturating serves both.
        let bias = if is_signed { 0 } else { 128 };
        let base = ROUNDER.to_bits() as i32 + bias - quant.zero_point();
        let (low, mut is_sure) = narrowed(base, self.0[0], self.0[1], factors);
        let (high, is_rest_sure) = narrowed(base, self.0[2], self.0[3], factors);
        is_sure &= is_rest_sure;
        let mut steps = low.combine(high);
        if !is_sure.all_true() {
            core::hint::cold_path();
            let [a, b, c, d] =
                each!(i => nan_as_zero(self.0[i] / quant.scale()).max(-512.0).min(512.0));
            steps = narrowed(base, a, b, [1.0; 2]).0.combine(narrowed(base, c, d, [1.0; 2]).0);
        }
        steps.to_bytes() ^ bias as u8
    }
}

/// The bits of `x * factors[0] + ROUNDER`, less `base`, saturated to bytes, and the lanes in which
/// the other factor gives the same. A product too large for the rounder either saturates or differs.
#[inline(always)]
fn narrowed(base: i32, a: Group, b: Group, factors: [f32; 2]) -> (i8x32<Isa>, mask32x16<Isa>) {
    let [(a, is_a_sure), (b, is_b_sure)] = each!(i => {
        let x = [a, b][i];
        let low = x.mul_add_precise(factors[0], ROUNDER);
        let (first, second) = (low.bitcast::<i32x16<Isa>>() - base).split();
        (first.saturating_narrow(second), low.simd_eq(x.mul_add_precise(factors[1], ROUNDER)))
    }; 0, 1);
    (a.saturating_narrow(b), is_a_sure & is_b_sure)
}

/// Each choice keeps a NaN that it is given first, and either of two zeros.
#[inline(always)]
fn least(a: Group, b: Group) -> Group {
    Group::from_bits(b.simd_lt(a).select(b, a).to_bits() | a.simd_lt(b).select(a, b).to_bits())
}
