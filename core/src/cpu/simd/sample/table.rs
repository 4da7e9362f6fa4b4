//! Where the taps of some columns lie in any line, as byte shuffles.
//!
//! The 16 bytes of a vector lie in up to four **windows**, each a vector of the line. If they need more,
//! they are picked one by one.

use super::arithmetic::PAIRS_ARE_NEIGHBOURS;
use super::room::{Line, Room};
use crate::cpu::simd::base::arch::{Isa, Register, VECTORS_PER_REGISTER, detect, look_up};
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get, get_apart};
use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::u16x16;

/// The bytes that are made at a time.
pub(super) const STEP: usize = 32;

const MOST_WINDOWS: usize = 4;

/// These stand for numbers of windows: one that needs no shuffle, and too many.
pub(super) const IN_ORDER: usize = 0;
pub(super) const ONE_BY_ONE: usize = MOST_WINDOWS + 1;

/// What is done with the taps of a byte.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blend {
    /// It has one.
    Copy,
    /// Its four weigh the same, and then both filters agree.
    Mean,
    Fast,
    Exact,
}

/// The taps of a column, as distances along a line, and their weights.
pub(super) type Column = ([usize; 2], [u16; 2]);

/// One register of taps.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Group {
    picks: [u8; REGISTER],
    /// None starts after `Table::span - WIDTH`.
    windows: [[u16; 2 * MOST_WINDOWS]; VECTORS_PER_REGISTER],
    pub weights: [[u8; REGISTER]; 2],
    /// Their sums across, in two lines.
    pub sums: [[u8; REGISTER]; 2],
    places: [[u16; WIDTH]; VECTORS_PER_REGISTER],
}

pub(super) struct Table<'a> {
    pub groups: &'a mut [Group],
    pub blend: Blend,
    pub is_turned: bool,
    windows: usize,
    /// Whether each vector is its one window, as it lies.
    pub is_in_order: bool,
    /// The bytes of a line that it reads.
    lowest: usize,
    span: usize,
}

/// A table, aimed at some lines in which all of its windows lie, unless it picks one by one.
#[derive(Clone, Copy)]
pub(super) struct Aimed<'a>([Line<'a>; 2]);

impl<'a> Table<'a> {
    /// Each of `count` columns has a byte at each of `offsets`. If `is_turned`, they are the output's rows.
    /// `None` if there is no room, or they lie too far apart.
    pub fn new(
        room: &mut Room<'a>,
        blend: Blend,
        is_turned: bool,
        offsets: &[usize],
        count: usize,
        column: &mut impl FnMut(usize) -> Column,
    ) -> Option<Self> {
        let len = (count * offsets.len()).next_multiple_of(STEP);
        let taps = if blend == Blend::Copy { 1 } else { 2 };
        let (groups, origin) = (room.take::<Group>(len * taps / REGISTER)?, column(0).0[0]);
        let (mut lowest, mut highest, mut current) = (0, 0, [0; 4]);
        for (groups, first) in
            groups.chunks_mut(STEP * offsets.len() * taps / REGISTER).zip((0..).step_by(STEP))
        {
            let mut batch = Batch([[0; _]; _]);
            for at in 0..STEP {
                if first + at < count {
                    let (distances, weights) = column(first + at);
                    let [a, b] = each!(2, tap => distances[tap].wrapping_sub(origin) as isize);
                    (lowest, highest) = (a.min(b).min(lowest), a.max(b).max(highest));
                    let [first, second] =
                        lanes_of(blend, !is_turned, weights).map(u16::from_le_bytes);
                    current = [a as u16, b as u16, first, second];
                }
                batch.0.iter_mut().zip(current).for_each(|(row, value)| row[at] = value);
            }
            let are_neighbours = [
                blend == Blend::Mean || PAIRS_ARE_NEIGHBOURS && !is_turned,
                is_turned || PAIRS_ARE_NEIGHBOURS,
            ];
            batch.spread(offsets).share_out(groups, taps, are_neighbours);
        }
        let ends = offsets.iter().map(|&offset| offset as isize);
        let (lowest, highest) = (lowest + ends.clone().min()?, highest + ends.max()?);
        let span =
            usize::from(u16::try_from(highest.abs_diff(lowest).saturating_add(1).max(WIDTH)).ok()?);
        let (windows, is_in_order) = cover(detect()?, groups, lowest as u16, (span - WIDTH) as u16);
        let lowest = origin.wrapping_add_signed(lowest);
        Some(Self { groups, blend, is_turned, windows, is_in_order, lowest, span })
    }

    /// Also gives the fewest windows that `Aimed::pick` may be called with.
    #[inline(always)]
    pub fn aim<'l>(&self, lines: [Line<'l>; 2]) -> (Aimed<'l>, usize) {
        let lines =
            each!(2, at => Line { start: lines[at].start.wrapping_add(self.lowest), ..lines[at] });
        let is_inside =
            |line: &Line| line.bytes.get(line.start..).is_some_and(|rest| rest.len() >= self.span);
        (Aimed(lines), if lines.iter().all(is_inside) { self.windows } else { ONE_BY_ONE })
    }
}

/// For a step of columns, or for their bytes: the places of both taps, and both registers of weights.
struct Batch([[u16; 3 * STEP]; 4]);

impl Batch {
    /// From columns to their bytes.
    fn spread(mut self, offsets: &[usize]) -> Self {
        fn by<const N: usize>(row: &mut [u16; 3 * STEP], offsets: [u16; N]) {
            let columns = row.as_chunks::<STEP>().0[0];
            row.as_chunks_mut()
                .0
                .iter_mut()
                .zip(columns)
                .for_each(|(bytes, value)| *bytes = offsets.map(|it| it.wrapping_add(value)));
        }
        for (number, row) in self.0.iter_mut().enumerate() {
            let offset = |channel: usize| if number < 2 { offsets[channel] as u16 } else { 0 };
            match offsets.len() {
                2 => by::<2>(row, core::array::from_fn(offset)),
                3 => by::<3>(row, core::array::from_fn(offset)),
                _ => {}
            }
        }
        self
    }

