//! Turns rows of components into levels.

use super::arithmetic::{
    PAIRS_ARE_NEIGHBOURS, Shorts, Words, high_halves, narrow, rounded_product,
};
use super::room::Line;
use crate::cpu::common::grid::{Grid, GridMut, Parts};
use crate::cpu::common::picture::Source;
use crate::cpu::simd::base::arch::{Isa, Register, VECTORS_PER_REGISTER, zip};
use crate::cpu::simd::base::shuffles::{ZERO, read_pixels, write_pixels};
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get, get_apart, put, repeated};
use crate::picture::color::{GREY, grey_of, widen_rgb565};
use crate::plan::sample::{Coding, Component};
use fearless_simd::prelude::*;

/// Converts the first pixels, and returns how many.
type Loop = fn(Isa, &Converter, [Line; 3], &mut [u8]) -> usize;

type Loads<'l> = Parts<&'l [u8]>;
type Picks = [[Register; 2]; 3];

pub(super) struct Converter<'a> {
    source: &'a Source<'a>,
    /// How each component lies along its row, which is its first axis.
    components: [Component; 3],
    /// For each, the shuffles that widen the even pixels of a load, and the odd ones.
    picks: [[[u8; WIDTH]; 2]; 3],
    /// From one load to the next.
    steps: [usize; 3],
    run: Option<Loop>,
}

impl<'a> Converter<'a> {
    /// `is_one_row` if the components are neighbours in one buffer.
    pub fn new(source: &'a Source<'a>, components: [Component; 3], is_one_row: bool) -> Self {
        let (pixels, [first, second, _]) = (&source.plan.pixels, components);
        // The pixels of one load.
        let (is_fast, is_shared) = (source.plan.resizes_planes(), second.shifts[0] > 0);
        let span = if is_fast { 16 } else { 8 };
        let is_close = |it: &Component| {
            (1..=WIDTH).contains(&it.distance(0, span))
                && (0..span).all(|at| it.distance(0, at) < WIDTH)
        };
        let run: Option<Loop> = match (pixels.coding, first.strides[0], pixels.makes_grey) {
            (Coding::Yuv(_), ..) if !components.iter().all(is_close) => None,
            (Coding::Yuv(_), ..) if is_fast => {
                Some(if is_shared { from_yuv_fast::<true> } else { from_yuv_fast::<false> })
            }
            (Coding::Yuv(_), ..) => {
                Some(if is_shared { from_yuv::<true> } else { from_yuv::<false> })
            }
            (Coding::Rgb565, 2, _) if is_one_row => Some(from_rgb565),
            (Coding::Plain, 3, true) if is_one_row => Some(to_grey::<3>),
            (Coding::Plain, 4, true) if is_one_row => Some(to_grey::<4>),
            (Coding::Plain, 1, true) => Some(to_grey::<1>),
            (Coding::Plain, 1, false) if pixels.count == 3 => Some(from_planes),
            _ => None,
        };
        let pick = |it: Component, odd: usize, byte: usize| match is_fast {
            true if byte % 2 == 1 => it.distance(0, byte - 1 + odd) as u8,
            false if byte.is_multiple_of(4) => it.distance(0, byte / 2 + odd) as u8,
            _ => ZERO,
        };
        let picks =
            components.map(|it| [0, 1].map(|odd| core::array::from_fn(|byte| pick(it, odd, byte))));
        Self { source, components, picks, steps: components.map(|it| it.distance(0, span)), run }
    }

    /// Y, the one of U and V that the first channel follows, and the other: each in `LOADS` loads for each
    /// register of pixels, with its picks. It also gives how many registers there are, if any.
    #[inline(always)]
    fn loads<'l, const LOADS: usize>(
        &self,
        isa: Isa,
        rows: [Line<'l>; 3],
        levels: &[u8],
    ) -> Option<([Loads<'l>; 3], Picks, usize)> {
        let (order, mut count) = (
            if self.source.plan.canvas.is_reversed { [0, 1, 2] } else { [0, 2, 1] },
            levels.len() / (3 * REGISTER),
        );
        for (row, step) in rows.into_iter().zip(self.steps) {
            // The last lines of a buffer have no bytes to spare.
            while (count * LOADS).checked_sub(1)? * step + WIDTH > rest(row).len() {
                count -= 1;
            }
        }
        let grid = |number: usize| {
            Grid::new(rest(rows[number]), 0, self.steps[number] as isize, count * LOADS, WIDTH)
        };
        let loads = each!(3, at => grid(order[at]).parts([0, LOADS, 0, WIDTH], [LOADS, 0], count));
        Some((
            loads,
            each!(3, at => each!(2, odd => repeated(isa, self.picks[order[at]][odd]))),
            count,
        ))
    }

    /// The factors of those two in the three channels, from those of V in red, U and V in green, and U in blue.
    #[inline(always)]
    fn ordered<T>(&self, [red_v, green_u, green_v, blue_u]: [T; 4]) -> [T; 4] {
        if self.source.plan.canvas.is_reversed {
            [blue_u, green_u, green_v, red_v]
        } else {
            [red_v, green_v, green_u, blue_u]
        }
    }

    pub fn has_a_loop(&self) -> bool {
        self.run.is_some()
    }

    /// Fills `levels`. Each row starts at an even pixel.
    pub fn run(&self, isa: Isa, rows: [Line; 3], levels: &mut [u8]) {
        let (done, channels) = (
            self.run.map_or(0, |run| run(isa, self, rows, levels)),
            self.source.plan.canvas.channels,
        );
        if done * channels == levels.len() {
            return;
        }
        for (pixel, at) in levels[done * channels..].chunks_exact_mut(channels).zip(done..) {
            let components = core::array::from_fn(|number| {
                rows[number].byte(self.components[number].distance(0, at))
            });
            pixel
                .iter_mut()
                .zip(self.source.decode(components))
                .for_each(|(to, level)| *to = level);
        }
    }
}

#[inline(always)]
fn rest<'a>(row: Line<'a>) -> &'a [u8] {
    row.bytes.get(row.start..).unwrap_or_default()
}

