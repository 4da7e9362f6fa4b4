//! A cache line of numbers of one type, and what differs between vector units in comparing them.

use super::arch::{Isa, ORDERS_FLOATS};
use super::vector::{Block, Raw, Vector, quarters};
use crate::Element;
use fearless_simd::prelude::*;
use fearless_simd::*;

pub(crate) trait Lane: Element {
    type Line: SimdBase<Isa, Element = Self, ByteVector = Block>;
    type Vector: SimdBase<Isa, Element = Self, ByteVector = Vector>;
    /// Itself, unless it is a signed integer.
    type Unsigned: Lane;
}

macro_rules! lanes {
    ($($type:ty: $line:ident, $vector:ident, $unsigned:ty;)*) => {$(
        impl Lane for $type {
            type Line = $line<Isa>;
            type Vector = $vector<Isa>;
            type Unsigned = $unsigned;
        }
    )*};
}

lanes! {
    u8: u8x64, u8x16, u8;
    i8: i8x64, i8x16, u8;
    u16: u16x32, u16x8, u16;
    i16: i16x32, i16x8, u16;
    u32: u32x16, u32x4, u32;
    i32: i32x16, i32x4, u32;
    u64: u64x8, u64x2, u64;
    i64: i64x8, i64x2, u64;
    f32: f32x16, f32x4, f32;
    f64: f64x8, f64x2, f64;
}

/// A NaN wins, and -0 is below +0.
#[inline(always)]
pub(crate) fn least<V: SimdBase<Isa, Element: Element, ByteVector: Raw>>(a: V, b: V) -> V {
    if ORDERS_FLOATS || const { !V::Element::DTYPE.is_float() } {
        return a.min(b);
    }
    V::from_bytes(a.min(b).to_bytes() | b.min(a).to_bytes())
}

#[inline(always)]
pub(crate) fn greatest<V: SimdBase<Isa, Element: Element, ByteVector: Raw>>(a: V, b: V) -> V {
    if ORDERS_FLOATS || const { !V::Element::DTYPE.is_float() } {
        return a.max(b);
    }
    // They differ only for two zeros, where this gives -0 less -0, or if one is a NaN.
    let (a, b) = (a.max(b).to_bytes(), b.max(a).to_bytes());
    V::from_bytes(a | b) - V::from_bytes(a ^ b)
}

#[inline(always)]
pub(crate) fn best<V: SimdBase<Isa, Element: Element, ByteVector: Raw>, const IS_LEAST: bool>(
    a: V,
    b: V,
) -> V {
    if IS_LEAST { least(a, b) } else { greatest(a, b) }
}

/// The least or the greatest of all lanes, in the same way.
#[inline(always)]
pub(crate) fn best_lane<N: Lane, const IS_LEAST: bool>(line: N::Line) -> N {
    let ([a, b, c, d], best) = (
        each!(4, at => N::Vector::from_bytes(quarters(line.to_bytes())[at])),
        best::<N::Vector, IS_LEAST>,
    );
    let lanes = best(best(a, b), best(c, d));
    if ORDERS_FLOATS || const { !N::DTYPE.is_float() } {
        return if IS_LEAST { lanes.reduce_min() } else { lanes.reduce_max() };
    }
    let lanes = best(lanes, N::Vector::from_bytes(lanes.to_bytes().slide::<8>(lanes.to_bytes())));
    let other = N::Vector::from_bytes(lanes.to_bytes().slide::<4>(lanes.to_bytes()));
    (if size_of::<N>() == 4 { best(lanes, other) } else { lanes })[0]
}

/// All ones in each lane where `mask` holds.
#[inline(always)]
pub(crate) fn marks<V: SimdBase<Isa, ByteVector = Block>>(isa: Isa, mask: V::Mask) -> Block {
    Block::from_slice(isa, mask.to_vector().to_bytes().as_slice())
}
