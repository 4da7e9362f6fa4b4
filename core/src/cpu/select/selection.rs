//! What the selectors' loops work on, and how threads share them.
//!
//! Each of several **scans** goes through a part of the input, and leaves what may be selected in its own
//! scratch memory. The last phase reads those in order, in place of the input.

use super::best::{Best, Entry, ranking_scratch_len};
use crate::cpu::Inputs;
use crate::cpu::fold::put;
use crate::cpu::window::Window;
use core::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    Scan {
        number: usize,
        scans: usize,
    },
    /// The scratch memory ends with so many `words` from each scan.
    Last {
        scans: usize,
        words: usize,
    },
    /// A share of an output that is not the first.
    Later,
}

impl Phase {
    pub const WHOLE: Self = Self::Last { scans: 0, words: 0 };

    pub(super) fn scans(self) -> usize {
        match self {
            Self::Scan { scans, .. } | Self::Last { scans, .. } => scans,
            Self::Later => 0,
        }
    }
}

pub(crate) struct Selection<'a, 'b> {
    pub(super) inputs: &'a dyn Inputs,
    pub(super) outputs: &'a mut [Window<'b>],
    pub(super) scratch: &'a mut [u32],
    /// What all scans left, or where this one writes.
    pub(super) scanned: &'a mut [u32],
    pub(super) phase: Phase,
}

impl<'a, 'b> Selection<'a, 'b> {
    pub fn new(
        inputs: &'a dyn Inputs,
        outputs: &'a mut [Window<'b>],
        scratch: &'a mut [usize],
        phase: Phase,
    ) -> Self {
        let own = match phase {
            Phase::Last { scans, words } => scratch.len() - scans * words,
            _ => 0,
        };
        let (scratch, scanned) = scratch.split_at_mut(own);
        let [scratch, scanned] = [scratch, scanned].map(bytemuck::cast_slice_mut);
        Self { inputs, outputs, scratch, scanned, phase }
    }

    pub(super) fn is_a_scan(&self) -> bool {
        matches!(self.phase, Phase::Scan { .. })
    }

    /// The counts are the last outputs.
    pub(super) fn put_counts(&mut self, offsets: &[usize], counts: &[usize]) {
        let first = self.outputs.len() - counts.len();
        for ((output, &at), &count) in self.outputs[first..].iter_mut().zip(offsets).zip(counts) {
            put(output.bytes, at, count as i32);
        }
    }
}

/// The words of one of `scans` that rank the best `k` of each of so many `lists` of `len`.
pub(crate) fn ranking_scan_len(scans: usize, [lists, len, k]: [usize; 3]) -> usize {
    let part = lists.saturating_mul(len).div_ceil(scans);
    let touched = part / len.max(1) + 2;
    let entries = touched.saturating_add(part.min(touched.saturating_mul(k)));
    Entry::words(entries).saturating_add(ranking_scratch_len(k, len.min(part)))
}

/// Finds the best `k` of each list in turn. Scans share the lists' positions, laid end to end.
pub(super) struct Ranker<'a> {
    phase: Phase,
    /// For each list that a scan touches: an entry with two counts, and then the best that it found.
    scanned: &'a mut [u32],
    len: usize,
    k: usize,
    /// The entries that a position may give.
    labels: usize,
    /// Where its own start, in what each scan leaves.
    origin: usize,
    /// The positions of one scan.
    part: usize,
    /// Where the next list starts among the positions, and in what its first scan left.
    position: usize,
    at: usize,
}

impl<'a> Ranker<'a> {
    pub fn new(phase: Phase, scanned: &'a mut [u32], [lists, len, k]: [usize; 3]) -> Self {
        let part = if phase.scans() > 0 { (lists * len).div_ceil(phase.scans()) } else { 0 };
        Self { phase, scanned, len, k, labels: 1, origin: 0, part, position: 0, at: 0 }
    }

    /// Earlier plans have so many `words` of each scan.
    pub fn after(self, words: usize) -> Self {
        let origin = words * (size_of::<usize>() / size_of::<u32>());
        Self { origin, at: origin, ..self }
    }

    pub fn with_labels(self, labels: usize) -> Self {
        Self { labels, ..self }
    }

    /// The next list's best that reach `bar`, and the sum of what `scan` returns. A scan gets none.
    pub fn next<'w>(
        &mut self,
        words: &'w mut [u32],
        bar: i64,
        mut scan: impl FnMut(Range<usize>, &mut Best) -> usize,
    ) -> (&'w [Entry], usize) {
        const ENTRY: usize = size_of::<Entry>() / size_of::<u32>();
        let (start, end) = (self.position, self.position + self.len);
        self.position = end;
        if let Phase::Scan { number, .. } = self.phase {
            let (first, last) = (start.max(number * self.part), end.min((number + 1) * self.part));
            if first < last {
                // It ranks where its entries are to stay.
                let (header, rest) = self.scanned[self.at..].split_at_mut(ENTRY);
                let mut best = Best::new(rest, self.k, (last - first) * self.labels, bar);
                header[1] = scan(first - start..last - start, &mut best) as u32;
                header[0] = best.sorted().len() as u32;
                self.at += ENTRY * (1 + header[0] as usize);
            }
            return (&[], 0);
        }
        let (mut best, mut passed) = (Best::new(words, self.k, self.len * self.labels, bar), 0);
        match self.phase {
            Phase::Last { scans: scans @ 1.., .. } => {
                for number in start / self.part.max(1)..end.div_ceil(self.part.max(1)) {
                    if number * self.part >= start {
                        self.at = self.origin + number * (self.scanned.len() / scans);
                    }
                    let (header, rest) = self.scanned[self.at..].split_at(ENTRY);
                    let entries: &[Entry] =
                        bytemuck::cast_slice(&rest[..ENTRY * header[0] as usize]);
                    entries.iter().for_each(|it| best.offer(it.rank(), it.position as usize));
                    (passed, self.at) =
                        (passed + header[1] as usize, self.at + ENTRY * (1 + entries.len()));
                }
            }
            _ => passed = scan(0..self.len, &mut best),
        }
        (best.sorted(), passed)
    }
}
