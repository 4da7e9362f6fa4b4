//! A function for each operator, which fills a `clops_op`.

mod movement;

mod arithmetic;

mod indexed;

mod selecting;

pub mod picture;

mod products;

mod drawing;

/// What the function of nearly every operator needs.
mod prelude {
    pub use crate::choices::*;
    pub use crate::failure::{Failure, Result, clops_status};
    pub use crate::op::{clops_op, operator, variadic};
    pub(crate) use crate::raw::{self, making};
    pub use crate::tensor::clops_tensor;
    pub use clops_core::*;
    pub use core::mem::MaybeUninit;
}
