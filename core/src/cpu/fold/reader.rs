//! Hands out dense pieces of fibers in any layout.

use crate::Element;
use crate::cpu::common::number::load;
use crate::cpu::copy::copy;
use crate::plan::{Fibers, SUM_BLOCK, advance};
use core::ops::Range;

/// Firmware has little stack.
const IS_ROOMY: bool = cfg!(target_pointer_width = "64");

/// The most elements in a piece of one fiber.
pub(in crate::cpu) const PIECE: usize = SUM_BLOCK;

/// The most fibers that are reduced side by side.
pub(super) const STRIP: usize = if IS_ROOMY { 4 * PIECE } else { 8 };

/// The bytes for elements that are not dense in the input.
const TILE: usize = if IS_ROOMY { 16 << 10 } else { 8 * PIECE };

/// How far ahead of its reads it prefetches, in bytes.
const AHEAD: usize = 4096;

/// Fewer fibers side by side do not fill a vector.
const FEWEST: usize = 16;

pub(in crate::cpu) struct Reader<'a, N> {
    pub plan: &'a Fibers,
    /// Whether it goes through neighbouring fibers together.
    pub by_columns: bool,
    /// How many fibers the tile holds, if it transposes them. Otherwise 0.
    tiled: usize,
    src: &'a [u8],
    tile: [u8; TILE],
    element: core::marker::PhantomData<N>,
}

impl<'a, N: Element> Reader<'a, N> {
    const SIZE: usize = size_of::<N>();

    /// For pieces of one fiber at a time.
    pub fn of_pieces(plan: &'a Fibers, src: &'a [u8]) -> Self {
        Self { plan, by_columns: false, tiled: 0, src, tile: [0; _], element: Default::default() }
    }

    /// For the way that suits the layout. Short fibers are transposed, as ending each would take
    /// longer than reading it.
    pub fn new(plan: &'a Fibers, src: &'a [u8]) -> Self {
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

    /// How many fibers to take at a time. Each can then be read several times from the cache.
    pub fn width(&self) -> usize {
        match self.tiled {
            0 if self.by_columns => STRIP,
            0 => (STRIP / self.plan.len).max(1),
            tiled => tiled,
        }
    }

    /// Prepares for `count` fibers from the one at `start`. It comes before their rows are read.
    pub fn begin(&mut self, start: usize, count: usize) {
        if IS_ROOMY && self.tiled > 0 {
            copy(&self.plan.transposed(start, count), self.src, &mut self.tile);
        }
    }

    #[inline(always)]
    pub fn element(&self, start: usize, position: usize) -> N {
        load(&self.src[self.plan.locate(start, position)..])
    }

    /// The bytes of a piece of the fiber at `start`.
    #[inline(always)]
    pub fn piece(&mut self, start: usize, positions: Range<usize>) -> &[u8] {
        match self.plan.along[..] {
            [only] if only.src[0] == Self::SIZE as isize => {
                let at = self.plan.locate(start, positions.start);
                self.in_place(at, positions.len(), at + AHEAD)
            }
            _ => self.gather_piece(start, positions),
        }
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

    /// The bytes of one element from each of `count` fibers, of which the first is at `start`.
    /// The row that is `lead` positions further on will be wanted soon.
    #[inline(always)]
    pub fn row(&mut self, start: usize, position: usize, count: usize, lead: usize) -> &[u8] {
        let (plan, len) = (self.plan, count * Self::SIZE);
        if self.tiled > 0 {
            return &self.tile[(plan.skipped + position) * len..][..len];
        }
        let (at, stride) = (plan.locate(start, position), plan.beside().src[0]);
        if stride != Self::SIZE as isize {
            self.gather(0..count, at, stride);
            return &self.tile[..len];
        }
        // After the last row come those of the next fibers.
        let coming = position + lead.min(plan.len);
        let (start, coming) =
            coming.checked_sub(plan.len).map_or((start, coming), |it| (start + len, it));
        self.in_place(at, count, plan.locate(start, coming))
    }

    /// The `lead` for rows of `count` that are read in order.
    pub fn lead(count: usize) -> usize {
        AHEAD.div_ceil(count * Self::SIZE)
    }

    /// Also starts to fetch as many bytes from `coming`.
    #[inline(always)]
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    fn in_place(&self, at: usize, count: usize, coming: usize) -> &'a [u8] {
        let len = count * Self::SIZE;
        if_simd!(unit => crate::cpu::simd::prefetch_stretch(unit, self.src, coming, len));
        &self.src[at..][..len]
    }

    /// Fills these `elements` of the tile.
    fn gather(&mut self, elements: Range<usize>, at: usize, stride: isize) {
        let bytes = &mut self.tile[elements.start * Self::SIZE..elements.end * Self::SIZE];
        if stride == Self::SIZE as isize {
            return bytes.copy_from_slice(&self.src[at..][..bytes.len()]);
        }
        for (number, cell) in bytes.chunks_exact_mut(size_of::<N>()).enumerate() {
            cell.copy_from_slice(&self.src[advance(at, number, stride)..][..size_of::<N>()]);
        }
    }
}
