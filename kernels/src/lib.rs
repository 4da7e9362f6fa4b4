//! The OpenCL C kernels of clops, and the format of precompiled bundles.
//!
//! Applications use `clops-driver`. This crate's one stable interface is [`bundle`], which reads
//! a bundle without a heap or a device.
#![no_std]

pub mod bundle;
#[cfg(test)]
mod clang_tests;
#[doc(hidden)]
pub mod launch;
mod params;
#[doc(hidden)]
pub mod program;
