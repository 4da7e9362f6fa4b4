//! Copies whose destination is dense along one axis and whose source is dense along the next.

use super::strip::{Strip, Tile};
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::Unit;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::mapper::Mapper;
use crate::cpu::simd::base::output::{Output, SHORTEST_STREAM, contiguous};
use crate::cpu::simd::base::vector::copy_short;
use crate::plan::{Nest, advance};

/// The usual bytes of a row in a tile.
const SEGMENT: usize = 2 * LINE;

/// The columns of a tile whose rows go through a mapper, which costs a call for each row.
const MAPPED_COLUMNS: usize = 160;

/// Rows of the destination that are finished together, so that their pages stay in the TLB.
const BAND: usize = if cfg!(test) { 128 } else { 1024 };

/// How far ahead each column is fetched.
const AHEAD: usize = 2 * LINE;

/// A column of more bytes is followed as a stream of its own, and few can be at once.
const SHORT_COLUMN: usize = 8 * LINE;

/// Returns false, with nothing written, if the nest is of another kind. With a `mapper`, each
/// element goes through it, and must be aligned in `dst`.
pub(crate) fn transpose(
    unit: Unit,
    nest: &Nest,
    mapper: Option<&Mapper>,
    src: &[u8],
    dst: &mut [u8],
) -> bool {
    let size = mapper.map_or(nest.row, |mapper| mapper.from);
    let run = match size {
        _ if nest.axis(0).dst != nest.row as isize => return false,
        _ if mapper.is_some_and(|mapper| mapper.to != nest.row) => return false,
        _ if nest.axis(1).src[0].unsigned_abs() != size => return false,
        1 => run::<1, 16>,
        2 => run::<2, 8>,
        4 => run::<4, 4>,
        8 => run::<8, 2>,
        _ => return false,
    };
    run(unit, nest, mapper, src, dst);
    true
}

/// Rows lie `pitch` apart in the destination, and columns `stride` apart in the source.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    mapper: Option<&'a Mapper<'a>>,
    /// Of an element in the destination.
    size: usize,
    to: usize,
    from: usize,
    rows: usize,
    columns: usize,
    pitch: isize,
    stride: isize,
    /// Columns from this one on are the first ones of the next row.
    seam: usize,
}

/// How rows are divided between tiles.
#[derive(Clone, Copy)]
struct Cuts {
    segment: usize,
    /// Whether segments are moved back to the start of a line, to stream.
    on_lines: bool,
}

fn run<const SIZE: usize, const LANES: usize>(
    unit: Unit,
    nest: &Nest,
    mapper: Option<&Mapper>,
    src: &[u8],
    dst: &mut [u8],
) {
    vectorized!(unit, {
        let (columns, rows) = (nest.axis(0), nest.axis(1));
        let size = nest.row;
        let (len, widest) = (columns.extent * size, Tile::<SIZE, LANES>::PITCH / SIZE * size);
        let (is_dense, is_tall) = (rows.dst == len as isize, rows.extent * SIZE > SHORT_COLUMN);
        let may_rotate = is_dense && is_tall && len % LINE == 0 && rows.src[0] > 0;
        let is_whole = is_dense && len <= widest && !may_rotate;
        let stretch = match () {
            _ if is_whole || may_rotate => contiguous(nest),
            _ if len >= SHORTEST_STREAM => usize::MAX,
            _ => 0,
        };
        let mut output = Output::sized(unit, nest.bytes(), stretch, dst);
        let on_lines = output.streams() && !is_whole;
        let of = |source_bytes: usize| (source_bytes / SIZE * size).max(LINE);
        let segment = match () {
            _ if is_whole => len,
            // The core's own prefetcher follows only so many tall columns at once.
            _ if mapper.is_some() && !(on_lines && is_tall) => {
                (widest - LINE).min(MAPPED_COLUMNS * size)
            }
            _ if on_lines && !is_tall => (widest - LINE).min(4 * SEGMENT),
            // Each tile reads a line's worth of columns twice.
            _ if on_lines && rows.dst % LINE as isize != 0 => (widest - LINE).min(of(2 * SEGMENT)),
            _ => of(SEGMENT),
        };
        let mut tile = Tile::<SIZE, LANES>::EMPTY;
        for mut corner in Walk::outer(nest, 2) {
            let mut pitch = rows.dst;
            if rows.src[0] < 0 {
                corner.step(&rows, rows.extent - 1);
                pitch = -pitch;
            }
            let mut matrix = Matrix {
                mapper,
                size,
                to: corner.dst,
                from: corner.src[0],
                rows: rows.extent,
                columns: columns.extent,
                pitch,
                stride: columns.src[0],
                seam: columns.extent,
            };
            let head = output.head(matrix.to);
            if may_rotate && head > 0 && head.is_multiple_of(size) {
                matrix = rotate::<SIZE>(matrix, head / size, src, &mut output);
            }
            by_tiles(unit, matrix, Cuts { segment, on_lines }, &mut tile, src, &mut output);
        }
    })
}

