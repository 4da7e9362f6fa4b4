//! How scatter lays out its scratch buffer. Sizes follow the number of tuples, never the output.
//!
//! Offsets count words. What must start as zeros comes first, so that one launch clears it.

use super::Limits;

/// The counters named in cl/tuples.cl. The first is that of skipped tuples.
pub(super) const HEADER: usize = 4;
/// `DIGITS`, `CHUNK` and `ROUNDS` in cl/sort.cl.
pub(super) const DIGITS: usize = 256;
const CHUNK: usize = 16;
pub(super) const ROUNDS: usize = 8;
/// A segment of at most this many updates is always left to a single work-item.
pub(super) const ALWAYS_SHORT: usize = 32;

impl Limits {
    /// The most tuples in one batch. It bounds the scratch memory, and the serial chain of one slot.
    pub(super) fn batch(&self) -> usize {
        (self.steps() / 32).min(1 << 22)
    }
}

/// The layout for plain updates.
pub(super) struct Claims {
    pub table: usize,
    pub cells: usize,
    /// Two bytes for each tuple.
    pub marks: usize,
    pub end: usize,
}

impl Claims {
    pub fn new(count: usize, keys: usize) -> Self {
        let cells = keys.min(2 * count).next_power_of_two();
        let marks = HEADER + cells;
        Self { table: HEADER, cells, marks, end: marks + count.div_ceil(2) }
    }
}

/// The layout for a sort.
pub(super) struct Sorting {
    pub groups: usize,
    pub chunks: usize,
    /// One table for each pass.
    pub sums: usize,
    pub counts: usize,
    pub pairs: [usize; 2],
    pub long_list: usize,
    pub short_list: usize,
    pub end: usize,
}

impl Sorting {
    pub fn new(count: usize, limits: &Limits) -> Self {
        let groups = count.div_ceil(ROUNDS * limits.group);
        let chunks = groups.div_ceil(CHUNK);
        let counts = HEADER + 4 * chunks * DIGITS;
        let (pairs, pair_words) = (counts + groups * DIGITS, 2 * count.next_multiple_of(2));
        let long_list = pairs + 2 * pair_words;
        let short_list = long_list + 4 * (count / ALWAYS_SHORT);
        let (pairs, end) = ([pairs, pairs + pair_words], short_list + 4 * count);
        Self { groups, chunks, sums: HEADER, counts, pairs, long_list, short_list, end }
    }
}
