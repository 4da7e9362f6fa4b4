//! Lists a batch of the positions that are not zero, and then writes something for each.

use super::lists::{mark_unused, put_indices};
use crate::cpu::common::number::{load, with_number};
use crate::cpu::fold::{PIECE, Reader};
use crate::cpu::{Inputs, copy, gather};
use crate::error::Result;
use crate::info::MAX_RANK;
use crate::plan::{Compaction, Kept};
use crate::{Element, Storage};

/// A gather is planned for each batch, which takes about as long as moving 100 short slices.
const BATCH: usize = if cfg!(target_pointer_width = "64") { 8 * PIECE } else { PIECE };

/// Returns how many it found, and how many it had room for.
pub(super) fn compact<S: Storage>(
    plan: &Compaction,
    inputs: &dyn Inputs,
    dst: &mut [u8],
) -> Result<(usize, usize)> {
    let capacity = match &plan.kept {
        Kept::Tuples(list, _) => list.capacity,
        Kept::Slices(slices) => slices.capacity(),
    };
    let (mut found, mut batch) = (0, [0; BATCH]);
    let mask = inputs.view(plan.mask.input).bytes;
    for first in (0..plan.mask.len).step_by(BATCH) {
        let count = with_number!(S, plan.mask.dtype, N => list::<N>(plan, mask, first, &mut batch));
        let positions = &batch[..count.min(capacity.saturating_sub(found))];
        match &plan.kept {
            _ if positions.is_empty() => {}
            Kept::Tuples(list, shape) => {
                for (row, &position) in (found..).zip(positions) {
                    put_indices(dst, list, row, &tuple_of(position, shape)[..shape.len()]);
                }
            }
            Kept::Slices(slices) => {
                let lookup = slices.gather(found..found + positions.len(), 0)?;
                gather::gather(&lookup, inputs.view(0).bytes, bytemuck::cast_slice(positions), dst);
            }
        }
        found += count;
    }
    match &plan.kept {
        Kept::Tuples(list, shape) => mark_unused(dst, list, found, shape.len()),
        Kept::Slices(slices) => {
            let fill = slices.clear(found.min(capacity))?;
            copy::fill(&fill.nest, fill.pattern, dst);
        }
    }
    Ok((found, capacity))
}

/// Lists a batch from position `first`, and returns its length.
fn list<N: Element + PartialEq>(
    plan: &Compaction,
    mask: &[u8],
    first: usize,
    positions: &mut [u32; BATCH],
) -> usize {
    let (mut reader, zero) = (Reader::<N>::of_pieces(&plan.mask, mask), load::<N>(&[plan.zero; 8]));
    let (end, mut count) = (plan.mask.len.min(first + BATCH), 0);
    for start in (first..end).step_by(PIECE) {
        let piece = reader.piece(plan.mask.src[0], start..end.min(start + PIECE));
        for (place, cell) in piece.chunks_exact(size_of::<N>()).enumerate() {
            // With no branch, a random mask costs no more than any other.
            positions[count % BATCH] = (start + place) as u32;
            count += usize::from(load::<N>(cell) != zero);
        }
    }
    count
}

#[inline(always)]
fn tuple_of(mut position: u32, shape: &[usize]) -> [usize; MAX_RANK] {
    let mut tuple = [0; MAX_RANK];
    for (axis, &extent) in shape.iter().enumerate().skip(1).rev() {
        (tuple[axis], position) = ((position % extent as u32) as usize, position / extent as u32);
    }
    tuple[0] = position as usize;
    tuple
}
