//! Hands out pieces of segments in any layout, as grids with dense rows.

use crate::cpu::common::grid::Grid;
use crate::cpu::convert::convert;
use crate::element::holds;
use crate::plan::{Conversion, SUM_BLOCK, Segments, advance};
use crate::{DType, Element, Storage};
use core::ops::Range;

/// Firmware has little stack.
pub(in crate::cpu) const IS_ROOMY: bool = cfg!(target_pointer_width = "64");

/// The bytes for elements that cannot be read where they lie.
pub(super) const TILE: usize = if IS_ROOMY { 16 << 10 } else { 8 * SUM_BLOCK };

/// The bytes of the shortest row that fills the vectors.
pub(super) const SHORTEST_ROW: usize = 64;

/// A conversion between the elements that are stored and those that are worked on.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Cast {
    row: fn(Conversion, [DType; 2], &[u8], &mut [u8]),
    pub types: [DType; 2],
}

impl Cast {
    pub fn new<A: Storage, B: Storage>(types: [DType; 2]) -> Self {
        Self { row: convert::<A, B>, types }
    }

    /// Halves become f32, and bools 0 or 1.
    #[inline(always)]
    pub fn to_keys<S: Storage, K: Element>(dtype: DType) -> Option<Self> {
        let is_bool = const { holds::<S>(DType::Bool) } && dtype == DType::Bool;
        (is_half::<S>(dtype) || is_bool).then(|| Self::new::<S, K>([dtype, K::DTYPE]))
    }

    #[inline(always)]
    pub(super) fn to_halves<S: Storage>(dtype: DType) -> Option<Self> {
        is_half::<S>(dtype).then(|| Self::new::<f32, S>([DType::F32, dtype]))
    }

    pub(super) fn fill(&self, src: &[u8], dst: &mut [u8]) {
        (self.row)(Conversion::Cast, self.types, src, dst);
    }
}

#[inline(always)]
fn is_half<S: Storage>(dtype: DType) -> bool {
    let may_be = const { holds::<S>(DType::F16) || holds::<S>(DType::BF16) };
    may_be && matches!(dtype, DType::F16 | DType::BF16)
}

pub(in crate::cpu) struct SegmentReader<'a> {
    pub plan: &'a Segments,
    /// Whether each segment is a column of a grid, and not a row.
    pub by_columns: bool,
    src: &'a [u8],
    cast: Option<Cast>,
    /// Whether the rows of a grid are dense in the input.
    is_dense: bool,
    /// What the tile holds.
    held: (usize, usize, Range<usize>),
    tile: [u8; TILE],
}

impl<'a> SegmentReader<'a> {
    /// Each segment is a row, until `choose_columns`.
    #[inline(always)]
    pub fn new(plan: &'a Segments, src: &'a [u8], cast: Option<Cast>) -> Self {
        let is_dense = plan.along.len() <= 1 && plan.onwards().src[0] == plan.dtype.size() as isize;
        Self { plan, by_columns: false, src, cast, is_dense, held: (0, 0, 0..0), tile: [0; _] }
    }

    /// Takes the segments as columns if they lie so. A vector unit also does if they have under `shortest`
    /// bytes, as ending each would take longer than transposing it, but never if they are too few.
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    pub fn choose_columns(&mut self, shortest: usize) {
        let (plan, beside) = (self.plan, self.plan.beside());
        self.by_columns =
            (1..plan.onwards().src[0].unsigned_abs()).contains(&beside.src[0].unsigned_abs());
        if_simd!(_isa => {
            self.by_columns |= plan.len < shortest / self.size();
            self.by_columns &= beside.extent >= SHORTEST_ROW / self.size();
        });
        if self.by_columns {
            self.is_dense = plan.along.len() <= 1 && beside.src[0] == plan.dtype.size() as isize;
        }
    }

    /// Of an element in a grid.
    fn size(&self) -> usize {
        self.cast.map_or(self.plan.dtype, |cast| cast.types[1]).size()
    }

