//! Lays temporaries out in one buffer, so that those that are never needed together share bytes.

use alloc::collections::{BTreeMap, BTreeSet};
use core::ops::Range;

/// Each tensor starts on a cache line of its own.
pub(crate) const ALIGNMENT: usize = 64;

/// Hands out the smallest gap that fits, and otherwise grows.
#[derive(Default)]
pub(crate) struct Arena {
    /// The end of each gap, by its start.
    gaps: BTreeMap<usize, usize>,
    /// The length and the start of each.
    by_length: BTreeSet<(usize, usize)>,
    /// Where the last tensor in use ends.
    top: usize,
    pub peak: usize,
}

impl Arena {
    /// `None` if the buffer would outgrow the address space.
    pub fn take(&mut self, bytes: usize) -> Option<Range<usize>> {
        let len = bytes.next_multiple_of(ALIGNMENT);
        if len == 0 {
            return Some(0..0);
        }
        if let Some(&(room, start)) = self.by_length.range((len, 0)..).next() {
            self.close(start..start + room);
            self.open(start + len..start + room);
            return Some(start..start + len);
        }
        let start = self.top;
        self.top = start.checked_add(len).filter(|&end| end <= isize::MAX as usize)?;
        self.peak = self.peak.max(self.top);
        Some(start..self.top)
    }

    pub fn give_back(&mut self, Range { mut start, mut end }: Range<usize>) {
        if let Some((&before, _)) =
            self.gaps.range(..start).next_back().filter(|gap| *gap.1 == start)
        {
            self.close(before..start);
            start = before;
        }
        if let Some(&after) = self.gaps.get(&end) {
            self.close(end..after);
            end = after;
        }
        if end == self.top { self.top = start } else { self.open(start..end) }
    }

    fn open(&mut self, gap: Range<usize>) {
        if !gap.is_empty() {
            self.gaps.insert(gap.start, gap.end);
            self.by_length.insert((gap.len(), gap.start));
        }
    }

    fn close(&mut self, gap: Range<usize>) {
        self.gaps.remove(&gap.start);
        self.by_length.remove(&(gap.len(), gap.start));
    }
}
