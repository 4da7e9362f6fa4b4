//! Makes a row of bytes from the taps of one or two lines.

#![allow(unsafe_code)]

use super::arithmetic::*;
use super::room::{Kept, Line, Room};
use super::table::{Aimed, Blend, Column, Group, ONE_BY_ONE, STEP, Table, lanes_of};
use crate::cpu::simd::base::arch::{Isa, Register, zip};
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get, put, repeated};
use crate::picture::filter::Pair;
use fearless_simd::prelude::*;

/// The registers of bytes in a step, and of their pairs of taps.
const REGISTERS: usize = STEP / REGISTER;
const GROUPS: usize = 2 * REGISTERS;

pub(super) struct Resampler<'a> {
    table: Table<'a>,
    blend: Blend,
    is_turned: bool,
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

impl<'a> Resampler<'a> {
    /// See `Table::new`.
    pub fn new(
        room: &mut Room<'a>,
        blend: Blend,
        is_turned: bool,
        offsets: &[usize],
        count: usize,
        column: &mut impl FnMut(usize) -> Column,
    ) -> Option<Self> {
        Some(Self {
            table: Table::new(room, blend, is_turned, offsets, count, column)?,
            blend,
            is_turned,
            kept: Kept::NONE,
        })
    }

    /// Fills the whole steps of `bytes`. `pair` names the two lines, and weighs them.
    pub fn run(&mut self, isa: Isa, lines: [Line; 2], pair: &Pair, bytes: &mut [u8]) {
        let ((places, new), (lines, windows, groups)) =
            (self.kept.places(pair.taps), self.table.aim(lines));
        macro_rules! by {
            ($loop:ident $(, $other:expr)*) => {
                match windows {
                    1 => $loop::<1 $(, $other)*>,
                    2 => $loop::<2 $(, $other)*>,
                    3 => $loop::<3 $(, $other)*>,
                    4 => $loop::<4 $(, $other)*>,
                    _ => $loop::<ONE_BY_ONE $(, $other)*>,
                }
            };
        }
        let run = match (self.blend, self.is_turned, new) {
            (Blend::Copy, ..) => by!(copy),
            (Blend::Mean, ..) => by!(mean),
            (Blend::Fast, true, _) => by!(turned, false),
            (Blend::Exact, true, _) => by!(turned, true),
            (Blend::Fast, _, 0) => upright::<ONE_BY_ONE, false, 0>,
            (Blend::Fast, _, 1) => by!(upright, false, 1),
            (Blend::Fast, ..) => by!(upright, false, 2),
            (Blend::Exact, _, 0) => upright::<ONE_BY_ONE, true, 0>,
            (Blend::Exact, _, 1) => by!(upright, true, 1),
            (Blend::Exact, ..) => by!(upright, true, 2),
        };
        run(
            isa,
            &mut Row {
                lines,
                groups,
                weights: lanes_of(self.blend, self.is_turned, pair.weights),
                places,
            },
            bytes,
        );
    }
}

/// The taps of a group in the last `$lines` lines.
macro_rules! pick {
    ($isa:ident, $aimed:ident, $group:expr, $lines:literal) => {
        // SAFETY: `Resampler::run` chose this loop by the windows that came with these lines and groups.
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

/// Fills each step with what `levels` makes of its groups, less `SHIFT` bits.
#[inline(always)]
fn by_steps<const SHIFT: i32>(
    isa: Isa,
    groups: &mut [Group],
    bytes: &mut [u8],
    levels: impl Fn(&mut [Group; GROUPS]) -> [Shorts; GROUPS],
) {
    for (groups, to) in groups.as_chunks_mut().0.iter_mut().zip(bytes.chunks_exact_mut(STEP)) {
        for (&[low, high], to) in
            levels(groups).as_chunks().0.iter().zip(to.chunks_exact_mut(REGISTER))
        {
            put(to, narrow::<SHIFT>(isa, low, high));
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
        by_steps::<2>(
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
        blended::<IS_EXACT>(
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
        blended::<IS_EXACT>(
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

#[inline(always)]
fn blended<const IS_EXACT: bool>(
    isa: Isa,
    groups: &mut [Group],
    bytes: &mut [u8],
    levels: impl Fn(&mut [Group; GROUPS]) -> [Shorts; GROUPS],
) {
    if IS_EXACT {
        by_steps::<2>(isa, groups, bytes, levels)
    } else {
        by_steps::<7>(isa, groups, bytes, levels)
    }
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
