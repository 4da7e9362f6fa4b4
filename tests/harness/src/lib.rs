//! Runs any operator on any backend, and holds it against the reference.
//!
//! The tests and the `clops` command share this crate. It is not a stable interface.

mod backend;
mod case;
pub mod cases;
mod host;
mod piped;
pub mod random;
mod selected;
pub mod workloads;

pub use backend::{AnyOperator, Backend, Staged};
pub use case::Case;
pub use host::HostTensor;
pub use piped::Piped;
pub use selected::Selected;
