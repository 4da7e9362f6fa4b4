//! Keeps the best `k` of many keys. Most are turned away by one comparison, many at a time.

use crate::cpu::common::grid::Grid;
use crate::cpu::common::keys::keys;
use crate::cpu::fold::{Extremes, IS_ROOMY, Ranked, SegmentReader};
use bytemuck::{Pod, Zeroable};
use core::cmp::Reverse;
use core::ops::Range;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    /// An i64, which scratch memory may not be aligned for.
    rank: [u32; 2],
    pub position: u32,
}

impl Entry {
    pub fn rank(&self) -> i64 {
        bytemuck::cast(self.rank)
    }

    fn order(&self) -> (Reverse<i64>, u32) {
        (Reverse(self.rank()), self.position)
    }

    /// The words that so many take.
    pub fn words(count: usize) -> usize {
        count.saturating_mul(size_of::<Self>()).div_ceil(size_of::<usize>())
    }
}

/// How the elements of a list become ranks.
#[derive(Clone, Copy)]
pub(super) struct Keying<K> {
    pub flip: K,
    /// That of a NaN.
    pub nan: i64,
}

/// With room for twice `k`, dropping the worse half takes constant time for each entry.
fn room(k: usize, len: usize) -> usize {
    k.saturating_mul(2).clamp(1, len.saturating_add(1))
}

/// The words that it takes to keep the best `k` of `len`.
pub(crate) fn ranking_scratch_len(k: usize, len: usize) -> usize {
    Entry::words(room(k, len))
}

/// The further words with which `k` are sorted faster. Firmware does without.
pub(super) fn spare_len(k: usize) -> usize {
    if IS_ROOMY { Entry::words(k) + k.div_ceil(2) } else { 0 }
}

/// The `count` entries that a ranking left in `words`, and the rest.
pub(super) fn split_entries(words: &mut [u32], count: usize) -> (&mut [Entry], &mut [u32]) {
    let (entries, rest) = words.split_at_mut(count * size_of::<Entry>() / size_of::<u32>());
    (bytemuck::cast_slice_mut(entries), rest)
}

/// Takes equal ranks in the order of their positions.
pub(super) struct Best<'a> {
    entries: &'a mut [Entry],
    spare: &'a mut [u32],
    held: usize,
    k: usize,
    /// No lower rank can be among the best.
    bar: i64,
}

impl<'a> Best<'a> {
    pub fn new(words: &'a mut [u32], k: usize, len: usize, bar: i64) -> Self {
        let (entries, spare) = split_entries(words, room(k, len));
        Self { entries, spare, held: 0, k, bar }
    }

    #[inline(always)]
    pub fn offer(&mut self, rank: i64, position: usize) {
        if rank >= self.bar {
            self.entries[self.held] =
                Entry { rank: bytemuck::cast(rank), position: position as u32 };
            self.held += 1;
            if self.held == self.entries.len() {
                self.prune();
            }
        }
    }

    /// Offers some `positions` of the segment at `start`, and returns how many.
    pub fn offer_segment<K: Ranked>(
        &mut self,
        reader: &mut SegmentReader,
        start: usize,
        positions: Range<usize>,
        keying: Keying<K>,
        groups: &mut Extremes<K>,
    ) -> usize {
        let (depth, end) = (reader.depth(1, usize::MAX), positions.end);
        let pieces =
            positions.clone().step_by(depth).map(|first| first..first + depth.min(end - first));
        // The best of some groups are as many elements, so the `k`th of those is a bar. With it, no order of
        // the elements, such as a rising one, lets many through.
        let width = self
            .k
            .saturating_mul(2)
            .min(groups.0.len())
            .next_multiple_of(64 / size_of::<K>())
            .min(groups.0.len());
        if (1..width).contains(&self.k) && positions.len().min(depth) >= 4 * width {
            let (len, keys) = (width * size_of::<K>(), &mut groups.0[..width]);
            keys.fill(K::LEAST);
            for piece in pieces.clone() {
                let row = reader.grid(start, 1, piece).row(0);
                raise_groups(Grid::dense(row, row.len() / len, len), keying.flip, keys);
            }
            self.bar = self.bar.max(bar_of(keys, self.k));
        }
        for piece in pieces {
            let (first, row) = (piece.start, reader.grid(start, 1, piece).row(0));
            reaching(row, keying.flip, self.bar, |place, key| {
                self.offer(key.rank().unwrap_or(keying.nan), first + place);
                self.bar
            });
        }
        positions.len()
    }

    #[inline(never)]
    fn prune(&mut self) {
        if self.held > self.k && self.k > 0 {
            let held = &mut self.entries[..self.held];
            let (_, last, _) = held.select_nth_unstable_by_key(self.k - 1, Entry::order);
            // A later tie loses.
            self.bar = self.bar.max(last.rank().saturating_add(1));
        }
        self.held = self.held.min(self.k);
    }