    /// The two places of a byte, and its two weights, may each be neighbours or lie in the halves of a vector.
    #[allow(clippy::modulo_one, reason = "NEON has one vector in a register")]
    fn share_out(&self, groups: &mut [Group], taps: usize, are_neighbours: [bool; 2]) {
        const HALF: usize = WIDTH / 2;
        for vector in 0..groups.len() * VECTORS_PER_REGISTER {
            if taps == 1 {
                groups[vector / VECTORS_PER_REGISTER].places[vector % VECTORS_PER_REGISTER] =
                    self.0[0].as_chunks().0[vector];
                continue;
            }
            // Narrowing takes a vector from each of two groups in turn.
            let group = &mut groups[vector / (2 * VECTORS_PER_REGISTER) * 2 + vector % 2];
            let half = vector / 2 % VECTORS_PER_REGISTER;
            let [left, right, first, second] =
                self.0.each_ref().map(|row| row.as_chunks::<HALF>().0[vector]);
            group.places[half] = match are_neighbours[0] {
                true => core::array::from_fn(|at| [left, right][at % 2][at / 2]),
                false => bytemuck::cast([left, right]),
            };
            for (register, weights) in group.weights.iter_mut().zip([first, second]) {
                register.as_chunks_mut::<WIDTH>().0[half] = match are_neighbours[1] {
                    true => bytemuck::cast(weights),
                    false => bytemuck::cast([
                        weights.map(|it| it as u8),
                        weights.map(|it| (it >> 8) as u8),
                    ]),
                };
            }
        }
    }
}

/// The bytes of a column's two registers of weights: one for each tap across, or a number of 16 bits down.
#[inline(always)]
pub(super) fn lanes_of(blend: Blend, is_across: bool, weights: [u16; 2]) -> [[u8; 2]; 2] {
    match (blend, is_across) {
        (Blend::Exact, true) => {
            [weights.map(|it| (it / 32) as u8), weights.map(|it| (it % 32) as u8)]
        }
        (Blend::Exact, false) => weights.map(u16::to_le_bytes),
        // A tap that weighs nothing is the same as the other.
        (_, true) => {
            [if weights.contains(&0) { [64; 2] } else { weights.map(|it| (it / 16) as u8) }; 2]
        }
        (_, false) => [(weights[1] << 4).to_le_bytes(); 2],
    }
}

/// Counts all places from `lowest`, and sets the windows, none after `last`, and the picks that find each place in
/// them. Returns the most windows that a vector takes, and whether all picks are in order.
fn cover(isa: Isa, groups: &mut [Group], lowest: u16, last: u16) -> (usize, bool) {
    vectorized!(isa, {
        let (covered, mut most, mut is_in_order) = (u16x16::splat(isa, u16::MAX), 1, true);
        for Group { picks, windows, places, .. } in groups {
            for (at, picks) in picks.as_chunks_mut().0.iter_mut().enumerate() {
                let (mut left, mut found) = (u16x16::load_array(isa, places[at]) - lowest, covered);
                places[at] = left.to_array();
                for window in 0..ONE_BY_ONE {
                    let first = left.reduce_min();
                    if first == u16::MAX {
                        break;
                    }
                    windows[at][window..].fill(first.min(last));
                    let distances = left - first.min(last);
                    let is_inside = distances.simd_lt(WIDTH as u16);
                    found = is_inside.select(distances + (window * WIDTH) as u16, found);
                    (left, most) = (is_inside.select(covered, left), most.max(window + 1));
                }
                *picks = found.split().0.narrow(found.split().1).to_array();
                is_in_order &= *picks == each!(WIDTH, byte => byte as u8);
            }
        }
        (most, is_in_order)
    })
}

impl Aimed<'_> {
    /// The taps of `group` in the last `LINES` lines.
    ///
    /// # Safety
    ///
    /// `group` must be of the table that was aimed, and `WINDOWS` no fewer than `Table::aim` gave, or `IN_ORDER` for 1.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub unsafe fn pick<const WINDOWS: usize, const LINES: usize>(
        &self,
        isa: Isa,
        group: &Group,
    ) -> [Register; LINES] {
        let lines = each!(LINES, line => self.0[2 - LINES + line]);
        if WINDOWS == ONE_BY_ONE {
            return each!(LINES, line => Register::load_array(isa, one_by_one(lines[line], group)));
        }
        let starts =
            each!(MOST_WINDOWS, window => group.windows.map(|starts| usize::from(starts[window])));
        macro_rules! window {
            ($line:expr, $window:expr) => {
                get_apart(isa, #[inline(always)] |half| {
                    let Line { bytes, start } = $line;
                    // SAFETY: `aim` found the table's span in the line, and every window lies within that.
                    unsafe { core::slice::from_raw_parts(bytes.as_ptr().add(start).add(starts[$window][half]), WIDTH) }
                })
            };
        }
        if WINDOWS == IN_ORDER {
            return each!(LINES, line => window!(lines[line], 0));
        }
        let picks = get(isa, &group.picks);
        each!(LINES, line => look_up(isa, each!(WINDOWS, at => window!(lines[line], at)), picks))
    }
}

#[inline(never)]
fn one_by_one(line: Line, group: &Group) -> [u8; REGISTER] {
    core::array::from_fn(|byte| line.byte(group.places.as_flattened()[byte].into()))
}
