//! Applies a function to a tile, in loops that the compiler turns into vectors.

use super::number::with_number;
use crate::exponential::Exponential;
use crate::{DType, Element, Function, Storage};
use bytemuck::{cast_slice, cast_slice_mut};

/// Tiles hold a multiple of this many elements, so that no loop has a tail.
pub(super) const CHUNK: usize = 32;

/// The second values of a stage: one for each element, or one chunk that serves for all.
#[derive(Clone, Copy)]
pub(super) struct Second<'a> {
    pub bytes: &'a [u8],
    pub repeats: bool,
}

impl<'a> Second<'a> {
    #[inline(always)]
    fn chunk<N: Element>(self, number: usize) -> &'a [N; CHUNK] {
        &cast_slice(self.bytes).as_chunks().0[if self.repeats { 0 } else { number }]
    }
}

/// Changes `values`, which are aligned and neither f16 nor bf16. A comparison leaves its bools at
/// their start. Only the types that `S` holds are compiled in.
#[inline(always)]
pub(super) fn call<S: Storage>(
    function: Function,
    dtype: DType,
    values: &mut [u8],
    second: Second,
) {
    match (function.verdicts(), dtype) {
        (_, DType::Bool) => logic(function, values, second),
        (Some(verdicts), _) => with_number!(S, dtype, N => compare::<N>(verdicts, values, second);
            u8, i8, u16, i16, u32, i32, u64, i64, f32, f64),
        _ => with_number!(S, dtype, N => N::call(function, values, second);
            u8, i8, u16, i16, u32, i32, u64, i64, f32, f64),
    }
}

/// Keeps the `values` whose test is not 0, and takes the others from `second`.
#[inline(always)]
pub(super) fn otherwise(size: usize, values: &mut [u8], tests: &[u8], second: Second) {
    #[inline(always)]
    fn of<N: Element>(values: &mut [u8], tests: &[u8], second: Second) {
        let chunks = cast_slice_mut::<_, N>(values).as_chunks_mut::<CHUNK>().0;
        for (number, (chunk, tests)) in
            chunks.iter_mut().zip(tests.as_chunks::<CHUNK>().0).enumerate()
        {
            let (kept, others) = (*chunk, *second.chunk::<N>(number));
            for i in 0..CHUNK {
                chunk[i] = core::hint::select_unpredictable(tests[i] != 0, kept[i], others[i]);
            }
        }
    }
    match size {
        1 => of::<u8>(values, tests, second),
        2 => of::<u16>(values, tests, second),
        4 => of::<u32>(values, tests, second),
        _ => of::<u64>(values, tests, second),
    }
}

#[inline(always)]
fn unary<N: Element>(values: &mut [u8], change: impl Fn(N) -> N) {
    for value in cast_slice_mut(values) {
        *value = change(*value);
    }
}

#[inline(always)]
fn binary<N: Element>(values: &mut [u8], second: Second, combine: impl Fn(N, N) -> N) {
    for (number, chunk) in cast_slice_mut(values).as_chunks_mut::<CHUNK>().0.iter_mut().enumerate()
    {
        let others = *second.chunk::<N>(number);
        for i in 0..CHUNK {
            chunk[i] = combine(chunk[i], others[i]);
        }
    }
}

#[inline(always)]
fn compare<N: Element + PartialOrd>(verdicts: [bool; 3], values: &mut [u8], second: Second) {
    let [less, equal, greater] = verdicts;
    for number in 0..values.len() / size_of::<N>() / CHUNK {
        let a = *Second { bytes: values, repeats: false }.chunk::<N>(number);
        let b = *second.chunk::<N>(number);
        let bools = &mut values[number * CHUNK..][..CHUNK];
        for i in 0..CHUNK {
            bools[i] =
                u8::from(less & (a[i] < b[i]) | equal & (a[i] == b[i]) | greater & (a[i] > b[i]));
        }
    }
}

/// Any byte but 0 is true.
#[inline(always)]
fn logic(function: Function, values: &mut [u8], second: Second) {
    match function {
        Function::Not => unary(values, |a: u8| u8::from(a == 0)),
        Function::And => binary(values, second, |a: u8, b| a.min(b).min(1)),
        Function::Or => binary(values, second, |a: u8, b| (a | b).min(1)),
        Function::Xor => binary(values, second, |a: u8, b| a.min(1) ^ b.min(1)),
        _ => binary(values, second, |a: u8, b| u8::from((a == 0) == (b == 0))),
    }
}

trait Arithmetic {
    fn call(function: Function, values: &mut [u8], second: Second);
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Arithmetic for $type {
            #[inline(always)]
            fn call(function: Function, values: &mut [u8], second: Second) {
                let is_negative = |n: Self| Self::MIN != 0 && n.leading_zeros() == 0;
                let rem = |a: Self, b| a.checked_rem(b).unwrap_or(0);
                match function {
                    Function::Add => binary(values, second, Self::wrapping_add),
                    Function::Sub => binary(values, second, Self::wrapping_sub),
                    Function::Mul => binary(values, second, Self::wrapping_mul),
                    Function::Div => binary(values, second, |a: Self, b| if b == 0 { 0 } else { a.wrapping_div(b) }),
                    Function::Rem => binary(values, second, rem),
                    Function::Mod => binary(values, second, |a, b| match rem(a, b) {
                        rest if rest != 0 && is_negative(rest ^ b) => rest + b,
                        rest => rest,
                    }),
                    Function::Min => binary(values, second, Self::min),
                    Function::Max => binary(values, second, Self::max),
                    Function::Neg => unary(values, Self::wrapping_neg),
                    Function::Abs => unary(values, |a: Self| if is_negative(a) { a.wrapping_neg() } else { a }),
                    Function::And => binary(values, second, |a: Self, b| a & b),
                    Function::Or => binary(values, second, |a: Self, b| a | b),
                    Function::Xor => binary(values, second, |a: Self, b| a ^ b),
                    _ => unary(values, |a: Self| !a),
                }
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty: $fmod:ident, $sqrt:ident;)*) => {$(
        impl Arithmetic for $type {
            #[inline(always)]
            fn call(function: Function, values: &mut [u8], second: Second) {
                // Each choice keeps a NaN that it is given first, and either of two zeros.
                let least = |a: Self, b: Self| (if b < a { b } else { a }).to_bits() | (if a < b { a } else { b }).to_bits();
                match function {
                    Function::Add => binary(values, second, |a: Self, b| a + b),
                    Function::Sub => binary(values, second, |a: Self, b| a - b),
                    Function::Mul => binary(values, second, |a: Self, b| a * b),
                    Function::Div => binary(values, second, |a: Self, b| a / b),
                    Function::Rem => binary(values, second, libm::$fmod),
                    Function::Mod => binary(values, second, |a, b| {
                        let rest = libm::$fmod(a, b);
                        (if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }).copysign(b)
                    }),
                    Function::Min => binary(values, second, |a, b| Self::from_bits(least(a, b))),
                    Function::Max => binary(values, second, |a: Self, b| -Self::from_bits(least(-a, -b))),
                    Function::Neg => unary(values, |a: Self| -a),
                    Function::Abs => unary(values, Self::abs),
                    Function::Sqrt => unary(values, libm::$sqrt),
                    Function::Exp => unary(values, #[inline(always)] |a: Self| a.exponential()),
                    _ => unary(values, #[inline(always)] |a: Self| a.sigmoid()),
                }
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);
floats! {
    f32: fmodf, sqrtf;
    f64: fmod, sqrt;
}
