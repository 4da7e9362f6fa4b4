//! Passes over the rows in which no element reaches a bar, in several planes at once.

use super::base::arch::{Isa, any, bits_of};
use super::base::lanes::{Lane, best, marks};
use super::base::vector::{Block, LINE, Vector, WIDTH, get, joined, quarters};
use crate::cpu::common::grid::Grid;
use crate::plan::Bar;
use fearless_simd::prelude::*;

/// Each of `planes` has a row of `len` bytes at every `pitch`, in elements of `size`. Sets the mark of each row that
/// reaches the bar in some plane, and returns how many rows it is done with.
pub(crate) fn screen(
    isa: Isa,
    planes: Grid,
    [size, len, pitch]: [usize; 3],
    Bar { flip, least }: Bar,
    marks: &mut [u8],
) -> usize {
    // Elements are compared as they lie, with the bar flipped instead.
    let screen = match (size, flip.count_ones()) {
        (1, 0) => screen_as::<u8, false>,
        (1, _) => screen_as::<i8, false>,
        (2, 1) => screen_as::<i16, false>,
        (2, _) => screen_as::<u16, true>,
        (_, 1) => screen_as::<i32, false>,
        _ => screen_as::<u32, true>,
    };
    screen(isa, planes, [len, pitch], least ^ flip, marks)
}

fn screen_as<N: Lane, const IS_LEAST: bool>(
    isa: Isa,
    planes: Grid,
    [len, pitch]: [usize; 2],
    bar: u32,
    row_marks: &mut [u8],
) -> usize {
    let bar: N = bytemuck::pod_read_unaligned(&bar.to_le_bytes()[..size_of::<N>()]);
    vectorized!(isa, {
        let best_of = best::<N::Vector, IS_LEAST>;
        // All ones in each element that reaches the bar.
        macro_rules! reaching {
            ($line:expr) => {
                marks::<N::Line>(
                    isa,
                    if IS_LEAST { $line.simd_le(bar) } else { $line.simd_ge(bar) },
                )
            };
        }
        macro_rules! reaching_in_all {
            ($vector:expr) => {
                reaching!(N::Line::from_bytes(joined([$vector.to_bytes(); 4])))
            };
        }
        macro_rules! across_planes {
            ($type:ty, $at:expr, $len:expr) => {{
                let pieces = planes.part(0, planes.rows(), $at, $len);
                let mut found: $type = get(isa, pieces.row(0));
                for plane in 1..pieces.rows() {
                    found = best::<$type, IS_LEAST>(found, get(isa, pieces.row(plane)));
                }
                found
            }};
        }

        if len < pitch && !WIDTH.is_multiple_of(pitch) {
            let rows = if len < WIDTH { 0 } else { row_marks.len() };
            for (row, mark) in row_marks[..rows].iter_mut().enumerate() {
                let mut found = across_planes!(N::Vector, row * pitch + len - WIDTH, WIDTH);
                for at in (0..len - WIDTH).step_by(WIDTH) {
                    found = best_of(found, across_planes!(N::Vector, row * pitch + at, WIDTH));
                }
                *mark |= u8::from(any(isa, reaching_in_all!(found)));
            }
            return rows;
        }

        // The rows have no gaps, or the same ones in each vector.
        let inside = Vector::load_array(
            isa,
            core::array::from_fn(|it| u8::MAX * u8::from(it % pitch < len)),
        );
        let (inside, end): (Block, _) = (joined([inside; 4]), planes.len());
        macro_rules! mark {
            ($at:expr, $bits:expr) => {{
                let mut bits: u64 = $bits;
                while bits != 0 {
                    let at = $at + bits.trailing_zeros() as usize;
                    let row = if pitch.is_power_of_two() {
                        at >> pitch.trailing_zeros()
                    } else {
                        at / pitch
                    };
                    row_marks[row] = 1;
                    bits &= u64::MAX.unbounded_shl(((row + 1) * pitch - $at).min(LINE) as u32);
                }
            }};
        }
        // A loop over so few planes would cost more than their loads.
        macro_rules! whole_lines {
            ($($planes:literal)*) => {
                match planes.rows() {
                    $($planes => {
                        let rows: [_; $planes] = each!($planes, it => &planes.row(it).as_chunks::<LINE>().0[..end / LINE]);
                        for number in 0..end / LINE {
                            let mut line: N::Line = get(isa, &rows[0][number]);
                            for row in &rows[1..] {
                                line = best::<N::Line, IS_LEAST>(line, get(isa, &row[number]));
                            }
                            let [a, b, c, d] = each!(4, it => N::Vector::from_bytes(quarters(line.to_bytes())[it]));
                            if any(isa, reaching_in_all!(best_of(best_of(a, b), best_of(c, d))) & inside) {
                                mark!(number * LINE, bits_of(isa, reaching!(line) & inside));
                            }
                        }
                    })*
                    _ => return 0,
                }
            };
        }
        whole_lines!(1 2 3 4 5);
        let Some(last) = end.checked_sub(WIDTH) else { return 0 };
        let last = if len < pitch { last - last % pitch } else { last };
        for at in (end / LINE * LINE..end).step_by(WIDTH).map(|at| at.min(last)) {
            let found = reaching_in_all!(across_planes!(N::Vector, at, WIDTH)) & inside;
            if any(isa, found) {
                mark!(at, bits_of(isa, found) & 0xffff);
            }
        }
        (last + WIDTH) / pitch
    })
}
