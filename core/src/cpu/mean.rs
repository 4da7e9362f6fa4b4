//! Scatter's mean: it sorts the tuples by their slots, and averages each slot's updates in order.

use super::common::number::{load, store, with_number};
use super::common::tuples::{Reach, displacement, walk, within};
use super::common::walk::Walk;
use crate::plan::{Indexed, advance};
use crate::{Element, Storage, bf16, f16};

/// So many tuples need no scratch memory: 12 KiB on a 64-bit core, and little on a microcontroller.
const ON_STACK: usize = if cfg!(target_pointer_width = "64") { 768 } else { 32 };

/// A tuple's displacement, and its number or where its updates lie.
type Pair = [usize; 2];

pub(crate) fn mean_scratch_len(tuples: usize) -> usize {
    if tuples <= ON_STACK { 0 } else { tuples.saturating_mul(2) }
}

trait Average: Element {
    fn mean(self, others: impl ExactSizeIterator<Item = Self>) -> Self;
}

macro_rules! averages {
    ($($($type:ty),+ => $sum:ty, $divide:path, $narrow:expr;)*) => {$($(
        impl Average for $type {
            fn mean(self, others: impl ExactSizeIterator<Item = Self>) -> Self {
                let count = others.len() + 1;
                let sum = others.fold(<$sum>::from(self), |sum, other| sum + <$sum>::from(other));
                $narrow($divide(sum, count as $sum))
            }
        }
    )+)*};
}

averages! {
    u8, i8, u16, i16, u32, i32, u64, i64 => i128, i128::div_euclid, |mean| mean as Self;
    f16, bf16 => f32, core::ops::Div::div, Self::from_f32;
    f32, f64 => Self, core::ops::Div::div, core::convert::identity;
}

/// `dst` may be a window of the output.
pub(super) fn mean<T: Storage>(
    plan: &Indexed,
    includes_self: bool,
    [indices, updates]: [&[u8]; 2],
    dst: &mut [u8],
    scratch: &mut [usize],
) {
    type Row = fn(&mut [u8], bool, &[Pair], usize, &[u8]);
    let average = with_number!(T, plan.dtype, N => Some(average::<N> as Row));
    let Some(average) = average.filter(|_| !plan.slice.is_empty() && plan.count() > 0) else {
        return;
    };
    let (own, reach) = (&mut [[0; 2]; ON_STACK], Reach::of(&plan.slice, dst.len()));
    let room = if plan.count() <= ON_STACK { own } else { scratch.as_chunks_mut().0 };
    let all = walk(plan, &plan.batch).enumerate();
    let pairs =
        all.filter_map(|(number, at)| Some([displacement(plan, indices, at.src[1])?, number]));
    let ours = pairs.filter(|pair| reach.touches(pair[0], 1, 0));
    let len = room.iter_mut().zip(ours).map(|(place, pair)| *place = pair).count();
    room[..len].sort_unstable();
    for [_, number] in &mut room[..len] {
        let mut left = *number;
        *number = plan.batch.iter().fold(0, |offset, axis| {
            let position = left % axis.extent;
            left /= axis.extent;
            advance(offset, position, axis.src[0])
        });
    }
    for slot in room[..len].chunk_by(|a, b| a[0] == b[0]) {
        for at in Walk::rows(&plan.slice) {
            if let Some((cut, row)) = within(dst, at.dst.wrapping_add(slot[0][0]), plan.slice.row) {
                average(row, includes_self, slot, at.src[0].wrapping_add(cut), updates);
            }
        }
    }
}

/// Each tuple of `slot` has its updates for `row` so far from `start`.
fn average<N: Average>(
    row: &mut [u8],
    includes_self: bool,
    slot: &[Pair],
    start: usize,
    updates: &[u8],
) {
    for (element, at) in row.chunks_exact_mut(size_of::<N>()).zip((start..).step_by(size_of::<N>()))
    {
        let mut values = slot.iter().map(|pair| load(&updates[at.wrapping_add(pair[1])..]));
        let first = if includes_self { None } else { values.next() };
        store(element, first.unwrap_or(load::<N>(element)).mean(values));
    }
}