/// If `IS_SHARED`, an odd pixel has the chroma of the one before it.
fn from_yuv<const IS_SHARED: bool>(
    isa: Isa,
    converter: &Converter,
    rows: [Line; 3],
    levels: &mut [u8],
) -> usize {
    /// The eights of pixels in a register.
    const EIGHTS: usize = 2 * VECTORS_PER_REGISTER;
    let Coding::Yuv(yuv) = converter.source.plan.pixels.coding else { return 0 };
    vectorized!(isa, {
        let Some((grids, picks, count)) = converter.loads::<EIGHTS>(isa, rows, levels) else {
            return 0;
        };
        let factors = converter.ordered([yuv.red_v, yuv.green_u, yuv.green_v, yuv.blue_u]);
        let mut pixels = GridMut::dense(levels, count, 3 * REGISTER);
        let in_order = repeated(isa, [0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15]);
        for number in 0..count {
            let eights = each!(3, at => grids[at].get(number));
            let bytes = each!(2, half => each!(3, at => get_apart(isa, #[inline(always)] |vector| eights[at].row(2 * vector + half))));
            let halves = each!(2, half => {
                let [y, first, last] = bytes[half];
                let lumas = each!(2, odd => widened(y.saturating_sub(yuv.black), picks[0][odd]) * yuv.y);
                let chromas = each!(2, odd => {
                    let odd = if IS_SHARED { 0 } else { odd };
                    let (first, last) = (widened(first, picks[1][odd]) - 128, widened(last, picks[2][odd]) - 128);
                    [first * factors[0], first * factors[1] + last * factors[2], last * factors[3]]
                });
                each!(3, channel => high_halves(isa, lumas, [chromas[0][channel], chromas[1][channel]]))
            });
            // Dropping 16 bits and then rounding off 4 is rounding off 20.
            let channels = each!(3, at => {
                let levels = narrow::<4>(isa, halves[0][at], halves[1][at]);
                if PAIRS_ARE_NEIGHBOURS { levels } else { levels.swizzle_dyn_within_blocks(in_order) }
            });
            write_pixels::<1, 3>(isa, pixels.row(number), channels);
        }
        count * REGISTER
    })
}

/// The same in lanes of 16 bits. The picks put a component in the high byte.
fn from_yuv_fast<const IS_SHARED: bool>(
    isa: Isa,
    converter: &Converter,
    rows: [Line; 3],
    levels: &mut [u8],
) -> usize {
    let Coding::Yuv(yuv) = converter.source.plan.pixels.coding else { return 0 };
    vectorized!(isa, {
        let Some((grids, picks, count)) =
            converter.loads::<VECTORS_PER_REGISTER>(isa, rows, levels)
        else {
            return 0;
        };
        let [of_y, others @ ..] = yuv.short_factors();
        let (factors, mut pixels) =
            (converter.ordered(others), GridMut::dense(levels, count, 3 * REGISTER));
        let in_order = repeated(isa, [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15]);
        macro_rules! times {
            ($lanes:expr, $factor:expr) => {
                rounded_product(isa, $lanes.bitcast(), Shorts::splat(isa, $factor))
            };
        }
        for number in 0..count {
            let [y, first, last] = each!(3, at => get_apart(isa, #[inline(always)] |vector| grids[at].get(number).row(vector)));
            let (y, first, last) = (y.saturating_sub(yuv.black), first ^ 0x80, last ^ 0x80);
            let sums = each!(2, odd => {
                let luma = times!(y.swizzle_dyn_within_blocks(picks[0][odd]).bitcast::<<Isa as Simd>::u16s>() >> 1, of_y);
                let odd = if IS_SHARED { 0 } else { odd };
                let (first, last) = (first.swizzle_dyn_within_blocks(picks[1][odd]), last.swizzle_dyn_within_blocks(picks[2][odd]));
                let middle = times!(first, factors[1]) + times!(last, factors[2]);
                [luma.saturating_add(times!(first, factors[0])), luma.saturating_add(middle), luma.saturating_add(times!(last, factors[3]))]
            });
            let channels = each!(3, at => narrow::<6>(isa, sums[0][at], sums[1][at]).swizzle_dyn_within_blocks(in_order));
            write_pixels::<1, 3>(isa, pixels.row(number), channels);
        }
        count * REGISTER
    })
}

#[inline(always)]
fn widened(bytes: Register, picks: Register) -> Words {
    bytes.swizzle_dyn_within_blocks(picks).bitcast()
}

/// A pixel has `N` bytes, or with 1 lies in three planes.
fn to_grey<const N: usize>(isa: Isa, _: &Converter, rows: [Line; 3], levels: &mut [u8]) -> usize {
    let lowest = rows.iter().map(|row| row.start).min().unwrap_or(0);
    let mut weights = [0; 4];
    for (number, row) in rows.iter().enumerate() {
        let Some(weight) =
            weights[..N.max(3)].get_mut(if N == 1 { number } else { row.start - lowest })
        else {
            return 0;
        };
        *weight += GREY[number];
    }
    let rows = rows.map(|row| rest(Line { start: if N == 1 { row.start } else { lowest }, ..row }));
    let count = rows.iter().fold(levels.len(), |count, row| count.min(row.len() / N)) / REGISTER;
    vectorized!(isa, {
        let grids = each!(3, at => Grid::dense(rows[at], count, N * REGISTER));
        // A weight's two bytes are summed apart, so that both sums fit 16 bits.
        let parts =
            each!(4, at => each!(2, part => Register::splat(isa, weights[at].to_le_bytes()[part])));
        let mut greys = GridMut::dense(levels, count, REGISTER);
        for number in 0..count {
            let channels = match N {
                1 => {
                    each!(4, at => if at < 3 { get(isa, grids[at].row(number)) } else { Register::splat(isa, 0) })
                }
                _ => {
                    let channels = read_pixels::<1, N>(isa, grids[0].row(number));
                    each!(4, at => channels[at % N])
                }
            };
            let [low, high] = each!(2, half => {
                let [fine, coarse] = each!(2, part => {
                    let mut sums = Shorts::splat(isa, 0);
                    for at in 0..N.max(3) {
                        sums += products(isa, channels[at], parts[at][part])[half];
                    }
                    sums
                });
                coarse + (fine.bitcast::<<Isa as Simd>::u16s>() >> 8).bitcast::<Shorts>()
            });
            put(greys.row(number), narrow::<7>(isa, low, high));
        }
    });
    count * REGISTER
}

/// Those of the low half of each vector, and of the high half. They wrap.
#[inline(always)]
fn products(isa: Isa, bytes: Register, weights: Register) -> [Shorts; 2] {
    if VECTORS_PER_REGISTER == 1 {
        let (low, high) = bytes.widening_mul(weights);
        return [low.bitcast(), high.bitcast()];
    }
    let [bytes, weights] =
        each!(2, at => zip(isa, 1, [bytes, weights][at], Register::splat(isa, 0)));
    [
        bytes.0.bitcast::<Shorts>() * weights.0.bitcast::<Shorts>(),
        bytes.1.bitcast::<Shorts>() * weights.0.bitcast::<Shorts>(),
    ]
}

fn from_planes(isa: Isa, converter: &Converter, rows: [Line; 3], levels: &mut [u8]) -> usize {
    let [first, second, third] = rows.map(rest);
    let rows = if converter.source.plan.canvas.is_reversed {
        [third, second, first]
    } else {
        [first, second, third]
    };
    let count = rows.iter().fold(levels.len() / 3, |count, row| count.min(row.len())) / REGISTER;
    vectorized!(
        isa,
        for (number, to) in levels.chunks_exact_mut(3 * REGISTER).enumerate().take(count) {
            write_pixels::<1, 3>(isa, to, each!(3, at => get(isa, &rows[at][number * REGISTER..])));
        }
    );
    count * REGISTER
}

fn from_rgb565(
    isa: Isa,
    converter: &Converter,
    [low, high, _]: [Line; 3],
    levels: &mut [u8],
) -> usize {
    let (plan, words) = (
        converter.source.plan,
        if high.start == low.start.wrapping_add(1) { rest(low).as_chunks().0 } else { &[] },
    );
    let (pixels, count) = (
        words.iter().map(|&[low, high]| widen_rgb565(low, high)),
        words.len().min(levels.len() / plan.canvas.channels),
    );
    vectorized!(
        isa,
        match (plan.pixels.makes_grey, plan.canvas.is_reversed) {
            (true, _) => levels.iter_mut().zip(pixels).for_each(|(to, rgb)| *to = grey_of(rgb)),
            (_, true) => levels
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(pixels)
                .for_each(|(to, [r, g, b])| *to = [b, g, r]),
            _ => levels.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, rgb)| *to = rgb),
        }
    );
    count
}
