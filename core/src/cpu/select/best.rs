//! Keeps the best `k` of many keys. Most are turned away by one comparison, many at a time.

use crate::cpu::common::number::load;
use crate::cpu::fold::{Key, Keyed, Keying, PIECE, Reader, best_key};
use bytemuck::{Pod, Zeroable};
use core::cmp::Reverse;

/// So many elements are passed over together if none is good enough.
const GROUP: usize = 32;

/// The groups whose bests are found before any is looked into.
const GROUPS: usize = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    /// An i64, which scratch memory may not be aligned for.
    key: [u32; 2],
    pub position: u32,
    pub class: u32,
}

impl Entry {
    fn key(&self) -> i64 {
        bytemuck::cast(self.key)
    }

    fn order(&self) -> (Reverse<i64>, u32) {
        (Reverse(self.key()), self.position)
    }
}

/// With room for twice `k`, dropping the worse half takes constant time for each entry.
fn room(k: usize, len: usize) -> usize {
    k.saturating_mul(2).clamp(1, len.saturating_add(1))
}

/// The words that it takes to keep the best `k` of `len`.
pub(crate) fn ranking_scratch_len(k: usize, len: usize) -> usize {
    room(k, len).saturating_mul(size_of::<Entry>() / size_of::<usize>())
}

/// It counts, which takes no branch.
#[inline(always)]
fn kth_best<K: Key>(keys: &[K], k: usize) -> K {
    let mut all = [K::MIN; GROUPS];
    all[..keys.len()].copy_from_slice(keys);
    let mut as_good = [0u32; GROUPS];
    for &other in keys {
        for (count, &key) in as_good.iter_mut().zip(&all) {
            *count += u32::from(other >= key);
        }
    }
    let mut best = K::MIN;
    for (&count, &key) in as_good.iter().zip(&all) {
        best = best.max(if count >= k as u32 { key } else { K::MIN });
    }
    best
}

/// Takes keys in the order of their positions.
pub(super) struct Best<'a> {
    entries: &'a mut [Entry],
    held: usize,
    k: usize,
    /// No lower key can be among the best.
    bar: i64,
}

impl<'a> Best<'a> {
    pub fn new(words: &'a mut [u32], k: usize, len: usize, bar: i64) -> Self {
        let words = &mut words[..room(k, len) * size_of::<Entry>() / size_of::<u32>()];
        Self { entries: bytemuck::cast_slice_mut(words), held: 0, k, bar }
    }

    #[inline(always)]
    pub fn offer(&mut self, key: i64, position: usize, class: u32) {
        if key >= self.bar {
            let (key, position) = (bytemuck::cast(key), position as u32);
            self.entries[self.held] = Entry { key, position, class };
            self.held += 1;
            if self.held == self.entries.len() {
                self.prune();
            }
        }
    }

    pub fn offer_fiber<N: Keyed>(
        &mut self,
        reader: &mut Reader<N>,
        start: usize,
        keying: Keying<N>,
    ) {
        let len = reader.plan.len;
        in_vectors!(for first in (0..len).step_by(GROUPS * GROUP) {
            let (end, mut bests) = (len.min(first + GROUPS * GROUP), [N::Key::MIN; GROUPS]);
            for (from, bests) in (first..end).step_by(PIECE).zip(bests.chunks_mut(PIECE / GROUP)) {
                let mut groups = reader
                    .piece(start, from..end.min(from + PIECE))
                    .chunks_exact(GROUP * size_of::<N>());
                for best in bests {
                    *best = match groups.next() {
                        Some(whole) => best_key(keying, &whole[..GROUP * size_of::<N>()]),
                        None => best_key(keying, groups.remainder()),
                    };
                }
            }
            let bests = &bests[..(end - first).div_ceil(GROUP)];
            if self.k < bests.len() {
                self.bar = self.bar.max(kth_best(bests, self.k).into());
            }
            for (from, &best) in (first..end).step_by(GROUP).zip(bests) {
                if best.into() >= self.bar {
                    self.offer_group(
                        reader.piece(start, from..end.min(from + GROUP)),
                        from,
                        keying,
                    );
                }
            }
        })
    }

    #[inline(always)]
    fn offer_group<N: Keyed>(&mut self, group: &[u8], first: usize, keying: Keying<N>) {
        let Ok(bar) = N::Key::try_from(self.bar.max(N::Key::MIN.into())) else { return };
        let mut reaching = 0u32;
        for (place, key) in keying.keys(group).enumerate() {
            reaching |= u32::from(key >= bar) << (place % GROUP);
        }
        while reaching != 0 {
            let place = reaching.trailing_zeros() as usize;
            self.offer(
                load::<N>(&group[place * size_of::<N>()..]).key(keying).into(),
                first + place,
                0,
            );
            reaching &= reaching - 1;
        }
    }

    fn prune(&mut self) {
        if self.held > self.k && self.k > 0 {
            let held = &mut self.entries[..self.held];
            let (_, last, _) = held.select_nth_unstable_by_key(self.k - 1, Entry::order);
            // A later tie loses.
            self.bar = self.bar.max(last.key().saturating_add(1));
        }
        self.held = self.held.min(self.k);
    }

    /// Best first.
    pub fn sorted(mut self) -> &'a [Entry] {
        self.prune();
        let best = &mut self.entries[..self.held];
        best.sort_unstable_by_key(Entry::order);
        best
    }
}
