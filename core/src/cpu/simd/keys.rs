//! Searches a group of signed integers. The compiler makes poor vector code of this by itself.

use super::base::arch::Isa;
use crate::cpu::common::GROUP;
use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{i8x32, i16x16, i32x8, i64x4};

/// Evaluates `$body` with `$V` as the vector of the signed integers that are as wide as `$K`.
macro_rules! with_vector {
    ($K:ty, $V:ident => $body:expr) => {
        with_vector!($K, $V => $body; 1 i8x32, 2 i16x16, 4 i32x8, _ i64x4)
    };
    ($K:ty, $V:ident => $body:expr; $($size:tt $vector:ident),*) => {
        match size_of::<$K>() {
            $($size => {
                type $V = $vector<Isa>;
                $body
            })*
        }
    };
}

#[inline(always)]
pub(crate) fn greatest<K: Pod>(isa: Isa, keys: &[K; GROUP]) -> K {
    with_vector!(K, V => {
        let vectors = bytemuck::cast_slice(keys).as_chunks().0;
        let mut best = V::load_array_ref(isa, &vectors[0]);
        for vector in &vectors[1..] {
            best = best.max(V::load_array_ref(isa, vector));
        }
        bytemuck::cast(best.reduce_max())
    })
}

/// A bit for each key that is not below `bar`.
#[inline(always)]
pub(crate) fn reaching<K: Pod>(isa: Isa, keys: &[K; GROUP], bar: K) -> u32 {
    with_vector!(K, V => {
        let (bar, mut below) = (V::splat(isa, bytemuck::cast(bar)), 0);
        for (number, vector) in bytemuck::cast_slice(keys).as_chunks().0.iter().enumerate() {
            below |= V::load_array_ref(isa, vector).simd_lt(bar).to_bitmask() << (number * V::LEN);
        }
        !below as u32
    })
}
