//! Copies whose destination is dense along one axis and whose source is dense along the next.

use super::Unit;
use super::arch::{STREAMS, prefetch, read, write};
use super::output::{LINE, Line, Output, SHORTEST_STREAM, contiguous};
use super::vector::{Vector, WIDTH, copy_short, zip_all};
use crate::cpu::walk::Walk;
use crate::plan::{Nest, advance};
use fearless_simd::prelude::*;

/// Bytes in a tile. It has a cache line of each row of the source that it covers.
const TILE: usize = if STREAMS { 192 * LINE } else { 128 * LINE };

/// The fewest bytes of a row of the destination in a tile.
const SEGMENT: usize = 2 * LINE;

/// Rows of the destination that are finished together, so that their pages stay in the TLB.
const BAND: usize = if cfg!(test) { 128 } else { 1024 };

/// How far ahead each row of the source is fetched.
const AHEAD: usize = 2 * LINE;

/// Returns false, with nothing written, if the nest is of another kind.
pub(super) fn transpose(unit: Unit, nest: &Nest, src: &[u8], dst: &mut [u8]) -> bool {
    let size = nest.row;
    let run = match size {
        _ if nest.axis(0).dst != size as isize => return false,
        _ if nest.axis(1).src[0].unsigned_abs() != size => return false,
        1 => run::<1, 16, 64>,
        2 => run::<2, 8, 32>,
        4 => run::<4, 4, 16>,
        8 => run::<8, 2, 8>,
        _ => return false,
    };
    run(unit, nest, src, dst);
    true
}

/// A vector holds `LANES` elements, and a cache line `ROWS`.
///
/// Tiles pass through the stack so that each line is read or written all at once. Rows that lie a
/// power of two apart would evict each other's lines before a second visit.
fn run<const SIZE: usize, const LANES: usize, const ROWS: usize>(
    unit: Unit,
    nest: &Nest,
    src: &[u8],
    dst: &mut [u8],
) {
    vectorized!(unit, {
        let (columns, rows) = (nest.axis(0), nest.axis(1));
        let (len, stride, pitch) = (columns.extent * SIZE, columns.src[0], TILE / ROWS);
        // Short rows that follow each other are written whole. Others are cut where lines end.
        let is_whole = len <= pitch && rows.dst == len as isize;
        let stretch = match is_whole {
            true => contiguous(nest),
            false if len >= SHORTEST_STREAM => usize::MAX,
            false => 0,
        };
        let mut output = Output::sized(unit, nest.bytes(), stretch, dst);
        let is_cut = output.streams() && !is_whole;
        let is_skewed = is_cut && rows.dst % LINE as isize != 0;
        let segment = match () {
            _ if is_whole => len,
            // Few rows of the source can be followed at once, unless they are short.
            _ if is_cut && rows.extent * SIZE <= SHORTEST_STREAM => pitch - LINE,
            _ if is_skewed => (2 * SEGMENT).min(pitch - LINE),
            _ => SEGMENT,
        };
        let mut tile = [0; TILE];
        for mut corner in Walk::outer(nest, 2) {
            let mut row_stride = rows.dst;
            if rows.src[0] < 0 {
                corner.step(&rows, rows.extent - 1);
                row_stride = -row_stride;
            }
            // How far into a line the rows start, at least and at most.
            let (least, most) = match skew(&output, corner.dst) {
                _ if is_skewed => (0, LINE - 1),
                shared if is_cut => (shared, shared),
                _ => (0, 0),
            };
            // Tiles start on the lines of a long source, so that each is read once.
            let is_long = rows.extent * SIZE > SHORTEST_STREAM && stride % LINE as isize == 0;
            let early = if is_long {
                src.as_ptr().addr().wrapping_add(corner.src[0]) % LINE / SIZE
            } else {
                0
            };
            for band in (0..rows.extent + early).step_by(BAND) {
                let bottom = rows.extent.min(band + BAND - early);
                for start in (0..len + most).step_by(segment) {
                    let left = start.saturating_sub(most) / SIZE;
                    let width = (start + segment - least).min(len).div_ceil(SIZE) - left;
                    for top in (band..bottom + early).step_by(ROWS) {
                        let (top, end) =
                            (top.saturating_sub(early), bottom.min(top + ROWS - early));
                        let height = end - top;
                        let from = advance(corner.src[0], left, stride) + top * SIZE;
                        let lead = match (bottom + early - band) * SIZE {
                            short @ ..=SHORTEST_STREAM if stride.unsigned_abs() <= 2 * short => {
                                advance(0, width, stride)
                            }
                            _ if top * SIZE + AHEAD < bottom * SIZE => AHEAD,
                            _ if is_whole => AHEAD,
                            band => advance(AHEAD, segment / SIZE, stride).wrapping_sub(band),
                        };
                        read_tile::<SIZE, LANES, ROWS>(
                            unit,
                            src,
                            Strip {
                                from,
                                stride,
                                width,
                                height,
                                lead: lead.wrapping_add(LINE - 1),
                            },
                            &mut tile,
                        );
                        let inside = start.checked_sub(most).filter(|first| first + segment <= len);
                        if let Some(first) = inside.filter(|_| is_cut && !is_skewed) {
                            for (y, row) in tile.chunks_exact(pitch).take(height).enumerate() {
                                let to = advance(corner.dst + first, top + y, row_stride);
                                output.lines(to, segment).copy(
                                    unit,
                                    row[first % SIZE..].as_chunks().0,
                                    |_| {},
                                );
                            }
                            continue;
                        }
                        for (y, row) in tile.chunks_exact(pitch).take(height).enumerate() {
                            let to = advance(corner.dst, top + y, row_stride);
                            let skew = if is_cut { skew(&output, to) } else { 0 };
                            let (first, end) =
                                (start.saturating_sub(skew), (start + segment - skew).min(len));
                            if let Some(bytes) = row.get(first - left * SIZE..end - left * SIZE) {
                                write_segment(
                                    unit,
                                    &mut output,
                                    to + first,
                                    bytes,
                                    is_cut,
                                    row_stride.wrapping_mul(ROWS as isize),
                                );
                            }
                        }
                    }
                }
            }
        }
    })
}

