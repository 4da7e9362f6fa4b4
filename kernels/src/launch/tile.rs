//! Cuts a transpose into boxes, each of which a group turns in local memory. See cl/tile.cl.

use super::copy::buffers;
use super::lines::Lines;
use super::moves::{Levels, MOST_MOVES, SECTOR, WARP, aligned_steps, count, levels, spread};
use super::{Buffer, Launcher, Param, Result, STAGED_GROUP};
use crate::params::{Boxes, Divisor, MAX_RANK, Moves, TILE_RANK, TileAxis, Walk};
use crate::program::STAGED;
use clops_core::plan::{Axis, Copy};

/// Numbers of levels.
type Order = heapless::Vec<usize, { MAX_RANK + 1 }>;

/// How many positions of each level a box spans.
type Sides = [usize; MAX_RANK + 1];

/// OpenCL promises 32 KiB of local memory.
const MOST_BYTES: usize = 30 << 10;

/// Whether neighbouring work-items would read from so many places that the cache cannot keep up.
fn is_scattered(levels: &[Axis]) -> bool {
    let (mut lanes, mut sectors, mut farthest) = (WARP / levels[0].extent, 1, 0);
    for level in &levels[1..] {
        if lanes > 1 {
            let stride = level.src[0].unsigned_abs();
            sectors *= (level.extent.min(lanes) * stride.min(SECTOR)).div_ceil(SECTOR);
            (lanes, farthest) = (lanes / level.extent, farthest.max(stride));
        }
    }
    // Wider units do better alone, if they are pixels or share cache lines.
    sectors >= 8 && (levels[0].dst == 1 || (levels[0].extent == 1 && farthest >= 4 * SECTOR))
}

/// Widens the box along `order` until those levels hold about `units`, and it holds at most `most`.
/// Only the last level that this reaches is cut.
fn grow(sides: &mut Sides, levels: &[Axis], order: &[usize], units: usize, most: usize) {
    let mut held = 1;
    for &level in order {
        let Axis { extent, dst, src } = levels[level];
        let room = most / (sides.iter().product::<usize>() / sides[level]);
        let wanted = units.div_ceil(held);
        // Half as much again is worth it, if that leaves the level whole.
        if extent > room.min(wanted + wanted / 2) {
            let longest = wanted.min(room).max(1);
            let even = extent.div_ceil(extent.div_ceil(longest));
            let aligned = even.next_multiple_of(aligned_steps(dst.min(src[0].abs())));
            sides[level] = sides[level].max(if aligned <= longest { aligned } else { even });
            return;
        }
        sides[level] = extent;
        held *= extent;
    }
}

fn is_cut(levels: &[Axis], sides: &Sides, level: usize) -> bool {
    (2..levels[level].extent).contains(&sides[level])
}

/// A box of up to `most` units, with long stretches in both orders, that cuts at most two levels.
fn choose_box(levels: &[Axis], [written, read]: [&Order; 2], most: usize) -> Sides {
    let mut sides = [1; _];
    grow(&mut sides, levels, written, most.isqrt() * levels[0].extent.isqrt(), most);
    grow(&mut sides, levels, read, most, most);
    let mut filled = sides;
    grow(&mut filled, levels, written, most, most);
    let cuts = written.iter().filter(|&&level| is_cut(levels, &filled, level)).count();
    if cuts <= 2 { filled } else { sides }
}

/// A box as it lies in local memory, which is in the order of the source.
struct Tile {
    /// The levels of a box. `dst` steps through the tile, and the first source through a buffer.
    reads: Levels,
    writes: Levels,
    /// The loops over the boxes.
    outer: Levels,
    boxes: Boxes,
    bytes: usize,
}

