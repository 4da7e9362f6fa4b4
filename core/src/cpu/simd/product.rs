//! Multiplies a few rows by a strip of columns, along whichever axis those are dense.

use super::base::arch::{
    Isa, Register, VECTORS_PER_REGISTER, add_pair, add_products, register_of, vectors_of,
};
use super::base::powers::Reals;
use super::base::vector::{REGISTER, Vector, WIDTH, get, joined, prefetch, put};
use super::map::lanes::Lanes;
use crate::cpu::common::lines::{Lines, STRIP, Strip};
use crate::plan::{PARTIAL_SUMS, advance};
use crate::{DType, Element, f16};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, i8x16, i16x8, i16x16, i32x4, i32x16};

#[cfg(target_arch = "aarch64")]
type Floats = f32x4<Isa>;
#[cfg(target_arch = "x86_64")]
type Floats = fearless_simd::f32x8<Isa>;

/// Writes dense lines of one block `pitch` apart, as f32.
pub(crate) fn read_reals(isa: Isa, lines: &Lines, reals: &mut [f32], pitch: usize) {
    #[inline(always)]
    fn read<A: Element>(isa: Isa, lines: &Lines, reals: &mut [f32], pitch: usize) {
        for line in 0..lines.count {
            let (strips, rest) = reals[line * pitch..][..lines.len].as_chunks_mut();
            let sources = lines.bytes[lines.at(line, 0)..].chunks_exact(STRIP * size_of::<A>());
            for (strip, source) in strips.iter_mut().zip(sources) {
                (Lanes::read::<A>(isa, source).floats() - lines.zero_point as f32)
                    .store_array(strip);
            }
            (lines.len - rest.len()..)
                .zip(rest)
                .for_each(|(number, real)| *real = lines.real(lines.at(line, number)));
        }
    }
    vectorized!(
        isa,
        match lines.dtype {
            DType::F32 => read::<f32>(isa, lines, reals, pitch),
            DType::F16 => read::<f16>(isa, lines, reals, pitch),
            DType::I8 => read::<i8>(isa, lines, reals, pitch),
            _ => read::<u8>(isa, lines, reals, pitch),
        }
    )
}

/// See the plain function of this name.
#[inline(never)]
pub(crate) fn sums_of_floats<const ROWS: usize>(
    isa: Isa,
    rows: &[f32],
    panel: &Lines,
) -> [Strip; ROWS] {
    let rows: [&[[f32; PARTIAL_SUMS]]; ROWS] =
        each!(ROWS, row => &rows[row * panel.len..].as_chunks().0[..panel.len / PARTIAL_SUMS]);
    vectorized!(
        isa,
        match (panel.are_dense()[0], ROWS, VECTORS_PER_REGISTER) {
            (true, ..) => along_columns(isa, rows, panel),
            // Each fills the registers that there are.
            (_, 1, _) => along_rows::<ROWS, 4, { 4 / VECTORS_PER_REGISTER }>(isa, rows, panel),
            (_, _, 1) => along_rows::<ROWS, 4, 1>(isa, rows, panel),
            _ => along_rows::<ROWS, 1, 2>(isa, rows, panel),
        }
    )
}

