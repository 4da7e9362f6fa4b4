//! Applies a function to a block, in loops that the compiler turns into vectors.

use crate::cpu::common::number::{load, store, with_number};
use crate::exponential::Exponential;
use crate::function::Function::*;
use crate::function::{composites, transcendentals};
use crate::{DType, Element, Function, Storage};

/// The operands, and the place of the results, which sets the length.
struct Block<'a> {
    from: [&'a [u8]; 3],
    to: &'a mut [u8],
}

/// `dtype` is neither f16 nor bf16. Only the types that `S` holds are compiled in.
#[inline(always)]
pub(super) fn call<S: Storage>(function: Function, dtype: DType, from: [&[u8]; 3], to: &mut [u8]) {
    let block = Block { from, to };
    match (function.verdicts(), dtype) {
        (_, DType::Bool) => logic(function, block),
        (Some(verdicts), _) => with_number!(S, dtype, N => compare::<N>(verdicts, block);
            u8, i8, u16, i16, u32, i32, u64, i64, f32, f64),
        _ => with_number!(S, dtype, N => N::call(function, block);
            u8, i8, u16, i16, u32, i32, u64, i64, f32, f64),
    }
}

/// Fills `to` from `kept` where the test is not 0, and elsewhere from `others`.
#[inline(always)]
pub(super) fn otherwise(size: usize, kept: &[u8], others: &[u8], tests: &[u8], to: &mut [u8]) {
    // By index, as nested zips are not always inlined, and then make no vectors.
    macro_rules! choose {
        ($bits:ty) => {{
            let (kept, others, to) =
                (kept.as_chunks().0, others.as_chunks().0, to.as_chunks_mut().0);
            let len = to.len().min(tests.len()).min(kept.len()).min(others.len());
            let (kept, others, tests, to) =
                (&kept[..len], &others[..len], &tests[..len], &mut to[..len]);
            for at in 0..len {
                let (kept, other) =
                    (<$bits>::from_ne_bytes(kept[at]), <$bits>::from_ne_bytes(others[at]));
                to[at] =
                    core::hint::select_unpredictable(tests[at] != 0, kept, other).to_ne_bytes();
            }
        }};
    }
    match size {
        1 => choose!(u8),
        2 => choose!(u16),
        4 => choose!(u32),
        _ => choose!(u64),
    }
}

#[inline(always)]
fn unary<N: Element>(Block { from, to }: Block, change: impl Fn(N) -> N) {
    binary(
        Block { from: [from[0]; 3], to },
        #[inline(always)]
        |a, _| change(a),
    );
}

#[inline(always)]
fn binary<N: Element, R: Element>(
    Block { from: [a, b, _], to }: Block,
    combine: impl Fn(N, N) -> R,
) {
    ternary(
        Block { from: [a, b, b], to },
        #[inline(always)]
        |a, b, _| combine(a, b),
    );
}

#[inline(always)]
fn ternary<N: Element, R: Element>(
    Block { from: [a, b, c], to }: Block,
    combine: impl Fn(N, N, N) -> R,
) {
    let pairs = a.chunks_exact(size_of::<N>()).zip(b.chunks_exact(size_of::<N>()));
    for (((a, b), c), to) in
        pairs.zip(c.chunks_exact(size_of::<N>())).zip(to.chunks_exact_mut(size_of::<R>()))
    {
        store(to, combine(load(a), load(b), load(c)));
    }
}

#[inline(always)]
fn compare<N: Element + PartialOrd>([less, equal, greater]: [bool; 3], block: Block) {
    binary(block, |a: N, b| u8::from(less & (a < b) | equal & (a == b) | greater & (a > b)));
}

/// Any byte but 0 is true.
#[inline(always)]
fn logic(function: Function, block: Block) {
    match function {
        Not => unary(block, |a: u8| u8::from(a == 0)),
        And => binary(block, |a: u8, b| a.min(b).min(1)),
        Or => binary(block, |a: u8, b| (a | b).min(1)),
        Xor => binary(block, |a: u8, b| a.min(1) ^ b.min(1)),
        _ => binary(block, |a: u8, b| u8::from((a == 0) == (b == 0))),
    }
}

