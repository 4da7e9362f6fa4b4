use crate::{DType, bf16, f16};

pub trait Sealed {
    /// Whether memory of this Rust type can hold `dtype`. Constant for a concrete element, so
    /// the code for every other type is left out of firmware.
    fn holds(dtype: DType) -> bool;
}

/// What an output's memory is made of: an [`Element`], or [`Untyped`] bytes.
pub trait Storage: Sealed + Send + Sync + 'static {}

/// A Rust type that tensor elements are stored as.
///
/// `u8` also stores [`DType::Bool`] and [`DType::QU8`], and `i8` stores [`DType::QI8`].
pub trait Element: Storage + bytemuck::Pod {
    /// The plain type of the same name.
    const DTYPE: DType;
}

/// Bytes whose type is known only at run time. Using it links the code for every type.
#[derive(Clone, Copy, Debug)]
pub enum Untyped {}

impl Storage for Untyped {}

impl Sealed for Untyped {
    #[inline(always)]
    fn holds(_: DType) -> bool {
        true
    }
}

macro_rules! elements {
    ($($rust:ty => $dtype:ident),*) => {$(
        impl Storage for $rust {}

        impl Element for $rust {
            const DTYPE: DType = DType::$dtype;
        }

        impl Sealed for $rust {
            #[inline(always)]
            fn holds(dtype: DType) -> bool {
                dtype.stored_as() == DType::$dtype
            }
        }
    )*};
}

elements!(
    u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32, u64 => U64, i64 => I64,
    f16 => F16, bf16 => BF16, f32 => F32, f64 => F64
);

/// Evaluates `$body` with `$T` as the Rust type that stores `$dtype`.
#[doc(hidden)]
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_element!($dtype, $T => $body; I8 | QI8 => i8, U16 => u16, I16 => i16, U32 => u32, I32 => i32,
            U64 => u64, I64 => i64, F16 => $crate::f16, BF16 => $crate::bf16, F32 => f32, F64 => f64)
    };
    ($dtype:expr, $T:ident => $body:expr; $($($name:ident)|+ => $type:ty),*) => {
        match $dtype {
            $($($crate::DType::$name)|+ => {
                type $T = $type;
                $body
            })*
            _ => {
                type $T = u8;
                $body
            }
        }
    };
}
