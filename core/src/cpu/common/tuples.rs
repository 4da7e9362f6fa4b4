//! Turns index tuples into byte offsets, and tells what lands in a window of the output.

use super::number::load;
use super::walk::{Offsets, Walk};
use crate::DType;
use crate::plan::{Axis, Indexed, Nest, advance, is_unused};

#[inline(always)]
fn index_at(plan: &Indexed, indices: &[u8], at: usize) -> i64 {
    match plan.index_type {
        DType::U8 => indices[at].into(),
        DType::U16 => load::<u16>(&indices[at..]).into(),
        DType::I32 => load::<i32>(&indices[at..]).into(),
        DType::U32 => load::<u32>(&indices[at..]).into(),
        _ => load::<i64>(&indices[at..]),
    }
}

/// Whether the tuple at byte `at` of `indices` is more than a selector's unused place.
pub(crate) fn is_used(plan: &Indexed, indices: &[u8], at: usize) -> bool {
    let component = |number| index_at(plan, indices, advance(at, number, plan.component_stride));
    !(0..plan.targets.len()).map(component).any(is_unused)
}

/// How far the tuple at byte `at` of `indices` points from tuple zero, unless it is out of range.
pub(crate) fn displacement(plan: &Indexed, indices: &[u8], mut at: usize) -> Option<usize> {
    let mut displacement = 0;
    for target in &plan.targets {
        let index = index_at(plan, indices, at);
        let index = if plan.wrap && index < 0 { index + target.extent as i64 } else { index };
        if index as u64 >= target.extent as u64 {
            return None;
        }
        displacement = advance(displacement, index as usize, target.stride);
        at = advance(at, 1, plan.component_stride);
    }
    Some(displacement)
}

/// What lies in `dst` of the `len` bytes from `at`, which wraps if they start before it, and how
/// many bytes that cuts from their front.
#[inline(always)]
pub(crate) fn within(dst: &mut [u8], at: usize, len: usize) -> Option<(usize, &mut [u8])> {
    let cut = if at.wrapping_neg() < len { at.wrapping_neg() } else { 0 };
    let rest = dst.get_mut(at.wrapping_add(cut)..)?;
    let len = rest.len().min(len - cut);
    Some((cut, &mut rest[..len]))
}

pub(crate) fn walk<'a>(tuples: &Indexed, axes: &'a [Axis]) -> Walk<'a> {
    Walk::new(axes, Offsets { dst: 0, src: [0, tuples.index_offset, 0, 0] })
}

/// Tells which slices reach into a window of the output.
pub(crate) struct Reach {
    /// The lowest byte of the first slice, which wraps if it lies before the window, and the
    /// distance from it to the highest.
    start: usize,
    span: usize,
    window: usize,
}

impl Reach {
    /// The axes of `slice` run forwards in the destination.
    pub fn of(slice: &Nest, window: usize) -> Self {
        let steps = slice.axes.iter().map(|axis| (axis.extent - 1) * axis.dst.unsigned_abs());
        Self { start: slice.dst, span: slice.row - 1 + steps.sum::<usize>(), window }
    }

    /// Whether any of `count` slices may, if they lie `stride` apart from `offset`.
    pub fn touches(&self, offset: usize, count: usize, stride: isize) -> bool {
        let first = self.start.wrapping_add(offset);
        let [first, last] = [first, advance(first, count - 1, stride)].map(|at| at as isize);
        first.min(last) < self.window as isize && first.max(last) + self.span as isize >= 0
    }
}
