//! What the plain loops and the vector loops share. It imports neither.

pub(crate) mod cast;
mod inputs;
pub(crate) mod number;
pub(crate) mod quantizer;
pub(crate) mod rounding;
pub(crate) mod strip;
pub(crate) mod tiles;
pub(crate) mod tuples;
pub(crate) mod walk;

pub use inputs::Inputs;
