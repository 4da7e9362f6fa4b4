use super::number::{load, store, with_number};
use super::walk::Walk;
use crate::plan::{Map, Nest};
use crate::{Element, Storage, bf16, f16};

trait Float: Element {
    fn floored(self) -> Self;
}

impl Float for f32 {
    fn floored(self) -> Self {
        libm::floorf(self)
    }
}

impl Float for f64 {
    fn floored(self) -> Self {
        libm::floor(self)
    }
}

impl Float for f16 {
    fn floored(self) -> Self {
        Self::from_f32(self.to_f32().floored())
    }
}

impl Float for bf16 {
    fn floored(self) -> Self {
        Self::from_f32(self.to_f32().floored())
    }
}

/// With no `src`, works in place.
pub(super) fn floor<T: Storage>(plan: &Map, src: Option<&[u8]>, dst: &mut [u8]) {
    with_number!(T, plan.to, N => floor_as::<N>(&plan.nest, src, dst); f16, bf16, f32, f64)
}

fn floor_as<N: Float>(nest: &Nest, src: Option<&[u8]>, dst: &mut [u8]) {
    for at in Walk::rows(nest) {
        for offset in (0..nest.row).step_by(size_of::<N>()) {
            let value: N = load(&src.unwrap_or(dst)[at.src[0] + offset..]);
            store(&mut dst[at.dst + offset..], value.floored());
        }
    }
}
