//! Where the taps of some columns lie in any line, as byte shuffles.
//!
//! The 16 bytes of a vector lie in up to four **windows**, each a vector of the line. If they need more,
//! they are picked one by one.

use super::arithmetic::PAIRS_ARE_NEIGHBOURS;
use super::room::{Line, Room};
use crate::cpu::simd::base::arch::{Isa, Register, VECTORS_PER_REGISTER, look_up};
use crate::cpu::simd::base::shuffles::ZERO;
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get, get_apart};
use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

/// The bytes that are made at a time.
pub(super) const STEP: usize = 32;

const MOST_WINDOWS: usize = 4;

/// Stands for a number of windows.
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
    groups: &'a mut [Group],
    windows: usize,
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
        let (len, taps) = (
            (count * offsets.len()).next_multiple_of(STEP),
            if blend == Blend::Copy { 1 } else { 2 },
        );
        let (groups, origin) = (room.take::<Group>(len * taps / REGISTER)?, column(0).0[0]);
        let (mut lowest, mut highest, mut current) =
            (0, 0, Batch::column(blend, is_turned, [0; 2], [0; 2]));
        for (groups, first) in
            groups.chunks_mut(STEP * offsets.len() * taps / REGISTER).zip((0..).step_by(STEP))
        {
            let mut batch = Batch([[0; _]; _]);
            for at in 0..STEP {
                if first + at < count {
                    let (distances, weights) = column(first + at);
                    let [a, b] = each!(2, tap => distances[tap].wrapping_sub(origin) as isize);
                    (lowest, highest) = (a.min(b).min(lowest), a.max(b).max(highest));
                    current = Batch::column(blend, is_turned, [a as u16, b as u16], weights);
                }
                batch.0.iter_mut().zip(current).for_each(|(row, value)| row[at] = value);
            }
            let are_neighbours = blend == Blend::Mean || PAIRS_ARE_NEIGHBOURS && !is_turned;
            batch.spread(offsets).share_out(
                groups,
                taps,
                are_neighbours,
                is_turned || PAIRS_ARE_NEIGHBOURS,
            );
        }
        let ends = offsets.iter().map(|&offset| offset as isize);
        let (lowest, highest) = (lowest + ends.clone().min()?, highest + ends.max()?);
        let span =
            usize::from(u16::try_from(highest.abs_diff(lowest).saturating_add(1).max(WIDTH)).ok()?);
        let mut windows = 1;
        for Group { picks, windows: starts, places, .. } in &mut *groups {
            for ((picks, starts), places) in
                picks.as_chunks_mut().0.iter_mut().zip(starts).zip(places)
            {
                *places = places.map(|place| place.wrapping_sub(lowest as u16));
                windows = windows.max(cover(*places, (span - WIDTH) as u16, starts, picks));
            }
        }
        Some(Self { groups, windows, lowest: origin.wrapping_add_signed(lowest), span })
    }

    /// Also gives the number of windows that `Aimed::pick` must be called with, and the groups to call it for.
    #[inline(always)]
    pub fn aim<'l>(&mut self, lines: [Line<'l>; 2]) -> (Aimed<'l>, usize, &mut [Group]) {
        let lines =
            each!(2, at => Line { start: lines[at].start.wrapping_add(self.lowest), ..lines[at] });
        let is_inside =
            |line: &Line| line.bytes.get(line.start..).is_some_and(|rest| rest.len() >= self.span);
        (
            Aimed(lines),
            if lines.iter().all(is_inside) { self.windows } else { ONE_BY_ONE },
            self.groups,
        )
    }
}

/// For a step of columns, or for their bytes: the places of both taps, and both registers of weights.
struct Batch([[u16; 3 * STEP]; 4]);

impl Batch {
    #[inline(always)]
    fn column(
        blend: Blend,
        is_turned: bool,
        [left, right]: [u16; 2],
        weights: [u16; 2],
    ) -> [u16; 4] {
        let [first, second] = lanes_of(blend, !is_turned, weights).map(u16::from_le_bytes);
        [left, right, first, second]
    }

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
    fn share_out(
        &self,
        groups: &mut [Group],
        taps: usize,
        are_places_neighbours: bool,
        are_weights_neighbours: bool,
    ) {
        const HALF: usize = WIDTH / 2;
        for vector in 0..groups.len() * VECTORS_PER_REGISTER {
            if taps == 1 {
                groups[vector / VECTORS_PER_REGISTER].places[vector % VECTORS_PER_REGISTER] =
                    self.0[0].as_chunks().0[vector];
                continue;
            }
            // Narrowing takes a vector from each of two groups in turn.
            let (group, half) = (
                &mut groups[vector / (2 * VECTORS_PER_REGISTER) * 2 + vector % 2],
                vector / 2 % VECTORS_PER_REGISTER,
            );
            let [left, right, first, second] =
                self.0.each_ref().map(|row| row.as_chunks::<HALF>().0[vector]);
            group.places[half] = match are_places_neighbours {
                true => core::array::from_fn(|at| [left, right][at % 2][at / 2]),
                false => bytemuck::cast([left, right]),
            };
            for (register, weights) in group.weights.iter_mut().zip([first, second]) {
                register.as_chunks_mut::<WIDTH>().0[half] = match are_weights_neighbours {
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

/// Sets the `starts` of windows, none after `last`, and the `picks` that find each place in them. Returns
/// how many it takes.
fn cover(
    mut places: [u16; WIDTH],
    last: u16,
    starts: &mut [u16; 2 * MOST_WINDOWS],
    picks: &mut [u8; WIDTH],
) -> usize {
    const COVERED: u16 = u16::MAX;
    *picks = [ZERO; WIDTH];
    for window in 0..=MOST_WINDOWS {
        let lowest = places.iter().fold(COVERED, |lowest, &place| lowest.min(place));
        if lowest == COVERED {
            return window;
        }
        let start = lowest.min(last);
        starts[window..].fill(start);
        for (pick, place) in picks.iter_mut().zip(&mut places) {
            let (distance, first) = (place.wrapping_sub(start), (window * WIDTH) as u8);
            let is_inside = distance < WIDTH as u16;
            (*pick, *place) = (
                if is_inside { first + distance as u8 } else { *pick },
                if is_inside { COVERED } else { *place },
            );
        }
    }
    ONE_BY_ONE
}

impl Aimed<'_> {
    /// The taps of `group` in the last `LINES` lines.
    ///
    /// # Safety
    ///
    /// `WINDOWS` and `group` must be those that came with it from `Table::aim`.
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
            each!(WINDOWS, window => group.windows.map(|starts| usize::from(starts[window])));
        let picks = get(isa, &group.picks);
        each!(LINES, line => {
            let Line { bytes, start } = lines[line];
            let windows = each!(WINDOWS, window => get_apart(isa, #[inline(always)] |half| {
                // SAFETY: `aim` found the table's span in the line, and every window lies within that.
                unsafe { core::slice::from_raw_parts(bytes.as_ptr().add(start).add(starts[window][half]), WIDTH) }
            }));
            look_up(isa, windows, picks)
        })
    }
}

#[inline(never)]
fn one_by_one(line: Line, group: &Group) -> [u8; REGISTER] {
    core::array::from_fn(|byte| line.byte(group.places.as_flattened()[byte].into()))
}
