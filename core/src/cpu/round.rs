use super::common::number::{load, store, with_number};
use super::common::rounding::{Down, Mode, Nearest, TowardsZero, Up};
use super::common::walk::Walk;
use crate::plan::{Map, Nest, Rounding};
use crate::{DType, Element, Storage, Untyped, bf16, f16};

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

/// With no `src`, works in place. Inlined, so that a constant mode links only its own loop.
#[inline(always)]
pub(super) fn by<T: Storage>(rounding: Rounding, plan: &Map, src: Option<&[u8]>, dst: &mut [u8]) {
    match rounding {
        Rounding::Floor => round::<T, Down>(plan, src, dst),
        Rounding::Ceil => round::<T, Up>(plan, src, dst),
        Rounding::Round => round::<T, Nearest>(plan, src, dst),
        Rounding::Trunc => round::<T, TowardsZero>(plan, src, dst),
    }
}

/// Rounds f32 or f64 elements that follow each other, and fill whole cache lines of `dst`.
pub(super) fn round_row(rounding: Rounding, dtype: DType, src: &[u8], dst: &mut [u8]) {
    fn row<M: Mode>(dtype: DType, src: &[u8], dst: &mut [u8]) {
        with_number!(Untyped, dtype, N => {
            if_simd!(isa => return super::simd::round_row::<N, M>(isa, src, dst));
            round_as::<N, M>(&Nest { row: dst.len(), ..Nest::EMPTY }, Some(src), dst)
        }; f32, f64)
    }
    match rounding {
        Rounding::Floor => row::<Down>(dtype, src, dst),
        Rounding::Ceil => row::<Up>(dtype, src, dst),
        Rounding::Round => row::<Nearest>(dtype, src, dst),
        Rounding::Trunc => row::<TowardsZero>(dtype, src, dst),
    }
}

fn round<T: Storage, M: Mode>(plan: &Map, src: Option<&[u8]>, dst: &mut [u8]) {
    with_number!(T, plan.to, N => {
        if_simd!(isa => return super::simd::round::<N, M>(isa, plan, src, dst));
        round_as::<N, M>(&plan.nest, src, dst)
    }; f16, bf16, f32, f64)
}

fn round_as<N: Float, M: Mode>(nest: &Nest, src: Option<&[u8]>, dst: &mut [u8]) {
    for at in Walk::rows(nest) {
        for offset in (0..nest.row).step_by(size_of::<N>()) {
            let value: N = load(match src {
                Some(src) => &src[at.src[0] + offset..],
                None => &dst[at.dst + offset..],
            });
            store(&mut dst[at.dst + offset..], value.rounded::<M>());
        }
    }
}
