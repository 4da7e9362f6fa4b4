//! Fetches what the next tile of a pass reads, a share before each stage of this one. That keeps the
//! memory busy while they compute.

use super::output::LINE;
use super::{Unit, arch};
use crate::View;
use crate::plan::Space;

/// `view` is the input of `track`, which the next tile starts at `next`.
pub(in crate::cpu) fn fetch_ahead(
    unit: Unit,
    view: View,
    tile: &Space,
    track: usize,
    next: i64,
    [share, shares]: [usize; 2],
) {
    let ((low, high), step) = (tile.reach(track), next.wrapping_sub(tile.start[track]));
    let (start, len) = (low.wrapping_add(step).max(0) as usize, high.wrapping_sub(low) as usize);
    // Most of a longer stretch is not read.
    if step == 0 || len / 2 >= tile.len() {
        return;
    }
    let (size, each) = (view.info.dtype().size(), len.div_ceil(shares));
    let bytes = view
        .bytes
        .get(start.saturating_add(share * each).saturating_mul(size)..)
        .unwrap_or_default();
    let places = (0..bytes.len().min(each * size)).step_by(LINE);
    vectorized!(unit, places.for_each(|at| arch::prefetch(unit, bytes, at)));
}
