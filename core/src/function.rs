//! The functions of [`Elementwise`](crate::Elementwise), and their plain definitions.

use crate::DType;
use crate::conversion::Value;
use crate::exponential::Exponential;
use core::cmp::Ordering;
use core::fmt;

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $inputs:literal;)*) => {
        /// What an [`Elementwise`](crate::Elementwise) computes.
        ///
        /// Floats are correctly rounded, except by `Exp` and `Sigmoid`. Integers wrap.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum Function {
            $($(#[$doc])* $variant,)*
        }

        impl Function {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The short name, such as `add`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// How many inputs it takes.
            pub const fn input_count(self) -> usize {
                match self {
                    $(Self::$variant => $inputs,)*
                }
            }
        }
    };
}

functions! {
    /// `a + b`.
    Add = "add", 2;
    /// `a - b`.
    Sub = "sub", 2;
    /// `a * b`.
    Mul = "mul", 2;
    /// `a / b`. Integers truncate, and give 0 where `b` is 0.
    Div = "div", 2;
    /// The remainder with the sign of `b`, as in Python. Integers give 0 where `b` is 0.
    Mod = "mod", 2;
    /// The remainder with the sign of `a`, as in Rust and C. Integers give 0 where `b` is 0.
    Rem = "rem", 2;
    /// The lesser. A NaN wins, and -0 is below +0.
    Min = "min", 2;
    /// The greater. A NaN wins, and -0 is below +0.
    Max = "max", 2;
    /// `-a`.
    Neg = "neg", 1;
    /// The magnitude.
    Abs = "abs", 1;
    /// The square root of a float.
    Sqrt = "sqrt", 1;
    /// `e` to the power of a float.
    Exp = "exp", 1;
    /// `1 / (1 + exp(-a))` of a float.
    Sigmoid = "sigmoid", 1;
    /// `min(max(a, low), high)`.
    Clip = "clip", 3;
    /// `a == b`, as a bool. Every comparison with a NaN is false.
    Equal = "equal", 2;
    /// `a < b`, as a bool.
    Less = "less", 2;
    /// `a <= b`, as a bool.
    LessOrEqual = "less-or-equal", 2;
    /// `a > b`, as a bool.
    Greater = "greater", 2;
    /// `a >= b`, as a bool.
    GreaterOrEqual = "greater-or-equal", 2;
    /// Both, of bools or of each bit of integers.
    And = "and", 2;
    /// Either, of bools or of each bit of integers.
    Or = "or", 2;
    /// Exactly one, of bools or of each bit of integers.
    Xor = "xor", 2;
    /// The opposite, of a bool or of each bit of an integer.
    Not = "not", 1;
    /// From a bool, `a` and `b`: the bits of `a` where it is true, and otherwise those of `b`.
    Where = "where", 3;
    /// -1, 0 or 1. A NaN stays, and both zeros give +0.
    Sign = "sign", 1;
}

use Function::*;

/// The functions that need no arithmetic of their own. Each backend's match names all others, so that a new
/// one does not compile until it is there.
macro_rules! composites {
    () => {
        Clip | Where | Equal | Less | LessOrEqual | Greater | GreaterOrEqual
    };
}
pub(crate) use composites;

impl Function {
    /// For a comparison: whether it holds where `a` is less than, equal to and greater than `b`.
    #[doc(hidden)]
    pub const fn verdicts(self) -> Option<[bool; 3]> {
        match self {
            Equal => Some([false, true, false]),
            Less => Some([true, false, false]),
            LessOrEqual => Some([true, true, false]),
            Greater => Some([false, false, true]),
            GreaterOrEqual => Some([false, true, true]),
            _ => None,
        }
    }

    /// Whether it takes `dtype`, and the types that it takes in words.
    pub(crate) fn takes(self, dtype: DType) -> (bool, &'static str) {
        let is_plain = !dtype.is_quantized();
        match self {
            Where => (true, "any type"),
            Equal => (is_plain, "a type that is not quantised"),
            Sqrt | Exp | Sigmoid => (dtype.is_float(), "f16, bf16, f32 or f64"),
            And | Or | Xor | Not => (is_plain && !dtype.is_float(), "bool or an integer"),
            Add | Sub | Mul | Div | Mod | Rem | Min | Max | Neg | Abs | Sign | Clip | Less
            | LessOrEqual | Greater | GreaterOrEqual => {
                (is_plain && dtype != DType::Bool, "a float or an integer")
            }
        }
    }

    /// The result before it is rounded or wrapped to `dtype`, for all but `Where`. An f64 has over
    /// twice the digits of the narrower floats, so rounding twice gives what rounding once would.
    pub(crate) fn define(self, dtype: DType, [a, b, c]: [Value; 3]) -> Value {
        if self == Clip {
            return Min.define(dtype, [Max.define(dtype, [a, b, b]), c, c]);
        }
        let (order, value) = match (a, b) {
            (Value::Integer(a), Value::Integer(b)) => {
                (Some(a.cmp(&b)), Value::Integer(self.of_integers(dtype, a, b)))
            }
            (a, b) => {
                let (a, b) = (a.to_f64(), b.to_f64());
                (a.partial_cmp(&b), Value::Float(self.of_floats(dtype, a, b)))
            }
        };
        let holds =
            |verdicts: [bool; 3]| order.is_some_and(|order| verdicts[(order as i8 + 1) as usize]);
        self.verdicts().map_or(value, |verdicts| Value::Integer(holds(verdicts).into()))
    }

    fn of_integers(self, dtype: DType, a: i128, b: i128) -> i128 {
        match self {
            Add => a + b,
            Sub => a - b,
            Mul => a.wrapping_mul(b),
            Div | Mod | Rem if b == 0 => 0,
            Div => a / b,
            Mod => (a % b + b) % b,
            Rem => a % b,
            Min => a.min(b),
            Max => a.max(b),
            Neg => -a,
            Abs => a.abs(),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Not if dtype == DType::Bool => 1 - a,
            Not => !a,
            Sign => a.signum(),
            Sqrt | Exp | Sigmoid | composites!() => a,
        }
    }

    fn of_floats(self, dtype: DType, a: f64, b: f64) -> f64 {
        match self {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div => a / b,
            Rem => libm::fmod(a, b),
            Mod => match libm::fmod(a, b) {
                0.0 => 0f64.copysign(b),
                rest if (rest < 0.0) != (b < 0.0) => rest + b,
                rest => rest,
            },
            Min | Max if a.is_nan() || b.is_nan() => f64::NAN,
            Min | Max if (a.total_cmp(&b) == Ordering::Less) != (self == Min) => b,
            Neg => -a,
            Abs => a.abs(),
            Sqrt => libm::sqrt(a),
            Exp if dtype == DType::F64 => a.exponential(),
            Exp => (a as f32).exponential().into(),
            Sigmoid if dtype == DType::F64 => a.sigmoid(),
            Sigmoid => (a as f32).sigmoid().into(),
            Sign if a == 0.0 => 0.0,
            Sign => a.signum(),
            Min | Max | And | Or | Xor | Not | composites!() => a,
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
