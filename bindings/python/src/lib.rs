//! `clops._native`: makes operators by name, and runs them on NumPy's memory or on a device's.
//!
//! The package's Python files give these their public form. `clops/_native.pyi` has the signatures.

mod array;
mod builder;
mod device;
mod errors;
mod model;
mod operators;
mod runner;
mod settings;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        builder::{Builder, Plan},
        device::{Device, Tensor, devices},
        model::{Cut, Model},
        operators::{frame_planes, to_frame},
        runner::{Runner, configure, run},
    };
}
