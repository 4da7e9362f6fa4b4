//! Carries out the plans of selectors.

mod best;
mod compact;
mod lists;
mod nms;
mod ranked;
mod selection;

pub(crate) use best::ranking_scratch_len;
pub(super) use compact::compact;
pub(crate) use compact::compaction_scan_len;
pub(crate) use nms::nms_scratch_len;
pub(super) use ranked::{detect, suppress, top_k};
pub(crate) use selection::{Phase, Selection, ranking_scan_len};
