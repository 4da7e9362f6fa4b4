//! Turns rows of components into levels.

use super::arithmetic::{
    PAIRS_ARE_NEIGHBOURS, Shorts, Words, high_halves, narrow, rounded_product,
};
use super::room::Line;
use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::common::picture::Source;
use crate::cpu::simd::base::arch::{Isa, Register, VECTORS_PER_REGISTER, look_up, zip};
use crate::cpu::simd::base::shuffles::{ZERO, read_pixels, widening, write_pixels};
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get, get_apart, put, repeated};
use crate::picture::color::GREY;
use crate::plan::sample::{Coding, Component, Sample};
use fearless_simd::prelude::*;

/// Converts the first pixels, and returns how many.
type Loop = fn(Isa, &Converter, &[Line; 3], &mut [u8]) -> usize;
type Picks = [[Register; 2]; 3];

pub(super) struct Converter<'a> {
    source: &'a Source<'a>,
    /// How each component lies along its row, which is its first axis.
    components: [Component; 3],
    /// For each, the shuffles that widen the even pixels of a load, and the odd ones.
    picks: [[[u8; WIDTH]; 2]; 3],
    /// From one load to the next.
    steps: [usize; 3],
    /// With none, it converts a pixel at a time.
    pub run: Option<Loop>,
    /// The same for pixels with an alpha, and whether it now makes those.
    pub opaque: Option<Loop>,
    pub adds_alpha: bool,
}

impl<'a> Converter<'a> {
    /// `is_one_row` if the components are neighbours in one buffer.
    pub fn new(source: &'a Source<'a>, components: [Component; 3], is_one_row: bool) -> Self {
        let (pixels, [first, second, _]) = (&source.plan.pixels, components);
        let (is_fast, is_shared) = (source.plan.resizes_planes(), second.shifts[0] > 0);
        // The pixels of one load.
        let is_kept = pixels.coding == Coding::KeptYuv;
        let span = if is_fast && !is_kept { 16 } else { 8 };
        let is_close = |it: &Component| {
            (1..=WIDTH).contains(&it.distance(0, span))
                && (0..span).all(|at| it.distance(0, at) < WIDTH)
        };
        let run: Option<Loop> = match (pixels.coding, first.strides[0], pixels.makes_grey) {
            (Coding::Yuv(_) | Coding::KeptYuv, ..) if !components.iter().all(is_close) => None,
            (Coding::KeptYuv, ..) => Some(kept),
            (Coding::Yuv(_), ..) => Some(yuv_loop::<3>(is_fast, is_shared)),
            (Coding::Rgb565, 2, false) if is_one_row => Some(from_rgb::<2, false>),
            (Coding::Rgb565, 2, true) if is_one_row => Some(from_rgb::<2, true>),
            (Coding::Plain, 3, true) if is_one_row => Some(from_rgb::<3, true>),
            (Coding::Plain, 4, true) if is_one_row => Some(from_rgb::<4, true>),
            (Coding::Plain, 1, true) => Some(from_rgb::<1, true>),
            (Coding::Plain, 1, false) if pixels.count == 3 => Some(from_rgb::<1, false>),
            _ => None,
        };
        let opaque = run
            .filter(|_| matches!(pixels.coding, Coding::Yuv(_)))
            .map(|_| yuv_loop::<4>(is_fast, is_shared));
        let picks = components.map(|it| each!(2, odd => match is_fast {
            _ if is_kept => each!(WIDTH, byte => it.distance(0, byte % 8).wrapping_add(byte / 8 * WIDTH) as u8),
            true => each!(WIDTH, byte => if byte % 2 == 1 { it.distance(0, byte - 1 + odd) as u8 } else { ZERO }),
            false => widening(|lane| it.distance(0, 2 * lane + odd)),
        }));
        Self {
            source,
            components,
            picks,
            steps: components.map(|it| it.distance(0, span)),
            run,
            opaque,
            adds_alpha: false,
        }
    }

