//! Builds a short period from a table of loads and byte shuffles, whatever its layout is.

use super::period::{MOST_SOURCES, Period, SHORT_PERIOD, Source};
use crate::cpu::simd::base::arch::{Isa, read, write};
use crate::cpu::simd::base::order::overlapping;
use crate::cpu::simd::base::vector::{Block, Vector, WIDTH, ZERO, joined, load, quarters};
use crate::plan::advance;
use fearless_simd::prelude::*;

/// A very short period is repeated up to this length, so that its vectors are nearly full.
const FULL_STEP: usize = 5 * WIDTH;

/// Steps that share one walk through the table.
const GROUP: usize = 4;

/// One load, and for each byte of a vector of the destination, which byte of the load goes there.
struct Tap {
    picks: [u8; WIDTH],
    offset: i32,
    reader: u8,
}

/// One vector of the destination: its bytes that never change, and how many taps give the others.
struct Target {
    fixed: [u8; WIDTH],
    place: usize,
    taps: usize,
}

struct TableCursor<'a> {
    bytes: &'a [u8],
    source: usize,
    /// From one repeat to the next, and from one step to the next.
    stride: isize,
    step: isize,
    /// The least and the greatest offset of its taps.
    reach: [isize; 2],
    at: usize,
}

/// The table for one step, which is one or a few repeats.
#[derive(Default)]
pub(super) struct Picks<'a> {
    taps: heapless::Vec<Tap, SHORT_PERIOD>,
    targets: heapless::Vec<Target, { SHORT_PERIOD / WIDTH }>,
    readers: heapless::Vec<TableCursor<'a>, MOST_SOURCES>,
    repeats: usize,
    pitch: usize,
    /// For how many repeats every reader is known to stay inside its source.
    inside: usize,
}

impl<'a> Picks<'a> {
    /// Fills an empty table, for repeats that lie `pitch` apart in the destination. Returns `None`
    /// if no whole vectors can write them. Most runs have `count` repeats.
    pub fn build(&mut self, period: &Period<'a>, pitch: usize, count: usize) -> Option<()> {
        self.repeats = if pitch == period.len { fullest_step(pitch, count / GROUP) } else { 1 };
        let len = self.repeats * period.len;
        if !(WIDTH..=SHORT_PERIOD).contains(&len) {
            return None;
        }
        self.pitch = pitch;
        let (mut origins, mut end) = ([0; SHORT_PERIOD], 0);
        for repeat in 0..self.repeats as isize {
            for fragment in &period.fragments {
                let moved = period.sources[fragment.source].stride.checked_mul(repeat)?;
                let start = i32::try_from(fragment.offset.checked_add(moved)?).ok()?;
                start.checked_add((fragment.len + WIDTH) as i32)?;
                let first = (fragment.source as u64) << 32 | u64::from((start ^ i32::MIN) as u32);
                for (byte, origin) in origins[end..end + fragment.len].iter_mut().enumerate() {
                    *origin = first + byte as u64;
                }
                end += fragment.len;
            }
        }
        overlapping(len, WIDTH)
            .try_for_each(|place| self.add(period, *origins[place..].first_chunk()?, place))
    }

    /// Adds the vector at `place`. For each of its bytes, `origins` has a source in its high word,
    /// and in its low word an offset counted from `i32::MIN`.
    fn add(&mut self, period: &Period<'a>, mut origins: [u64; WIDTH], place: usize) -> Option<()> {
        const DONE: u64 = u64::MAX >> 1;
        let mut target = Target { fixed: [0; WIDTH], place, taps: 0 };
        while let lowest @ ..DONE = origins.iter().fold(DONE, |lowest, &it| lowest.min(it)) {
            let (source, offset, mut picks) =
                ((lowest >> 32) as usize, lowest as i32 ^ i32::MIN, [ZERO; WIDTH]);
            for (pick, origin) in picks.iter_mut().zip(&mut origins) {
                if *origin - lowest < WIDTH as u64 {
                    (*pick, *origin) = ((*origin - lowest) as u8, DONE);
                }
            }
            let Source { bytes, fixed: Some(start), .. } = period.sources[source] else {
                let reader = self.reader(period, source, offset as isize);
                self.taps.push(Tap { picks, offset, reader }).ok()?;
                target.taps += 1;
                continue;
            };
            for (byte, pick) in target.fixed.iter_mut().zip(picks).filter(|&(_, pick)| pick != ZERO)
            {
                *byte = bytes[start.wrapping_add_signed(offset as isize) + usize::from(pick)];
            }
        }
        self.targets.push(target).ok()
    }

