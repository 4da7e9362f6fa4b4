//! Casts, quantises and dequantises a line at a time.

use super::cast::{cast, from_bool, to_bool};
use super::choose::map;
use super::lanes::{LANES, Lanes, packed};
use super::singles::Singles;
use crate::cpu::common::cast::Castable;
use crate::cpu::common::number::with_number;
use crate::cpu::common::quantizer::Quantizer;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::mapper::by_lines;
use crate::cpu::simd::base::output::Lines;
use crate::cpu::simd::copy::copy;
use crate::plan::{Conversion, Map};
use crate::{DType, Element, Quant, Storage, bf16, f16};

type Kernel = fn(Isa, &Quantizer, &[u8], &mut Lines, isize);

/// The kernel of a function that makes one line and needs no quantiser.
macro_rules! by_line {
    ($from:ty, $to:ty, $line:expr) => {
        (|isa, _, src, lines, lead| {
            by_lines::<$from, $to>(
                isa,
                src,
                lines,
                lead,
                #[inline(always)]
                move |src| $line(isa, src),
            )
        }) as Kernel
    };
}

pub(crate) fn convert<S: Storage, T: Storage>(
    isa: Isa,
    plan: &Map,
    conversion: Conversion,
    src: &[u8],
    dst: &mut [u8],
) {
    let are_integers = [plan.from, plan.to].iter().all(|&it| !it.is_float() && it != DType::Bool);
    if are_integers && plan.from.size() == plan.to.size() && matches!(conversion, Conversion::Cast)
    {
        return copy(isa, &plan.nest, src, dst);
    }
    let Some(kernel) = kernel::<S, T>(plan.from, plan.to, conversion) else { return };
    let quantizer = &quantizer(conversion, plan.to);
    map(isa, plan, src, dst, &|src, lines, lead| kernel(isa, quantizer, src, lines, lead));
}

/// The same for one row, which fills whole lines of `dst`.
pub(crate) fn convert_row<S: Storage, T: Storage>(
    isa: Isa,
    conversion: Conversion,
    [from, to]: [DType; 2],
    src: &[u8],
    dst: &mut [u8],
) {
    let Some(kernel) = kernel::<S, T>(from, to, conversion) else { return };
    kernel(isa, &quantizer(conversion, to), src, &mut Lines::cached(dst), 0);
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
    match conversion {
        Conversion::Quantize(_) => {
            with_number!(S, from, A => Some(quantize::<A> as Kernel); f16, bf16, f32)
        }
        Conversion::Dequantize(_) => pairs!(dequantize: u8, i8 => [f16, bf16, f32]),
        _ if T::holds(DType::Bool) && to == DType::Bool => {
            with_number!(S, from, A => Some(by_line!(A, u8, to_bool::<A>)))
        }
        _ if S::holds(DType::Bool) && from == DType::Bool => {
            with_number!(T, to, B => Some(by_line!(u8, B, from_bool::<B>)))
        }
        _ => with_number!(S, from, A => with_number!(T, to, B => Some(cast_kernel::<A, B>()))),
    }
}

/// Casts between integers share a kernel wherever the signs make no difference.
fn cast_kernel<A: Castable, B: Castable>() -> Kernel {
    fn kernel<A: Castable, B: Castable>() -> Kernel {
        by_line!(A, B, cast::<A, B>)
    }
    if const { A::DTYPE.is_float() || B::DTYPE.is_float() } {
        kernel::<A, B>()
    } else if const { size_of::<A>() < size_of::<B>() } {
        kernel::<A, B::Bits>()
    } else {
        kernel::<A::Bits, B::Bits>()
    }
}

fn quantize<A: Element>(
    isa: Isa,
    &quantizer: &Quantizer,
    src: &[u8],
    lines: &mut Lines,
    lead: isize,
) {
    by_lines::<A, u8>(
        isa,
        src,
        lines,
        lead,
        #[inline(always)]
        move |src| Singles::load::<A>(isa, src).quantized(&quantizer),
    );
}

fn dequantize<A: Element, B: Element>(
    isa: Isa,
    &Quantizer { quant, .. }: &Quantizer,
    src: &[u8],
    lines: &mut Lines,
    lead: isize,
) {
    let (scale, zero) = (quant.scale(), quant.zero_point() as f32);
    by_lines::<A, B>(
        isa,
        src,
        lines,
        lead,
        #[inline(always)]
        move |src| {
            packed::<B>(
                #[inline(always)]
                |group| {
                    let codes = Lanes::read::<A>(isa, &src[group * LANES * size_of::<A>()..]);
                    Lanes::Numbers((codes.floats() - zero) * scale)
                },
            )
        },
    );
}
