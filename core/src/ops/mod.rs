//! One file per operator: its validation, its lowering and its reference.

mod concat;
mod floor;
mod reverse;
mod reverse_by;
mod scatter;

pub use concat::Concat;
pub use floor::Floor;
pub use reverse::Reverse;
pub use reverse_by::ReverseBy;
pub use scatter::{Reduction, Scatter};
