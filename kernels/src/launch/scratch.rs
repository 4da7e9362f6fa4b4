//! How scatter lays out its scratch buffer. Sizes follow the number of tuples, never the output.
//!
//! Offsets count words. What must start as zeros comes first, so that one launch clears it.

use super::Limits;
use clops_core::Reduction;

/// The counters named in cl/tuples.cl. The first is that of skipped tuples.
pub(super) const HEADER: usize = 4;
/// `DIGITS`, `CHUNK` and `ROUNDS` in cl/sort.cl.
pub(super) const DIGITS: usize = 256;
const CHUNK: usize = 16;
pub(super) const ROUNDS: usize = 8;
/// A chain of at most this many updates is always left to a single work-item.
pub(super) const ALWAYS_SHORT: usize = 32;

impl Limits {
    /// The most tuples in one batch. It bounds the scratch memory, and the serial chain of one slot.
    pub(super) fn batch(&self, reduction: Reduction) -> usize {
        // The table for more plain updates than this outgrows a large GPU's cache.
        (self.steps() / 32).min(if reduction == Reduction::Update { 1 << 20 } else { 1 << 22 })
    }
}

/// The layout for plain updates: a table of `buckets` after the header, a bitmap, and the owners.
pub(super) struct Claims {
    pub buckets: usize,
    /// 0, or a power of two.
    pub bitmap_words: usize,
    pub owners: usize,
    pub end: usize,
}

impl Claims {
    /// Sparse keys take the most room.
    pub fn new(count: usize, keys: usize) -> Self {
        let room = (2 * count).next_power_of_two();
        let (buckets, bitmap_words) = if keys > room && keys.div_ceil(32) <= room / 2 {
            // Only a key with two claims or more needs a bucket.
            (room / 2, keys.div_ceil(32).next_power_of_two())
        } else {
            (keys.min(room).next_power_of_two(), 0)
        };
        let owners = HEADER + buckets + bitmap_words;
        Self { buckets, bitmap_words, owners, end: owners + count.div_ceil(4) }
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
