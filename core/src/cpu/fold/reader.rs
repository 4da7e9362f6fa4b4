//! Hands out dense pieces of fibers in any layout, and writes results through any.

use crate::Element;
use crate::cpu::common::number::{load, store};
use crate::cpu::common::walk::{Offsets, Walk};
use crate::plan::{Fibers, SUM_BLOCK, advance};
use core::ops::Range;

/// The most elements in a piece of one fiber.
pub(in crate::cpu) const PIECE: usize = SUM_BLOCK;

/// The most fibers that are reduced side by side. Firmware has little stack.
pub(super) const STRIP: usize = if cfg!(target_pointer_width = "64") { PIECE } else { 8 };

pub(in crate::cpu) struct Reader<'a, N> {
    pub plan: &'a Fibers,
    /// Whether it goes through neighbouring fibers together.
    pub by_columns: bool,
    src: &'a [u8],
    gathered: [N; PIECE],
}

impl<'a, N: Element> Reader<'a, N> {
    pub fn new(plan: &'a Fibers, src: &'a [u8]) -> Self {
        Self { plan, by_columns: plan.suit_columns(16), src, gathered: [N::zeroed(); _] }
    }

    /// How many fibers to take at a time, if each is read several times.
    pub fn width(&self) -> usize {
        if self.by_columns { STRIP } else { (4 * PIECE / self.plan.len).clamp(1, STRIP) }
    }

    #[inline(always)]
    pub fn element(&self, start: usize, position: usize) -> N {
        load(&self.src[self.plan.locate(start, position)..])
    }

    /// The bytes of a piece of the fiber at `start`.
    #[inline]
    pub fn piece(&mut self, start: usize, positions: Range<usize>) -> &[u8] {
        let (plan, onwards) = (self.plan, self.plan.onwards());
        let mut filled = 0;
        while filled < positions.len() {
            let position = positions.start + filled;
            let (at, mut count) = (plan.locate(start, position), positions.len() - filled);
            if plan.along.len() > 1 {
                count = count.min(onwards.extent - (position + plan.skipped) % onwards.extent);
            }
            if count == positions.len() && onwards.src[0] == size_of::<N>() as isize {
                return self.in_place(at, count, 2048);
            }
            gather(&mut self.gathered[filled..][..count], self.src, at, onwards.src[0]);
            filled += count;
        }
        bytemuck::cast_slice(&self.gathered[..filled])
    }

    /// The bytes of one element from each of `count` fibers, of which the first is at `start`.
    #[inline]
    pub fn row(&mut self, start: usize, position: usize, count: usize) -> &[u8] {
        let (at, stride) = (self.plan.locate(start, position), self.plan.beside().src[0]);
        if stride == size_of::<N>() as isize {
            return self.in_place(at, count, (STRIP * size_of::<N>()).max(512));
        }
        gather(&mut self.gathered[..count], self.src, at, stride);
        bytemuck::cast_slice(&self.gathered[..count])
    }

    /// Also starts to fetch as many bytes, `lead` further on.
    #[inline(always)]
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    fn in_place(&self, at: usize, count: usize, lead: usize) -> &'a [u8] {
        let len = count * size_of::<N>();
        if_simd!(unit => crate::cpu::simd::prefetch_stretch(unit, self.src, at + lead, len));
        &self.src[at..][..len]
    }
}

#[inline]
fn gather<N: Element>(elements: &mut [N], src: &[u8], at: usize, stride: isize) {
    if stride == size_of::<N>() as isize {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(elements);
        return bytes.copy_from_slice(&src[at..][..bytes.len()]);
    }
    for (number, element) in elements.iter_mut().enumerate() {
        *element = load(&src[advance(at, number, stride)..]);
    }
}

/// Visits up to `width` neighbouring fibers at a time: where the first starts, and their number.
/// With `bounds`, it leaves out those whose results start outside them.
pub(in crate::cpu) fn strips(
    plan: &Fibers,
    bounds: Option<Range<i128>>,
    width: usize,
    mut visit: impl FnMut(Offsets, usize),
) {
    let (beside, outer) = (plan.beside(), plan.across.get(1..).unwrap_or_default());
    // An empty tensor may have other axes of any length.
    for start in Walk::new(outer, Offsets { dst: plan.dst, src: plan.src }).take(plan.count()) {
        let numbers = bounds.as_ref().map_or(0..beside.extent, |bounds| {
            let [low, high] = [bounds.start, bounds.end].map(|end| end - start.dst as i128);
            let (low, high) = if beside.dst < 0 { (1 - high, 1 - low) } else { (low, high) };
            let first_from = |distance: i128| {
                let distance = distance.clamp(0, usize::MAX as i128) as usize;
                distance.div_ceil(beside.dst.unsigned_abs().max(1)).min(beside.extent)
            };
            first_from(low)..first_from(high)
        });
        for first in numbers.clone().step_by(width) {
            let mut at = start;
            at.step(&beside, first);
            visit(at, width.min(numbers.end - first));
        }
    }
}

/// The bytes of an output from `origin`. What lands outside them is dropped.
pub(in crate::cpu) struct Share<'a> {
    pub bytes: &'a mut [u8],
    pub origin: usize,
}

impl Share<'_> {
    /// Where those results start that touch these bytes, if their last element is `reach` further on.
    pub(super) fn bounds(&self, reach: isize) -> Range<i128> {
        let (start, reach) = (self.origin as i128, reach as i128);
        start - reach.max(0)..start + self.bytes.len() as i128 - reach.min(0)
    }

    /// Writes what `change` makes of each of `values`, in order, `stride` apart.
    #[inline(always)]
    pub(super) fn write<A: Copy, B: Element>(
        &mut self,
        at: usize,
        stride: isize,
        values: &[A],
        mut change: impl FnMut(A) -> B,
    ) {
        let (at, size) = (at.wrapping_sub(self.origin), size_of::<B>());
        let run = self.bytes.get_mut(at..).and_then(|rest| rest.get_mut(..values.len() * size));
        if let Some(run) = run.filter(|_| stride == size as isize) {
            return in_vectors!(for (cell, &value) in run.chunks_exact_mut(size).zip(values) {
                store(cell, change(value));
            });
        }
        for (number, &value) in values.iter().enumerate() {
            put(self.bytes, advance(at, number, stride), change(value));
        }
    }
}

/// Drops an element that lies outside `dst`.
#[inline(always)]
pub(in crate::cpu) fn put<N: Element>(dst: &mut [u8], at: usize, value: N) {
    if let Some(cell) = dst.get_mut(at..).and_then(|rest| rest.get_mut(..size_of::<N>())) {
        store(cell, value);
    }
}

#[inline(always)]
pub(in crate::cpu) fn put_integer(dst: &mut [u8], at: usize, size: usize, value: i64) {
    match size {
        1 => put(dst, at, value as i8),
        2 => put(dst, at, value as i16),
        4 => put(dst, at, value as i32),
        _ => put(dst, at, value),
    }
}
