//! Gives each work-item several moves along one level. See cl/moves.cl.

use super::Limits;
use crate::params::{MAX_RANK, Moves};
use clops_core::plan::{Axis, Nest};

/// Loops, innermost first. The first runs over the units of a row.
pub(super) type Levels = heapless::Vec<Axis, { MAX_RANK + 1 }>;

/// So many neighbouring work-items run in step on the widest GPUs.
pub(super) const WARP: usize = 32;
/// Memory is read and written in aligned pieces of so many bytes. Writing a part of one takes twice as long.
pub(super) const SECTOR: usize = 32;
/// A large job gives each core so many work-items, so that its last few cost little.
const ITEMS_PER_CORE: usize = 16_384;
pub(super) const MOST_MOVES: usize = 64;

/// `widths` are those of a unit in the destination and in the sources.
pub(super) fn levels(nest: &Nest, widths: [usize; 2]) -> Levels {
    let [dst, src] = widths.map(|width| width as isize);
    let row = Axis { extent: nest.row / widths[0], dst, src: [src; 4] };
    [row].iter().chain(&nest.axes).copied().collect()
}

pub(super) fn count(levels: &[Axis]) -> usize {
    levels.iter().map(|level| level.extent).product()
}

/// The fewest steps of `stride` bytes that make whole sectors.
pub(super) fn aligned_steps(stride: isize) -> usize {
    SECTOR >> (stride | SECTOR as isize).trailing_zeros()
}

impl Limits {
    /// How many of `units` each work-item should move: a power of two, as `fewest` must be.
    pub(super) fn moves_each(&self, units: usize, fewest: usize) -> usize {
        1 << (units / ITEMS_PER_CORE / self.cores.max(1)).clamp(fewest, MOST_MOVES).ilog2()
    }
}

/// Lets each work-item make `times` moves, `step` positions apart on `level`, and shortens that level
/// to the positions at which they start. `step` is a power of two.
pub(super) fn shorten(levels: &mut [Axis], level: usize, step: usize, times: usize) -> Moves {
    let Axis { extent, dst, src } = levels[level];
    levels[level].extent = extent.div_ceil(step * times) * step;
    Moves {
        level: level as u32,
        extent: extent as u32,
        log_step: step.ilog2(),
        times: times as u32,
        dst: dst as u32,
        src: src.map(|stride| stride as u32),
    }
}

/// The kernels step by signed 32-bit numbers.
pub(super) fn can_step(Axis { dst, src, .. }: Axis, step: usize) -> bool {
    let is_near = |stride: &isize| stride.unsigned_abs().saturating_mul(step) <= i32::MAX as usize;
    src.iter().chain([&dst]).all(is_near)
}

/// Shortens the outermost of the levels that `is_free` and have room for the most of `times` moves.
pub(super) fn spread(levels: &mut [Axis], times: usize, is_free: impl Fn(usize) -> bool) -> Moves {
    let step_for = |level: usize, items: usize| {
        items.div_ceil(count(&levels[..level]).max(1)).next_power_of_two()
    };
    let fitting = |level: usize, step: usize| match can_step(levels[level], step) {
        true => levels[level].extent.div_ceil(step).min(times),
        false => 1,
    };
    let free = (0..levels.len()).filter(|&level| is_free(level));
    let best = free.map(|level| (fitting(level, step_for(level, WARP)), level)).max();
    let Some((times @ 2.., level)) = best else {
        return Moves { level: u32::MAX, extent: u32::MAX, times: 1, ..Moves::default() };
    };
    // Longer steps keep the moves of a group together, and each as aligned as the first.
    let longest = step_for(level, super::MAX_GROUP).max(aligned_steps(levels[level].dst));
    let mut step = step_for(level, WARP);
    while step < longest && fitting(level, 2 * step) == times {
        step *= 2;
    }
    shorten(levels, level, step, times)
}

/// The same for one source. In a transpose, a work-item reads neighbours, and so uses whole cache lines.
pub(super) fn spread_reads(levels: &mut [Axis], times: usize) -> Moves {
    const LINE: usize = 64;
    let stride = |level: usize| levels[level].src[0].unsigned_abs();
    let is_across = |&level: &usize| {
        let (own, inner) = (levels[level], count(&levels[..level]));
        // A group that spans several positions of wide pixels shares their lines anyway.
        let is_shared = inner < super::MAX_GROUP && stride(level) >= 16;
        let repays = own.extent >= (16 / levels[0].dst as usize).clamp(4, 9);
        (1..LINE.min(stride(1))).contains(&stride(level))
            && inner >= WARP
            && !is_shared
            && repays
            && can_step(own, 1)
    };
    match (2..levels.len()).filter(is_across).min_by_key(|&level| stride(level)) {
        Some(level) => shorten(levels, level, 1, times.max(16).min(levels[level].extent)),
        None => spread(levels, times, |_| true),
    }
}