    /// The most elements in a grid.
    fn capacity(&self) -> usize {
        match self.cast {
            None if self.is_dense => usize::MAX,
            _ => TILE / self.size().max(self.plan.dtype.size()),
        }
    }

    /// How many segments to take at a time, if a grid is to have at most `capacity` elements.
    pub fn width(&self, most: usize, capacity: usize) -> usize {
        let width = (capacity.min(self.capacity()) / self.plan.len.clamp(1, SUM_BLOCK)).min(most);
        in_whole(width, SHORTEST_ROW / self.size())
    }

    /// How many positions of so many segments to take at a time: whole blocks of a sum, or all.
    pub fn depth(&self, count: usize, capacity: usize) -> usize {
        let depth = capacity.min(self.capacity()) / count;
        if depth < self.plan.len { in_whole(depth, SUM_BLOCK) } else { self.plan.len.max(1) }
    }

    /// The stored bytes of one element.
    #[inline(always)]
    pub fn element(&self, start: usize, position: usize) -> &'a [u8] {
        &self.src[self.plan.locate(start, position)..][..self.plan.dtype.size()]
    }

    /// Some positions of `count` segments, from the one at `start`.
    pub fn grid(&mut self, start: usize, count: usize, positions: Range<usize>) -> Grid<'_> {
        let (plan, size) = (self.plan, self.size());
        let (rows, len, stride) = match self.by_columns {
            true => (positions.len(), count, plan.onwards().src[0]),
            false => (count, positions.len(), plan.beside().src[0]),
        };
        if self.is_dense && self.cast.is_none() {
            return Grid::new(
                self.src,
                plan.locate(start, positions.start),
                stride,
                rows,
                len * size,
            );
        }
        if core::mem::replace(&mut self.held, (start, count, positions.clone())) != self.held {
            self.gather(rows, len);
        }
        Grid::dense(&self.tile, rows, len * size)
    }

    /// Fills the tile with what it is to hold.
    fn gather(&mut self, rows: usize, len: usize) {
        let (plan, size, (start, _, Range { start: first, .. })) =
            (self.plan, self.size(), self.held.clone());
        if_simd!(_isa => if !self.is_dense || len < SHORTEST_ROW {
            return self.gather_by_copies(rows * len);
        });
        let run = if self.is_dense { len } else { 1 };
        for (row, bytes) in self.tile.chunks_exact_mut(len * size).take(rows).enumerate() {
            for (at, to) in bytes.chunks_exact_mut(run * size).enumerate() {
                let (segment, position) = if self.by_columns { (at, row) } else { (row, at) };
                let from = &self.src[plan
                    .locate(advance(start, segment, plan.beside().src[0]), first + position)..];
                match self.cast {
                    Some(cast) => cast.fill(from, to),
                    None => to.copy_from_slice(&from[..to.len()]),
                }
            }
        }
    }

    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    #[inline(never)]
    fn gather_by_copies(&mut self, elements: usize) {
        let (size, (start, count, positions)) = (self.size(), self.held.clone());
        // Elements that are to be cast lie at the end of the tile, and their results grow from its start.
        let stored = self.plan.dtype.size();
        let first = if self.cast.is_some() { TILE - elements * stored } else { 0 };
        let copy = &mut |nest: &_| crate::cpu::copy::copy(nest, self.src, &mut self.tile[first..]);
        self.plan.gather(start, count, positions, self.by_columns, copy);
        let Some(cast) = self.cast else { return };
        let held = &mut [0; 1024];
        for done in (0..elements).step_by(held.len() / stored) {
            let count = (held.len() / stored).min(elements - done);
            held[..count * stored]
                .copy_from_slice(&self.tile[first + done * stored..][..count * stored]);
            cast.fill(held, &mut self.tile[done * size..][..count * size]);
        }
    }
}

/// `count` in whole units, unless it has none.
fn in_whole(count: usize, unit: usize) -> usize {
    if count < unit { count.max(1) } else { count - count % unit }
}
