//! Turns rows of components into levels.

use super::arithmetic::{Shorts, Words, high_halves, narrow};
use super::room::Line;
use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::common::picture::Source;
use crate::cpu::simd::base::arch::{Isa, Register, VECTORS_PER_REGISTER, zip};
use crate::cpu::simd::base::shuffles::{ZERO, read_pixels, write_pixels};
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get, get_apart, put, repeated};
use crate::picture::color::{GREY, grey_of, widen_rgb565};
use crate::plan::sample::{Coding, Component};
use fearless_simd::prelude::*;

/// Converts the first pixels, and returns how many.
type Loop = fn(Isa, &Converter, [Line; 3], &mut [u8]) -> usize;

pub(super) struct Converter<'a> {
    source: &'a Source<'a>,
    /// How each component lies along its row, which is its first axis.
    components: [Component; 3],
    /// For each, the shuffles that widen the even ones of eight pixels to 32 bits, and the odd ones.
    picks: [[[u8; WIDTH]; 2]; 3],
    run: Option<Loop>,
}

impl<'a> Converter<'a> {
    /// `is_one_row` if the components are neighbours in one buffer.
    pub fn new(source: &'a Source<'a>, components: [Component; 3], is_one_row: bool) -> Self {
        let (pixels, [first, second, _]) = (&source.plan.pixels, components);
        let is_close = |it: &Component| {
            (1..=WIDTH).contains(&it.distance(0, 8)) && (0..8).all(|at| it.distance(0, at) < WIDTH)
        };
        let run: Option<Loop> = match (pixels.coding, first.strides[0], pixels.makes_grey) {
            (Coding::Yuv(_), ..) if !components.iter().all(is_close) => None,
            (Coding::Yuv(_), ..) => {
                Some(if second.shifts[0] > 0 { from_yuv::<true> } else { from_yuv::<false> })
            }
            (Coding::Rgb565, 2, _) if is_one_row => Some(from_rgb565),
            (Coding::Plain, 3, true) if is_one_row => Some(to_grey::<3>),
            (Coding::Plain, 4, true) if is_one_row => Some(to_grey::<4>),
            (Coding::Plain, 1, true) => Some(to_grey::<1>),
            (Coding::Plain, 1, false) if pixels.count == 3 => Some(from_planes),
            _ => None,
        };
        let picks = |it: Component| {
            [0, 1].map(|odd| {
                core::array::from_fn(|byte| {
                    if byte % 4 == 0 { it.distance(0, byte / 2 + odd) as u8 } else { ZERO }
                })
            })
        };
        Self { source, components, picks: components.map(picks), run }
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
    let plan = converter.source.plan;
    let Coding::Yuv(yuv) = plan.pixels.coding else { return 0 };
    // The first channel follows one of U and V, and the last the other.
    let (order, factors) = match plan.canvas.is_reversed {
        true => ([0, 1, 2], [yuv.blue_u, yuv.green_u, yuv.green_v, yuv.red_v]),
        false => ([0, 2, 1], [yuv.red_v, yuv.green_v, yuv.green_u, yuv.blue_u]),
    };
    let steps =
        order.map(|number| (rest(rows[number]), converter.components[number].distance(0, 8)));
    let mut count = levels.len() / (3 * REGISTER);
    for (row, step) in steps {
        // The last lines of a buffer have no bytes to spare.
        while count > 0 && (count * EIGHTS - 1) * step + WIDTH > row.len() {
            count -= 1;
        }
    }
    if count == 0 {
        return 0;
    }
    vectorized!(isa, {
        let grids = each!(3, at => {
            Grid::new(steps[at].0, 0, steps[at].1 as isize, count * EIGHTS, WIDTH).parts([0, EIGHTS, 0, WIDTH], [EIGHTS, 0], count)
        });
        let mut pixels = GridMut::dense(levels, count, 3 * REGISTER);
        let picks = each!(3, at => each!(2, odd => repeated(isa, converter.picks[order[at]][odd])));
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
            let channels = each!(3, at => narrow::<4>(isa, halves[0][at], halves[1][at]).swizzle_dyn_within_blocks(in_order));
            write_pixels::<1, 3>(isa, pixels.row(number), channels);
        }
    });
    count * REGISTER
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