    /// The number of the reader of `source`, which from now on reaches `offset`.
    fn reader(&mut self, period: &Period<'a>, source: usize, offset: isize) -> u8 {
        let known = self.readers.iter().position(|reader| reader.source == source);
        let number = known.unwrap_or(self.readers.len());
        if known.is_none() {
            let (bytes, stride) = (period.sources[source].bytes, period.sources[source].stride);
            let step = stride.wrapping_mul(self.repeats as isize);
            self.readers.extend([TableCursor {
                bytes,
                source,
                stride,
                step,
                reach: [offset; 2],
                at: 0,
            }]);
        }
        let [least, most] = &mut self.readers[number].reach;
        (*least, *most) = (offset.min(*least), offset.max(*most));
        number as u8
    }

    /// The fewest repeats that `write` takes.
    pub fn step(&self) -> usize {
        self.repeats
    }

    /// The fewest that it takes at full speed.
    pub fn group(&self) -> usize {
        GROUP * self.repeats
    }

    /// Prepares to write `count` repeats from repeat `first` of a run at `starts`.
    #[inline(always)]
    pub fn aim(&mut self, starts: &[usize], first: usize, count: usize) {
        let mut is_inside = true;
        for reader in &mut self.readers {
            reader.at = advance(starts[reader.source], first, reader.stride);
            is_inside &= reader.stays_inside(count.saturating_sub(self.repeats)).is_some();
        }
        self.inside = if is_inside { count } else { 0 };
    }

