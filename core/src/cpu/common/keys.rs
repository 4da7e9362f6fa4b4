//! Elements are compared as **keys**: signed integers or floats, of which the greatest is the best.
//! Flipping some bits makes an element its key, and the key the element again.

use super::number::{Number, load};
use crate::{DType, Element, bf16, f16};

pub(crate) trait Key: Number + PartialOrd {
    const LEAST: Self;

    /// The bits to flip in an element of `dtype`.
    fn flip(dtype: DType, prefers_small: bool) -> Self;
    fn flipped(self, flip: Self) -> Self;

    /// An integer that sorts as it does, unless it is a NaN. A float's is its magnitude's bits, with its sign.
    fn rank(self) -> Option<i64>;

    /// The least key that has this rank or more, or else infinity. `None` if an integer has none.
    fn of_rank(rank: i64) -> Option<Self>;

    /// A NaN beats all but another.
    #[inline(always)]
    fn beats(self, other: Self) -> bool {
        self > other || self.rank().is_none() && other.rank().is_some()
    }

    /// Here +0 also beats -0.
    #[inline(always)]
    fn better(self, other: Self) -> Self {
        if self.rank().is_none() {
            self
        } else if other.rank().is_none() {
            other
        } else {
            self.greatest(other)
        }
    }
}

/// A type of elements. Halves are widened first.
pub(crate) trait Keyed: Element {
    type Key: Key;
}

#[inline(always)]
pub(crate) fn keys<K: Key>(bytes: &[u8], flip: K) -> impl Iterator<Item = K> {
    bytes.chunks_exact(size_of::<K>()).map(move |element| load::<K>(element).flipped(flip))
}

/// The best of each of some segments so far.
pub(crate) struct Leaders<'a, K> {
    pub keys: &'a mut [K],
    /// Empty if only the keys are wanted.
    pub positions: &'a mut [u32],
    pub flip: K,
    pub takes_last: bool,
    /// The position of the next elements.
    pub first: usize,
}

impl<K: Key> Leaders<'_, K> {
    /// Meets a later key of `segment`. `place` tells how far after `first` it lies.
    #[inline(always)]
    pub fn meet(&mut self, segment: usize, key: K, place: impl FnOnce() -> usize) {
        let best = &mut self.keys[segment];
        match self.positions.get_mut(segment) {
            None => *best = key.better(*best),
            Some(position) if if self.takes_last { !best.beats(key) } else { key.beats(*best) } => {
                (*best, *position) = (key, (self.first + place()) as u32);
            }
            Some(_) => {}
        }
    }
}

macro_rules! integers {
    ($($signed:ty, $unsigned:ty);*) => {$(
        impl Keyed for $signed { type Key = Self; }
        impl Keyed for $unsigned { type Key = $signed; }

        impl Key for $signed {
            const LEAST: Self = Self::MIN;

            fn flip(dtype: DType, prefers_small: bool) -> Self {
                -Self::from(prefers_small) ^ if dtype.is_signed() { 0 } else { Self::MIN }
            }

            #[inline(always)]
            fn flipped(self, flip: Self) -> Self {
                self ^ flip
            }

            #[inline(always)]
            fn rank(self) -> Option<i64> {
                Some(self.into())
            }

            #[inline(always)]
            fn of_rank(rank: i64) -> Option<Self> {
                rank.max(Self::MIN.into()).try_into().ok()
            }
        }
    )*};
}

macro_rules! floats {
    ($($key:ty: $($type:ty),*;)*) => {$(
        $(impl Keyed for $type { type Key = $key; })*

        impl Key for $key {
            const LEAST: Self = Self::NEG_INFINITY;

            fn flip(_: DType, prefers_small: bool) -> Self {
                if prefers_small { -0.0 } else { 0.0 }
            }

            #[inline(always)]
            fn flipped(self, flip: Self) -> Self {
                Self::from_bits(self.to_bits() ^ flip.to_bits())
            }

            #[inline(always)]
            fn rank(self) -> Option<i64> {
                let magnitude = self.abs().to_bits() as i64;
                (!self.is_nan()).then_some(if self.is_sign_negative() { -magnitude } else { magnitude })
            }

            #[inline(always)]
            fn of_rank(rank: i64) -> Option<Self> {
                let magnitude = Self::from_bits(rank.unsigned_abs().min(Self::INFINITY.to_bits().into()) as _);
                Some(if rank < 0 { -magnitude } else { magnitude })
            }
        }
    )*};
}

integers!(i8, u8; i16, u16; i32, u32; i64, u64);
floats! {
    f32: f16, bf16, f32;
    f64: f64;
}
