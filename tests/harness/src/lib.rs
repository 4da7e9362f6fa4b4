//! Seeded cases and workloads for every operator, and their check against the reference.
//!
//! The tests and the `clops` command share this crate. It is not a stable interface.

mod case;
pub mod cases;
pub mod random;
pub mod workloads;

pub use case::{Case, compare};
pub use clops_pipeline::host::{Backend, HostTensor};