    /// Fills `levels`. Each row starts at an even pixel.
    pub fn run(&self, isa: Isa, rows: &[Line; 3], levels: &mut [u8]) {
        let channels = self.source.plan.canvas.channels;
        let (run, size) = if self.adds_alpha { (self.opaque, 4) } else { (self.run, channels) };
        let done = run.map_or(0, |run| run(isa, self, rows, levels));
        if done * size == levels.len() {
            return;
        }
        for (pixel, at) in levels[done * size..].chunks_exact_mut(size).zip(done..) {
            pixel[size - 1] = 255;
            let components = each!(3, it => rows[it].byte(self.components[it].distance(0, at)));
            pixel[..channels].copy_from_slice(&self.source.decode(components)[..channels]);
        }
    }
}

#[inline(always)]
fn rest<'a>(row: Line<'a>) -> &'a [u8] {
    row.bytes.get(row.start..).unwrap_or_default()
}

/// How Y, U and V make the output's channels.
#[derive(Clone, Copy)]
pub(super) struct Colour {
    /// Y, the one of U and V that the first channel follows, and the other.
    pub order: [usize; 3],
    black: u8,
    /// Those of Y, of the second in the first two channels, and of the third in the last two.
    factors: [i32; 5],
}

impl Colour {
    #[inline(always)]
    pub fn of(plan: &Sample, is_fast: bool) -> Option<Self> {
        let Coding::Yuv(yuv) = plan.pixels.coding else { return None };
        let exact = [yuv.y, yuv.red_v, yuv.green_u, yuv.green_v, yuv.blue_u];
        let [y, red_v, green_u, green_v, blue_u] =
            if is_fast { yuv.short_factors().map(i32::from) } else { exact };
        let (order, factors) = match plan.canvas.is_reversed {
            true => ([0, 1, 2], [y, blue_u, green_u, green_v, red_v]),
            false => ([0, 2, 1], [y, red_v, green_v, green_u, blue_u]),
        };
        Some(Self { order, black: yuv.black, factors })
    }

    /// The channels of eight pixels in each vector of two `halves`, whose `picks` widen them to 32 bits.
    /// If `IS_SHARED`, an odd pixel has the chroma of the one before it.
    #[inline(always)]
    fn exactly<const IS_SHARED: bool>(
        self,
        isa: Isa,
        halves: [[Register; 3]; 2],
        picks: [Picks; 2],
    ) -> [Register; 3] {
        let Self { black, factors, .. } = self;
        let halves = each!(2, half => {
            let ([y, first, last], picks) = (halves[half], picks[half]);
            let lumas = each!(2, odd => widened(y.saturating_sub(black), picks[0][odd]) * factors[0]);
            let chromas = each!(2, odd => {
                let odd = if IS_SHARED { 0 } else { odd };
                let (first, last) = (widened(first, picks[1][odd]) - 128, widened(last, picks[2][odd]) - 128);
                [first * factors[1], first * factors[2] + last * factors[3], last * factors[4]]
            });
            each!(3, channel => high_halves(isa, lumas, [chromas[0][channel], chromas[1][channel]]))
        });
        let in_order = repeated(isa, [0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15]);
        each!(3, at => {
            // Dropping 16 bits and then rounding off 4 is rounding off 20.
            let levels = narrow::<4>(isa, halves[0][at], halves[1][at]);
            if PAIRS_ARE_NEIGHBOURS { levels } else { levels.swizzle_dyn_within_blocks(in_order) }
        })
    }

    /// The same for a register of each component.
    #[inline(always)]
    pub fn of_planes(self, isa: Isa, planes: [Register; 3]) -> [Register; 3] {
        let picks = each!(2, half => [each!(2, odd => repeated(isa, widening(|lane| 8 * half + 2 * lane + odd))); 3]);
        self.exactly::<false>(isa, [planes; 2], picks)
    }

