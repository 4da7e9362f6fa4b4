//! Multiplies matrices. The smaller side is packed, and the larger is read once for each block of that.

use super::Inputs;
use super::common::lines::{Lines, STRIP, Strip};
use super::window::Window;
use crate::plan::{PARTIAL_SUMS, Product, Strided};
use crate::{DType, f16};

/// The rows that are packed at a time, and those that are multiplied together.
const BLOCK: usize = 32;
const TOGETHER: usize = 4;

pub(super) fn words_for(floats: usize) -> usize {
    floats.saturating_mul(size_of::<f32>()).div_ceil(size_of::<usize>())
}

pub(crate) fn product_scratch_len([rows, columns]: [usize; 2], depth: usize) -> usize {
    let lines = rows.min(columns).min(BLOCK) + rows.max(columns).min(STRIP);
    words_for(lines * depth.max(1).next_multiple_of(STRIP))
}

/// Writes the lines `pitch` apart, as f32. What lies between them becomes 0.
pub(super) fn read_reals(lines: &Lines, reals: &mut [f32], pitch: usize) {
    for (first, block) in lines.blocks() {
        if_simd!(isa => if block.are_dense()[0] {
            super::simd::read_reals(isa, &block, &mut reals[first..], pitch);
            continue;
        });
        for line in 0..lines.count {
            let reals = reals[line * pitch + first..][..block.len].iter_mut();
            reals.enumerate().for_each(|(number, real)| *real = block.real(block.at(line, number)));
        }
    }
    (0..lines.count)
        .filter(|_| lines.len < pitch)
        .for_each(|line| reals[line * pitch..][lines.len..pitch].fill(0.0));
}

/// Up to a strip of columns as dense f32, whose length is whole partial sums. If they are not so, they are copied to `room`.
#[inline(always)]
pub(super) fn as_panel<'a>(columns: &Lines<'a>, room: &'a mut [f32]) -> Lines<'a> {
    let (len, [by_columns, by_rows]) =
        (columns.len.next_multiple_of(PARTIAL_SUMS), columns.are_dense());
    let is_one_block = columns.block >= columns.len;
    // Rows are read a whole strip at a time.
    let fits = || {
        columns.start.max(columns.at(0, len.max(1) - 1)) + size_of::<Strip>() <= columns.bytes.len()
    };
    if columns.dtype == DType::F32
        && is_one_block
        && len == columns.len
        && (by_columns || by_rows && fits())
    {
        return *columns;
    }
    let strides = if by_rows && is_one_block && columns.count == STRIP {
        read_reals(&columns.transposed(), room, STRIP);
        room[columns.len * STRIP..len * STRIP].fill(0.0);
        [4, 0, size_of::<Strip>() as isize]
    } else {
        read_reals(columns, room, len);
        [4 * len as isize, 0, 4]
    };
    Lines {
        bytes: bytemuck::cast_slice(room),
        dtype: DType::F32,
        zero_point: 0,
        start: 0,
        len,
        block: len.max(1),
        strides,
        ..*columns
    }
}

/// Each of some `rows` times each column of a panel. Lanes past its columns hold anything.
#[inline(always)]
pub(super) fn sums_of_floats<const ROWS: usize>(rows: &[f32], panel: &Lines) -> [Strip; ROWS] {
    if_simd!(isa => return super::simd::sums_of_floats(isa, rows, panel));
    let mut all = [[0.0; STRIP]; ROWS];
    for (row, results) in all.iter_mut().enumerate() {
        for (column, result) in results.iter_mut().enumerate().take(panel.count) {
            let mut sums = [0.0; PARTIAL_SUMS];
            for (term, &factor) in rows[row * panel.len..][..panel.len].iter().enumerate() {
                sums[term % PARTIAL_SUMS] = libm::fmaf(
                    factor,
                    panel.real(panel.at(column, term)),
                    sums[term % PARTIAL_SUMS],
                );
            }
            *result = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
    }
    all
}

/// A row of whole numbers, in which zeros fill each block to whole strips.
#[derive(Clone, Copy)]
pub(super) struct WholeRow<'a> {
    pub factors: &'a [i16],
    #[allow(dead_code, reason = "only a vector unit uses it")]
    pub sum: i32,
}

/// That row times each of some columns of codes.
pub(super) fn sums_of_codes(row: WholeRow, columns: &Lines, results: &mut [Strip]) {
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_mut))]
    let mut done = 0;
    if_simd!(isa => done = super::simd::sums_of_codes(isa, (row.factors, row.sum), columns, results));
    for (column, result) in
        results.as_flattened_mut().iter_mut().enumerate().take(columns.count).skip(done * STRIP)
    {
        let blocks =
            columns.blocks().zip(row.factors.chunks(columns.block.next_multiple_of(STRIP)));
        let sums = blocks.map(|((_, block), factors)| {
            let terms = factors[..block.len].iter().enumerate();
            terms
                .map(|(term, &factor)| i32::from(factor) * block.code(block.at(column, term)))
                .sum::<i32>()
        });
        *result = sums.sum::<i32>() as f32;
    }
}

