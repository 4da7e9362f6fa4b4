//! The primitives that operators lower to, for `clops-kernels` and `clops-driver` alone.
//!
//! Nothing here is a stable interface. Plans hold no pointers, and their offsets and strides
//! count bytes.
#![allow(missing_docs)]

mod copy;
mod footprint;
mod indexed;
mod lookup;
mod loops;
mod map;
mod nest;

pub use crate::conversion::Conversion;
pub use crate::operator::check_run;
pub use copy::{Copy, Fill, Requant, Source};
pub use footprint::{are_disjoint, pitched_bytes};
pub use indexed::{Indexed, Target};
pub use lookup::Lookup;
pub(crate) use loops::Loops;
pub use map::{Map, Rounding, Rounds};
pub(crate) use nest::advance;
pub use nest::{Axis, Nest, SOURCES};

use crate::{DType, Error, Operand, Reduction, TensorInfo};

/// The descriptors of a run's inputs, however the caller holds them.
pub trait Infos {
    fn count(&self) -> usize;
    fn info(&self, input: usize) -> &TensorInfo;
}

impl<I: AsRef<TensorInfo>> Infos for &[I] {
    fn count(&self) -> usize {
        self.len()
    }

    fn info(&self, input: usize) -> &TensorInfo {
        self[input].as_ref()
    }
}

/// Carries out plans in order, on the inputs and the output of one run. A plan may be empty.
pub trait Executor {
    type Error: From<Error>;

    fn copy(&mut self, plan: &Copy) -> Result<(), Self::Error>;
    fn fill(&mut self, plan: &Fill) -> Result<(), Self::Error>;
    fn round(&mut self, plan: &Map, rounding: Rounding) -> Result<(), Self::Error>;
    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result<(), Self::Error>;
    fn scatter(&mut self, plan: &Indexed, reduction: Reduction) -> Result<(), Self::Error>;
    fn mean(&mut self, plan: &Indexed) -> Result<(), Self::Error>;
    fn gather(&mut self, plan: &Lookup) -> Result<(), Self::Error>;

    /// A fill that may be put off until the scatter or mean that comes next.
    #[inline(always)]
    fn fill_for_updates(&mut self, plan: &Fill) -> Result<(), Self::Error> {
        self.fill(plan)
    }

    /// Copies at most [`FETCH_LIMIT`] bytes to `host` instead of the output, and waits for them.
    fn fetch(&mut self, plan: &Copy, host: &mut [u8]) -> Result<(), Self::Error>;
}

pub const FETCH_LIMIT: usize = 128;

/// The plain type whose elements store `dtype`.
pub fn stored_as(dtype: DType) -> DType {
    dtype.stored_as()
}

/// Whether a buffer of `bytes` holds the view.
pub fn check_buffer(operand: Operand, info: &TensorInfo, bytes: usize) -> Result<(), Error> {
    crate::check::buffer(operand, info, bytes / info.dtype().size())
}
