use super::common::number::{Number, load, store, with_number};
use super::common::tuples::{displacement, is_used, within};
use super::common::walk::{Offsets, Walk};
use crate::plan::Indexed;
use crate::{Reduction, Storage};

/// Applies the updates in order, and returns how many tuples were out of range.
///
/// `dst` may be a window of the output: what lands outside it is dropped, and not counted.
pub(super) fn scatter<T: Storage>(
    plan: &Indexed,
    reduction: Reduction,
    indices: &[u8],
    updates: &[u8],
    dst: &mut [u8],
) -> usize {
    if_simd!(isa => return super::simd::scatter::<T>(isa, plan, reduction, indices, updates, dst));
    with_number!(T, plan.dtype, N => by_rows(plan, reduction, indices, updates, dst, combine::<N>))
}

/// One loop serves every type, which keeps firmware small.
fn by_rows(
    plan: &Indexed,
    reduction: Reduction,
    indices: &[u8],
    updates: &[u8],
    dst: &mut [u8],
    combine: fn(Reduction, &mut [u8], &[u8]),
) -> usize {
    let mut skipped = 0;
    for tuple in Walk::new(&plan.batch, Offsets { dst: 0, src: [0, plan.index_offset, 0, 0] }) {
        let Some(displacement) = displacement(plan, indices, tuple.src[1]) else {
            skipped += usize::from(is_used(plan, indices, tuple.src[1]));
            continue;
        };
        let displacement = displacement.wrapping_add(tuple.dst);
        for at in Walk::rows(&plan.slice) {
            if let Some((cut, row)) = within(dst, at.dst.wrapping_add(displacement), plan.slice.row)
            {
                combine(reduction, row, &updates[at.src[0].wrapping_add(tuple.src[0]) + cut..]);
            }
        }
    }
    skipped
}

fn combine<N: Number>(reduction: Reduction, row: &mut [u8], updates: &[u8]) {
    let size = size_of::<N>();
    for (element, update) in row.chunks_exact_mut(size).zip(updates.chunks_exact(size)) {
        let (old, new): (N, N) = (load(element), load(update));
        let combined = match reduction {
            Reduction::Update => new,
            Reduction::Add => old.plus(new),
            Reduction::Sub => old.minus(new),
            Reduction::Mul => old.times(new),
            Reduction::Min => old.least(new),
            Reduction::Max => old.greatest(new),
        };
        store(element, combined);
    }
}
