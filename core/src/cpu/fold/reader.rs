//! Hands out dense pieces of segments in any layout.

use super::coming::Coming;
use crate::Element;
use crate::cpu::common::number::load;
use crate::cpu::copy::copy;
use crate::plan::{SUM_BLOCK, Segments, advance};
use core::ops::Range;

/// Firmware has little stack.
pub(in crate::cpu) const IS_ROOMY: bool = cfg!(target_pointer_width = "64");

/// The most elements in a piece of one segment.
pub(in crate::cpu) const PIECE: usize = SUM_BLOCK;

/// The most segments that are reduced side by side.
pub(super) const STRIP: usize = if IS_ROOMY { 4 * PIECE } else { 8 };

/// The bytes for elements that are not dense in the input.
const TILE: usize = if IS_ROOMY { 16 << 10 } else { 8 * PIECE };

/// How far ahead of its reads it prefetches, in bytes.
const AHEAD: usize = 4096;

/// Fewer segments side by side do not fill a vector.
const FEWEST: usize = 16;

pub(in crate::cpu) struct SegmentReader<'a, N> {
    pub plan: &'a Segments,
    /// Whether it goes through neighbouring segments together.
    pub by_columns: bool,
    /// How many segments the tile holds, if it transposes them. Otherwise 0.
    tiled: usize,
    src: &'a [u8],
    tile: [u8; TILE],
    element: core::marker::PhantomData<N>,
}

impl<'a, N: Element> SegmentReader<'a, N> {
    const SIZE: usize = size_of::<N>();

    /// For pieces of one segment at a time.
    pub fn of_pieces(plan: &'a Segments, src: &'a [u8]) -> Self {
        Self { plan, by_columns: false, tiled: 0, src, tile: [0; _], element: Default::default() }
    }

    /// For the way that suits the layout. Short segments are transposed, as ending each would take
    /// longer than reading it.
    pub fn new(plan: &'a Segments, src: &'a [u8]) -> Self {
        let bytes =
            plan.along.iter().fold(Self::SIZE, |bytes, axis| bytes.saturating_mul(axis.extent));
        let is_dense = plan.beside().src[0] == Self::SIZE as isize;
        let is_tiled = IS_ROOMY && !is_dense && bytes <= PIECE && plan.beside().extent >= FEWEST;
        let tiled = if is_tiled { (TILE / bytes / 64 * 64).min(STRIP) } else { 0 };
        Self {
            by_columns: is_tiled || plan.suit_columns(FEWEST),
            tiled,
            ..Self::of_pieces(plan, src)
        }
    }

    /// How many segments to take at a time. Each can then be read several times from the cache.
    pub fn width(&self) -> usize {
        match self.tiled {
            0 if self.by_columns => STRIP,
            0 => (STRIP / self.plan.len).max(1),
            tiled => tiled,
        }
    }

    /// Prepares for `count` segments from the one at `start`. It comes before their rows are read.
    pub fn begin(&mut self, start: usize, count: usize) {
        if IS_ROOMY && self.tiled > 0 {
            copy(&self.plan.transposed(start, count), self.src, &mut self.tile);
        }
    }

    #[inline(always)]
    pub fn element(&self, start: usize, position: usize) -> N {
        load(&self.src[self.plan.locate(start, position)..])
    }

    /// The bytes of a piece of the segment at `start`.
    #[inline(always)]
    pub fn piece(&mut self, start: usize, positions: Range<usize>) -> &[u8] {
        match self.plan.along[..] {
            [only] if only.src[0] == Self::SIZE as isize => {
                &self.src[start + (self.plan.skipped + positions.start) * Self::SIZE..]
                    [..positions.len() * Self::SIZE]
            }
            _ => self.gather_piece(start, positions),
        }
    }

    /// What a loop should fetch while it reads a piece from `position`.
    #[inline(always)]
    pub fn after_piece(&self, start: usize, position: usize) -> Coming<'a> {
        self.coming(self.plan.locate(start, position) + AHEAD)
    }

    fn gather_piece(&mut self, start: usize, positions: Range<usize>) -> &[u8] {
        let (plan, onwards, mut filled) = (self.plan, self.plan.onwards(), 0);
        while filled < positions.len() {
            let position = positions.start + filled;
            let left_in_run = onwards.extent - (position + plan.skipped) % onwards.extent;
            let count = left_in_run.min(positions.len() - filled);
            self.gather(filled..filled + count, plan.locate(start, position), onwards.src[0]);
            filled += count;
        }
        &self.tile[..filled * Self::SIZE]
    }

    /// The bytes of one element from each of `count` segments, of which the first is at `start`.
    #[inline(always)]
    pub fn row(&mut self, start: usize, position: usize, count: usize) -> &[u8] {
        let (plan, len) = (self.plan, count * Self::SIZE);
        if self.tiled > 0 {
            return &self.tile[(plan.skipped + position) * len..][..len];
        }
        let (at, stride) = (plan.locate(start, position), plan.beside().src[0]);
        if stride != Self::SIZE as isize {
            self.gather(0..count, at, stride);
            return &self.tile[..len];
        }
        &self.src[at..][..len]
    }

    /// What a loop should fetch while it reads that row: the one that is `lead` positions further on.
    /// After the last row come those of the next segments.
    #[inline(always)]
    pub fn after_row(
        &self,
        start: usize,
        position: usize,
        count: usize,
        lead: usize,
    ) -> Coming<'a> {
        let (plan, len, later) =
            (self.plan, count * Self::SIZE, position + lead.min(self.plan.len));
        let next = advance(start, count, plan.beside().src[0]);
        let at = match later.checked_sub(plan.len) {
            _ if self.tiled > 0 => next.wrapping_add(position * len),
            Some(position) => plan.locate(next, position),
            None => plan.locate(start, later),
        };
        // A row that starts within a cache line ends in one more than the loop counts.
        self.coming(at.wrapping_add(len - 1)).fetch(1);
        self.coming(at)
    }

    /// The `lead` for rows of `count` that are read in order.
    pub fn lead(count: usize) -> usize {
        AHEAD.div_ceil(count * Self::SIZE)
    }

    #[inline(always)]
    pub fn coming(&self, at: usize) -> Coming<'a> {
        Coming { buffer: self.src, at }
    }

    /// Fills these `elements` of the tile.
    fn gather(&mut self, elements: Range<usize>, at: usize, stride: isize) {
        let bytes = &mut self.tile[elements.start * Self::SIZE..elements.end * Self::SIZE];
        if stride == Self::SIZE as isize {
            return bytes.copy_from_slice(&self.src[at..][..bytes.len()]);
        }
        for (number, element) in bytes.chunks_exact_mut(size_of::<N>()).enumerate() {
            element.copy_from_slice(&self.src[advance(at, number, stride)..][..size_of::<N>()]);
        }
    }
}
