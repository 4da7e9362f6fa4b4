//! Adds segments up, floats in the order that `Reduce` documents.

use super::extremes::{Ranked, STRIP};
use super::reader::{Cast, IS_ROOMY, SHORTEST_ROW, SegmentReader};
use super::results::{Results, strips};
use crate::DType;
use crate::cpu::common::cast::Castable;
use crate::cpu::common::grid::Grid;
use crate::cpu::common::number::load;
use crate::cpu::window::Window;
use crate::exponential::Exponential;
use crate::plan::{SUM_BLOCK, Segments, advance};
use core::ops::Range;

pub(super) trait Real: Ranked + Castable + Exponential {}
impl<A: Ranked + Castable + Exponential> Real for A {}

/// A row of more blocks is summed by itself.
const FEW_BLOCKS: usize = 16;

/// Sums that wait for their other halves, in a strip of at most `SEGMENTS`.
pub(super) struct Waiting<const SEGMENTS: usize>([[u64; if IS_ROOMY { 2 } else { 8 }]; SEGMENTS]);

impl<const SEGMENTS: usize> Waiting<SEGMENTS> {
    pub const EMPTY: Self = Self([[0; _]; _]);

    pub fn sums<A: Real>(&mut self) -> &mut [A] {
        bytemuck::cast_slice_mut(self.0.as_flattened_mut())
    }

    /// The most segments of `reader` to take at a time. Each halving needs a sum for all of them.
    pub fn width<A>(reader: &SegmentReader) -> usize {
        let len = reader.plan.len;
        let terms = if reader.by_columns { len } else { len.div_ceil(SUM_BLOCK).min(FEW_BLOCKS) };
        let most = SEGMENTS.min(size_of::<Self>() / size_of::<A>() / (terms.ilog2() as usize + 1));
        // Rows are taken a block at a time, and so should stay in the cache.
        if reader.by_columns || len <= SUM_BLOCK {
            most
        } else {
            most.min(4 * FEW_BLOCKS * SUM_BLOCK / len)
        }
    }
}

/// The terms of a strip.
pub(super) trait Terms {
    /// The most positions of one segment in a grid.
    fn depth(&self) -> usize;
    fn grid(&mut self, segments: Range<usize>, positions: Range<usize>) -> Grid<'_>;
}

/// A reader, and where the strip starts.
impl Terms for (&mut SegmentReader<'_>, usize) {
    fn depth(&self) -> usize {
        self.0.depth(1, usize::MAX)
    }

    fn grid(&mut self, segments: Range<usize>, positions: Range<usize>) -> Grid<'_> {
        self.0.grid(
            advance(self.1, segments.start, self.0.plan.beside().src[0]),
            segments.len(),
            positions,
        )
    }
}

/// Writes each sum over `count`.
pub(super) fn of_floats<A: Real>(
    plan: &Segments,
    src: &[u8],
    widen: Option<Cast>,
    count: usize,
    mut results: Results,
) {
    let (reader, mut sums, mut waiting) =
        (&mut SegmentReader::new(plan, src, widen), [A::zeroed(); STRIP], Waiting::<STRIP>::EMPTY);
    reader.choose_columns(SHORTEST_ROW / 2);
    let (width, by_columns) =
        (reader.width(Waiting::<STRIP>::width::<A>(reader), usize::MAX), reader.by_columns);
    strips(plan, Some(results.window.reached(0)), width, |at, segments| {
        let sums = &mut sums[..segments];
        totals(&mut (&mut *reader, at.src[0]), by_columns, plan.len, sums, waiting.sums());
        if count > 1 {
            sums.iter_mut().for_each(|sum| *sum = *sum / A::of_u64(count as u64));
        }
        results.write(at.dst, [plan.beside().dst, 0], 1, sums);
    });
}

