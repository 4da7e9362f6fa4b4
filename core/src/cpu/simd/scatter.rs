//! Scatters a batch of tuples at a time: decodes them all, then applies them in order. Each half
//! is compiled for its own types, and the second knows what to prefetch.

use super::Unit;
use super::combine::{Batch, Combine};
use crate::cpu::number::{load, with_number};
use crate::cpu::walk::{Offsets, Walk};
use crate::plan::{Axis, Indexed, Target, advance};
use crate::{DType, Element, Reduction, Storage};

const BATCH: usize = 256;

/// The displacement of a tuple that is out of range. No buffer is large enough for it to land in.
const SKIPPED: usize = isize::MIN as usize;

/// Applies the updates in order, and returns how many tuples were out of range.
pub(in crate::cpu) fn scatter<T: Storage>(
    unit: Unit,
    plan: &Indexed,
    reduction: Reduction,
    indices: &[u8],
    updates: &[u8],
    dst: &mut [u8],
) -> usize {
    with_number!(T, plan.dtype, N => {
        by_batches(unit, plan, indices, updates, &mut |batch| N::combine(unit, reduction, batch, dst))
    })
}

fn by_batches(
    unit: Unit,
    plan: &Indexed,
    indices: &[u8],
    updates: &[u8],
    combine: &mut dyn FnMut(&Batch),
) -> usize {
    let (along, outer) = plan.batch.split_first().unwrap_or((&Axis::UNIT, &[]));
    let decode = match plan.index_type {
        DType::I32 => decode::<i32>,
        DType::U32 => decode::<u32>,
        _ => decode::<i64>,
    };
    let (mut displacements, mut skipped) = ([0; BATCH], 0);
    // An empty batch may have outer axes of any length.
    let runs = Walk::new(outer, Offsets { dst: 0, src: [0, plan.index_offset, 0, 0] });
    for mut tuple in runs.take(plan.count()) {
        for start in (0..along.extent).step_by(BATCH) {
            let displacements = &mut displacements[..BATCH.min(along.extent - start)];
            skipped += decode(unit, plan, indices, tuple.src[1], along.src[1], displacements);
            // Different rows of a slice never land on one element, so their order is free.
            for row in Walk::rows(&plan.slice) {
                combine(&Batch {
                    displacements,
                    to: row.dst,
                    updates,
                    from: row.src[0].wrapping_add(tuple.src[0]),
                    stride: along.src[0],
                    len: plan.slice.row,
                });
            }
            tuple.step(along, BATCH);
        }
    }
    skipped
}

/// Decodes the tuples that lie `stride` apart from `at`, and counts those out of range.
fn decode<I: Element + Into<i64>>(
    unit: Unit,
    plan: &Indexed,
    indices: &[u8],
    mut at: usize,
    stride: isize,
    displacements: &mut [usize],
) -> usize {
    let size = size_of::<I>();
    vectorized!(unit, {
        displacements.fill(0);
        for &(mut target) in &plan.targets {
            if plan.slice.is_empty() {
                // An empty output's strides may be anything, and so add up to `SKIPPED`.
                target.stride = 0;
            }
            let wrap = if plan.wrap { target.extent as i64 } else { 0 };
            if stride == size as isize {
                for (sum, index) in displacements.iter_mut().zip(indices[at..].chunks_exact(size)) {
                    *sum = displaced(*sum, load::<I>(index).into(), wrap, target);
                }
            } else {
                for (tuple, sum) in displacements.iter_mut().enumerate() {
                    let index = load::<I>(&indices[advance(at, tuple, stride)..]);
                    *sum = displaced(*sum, index.into(), wrap, target);
                }
            }
            at = advance(at, 1, plan.component_stride);
        }
        displacements.iter().filter(|&&sum| sum == SKIPPED).count()
    })
}

#[inline(always)]
fn displaced(sum: usize, index: i64, wrap: i64, target: Target) -> usize {
    let index = if index < 0 { index + wrap } else { index };
    let is_in_range = (sum != SKIPPED) & ((index as u64) < target.extent as u64);
    if is_in_range { advance(sum, index as usize, target.stride) } else { SKIPPED }
}
