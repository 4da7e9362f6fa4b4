//! Picks the same positions out of many lines, by byte shuffles.
//!
//! Sixteen positions that follow each other in the list lie in a **window** of a few vectors. Each of
//! those is shuffled, which gives zero for a position outside it, and the results are merged.

use super::arithmetic::shuffle;
use super::registers::{REGISTER, get, put};
use crate::cpu::common::strip::{Picked, TAPS};
use crate::cpu::simd::base::arch::{Isa, Register, VECTORS_PER_REGISTER, prefetch, read_register};
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::vector::WIDTH;
use crate::plan::sample::{Component, Pixels};
use core::ops::Range;
use fearless_simd::prelude::*;

/// The windows for neighbouring components whose bytes lie alike.
struct Table {
    /// Each position's byte in its window.
    picks: [u8; TAPS],
    /// Where each window starts after `lowest`.
    windows: [usize; TAPS / WIDTH],
    /// The vectors in each window.
    vectors: usize,
    components: Range<usize>,
    /// The bytes that the windows take, after the start of a line.
    lowest: usize,
    len: usize,
}

/// A table for all components, or one for Y and one for chroma.
pub(crate) struct Picker {
    tables: [Table; 2],
    /// 0 if the positions are too far apart.
    used: usize,
}

impl Picker {
    #[inline(always)]
    pub fn new() -> Self {
        const EMPTY: Table = Table {
            picks: [0; _],
            windows: [0; _],
            vectors: 0,
            components: 0..0,
            lowest: 0,
            len: 0,
        };
        Self { tables: [EMPTY; 2], used: 0 }
    }

    pub fn plan(&mut self, pixels: &Pixels, positions: &[u16]) {
        let pattern = |it: &Component| (it.strides[0], it.shifts[0], it.odd_steps[0]);
        let groups = pixels.components[..pixels.count].chunk_by(|a, b| pattern(a) == pattern(b));
        let mut first = 0;
        for (number, group) in groups.enumerate() {
            let (table, components) = (self.tables.get_mut(number), first..first + group.len());
            if table.and_then(|table| table.plan(components, &group[0], positions)).is_none() {
                self.used = 0;
                return;
            }
            (first, self.used) = (first + group.len(), number + 1);
        }
    }

    pub fn prefetch(&self, isa: Isa, planes: [&[u8]; 3], starts: [usize; 3]) {
        vectorized!(
            isa,
            for table in &self.tables[..self.used] {
                for number in table.components.clone() {
                    let is_fetched = number > 0
                        && starts[number].abs_diff(starts[number - 1]) < WIDTH
                        && core::ptr::eq(planes[number], planes[number - 1]);
                    let start = starts[number].wrapping_add(table.lowest);
                    for at in (0..if is_fetched { 0 } else { table.len }).step_by(LINE) {
                        prefetch(isa, planes[number], start.wrapping_add(at));
                    }
                }
            }
        )
    }

    /// Picks at least the first `count` positions, unless there is no table or a window leaves its
    /// plane. Returns whether it did.
    #[inline(always)]
    pub fn pick(
        &self,
        isa: Isa,
        planes: &[&[u8]; 3],
        starts: [usize; 3],
        count: usize,
        picked: &mut [Picked; 3],
    ) -> bool {
        let follow = |table: &Table| match table.components.len() {
            1 => table.follow::<1>(isa, planes, starts, count, picked),
            2 => table.follow::<2>(isa, planes, starts, count, picked),
            _ => table.follow::<3>(isa, planes, starts, count, picked),
        };
        self.used > 0 && self.tables[..self.used].iter().map(follow).all(|done| done.is_some())
    }
}

impl Table {
    fn plan(
        &mut self,
        components: Range<usize>,
        like: &Component,
        positions: &[u16],
    ) -> Option<()> {
        let distance = |&position: &u16| like.distance(0, position.into()) as isize;
        let (mut lowest, mut highest, mut widest) = (isize::MAX, isize::MIN, 0);
        let windows = self.windows.iter_mut().zip(self.picks.chunks_mut(WIDTH));
        for ((window, picks), positions) in windows.zip(positions.chunks(WIDTH)) {
            let low = positions.iter().map(distance).min()?;
            for (pick, position) in picks.iter_mut().zip(positions) {
                *pick = distance(position).abs_diff(low).try_into().ok()?;
                widest = widest.max(*pick);
            }
            (*window, lowest, highest) = (low as usize, lowest.min(low), highest.max(low));
        }
        let (listed, spare) = self.windows.split_at_mut(positions.len().div_ceil(WIDTH));
        listed.iter_mut().for_each(|window| *window = window.wrapping_sub(lowest as usize));
        spare.fill(0);
        (self.components, self.vectors) = (components, usize::from(widest) / WIDTH + 1);
        (self.lowest, self.len) =
            (lowest as usize, highest.abs_diff(lowest) + self.vectors * WIDTH);
        Some(())
    }

    #[inline(always)]
    fn follow<const N: usize>(
        &self,
        isa: Isa,
        planes: &[&[u8]; 3],
        starts: [usize; 3],
        count: usize,
        picked: &mut [Picked; 3],
    ) -> Option<()> {
        let (mut lines, first) = ([&[][..]; N], self.components.start);
        for (line, number) in lines.iter_mut().zip(first..) {
            *line = planes[number].get(starts[number].wrapping_add(self.lowest)..)?;
        }
        let picked = picked[first..].first_chunk_mut()?;
        match self.vectors {
            1 => self.in_windows_of::<N, 1>(isa, lines, count, picked),
            2 => self.in_windows_of::<N, 2>(isa, lines, count, picked),
            3 => self.in_windows_of::<N, 3>(isa, lines, count, picked),
            _ => self.in_windows_of::<N, 0>(isa, lines, count, picked),
        }
    }

    /// `VECTORS` is those of a window, so that their loop is unrolled, or 0 for any number.
    fn in_windows_of<const N: usize, const VECTORS: usize>(
        &self,
        isa: Isa,
        mut lines: [&[u8]; N],
        count: usize,
        picked: &mut [Picked; N],
    ) -> Option<()> {
        vectorized!(isa, {
            let vectors = if VECTORS > 0 { VECTORS } else { self.vectors };
            for line in &mut lines {
                *line = line.get(..self.len)?;
            }
            let last = self.len.checked_sub(vectors * WIDTH)?;
            let registers = self.windows.as_chunks::<VECTORS_PER_REGISTER>().0.iter();
            for (number, windows) in registers.enumerate().take(count.div_ceil(REGISTER)) {
                if windows.iter().any(|&start| start > last) {
                    return None;
                }
                let mut picks = get(isa, &self.picks, number * REGISTER);
                let mut merged = [Register::splat(isa, 0); N];
                for vector in 0..vectors {
                    for (merged, line) in merged.iter_mut().zip(lines) {
                        let bytes = core::array::from_fn(|half| {
                            let at = windows[half] + vector * WIDTH;
                            // SAFETY: the window starts at most at `last`, so all its vectors end within `len`.
                            #[allow(unsafe_code)]
                            &unsafe { line.get_unchecked(at..at + WIDTH) }.as_chunks().0[0]
                        });
                        *merged |= shuffle(isa, read_register(isa, bytes), picks);
                    }
                    picks -= WIDTH as u8;
                }
                for (picked, merged) in picked.iter_mut().zip(merged) {
                    put(picked, number * REGISTER, merged);
                }
            }
            Some(())
        })
    }
}
