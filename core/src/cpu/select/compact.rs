//! Lists a batch of the positions that are not zero, and then writes something for each.

use super::lists::{mark_unused, put_indices};
use crate::Element;
use crate::cpu::common::number::load;
use crate::cpu::fold::{PIECE, Reader};
use crate::cpu::{Inputs, copy, gather};
use crate::error::Result;
use crate::info::MAX_RANK;
use crate::plan::{Compaction, Kept};

/// A gather is planned for each batch, which takes about as long as moving 100 short slices.
const BATCH: usize = if cfg!(target_pointer_width = "64") { 8 * PIECE } else { PIECE };

/// Returns how many it found, and how many it had room for.
pub(super) fn compact<N: Element + PartialEq>(
    plan: &Compaction,
    inputs: &dyn Inputs,
    dst: &mut [u8],
) -> Result<(usize, usize)> {
    let capacity = match &plan.kept {
        Kept::Tuples(list, _) => list.capacity,
        Kept::Slices(slices) => slices.capacity(),
    };
    let (mut found, mut batch) = (0, [0; _]);
    let mut reader = Reader::<N>::of_pieces(&plan.mask, inputs.view(plan.mask.input).bytes);
    for first in (0..plan.mask.len).step_by(BATCH) {
        let count = list(plan, &mut reader, first, &mut batch);
        let positions = &batch[..count.min(capacity.saturating_sub(found))];
        match &plan.kept {
            _ if positions.is_empty() => {}
            Kept::Tuples(list, shape) => {
                for (row, &position) in (found..).zip(positions) {
                    put_indices(
                        dst,
                        list,
                        row,
                        &tuple_of(first as u32 + position, shape)[..shape.len()],
                    );
                }
            }
            Kept::Slices(slices) => {
                let lookup = slices.gather(
                    first..plan.mask.len.min(first + BATCH),
                    found..found + positions.len(),
                    0,
                )?;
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

/// The places of the ones in each byte.
static PLACES: [[u8; 8]; 256] = {
    let (mut places, mut byte) = ([[0; 8]; 256], 0usize);
    while byte < 256 {
        let (mut bits, mut count) = (byte, 0);
        while bits != 0 {
            places[byte][count] = bits.trailing_zeros() as u8;
            (bits, count) = (bits & (bits - 1), count + 1);
        }
        byte += 1;
    }
    places
};

/// Lists a batch, counting from its `first` position, and returns the list's length.
fn list<N: Element + PartialEq>(
    plan: &Compaction,
    reader: &mut Reader<N>,
    first: usize,
    positions: &mut [u32; BATCH + 8],
) -> usize {
    let (len, zero) = (BATCH.min(plan.mask.len - first), load::<N>(&[plan.zero; 8]));
    in_vectors!({
        let mut count = 0;
        for start in (0..len).step_by(PIECE) {
            let (end, mut flags) = (len.min(start + PIECE), [0u8; PIECE]);
            let piece = reader.piece(plan.mask.src[0], first + start..first + end);
            for (flag, cell) in flags.iter_mut().zip(piece.chunks_exact(size_of::<N>())) {
                *flag = u8::from(load::<N>(cell) != zero);
            }
            // With no branch, a random mask costs no more than any other.
            for (from, &eight) in
                (start as u32..).step_by(8).zip(&flags.as_chunks().0[..(end - start).div_ceil(8)])
            {
                // The product gathers a bit from each byte in its top one.
                let bits =
                    (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize;
                let mut found = [from; 8];
                for (position, place) in found.iter_mut().zip(PLACES[bits]) {
                    *position += u32::from(place);
                }
                positions[count % BATCH..][..8].copy_from_slice(&found);
                count += bits.count_ones() as usize;
            }
        }
        count
    })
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