/// Writes each sum over `count` as `to`: the input's type, one of 64 bits, or f64.
pub(super) fn of_integers<N: Castable>(
    plan: &Segments,
    src: &[u8],
    count: usize,
    to: DType,
    mut dst: Window,
) {
    /// So many elements of 16 bits add up in 32.
    const DEPTH: usize = 1 << 14;
    let (reader, mut sums) = (&mut SegmentReader::new(plan, src, None), [0i64; STRIP]);
    reader.choose_columns(SHORTEST_ROW);
    let (by_columns, step) = (reader.by_columns, plan.beside().dst);
    strips(plan, Some(dst.reached(0)), reader.width(STRIP, usize::MAX), |at, segments| {
        let (sums, depth) = (&mut sums[..segments], reader.depth(segments, usize::MAX).min(DEPTH));
        sums.fill(0);
        for first in (0..plan.len).step_by(depth) {
            add_integers::<N>(
                reader.grid(at.src[0], segments, first..first + depth.min(plan.len - first)),
                by_columns,
                sums,
            );
        }
        let (sums, is_signed) = (sums.iter().copied(), N::DTYPE.is_signed());
        match to {
            DType::F64 => dst.write(
                at.dst,
                step,
                sums,
                |sum| if is_signed { sum as f64 } else { sum as u64 as f64 } / count as f64,
            ),
            _ if to != plan.dtype => dst.write(at.dst, step, sums, |sum| sum),
            _ if is_signed => dst.write(at.dst, step, sums, |sum| N::of_i64(sum / count as i64)),
            _ => dst.write(at.dst, step, sums, |sum| N::of_u64(sum as u64 / count as u64)),
        }
    });
}

fn add_integers<N: Castable>(grid: Grid, by_columns: bool, sums: &mut [i64]) {
    in_vectors!(for row in 0..grid.rows() {
        let terms = grid.row(row).chunks_exact(size_of::<N>()).map(load::<N>);
        if by_columns {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = sum.wrapping_add(term.to()));
        } else if size_of::<N>() <= 2 {
            sums[row] = sums[row].wrapping_add(terms.map(N::to).fold(0, i32::wrapping_add).into());
        } else {
            sums[row] = terms.map(N::to).fold(sums[row], i64::wrapping_add);
        }
    })
}

/// Sums each segment of a strip, which has `len` terms.
pub(super) fn totals<A: Real>(
    terms: &mut dyn Terms,
    by_columns: bool,
    len: usize,
    sums: &mut [A],
    waiting: &mut [A],
) {
    if by_columns || len <= FEW_BLOCKS * SUM_BLOCK {
        side_by_side(terms, by_columns, 0..len, sums, waiting);
    } else {
        sums.iter_mut()
            .enumerate()
            .for_each(|(segment, sum)| *sum = long_row(terms, segment, 0..len));
    }
}

/// How many elements make one term of the last block that a sum of `len` adds.
fn span_of(len: usize) -> usize {
    SUM_BLOCK.pow((len - 1).max(1).ilog2() / SUM_BLOCK.ilog2())
}

#[inline(never)]
fn long_row<A: Real>(terms: &mut dyn Terms, segment: usize, positions: Range<usize>) -> A {
    let (span, mut block) = (span_of(positions.len()).max(SUM_BLOCK), [A::zeroed(); SUM_BLOCK]);
    let step = if span > SUM_BLOCK { span } else { terms.depth().next_multiple_of(SUM_BLOCK) };
    for first in (0..positions.len()).step_by(step) {
        let piece =
            positions.start + first..positions.start + first + step.min(positions.len() - first);
        let sums = &mut block[first / span..];
        if span > SUM_BLOCK {
            sums[0] = long_row(terms, segment, piece);
            continue;
        }
        let (whole, rest) = (piece.len() / SUM_BLOCK, piece.len() % SUM_BLOCK);
        let (row, size) = (terms.grid(segment..segment + 1, piece).row(0), size_of::<A>());
        add_rows(Grid::dense(row, whole, SUM_BLOCK * size), sums);
        if rest > 0 {
            add_rows(
                Grid::dense(&row[whole * SUM_BLOCK * size..], 1, rest * size),
                &mut sums[whole..],
            );
        }
    }
    let mut sum = [A::zeroed()];
    add_rows(
        Grid::dense(
            bytemuck::cast_slice(&block),
            1,
            positions.len().div_ceil(span) * size_of::<A>(),
        ),
        &mut sum,
    );
    sum[0]
}

