//! `clops._native`: makes operators by name, and runs them on NumPy's memory or on a device's.
//!
//! The package's Python files give these their public form. `clops/_native.pyi` has the signatures.

mod array;
mod builder;
mod call;
mod claims;
mod decoder;
mod device;
mod dlpack;
mod errors;
mod model;
mod picture;
mod runner;
mod settings;
mod source;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        builder::{Builder, Node},
        claims::forget_claims,
        decoder::decoder,
        device::{Device, Tensor, devices},
        dlpack::dlpack_layout,
        model::{Cut, Model},
        runner::{Runner, configure, run, set_threads},
    };
}
