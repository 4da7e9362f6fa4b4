//! Keeps the best `k` of many keys. Most are turned away by one comparison, many at a time.

use super::span::{SPAN, Span};
use crate::cpu::fold::{Key, Keyed, Keying, SegmentReader};
use bytemuck::{Pod, Zeroable};
use core::cmp::Reverse;
use core::ops::Range;

/// The largest `k` for which a span gives up its keys best first.
const FEW: usize = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    /// An i64, which scratch memory may not be aligned for.
    key: [u32; 2],
    pub position: u32,
    pub class: u32,
}

impl Entry {
    pub fn key(&self) -> i64 {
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

/// Takes equal keys in the order of their positions.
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

    /// Returns how many `positions` it read.
    pub fn offer_segment<N: Keyed>(
        &mut self,
        reader: &mut SegmentReader<N>,
        start: usize,
        positions: Range<usize>,
        keying: Keying<N>,
        span: &mut Span<N::Key>,
    ) -> usize {
        for first in positions.clone().step_by(SPAN) {
            span.read(reader, start, first..positions.end.min(first + SPAN), keying);
            self.offer_span(span, first);
        }
        positions.len()
    }

    fn offer_span<K: Key>(&mut self, span: &mut Span<K>, first: usize) {
        in_vectors!({
            for taken in 1..=if self.k <= FEW { self.k } else { 0 } {
                let best = span.best();
                if best == K::MIN || best.into() < self.bar {
                    break;
                }
                self.offer(best.into(), first + span.take(best), 0);
                if taken == self.k {
                    self.bar = self.bar.max(best.into().saturating_add(1));
                    return;
                }
            }
            let Ok(bar) = K::try_from(self.bar.max(K::MIN.into())) else { return };
            span.visit_from(bar, |place, key| self.offer(key.into(), first + place, 0));
        })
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
