//! Makes a row of bytes from the taps of one or two lines.

#![allow(unsafe_code)]

use super::arithmetic::*;
use super::converter::Colour;
use super::room::{Kept, Line};
use super::table::{Aimed, Blend, Group, IN_ORDER, ONE_BY_ONE, STEP, Table, lanes_of};
use crate::cpu::common::picture::Source;
use crate::cpu::simd::base::arch::{Isa, Register, zip};
use crate::cpu::simd::base::shuffles::write_pixels;
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get, put, repeated};
use crate::picture::filter::Pair;
use fearless_simd::prelude::*;

/// The registers of bytes in a step, and of their pairs of taps.
const REGISTERS: usize = STEP / REGISTER;
const GROUPS: usize = 2 * REGISTERS;

pub(super) struct Resampler<'a> {
    table: Table<'a>,
    /// The lines whose sums across the table holds.
    kept: Kept,
}

/// What one row is made from. Only `Resampler::run` makes one, so the loops below may pick from it.
struct Row<'a> {
    lines: Aimed<'a>,
    groups: &'a mut [Group],
    /// Of the two lines: their weights, and where their sums are kept.
    weights: [[u8; 2]; 2],
    places: [usize; 2],
}

/// The instance of `$loop` for so many `$windows`.
macro_rules! by {
    ($windows:ident, $loop:ident $(, $other:expr)*) => {
        match $windows {
            1 => $loop::<1 $(, $other)*>,
            2 => $loop::<2 $(, $other)*>,
            3 => $loop::<3 $(, $other)*>,
            4 => $loop::<4 $(, $other)*>,
            _ => $loop::<ONE_BY_ONE $(, $other)*>,
        }
    };
}

impl<'a> Resampler<'a> {
    pub fn new(table: Table<'a>) -> Self {
        Self { table, kept: Kept::NONE }
    }

    /// Fills the whole steps of `bytes`. `pair` names the two lines, and weighs them.
    pub fn run(&mut self, isa: Isa, lines: [Line; 2], pair: &Pair, bytes: &mut [u8]) {
        let Table { blend, is_turned, .. } = self.table;
        let (places, new) = self.kept.places(pair.taps);
        let (lines, windows) = self.table.aim(lines);
        let is_in_order = windows == 1 && self.table.is_in_order;
        let run = match (blend, is_turned, new) {
            (Blend::Copy, ..) if is_in_order => copy::<IN_ORDER>,
            (Blend::Mean, ..) if is_in_order => mean::<IN_ORDER>,
            (Blend::Copy, ..) => by!(windows, copy),
            (Blend::Mean, ..) => by!(windows, mean),
            (Blend::Fast, true, _) => by!(windows, turned, false),
            (Blend::Exact, true, _) => by!(windows, turned, true),
            (Blend::Fast, _, 0) => upright::<ONE_BY_ONE, false, 0>,
            (Blend::Fast, _, 1) => by!(windows, upright, false, 1),
            (Blend::Fast, ..) => by!(windows, upright, false, 2),
            (Blend::Exact, _, 0) => upright::<ONE_BY_ONE, true, 0>,
            (Blend::Exact, _, 1) => by!(windows, upright, true, 1),
            (Blend::Exact, ..) => by!(windows, upright, true, 2),
        };
        let weights = lanes_of(blend, is_turned, pair.weights);
        run(isa, &mut Row { lines, groups: self.table.groups, weights, places }, bytes);
    }
}

/// The taps of a group in the last `$lines` lines.
macro_rules! pick {
    ($isa:ident, $aimed:expr, $group:expr, $lines:literal) => {
        // SAFETY: this loop was chosen by the windows that came from aiming the group's table.
        unsafe { $aimed.pick::<WINDOWS, $lines>($isa, $group) }
    };
}