trait Arithmetic {
    fn call(function: Function, block: Block);
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Arithmetic for $type {
            #[inline(always)]
            fn call(function: Function, block: Block) {
                let is_negative = |n: Self| Self::MIN != 0 && n.leading_zeros() == 0;
                let rem = |a: Self, b| a.checked_rem(b).unwrap_or(0);
                #[allow(unreachable_patterns, reason = "a step may be a whole clip")]
                match function {
                    Add => binary(block, Self::wrapping_add),
                    Sub => binary(block, Self::wrapping_sub),
                    Mul => binary(block, Self::wrapping_mul),
                    Div => binary(block, |a: Self, b| if b == 0 { 0 } else { a.wrapping_div(b) }),
                    Rem => binary(block, rem),
                    Mod => binary(block, |a: Self, b| match rem(a, b) {
                        rest if rest != 0 && is_negative(rest ^ b) => rest + b,
                        rest => rest,
                    }),
                    Min => binary(block, Self::min),
                    Max => binary(block, Self::max),
                    Clip => ternary(block, |a: Self, low, high| a.max(low).min(high)),
                    Neg => unary(block, Self::wrapping_neg),
                    Abs => unary(block, |a: Self| if is_negative(a) { a.wrapping_neg() } else { a }),
                    And => binary(block, |a: Self, b| a & b),
                    Or => binary(block, |a: Self, b| a | b),
                    Xor => binary(block, |a: Self, b| a ^ b),
                    Not => unary(block, |a: Self| !a),
                    Sign => unary(block, |a: Self| if is_negative(a) { !0 } else { a.min(1) }),
                    Sqrt | Exp | Sigmoid | transcendentals!() | composites!() => {}
                }
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty: $fmod:ident, $sqrt:ident, $transcendental:ident;)*) => {$(
        impl Arithmetic for $type {
            #[inline(always)]
            fn call(function: Function, block: Block) {
                // Each choice keeps a NaN that it is given first, and either of two zeros.
                let least = |a: Self, b: Self| (if b < a { b } else { a }).to_bits() | (if a < b { a } else { b }).to_bits();
                let greatest = |a: Self, b: Self| -Self::from_bits(least(-a, -b));
                #[allow(unreachable_patterns, reason = "a step may be a whole clip")]
                match function {
                    Add => binary(block, |a: Self, b| a + b),
                    Sub => binary(block, |a: Self, b| a - b),
                    Mul => binary(block, |a: Self, b| a * b),
                    Div => binary(block, |a: Self, b| a / b),
                    Rem => binary(block, libm::$fmod),
                    Mod => binary(block, |a: Self, b| {
                        let rest = libm::$fmod(a, b);
                        (if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }).copysign(b)
                    }),
                    Min => binary(block, |a, b| Self::from_bits(least(a, b))),
                    Max => binary(block, greatest),
                    Clip => ternary(block, |a, low, high| Self::from_bits(least(greatest(a, low), high))),
                    Neg => unary(block, |a: Self| -a),
                    Abs => unary(block, Self::abs),
                    Sqrt => unary(block, libm::$sqrt),
                    Exp => unary(block, Self::exponential),
                    Sigmoid => unary(block, Self::sigmoid),
                    Pow => binary(block, |a, b| function.$transcendental(a, b)),
                    Log | Tanh | Erf | Sin | Cos => unary(block, |a| function.$transcendental(a, a)),
                    Sign => unary(block, |a: Self| if a == 0.0 { 0.0 } else { a.signum() }),
                    And | Or | Xor | Not | composites!() => {}
                }
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);
floats! {
    f32: fmodf, sqrtf, of_singles;
    f64: fmod, sqrt, of_doubles;
}