    /// Best first.
    pub fn sorted(mut self) -> &'a [Entry] {
        // Selecting among a few would only sort them twice.
        if self.held > 16 {
            self.prune();
        }
        let best = &mut self.entries[..self.held];
        if IS_ROOMY && best.len() >= FEWEST_DEALT && self.spare.len() >= 4 * best.len() {
            deal(best, self.spare);
        } else {
            best.sort_unstable_by_key(Entry::order);
        }
        &best[..self.held.min(self.k)]
    }
}

/// Fewer entries are only compared.
const FEWEST_DEALT: usize = 32;

/// A longer bucket is not sorted by insertion.
const LONGEST_BUCKET: usize = 12;

/// Sorts by dealing the entries into up to as many buckets, which share the ranks evenly. Few then have far to go.
#[inline(never)]
fn deal(entries: &mut [Entry], spare: &mut [u32]) {
    let (copies, ends) = split_entries(spare, entries.len());
    copies.copy_from_slice(entries);
    let ranks = copies.iter().map(Entry::rank);
    let (low, high) = ranks.fold((i64::MAX, i64::MIN), |(a, b), it| (a.min(it), b.max(it)));
    let shift =
        (high.abs_diff(low) / entries.len() as u64).checked_ilog2().map_or(0, |log| log + 1);
    let bucket = |rank: i64| (high.wrapping_sub(rank) as u64 >> shift) as usize;
    let ends = &mut ends[..=bucket(low)];
    ends.fill(0);
    copies.iter().for_each(|entry| ends[bucket(entry.rank())] += 1);
    let (mut total, mut longest) = (0, 0);
    for end in ends.iter_mut() {
        (longest, total, *end) = (longest.max(*end), total + *end, total);
    }
    for entry in copies.iter() {
        let end = &mut ends[bucket(entry.rank())];
        entries[*end as usize] = *entry;
        *end += 1;
    }
    if longest as usize > LONGEST_BUCKET {
        let mut start = 0;
        for end in ends.iter().map(|&end| end as usize) {
            if end - start > LONGEST_BUCKET {
                entries[start..end].sort_unstable_by_key(Entry::order);
            }
            start = end;
        }
    }
    for next in 1..entries.len() {
        let (entry, mut place) = (entries[next], next);
        while place > 0
            && entry.rank() >= entries[place - 1].rank()
            && entry.order() < entries[place - 1].order()
        {
            entries[place] = entries[place - 1];
            place -= 1;
            entries[place] = entry;
        }
    }
}

/// Raises each of `bests` to the best key in its column of `grid`. It may pass over a NaN.
fn raise_groups<K: Ranked>(grid: Grid, flip: K, bests: &mut [K]) {
    if_simd!(isa => return crate::cpu::simd::fold::raise_groups(isa, grid, flip, bests));
    for row in 0..grid.rows() {
        bests.iter_mut().zip(keys(grid.row(row), flip)).for_each(|(it, key)| *it = key.better(*it));
    }
}

/// A rank that `k` of `keys` reach, and as few more as can be. It bisects, which takes no branch on a key.
fn bar_of<K: Ranked>(keys: &[K], k: usize) -> i64 {
    in_vectors!({
        let ranks = keys.iter().map(|key| key.rank().unwrap_or(i64::MIN));
        let (mut low, mut high) =
            ranks.fold((i64::MAX, i64::MIN), |(a, b), it| (a.min(it), b.max(it)));
        while low < high
            && let middle = low.midpoint(high).max(low + 1)
            && let Some(bar) = K::of_rank(middle)
        {
            let count = keys.iter().map(|&key| u32::from(key >= bar)).sum::<u32>() as usize;
            if count == k {
                return middle;
            }
            (low, high) =
                core::hint::select_unpredictable(count > k, (middle, high), (low, middle - 1));
        }
        low
    })
}

/// Visits at least each key of `row` whose rank reaches `bar`, with its place. `visit` may raise the bar.
#[cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    allow(unused_variables, unused_mut)
)]
pub(super) fn reaching<K: Ranked>(
    row: &[u8],
    flip: K,
    bar: i64,
    mut visit: impl FnMut(usize, K) -> i64,
) {
    let mut done = 0;
    if_simd!(isa => {
        let Some(bar) = K::of_rank(bar) else { return };
        let key = |place: usize| crate::cpu::common::number::load::<K>(&row[place * size_of::<K>()..]).flipped(flip);
        done = crate::cpu::simd::fold::reaching(isa, row, flip, bar, |place| K::of_rank(visit(place, key(place))));
    });
    for (key, place) in keys(&row[done * size_of::<K>()..], flip).zip(done..) {
        visit(place, key);
    }
}