pub(super) fn product(
    plan: &Product,
    inputs: &dyn Inputs,
    dst: &mut Window,
    scratch: &mut [usize],
) {
    let plan = if plan.extents[2] > plan.extents[3] { plan.transposed() } else { *plan };
    let [outer, inner, rows, columns] = plan.extents;
    for batch in (0..outer).flat_map(|a| (0..inner).map(move |b| [a, b])) {
        let [left, right] =
            [(plan.factors[0], rows), (plan.factors[1], columns)].map(|(it, count)| {
                Lines::of(
                    &it,
                    inputs.view(it.place.input).bytes,
                    [batch[0], batch[1], 0, 0],
                    [count, plan.depth],
                )
            });
        for first in (0..rows).step_by(BLOCK) {
            let (start, [.., down, across]) =
                (plan.output.at([batch[0], batch[1], first, 0]), plan.output.strides);
            let (place, block) = (
                Strided { input: 0, offset: start, strides: [down, across] },
                left.some(first, BLOCK),
            );
            let corners =
                [[0, 0], [0, columns - 1], [block.count - 1, 0], [block.count - 1, columns - 1]];
            let is_whole = corners.into_iter().all(|it| dst.touches(place.at(it), 0, 1));
            let mut results = Results { plan: &plan, dst: dst.reborrow(), place, is_whole };
            let multiply = if plan.is_of_codes() { multiply_codes } else { multiply_floats };
            multiply(&block, &right, &mut results, bytemuck::cast_slice_mut(scratch));
        }
    }
}

/// Where the products of one block of rows go.
struct Results<'a> {
    plan: &'a Product,
    dst: Window<'a>,
    place: Strided<2>,
    /// Whether the window has all of them.
    is_whole: bool,
}

impl Results<'_> {
    /// A bit for each of so many rows that has some of these columns in the window.
    #[inline(always)]
    fn wanted(&self, rows: usize, column: usize, count: usize) -> u64 {
        let touches =
            |row| self.dst.touches(self.place.at([row, column]), self.place.strides[1], count);
        if self.is_whole {
            (1 << rows) - 1
        } else {
            (0..rows).fold(0, |bits, row| bits | u64::from(touches(row)) << row)
        }
    }

    #[inline(always)]
    fn write(&mut self, row: usize, column: usize, sums: &[f32]) {
        let (at, stride, scale) =
            (self.place.at([row, column]), self.place.strides[1], self.plan.scale);
        match self.plan.dtype {
            DType::F32
                if let (4, Ok(strip), Some(to)) = (
                    stride,
                    <&Strip>::try_from(sums),
                    self.dst.array_at::<{ size_of::<Strip>() }>(at),
                ) =>
            {
                *to = bytemuck::cast(core::array::from_fn::<_, STRIP, _>(|it| strip[it] * scale));
            }
            DType::F16 => self.dst.write(at, stride, sums.iter(), |&sum| f16::from_f32(sum)),
            _ => self.dst.write(at, stride, sums.iter(), |&sum| sum * scale),
        }
    }
}

fn multiply_floats(rows: &Lines, columns: &Lines, results: &mut Results, scratch: &mut [f32]) {
    let pitch = rows.len.next_multiple_of(PARTIAL_SUMS);
    let (packed, room) = scratch.split_at_mut(rows.count * pitch);
    read_reals(rows, packed, pitch);
    for first in (0..columns.count).step_by(STRIP) {
        let strip = columns.some(first, STRIP);
        let mut wanted = results.wanted(rows.count, first, strip.count);
        if wanted == 0 {
            continue;
        }
        let panel = as_panel(&strip, room);
        while wanted != 0 {
            let row = wanted.trailing_zeros() as usize;
            let sums: &[Strip] = match (wanted >> row).trailing_ones() as usize {
                TOGETHER.. => &sums_of_floats::<TOGETHER>(&packed[row * pitch..], &panel),
                _ => &sums_of_floats::<1>(&packed[row * pitch..], &panel),
            };
            for (number, sums) in sums.iter().enumerate() {
                results.write(row + number, first, &sums[..strip.count]);
            }
            wanted &= u64::MAX << (row + sums.len());
        }
    }
}

fn multiply_codes(rows: &Lines, columns: &Lines, results: &mut Results, scratch: &mut [f32]) {
    let (pitch, mut sums) = (rows.block.next_multiple_of(STRIP), [0; BLOCK]);
    let packed: &mut [i16] = &mut bytemuck::cast_slice_mut(scratch)[..rows.count * pitch];
    packed.fill(0);
    for (row, factors) in packed.chunks_mut(pitch).enumerate() {
        (0..rows.len).for_each(|term| factors[term] = rows.code(rows.at(row, term)) as i16);
        sums[row] = factors.iter().map(|&it| i32::from(it)).sum();
    }
    for first in (0..columns.count).step_by(STRIP) {
        let (strip, found) = (columns.some(first, STRIP), &mut [[0.0; STRIP]]);
        let wanted = results.wanted(rows.count, first, strip.count);
        for (row, factors) in packed.chunks(pitch).enumerate() {
            if wanted >> row & 1 == 1 {
                sums_of_codes(WholeRow { factors, sum: sums[row] }, &strip, found);
                results.write(row, first, &found[0][..strip.count]);
            }
        }
    }
}
