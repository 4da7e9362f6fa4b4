//! Picks the same positions out of many lines, by a list of loads and byte shuffles.

use crate::cpu::common::strip::{Picked, TAPS};
use crate::cpu::simd::base::arch::{Unit, prefetch, read, write};
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::vector::WIDTH;
use crate::plan::sample::{Component, Pixels};
use core::ops::Range;
use fearless_simd::prelude::*;

/// One load, which holds the next few positions. The store of the next step overwrites the rest.
#[derive(Clone, Copy)]
struct Step {
    shuffle: [u8; WIDTH],
    from: u32,
    to: u16,
}

/// The steps for neighbouring components whose bytes lie alike.
struct Table {
    components: Range<usize>,
    /// Where the steps count from, after the start of a line, and how many bytes they load from there.
    lowest: usize,
    len: usize,
    /// Fewer than two positions for each load are picked as fast one by one.
    steps: heapless::Vec<Step, { TAPS / 2 + 1 }>,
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
        let table = || Table { components: 0..0, lowest: 0, len: 0, steps: heapless::Vec::new() };
        Self { tables: [table(), table()], used: 0 }
    }

    pub fn plan(&mut self, pixels: &Pixels, positions: &[u16]) {
        let pattern = |it: &Component| (it.strides[0], it.shifts[0], it.odd_steps[0]);
        let groups = pixels.components[..pixels.count].chunk_by(|a, b| pattern(a) == pattern(b));
        let mut first = 0;
        self.used = 0;
        for (number, group) in groups.enumerate() {
            let table = self.tables.get_mut(number);
            let components = first..first + group.len();
            if table.and_then(|table| table.plan(components, &group[0], positions)).is_none() {
                self.used = 0;
                return;
            }
            (first, self.used) = (first + group.len(), number + 1);
        }
    }

    pub fn prefetch(&self, unit: Unit, planes: [&[u8]; 3], starts: [usize; 3]) {
        vectorized!(
            unit,
            for table in &self.tables[..self.used] {
                for number in table.components.clone() {
                    let is_fetched = number > table.components.start
                        && starts[number].abs_diff(starts[number - 1]) < WIDTH
                        && core::ptr::eq(planes[number], planes[number - 1]);
                    let start = starts[number].wrapping_add(table.lowest);
                    for at in (0..if is_fetched { 0 } else { table.len }).step_by(LINE) {
                        prefetch(unit, planes[number], start.wrapping_add(at));
                    }
                }
            }
        )
    }

    /// Picks at least the first `count` positions, unless there is no table or a load would leave
    /// its plane. Returns whether it did.
    pub fn pick(
        &self,
        unit: Unit,
        planes: [&[u8]; 3],
        starts: [usize; 3],
        count: usize,
        picked: &mut [Picked; 3],
    ) -> bool {
        self.used > 0
            && self.tables[..self.used].iter().all(|table| {
                let steps =
                    &table.steps[..table.steps.partition_point(|it| usize::from(it.to) < count)];
                let first = table.components.start;
                let line = |at: usize| {
                    planes[first + at]
                        .get(starts[first + at].wrapping_add(table.lowest)..)?
                        .get(..table.len)
                };
                match table.components.len() {
                    1 => follow::<1>(unit, steps, line, &mut picked[first..]),
                    2 => follow::<2>(unit, steps, line, &mut picked[first..]),
                    _ => follow::<3>(unit, steps, line, &mut picked[first..]),
                }
                .is_some()
            })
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
        let lowest = positions.iter().map(distance).min()?;
        (self.components, self.lowest, self.len) = (components, lowest as usize, 0);
        self.steps.clear();
        let mut to = 0;
        while to < positions.len() {
            let (mut low, mut high, mut count, mut distances) =
                (isize::MAX, isize::MIN, 0, [0; WIDTH]);
            for next in positions[to..].iter().take(WIDTH).map(distance) {
                if high.max(next).abs_diff(low.min(next)) >= WIDTH {
                    break;
                }
                (low, high, distances[count]) = (low.min(next), high.max(next), next as u8);
                count += 1;
            }
            let shuffle = distances.map(|distance| distance.wrapping_sub(low as u8) % WIDTH as u8);
            let from = u32::try_from(low.abs_diff(lowest)).ok()?;
            self.steps.push(Step { shuffle, from, to: to as u16 }).ok()?;
            (self.len, to) = (self.len.max(from as usize + WIDTH), to + count);
        }
        (self.steps.len() <= positions.len() / 2 + 1).then_some(())
    }
}

fn follow<'a, const N: usize>(
    unit: Unit,
    steps: &[Step],
    line: impl Fn(usize) -> Option<&'a [u8]>,
    picked: &mut [Picked],
) -> Option<()> {
    let (mut lines, picked) = ([&[][..]; N], picked.first_chunk_mut::<N>()?);
    for (at, bytes) in lines.iter_mut().enumerate() {
        *bytes = line(at)?;
    }
    vectorized!(unit, {
        // One length lets the compiler check each step once for all lines.
        let lines = lines.map(|line| &line[..lines[0].len()]);
        for step in steps {
            let (shuffle, from, to) =
                (read(unit, &step.shuffle), step.from as usize, usize::from(step.to));
            for (line, picked) in lines.iter().zip(picked.iter_mut()) {
                let loaded = read(unit, line.get(from..from + WIDTH)?.first_chunk()?);
                write(
                    picked.get_mut(to..to + WIDTH)?.first_chunk_mut()?,
                    loaded.swizzle_dyn(shuffle),
                );
            }
        }
        Some(())
    })
}
