//! Transposes elements of 1 to 4 or 8 bytes, in squares that have a vector for each side. A column is
//! contiguous in the source, and a row in the destination.

use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::{
    Isa, Register, VECTORS_PER_REGISTER, apart, prefetch_onwards, vectors_of,
};
use crate::cpu::simd::base::order::{overlapping, stretches};
use crate::cpu::simd::base::shuffles::{ZERO, transposed};
use crate::cpu::simd::base::vector::{LINE, WIDTH, copy_short, get_apart, put, repeated};
use crate::plan::{Nest, advance};
use core::ops::Range;
use fearless_simd::prelude::*;

/// Columns that are followed down together, so that their lines and pages stay at hand.
const STRIP: usize = if cfg!(test) { 32 } else { 256 };

/// Squares in a band, which takes a cache line of each column.
const DEEP: usize = LINE / WIDTH;

/// The first axis goes from column to column, and the second down one. Returns false, with nothing
/// written, if too little of each square would be used.
pub(super) fn transpose(isa: Isa, nest: &Nest, src: &[u8], dst: &mut [u8]) -> bool {
    let (size, across, down) = (nest.row, nest.axes[0], nest.axes[1]);
    let ([width, height], lanes) = ([across.extent, down.extent], WIDTH / size.next_power_of_two());
    // A column is read with what follows it, up to a vector. A narrow row spills over the next, which comes later.
    let beyond = WIDTH - height.min(lanes) * size;
    let spare_columns = beyond.div_ceil(across.src[0].unsigned_abs().max(1));
    let spare_rows = if width < lanes { (WIDTH - 1) / (width * size) } else { 0 };
    let suits = match (width < lanes, height < lanes) {
        (false, false) => width >= lanes + spare_columns,
        (true, false) => {
            size != 3
                && width > 2
                && down.dst == (width * size) as isize
                && height >= lanes + spare_rows
        }
        // Columns of a few bytes that lie close together are better shuffled.
        (false, true) if size == 1 && across.src[0].unsigned_abs() <= 4 => false,
        (false, true) => size != 3 && height > 2 && width >= lanes + spare_columns,
        (true, true) => false,
    };
    let run = match size {
        _ if !suits => return false,
        1 => by_squares::<1, 16>,
        2 => by_squares::<2, 8>,
        3 => by_squares::<3, 4>,
        4 => by_squares::<4, 4>,
        8 => by_squares::<8, 2>,
        _ => return false,
    };
    let (rows, inner) = (
        height - spare_rows,
        if across.src[0] < 0 { spare_columns..width } else { 0..width - spare_columns },
    );
    for at in Walk::outer(nest, 2) {
        let from = |column| advance(at.src[0], column, across.src[0]);
        let source = |it: Range<usize>| {
            Some((
                Grid::checked(src, from(it.start), across.src[0], it.len(), rows * size + beyond)?,
                it,
            ))
        };
        let columns =
            source(0..width).or_else(|| source(inner.clone())).map_or(0..0, |(source, columns)| {
                let len = (columns.len() * size).max(lanes * size);
                run(
                    isa,
                    source,
                    GridMut::new(dst, at.dst + columns.start * size, down.dst, rows, len),
                );
                columns
            });
        for (xs, ys) in
            [(0..columns.start, 0..rows), (columns.end..width, 0..rows), (0..width, rows..height)]
        {
            for (x, y) in
                xs.take_while(|_| !ys.is_empty()).flat_map(|x| ys.clone().map(move |y| (x, y)))
            {
                copy_short(
                    &mut dst[advance(at.dst, y, down.dst) + x * size..][..size],
                    &src[from(x) + y * size..],
                );
            }
        }
    }
    true
}