/// Each row is at most a block.
fn add_rows<A: Real>(grid: Grid, sums: &mut [A]) {
    if_simd!(isa => if A::DTYPE == DType::F32 {
        return crate::cpu::simd::fold::add_rows(isa, grid, bytemuck::cast_slice_mut(sums), add_row);
    });
    (0..grid.rows()).zip(sums).for_each(|(row, sum)| *sum = add_row(grid.row(row)));
}

fn add_row<A: Real>(row: &[u8]) -> A {
    let (mut sums, size) = ([A::zeroed(); SUM_BLOCK / 2], size_of::<A>());
    let mut half = ((row.len() / size).next_power_of_two() / 2).max(1);
    let (low, high) = row.split_at(half * size);
    bytemuck::cast_slice_mut(&mut sums[..half]).copy_from_slice(low);
    add(&mut sums, high);
    while half > 1 {
        half /= 2;
        let (low, high) = sums.split_at_mut(half);
        add(low, bytemuck::cast_slice(high));
    }
    sums[0]
}

fn add<A: Real>(sums: &mut [A], terms: &[u8]) {
    in_vectors!(for (sum, term) in sums.iter_mut().zip(terms.chunks_exact(size_of::<A>())) {
        *sum = sum.plus(load(term));
    })
}

fn side_by_side<A: Real>(
    terms: &mut dyn Terms,
    by_columns: bool,
    positions: Range<usize>,
    sums: &mut [A],
    waiting: &mut [A],
) {
    let (len, span) = (positions.len(), span_of(positions.len()));
    if span > 1 {
        return by_halves(
            [0, 1, len.div_ceil(span), 1],
            sums,
            waiting,
            &mut |term, _, sums, waiting| {
                let first = positions.start + term * span;
                side_by_side(
                    terms,
                    by_columns,
                    first..first + span.min(positions.end - first),
                    sums,
                    waiting,
                )
            },
        );
    }
    let grid = terms.grid(0..sums.len(), positions);
    if !by_columns {
        return add_rows(grid, sums);
    }
    if_simd!(isa => if A::DTYPE == DType::F32 && grid.len() >= SHORTEST_ROW {
        use crate::cpu::simd::fold::{MOST_ROWS, add_columns};
        return by_halves([0, 1, len, MOST_ROWS], sums, waiting, &mut |row, step, sums, _| {
            add_columns(isa, grid.every(row, step), bytemuck::cast_slice_mut(sums))
        });
    });
    by_halves([0, 1, len, 1], sums, waiting, &mut |row, _, sums, _| {
        bytemuck::cast_slice_mut(sums).copy_from_slice(grid.row(row))
    });
}

/// Sums the terms from one on, a step apart, with room for what waits.
type Few<'a, A> = &'a mut dyn FnMut(usize, usize, &mut [A], &mut [A]);

/// Each sum of the terms from `first`, `step` apart, before `end`, of which `few` takes at most `most`.
/// Halving ends by adding the sum of the odd terms to that of the even ones.
fn by_halves<A: Real>(
    [first, step, end, most]: [usize; 4],
    sums: &mut [A],
    waiting: &mut [A],
    few: Few<A>,
) {
    if first + most * step >= end {
        return few(first, step, sums, waiting);
    }
    by_halves([first, 2 * step, end, most], sums, waiting, few);
    let (odd, waiting) = waiting.split_at_mut(sums.len());
    by_halves([first + step, 2 * step, end, most], odd, waiting, few);
    add(sums, bytemuck::cast_slice(odd));
}
