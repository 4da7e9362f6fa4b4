//! What the plain loops and the vector loops share. It imports neither.

pub(crate) mod band;
pub(crate) mod cast;
pub(crate) mod crops;
pub(crate) mod grid;
mod inputs;
pub(crate) mod keys;
pub(crate) mod lines;
pub(crate) mod number;
pub(crate) mod picture;
pub(crate) mod rounding;
pub(crate) mod tiles;
pub(crate) mod tuples;
pub(crate) mod walk;

pub use inputs::Inputs;
