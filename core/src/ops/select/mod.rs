//! The selectors: operators with several outputs.

mod compress;
mod detect;
mod detect_options;
mod head;
mod nms;
mod non_zero;
mod results;
mod suppression;
mod top_k;

pub use compress::Compress;
pub use detect::Detect;
pub use detect_options::DetectOptions;
pub use non_zero::NonZero;
pub use results::Counts;
pub use suppression::{NonMaxSuppression, SuppressionOptions};
pub use top_k::TopK;
