//! Adds f32s up by halves. Each number of terms has straight code of its own.

use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::order::stretches;
use crate::cpu::simd::base::powers::Reals;
use crate::cpu::simd::base::vector::{LINE, get, put};
use core::ops::Add;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

/// Half a line. With whole ones, the sums that wait would not fit the registers.
type Half = f32x8<Isa>;
const HALF: usize = LINE / 2;

/// The most rows whose columns are added at once.
pub(crate) const MOST_ROWS: usize = 16;

/// The instance of `$loop` for 1 to 16 terms.
macro_rules! instance {
    ($loop:ident, $count:expr) => {
        instance!($loop, $count; 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
    };
    ($loop:ident, $count:expr; $($terms:literal)*) => {
        [$($loop::<$terms>),*][$count - 1]
    };
}

#[inline(always)]
fn by_halves<const TERMS: usize, V: Add<Output = V>>(term: impl Fn(usize) -> V) -> V {
    /// Adds the terms that `$odd` starts with, if there are any, to those of `$even`.
    macro_rules! sum {
        ($at:literal) => { term($at) };
        (($even:tt $odd:tt)) => { if const { sum!(first $odd) < TERMS } { sum!($even) + sum!($odd) } else { sum!($even) } };
        (first $at:literal) => { $at };
        (first ($even:tt $odd:tt)) => { sum!(first $even) };
    }
    sum!(((((0 8) (4 12)) ((2 10) (6 14))) (((1 9) (5 13)) ((3 11) (7 15)))))
}

/// It takes whole lines, since its rows often share a set of the cache.
pub(crate) fn add_columns(isa: Isa, grid: Grid, sums: &mut [u8]) {
    fn of<const TERMS: usize>(isa: Isa, grid: Grid, sums: &mut [u8]) {
        vectorized!(
            isa,
            for (start, count) in stretches(grid.len(), LINE) {
                let (lines, mut sums) = (
                    grid.parts([0, TERMS, start, LINE], [0, LINE], count),
                    GridMut::new(sums, start, LINE as isize, count, LINE),
                );
                for at in 0..count {
                    put(
                        sums.row(at),
                        by_halves::<TERMS, Reals>(
                            #[inline(always)]
                            |row| get(isa, lines.get(at).row(row)),
                        ),
                    );
                }
            }
        )
    }
    instance!(of, grid.rows())(isa, grid, sums);
}

/// Each row has up to 256 terms, and may be short. One that ends within the last line of its buffer
/// goes to `otherwise`.
pub(crate) fn add_rows(isa: Isa, grid: Grid, sums: &mut [f32], otherwise: fn(&[u8]) -> f32) {
    fn of<const LINES: usize>(isa: Isa, grid: Grid, sums: &mut [f32], otherwise: fn(&[u8]) -> f32) {
        vectorized!(isa, {
            let rest = (grid.len() - (LINES - 1) * LINE) / size_of::<f32>();
            let lanes = Half::load_array(isa, core::array::from_fn(|lane| lane as f32));
            let are_inside =
                each!(2, half => (lanes + (half * Half::LEN) as f32).simd_lt(rest as f32));
            for (row, sum) in sums[..grid.rows()].iter_mut().enumerate() {
                let Some(lines) = grid.onwards(row).get(..LINES * LINE) else {
                    core::hint::cold_path();
                    *sum = otherwise(grid.row(row));
                    continue;
                };
                let [low, high] = each!(2, half => by_halves::<LINES, Half>(#[inline(always)] |at| {
                    let terms = get(isa, &lines[at * LINE + half * HALF..]);
                    // Adding -0 changes nothing.
                    if at + 1 < LINES { terms } else { are_inside[half].select(terms, Half::splat(isa, -0.0)) }
                }));
                let (low, high) = (low + high).split();
                let four = low + high;
                let two = four + four.slide::<2>(four);
                *sum = two[0] + two[1];
            }
        })
    }
    instance!(of, grid.len().div_ceil(LINE))(isa, grid, sums, otherwise);
}
