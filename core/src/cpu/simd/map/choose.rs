//! Chooses the loop for a function of each element.

use crate::cpu::common::tiles::{Tiling, even_depth, least_depth, lines, packed};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::mapper::{Kernel, Mapper};
use crate::cpu::simd::base::order::{Runs, lead};
use crate::cpu::simd::base::output::{Lines, Output, is_aligned};
use crate::cpu::simd::copy::{Sides, copy, transpose_long};
use crate::plan::{Map, Nest, Space, advance};

/// A row of so many elements is worth the work at its two ends.
const LONG_ROW: usize = 256;

/// So few rows are not worth a tile.
const FEW_ROWS: usize = 8;

/// A transpose with a shorter side than this is one of pixels and planes, for the copy loops.
const SHORTEST_SIDE: usize = 8;

/// The bytes of a tile.
const TILE: usize = if cfg!(test) { 2048 } else { 32 << 10 };

/// Not generic, so that each function of elements adds only its kernel to a program.
pub(super) fn map(isa: Isa, plan: &Map, src: &[u8], dst: &mut [u8], kernel: Kernel) {
    let mapper = &Mapper { from: plan.from.size(), to: plan.to.size(), kernel };
    if plan.nest.is_empty() {
        return;
    }
    if plan.nest.row >= LONG_ROW * mapper.to || plan.nest.count_from(0) <= FEW_ROWS {
        return by_rows(isa, &plan.nest, mapper, src, dst);
    }
    let sides = Sides::of(&plan.nest, mapper.from).filter(|sides| {
        sides.width().min(sides.height()) >= SHORTEST_SIDE
            && sides.width() * mapper.to >= 8 * LINE
            && is_aligned(&plan.nest, dst, mapper.to)
    });
    // Long strips are faster than tiles, unless those have far fewer bytes to move.
    let has_strips = sides.as_ref().is_some_and(|sides| sides.height() * mapper.from >= 8 * LINE);
    let narrows = mapper.from > if has_strips { 2 * mapper.to } else { mapper.to };
    if narrows && narrowing_first(isa, plan, mapper, src, dst) {
        return;
    }
    if !sides.is_some_and(|sides| transpose_long(isa, &sides, Some(mapper), src, dst)) {
        by_tiles(isa, plan, mapper, src, dst);
    }
}

fn by_rows(isa: Isa, nest: &Nest, mapper: &Mapper, src: &[u8], dst: &mut [u8]) {
    vectorized!(isa, {
        let along = nest.axis(0);
        let lead = lead(mapper.in_source(nest.row) as isize, along.src[0]);
        let mut output = Output::new(isa, nest, dst);
        for (at, count) in Runs::new(nest, 0) {
            for step in 0..count {
                let src = &src[advance(at.src[0], step, along.src[0])..];
                mapper.row(&mut output, src, advance(at.dst, step, along.dst), nest.row, lead);
            }
        }
    })
}

#[repr(align(64))]
struct Room([u8; TILE + 8 * LINE]);

/// The copy loops gather each tile, in the order of the destination.
#[inline(never)]
fn by_tiles(isa: Isa, plan: &Map, mapper: &Mapper, src: &[u8], dst: &mut [u8]) {
    let (from, to, mut space) = (mapper.from, mapper.to, plan.space());
    space.simplify();
    let Room(room) = &mut Room([0; _]);
    let tiling = |capacity| Tiling::new(&space, [(1, from)].into_iter(), capacity);
    let gather = |tile: &Space, room: &mut [u8]| {
        copy(isa, &packed(tile, 0).nest(0, 1, from), src, room);
    };
    let even = even_depth(&space, 0, 1);
    if even < least_depth(&space) {
        // Results that do not follow each other in the destination are copied there.
        let capacity = TILE / LINE / (from + to) * LINE;
        let (results, inputs) = room.split_at_mut(capacity * to);
        return tiling(capacity).for_each(&space, |tile, _| {
            gather(tile, inputs);
            let len = (tile.len() * to).next_multiple_of(LINE);
            (mapper.kernel)(inputs, &mut Lines::cached(&mut results[..len]), 0);
            copy(isa, &packed(tile, 1).nest(0, 1, to), results, dst);
        });
    }
    let tiling = tiling(TILE / from);
    let depth = even.min(tiling.depth(&space));
    let mut output = Output::in_lines(isa, space.len() * to, tiling.len(depth) * to, dst);
    tiling.for_each(&space, |tile, next| {
        gather(tile, room);
        // The kernel fetches the next tile's source as it goes, if that lies together.
        let reach = next.filter(|_| output.streams()).map(|next| next.reach(1));
        let lead =
            reach.filter(|(low, high)| high - low < 2 * tile.len() as i64).map_or(0, |(low, _)| {
                src[low as usize * from..].as_ptr().addr().wrapping_sub(room.as_ptr().addr())
                    as isize
            });
        lines(tile, depth, |start, first, len| {
            let (output, inputs) = (&mut output, &room[first * from..]);
            vectorized!(isa, mapper.row(output, inputs, start[0] as usize * to, len * to, lead))
        });
    });
}

/// Maps each tile as it lies in the source, so that the copy loops have fewer bytes to move.
/// Returns false, with nothing written, unless the source has long runs.
#[inline(never)]
fn narrowing_first(isa: Isa, plan: &Map, mapper: &Mapper, src: &[u8], dst: &mut [u8]) -> bool {
    const SOURCE: usize = 0;
    const RESULT: usize = 1;
    let (from, to, mut space) = (mapper.from, mapper.to, plan.space());
    space.start.swap(SOURCE, RESULT);
    space.levels.iter_mut().for_each(|level| level.steps.swap(SOURCE, RESULT));
    space.simplify();
    let even = even_depth(&space, SOURCE, 1);
    if even < least_depth(&space) {
        return false;
    }
    let Room(room) = &mut Room([0; _]);
    let tiling = Tiling::new(&space, [(RESULT, to)].into_iter(), TILE / to);
    let depth = even.min(tiling.depth(&space));
    let next_line = (depth..space.levels.len()).find(|&it| tiling.len(it + 1) > tiling.len(it));
    let stride = next_line.map_or(0, |it| space.levels[it].steps[SOURCE] as isize * from as isize);
    let lead = lead((tiling.len(depth) * from) as isize, stride);
    tiling.for_each(&space, |tile, _| {
        {
            let results = &mut Output::sized(isa, 0, 0, room);
            lines(tile, depth, |start, first, len| {
                let (results, src) = (&mut *results, &src[start[SOURCE] as usize * from..]);
                vectorized!(isa, mapper.row(results, src, first * to, len * to, lead))
            });
        }
        copy(isa, &packed(tile, SOURCE).nest(RESULT, SOURCE, to), room, dst);
    });
    true
}
