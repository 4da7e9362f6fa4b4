//! Copies whose destination is dense along one axis and whose source is dense along another.

use super::sides::{Sides, Starts};
use super::strip::{Strip, Tile};
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::mapper::Mapper;
use crate::cpu::simd::base::output::{Output, SHORTEST_STREAM, contiguous};
use crate::cpu::simd::base::vector::copy_short;
use crate::plan::{Axis, Nest, advance};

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

/// Returns false, with nothing written, if the elements have another size. With a `mapper`, each
/// goes through it, and must be aligned in `dst`.
pub(crate) fn transpose_long(
    isa: Isa,
    sides: &Sides,
    mapper: Option<&Mapper>,
    src: &[u8],
    dst: &mut [u8],
) -> bool {
    let run = match mapper.map_or(sides.outer.row, |mapper| mapper.from) {
        _ if mapper.is_some_and(|mapper| mapper.to != sides.outer.row) => return false,
        1 => run::<1, 16>,
        2 => run::<2, 8>,
        4 => run::<4, 4>,
        8 => run::<8, 2>,
        _ => return false,
    };
    run(isa, sides, mapper, src, dst);
    true
}

#[derive(Clone, Copy)]
struct Matrix<'a> {
    mapper: Option<&'a Mapper<'a>>,
    /// Of an element in the destination.
    size: usize,
    /// The rows in the destination, and the columns in the source.
    to: Starts,
    from: Starts,
    rows: usize,
    columns: usize,
    /// The usual distance from one column to the next.
    pace: isize,
}

/// How rows are divided between tiles.
#[derive(Clone, Copy)]
struct Cuts {
    segment: usize,
    /// Whether segments are moved back to the start of a line, to stream.
    on_lines: bool,
}

