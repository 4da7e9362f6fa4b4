//! The selectors: operators with several outputs.

/// The accessor of a `SelectorRule` that keeps its descriptors in `inputs` and `outputs`.
macro_rules! descriptors {
    () => {
        fn descriptors(&self) -> (&[TensorInfo], &[TensorInfo]) {
            (&self.inputs, &self.outputs)
        }
    };
}

mod compress;
mod detect;
mod non_zero;
mod results;
mod sieve;
mod suppression;
mod top_k;

pub use compress::Compress;
pub use detect::{Detect, DetectOptions};
pub use non_zero::NonZero;
pub use suppression::{NonMaxSuppression, SuppressionOptions};
pub use top_k::TopK;