/// A vector holds the partial sums of one result, and four columns are read side by side. With several groups of terms in
/// a round, a core that runs in order has other work while it waits for a load.
#[inline(always)]
fn along_columns<const ROWS: usize>(
    isa: Isa,
    rows: [&[[f32; 4]]; ROWS],
    panel: &Lines,
) -> [Strip; ROWS] {
    const ROUND: usize = 4;
    const REGISTERS: usize = 4 / VECTORS_PER_REGISTER;
    let (groups, mut results) = (panel.len / PARTIAL_SUMS, [[0.0; STRIP]; ROWS]);
    let rows: [_; ROWS] = each!(ROWS, row => rows[row][..groups].as_chunks::<ROUND>());
    for first in (0..panel.count.min(STRIP)).step_by(4) {
        let columns = each!(4, it => {
            let start = panel.at((first + it).min(panel.count - 1), 0);
            panel.bytes[start..start + groups * WIDTH].as_chunks::<WIDTH>().0[..groups].as_chunks::<ROUND>()
        });
        let (mut sums, next) =
            ([[Floats::splat(isa, 0.0); REGISTERS]; ROWS], panel.at(first + 4, 0));
        macro_rules! add {
            ($($group:tt)*) => {{
                let right = each!(REGISTERS, it => {
                    Floats::from_bytes(register_of(each!(VECTORS_PER_REGISTER, own => get(isa, &columns[it * VECTORS_PER_REGISTER + own]$($group)*))))
                });
                let left = each!(ROWS, row => Floats::from_bytes(Register::block_splat(get(isa, bytemuck::bytes_of(&rows[row]$($group)*)))));
                for row in 0..ROWS {
                    for register in 0..REGISTERS {
                        sums[row][register] = left[row].mul_add_precise(right[register], sums[row][register]);
                    }
                }
            }};
        }
        for round in 0..groups / ROUND {
            for group in 0..ROUND {
                // The next four columns, if they follow without gaps.
                prefetch(isa, panel.bytes, next.wrapping_add(4 * WIDTH * (round * ROUND + group)));
                add!(.0[round][group]);
            }
        }
        for group in 0..groups % ROUND {
            add!(.1[group]);
        }
        for row in 0..ROWS {
            let vectors = each!(REGISTERS, it => vectors_of(sums[row][it].to_bytes()));
            let four = each!(4, it => f32x4::from_bytes(vectors.as_flattened()[it]));
            lane_sums(four).store_array(&mut results[row].as_chunks_mut().0[first / 4]);
        }
    }
    results
}

/// For each vector, `(a + b) + (c + d)` of its lanes.
#[inline(always)]
fn lane_sums<V: SimdBase<Isa> + core::ops::Add<Output = V>>([a, b, c, d]: [V; 4]) -> V {
    let (low, high) = (a.unzip_low(b) + a.unzip_high(b), c.unzip_low(d) + c.unzip_high(d));
    low.unzip_low(high) + low.unzip_high(high)
}

/// A lane holds one partial sum of a result. The sums of so many `PARTIALS`, and `REGISTERS` of columns, are made at once.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the indices are of inner arrays")]
fn along_rows<const ROWS: usize, const PARTIALS: usize, const REGISTERS: usize>(
    isa: Isa,
    rows: [&[[f32; 4]]; ROWS],
    panel: &Lines,
) -> [Strip; ROWS] {
    let (groups, mut results, stride) =
        (panel.len / PARTIAL_SUMS, [[0.0; STRIP]; ROWS], panel.strides[2]);
    let (rows, width): ([_; ROWS], _) =
        (each!(ROWS, row => &rows[row][..groups]), REGISTERS * REGISTER);
    let Some(last) = panel.bytes.len().checked_sub(width) else { return results };
    for first in (0..size_of::<Strip>()).step_by(width) {
        let mut sums = [[[Floats::splat(isa, 0.0); REGISTERS]; ROWS]; PARTIAL_SUMS];
        for phase in 0..PARTIAL_SUMS / PARTIALS {
            let (mut own, mut at) = (
                [[[Floats::splat(isa, 0.0); REGISTERS]; ROWS]; PARTIALS],
                panel.at(0, phase * PARTIALS) + first,
            );
            for group in 0..groups {
                let left: [f32x4<Isa>; ROWS] =
                    each!(ROWS, row => get(isa, bytemuck::bytes_of(&rows[row][group])));
                for (partial, own) in own.iter_mut().enumerate() {
                    let bytes = &panel.bytes[advance(at, partial, stride).min(last)..][..width];
                    let right: [Floats; REGISTERS] =
                        each!(REGISTERS, it => get(isa, &bytes[it * REGISTER..]));
                    for row in 0..ROWS {
                        let factor = if PARTIALS == PARTIAL_SUMS {
                            left[row][partial]
                        } else {
                            rows[row][group][phase * PARTIALS + partial]
                        };
                        own[row] =
                            each!(REGISTERS, it => right[it].mul_add_precise(factor, own[row][it]));
                    }
                }
                at = advance(at, PARTIAL_SUMS, stride);
            }
            sums[phase * PARTIALS..][..PARTIALS].copy_from_slice(&own);
        }
        for (row, result) in results.iter_mut().enumerate() {
            for it in 0..REGISTERS {
                let total =
                    (sums[0][row][it] + sums[1][row][it]) + (sums[2][row][it] + sums[3][row][it]);
                put(&mut bytemuck::bytes_of_mut(result)[first + it * REGISTER..], total);
            }
        }
    }
    results
}

