//! Lists a batch of the positions that are not zero, and then writes something for each.

use super::lists::{mark_unused, put_indices};
use super::selection::{Phase, Selection};
use crate::cpu::common::number::{load, with_number};
use crate::cpu::fold::{PIECE, SegmentReader};
use crate::cpu::{copy, gather};
use crate::error::Result;
use crate::info::MAX_RANK;
use crate::plan::{Compaction, Kept};
use crate::{Element, Storage};

/// A gather is planned for each batch, which takes about as long as moving 100 short slices.
const BATCH: usize = if cfg!(target_pointer_width = "64") { 8 * PIECE } else { PIECE };

/// The words of one of `scans`, which leave a bit for each of `len` positions.
pub(crate) fn compaction_scan_len(scans: usize, len: usize) -> usize {
    len.div_ceil(scans).next_multiple_of(BATCH) / usize::BITS as usize
}

pub(in crate::cpu) fn compact<S: Storage>(plan: &Compaction, mut run: Selection) -> Result {
    let src = run.inputs.view(plan.mask.input).bytes;
    let mark = with_number!(S, plan.mask.dtype, N => Some(mark::<N> as fn(&Compaction, &[u8], usize, &mut [u8])));
    let (Some(mark), scanned) = (mark, bytemuck::cast_slice_mut::<_, u8>(run.scanned)) else {
        return Ok(());
    };
    if let Phase::Scan { number, .. } = run.phase {
        mark(plan, src, number * 8 * scanned.len(), scanned);
        return Ok(());
    }
    let (inputs, dst) = (run.inputs, &mut *run.outputs[0].bytes);
    let capacity = match &plan.kept {
        Kept::Tuples(list, _) => list.capacity,
        Kept::Slices(slices) => slices.capacity(),
    };
    let (mut found, mut batch, mut own) = (0, [0; _], [0; BATCH / 8]);
    for first in (0..plan.mask.len).step_by(BATCH) {
        let bits = scanned.get(first / 8..first / 8 + own.len()).unwrap_or_else(|| {
            mark(plan, src, first, &mut own);
            &own
        });
        let count = list(&bits[..BATCH.min(plan.mask.len - first).div_ceil(8)], &mut batch);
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
    run.put_counts(&plan.counts, &[found.min(capacity), found.saturating_sub(capacity)]);
    Ok(())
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

/// Sets a bit for each element from position `first` on that is not zero.
fn mark<N: Element + PartialEq>(plan: &Compaction, src: &[u8], first: usize, bits: &mut [u8]) {
    let (mut reader, zero) =
        (SegmentReader::<N>::of_pieces(&plan.mask, src), load::<N>(&[plan.zero; 8]));
    in_vectors!({
        for (start, bits) in (first..plan.mask.len).step_by(PIECE).zip(bits.chunks_mut(PIECE / 8)) {
            let (piece, mut flags) = (
                reader.piece(plan.mask.src[0], start..plan.mask.len.min(start + PIECE)),
                [0u8; PIECE],
            );
            for (flag, element) in flags.iter_mut().zip(piece.chunks_exact(size_of::<N>())) {
                *flag = u8::from(load::<N>(element) != zero);
            }
            for (bits, &eight) in bits.iter_mut().zip(flags.as_chunks().0) {
                // The product gathers a bit from each byte in its top one.
                *bits = (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
            }
        }
    })
}

/// Lists the ones, and returns their count. With no branch, a random mask costs no more than any other.
fn list(bits: &[u8], positions: &mut [u32; BATCH + 8]) -> usize {
    in_vectors!({
        let mut count = 0;
        for (from, &byte) in (0u32..).step_by(8).zip(bits) {
            let found = PLACES[usize::from(byte)].map(|place| from + u32::from(place));
            positions[count % BATCH..][..8].copy_from_slice(&found);
            count += byte.count_ones() as usize;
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
