//! Goes through segments by where their results lie, and writes those through any layout.

use super::reader::{Cast, SHORTEST_ROW, TILE};
use crate::Element;
use crate::cpu::common::number::store;
use crate::cpu::common::tuples::within;
use crate::cpu::common::walk::{Offsets, Walk};
use crate::cpu::window::Window;
use crate::plan::{Segments, advance};
use core::ops::Range;

/// Visits up to `width` neighbouring segments at a time: where the first starts, and their number.
/// With `bounds`, it leaves out those whose results start outside them.
pub(in crate::cpu) fn strips(
    plan: &Segments,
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
        let (mut at, mut left) = (start, numbers.len());
        at.step(&beside, numbers.start);
        while left > 0 {
            // The last strip should be wide enough to fill the vectors.
            let leaves_few =
                left > width && left - width < SHORTEST_ROW && width >= 2 * SHORTEST_ROW;
            let count = if leaves_few { width - SHORTEST_ROW } else { width.min(left) };
            visit(at, count);
            at.step(&beside, count);
            left -= count;
        }
    }
}

/// An output of the input's type.
pub(super) struct Results<'a> {
    pub window: Window<'a>,
    pub narrow: Option<Cast>,
}

impl Results<'_> {
    /// Writes `values` as so many `rows`. `steps` go from element to element, and from row to row.
    pub fn write<N: Element>(&mut self, at: usize, steps: [isize; 2], rows: usize, values: &[N]) {
        match self.narrow {
            None => self.write_bytes(
                at,
                steps,
                [size_of::<N>(), values.len() / rows, rows],
                bytemuck::cast_slice(values),
            ),
            Some(narrow) => self.write_narrowed(
                at,
                steps,
                [values.len() / rows, rows],
                narrow,
                bytemuck::cast_slice(values),
            ),
        }
    }

    #[inline(never)]
    fn write_narrowed(
        &mut self,
        at: usize,
        steps: [isize; 2],
        [len, rows]: [usize; 2],
        narrow: Cast,
        values: &[u8],
    ) {
        let halves = &mut [0; TILE / 2][..2 * len * rows];
        narrow.fill(values, halves);
        self.write_bytes(at, steps, [2, len, rows], halves);
    }

    fn write_bytes(
        &mut self,
        at: usize,
        steps: [isize; 2],
        [size, len, rows]: [usize; 3],
        bytes: &[u8],
    ) {
        let is_dense = steps[0] == size as isize;
        if_simd!(_isa => if rows > 1 || !is_dense {
            let axes = [(len, steps[0], size as isize), (rows, steps[1], (len * size) as isize)];
            return self.window.copy(&crate::plan::Nest::of([size; 2], at, 0, &axes), bytes);
        });
        let run = if is_dense { len * size } else { size };
        for (row, bytes) in (0..rows).zip(bytes.chunks_exact(len * size)) {
            for (number, from) in bytes.chunks_exact(run).enumerate() {
                let to = advance(advance(at, row, steps[1]), number, steps[0])
                    .wrapping_sub(self.window.origin);
                if let Some((cut, to)) = within(self.window.bytes, to, run) {
                    to.copy_from_slice(&from[cut..][..to.len()]);
                }
            }
        }
    }
}

/// What lands outside a window is dropped.
impl Window<'_> {
    /// Where those results start that touch these bytes, if their last element is `reach` further on.
    pub(in crate::cpu) fn reached(&self, reach: isize) -> Range<i128> {
        let (start, reach) = (self.origin as i128, reach as i128);
        start - reach.max(0)..start + self.bytes.len() as i128 - reach.min(0)
    }

    /// Writes what `change` makes of each of `values`, in order, `stride` apart.
    #[inline(always)]
    pub(in crate::cpu) fn write<A, B: Element>(
        &mut self,
        at: usize,
        stride: isize,
        values: impl ExactSizeIterator<Item = A>,
        mut change: impl FnMut(A) -> B,
    ) {
        let (at, size) = (at.wrapping_sub(self.origin), size_of::<B>());
        let run = self.bytes.get_mut(at..).and_then(|rest| rest.get_mut(..values.len() * size));
        if let Some(run) = run.filter(|_| stride == size as isize) {
            return in_vectors!(for (element, value) in
                run.chunks_exact_mut(size_of::<B>()).zip(values)
            {
                store(element, change(value));
            });
        }
        for (number, value) in values.enumerate() {
            put(self.bytes, advance(at, number, stride), change(value));
        }
    }
}

/// Drops an element that lies outside `dst`.
#[inline(always)]
pub(in crate::cpu) fn put<N: Element>(dst: &mut [u8], at: usize, value: N) {
    if let Some(element) = dst.get_mut(at..).and_then(|rest| rest.get_mut(..size_of::<N>())) {
        store(element, value);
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
