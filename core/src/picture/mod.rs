//! What [`Prepare`](crate::Prepare) is told about pictures, and the rules of each of its steps.
//!
//! A pair of values is in the order across, down.

pub(crate) mod color;
pub(crate) mod filter;
pub(crate) mod format;
pub(crate) mod frame;
pub(crate) mod levels;
pub(crate) mod mapping;
pub(crate) mod model_input;
pub(crate) mod placement;
pub(crate) mod transforms;
pub(crate) mod warp;