fn copy<const WINDOWS: usize>(isa: Isa, row: &mut Row, bytes: &mut [u8]) {
    vectorized!(isa, {
        let (lines, count) = (row.lines, (bytes.len() / REGISTER).min(row.groups.len()));
        let (fours, rest) = row.groups[..count].as_chunks::<4>();
        for (groups, to) in fours.iter().zip(bytes.chunks_exact_mut(4 * REGISTER)) {
            let all = each!(4, at => pick!(isa, lines, &groups[at], 1)[0]);
            (0..4).for_each(
                #[inline(always)]
                |at| put(&mut to[at * REGISTER..], all[at]),
            );
        }
        for (group, to) in
            rest.iter().zip(bytes[fours.len() * 4 * REGISTER..].chunks_exact_mut(REGISTER))
        {
            put(to, pick!(isa, lines, group, 1)[0]);
        }
    })
}

/// Fills each step with what `levels` makes of its groups: quarters if it `IS_EXACT`, or else 128ths.
#[inline(always)]
fn by_steps<const IS_EXACT: bool>(
    isa: Isa,
    groups: &mut [Group],
    bytes: &mut [u8],
    levels: impl Fn(&mut [Group; GROUPS]) -> [Shorts; GROUPS],
) {
    for (groups, to) in groups.as_chunks_mut().0.iter_mut().zip(bytes.chunks_exact_mut(STEP)) {
        for (&[low, high], to) in
            levels(groups).as_chunks().0.iter().zip(to.chunks_exact_mut(REGISTER))
        {
            put(
                to,
                if IS_EXACT { narrow::<2>(isa, low, high) } else { narrow::<7>(isa, low, high) },
            );
        }
    }
}

fn mean<const WINDOWS: usize>(
    isa: Isa,
    &mut Row { lines, ref mut groups, .. }: &mut Row,
    bytes: &mut [u8],
) {
    vectorized!(
        isa,
        by_steps::<true>(
            isa,
            groups,
            bytes,
            #[inline(always)]
            |groups| {
                let taps = each!(GROUPS, at => pick!(isa, lines, &groups[at], 2));
                each!(GROUPS, at => (taps[at][0].pairwise_widening_add() + taps[at][1].pairwise_widening_add()).bitcast())
            }
        )
    )
}

/// A line's sums are kept, so only the last `NEW` lines are read.
fn upright<const WINDOWS: usize, const IS_EXACT: bool, const NEW: usize>(
    isa: Isa,
    row: &mut Row,
    bytes: &mut [u8],
) {
    vectorized!(isa, {
        let (lines, [upper, lower]) = (row.lines, row.places.map(|place| place % 2));
        let weights = &each!(2, at => Shorts::splat(isa, i16::from_le_bytes(row.weights[at])));
        by_steps::<IS_EXACT>(
            isa,
            row.groups,
            bytes,
            #[inline(always)]
            |groups| {
                let taps = each!(GROUPS, at => match NEW {
                    0 => [Register::splat(isa, 0); 2],
                    1 => [pick!(isa, lines, &groups[at], 1)[0]; 2],
                    _ => pick!(isa, lines, &groups[at], 2),
                });
                let sums = each!(GROUPS, at => {
                    let across = if NEW > 0 { weights_of::<IS_EXACT>(isa, &groups[at]) } else { taps[at] };
                    each!(2, line => match line + NEW < 2 {
                        true => get(isa, &groups[at].sums[[upper, lower][line]]),
                        false => sum_across::<IS_EXACT>(isa, taps[at][line], across),
                    })
                });
                for (group, sums) in groups.iter_mut().zip(sums) {
                    match NEW {
                        0 => {}
                        1 => put(&mut group.sums[lower], sums[1]),
                        _ => (0..2).for_each(
                            #[inline(always)]
                            |line| put(&mut group.sums[line], sums[line]),
                        ),
                    }
                }
                each!(GROUPS, at => sum_down::<IS_EXACT>(isa, sums[at], weights))
            },
        )
    })
}

