//! Chooses the kernel for a strided copy or a fill.

use super::lines::{Lines, alignment, is_long};
use super::moves::{count, levels, spread, spread_reads};
use super::{Buffer, Launcher, Result};
use crate::params::{Repeat, Shares, Stretches};
use crate::program::{COPY, FILL};
use clops_core::plan::{Axis, Copy, Source};

/// Where a source's 256-byte table lies. The first table changes nothing.
pub(super) fn table_offset(source: &Source) -> usize {
    source.requant.map_or(0, |_| 256 * (source.input + 1))
}

/// The destination, the four sources, and the tables. Spare sources repeat the last.
pub(super) fn buffers(dst: Buffer, plan: &Copy) -> [Buffer; 6] {
    let source = |slot: usize| Buffer::Input(plan.sources[slot.min(plan.sources.len() - 1)].input);
    [dst, source(0), source(1), source(2), source(3), Buffer::Tables]
}

/// `first` gives the position on the split level from which a slot's source is read.
fn shares(plan: &Copy, first: impl Fn(usize) -> usize) -> Shares {
    let mut shares = Shares { level: plan.split as u32, firsts: [u32::MAX; 4], tables: [0; 4] };
    for (slot, source) in plan.sources.iter().enumerate() {
        shares.firsts[slot] = first(slot) as u32;
        shares.tables[slot] = table_offset(source) as u32;
    }
    shares
}

fn requantizes(plan: &Copy) -> bool {
    plan.sources.iter().any(|source| source.requant.is_some())
}

/// `LINE_REPEATS` in cl/blocks.cl.
pub(super) const LINE_REPEATS: usize = 4;

/// Lets each work-item move a block of `LINE_REPEATS` lines, along the longest of the `levels` around
/// them that has one source. Shortens that level to match.
pub(super) fn repeat(plan: &Copy, levels: &mut [Axis]) -> Repeat {
    let free = levels
        .iter_mut()
        .zip(1..)
        .filter(|&(_, level)| plan.sources.len() == 1 || level != plan.split);
    let Some((axis, level)) = free.max_by_key(|(axis, _)| axis.extent) else {
        return Repeat::default();
    };
    // A multiple of 32 keeps every move as aligned as the first.
    let (extent, step) = (axis.extent, axis.extent.div_ceil(LINE_REPEATS).next_multiple_of(32));
    if extent <= step {
        return Repeat::default();
    }
    axis.extent = step;
    let far = |stride: isize| (stride as u32).wrapping_mul(step as u32);
    Repeat {
        level: level as u32,
        step: step as u32,
        extent: extent as u32,
        dst: far(axis.dst),
        src: axis.src.map(far),
    }
}

/// A work-item repeats its move only from row to row. So one very long row becomes many, and a rest.
fn cut_long_row(plan: &Copy) -> Option<[Copy; 2]> {
    const PIECE: usize = 4096;
    let Copy { nest, sources, .. } = plan;
    if sources.len() > 1 || !nest.axes.is_empty() || nest.row < 2048 * PIECE {
        return None;
    }
    let (mut pieces, mut rest, extent) = (plan.clone(), plan.clone(), nest.row / PIECE);
    pieces.nest.axes.extend([Axis { extent, dst: PIECE as isize, src: [PIECE as isize; 4] }]);
    rest.nest.dst += extent * PIECE;
    rest.nest.src = nest.src.map(|offset| offset + extent * PIECE);
    for (part, row) in [(&mut pieces, PIECE), (&mut rest, nest.row % PIECE)] {
        (part.nest.row, part.sources[0].end) = (row, row);
    }
    Some([pieces, rest])
}

impl Launcher<'_> {
    pub(super) fn copy_to(&mut self, dst: Buffer, plan: &Copy) -> Result {
        if plan.nest.is_empty() {
            return Ok(());
        }
        let in_row = if plan.split == 0 { &plan.sources[..] } else { &[] };
        let ends = in_row.iter().map(|source| source.end);
        let width = alignment(ends.chain([plan.nest.row, Lines::of(&plan.nest, 0).alignment()]));
        if let Some(parts) = cut_long_row(plan).filter(|_| width < 16) {
            return parts.iter().try_for_each(|part| self.copy_to(dst, part));
        }
        if !requantizes(plan)
            && (self.transpose(dst, plan)?
                || self.pixels(dst, plan)?
                || self.tiles(dst, plan, width)?)
        {
            return Ok(());
        }
        let width = if requantizes(plan) { 1 } else { width };
        let stretch = plan.nest.row / in_row.len().max(1);
        if width < 16 && self.whole_blocks && is_long(stretch, width) {
            self.copy_rows(dst, plan)
        } else {
            self.copy_units(dst, plan, width)
        }
    }

    fn copy_rows(&mut self, dst: Buffer, plan: &Copy) -> Result {
        let mut axes = plan.nest.axes.clone();
        let repeat = repeat(plan, &mut axes);
        let mut lines = Lines { axes: &axes, ..Lines::of(&plan.nest, 0) };
        let (mut stretches, mut per_line) = (Stretches::default(), 0);
        for (slot, source) in plan.sources.iter().enumerate() {
            let (first_item, start, end) = match plan.split {
                0 => (per_line, plan.start(slot), source.end),
                _ => (0, 0, plan.nest.row),
            };
            per_line = first_item + lines.tiles(1, start, end - start);
            lines.src[slot] = lines.src[slot].wrapping_add(start);
            stretches.first_items[slot] = first_item as u32;
            stretches.starts[slot] = start as u32;
            stretches.lengths[slot] = (end - start) as u32;
        }
        let shares = shares(plan, |slot| match plan.split {
            0 => stretches.first_items[slot] as usize,
            _ => plan.start(slot),
        });
        let (nest, buffers) = (lines.nest(per_line), buffers(dst, plan));
        let (kernel, count, steps) =
            if requantizes(plan) { ("requantize_rows", 6, 4) } else { ("rows", 5, 1) };
        let call = COPY.call(kernel, &buffers[..count], &[&nest, &shares, &repeat, &stretches]);
        self.launch(&call, nest.items as usize, steps * LINE_REPEATS)
    }

    fn copy_units(&mut self, dst: Buffer, plan: &Copy, width: usize) -> Result {
        let mut levels = levels(&plan.nest, [width; 2]);
        let times = self.limits.moves_each(count(&levels), 16 / width);
        let moves = match plan.sources.len() {
            1 => spread_reads(&mut levels, times),
            _ => spread(&mut levels, times, |level| level != plan.split),
        };
        let shares =
            shares(plan, |slot| plan.start(slot) / if plan.split == 0 { width } else { 1 });
        let nest = Lines { axes: &levels[1..], ..Lines::of(&plan.nest, 0) }.nest(levels[0].extent);
        let buffers = buffers(dst, plan);
        let kernel = ["units1", "units2", "units4", "units8", "units16"][width.ilog2() as usize];
        let (kernel, count) = if requantizes(plan) { ("requantize_units", 6) } else { (kernel, 5) };
        let call = COPY.call(kernel, &buffers[..count], &[&nest, &shares, &moves]);
        self.launch(&call, nest.items as usize, moves.times as usize)
    }

    /// Copies whole blocks from the first input, for benchmarks.
    pub fn plain_copy(&mut self, blocks: usize) -> Result {
        let buffers = [Buffer::Output(0), Buffer::Input(0)];
        self.launch(&FILL.call("plain_copy", &buffers, &[&(blocks as u32)]), blocks.max(1), 1)
    }
}
