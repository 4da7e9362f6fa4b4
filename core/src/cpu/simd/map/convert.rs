//! Chooses the loop for a conversion.

use super::cast::{cast, from_bool, to_bool};
use super::lines::{by_lines, to_the_end};
use super::quantize::{dequantize, quantize};
use crate::cpu::common::cast::Castable;
use crate::cpu::common::number::with_number;
use crate::cpu::simd::base::arch::Isa;
use crate::element::holds;
use crate::plan::Conversion;
use crate::{DType, Quant, Storage, bf16, f16};

/// Fills whole chunks with elements of the given type.
type Kernel = fn(Isa, Quant, DType, &[u8], &mut [u8]);

/// The kernel of a function that makes one line.
macro_rules! by_line {
    ($from:ty, $to:ty, $line:expr) => {
        (|isa, _, _, src, dst| {
            by_lines::<$from, $to, 1>(
                isa,
                [src],
                dst,
                #[inline(always)]
                move |[src]| $line(isa, src),
            )
        }) as Kernel
    };
}

/// Fills `dst`. Only the types that `S` and `T` hold are compiled in.
pub(crate) fn convert<S: Storage, T: Storage>(
    isa: Isa,
    conversion: Conversion,
    [from, to]: [DType; 2],
    src: &[u8],
    dst: &mut [u8],
) {
    let quant = match conversion {
        Conversion::Cast => Quant::IDENTITY,
        Conversion::Quantize(quant) | Conversion::Dequantize(quant) => quant,
    };
    if let Some(kernel) = kernel::<S, T>(from, to, conversion) {
        to_the_end([from.size(), to.size()], src, dst, &|src, dst| {
            kernel(isa, quant, to, src, dst)
        });
    }
}

fn kernel<S: Storage, T: Storage>(
    from: DType,
    to: DType,
    conversion: Conversion,
) -> Option<Kernel> {
    match conversion {
        Conversion::Quantize(_) => {
            with_number!(S, from, A => Some(quantize::<A> as Kernel); f16, bf16, f32)
        }
        _ if const { holds::<T>(DType::Bool) } && to == DType::Bool => {
            with_number!(S, from, A => Some(by_line!(A, u8, to_bool::<A>)))
        }
        _ if const { holds::<S>(DType::Bool) } && from == DType::Bool => {
            with_number!(T, to, B => Some(by_line!(u8, B, from_bool::<B>)))
        }
        _ => with_number!(S, from, A => with_number!(T, to, B => Some(of_numbers::<A, B>()))),
    }
}

/// Casts between integers share a kernel wherever the signs make no difference.
fn of_numbers<A: Castable, B: Castable>() -> Kernel {
    fn kernel<A: Castable, B: Castable>() -> Kernel {
        by_line!(A, B, cast::<A, B>)
    }
    if const { size_of::<A>() == 1 && B::DTYPE.is_float() && size_of::<B>() <= 4 } {
        dequantize::<A, B>
    } else if const { A::DTYPE.is_float() || B::DTYPE.is_float() } {
        kernel::<A, B>()
    } else if const { size_of::<A>() < size_of::<B>() } {
        kernel::<A, B::Bits>()
    } else {
        kernel::<A::Bits, B::Bits>()
    }
}
