//! Prefetches for a copy that rearranges bytes only within blocks, such as the planes of a batch.
//! Its loop may visit a block in any order and many times, so the next one is fetched in the order
//! of memory instead, as fast as this one is written.

use super::arch::{Isa, STREAMS, prefetch_for_later};
use super::line::LINE;
use crate::plan::Nest;
use core::ops::{Range, RangeInclusive};

/// The bytes of a block. A loop's own prefetches serve a smaller one, and a larger leaves the cache.
const BLOCK: RangeInclusive<usize> = 4 * LINE..=1 << 20;

/// The least distance from the writes to the prefetches.
const AHEAD: usize = 4096;

pub(crate) struct NextBlock<'a> {
    src: &'a [u8],
    /// The bytes that are due to be fetched.
    due: Range<usize>,
}

impl<'a> NextBlock<'a> {
    /// `None` unless the outermost axis of `nest` takes dense blocks of the source in order.
    pub fn of(nest: &Nest, src: &'a [u8]) -> Option<Self> {
        let (blocks, inner) = nest.axes.split_last()?;
        let len = nest.bytes() / blocks.extent;
        let suits = STREAMS
            && BLOCK.contains(&len)
            && blocks.src[0] == len as isize
            && inner.iter().all(|axis| axis.src[0] > 0);
        let start = nest.src[0] + len.max(AHEAD);
        suits.then_some(Self { src, due: start..start })
    }

    /// Keeps up with `len` more bytes of the destination.
    #[inline(always)]
    pub fn fetch(&mut self, isa: Isa, len: usize) {
        self.due.end += len;
        while self.due.start < self.due.end {
            prefetch_for_later(isa, self.src, self.due.start);
            self.due.start += LINE;
        }
    }
}