/// The output's rows run across the lines, and so the lines are blended first.
fn turned<const WINDOWS: usize, const IS_EXACT: bool>(isa: Isa, row: &mut Row, bytes: &mut [u8]) {
    vectorized!(isa, {
        let (lines, size) = (row.lines, if PAIRS_ARE_NEIGHBOURS { 1 } else { WIDTH / 2 });
        let across = each!(2, at => zip(isa, size, repeated(isa, [row.weights[at][0]; _]), repeated(isa, [row.weights[at][1]; _])).0);
        by_steps::<IS_EXACT>(
            isa,
            row.groups,
            bytes,
            #[inline(always)]
            |groups| {
                let taps = each!(GROUPS, at => pick!(isa, lines, &groups[at], 2));
                each!(GROUPS, at => {
                    let pairs: [Register; 2] = zip(isa, size, taps[at][0], taps[at][1]).into();
                    let weights = weights_of::<IS_EXACT>(isa, &groups[at]);
                    let sums = each!(2, tap => sum_across::<IS_EXACT>(isa, pairs[tap], across));
                    sum_down::<IS_EXACT>(isa, sums, &each!(2, tap => weights[tap].bitcast()))
                })
            },
        )
    })
}

/// Makes a row of levels by converting only the taps. `tables` are those of Y and of the chroma.
pub(super) fn convert_taps(
    isa: Isa,
    source: &Source,
    tables: &[Table; 2],
    pair: &Pair,
    levels: &mut [u8],
) {
    let (Some(colour), mut windows) = (Colour::of(source.plan, false), 1) else { return };
    let lines = each!(2, tap => each!(3, at => {
        let (line, fewest) = tables[at.min(1)].aim([Line::of(source, colour.order[at], 0, pair.taps[tap]); 2]);
        windows = windows.max(fewest);
        line
    }));
    by!(windows, converted)(isa, colour, (&lines, tables), pair.weights, levels);
}

fn converted<const WINDOWS: usize>(
    isa: Isa,
    colour: Colour,
    (lines, tables): (&[[Aimed; 3]; 2], &[Table; 2]),
    weights: [u16; 2],
    levels: &mut [u8],
) {
    vectorized!(isa, {
        let (lines, weights) = (*lines, &each!(2, at => Shorts::splat(isa, weights[at] as i16)));
        let [lumas, chromas] = each!(2, at => tables[at].groups.as_chunks::<2>().0);
        let pixels = levels.chunks_exact_mut(3 * REGISTER);
        for ((luma, chroma), to) in lumas.iter().zip(chromas).zip(pixels) {
            let [low, high] = each!(2, at => {
                let (groups, across) = ([&luma[at], &chroma[at], &chroma[at]], weights_of::<true>(isa, &luma[at]));
                let [upper, lower] = each!(2, line => {
                    let taps = each!(3, number => pick!(isa, lines[line][number], groups[number], 1)[0]);
                    let channels = colour.of_planes(isa, taps);
                    each!(3, channel => sum_across::<true>(isa, channels[channel], across))
                });
                each!(3, channel => sum_down::<true>(isa, [upper[channel], lower[channel]], weights))
            });
            write_pixels::<1, 3>(isa, to, each!(3, at => narrow::<2>(isa, low[at], high[at])));
        }
    })
}

#[inline(always)]
fn weights_of<const IS_EXACT: bool>(isa: Isa, group: &Group) -> [Register; 2] {
    let first = get(isa, &group.weights[0]);
    [first, if IS_EXACT { get(isa, &group.weights[1]) } else { first }]
}

/// In 128ths of a level. Exact weights come in two parts, so that each product fits 16 bits.
#[inline(always)]
fn sum_across<const IS_EXACT: bool>(
    isa: Isa,
    pairs: Register,
    [coarse, fine]: [Register; 2],
) -> Shorts {
    let sums = weigh_pairs(isa, pairs, coarse);
    if IS_EXACT { sums + sums + (weigh_pairs(isa, pairs, fine) >> 4) } else { sums }
}

#[inline(always)]
fn sum_down<const IS_EXACT: bool>(
    isa: Isa,
    sums @ [upper, lower]: [Shorts; 2],
    weights: &[Shorts; 2],
) -> Shorts {
    if IS_EXACT {
        add_high_products(isa, sums, weights)
    } else {
        upper + rounded_product(isa, lower - upper, weights[0])
    }
}