    /// The same in lanes of 16 bits. The picks put a component in the high byte.
    #[inline(always)]
    fn fast<const IS_SHARED: bool>(
        self,
        isa: Isa,
        [y, first, last]: [Register; 3],
        picks: Picks,
    ) -> [Register; 3] {
        macro_rules! times {
            ($lanes:expr, $at:literal) => {
                rounded_product(isa, $lanes.bitcast(), Shorts::splat(isa, self.factors[$at] as i16))
            };
        }
        let (y, first, last) = (y.saturating_sub(self.black), first ^ 0x80, last ^ 0x80);
        let sums = each!(2, odd => {
            let luma = times!(y.swizzle_dyn_within_blocks(picks[0][odd]).bitcast::<<Isa as Simd>::u16s>() >> 1, 0);
            let odd = if IS_SHARED { 0 } else { odd };
            let (first, last) = (first.swizzle_dyn_within_blocks(picks[1][odd]), last.swizzle_dyn_within_blocks(picks[2][odd]));
            let chromas = [times!(first, 1), times!(first, 2) + times!(last, 3), times!(last, 4)];
            each!(3, channel => luma.saturating_add(chromas[channel]))
        });
        let in_order = repeated(isa, [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15]);
        each!(3, at => narrow::<6>(isa, sums[0][at], sums[1][at]).swizzle_dyn_within_blocks(in_order))
    }
}

/// Fills `levels` with the `channels` of each register of pixels, from so many `loads` of each component in this
/// `order`, and their picks. A pixel of four bytes ends in an alpha. Returns how many pixels that are.
#[inline(always)]
fn by_loads<const SIZE: usize>(
    isa: Isa,
    (converter, rows): (&Converter, &[Line; 3]),
    (order, loads): ([usize; 3], usize),
    levels: &mut [u8],
    channels: impl Fn([Grid; 3], Picks) -> [Register; 3],
) -> usize {
    let mut count = levels.len() / (SIZE * REGISTER);
    let (rows, steps) =
        (each!(3, at => rest(rows[order[at]])), each!(3, at => converter.steps[order[at]]));
    for (row, step) in rows.into_iter().zip(steps) {
        // The last lines of a buffer have no bytes to spare.
        if count * loads * step + WIDTH > row.len() {
            count = count.min((row.len() + step).saturating_sub(WIDTH) / step / loads);
        }
    }
    if count == 0 {
        return 0;
    }
    let grids = each!(3, at => Grid::new(rows[at], 0, steps[at] as isize, count * loads, WIDTH).parts([0, loads, 0, WIDTH], [loads, 0], count));
    let picks = each!(3, at => each!(2, odd => repeated(isa, converter.picks[order[at]][odd])));
    let mut pixels = GridMut::dense(levels, count, SIZE * REGISTER);
    for number in 0..count {
        let [a, b, c] = channels(each!(3, at => grids[at].get(number)), picks);
        let planes = [a, b, c, Register::splat(isa, 255)];
        write_pixels::<1, SIZE>(isa, pixels.row(number), each!(SIZE, at => planes[at]));
    }
    count * REGISTER
}