/// How far into its line the byte at `at` lies, if the output streams.
#[inline(always)]
fn skew(output: &Output, at: usize) -> usize {
    output.head(at).wrapping_neg() % LINE
}

/// The next tile writes `lead` bytes further on.
#[inline(always)]
fn write_segment(
    unit: Unit,
    output: &mut Output,
    at: usize,
    bytes: &[u8],
    is_cut: bool,
    lead: isize,
) {
    if !output.streams() {
        for ahead in [0, LINE, SEGMENT - 1] {
            output.prefetch(at.wrapping_add_signed(lead).wrapping_add(ahead));
        }
        copy_short(output.room(at, bytes.len()), bytes);
    } else if is_cut && output.head(at) == 0 && bytes.len().is_multiple_of(LINE) {
        output.lines(at, bytes.len()).copy(unit, bytes.as_chunks().0, |_| {});
    } else {
        output.copy(at, bytes, 0);
    }
}

/// The source of a tile: `height` elements from each of `width` rows that lie `stride` apart.
#[derive(Clone, Copy)]
struct Strip {
    from: usize,
    stride: isize,
    width: usize,
    height: usize,
    /// How far from each row to prefetch.
    lead: usize,
}

#[inline(never)]
fn read_tile<const SIZE: usize, const LANES: usize, const ROWS: usize>(
    unit: Unit,
    src: &[u8],
    strip: Strip,
    tile: &mut [u8; TILE],
) {
    vectorized!(unit, {
        let (Strip { mut from, stride, width, height, lead }, pitch) = (strip, TILE / ROWS);
        let mut spare = [[0; LINE]; LANES];
        for x in (0..width.min(pitch / SIZE)).step_by(LANES) {
            let mut lines = [&[0; LINE]; LANES];
            for (lane, (line, spare)) in lines.iter_mut().zip(&mut spare).enumerate() {
                if x + lane < width {
                    prefetch(unit, src, from.wrapping_add(lead));
                    *line =
                        src[from..].first_chunk().unwrap_or_else(|| padded(&src[from..], spare));
                    from = from.wrapping_add_signed(stride);
                }
            }
            for quarter in 0..LINE / WIDTH {
                if quarter * LANES >= height {
                    break;
                }
                let mut vectors = [Vector::splat(unit, 0); LANES];
                for (vector, line) in vectors.iter_mut().zip(lines) {
                    *vector = read(unit, &line.as_chunks().0[quarter]);
                }
                for (lane, vector) in zip_all::<SIZE, LANES>(vectors).into_iter().enumerate() {
                    let row = &mut tile[(quarter * LANES + lane) * pitch..][..pitch];
                    write(&mut row.as_chunks_mut().0[x / LANES], vector);
                }
            }
        }
    })
}

#[cold]
fn padded<'a>(rest: &[u8], spare: &'a mut Line) -> &'a Line {
    spare[..rest.len()].copy_from_slice(rest);
    spare
}
