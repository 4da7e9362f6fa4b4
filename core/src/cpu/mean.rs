//! Scatter's mean: it sorts the tuples by their slots, and averages each slot's updates in order.

use super::common::number::{load, store, with_number};
use super::common::tuples::{Reach, displacement, walk, within};
use super::common::walk::Walk;
use crate::plan::Indexed;
use crate::{Element, Storage, bf16, f16};
use core::ops::Add;

const IS_ROOMY: bool = cfg!(target_pointer_width = "64");

/// So many tuples need no scratch memory: 24 KiB on a 64-bit core, and little on a microcontroller.
const ON_STACK: usize = if IS_ROOMY { 768 } else { 32 };

/// The bits that one round of the sort goes by.
const DIGIT: u32 = if IS_ROOMY { 10 } else { 4 };

/// Elements of a row that are summed side by side.
const ABREAST: usize = 4;

/// A tuple's displacement, and where its updates lie.
type Pair = [usize; 2];

/// The sort takes two pairs for each tuple.
pub(crate) fn mean_scratch_len(tuples: usize) -> usize {
    if tuples <= ON_STACK { 0 } else { tuples.saturating_mul(4) }
}

trait Average: Element {
    type Sum: Copy + From<Self> + Add<Output = Self::Sum>;
    fn mean(sum: Self::Sum, count: usize) -> Self;
}

macro_rules! averages {
    ($($($type:ty),+ => $sum:ty, $divide:path, $narrow:expr;)*) => {$($(
        impl Average for $type {
            type Sum = $sum;

            #[inline(always)]
            fn mean(sum: $sum, count: usize) -> Self {
                $narrow($divide(sum, count as $sum))
            }
        }
    )+)*};
}

averages! {
    u8, i8, u16, i16 => i64, i64::div_euclid, |mean| mean as Self;
    u32, i32, u64, i64 => i128, i128::div_euclid, |mean| mean as Self;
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
    type Rows = fn(&Indexed, bool, &[Pair], &[u8], &mut [u8]);
    let average = with_number!(T, plan.dtype, N => Some(average::<N> as Rows));
    let Some(average) = average.filter(|_| !plan.slice.is_empty() && plan.count() > 0) else {
        return;
    };
    let (own, reach) = (&mut [[0; 2]; 2 * ON_STACK], Reach::of(&plan.slice, dst.len()));
    let room = if plan.count() <= ON_STACK { own } else { scratch.as_chunks_mut().0 };
    let pairs = walk(plan, &plan.batch)
        .filter_map(|at| Some([displacement(plan, indices, at.src[1])?, at.src[0]]));
    let ours = pairs.filter(|pair| reach.touches(pair[0], 1, 0));
    let len = room.iter_mut().zip(ours).map(|(place, pair)| *place = pair).count();
    let (pairs, spare) = room.split_at_mut(len);
    average(plan, includes_self, sorted(pairs, &mut spare[..len]), updates, dst);
}

/// A radix sort by displacement, which keeps each slot's tuples in order.
fn sorted<'a>(mut pairs: &'a mut [Pair], mut spare: &'a mut [Pair]) -> &'a [Pair] {
    let varying = pairs.iter().fold(0, |bits, pair| bits | (pair[0] ^ pairs[0][0]));
    for shift in
        (varying.trailing_zeros()..usize::BITS - varying.leading_zeros()).step_by(DIGIT as usize)
    {
        let (mut starts, digit) =
            ([0; 1 << DIGIT], |pair: &Pair| (pair[0] >> shift) % (1 << DIGIT));
        pairs.iter().for_each(|pair| starts[digit(pair)] += 1);
        starts.iter_mut().fold(0, |before, start| before + core::mem::replace(start, before));
        for pair in &*pairs {
            spare[starts[digit(pair)]] = *pair;
            starts[digit(pair)] += 1;
        }
        core::mem::swap(&mut pairs, &mut spare);
    }
    pairs
}

fn average<N: Average>(
    plan: &Indexed,
    includes_self: bool,
    pairs: &[Pair],
    updates: &[u8],
    dst: &mut [u8],
) {
    let size = size_of::<N>();
    for at in Walk::rows(&plan.slice) {
        for slot in pairs.chunk_by(|a, b| a[0] == b[0]) {
            let Some((cut, row)) = within(dst, at.dst.wrapping_add(slot[0][0]), plan.slice.row)
            else {
                continue;
            };
            let (start, others) =
                (at.src[0].wrapping_add(cut), &slot[usize::from(!includes_self)..]);
            macro_rules! each {
                ($elements:expr, $first:expr, $count:expr) => {
                    for (elements, at) in $elements
                        .chunks_exact_mut($count * size)
                        .zip(($first..).step_by($count * size))
                    {
                        let terms = |pair: &Pair| {
                            &updates[start.wrapping_add(pair[1]).wrapping_add(at)..]
                                [..$count * size]
                        };
                        let first = if includes_self { &*elements } else { terms(&slot[0]) };
                        let mut sums: [N::Sum; $count] =
                            core::array::from_fn(|lane| load::<N>(&first[lane * size..]).into());
                        for terms in others.iter().map(terms) {
                            (0..$count).for_each(|lane| {
                                sums[lane] = sums[lane] + load::<N>(&terms[lane * size..]).into()
                            });
                        }
                        (0..$count).for_each(|lane| {
                            store(
                                &mut elements[lane * size..],
                                N::mean(sums[lane], others.len() + 1),
                            )
                        });
                    }
                };
            }
            let whole = row.len() - row.len() % (ABREAST * size);
            each!(row[..whole], 0, ABREAST);
            each!(row[whole..], whole, 1);
        }
    }
}
