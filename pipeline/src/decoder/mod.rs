//! From a detector's raw outputs to boxes. Each family of heads is a recipe of ordinary steps, which reordering makes sparse.

/// Returns why a model's outputs cannot be decoded, from the arguments of `format!`.
macro_rules! misfit {
    ($($words:tt)*) => {
        return Err($crate::Error::Misfit(alloc::format!($($words)*)))
    };
}

mod anchored;
mod build;
mod finished;
mod found;
mod head;
mod levels;
mod options;
mod priors;
mod results;

pub use build::Decoder;
pub use found::{DecoderOnCpu, Found};
pub use options::{DecoderOptions, Extra, Family, Scores};