/// Makes dense rows start `by` columns later, on a line, and writes the two ends that that leaves.
#[inline(always)]
fn rotate<'a, const SIZE: usize>(
    matrix: Matrix<'a>,
    by: usize,
    src: &[u8],
    output: &mut Output,
) -> Matrix<'a> {
    let Matrix { mapper, size, to, from, rows, columns, pitch, stride, .. } = matrix;
    for x in 0..columns {
        let y = if x < by { 0 } else { rows - 1 };
        let (at, src) =
            (advance(to, y, pitch) + x * size, &src[advance(from, x, stride) + y * SIZE..]);
        match mapper {
            Some(mapper) => mapper.row(output, src, at, size, 0),
            None => output.room(at, SIZE)[..SIZE].copy_from_slice(&src[..SIZE]),
        }
    }
    Matrix {
        to: to + by * size,
        from: advance(from, by, stride),
        rows: rows - 1,
        seam: columns - by,
        ..matrix
    }
}

#[inline(always)]
fn by_tiles<const SIZE: usize, const LANES: usize>(
    unit: Unit,
    matrix: Matrix,
    cuts: Cuts,
    tile: &mut Tile<SIZE, LANES>,
    src: &[u8],
    output: &mut Output,
) {
    let Matrix { mapper, size, to, from, rows, columns, pitch, stride, seam } = matrix;
    let (len, segment, tile_rows) = (columns * size, cuts.segment, Tile::<SIZE, LANES>::ROWS);
    // How far into a line the rows start, at least and at most.
    let (least, most) = match skew(output, to) {
        _ if !cuts.on_lines => (0, 0),
        shared if pitch % LINE as isize == 0 => (shared, shared),
        _ => (0, LINE - 1),
    };
    // Tiles start on the lines of tall columns, so that each is read once.
    let is_tall = rows * SIZE > SHORT_COLUMN;
    let is_aligned = is_tall && stride % LINE as isize == 0;
    let early = if is_aligned { src.as_ptr().addr().wrapping_add(from) % LINE / SIZE } else { 0 };
    let jump = advance(SIZE, columns, stride.wrapping_neg());
    for band in (0..rows + early).step_by(BAND) {
        let bottom = rows.min(band + BAND - early);
        for start in (0..len + most).step_by(segment) {
            let left = start.saturating_sub(most) / size;
            let width = (start + segment - least).min(len).div_ceil(size) - left;
            let next_strip = advance(0, segment / size, stride);
            for first in (band..bottom + early).step_by(tile_rows) {
                let ys = first.saturating_sub(early)..bottom.min(first + tile_rows - early);
                let lead = match () {
                    _ if !is_tall && stride.unsigned_abs() <= 2 * rows * SIZE => next_strip,
                    _ if ys.start + AHEAD / SIZE < bottom || segment >= len => AHEAD,
                    _ => {
                        next_strip.wrapping_add(AHEAD).wrapping_sub((bottom + early - band) * SIZE)
                    }
                };
                let strip = Strip {
                    from: advance(from, left, stride).wrapping_add(ys.start * SIZE),
                    stride,
                    width,
                    height: ys.len(),
                    seam: seam.saturating_sub(left),
                    jump,
                    lead: lead.wrapping_add(LINE - 1),
                };
                tile.read(unit, src, strip);
                let rows = ys.map(|y| advance(to, y, pitch)).zip(tile.rows());
                let is_inner = start >= most && start + segment - most <= len;
                if cuts.on_lines && least == most && is_inner {
                    // Without a mapper, a line may start inside an element.
                    let skipped = start - most - left * size;
                    for (to, row) in rows {
                        let mut lines = output.lines(to + start - most, segment);
                        match mapper {
                            Some(mapper) => (mapper.kernel)(row, &mut lines, 0),
                            None => lines.copy(unit, row[skipped..].as_chunks().0, |_| {}),
                        }
                    }
                    continue;
                }
                for (to, row) in rows {
                    let skew = if cuts.on_lines { skew(output, to) } else { 0 };
                    let (start, end) =
                        (start.saturating_sub(skew), len.min(start + segment - skew));
                    if start >= end {
                        continue;
                    }
                    let (at, skipped) = (to + start, start - left * size);
                    if !output.streams() {
                        // The next tile writes there.
                        for ahead in [0, LINE, SEGMENT - 1] {
                            output.prefetch(advance(at + ahead, tile_rows, pitch));
                        }
                    }
                    match mapper {
                        Some(mapper) => mapper.row(
                            output,
                            &row[mapper.in_source(skipped)..],
                            at,
                            end - start,
                            0,
                        ),
                        None => {
                            write_segment(unit, output, at, &row[skipped..][..end - start], cuts)
                        }
                    }
                }
            }
        }
    }
}

/// How far into its line the byte at `at` lies, if the output streams.
#[inline(always)]
fn skew(output: &Output, at: usize) -> usize {
    output.head(at).wrapping_neg() % LINE
}

#[inline(always)]
fn write_segment(unit: Unit, output: &mut Output, at: usize, bytes: &[u8], cuts: Cuts) {
    if !output.streams() {
        copy_short(output.room(at, bytes.len()), bytes);
    } else if cuts.on_lines && output.head(at) == 0 && bytes.len().is_multiple_of(LINE) {
        output.lines(at, bytes.len()).copy(unit, bytes.as_chunks().0, |_| {});
    } else {
        output.copy(at, bytes, 0);
    }
}