impl Tile {
    fn new(levels: &Levels, read: &Order, sides: &Sides) -> Self {
        let (mut reads, mut writes, mut outer) = (levels.clone(), levels.clone(), levels.clone());
        let width = levels[0].dst as usize;
        let pixel = (levels[0].extent * width).next_multiple_of(width.max(4));
        let mut boxes = Boxes { width: width as u32, extents: [1; 2], ..Boxes::default() };
        let (mut bytes, mut cuts, mut run) = (width, 0, None);
        for &level in read {
            let (Axis { extent, dst, src }, side) = (levels[level], sides[level]);
            // Neighbouring work-items write along level 1, and should read from different banks.
            let crowds = level == 1 && bytes % SECTOR == 0;
            let ends_run = run.is_none() && (src[0] != bytes as isize || crowds || cuts > 0);
            if side > 1 && ends_run {
                run = Some(bytes);
                bytes = bytes.next_multiple_of(16);
            }
            if side > 1 && (ends_run || (run.is_some() && level == 1)) {
                bytes = (bytes.div_ceil(pixel) | 1) * pixel;
            }
            let mut counts = [0; 2];
            if is_cut(levels, sides, level) {
                (counts[cuts], boxes.extents[cuts]) = (1, extent as u32);
                boxes.run_steps[cuts] = run.map_or(bytes as u32, |_| 0);
                cuts += 1;
            }
            let steps = |outside| [outside, counts[0], counts[1], 0];
            writes[level] = Axis { extent: side, dst: bytes as isize, src: steps(dst) };
            reads[level] = run.map_or(Axis::UNIT, |_| Axis { src: steps(src[0]), ..writes[level] });
            let far = |stride: isize| stride.wrapping_mul(side as isize);
            outer[level] =
                Axis { extent: extent.div_ceil(side), dst: far(dst), src: steps(src[0]).map(far) };
            bytes *= side;
        }
        let run = run.unwrap_or(bytes);
        reads[0] = Axis { extent: run.div_ceil(16), dst: 16, src: [16, 0, 0, 0] };
        outer.retain(|level| level.extent > 1);
        boxes.run = run as u32;
        Self { reads, writes, outer, boxes, bytes: bytes.next_multiple_of(16) }
    }
}

/// A walk through `axes` in `order`.
fn walk(axes: &[Axis], order: &[usize], times: usize) -> Option<(Walk, Moves)> {
    let mut levels: Levels =
        order.iter().map(|&level| axes[level]).filter(|axis| axis.extent > 1).collect();
    let moves = spread(&mut levels, times, |_| true);
    let (items, rank) = (count(&levels) as u32, levels.len() as u32);
    let mut walk = Walk { items, rank, ..Walk::default() };
    for (twin, level) in walk.axes.iter_mut().zip(&levels) {
        let [outside, cuts @ .., _] = level.src.map(|stride| stride as u32);
        let (extent, inside) = (Divisor::new(level.extent), level.dst as u32);
        *twin = TileAxis { extent, inside, outside, cuts };
    }
    (levels.len() <= TILE_RANK).then_some((walk, moves))
}

impl Launcher<'_> {
    /// Launches `plan` if it is a transpose that gains by tiles.
    pub(super) fn tiles(&mut self, dst: Buffer, plan: &Copy, width: usize) -> Result<bool> {
        if !self.may_stage() || plan.sources.len() > 1 {
            return Ok(false);
        }
        let levels = levels(&plan.nest, [width; 2]);
        let repeats_reads = levels.iter().any(|level| level.src[0] == 0);
        if repeats_reads || !is_scattered(&levels) {
            return Ok(false);
        }
        let written: Order = (0..levels.len()).collect();
        let mut read = written.clone();
        read.sort_unstable_by_key(|&level| (levels[level].src[0].unsigned_abs(), level));
        if read == written {
            return Ok(false);
        }
        // A core holds more small tiles, and those of narrow units take long to write.
        let most = if width <= 2 { 8 << 10 } else { 16 << 10 } / width;
        let tile = Tile::new(&levels, &read, &choose_box(&levels, [&written, &read], most));
        let group = self.limits.group.min(STAGED_GROUP);
        let units_each = count(&tile.writes).div_ceil(group);
        let reads = walk(&tile.reads, &read, self.blocks_in_flight());
        let writes = walk(&tile.writes, &written, units_each.min(MOST_MOVES));
        let suits = tile.reads[0].extent > 1 && tile.bytes <= MOST_BYTES;
        let (Some(reads), Some(writes), true) = (reads, writes, suits) else { return Ok(false) };

        let src = [plan.nest.src[0], 0, 0, 0];
        let nest = Lines { dst: plan.nest.dst, src, axes: &tile.outer }.nest(1);
        let params: [&dyn Param; _] =
            [&nest, &tile.boxes, &reads.0, &reads.1, &writes.0, &writes.1];
        let mut call = STAGED.call("transpose_boxes", &buffers(dst, plan)[..2], &params);
        call.local_bytes = tile.bytes;
        self.launch_in(group, &call, nest.items as usize * group, 2 * units_each).map(|()| true)
    }
}
