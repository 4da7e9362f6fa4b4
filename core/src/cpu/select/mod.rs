//! Carries out the plans of selectors.

mod best;
mod boxes;
mod compact;
mod detect;
mod index;
mod lists;
mod nms;
mod ranked;
mod selection;

pub(crate) use best::ranking_scratch_len;
pub(super) use compact::compact;
pub(crate) use compact::compaction_scan_len;
pub(super) use detect::detect;
pub(crate) use detect::detection_scan_len;
pub(crate) use nms::nms_scratch_len;
pub(super) use ranked::{suppress, top_k};
pub(crate) use selection::{Phase, Selection, ranking_scan_len};