fn by_squares<const SIZE: usize, const LANES: usize>(isa: Isa, src: Grid, mut dst: GridMut) {
    let (width, height, side) = (src.rows(), dst.rows(), SIZE * LANES);
    if width < LANES {
        for (top, count) in stretches(height, LANES) {
            sweep::<SIZE, LANES, 1, true, false>(
                isa,
                src,
                dst.reborrow(),
                [0, top],
                [0, LANES],
                count,
            );
        }
        return;
    }
    // Rows that lie a multiple of a large power of two apart share a set of the cache, and evict each other.
    let is_crowded = (DEEP * LANES) << dst.stride().trailing_zeros().min(12) > 16 << 10;
    let strips = (width / STRIP).max(1);
    for strip in 0..strips {
        let (left, count) =
            (strip * STRIP, if strip + 1 < strips { STRIP } else { width - strip * STRIP });
        let (src, mut dst) = (
            src.part(left, count, 0, src.len()),
            dst.reborrow().part(0, height, left * SIZE, count * SIZE),
        );
        let (mut done, cached) = (0, STRIP * LINE / (count * DEEP * side));
        while done < height {
            let (run, deep): (fn(_, _, GridMut, _, _, _), _) = match height - done {
                _ if height < LANES => (sweep::<SIZE, LANES, 1, false, true>, height),
                rest if rest >= DEEP * LANES && !is_crowded => {
                    (sweep::<SIZE, LANES, DEEP, false, false>, DEEP * LANES)
                }
                _ => (sweep::<SIZE, LANES, 1, false, false>, LANES),
            };
            // Few columns are swept down instead, through as many bands as stay in the cache.
            let (top, bands) = (done.min(height - deep), ((height - done) / deep).min(cached));
            if bands * LANES > count {
                overlapping(count, LANES)
                    .for_each(|x| run(isa, src, dst.reborrow(), [x, top], [0, deep], bands));
                done = top + bands * deep;
            } else {
                stretches(count, LANES).for_each(|(x, count)| {
                    run(isa, src, dst.reborrow(), [x, top], [LANES, 0], count)
                });
                done = top + deep;
            }
        }
    }
}

/// A register from each of so many columns, whose halves start at these bytes. Further ones repeat the first.
#[inline(always)]
fn load<const LANES: usize>(
    isa: Isa,
    from: Grid,
    columns: usize,
    halves: [usize; 2],
) -> [Register; LANES] {
    each!(LANES, lane => {
        let column = from.row(if lane < columns { lane } else { 0 });
        get_apart(isa, #[inline(always)] |half| &column[halves[half]..])
    })
}

/// Transposes `count` stacks of `DEEP` squares, from a column and a row, and so many of those apart. A matrix
/// that `IS_NARROW` has fewer columns than a square, and one that `IS_SHORT` fewer rows.
#[inline(never)]
fn sweep<
    const SIZE: usize,
    const LANES: usize,
    const DEEP: usize,
    const IS_NARROW: bool,
    const IS_SHORT: bool,
>(
    isa: Isa,
    src: Grid,
    dst: GridMut,
    [x, y]: [usize; 2],
    [across, down]: [usize; 2],
    count: usize,
) {
    vectorized!(isa, {
        let (columns, rows, side) = (
            if IS_NARROW { src.rows() } else { LANES },
            if IS_SHORT { dst.rows() } else { LANES },
            SIZE * LANES,
        );
        let from = src.parts(
            [x, columns, y * SIZE, (DEEP - 1) * side + WIDTH],
            [across, down * SIZE],
            count,
        );
        let mut to = dst.parts([y, DEEP * rows, x * SIZE, side], [down, across * SIZE], count);
        // Elements of three bytes move in lanes of four.
        let widening =
            repeated(isa, [0, 1, 2, ZERO, 3, 4, 5, ZERO, 6, 7, 8, ZERO, 9, 10, 11, ZERO]);
        let narrowing =
            repeated(isa, [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, ZERO, ZERO, ZERO, ZERO]);
        for number in 0..count {
            let (from, mut to) = (from.get(number), to.get(number));
            // A register takes a column from each of so many squares, and a stack has so many such sets.
            let together = VECTORS_PER_REGISTER.min(DEEP);
            let sets = DEEP / together;
            let halves = |set: usize| [set * together * side, ((set + 1) * together - 1) * side];
            // Small squares are all loaded before any is stored.
            let ahead = match LANES <= 4 && SIZE != 3 {
                true => {
                    Some(each!(DEEP, set => load::<LANES>(isa, from, columns, halves(set % sets))))
                }
                false => None,
            };
            for set in 0..sets {
                let loaded = match ahead {
                    Some(ahead) => ahead[set],
                    None => load(isa, from, columns, halves(set)),
                };
                for lane in 0..if DEEP > 1 && set == 0 { LANES } else { 0 } {
                    prefetch_onwards(isa, from.row(lane));
                }
                let widened = each!(LANES, lane => if SIZE == 3 { loaded[lane].swizzle_dyn_within_blocks(widening) } else { loaded[lane] });
                let squares = transposed(isa, widened);
                for half in 0..together {
                    for (lane, &register) in squares.iter().enumerate() {
                        let row = (set * together + half) * LANES + lane;
                        if SIZE == 3 {
                            let pixels =
                                vectors_of(register.swizzle_dyn_within_blocks(narrowing))[half];
                            to.row(row).copy_from_slice(&pixels.as_array()[..side]);
                        } else if !IS_SHORT || row < rows {
                            put(
                                to.row(row),
                                vectors_of(if IS_SHORT { register } else { apart(register) })[half],
                            );
                        }
                    }
                }
            }
        }
    })
}
