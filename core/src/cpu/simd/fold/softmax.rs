//! The steps of softmax on f32s. `each` has a number for each segment, which is a column or a row.

use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::order::{overlapping, stretches};
use crate::cpu::simd::base::powers::{Reals, small_exponential};
use crate::cpu::simd::base::shuffles::transposed;
use crate::cpu::simd::base::vector::{LINE, REGISTER, get, get_apart, put};
use crate::plan::MOST_BINS;
use fearless_simd::prelude::*;

/// The numbers of the segments in `count` lines from byte `start`, if segments are columns.
#[inline(always)]
fn lines_of<const BY_COLUMNS: bool>(each: &[f32], start: usize, count: usize) -> Grid<'_> {
    Grid::new(
        bytemuck::cast_slice(each),
        start,
        LINE as isize,
        if BY_COLUMNS { count } else { 0 },
        LINE,
    )
}

/// Writes the exponential of each number's difference from its peak.
pub(crate) fn decay<const BY_COLUMNS: bool>(
    isa: Isa,
    reals: Grid,
    peaks: &[f32],
    mut powers: GridMut,
) {
    vectorized!(
        isa,
        for (start, count) in stretches(reals.len(), LINE) {
            let columns = lines_of::<BY_COLUMNS>(peaks, start, count);
            for row in 0..reals.rows() {
                let from = Grid::new(reals.row(row), start, LINE as isize, count, LINE);
                let mut to = GridMut::new(powers.row(row), start, LINE as isize, count, LINE);
                let own = Reals::splat(isa, peaks[if BY_COLUMNS { 0 } else { row }]);
                for at in 0..count {
                    let peaks = if BY_COLUMNS { get(isa, columns.row(at)) } else { own };
                    put(to.row(at), small_exponential(get::<Reals>(isa, from.row(at)) - peaks));
                }
            }
        }
    )
}

/// Multiplies each power by its factor. What is then below the least normal number becomes 0.
pub(crate) fn scale<const BY_COLUMNS: bool>(isa: Isa, mut powers: GridMut, factors: &[f32]) {
    vectorized!(isa, {
        let (last, count) = (powers.len() - LINE, (powers.len() - 1) / LINE);
        let (columns, last_columns) =
            (lines_of::<BY_COLUMNS>(factors, 0, count), lines_of::<BY_COLUMNS>(factors, last, 1));
        for row in 0..powers.rows() {
            let (powers, own) =
                (powers.row(row), Reals::splat(isa, factors[if BY_COLUMNS { 0 } else { row }]));
            macro_rules! shares {
                ($powers:expr, $factors:expr) => {{
                    let shares = get::<Reals>(isa, $powers)
                        * if BY_COLUMNS { get(isa, $factors) } else { own };
                    shares.simd_lt(f32::MIN_POSITIVE).select(Reals::splat(isa, 0.0), shares)
                }};
            }
            // It may overlap the line before it, so it is read first.
            let end = shares!(&powers[last..], last_columns.row(0));
            let mut lines = GridMut::dense(&mut *powers, count, LINE);
            for at in 0..count {
                let shares = shares!(lines.row(at), columns.row(at));
                put(lines.row(at), shares);
            }
            put(&mut powers[last..], end);
        }
    })
}

/// `crate::exponential::soft_arg_max` of each row, which has at least four numbers. `write` gets those from some row on.
pub(crate) fn soft_arg_max(isa: Isa, rows: Grid, write: &mut dyn FnMut(usize, &[f32])) {
    const ROWS: usize = LINE / size_of::<f32>();
    const IN_A_REGISTER: usize = REGISTER / size_of::<f32>();
    vectorized!(isa, {
        let (len, last) = (rows.len() / size_of::<f32>(), rows.rows() - 1);
        let columns = &mut [[0; LINE]; MOST_BINS][..len];
        for first in (0..rows.rows()).step_by(ROWS) {
            for top in (0..ROWS).step_by(IN_A_REGISTER) {
                let rows = each!(IN_A_REGISTER, it => rows.row(last.min(first + top + it)));
                for left in overlapping(len, 4) {
                    let square = each!(4, row => get_apart(isa, #[inline(always)] |half| &rows[4 * half + row][4 * left..]));
                    for (column, part) in
                        columns[left..][..4].iter_mut().zip(transposed(isa, square))
                    {
                        put(&mut column[4 * top..], part);
                    }
                }
            }
            let mut peaks = Reals::splat(isa, f32::NEG_INFINITY);
            for column in &*columns {
                peaks = peaks.max(get::<Reals>(isa, column));
            }
            let ([mut total, mut weighted], mut position) = ([Reals::splat(isa, 0.0); 2], 0.0);
            for column in &*columns {
                let powers = small_exponential(get::<Reals>(isa, column) - peaks);
                (total, weighted) = (total + powers, weighted + powers * position);
                position += 1.0;
            }
            write(first, &(weighted / total).as_slice()[..ROWS.min(rows.rows() - first)]);
        }
    })
}
