//! Casts, quantises and dequantises a line at a time.

use super::choose::map;
use super::lanes::{LANES, Lanes, packed};
use super::singles::Singles;
use crate::cpu::common::cast::{Number, cast as cast_each};
use crate::cpu::common::number::with_number;
use crate::cpu::common::quantizer::Quantizer;
use crate::cpu::simd::base::arch::Unit;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::mapper::by_lines;
use crate::cpu::simd::base::output::Lines;
use crate::cpu::simd::base::vector::read_block;
use crate::plan::{Conversion, Map};
use crate::{DType, Element, Quant, Storage, bf16, f16};

type Kernel = fn(Unit, &Quantizer, &[u8], &mut Lines, isize);

/// Returns false, with nothing written, if the pair of types has no kernel.
pub(crate) fn convert<S: Storage, T: Storage>(
    unit: Unit,
    plan: &Map,
    conversion: Conversion,
    src: &[u8],
    dst: &mut [u8],
) -> bool {
    let Some(kernel) = kernel::<S, T>(plan.from, plan.to, conversion) else { return false };
    let quantizer = &quantizer(conversion, plan.to);
    map(unit, plan, src, dst, &|src, lines, lead| kernel(unit, quantizer, src, lines, lead));
    true
}

/// The same for one row, which fills whole lines of `dst`.
pub(crate) fn convert_row<S: Storage, T: Storage>(
    unit: Unit,
    conversion: Conversion,
    [from, to]: [DType; 2],
    src: &[u8],
    dst: &mut [u8],
) -> bool {
    let Some(kernel) = kernel::<S, T>(from, to, conversion) else { return false };
    kernel(unit, &quantizer(conversion, to), src, &mut Lines::cached(dst), 0);
    true
}

#[inline(always)]
fn quantizer(conversion: Conversion, to: DType) -> Quantizer {
    match conversion {
        Conversion::Cast => Quantizer::new(Quant::IDENTITY, to),
        Conversion::Quantize(quant) | Conversion::Dequantize(quant) => Quantizer::new(quant, to),
    }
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
        Conversion::Quantize(_) => {
            with_number!(S, from, A => Some(quantize::<A> as Kernel); f16, bf16, f32)
        }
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

fn cast<A: Element, B: Element>(
    unit: Unit,
    _: &Quantizer,
    src: &[u8],
    lines: &mut Lines,
    lead: isize,
) {
    by_lanes::<A, B>(
        unit,
        src,
        lines,
        lead,
        #[inline(always)]
        |lanes| lanes.cast::<A, B>(),
    );
}

fn quantize<A: Element>(
    unit: Unit,
    &quantizer: &Quantizer,
    src: &[u8],
    lines: &mut Lines,
    lead: isize,
) {
    by_lines::<A, u8>(
        unit,
        src,
        lines,
        lead,
        #[inline(always)]
        move |src| Singles::load::<A>(unit, src).quantized(&quantizer),
    );
}

fn dequantize<A: Element, B: Element>(
    unit: Unit,
    &Quantizer { quant, .. }: &Quantizer,
    src: &[u8],
    lines: &mut Lines,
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
fn resize<A: Number, B: Number>(
    unit: Unit,
    _: &Quantizer,
    src: &[u8],
    lines: &mut Lines,
    lead: isize,
) {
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
    lines: &mut Lines,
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
            packed::<B>(
                #[inline(always)]
                |group| change(Lanes::read::<A>(unit, &src[group * LANES * size_of::<A>()..])),
            )
        },
    );
}
