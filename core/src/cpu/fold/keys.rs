//! Turns elements into signed integers of their own size, of which the greatest is the best.

use crate::cpu::common::number::load;
use crate::plan::Order;
use crate::{DType, Element, bf16, f16};
use core::ops::BitXor;

pub(in crate::cpu) trait Key:
    Element + Ord + From<i8> + Into<i64> + TryFrom<i64> + BitXor<Output = Self>
{
    const MIN: Self;
    const MAX: Self;
}

pub(in crate::cpu) trait Keyed: Element {
    type Key: Key;

    fn key(self, keying: Keying<Self>) -> Self::Key;
}

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Keying<N: Keyed> {
    /// All ones if the smallest is best.
    flip: N::Key,
    nan: N::Key,
    /// 1 for a bool, all of whose other bytes tie with that.
    largest_byte: u8,
}

impl<N: Keyed> Keying<N> {
    pub fn new(dtype: DType, order: Order) -> Self {
        Self {
            flip: (-i8::from(order.prefers_small)).into(),
            nan: if order.prefers_nan { N::Key::MAX } else { N::Key::MIN },
            largest_byte: if dtype == DType::Bool { 1 } else { u8::MAX },
        }
    }

    #[inline(always)]
    pub fn keys(self, bytes: &[u8]) -> impl Iterator<Item = N::Key> {
        bytes.chunks_exact(size_of::<N>()).map(move |element| load::<N>(element).key(self))
    }
}

#[inline(always)]
pub(super) fn best_key<N: Keyed>(keying: Keying<N>, bytes: &[u8]) -> N::Key {
    let mut best = N::Key::MIN;
    for key in keying.keys(bytes) {
        best = best.max(key);
    }
    best
}

macro_rules! integers {
    ($($signed:ty, $unsigned:ty);*) => {$(
        impl Key for $signed {
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
        }

        impl Keyed for $signed {
            type Key = Self;

            #[inline(always)]
            fn key(self, keying: Keying<Self>) -> Self {
                self ^ keying.flip
            }
        }

        impl Keyed for $unsigned {
            type Key = $signed;

            #[inline(always)]
            fn key(self, keying: Keying<Self>) -> $signed {
                let value = if Self::BITS == 8 { self.min(keying.largest_byte.into()) } else { self };
                value as $signed ^ (<$signed>::MIN ^ keying.flip)
            }
        }
    )*};
}

macro_rules! floats {
    ($($float:ty, $signed:ty);*) => {$(
        impl Keyed for $float {
            type Key = $signed;

            #[inline(always)]
            fn key(self, keying: Keying<Self>) -> $signed {
                let bits = self.to_bits() as $signed;
                let (magnitude, sign) = (bits & <$signed>::MAX, bits >> (<$signed>::BITS - 1));
                let rank = (magnitude ^ sign).wrapping_sub(sign);
                if magnitude > Self::INFINITY.to_bits() as $signed { keying.nan } else { rank ^ keying.flip }
            }
        }
    )*};
}

integers!(i8, u8; i16, u16; i32, u32; i64, u64);
floats!(f16, i16; bf16, i16; f32, i32; f64, i64);
