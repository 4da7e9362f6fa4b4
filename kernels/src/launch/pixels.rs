//! Recognises copies whose rows are narrow pixels on long lines.

use super::copy::{LINE_REPEATS, buffers, repeat};
use super::lines::Lines;
use super::{Buffer, Launcher, Result};
use crate::params::{MAX_RANK, Pixels, Planes};
use crate::program::COPY;
use clops_core::plan::{Axis, Copy, Nest};

/// On shorter lines, the partial tiles at the ends cost more than whole ones save.
const SHORTEST_LINE: usize = 64;

fn is_channel(size: usize) -> bool {
    matches!(size, 1 | 2 | 4 | 8)
}

fn steps_by(axis: Axis, dst: usize, src: isize) -> bool {
    axis.dst == dst as isize && axis.src == [src; 4]
}

/// A kernel that gives each work-item a tile of `blocks` blocks.
struct Tiled<'a> {
    kernel: &'static str,
    blocks: usize,
    lines: Lines<'a>,
    pixels: Pixels,
    /// What each line's start in the destination must be a multiple of.
    alignment: usize,
}

/// A mirror of whole pixels, or a reversal of the channels in each.
fn flip(nest: &Nest) -> Option<Tiled<'_>> {
    let (size, inner, outer) = (nest.row, nest.axis(0), nest.axis(1));
    if !steps_by(inner, size, -(size as isize)) {
        return None;
    }
    let pixel = size * inner.extent;
    let swaps = steps_by(outer, pixel, pixel as isize) && (pixel <= 16 || inner.extent == 3);
    let (mut lines, length, pixel, channel) = match swaps {
        true => (Lines::of(nest, 2), pixel * outer.extent, pixel, size),
        false => (Lines::of(nest, 1), pixel, size, size / 3),
    };
    // A swap reads upwards from the start of its first pixel, and a mirror down from the end.
    lines.src[0] = lines.src[0].wrapping_add(size).wrapping_sub(if swaps { pixel } else { 0 });
    let pixels =
        Pixels { length: length as u32, backwards: u32::from(!swaps), ..Pixels::default() };
    if pixel.is_power_of_two() && size < 16 {
        let pixels = Pixels { size: (if swaps { pixel } else { 16 } - size) as u32, ..pixels };
        return Some(Tiled { kernel: "flip", blocks: 1, lines, pixels, alignment: pixel });
    }
    let pixels = Pixels { size: channel as u32, ..pixels };
    let triples = Tiled { kernel: "flip_triples", blocks: 3, lines, pixels, alignment: channel };
    (pixel == 3 * channel && is_channel(channel)).then_some(triples)
}

/// Two to four planes that become the channels of a pixel: inputs, or slices of one input.
fn interleave(plan: &Copy) -> Option<Tiled<'_>> {
    let nest = &plan.nest;
    let (count, size, depth) = match plan.sources.len() {
        1 if nest.axis(0).dst == nest.row as isize => (nest.axis(0).extent, nest.row, 2),
        count => (count, nest.row / count, 1),
    };
    let kernel = ["interleave2", "interleave3", "interleave4"].get(count.checked_sub(2)?)?;
    let (along, mut lines) = (nest.axis(depth - 1), Lines::of(nest, depth));
    let mut ends = plan.sources.iter().zip(1..);
    let is_even = depth == 2 || (plan.split == 0 && ends.all(|(source, n)| source.end == n * size));
    if !is_even || !is_channel(size) || !steps_by(along, count * size, size as isize) {
        return None;
    }
    let step = if depth == 2 { nest.axis(0).src[0] as usize } else { size };
    lines.src = core::array::from_fn(|slot| nest.src[slot].wrapping_add(step.wrapping_mul(slot)));
    let length = (count * size * along.extent) as u32;
    let pixels = Pixels { length, size: size as u32, ..Pixels::default() };
    let alignment = if count == 3 { size } else { (count * size).min(16) };
    Some(Tiled { kernel, blocks: count, lines, pixels, alignment })
}

impl Launcher<'_> {
    /// Launches `plan` if a pixel kernel suits it.
    pub(super) fn pixels(&mut self, dst: Buffer, plan: &Copy) -> Result<bool> {
        if !self.whole_blocks {
            return Ok(false);
        }
        let single = (plan.sources.len() == 1).then_some(&plan.nest);
        let suits = |tiled: &Tiled| {
            tiled.pixels.length as usize >= SHORTEST_LINE * tiled.blocks
                && tiled.lines.dst_alignment() >= tiled.alignment
        };
        let (tiled, sources) = match (single.and_then(flip), interleave(plan)) {
            (Some(tiled), _) if suits(&tiled) => (tiled, 1),
            (_, Some(tiled)) if suits(&tiled) => (tiled, 4),
            _ => return if single.is_some() { self.deinterleave(dst, plan) } else { Ok(false) },
        };
        let Tiled { kernel, blocks, lines, mut pixels, .. } = tiled;
        let (buffers, per_line) =
            (buffers(dst, plan), lines.tiles(blocks, 0, pixels.length as usize));
        let buffers = &buffers[..=sources];
        if blocks == 1 {
            let mut axes: heapless::Vec<_, MAX_RANK> = lines.axes.iter().copied().collect();
            let repeat = repeat(plan, &mut axes);
            let nest = Lines { axes: &axes, ..lines }.nest(per_line);
            let call = COPY.call(kernel, buffers, &[&nest, &pixels, &repeat]);
            self.launch(&call, nest.items as usize, LINE_REPEATS)?;
        } else {
            pixels.staged = self.limits.fast_local_memory.into();
            let nest = lines.nest(per_line);
            let mut call = COPY.call(kernel, buffers, &[&nest, &pixels]);
            call.local_bytes =
                if pixels.staged == 0 { 16 } else { (16 * blocks + 4) * self.limits.group };
            self.launch(&call, nest.items as usize, blocks)?;
        }
        Ok(true)
    }

    /// Some leading channels of pixels of two to four become planes.
    fn deinterleave(&mut self, dst: Buffer, plan: &Copy) -> Result<bool> {
        let (size, along) = (plan.nest.row, plan.nest.axis(0));
        let kernels = [(2, "deinterleave2"), (3, "deinterleave3"), (4, "deinterleave4")];
        let fits =
            |&(n, _): &(usize, _)| is_channel(size) && steps_by(along, size, (n * size) as isize);
        let Some((channels, kernel)) = kernels.into_iter().find(fits) else { return Ok(false) };

        let mut axes = plan.nest.axes.clone();
        axes.remove(0);
        // Planes that line up differently are left to the nest, and each reads the pixels again.
        let is_channels = |axis: &Axis| {
            axis.src[0] == size as isize && axis.extent <= channels && axis.dst % 16 == 0
        };
        let across = axes.iter().position(is_channels).map_or(Axis::UNIT, |i| axes.remove(i));
        let (lines, length) =
            (Lines { axes: &axes, ..Lines::of(&plan.nest, 0) }, size * along.extent);
        if length < SHORTEST_LINE || lines.dst_alignment() < size {
            return Ok(false);
        }
        let nest = lines.nest(lines.tiles(1, 0, length));
        let pixels = Pixels { length: length as u32, size: size as u32, ..Pixels::default() };
        let planes = Planes { count: across.extent as u32, stride: across.dst as u32 };
        let call = COPY.call(kernel, &buffers(dst, plan)[..2], &[&nest, &pixels, &planes]);
        self.launch(&call, nest.items as usize, channels).map(|()| true)
    }
}