fn run<const SIZE: usize, const LANES: usize>(
    isa: Isa,
    sides: &Sides,
    mapper: Option<&Mapper>,
    src: &[u8],
    dst: &mut [u8],
) {
    vectorized!(isa, {
        let (Sides { columns, rows, outer }, size) = (sides, sides.outer.row);
        let (len, widest) = (sides.width() * size, Tile::<SIZE, LANES>::PITCH / SIZE * size);
        let is_dense = rows[0].dst == len as isize && rows[1].extent == 1;
        let is_tall = sides.height() * SIZE > SHORT_COLUMN;
        let may_rotate =
            is_dense && is_tall && len % LINE == 0 && rows[0].src[0] > 0 && columns[1].extent == 1;
        let is_whole = is_dense && len <= widest && !may_rotate;
        let stretch = match () {
            _ if is_whole || may_rotate => {
                contiguous(&Nest { row: len * sides.height(), ..outer.clone() })
            }
            _ if len >= SHORTEST_STREAM => usize::MAX,
            _ => 0,
        };
        let mut output =
            Output::sized(isa, len * sides.height() * outer.count_from(0), stretch, dst);
        let on_lines = output.streams() && !is_whole;
        let of = |source_bytes: usize| (source_bytes / SIZE * size).max(SEGMENT);
        let segment = match () {
            _ if is_whole => len,
            // The core's own prefetcher follows only so many tall columns at once.
            _ if mapper.is_some() && !(on_lines && is_tall) => {
                (widest - LINE).min(MAPPED_COLUMNS * size)
            }
            _ if on_lines && !is_tall => (widest - LINE).min(4 * SEGMENT),
            // Each tile reads a line's worth of columns twice.
            _ if on_lines && (rows[0].dst | rows[1].dst) % LINE as isize != 0 => {
                (widest - LINE).min(of(2 * SEGMENT))
            }
            _ => of(SEGMENT),
        };
        let mut tile = Tile::<SIZE, LANES>::EMPTY;
        let pace = match columns {
            [only, Axis { extent: 1, .. }] => only.src[0],
            [inner, next] => next.src[0] / inner.extent as isize,
        };
        for mut corner in Walk::rows(outer) {
            let sign = rows[0].src[0].signum();
            if sign < 0 {
                corner.step(&rows[0], rows[0].extent - 1);
            }
            let mut matrix = Matrix {
                mapper,
                size,
                to: Starts::new(corner.dst, *rows, |axis| sign * axis.dst),
                from: Starts::new(corner.src[0], *columns, |axis| axis.src[0]),
                rows: sides.height(),
                columns: sides.width(),
                pace,
            };
            let head = output.head(corner.dst);
            if may_rotate && head > 0 && head.is_multiple_of(size) {
                matrix = rotate::<SIZE>(matrix, head / size, src, &mut output);
            }
            by_tiles(isa, matrix, Cuts { segment, on_lines }, &mut tile, src, &mut output);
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
    let Matrix { mapper, size, to, from, rows, columns, .. } = matrix;
    for (x, column) in from.take(columns).enumerate() {
        let y = if x < by { 0 } else { rows - 1 };
        let (at, src) = (to.after(y).next + x * size, &src[column + y * SIZE..]);
        match mapper {
            Some(mapper) => mapper.row(output, src, at, size, 0),
            None => output.room(at, SIZE)[..SIZE].copy_from_slice(&src[..SIZE]),
        }
    }
    let (to, from) = (to.moved(by * size), from.wrapping(SIZE).after(by));
    Matrix { to, from, rows: rows - 1, ..matrix }
}

#[inline(always)]
fn by_tiles<const SIZE: usize, const LANES: usize>(
    isa: Isa,
    matrix: Matrix,
    cuts: Cuts,
    tile: &mut Tile<SIZE, LANES>,
    src: &[u8],
    output: &mut Output,
) {
    let Matrix { mapper, size, to, from, rows, columns, pace } = matrix;
    let (len, segment, tile_rows) = (columns * size, cuts.segment, Tile::<SIZE, LANES>::ROWS);
    // How far into a line the rows start, at least and at most.
    let (least, most) = match skew(output, to.next) {
        _ if !cuts.on_lines => (0, 0),
        shared if to.are_in_step() => (shared, shared),
        _ => (0, LINE - 1),
    };
    // Tiles start on the lines of tall columns, so that each is read once.
    let is_tall = rows * SIZE > SHORT_COLUMN;
    let is_aligned = is_tall && from.stride % LINE as isize == 0;
    let early =
        if is_aligned { src.as_ptr().addr().wrapping_add(from.next) % LINE / SIZE } else { 0 };
    for band in (0..rows + early).step_by(BAND) {
        let bottom = rows.min(band + BAND - early);
        for start in (0..len + most).step_by(segment) {
            let left = start.saturating_sub(most) / size;
            let width = (start + segment - least).min(len).div_ceil(size) - left;
            let (from, mut to) = (from.after(left), to.after(band.saturating_sub(early)));
            let next_strip = advance(0, segment / size, pace);
            for first in (band..bottom + early).step_by(tile_rows) {
                let ys = first.saturating_sub(early)..bottom.min(first + tile_rows - early);
                let lead = match () {
                    _ if !is_tall && pace.unsigned_abs() <= 2 * rows * SIZE => next_strip,
                    _ if ys.start + AHEAD / SIZE < bottom || segment >= len => AHEAD,
                    _ => {
                        next_strip.wrapping_add(AHEAD).wrapping_sub((bottom + early - band) * SIZE)
                    }
                };
                let strip = Strip {
                    columns: from.moved(ys.start * SIZE),
                    width,
                    height: ys.len(),
                    lead: lead.wrapping_add(LINE - 1),
                };
                tile.read(isa, src, strip);
                let rows = to.zip(tile.rows()).take(ys.len());
                to = to.after(ys.len());
                let is_inner = start >= most && start + segment - most <= len;
                if cuts.on_lines && least == most && is_inner {
                    // Without a mapper, a line may start inside an element.
                    let skipped = start - most - left * size;
                    for (to, row) in rows {
                        let mut lines = output.lines(to + start - most, segment);
                        match mapper {
                            Some(mapper) => (mapper.kernel)(row, &mut lines, 0),
                            None => lines.copy(isa, row[skipped..].as_chunks().0, |_| {}),
                        }
                    }
                    continue;
                }
                for ((to, row), later) in rows.zip(to) {
                    let skew = if cuts.on_lines { skew(output, to) } else { 0 };
                    let (start, end) =
                        (start.saturating_sub(skew), len.min(start + segment - skew));
                    if start >= end {
                        continue;
                    }
                    let (at, skipped) = (to + start, start - left * size);
                    if cuts.on_lines {
                        // The lines at the ends of a row are shared, and so must be read.
                        if start == 0 || end == len {
                            output.prefetch(later.wrapping_add(if start == 0 {
                                0
                            } else {
                                len - 1
                            }));
                        }
                    } else if !output.streams() {
                        // The next tile writes there.
                        for ahead in [0, LINE, SEGMENT - 1] {
                            output.prefetch(later.wrapping_add(start + ahead));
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
                            write_segment(isa, output, at, &row[skipped..][..end - start], cuts)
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
fn write_segment(isa: Isa, output: &mut Output, at: usize, bytes: &[u8], cuts: Cuts) {
    if !output.streams() {
        copy_short(output.room(at, bytes.len()), bytes);
    } else if cuts.on_lines && output.head(at) == 0 && bytes.len().is_multiple_of(LINE) {
        output.lines(at, bytes.len()).copy(isa, bytes.as_chunks().0, |_| {});
    } else {
        output.copy(at, bytes, 0);
    }
}
