use super::common::cast::each;
use super::common::number::with_number;
use super::common::rounding::{Down, Mode, Nearest, TowardsZero, Up};
use crate::plan::Rounding;
use crate::{DType, Element, Storage, bf16, f16};

trait Float: Element {
    fn rounded<M: Mode>(self) -> Self;
}

impl Float for f32 {
    fn rounded<M: Mode>(self) -> Self {
        M::single(self)
    }
}

impl Float for f64 {
    fn rounded<M: Mode>(self) -> Self {
        M::double(self)
    }
}

impl Float for f16 {
    fn rounded<M: Mode>(self) -> Self {
        Self::from_f32(M::single(self.to_f32()))
    }
}

impl Float for bf16 {
    fn rounded<M: Mode>(self) -> Self {
        Self::from_f32(M::single(self.to_f32()))
    }
}

/// The loop that fills a row from another. Inlined, so that a constant mode links only its own.
#[inline(always)]
pub(super) fn rounder<T: Storage>(rounding: Rounding) -> fn(DType, &[u8], &mut [u8]) {
    match rounding {
        Rounding::Floor => by::<T, Down>,
        Rounding::Ceil => by::<T, Up>,
        Rounding::Round => by::<T, Nearest>,
        Rounding::Trunc => by::<T, TowardsZero>,
    }
}

fn by<T: Storage, M: Mode>(dtype: DType, src: &[u8], dst: &mut [u8]) {
    with_number!(T, dtype, N => {
        if_simd!(isa => return super::simd::round::<N, M>(isa, src, dst));
        each(src, dst, N::rounded::<M>)
    }; f16, bf16, f32, f64)
}
