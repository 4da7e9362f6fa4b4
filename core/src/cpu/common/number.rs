//! Arithmetic on one element, for the executor's inner loops.

use crate::{Element, bf16, f16};

#[inline(always)]
pub(crate) fn load<N: Element>(bytes: &[u8]) -> N {
    bytemuck::pod_read_unaligned(&bytes[..size_of::<N>()])
}

#[inline(always)]
pub(crate) fn store<N: Element>(bytes: &mut [u8], value: N) {
    bytes[..size_of::<N>()].copy_from_slice(bytemuck::bytes_of(&value));
}

pub(crate) trait Number: Element {
    fn plus(self, update: Self) -> Self;
    fn minus(self, update: Self) -> Self;
    fn times(self, update: Self) -> Self;
    fn least(self, update: Self) -> Self;
    fn greatest(self, update: Self) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn plus(self, update: Self) -> Self {
                self.wrapping_add(update)
            }
            #[inline(always)]
            fn minus(self, update: Self) -> Self {
                self.wrapping_sub(update)
            }
            #[inline(always)]
            fn times(self, update: Self) -> Self {
                self.wrapping_mul(update)
            }
            #[inline(always)]
            fn least(self, update: Self) -> Self {
                self.min(update)
            }
            #[inline(always)]
            fn greatest(self, update: Self) -> Self {
                self.max(update)
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn plus(self, update: Self) -> Self {
                self + update
            }
            #[inline(always)]
            fn minus(self, update: Self) -> Self {
                self - update
            }
            #[inline(always)]
            fn times(self, update: Self) -> Self {
                self * update
            }
            #[inline(always)]
            fn least(self, update: Self) -> Self {
                let wins = self.is_nan() | update.total_cmp(&self).is_lt();
                if wins & !update.is_nan() { update } else { self }
            }
            #[inline(always)]
            fn greatest(self, update: Self) -> Self {
                let wins = self.is_nan() | update.total_cmp(&self).is_gt();
                if wins & !update.is_nan() { update } else { self }
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);
floats!(f16, bf16, f32, f64);

/// Evaluates `$body` with `$N` as the Rust type of `$dtype`. Only the types that `$T` holds are
/// compiled in; the views were checked, so no other can occur.
macro_rules! with_number {
    ($T:ty, $dtype:expr, $N:ident => $body:expr) => {
        with_number!($T, $dtype, $N => $body;
            u8, i8, u16, i16, u32, i32, u64, i64, $crate::f16, $crate::bf16, f32, f64)
    };
    ($T:ty, $dtype:expr, $N:ident => $body:expr; $($type:ty),*) => {
        match $dtype.stored_as() {
            $(dtype if const { $crate::element::holds::<$T>(<$type as $crate::Element>::DTYPE) }
                && dtype == <$type as $crate::Element>::DTYPE => {
                type $N = $type;
                $body
            })*
            _ => Default::default(),
        }
    };
}
pub(crate) use with_number;
