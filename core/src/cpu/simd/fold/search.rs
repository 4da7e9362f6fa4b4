//! Passes over a cache line at once if nothing in it is wanted. Each loop takes the whole lines of a row.

use super::extremes::{line, lines_of};
use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::simd::base::arch::{Isa, any, bits_of};
use crate::cpu::simd::base::lanes::{Lane, marks};
use crate::cpu::simd::base::order::stretches;
use crate::cpu::simd::base::vector::{Block, LINE, get, prefetch, put};
use fearless_simd::prelude::*;

/// The lines that one loop passes over.
const BATCH: usize = 64;

/// Raises each of `keys`, which are whole lines, to the best in its column of `grid`.
pub(crate) fn raise_groups<K: Lane>(isa: Isa, grid: Grid, flip: K, keys: &mut [K]) {
    let is_flipped = bytemuck::bytes_of(&flip).iter().any(|&byte| byte != 0);
    (if is_flipped { raise::<K, true> } else { raise::<K, false> })(isa, grid, flip, keys)
}

fn raise<K: Lane, const IS_FLIPPED: bool>(isa: Isa, grid: Grid, flip: K, keys: &mut [K]) {
    vectorized!(isa, {
        let flip = K::Line::splat(isa, if IS_FLIPPED { flip } else { K::zeroed() });
        for first in (0..grid.rows()).step_by(BATCH) {
            for (at, keys) in bytemuck::cast_slice_mut(keys).chunks_exact_mut(LINE).enumerate() {
                let lines = grid.part(first, BATCH.min(grid.rows() - first), at * LINE, LINE);
                let mut best: K::Line = get(isa, keys);
                for row in 0..lines.rows() {
                    best = line::<K>(lines.row(row), flip).max(best);
                }
                put(keys, best);
            }
        }
    })
}

/// Fills the bytes of each lane of `found` with the first row whose column holds that one of `keys`.
/// There are at most 256 rows.
pub(crate) fn find_in_columns<K: Lane>(
    isa: Isa,
    grid: Grid,
    flip: K,
    keys: &[u8],
    found: &mut [u8],
) {
    const ROWS: usize = 8;
    vectorized!(
        isa,
        for (start, count) in stretches(grid.len(), LINE) {
            let (flip, keys) =
                (K::Line::splat(isa, flip), Grid::new(keys, start, LINE as isize, count, LINE));
            let mut found = GridMut::new(found, start, LINE as isize, count, LINE);
            for first in (0..grid.rows()).step_by(ROWS).rev() {
                let numbers = each!(ROWS, row => K::Line::from_bytes(Block::splat(isa, (first + row).min(grid.rows() - 1) as u8)));
                let rows = lines_of::<ROWS>(grid, first, start, count);
                for at in 0..count {
                    let (wanted, mut number): (_, K::Line) =
                        (line::<K>(keys.row(at), flip), get(isa, found.row(at)));
                    for row in (0..ROWS).rev() {
                        number = wanted
                            .simd_eq(get::<K::Line>(isa, rows[row].row(at)))
                            .select(numbers[row], number);
                    }
                    put(found.row(at), number);
                }
            }
        }
    )
}

/// Visits each place whose key is not below `bar`. `visit` gives the bar from then on, or `None` to end.
/// Returns how many places it is done with.
#[inline(always)]
pub(crate) fn reaching<K: Lane>(
    isa: Isa,
    row: &[u8],
    flip: K,
    mut bar: K,
    mut visit: impl FnMut(usize) -> Option<K>,
) -> usize {
    vectorized!(isa, {
        let (flip, size) = (K::Line::splat(isa, flip), size_of::<K>());
        macro_rules! marks {
            ($line:expr) => {
                !marks::<K::Line>(isa, line::<K>($line, flip).simd_lt(bar))
            };
        }
        let lines = row.as_chunks::<LINE>().0;
        for (lines, first) in lines.chunks(BATCH).zip((0..).step_by(BATCH)) {
            // A branch on each line could not be foreseen, nor can the row that follows a short one.
            let mut wanted = 0u64;
            for bytes in lines {
                if row.len() <= 2 * BATCH * LINE {
                    prefetch(isa, bytes, row.len());
                }
                wanted = 2 * wanted + u64::from(any(isa, marks!(bytes)));
            }
            for number in ones(wanted.reverse_bits() >> (BATCH - lines.len())) {
                let bits = bits_of(isa, marks!(&lines[number]));
                for byte in ones(bits & (u64::MAX / ((1 << size) - 1))) {
                    let Some(next) = visit(((first + number) * LINE + byte) / size) else {
                        return row.len() / size;
                    };
                    bar = next;
                }
            }
        }
        size_of_val(lines) / size
    })
}

#[inline(always)]
fn ones(bits: u64) -> impl Iterator<Item = usize> {
    let all = core::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
    all.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
}

/// Sets a bit for each byte that is not `zero`. Returns how many bytes it is done with.
pub(crate) fn mark(isa: Isa, row: &[u8], zero: u8, bits: &mut [u8]) -> usize {
    vectorized!(isa, {
        let lines = row.as_chunks::<LINE>().0;
        for (word, line) in bits.as_chunks_mut().0.iter_mut().zip(lines) {
            *word = (!bits_of(isa, marks::<Block>(isa, get::<Block>(isa, line).simd_eq(zero))))
                .to_le_bytes();
        }
        size_of_val(lines)
    })
}
