named! {
    /// The type of a tensor's elements.
    // A whole word: a byte here splits every copy of a descriptor in two, which costs firmware flash.
    #[repr(u32)]
    pub enum DType {
        /// A truth value, stored as a `u8`.
        Bool = "bool",
        /// Unsigned, 8 bits.
        U8 = "u8",
        /// Signed, 8 bits.
        I8 = "i8",
        /// Unsigned, 16 bits.
        U16 = "u16",
        /// Signed, 16 bits.
        I16 = "i16",
        /// Unsigned, 32 bits.
        U32 = "u32",
        /// Signed, 32 bits.
        I32 = "i32",
        /// Unsigned, 64 bits.
        U64 = "u64",
        /// Signed, 64 bits.
        I64 = "i64",
        /// IEEE 754 half precision.
        F16 = "f16",
        /// The upper half of an `f32`.
        BF16 = "bf16",
        /// IEEE 754 single precision.
        F32 = "f32",
        /// IEEE 754 double precision.
        F64 = "f64",
        /// A `u8` with a scale and a zero point.
        QU8 = "qu8",
        /// An `i8` with a scale and a zero point.
        QI8 = "qi8",
    }
}

use DType::*;

impl DType {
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

    /// The plain type that holds this one's bits.
    #[doc(hidden)]
    pub const fn stored_as(self) -> Self {
        match self {
            Bool | QU8 => U8,
            QI8 => I8,
            other => other,
        }
    }
}