    /// Writes `count` of those repeats to the start of `room`, from the one numbered `first`.
    #[inline(always)]
    pub fn write(&self, isa: Isa, room: &mut [u8], first: usize, count: usize) {
        if count < self.group() || first + count > self.inside {
            for repeat in overlapping(count, self.repeats) {
                let start =
                    |reader: &TableCursor| advance(reader.at, first + repeat, reader.stride);
                self.write_step(isa, &mut room[repeat * self.pitch..], start);
            }
            return;
        }
        for repeat in overlapping(count, self.group()) {
            let (room, repeat) = (&mut room[repeat * self.pitch..], first + repeat);
            let steps = |reader: &TableCursor<'a>| {
                let start = advance(reader.at, repeat, reader.stride);
                (reader.bytes, core::array::from_fn(|step| advance(start, step, reader.step)))
            };
            // SAFETY: each reader stays inside for every step that ends within `self.inside`.
            #[allow(unsafe_code)]
            unsafe {
                match &self.readers[..] {
                    [only] => self.write_group(isa, room, |_| steps(only)),
                    all => self.write_group(isa, room, |tap| steps(&all[usize::from(tap)])),
                }
            };
        }
    }

    /// Writes a repeat from each of `starts`, where a step is one repeat and only one source moves.
    #[inline(always)]
    pub fn write_listed(&self, isa: Isa, room: &mut [u8], starts: &[usize]) {
        let mut done = 0;
        if let [only] = &self.readers[..] {
            for group in starts.as_chunks::<GROUP>().0 {
                if !group.iter().all(|&start| only.has(start, start).is_some()) {
                    break;
                }
                // SAFETY: the reader was just found to stay inside from each start.
                #[allow(unsafe_code)]
                unsafe {
                    self.write_group(isa, &mut room[done * self.pitch..], |_| (only.bytes, *group))
                };
                done += GROUP;
            }
        }
        for (repeat, &start) in starts.iter().enumerate().skip(done) {
            self.write_step(isa, &mut room[repeat * self.pitch..], |_| start);
        }
    }

    /// `steps` gives the source of a reader, and where each step starts in it. A bounds check for
    /// each load would halve its speed.
    ///
    /// # Safety
    ///
    /// From each of those starts, all that the reader reaches must lie in its source.
    #[allow(unsafe_code)]
    #[inline(always)]
    unsafe fn write_group(
        &self,
        isa: Isa,
        room: &mut [u8],
        steps: impl Fn(u8) -> (&'a [u8], [usize; GROUP]),
    ) {
        let pitch = self.repeats * self.pitch;
        let last = usize::from(self.targets.last().map_or(0, |last| last.place) as u8);
        let len = last + WIDTH;
        let (a, room) = room.split_at_mut(pitch);
        let (b, room) = room.split_at_mut(pitch);
        let (c, d) = room.split_at_mut(pitch);
        let mut rooms = [&mut a[..len], &mut b[..len], &mut c[..len], &mut d[..len]];
        let mut taps = &self.taps[..];
        for target in &self.targets {
            let mut block = Block::block_splat(read(isa, &target.fixed));
            for tap in taps.split_off(..target.taps).unwrap_or_default() {
                let (source, starts) = steps(tap.reader);
                let mut loaded = [Vector::splat(isa, 0); GROUP];
                for (vector, start) in loaded.iter_mut().zip(starts) {
                    let at = start.wrapping_add_signed(tap.offset as isize);
                    // SAFETY: the tap is within the reader's reach, and the caller vouches for that.
                    let bytes = unsafe { source.get_unchecked(at..at + WIDTH) };
                    *vector = read(isa, &bytes.as_chunks().0[0]);
                }
                let picks = Block::block_splat(read(isa, &tap.picks));
                block |= joined(loaded).swizzle_dyn_within_blocks(picks);
            }
            // Changes nothing, but spares the stores their bounds checks.
            let place = target.place.min(last);
            for (room, vector) in rooms.iter_mut().zip(quarters(block)) {
                write(&mut room[place..place + WIDTH].as_chunks_mut().0[0], vector);
            }
        }
    }

    #[inline(always)]
    fn write_step(&self, isa: Isa, room: &mut [u8], start: impl Fn(&TableCursor) -> usize) {
        let mut taps = &self.taps[..];
        for target in &self.targets {
            let mut vector = read(isa, &target.fixed);
            for tap in taps.split_off(..target.taps).unwrap_or_default() {
                let reader = &self.readers[usize::from(tap.reader)];
                let at = start(reader).wrapping_add_signed(tap.offset as isize);
                vector |=
                    load(isa, reader.bytes, at).swizzle_dyn_within_blocks(read(isa, &tap.picks));
            }
            write(&mut room[target.place..].as_chunks_mut().0[0], vector);
        }
    }
}

/// How many repeats of `len` bytes make a step with the fewest vectors for each: if it can be, at
/// most `limit`.
fn fullest_step(len: usize, limit: usize) -> usize {
    let vectors = |repeats: usize| (1 << 16) * (repeats * len).div_ceil(WIDTH) / repeats;
    let (fewest, most) = (WIDTH.div_ceil(len), limit.min(FULL_STEP / len));
    (fewest..=most).rev().min_by_key(|&repeats| vectors(repeats)).unwrap_or(fewest)
}

impl TableCursor<'_> {
    /// `None` unless all its loads lie in its source, in steps that start at up to repeat `last`.
    #[inline(always)]
    fn stays_inside(&self, last: usize) -> Option<()> {
        let moved = isize::try_from(last).ok()?.checked_mul(self.stride)?;
        let end = self.at.checked_add_signed(moved)?;
        self.has(self.at.min(end), self.at.max(end))
    }

    /// The same, for steps that start anywhere from `lowest` to `highest`.
    #[inline(always)]
    fn has(&self, lowest: usize, highest: usize) -> Option<()> {
        lowest.checked_add_signed(self.reach[0])?;
        let last = highest.checked_add_signed(self.reach[1])?;
        (last <= self.bytes.len().checked_sub(WIDTH)?).then_some(())
    }
}