/// Returns how many strips it did. It stops before one whose vectors would leave the buffer.
pub(crate) fn sums_of_codes(
    isa: Isa,
    (factors, sum): (&[i16], i32),
    columns: &Lines,
    results: &mut [Strip],
) -> usize {
    let start = sum.wrapping_mul(-columns.zero_point);
    vectorized!(
        isa,
        match (columns.are_dense(), columns.dtype == DType::I8) {
            ([true, _], true) => strips::<true, true>(isa, factors, start, columns, results),
            ([true, _], false) => strips::<true, false>(isa, factors, start, columns, results),
            ([_, true], true) => strips::<false, true>(isa, factors, start, columns, results),
            ([_, true], false) => strips::<false, false>(isa, factors, start, columns, results),
            _ => 0,
        }
    )
}

#[inline(always)]
fn strips<const ALONG_COLUMNS: bool, const IS_SIGNED: bool>(
    isa: Isa,
    factors: &[i16],
    start: i32,
    columns: &Lines,
    results: &mut [Strip],
) -> usize {
    let Some(last) = columns.bytes.len().checked_sub(WIDTH) else { return 0 };
    // What is read for a factor of 0 may lie anywhere.
    macro_rules! codes {
        ($at:expr) => {{
            let bytes: Vector = get(isa, &columns.bytes[$at.min(last)..]);
            if IS_SIGNED {
                i8x16::from_bytes(bytes).widen()
            } else {
                (bytes.widen().0.bitcast(), bytes.widen().1.bitcast())
            }
        }};
    }
    let count = columns.count.div_ceil(STRIP);
    for (number, result) in results[..count].iter_mut().enumerate() {
        let (strip, mut sums, mut factors) =
            (columns.some(number * STRIP, STRIP), i32x16::splat(isa, start), factors);
        for (_, block) in strip.blocks() {
            let own = factors.split_off(..block.block.next_multiple_of(STRIP)).unwrap_or_default();
            let far = if ALONG_COLUMNS {
                block.start.max(block.at(block.count - 1, 0)) + (block.len - 1) / WIDTH * WIDTH
            } else {
                block.start.max(block.at(0, block.len - 1))
            };
            if far > last {
                return number;
            }
            if ALONG_COLUMNS {
                let mut fours = [Vector::splat(isa, 0); 4];
                for (four, stored) in fours.iter_mut().enumerate().take(block.count.div_ceil(4)) {
                    let (mut each, starts) =
                        ([i32x4::splat(isa, 0); 4], each!(4, it => block.at(4 * four + it, 0)));
                    for (group, factors) in own.as_chunks::<WIDTH>().0.iter().enumerate() {
                        let (low, high) =
                            get::<i16x16<Isa>>(isa, bytemuck::bytes_of(factors)).split();
                        for column in 0..4 {
                            let codes: (i16x8<Isa>, i16x8<Isa>) =
                                codes!(starts[column].wrapping_add(group * WIDTH));
                            each[column] = add_products(isa, each[column], codes.0, low);
                            each[column] = add_products(isa, each[column], codes.1, high);
                        }
                    }
                    *stored = lane_sums(each).to_bytes();
                }
                sums += i32x16::from_bytes(joined(fours));
            } else {
                let mut at = block.start;
                for factors in &own.as_chunks::<8>().0[..block.len.div_ceil(8)] {
                    let factors = get::<i16x8<Isa>>(isa, bytemuck::bytes_of(factors));
                    for pair in 0..4 {
                        let both: [i16x16<Isa>; 2] = each!(2, it => {
                            let (low, high): (i16x8<Isa>, i16x8<Isa>) = codes!(advance(at, it, block.strides[2]));
                            low.combine(high)
                        });
                        sums =
                            add_pair(isa, sums, both, [factors[2 * pair], factors[2 * pair + 1]]);
                        at = advance(at, 2, block.strides[2]);
                    }
                }
            }
        }
        sums.to_float::<Reals>().store_array(result);
    }
    count
}
