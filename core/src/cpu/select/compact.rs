//! Lists a batch of the positions that are not zero, and then writes something for each.

use super::lists::{end_of_unused, is_dense, mark_unused, put_indices};
use super::selection::{Phase, Selection};
use crate::cpu::fold::{Cast, IS_ROOMY, SegmentReader};
use crate::cpu::{copy, gather};
use crate::error::Result;
use crate::info::MAX_RANK;
use crate::plan::{Compaction, Kept, List};
use crate::{DType, Storage};

/// A gather is planned for each batch, which takes about as long as moving 100 short slices.
const BATCH: usize = if IS_ROOMY { 4096 } else { 256 };

/// The words of one of `scans`, which leave a bit for each of `len` positions.
pub(crate) fn compaction_scan_len(scans: usize, len: usize) -> usize {
    len.div_ceil(scans).next_multiple_of(BATCH) / usize::BITS as usize
}

pub(in crate::cpu) fn compact<S: Storage>(plan: &Compaction, mut run: Selection) -> Result {
    let (dtype, scanned) = (plan.mask.dtype, bytemuck::cast_slice_mut::<_, u8>(run.scanned));
    let narrow = (dtype.size() > 1).then(|| Cast::new::<S, u8>([dtype, DType::Bool]));
    let reader =
        &mut SegmentReader::new(&plan.mask, run.inputs.view(plan.mask.input).bytes, narrow);
    let zero = if narrow.is_some() { 0 } else { plan.zero };
    if let Phase::Scan { number, .. } = run.phase {
        mark(reader, zero, number * 8 * scanned.len(), scanned);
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
            mark(reader, zero, first, &mut own);
            &own
        });
        let count = list(bits, (found < capacity).then_some(&mut batch));
        let positions = &batch[..count.min(capacity.saturating_sub(found))];
        match &plan.kept {
            _ if positions.is_empty() => {}
            Kept::Tuples(list, shape)
                if shape.len() == 1 && list.dtype.size() == 4 && is_dense(list, 1, 4) =>
            {
                let rows = dst[list.offset..].as_chunks_mut().0[found..].iter_mut();
                rows.zip(positions).for_each(|(row, at)| *row = (first as u32 + at).to_ne_bytes());
            }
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
    let end = end_of_unused(capacity, found, plan.leaves_room);
    match &plan.kept {
        Kept::Tuples(list, shape) => {
            mark_unused(dst, &List { capacity: end, ..*list }, found, shape.len())
        }
        Kept::Slices(slices) => {
            let fill = slices.clear(found.min(capacity)..end)?;
            copy::fill(&fill.nest, fill.pattern, dst);
        }
    }
    run.put_counts(&plan.counts, &[found.min(capacity), found.saturating_sub(capacity)]);
    Ok(())
}

/// The places of the ones in each byte, and their number.
static PLACES: [([u8; 8], u8); 256] = {
    let (mut all, mut byte) = ([([0; 8], 0); 256], 0usize);
    while byte < 256 {
        let (mut bits, (places, count)) = (byte, &mut all[byte]);
        while bits != 0 {
            places[*count as usize] = bits.trailing_zeros() as u8;
            (bits, *count) = (bits & (bits - 1), *count + 1);
        }
        byte += 1;
    }
    all
};

/// Sets a bit for each element from position `first` on that is not `zero`, and clears all others.
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_mut))]
fn mark(reader: &mut SegmentReader, zero: u8, first: usize, bits: &mut [u8]) {
    let (plan, depth) = (reader.plan, reader.depth(1, BATCH).next_multiple_of(8));
    bits.fill(0);
    for (start, bits) in (first..plan.len).step_by(depth).zip(bits.chunks_mut(depth / 8)) {
        let (row, mut done) =
            (reader.grid(plan.src[0], 1, start..plan.len.min(start + 8 * bits.len())).row(0), 0);
        if_simd!(isa => done = crate::cpu::simd::fold::mark(isa, row, zero, bits));
        for (at, &byte) in row.iter().enumerate().skip(done) {
            bits[at / 8] |= u8::from(byte != zero) << (at % 8);
        }
    }
}

/// Counts the ones, and lists them in any `positions`. Where they are many, no branch depends on them.
fn list(bits: &[u8], mut positions: Option<&mut [u32; BATCH + 8]>) -> usize {
    in_vectors!({
        let mut count = 0;
        for (bytes, first) in bits.as_chunks::<8>().0.iter().zip((0u32..).step_by(64)) {
            let word = u64::from_le_bytes(*bytes);
            match &mut positions {
                _ if word == 0 => {}
                None => count += word.count_ones() as usize,
                Some(positions) if word.is_power_of_two() => {
                    positions[count % BATCH] = first + word.trailing_zeros();
                    count += 1;
                }
                Some(positions) => {
                    for (&byte, from) in bytes.iter().zip((first..).step_by(8)) {
                        let (places, ones) = PLACES[usize::from(byte)];
                        positions[count % BATCH..][..8]
                            .copy_from_slice(&places.map(|place| from + u32::from(place)));
                        count += usize::from(ones);
                    }
                }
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
