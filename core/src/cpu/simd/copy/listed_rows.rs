//! Moves short rows by a list of where each lies in the source. The list covers as many axes as
//! make a line of a tile, so short axes cost no more than long ones.

use super::bytewise::bytewise;
use super::column_heads::repeat;
use crate::cpu::common::tiles::{Shape, Tiling, even_depth, lines};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::firmware::IS_FIRMWARE;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::order::read_ahead;
use crate::cpu::simd::base::output::Output;
use crate::cpu::simd::base::vector::{WIDTH, copy_array, copy_short};
use crate::info::MAX_RANK;
use crate::plan::Nest;

/// The bytes of a row. Narrower ones are faster shuffled or transposed, several to a vector.
const NARROWEST: usize = 13;
const WIDEST: usize = 256;

/// The most rows and the most bytes of a tile.
const MOST_ROWS: usize = if cfg!(test) || IS_FIRMWARE { 128 } else { 1024 };
const TILE: usize = 16 << 10;

/// Preparing the tiles costs as much as moving this many rows one by one.
const FEWEST_ROWS: usize = if cfg!(test) { 32 } else { 1024 };

/// Rows that share a bounds check of the destination.
const GROUP: usize = 4;

/// Returns false, with nothing written, if the nest is of another kind.
#[inline(never)]
pub(super) fn listed_rows(isa: Isa, nest: &Nest, src: &[u8], dst: &mut [u8]) -> bool {
    let size = nest.row;
    let suits = (NARROWEST..=WIDEST).contains(&size)
        && nest.count_from(0) >= FEWEST_ROWS
        && nest.axes.len() < MAX_RANK
        && nest.axis(0).dst == size as isize;
    if !suits {
        return false;
    }
    let space = bytewise(nest);
    let shape = Shape { line: 16 * LINE + size - 1, run: (4 * size).max(4 * LINE) as u64 };
    let tiling = Tiling::shaped(&space, [(1, 1)].into_iter(), TILE.min(MOST_ROWS * size), shape);
    let even = even_depth(&space, 0, 1).min(tiling.depth(&space));
    let mut output = Output::in_lines(isa, space.len(), tiling.len(even), dst);
    // Only the outermost axis of a line is ever cut, so a tile at an edge takes the list's start.
    let list = &mut [0; MOST_ROWS];
    for (depth, axis) in (1..even).zip(&nest.axes) {
        let moved = |offset: isize, times: usize| offset + times as isize * axis.src[0];
        repeat(&mut list[..tiling.len(depth + 1) / size], tiling.len(depth) / size, moved);
    }
    let run = match size {
        ..=16 => move_line::<16, NARROWEST>,
        17..=32 => move_line::<32, 17>,
        33..=64 => move_line::<64, 33>,
        65..=96 => move_line::<96, 65>,
        97..=128 => move_line::<128, 97>,
        129..=192 => move_line::<192, 129>,
        _ => move_line::<WIDEST, 193>,
    };
    tiling.for_each(&space, |tile, next| {
        let lead = next.map_or(0, |next| (next.start[1] - tile.start[1]) as isize);
        let onwards = next.map(|next| (next.start[0] - tile.start[0]) as usize);
        lines(tile, even, |start, _, len| {
            let (to, from) = (start[0] as usize, start[1] as usize);
            if let Some(onwards) = onwards.filter(|&onwards| onwards != len || len < tile.len()) {
                output.prefetch_stretch(to.wrapping_add(onwards), len);
            }
            run(isa, Line { src, from, offsets: &list[..len / size], size, lead }, to, &mut output);
        });
    });
    true
}

/// Rows of `size` bytes that are neighbours in the destination.
#[derive(Clone, Copy)]
struct Line<'a> {
    src: &'a [u8],
    from: usize,
    offsets: &'a [isize],
    size: usize,
    /// From a row to the same row of the next tile.
    lead: isize,
}

/// Moves `N` bytes for each row, which has at least `LEAST`. What is too much spills over the next row.
fn move_line<const N: usize, const LEAST: usize>(
    isa: Isa,
    Line { src, from, offsets, size, lead }: Line,
    mut to: usize,
    output: &mut Output,
) {
    vectorized!(isa, {
        // Changes nothing, but spares the stores their bounds checks.
        let size = size.clamp(LEAST, N);
        let fetched = |offset: isize| {
            let at = from.wrapping_add_signed(offset);
            for line in 0..const { LEAST.div_ceil(LINE) } {
                read_ahead(isa, src, at + line * LINE, lead);
            }
            if N > WIDTH {
                read_ahead(isa, src, at + size - 1, lead);
            }
            at
        };
        let fitting = output.piece() / size;
        for piece in offsets.chunks((fitting / GROUP).max(1) * GROUP.min(fitting)) {
            let (mut room, mut rest) = (output.room(to, piece.len() * size), piece);
            while let Some((group, later)) = rest.split_first_chunk::<GROUP>()
                && let Some(rows) = room.get_mut(..GROUP * N)
            {
                for (number, &offset) in group.iter().enumerate() {
                    let (row, at) = (&mut rows[number * size..], fetched(offset));
                    match src.len().checked_sub(N) {
                        Some(last) if at <= last => copy_array::<N>(row, &src[at..]),
                        _ => exactly(&mut row[..size], &src[at..]),
                    }
                }
                (room, rest) = (&mut room[GROUP * size..], later);
            }
            for (row, &offset) in room.chunks_exact_mut(size).zip(rest) {
                copy_short(row, &src[fetched(offset)..]);
            }
            to += piece.len() * size;
        }
    })
}

/// For a row at the end of the source, which has no bytes to spare.
#[cold]
fn exactly(row: &mut [u8], src: &[u8]) {
    copy_short(row, src);
}
