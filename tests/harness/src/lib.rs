//! Runs any operator on any backend, and holds it against the reference.
//!
//! The tests and the `clops` command share this crate. It is not a stable interface.

mod backend;
mod case;
pub mod cases;
mod host;
pub mod random;

pub use backend::{AnyOperator, Backend, Staged};
pub use case::Case;
pub use host::HostTensor;

/// Evaluates `$body` with `$T` as the Rust type that stores `$dtype`.
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_element!($dtype, $T => $body; I8 | QI8 => i8, U16 => u16, I16 => i16, U32 => u32, I32 => i32,
            U64 => u64, I64 => i64, F16 => clops_core::f16, BF16 => clops_core::bf16, F32 => f32, F64 => f64)
    };
    ($dtype:expr, $T:ident => $body:expr; $($($name:ident)|+ => $type:ty),*) => {
        match $dtype {
            $($(clops_core::DType::$name)|+ => {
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
