//! The functions of [`Elementwise`](crate::Elementwise), and their plain definitions.

use crate::DType;
use crate::conversion::Value;
use crate::exponential::Exponential;
use crate::transcendental::{cos, erf, log, pow, sin, tanh};
use core::cmp::Ordering;

named! {
    /// What an [`Elementwise`](crate::Elementwise) computes.
    ///
    /// Floats are correctly rounded, except by `Exp`, `Sigmoid` and those from `Log` on. Integers wrap.
    pub enum Function {
        /// `a + b`.
        Add = "add",
        /// `a - b`.
        Sub = "sub",
        /// `a * b`.
        Mul = "mul",
        /// `a / b`. Integers truncate, and give 0 where `b` is 0.
        Div = "div",
        /// The remainder with the sign of `b`, as in Python. Integers give 0 where `b` is 0.
        Mod = "mod",
        /// The remainder with the sign of `a`, as in Rust and C. Integers give 0 where `b` is 0.
        Rem = "rem",
        /// The lesser. A NaN wins, and -0 is below +0.
        Min = "min",
        /// The greater. A NaN wins, and -0 is below +0.
        Max = "max",
        /// `-a`.
        Neg = "neg",
        /// The magnitude.
        Abs = "abs",
        /// The square root of a float.
        Sqrt = "sqrt",
        /// `e` to the power of a float.
        Exp = "exp",
        /// `1 / (1 + exp(-a))` of a float.
        Sigmoid = "sigmoid",
        /// `min(max(a, low), high)`.
        Clip = "clip",
        /// `a == b`, as a bool. Every comparison with a NaN is false.
        Equal = "equal",
        /// `a < b`, as a bool.
        Less = "less",
        /// `a <= b`, as a bool.
        LessOrEqual = "less-or-equal",
        /// `a > b`, as a bool.
        Greater = "greater",
        /// `a >= b`, as a bool.
        GreaterOrEqual = "greater-or-equal",
        /// Both, of bools or of each bit of integers.
        And = "and",
        /// Either, of bools or of each bit of integers.
        Or = "or",
        /// Exactly one, of bools or of each bit of integers.
        Xor = "xor",
        /// The opposite, of a bool or of each bit of an integer.
        Not = "not",
        /// From a bool, `a` and `b`: the bits of `a` where it is true, and otherwise those of `b`.
        Where = "where",
        /// -1, 0 or 1. A NaN stays, and both zeros give +0.
        Sign = "sign",
        /// The natural logarithm of a float.
        Log = "log",
        /// A float to the power of another.
        Pow = "pow",
        /// The hyperbolic tangent of a float.
        Tanh = "tanh",
        /// The error function of a float.
        Erf = "erf",
        /// The sine of a float. Beyond ±65,536 it is NaN, except for f64.
        Sin = "sin",
        /// The cosine of a float, in the same range.
        Cos = "cos",
    }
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

macro_rules! transcendentals {
    () => {
        Log | Pow | Tanh | Erf | Sin | Cos
    };
}
pub(crate) use transcendentals;

impl Function {
    /// How many inputs it takes.
    pub const fn input_count(self) -> usize {
        match self {
            Neg | Abs | Sqrt | Exp | Sigmoid | Not | Sign | Log | Tanh | Erf | Sin | Cos => 1,
            Add | Sub | Mul | Div | Mod | Rem | Min | Max | Equal | Less | LessOrEqual
            | Greater | GreaterOrEqual | And | Or | Xor | Pow => 2,
            Clip | Where => 3,
        }
    }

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
            Sqrt | Exp | Sigmoid | transcendentals!() => {
                (dtype.is_float(), "f16, bf16, f32 or f64")
            }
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

    /// One of the `transcendentals`.
    pub(crate) fn of_singles(self, a: f32, b: f32) -> f32 {
        match self {
            Log => log(a),
            Pow => pow(a, b),
            Tanh => tanh(a),
            Erf => erf(a),
            Sin => sin(a),
            _ => cos(a),
        }
    }

    pub(crate) fn of_doubles(self, a: f64, b: f64) -> f64 {
        match self {
            Log => libm::log(a),
            Pow => libm::pow(a, b),
            Tanh => libm::tanh(a),
            Erf => libm::erf(a),
            Sin => libm::sin(a),
            _ => libm::cos(a),
        }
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
            Sqrt | Exp | Sigmoid | transcendentals!() | composites!() => a,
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
            transcendentals!() if dtype == DType::F64 => self.of_doubles(a, b),
            transcendentals!() => self.of_singles(a as f32, b as f32).into(),
            Sign if a == 0.0 => 0.0,
            Sign => a.signum(),
            Min | Max | And | Or | Xor | Not | composites!() => a,
        }
    }
}
