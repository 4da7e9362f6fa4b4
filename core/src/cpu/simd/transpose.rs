//! Copies whose destination is dense along one axis and whose source is dense along the next.

use super::Unit;
use super::arch::{prefetch, write};
use super::loads::Loads;
use super::output::LINE;
use super::vector::{Vector, WIDTH, copy_short, load, zip_all};
use crate::cpu::walk::Walk;
use crate::plan::{Nest, advance};
use fearless_simd::prelude::*;

/// Bytes in a tile's row of the destination. It has a cache line of each row of the source.
const TILE_ROW: usize = 2 * LINE;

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
        let mut tile = [[[0; WIDTH]; TILE_ROW / WIDTH]; ROWS];
        for mut corner in Walk::outer(nest, 2) {
            let mut row_stride = rows.dst;
            if rows.src[0] < 0 {
                corner.step(&rows, rows.extent - 1);
                row_stride = -row_stride;
            }
            for left in (0..columns.extent).step_by(TILE_ROW / SIZE) {
                let width = (TILE_ROW / SIZE).min(columns.extent - left);
                for top in (0..rows.extent).step_by(ROWS) {
                    let height = ROWS.min(rows.extent - top);
                    let from = advance(corner.src[0], left, columns.src[0]) + top * SIZE;
                    for x in (0..width).step_by(LANES) {
                        let from = advance(from, x, columns.src[0]);
                        for lane in 0..LANES {
                            prefetch(unit, src, advance(from + 2 * LINE - 1, lane, columns.src[0]));
                        }
                        for y in (0..height).step_by(LANES) {
                            let vectors = square::<SIZE, LANES>(
                                unit,
                                src,
                                from + y * SIZE,
                                columns.src[0],
                                width - x,
                            );
                            for (row, vector) in tile[y..y + LANES].iter_mut().zip(vectors) {
                                write(&mut row[x / LANES], vector);
                            }
                        }
                    }
                    for (y, row) in tile[..height].iter().enumerate() {
                        let to = advance(corner.dst, top + y, row_stride) + left * SIZE;
                        let below = advance(to, ROWS, row_stride);
                        prefetch(unit, dst, below);
                        prefetch(unit, dst, below.wrapping_add(LINE));
                        prefetch(unit, dst, below.wrapping_add(TILE_ROW - 1));
                        copy_short(&mut dst[to..][..width * SIZE], row.as_flattened());
                    }
                }
            }
        }
    })
}

/// The transpose of `LANES` vectors that lie `stride` apart. Only the first `needed` matter.
#[inline(always)]
fn square<const SIZE: usize, const LANES: usize>(
    unit: Unit,
    src: &[u8],
    at: usize,
    stride: isize,
    needed: usize,
) -> [Vector; LANES] {
    let mut vectors = [Vector::splat(unit, 0); LANES];
    if let Some(mut loads) = Loads::new(src, at, stride, LANES) {
        vectors = loads.take(unit);
    } else {
        for (lane, vector) in vectors.iter_mut().enumerate() {
            *vector = load(unit, src, advance(at, lane.min(needed - 1), stride));
        }
    }
    zip_all::<SIZE, LANES>(vectors)
}
