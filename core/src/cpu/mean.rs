//! Scatter's mean, in as much memory as there is.
//!
//! Each pass over the indices gathers the lowest slots that fit, sorts them, and finishes them.
//! With room for every tuple, one pass is enough.

use super::common::number::{load, store, with_number};
use super::common::tuples::{Reach, displacement, within};
use super::common::walk::{Offsets, Walk};
use crate::plan::{Indexed, advance};
use crate::{Element, Storage, bf16, f16};

/// The room that a run has if the caller lends less: 12 KiB on a 64-bit core, and little on a
/// microcontroller.
const ON_STACK: usize = if cfg!(target_pointer_width = "64") && !cfg!(test) { 768 } else { 32 };

trait Average: Element {
    fn mean(self, others: impl Iterator<Item = Self>) -> Self;
}

macro_rules! averages {
    ($($($type:ty),+ => $sum:ty, $divide:path, $narrow:expr;)*) => {$($(
        impl Average for $type {
            fn mean(self, others: impl Iterator<Item = Self>) -> Self {
                let start = (<$sum>::from(self), 1usize);
                let (sum, count) = others.fold(start, |(sum, count), other| (sum + <$sum>::from(other), count + 1));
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

/// A tuple's displacement and its number.
type Pair = [usize; 2];

/// `dst` may be a window of the output.
pub(super) fn mean<T: Storage>(
    plan: &Indexed,
    includes_self: bool,
    indices: &[u8],
    updates: &[u8],
    dst: &mut [u8],
    scratch: &mut [usize],
) {
    let (lent, own) = (scratch.as_chunks_mut().0, &mut [[0; 2]; ON_STACK]);
    let room = if lent.len() > ON_STACK { lent } else { own };
    with_number!(T, plan.dtype, N => by_passes::<N>(plan, includes_self, indices, updates, dst, room))
}

fn by_passes<N: Average>(
    plan: &Indexed,
    includes_self: bool,
    indices: &[u8],
    updates: &[u8],
    dst: &mut [u8],
    room: &mut [Pair],
) {
    let pairs = || {
        let tuples = Walk::new(&plan.batch, Offsets { dst: 0, src: [0, plan.index_offset, 0, 0] });
        tuples
            .enumerate()
            .filter_map(|(number, at)| Some([displacement(plan, indices, at.src[1])?, number]))
    };
    let reach = (!plan.slice.is_empty()).then(|| Reach::of(&plan.slice, dst.len()));
    let mut floor = reach.is_some().then_some(0);
    let is_ours = |pair: &Pair| reach.as_ref().is_some_and(|reach| reach.touches(pair[0], 1, 0));
    while let Some(lowest) = floor {
        let len;
        (len, floor) = collect(pairs().filter(|pair| pair[0] >= lowest && is_ours(pair)), room);
        for slot in room[..len].chunk_by(|a, b| a[0] == b[0]) {
            finish::<N, _>(
                plan,
                includes_self,
                slot[0][0],
                || slot.iter().map(|pair| pair[1]),
                updates,
                dst,
            );
        }
        // The lowest slot alone has more tuples than there is room for.
        if let (0, Some(crowded)) = (len, floor) {
            let numbers = || pairs().filter(move |pair| pair[0] == crowded).map(|pair| pair[1]);
            finish::<N, _>(plan, includes_self, crowded, numbers, updates, dst);
            floor = crowded.checked_add(1);
        }
    }
}

/// Sorts into `room` all pairs below some displacement. Returns their count, and that displacement
/// if any pair was left out.
fn collect(pairs: impl Iterator<Item = Pair>, room: &mut [Pair]) -> (usize, Option<usize>) {
    let (mut len, mut ceiling) = (0, None);
    for pair in pairs {
        let is_below = |ceiling: Option<usize>| ceiling.is_none_or(|ceiling| pair[0] < ceiling);
        if len == room.len() && is_below(ceiling) {
            room.sort_unstable();
            let middle = room[len / 2][0];
            (len, ceiling) = (room.partition_point(|kept| kept[0] < middle), Some(middle));
        }
        if is_below(ceiling) {
            room[len] = pair;
            len += 1;
        }
    }
    room[..len].sort_unstable();
    (len, ceiling)
}

/// Averages the slice at `displacement` with the updates of the tuples that `numbers` gives.
fn finish<N: Average, I: Iterator<Item = usize>>(
    plan: &Indexed,
    includes_self: bool,
    displacement: usize,
    numbers: impl Fn() -> I,
    updates: &[u8],
    dst: &mut [u8],
) {
    let offset = |mut number: usize| {
        plan.batch.iter().fold(0, |offset, axis| {
            let position = number % axis.extent;
            number /= axis.extent;
            advance(offset, position, axis.src[0])
        })
    };
    for at in Walk::rows(&plan.slice) {
        let Some((cut, row)) = within(dst, at.dst.wrapping_add(displacement), plan.slice.row)
        else {
            continue;
        };
        for (cell, along) in
            row.chunks_exact_mut(size_of::<N>()).zip((cut..).step_by(size_of::<N>()))
        {
            let mut values = numbers()
                .map(|number| load(&updates[at.src[0].wrapping_add(offset(number)) + along..]));
            let first = if includes_self { None } else { values.next() };
            store(cell, first.unwrap_or(load::<N>(cell)).mean(values));
        }
    }
}
