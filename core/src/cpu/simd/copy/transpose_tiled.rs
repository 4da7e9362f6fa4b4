//! Transposes whose sides are short or made of several axes, or whose elements have an odd size.

use super::bytewise::bytewise;
use super::column_heads::{Heads, MOST_COLUMNS, repeat};
use super::matrices::{Matrices, ROOM, Room, SPELL, WIDEST};
use crate::cpu::common::tiles::{Shape, Tiling, even_depth, lines, packed};
use crate::cpu::common::walk::{Offsets, Walk};
use crate::cpu::simd::base::ahead::Ahead;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::output::{Output, SHORTEST_STREAM};
use crate::cpu::simd::base::vector::WIDTH;
use crate::info::{MAX_RANK, PerAxis};
use crate::plan::{Axis, Level, Nest, Space};

/// Columns that are enough to fill the vectors, so that no more axes need join them.
const MANY_COLUMNS: usize = 32;

const MOST_ROWS: usize = MOST_COLUMNS;

// A tile at an edge may join more loops than a whole one, and its tables must still fit.
const _: () =
    assert!(MANY_COLUMNS * (ROOM / SHORTEST_STREAM) <= MOST_COLUMNS && ROOM / WIDTH <= MOST_ROWS);

/// Preparing the tiles costs as much as moving this many elements one by one.
const FEWEST_ELEMENTS: usize = if cfg!(test) { 32 } else { 1024 };

/// So few planes take fewer instructions to shuffle than to transpose.
pub(super) const FEW_PLANES: usize = 4;

/// Which loops of a space make its matrices. The first is the element, and the others repeat them.
struct TileSides {
    /// The loops after the first, up to this one, give the columns.
    across: usize,
    /// These give the rows, innermost in the source first.
    down: PerAxis<usize>,
    columns: usize,
    rows: usize,
}

impl TileSides {
    /// `None` unless the source is contiguous along another loop than the destination.
    fn of(levels: &[Level]) -> Option<Self> {
        let size = levels[0].extent;
        let first =
            (2..levels.len()).find(|&it| levels[it].steps[1].unsigned_abs() == size as u64)?;
        let (mut across, mut columns) = (1, 1);
        // A loop that could carry on either side goes to the shorter, once columns fill a vector.
        // Its step measures the rows, because that is the same in a tile at an edge.
        let is_for_the_rows = |level: &Level, columns: usize| {
            columns * size >= WIDTH && (1..(columns * size) as i64).contains(&level.steps[1])
        };
        while across < first && columns < MANY_COLUMNS && !is_for_the_rows(&levels[across], columns)
        {
            (across, columns) = (across + 1, columns * levels[across].extent);
        }
        let (mut down, mut rows) = (PerAxis::from_array([first]), levels[first].extent);
        // A short row spills over the one after it, so rows must then come in order.
        while columns * size >= WIDTH
            && let Some(next) = (across..levels.len())
                .find(|it| levels[*it].steps[1] == (rows * size) as i64 && !down.contains(it))
        {
            down.extend([next]);
            rows *= levels[next].extent;
        }
        Some(Self { across, down, columns, rows })
    }

    /// Whether neither a few shuffles nor the long strips of `transpose_long` serve them.
    fn are_awkward(&self, levels: &[Level]) -> bool {
        let size = levels[0].extent;
        let (width, height) = (levels[1].extent, levels[self.down[0]].extent);
        let is_joined = |part: usize, whole: usize| part < whole && part * size < 2 * LINE;
        let needs_other_moves = !matches!(size, 1 | 2 | 4 | 8);
        let is_small = width * size < LINE || size <= 2 && width * height * size <= ROOM;
        self.columns.min(self.rows) > FEW_PLANES
            && (needs_other_moves
                || is_small
                || is_joined(width, self.columns)
                || is_joined(height, self.rows))
    }
}