fn kept(isa: Isa, converter: &Converter, rows: &[Line; 3], levels: &mut [u8]) -> usize {
    vectorized!(
        isa,
        by_loads::<3>(
            isa,
            (converter, rows),
            ([0, 1, 2], 2 * VECTORS_PER_REGISTER),
            levels,
            #[inline(always)]
            |grids, picks| {
                each!(3, at => look_up(isa, each!(2, half => get_apart(isa, #[inline(always)] |vector| grids[at].row(2 * vector + half))), picks[at][0]))
            }
        )
    )
}

fn yuv_loop<const SIZE: usize>(is_fast: bool, is_shared: bool) -> Loop {
    match (is_fast, is_shared) {
        (true, true) => from_yuv::<SIZE, true, true>,
        (true, false) => from_yuv::<SIZE, true, false>,
        (false, true) => from_yuv::<SIZE, false, true>,
        (false, false) => from_yuv::<SIZE, false, false>,
    }
}

fn from_yuv<const SIZE: usize, const IS_FAST: bool, const IS_SHARED: bool>(
    isa: Isa,
    converter: &Converter,
    rows: &[Line; 3],
    levels: &mut [u8],
) -> usize {
    vectorized!(isa, {
        let Some(colour @ Colour { order, .. }) = Colour::of(converter.source.plan, IS_FAST) else {
            return 0;
        };
        let loads = VECTORS_PER_REGISTER << usize::from(!IS_FAST);
        by_loads::<SIZE>(
            isa,
            (converter, rows),
            (order, loads),
            levels,
            #[inline(always)]
            |grids, picks| {
                if IS_FAST {
                    colour.fast::<IS_SHARED>(isa, each!(3, at => get_apart(isa, #[inline(always)] |vector| grids[at].row(vector))), picks)
                } else {
                    let halves = each!(2, half => each!(3, at => get_apart(isa, #[inline(always)] |vector| grids[at].row(2 * vector + half))));
                    colour.exactly::<IS_SHARED>(isa, halves, [picks; 2])
                }
            },
        )
    })
}

#[inline(always)]
fn widened(bytes: Register, picks: Register) -> Words {
    bytes.swizzle_dyn_within_blocks(picks).bitcast()
}

/// A pixel has `N` bytes, or with 1 lies in three planes. With 2 it is RGB565.
fn from_rgb<const N: usize, const MAKES_GREY: bool>(
    isa: Isa,
    converter: &Converter,
    rows: &[Line; 3],
    levels: &mut [u8],
) -> usize {
    let lowest = rows.iter().map(|row| row.start).min().unwrap_or(0);
    let (mut weights, channels) = ([0; 4], if MAKES_GREY { 1 } else { 3 });
    for (number, row) in rows.iter().enumerate() {
        match if N < 3 { number } else { row.start - lowest } {
            byte if byte < N.max(3) => weights[byte] += GREY[number],
            _ => return 0,
        }
    }
    if N == 2 && rows[1].start != rows[0].start.wrapping_add(1) {
        return 0;
    }
    let rows = rows.map(|row| rest(Line { start: if N == 1 { row.start } else { lowest }, ..row }));
    let count = rows.iter().fold(levels.len() / channels, |count, row| count.min(row.len() / N));
    let (count, is_reversed) = (count / REGISTER, converter.source.plan.canvas.is_reversed);
    vectorized!(isa, {
        let grids = each!(3, at => Grid::dense(rows[at], count, N * REGISTER));
        let mut pixels = GridMut::dense(levels, count, channels * REGISTER);
        for number in 0..count {
            let bytes = read_pixels::<1, N>(isa, grids[0].row(number));
            let colours @ [red, green, blue, _] = match bytes[..] {
                [_] => each!(4, at => get(isa, grids[at % 3].row(number))),
                [low, high] => each!(4, at => of_rgb565(low, high)[at % 3]),
                _ => each!(4, at => bytes[at % N]),
            };
            if !MAKES_GREY {
                let channels = if is_reversed { [blue, green, red] } else { [red, green, blue] };
                write_pixels::<1, 3>(isa, pixels.row(number), channels);
                continue;
            }
            put(pixels.row(number), grey(isa, &colours[..N.max(3)], &weights));
        }
    });
    count * REGISTER
}

#[inline(always)]
pub(super) fn of_rgb565(low: Register, high: Register) -> [Register; 3] {
    [high & 0xf8, high << 5 | (low & 0xe0) >> 3, low << 3]
}

#[inline(always)]
pub(super) fn grey(isa: Isa, colours: &[Register], weights: &[u16]) -> Register {
    let [low, high] = each!(2, half => {
        // A weight's two bytes are summed apart, so that both sums fit 16 bits.
        let [fine, coarse] = each!(2, part => {
            let mut sums = Shorts::splat(isa, 0);
            for (&colour, weight) in colours.iter().zip(weights) {
                sums += products(isa, colour, Register::splat(isa, weight.to_le_bytes()[part]))[half];
            }
            sums
        });
        coarse + (fine.bitcast::<<Isa as Simd>::u16s>() >> 8).bitcast::<Shorts>()
    });
    narrow::<7>(isa, low, high)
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
