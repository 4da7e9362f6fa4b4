use core::fmt;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
// A whole word: a byte here splits every copy of a descriptor in two, which costs firmware flash.
#[repr(u32)]
pub enum DType {
    /// A truth value, stored as a `u8`.
    Bool,
    /// Unsigned, 8 bits.
    U8,
    /// Signed, 8 bits.
    I8,
    /// Unsigned, 16 bits.
    U16,
    /// Signed, 16 bits.
    I16,
    /// Unsigned, 32 bits.
    U32,
    /// Signed, 32 bits.
    I32,
    /// Unsigned, 64 bits.
    U64,
    /// Signed, 64 bits.
    I64,
    /// IEEE 754 half precision.
    F16,
    /// The upper half of an `f32`.
    BF16,
    /// IEEE 754 single precision.
    F32,
    /// IEEE 754 double precision.
    F64,
    /// A `u8` with a scale and a zero point.
    QU8,
    /// An `i8` with a scale and a zero point.
    QI8,
}

use DType::*;

impl DType {
    /// Every type.
    pub const ALL: &[Self] =
        &[Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64, QU8, QI8];

    /// Bytes per element.
    pub const fn size(self) -> usize {
        match self {
            Bool | U8 | I8 | QU8 | QI8 => 1,
            U16 | I16 | F16 | BF16 => 2,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 => 8,
        }
    }

    /// Whether this is one of the four floating-point types.
    pub const fn is_float(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    /// Whether elements have a scale and a zero point.
    pub const fn is_quantized(self) -> bool {
        matches!(self, QU8 | QI8)
    }

    /// Whether a stored element can be negative.
    pub const fn is_signed(self) -> bool {
        !matches!(self, Bool | U8 | U16 | U32 | U64 | QU8)
    }

    /// The short name, such as `f32`.
    pub const fn name(self) -> &'static str {
        match self {
            Bool => "bool",
            U8 => "u8",
            I8 => "i8",
            U16 => "u16",
            I16 => "i16",
            U32 => "u32",
            I32 => "i32",
            U64 => "u64",
            I64 => "i64",
            F16 => "f16",
            BF16 => "bf16",
            F32 => "f32",
            F64 => "f64",
            QU8 => "qu8",
            QI8 => "qi8",
        }
    }

    /// The plain type that holds this one's bits.
    pub(crate) const fn stored_as(self) -> Self {
        match self {
            Bool | QU8 => U8,
            QI8 => I8,
            other => other,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