/// Returns false, with nothing written, if the nest is of another kind or suits another loop better.
#[inline(never)]
pub(super) fn transpose_tiled(isa: Isa, nest: &Nest, src: &[u8], dst: &mut [u8]) -> bool {
    let size = nest.row;
    let may_suit = size <= WIDEST
        && nest.count_from(0) >= FEWEST_ELEMENTS
        && nest.axes.len() < MAX_RANK
        && nest.axis(0).dst == size as isize
        && nest.axis(0).src[0] != 0;
    if !may_suit {
        return false;
    }
    let mut space = bytewise(nest);
    let sides = TileSides::of(&space.levels).filter(|sides| sides.are_awkward(&space.levels));
    let Some(TileSides { down, columns, rows, .. }) = sides else { return false };
    if space.levels[down[0]].steps[1] < 0 {
        space.reverse(down[0]);
    }
    let most = rows.saturating_mul(MOST_COLUMNS).min(columns.saturating_mul(MOST_ROWS));
    let capacity = ROOM.min(most.saturating_mul(size));
    let shape = Shape { line: SHORTEST_STREAM + size - 1, run: (4 * size).max(2 * LINE) as u64 };
    let tiling = Tiling::shaped(&space, [(1, 1)].into_iter(), capacity, shape);
    let mut first = space.levels.clone();
    for (depth, level) in first.iter_mut().enumerate() {
        level.extent = tiling.len(depth + 1) / tiling.len(depth);
    }
    let fits = |tile: TileSides| tile.columns <= MOST_COLUMNS && tile.rows <= MOST_ROWS;
    let suits = TileSides::of(&first).is_some_and(fits);
    if suits {
        by_tiles(isa, &space, &tiling, src, dst);
    }
    suits
}

#[inline(never)]
fn by_tiles(isa: Isa, space: &Space, tiling: &Tiling, src: &[u8], dst: &mut [u8]) {
    let even = even_depth(space, 0, 1).min(tiling.depth(space));
    let mut output = Output::in_lines(isa, space.len(), tiling.len(even), dst);
    let (room, mut ahead) = (&mut Room([0; _]), Ahead::new(isa));
    let (heads, rows) = (&mut Heads::default(), &mut [0; MOST_ROWS]);
    let mut tables =
        Tables { heads, origin: 0, across: PerAxis::new(), rows, down: PerAxis::new() };
    tiling.for_each(space, |tile, next| {
        let Some(sides) = TileSides::of(&tile.levels) else { return };
        // The result lies packed in the room.
        let within = packed(tile, 0);
        tables.update(&within, &sides, src);
        ahead.clear();
        if let Some(next) = next {
            ahead.add(src, next, 1, 1, (tile.len() / SPELL).max(1));
        }
        let others = (sides.across..tile.levels.len()).filter(|it| !sides.down.contains(it));
        let others: PerAxis<_> = others.map(|it| axis_of(&within.levels[it])).collect();
        let shift = (tile.start[1] as usize).wrapping_sub(tables.origin);
        let corners = Walk::new(&others, Offsets { dst: 0, src: [shift; _] });
        let matrices = Matrices {
            size: tile.levels[0].extent,
            heads: tables.heads,
            columns: sides.columns,
            rows: &tables.rows[..sides.rows],
        };
        let corners = &mut corners.map(|at| (at.src[0] as isize, at.dst));
        matrices.turn(isa, corners, room, &mut || ahead.fetch());
        let onwards = next.map(|next| (next.start[0] - tile.start[0]) as usize);
        let (output, room) = (&mut output, &room.0);
        vectorized!(isa, {
            lines(
                tile,
                even,
                #[inline(always)]
                |start, first, len| {
                    let to = start[0] as usize;
                    if let Some(onwards) =
                        onwards.filter(|&onwards| onwards != len || len < tile.len())
                    {
                        output.prefetch_stretch(to.wrapping_add(onwards), len);
                    }
                    output.copy_padded(to, len, &room[first..]);
                },
            )
        });
    });
}

fn axis_of(level: &Level) -> Axis {
    Axis { extent: level.extent, dst: level.steps[0] as isize, src: [level.steps[1] as isize; _] }
}

/// Where a tile's columns and rows start. Most tiles have the same shape as the one before.
struct Tables<'a, 'b> {
    heads: &'b mut Heads<'a>,
    /// The start of the tile that the heads point into, and its loops across.
    origin: usize,
    across: PerAxis<Axis>,
    rows: &'b mut [u16],
    down: PerAxis<Axis>,
}

impl<'a> Tables<'a, '_> {
    fn update(&mut self, tile: &Space, sides: &TileSides, src: &'a [u8]) {
        let across: PerAxis<_> = tile.levels[1..sides.across].iter().map(axis_of).collect();
        if across != self.across {
            self.origin = tile.start[1] as usize;
            self.heads.clear();
            self.heads.push(src, self.origin);
            across.iter().for_each(|axis| self.heads.repeat(axis.extent, axis.src[0]));
            self.heads.fill_up(WIDTH);
            self.across = across;
        }
        let down: PerAxis<_> = sides.down.iter().map(|&it| axis_of(&tile.levels[it])).collect();
        if down != self.down {
            let (mut count, rows) = (1, &mut self.rows);
            for axis in &down {
                let moved = |row: u16, times: usize| row + (times * axis.dst as usize) as u16;
                repeat(&mut rows[..count * axis.extent], count, moved);
                count *= axis.extent;
            }
            self.down = down;
        }
    }
}
