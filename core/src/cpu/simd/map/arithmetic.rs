//! The functions that are worth a loop in vectors. The compiler makes those of all others.

use super::lines::by_lines;
use crate::cpu::common::number::with_number;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::lanes::{Lane, greatest, least, marks};
use crate::cpu::simd::base::powers::{exponential, sigmoid};
use crate::cpu::simd::base::vector::{Block, LINE, get};
use crate::element::holds;
use crate::function::Function::*;
use crate::transcendental::{cos, erf, log, pow, sin, tanh};
use crate::{DType, Function, Storage};
use fearless_simd::i16x32;
use fearless_simd::prelude::*;

/// Fills `$to` with `$result` of the lines of some operands, whose elements are `$N`.
macro_rules! map {
    ($isa:ident, $N:ty, $operands:expr, $to:ident, |$($name:ident),+| $result:expr) => {
        by_lines::<$N, $N, _>($isa, $operands, $to, #[inline(always)] move |[$($name),+]| {
            $(let $name: <$N as Lane>::Line = get($isa, $name);)+
            $result.to_bytes()
        })
    };
}

/// Fills `to`, which has whole chunks. Returns false, with nothing written, if it has no such loop.
/// Only those of the types that `S` holds are compiled in.
pub(crate) fn call<S: Storage>(
    isa: Isa,
    function: Function,
    dtype: DType,
    [a, b, c]: [&[u8]; 3],
    to: &mut [u8],
) -> bool {
    match (function, dtype) {
        (_, DType::Bool) => return false,
        (_, DType::F32) if const { holds::<S>(DType::F32) } => match function {
            Div => map!(isa, f32, [a, b], to, |a, b| a / b),
            Sqrt => map!(isa, f32, [a], to, |a| a.sqrt()),
            Exp => map!(isa, f32, [a], to, |a| exponential(a)),
            Sigmoid => map!(isa, f32, [a], to, |a| sigmoid(a)),
            Log => map!(isa, f32, [a], to, |a| log(a)),
            Pow => map!(isa, f32, [a, b], to, |a, b| pow(a, b)),
            Tanh => map!(isa, f32, [a], to, |a| tanh(a)),
            Erf => map!(isa, f32, [a], to, |a| erf(a)),
            Sin => map!(isa, f32, [a], to, |a| sin(a)),
            Cos => map!(isa, f32, [a], to, |a| cos(a)),
            _ => return of_any::<f32>(isa, function, [a, b, c], to),
        },
        (Sqrt, DType::F64) if const { holds::<S>(DType::F64) } => {
            map!(isa, f64, [a], to, |a| a.sqrt())
        }
        _ => {
            return with_number!(S, dtype, N => of_any::<N>(isa, function, [a, b, c], to); u8, i8, u16, i16, u32, i32);
        }
    }
    true
}

fn of_any<N: Lane>(isa: Isa, function: Function, [a, b, c]: [&[u8]; 3], to: &mut [u8]) -> bool {
    match function {
        Add => map!(isa, N, [a, b], to, |a, b| a + b),
        Sub => map!(isa, N, [a, b], to, |a, b| a - b),
        Mul => map!(isa, N, [a, b], to, |a, b| a * b),
        Min => map!(isa, N, [a, b], to, |a, b| least(a, b)),
        Max => map!(isa, N, [a, b], to, |a, b| greatest(a, b)),
        Clip => map!(isa, N, [a, b, c], to, |a, b, c| least(greatest(a, b), c)),
        Equal => compare::<N>(
            isa,
            [a, b],
            to,
            #[inline(always)]
            |a, b| a.simd_eq(b),
        ),
        Less | Greater => compare::<N>(
            isa,
            if function == Less { [a, b] } else { [b, a] },
            to,
            #[inline(always)]
            |a, b| a.simd_lt(b),
        ),
        LessOrEqual | GreaterOrEqual => compare::<N>(
            isa,
            if function == LessOrEqual { [a, b] } else { [b, a] },
            to,
            #[inline(always)]
            |a, b| a.simd_le(b),
        ),
        _ => return false,
    }
    true
}

#[inline(always)]
fn compare<N: Lane>(
    isa: Isa,
    operands: [&[u8]; 2],
    to: &mut [u8],
    test: impl Fn(N::Line, N::Line) -> <N::Line as SimdBase<Isa>>::Mask,
) {
    by_lines::<N, u8, 2>(
        isa,
        operands,
        to,
        #[inline(always)]
        move |[a, b]| {
            macro_rules! line {
                ($at:literal) => {
                    marks::<N::Line>(
                        isa,
                        test(get(isa, &a[$at * LINE..]), get(isa, &b[$at * LINE..])),
                    )
                };
            }
            let marks = match size_of::<N>() {
                1 => line!(0),
                2 => halved(line!(0), line!(1)),
                _ => halved(halved(line!(0), line!(1)), halved(line!(2), line!(3))),
            };
            marks & 1
        },
    )
}

/// The same marks in lanes of half the width.
#[inline(always)]
fn halved(low: Block, high: Block) -> Block {
    i16x32::from_bytes(low).relaxed_narrow(i16x32::from_bytes(high)).to_bytes()
}
