use crate::{DType, bf16, f16};

pub trait Sealed {
    /// The one plain type that memory of this Rust type holds, unless it holds any.
    const ONLY: Option<DType>;
}

/// Whether memory of `S` can hold `dtype`. In a `const` block, the code for every other type is never generated.
#[inline(always)]
pub(crate) const fn holds<S: Sealed>(dtype: DType) -> bool {
    match S::ONLY {
        Some(only) => dtype.stored_as() as u8 == only as u8,
        None => true,
    }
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
    const ONLY: Option<DType> = None;
}

macro_rules! elements {
    ($($rust:ty => $dtype:ident),*) => {$(
        impl Storage for $rust {}

        impl Element for $rust {
            const DTYPE: DType = DType::$dtype;
        }

        impl Sealed for $rust {
            const ONLY: Option<DType> = Some(DType::$dtype);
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
