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

/// How many elements the loops that reduce and select take in one step. A word has a bit for each.
pub(crate) const GROUP: usize = 32;
