//! An error can hold a `Quant`, so the constructors that may fail come after both.

mod affine;
mod checked;

pub use affine::Quant;
