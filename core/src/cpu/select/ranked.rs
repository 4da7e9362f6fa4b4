//! The selectors that go by the order of scores.

use super::best::{Entry, Keying, split_entries};
use super::boxes::{Boxes, Intersection};
use super::lists::{end_of_unused, mark_unused, put_indices};
use super::nms::sift;
use super::selection::{Ranker, Selection};
use crate::cpu::common::keys::Keyed;
use crate::cpu::common::number::with_number;
use crate::cpu::fold::{Cast, Extremes, Ranked, SegmentReader, put_integer, strips};
use crate::plan::{Nms, Ranking, Suppression};
use crate::{DType, Storage, f16};
use core::ops::RangeInclusive;

/// Calls `$loop` for the keys of some segments, which are stored as `$S`.
macro_rules! by_keys {
    ($loop:ident::<$S:ty>($plan:expr, $segments:expr, $run:expr) $($types:tt)*) => {
        with_number!($S, $segments.dtype, N => {
            type K = <N as Keyed>::Key;
            $loop::<K>($plan, Cast::to_keys::<$S, K>($segments.dtype), $run)
        } $($types)*)
    };
}

pub(super) use by_keys;

pub(in crate::cpu) fn top_k<S: Storage>(plan: &Ranking, run: Selection) {
    by_keys!(rank::<S>(plan, plan.segments, run));
}

pub(in crate::cpu) fn suppress<S: Storage>(plan: &Suppression, run: Selection) {
    by_keys!(suppress_in_classes::<S>(plan, plan.scores, run); u8, i8, f16, f32);
}

fn rank<K: Ranked>(
    Ranking { segments, order, k, index_type }: &Ranking,
    widen: Option<Cast>,
    run: Selection,
) {
    let (reader, onwards) =
        (&mut SegmentReader::new(segments, run.inputs.view(0).bytes, widen), segments.onwards());
    let nan = if order.prefers_nan { i64::MAX - 1 } else { i64::MIN };
    let keying = Keying { flip: K::flip(segments.dtype, order.prefers_small), nan };
    let (mut ranker, mut groups) = (
        Ranker::new(run.phase, run.scanned, [segments.count(), segments.len, *k]),
        Extremes::EMPTY,
    );
    strips(segments, None, 1, |mut at, _| {
        let start = at.src[0];
        let (best, _) = ranker.next(run.scratch, i64::MIN, |positions, best| {
            best.offer_segment(reader, start, positions, keying, &mut groups)
        });
        for entry in best {
            let element = reader.element(start, entry.position as usize);
            run.outputs[0].bytes[at.dst..][..element.len()].copy_from_slice(element);
            put_integer(run.outputs[1].bytes, at.src[1], index_type.size(), entry.position.into());
            at.step(&onwards, 1);
        }
    });
}

/// The ranks of the keys that take part. Those of halves are the ranks of f32s.
pub(super) fn passing(Nms { passing, .. }: &Nms, dtype: DType) -> RangeInclusive<i64> {
    let widened = |&rank: &i64| match rank.unsigned_abs() {
        _ if dtype != DType::F16 => rank,
        bits @ ..=0x7c00 => {
            rank.signum() * i64::from(f16::from_bits(bits as u16).to_f32().to_bits())
        }
        _ => rank.signum() * i64::from(i32::MAX),
    };
    widened(passing.start())..=widened(passing.end())
}

fn suppress_in_classes<K: Ranked>(plan: &Suppression, widen: Option<Cast>, mut run: Selection) {
    let Suppression { scores, classes, nms, selected, .. } = plan;
    let reader = &mut SegmentReader::new(scores, run.inputs.view(1).bytes, widen);
    let keying = Keying { flip: K::flip(scores.dtype, false), nan: i64::MIN };
    let (is_a_scan, mut segment, mut count) = (run.is_a_scan(), 0, 0);
    // Segments that keep nothing may be of any number.
    if nms.most_kept > 0 {
        let mut ranker =
            Ranker::new(run.phase, run.scanned, [scores.count(), scores.len, scores.len]);
        let overlap = Intersection::new(nms.iou, false);
        let (bar, mut groups) = (*passing(nms, scores.dtype).start(), Extremes::EMPTY);
        strips(scores, None, 1, |at, _| {
            let (batch, class) = (segment / classes, segment % classes);
            let (best, _) = ranker.next(run.scratch, bar, |positions, best| {
                best.offer_segment(reader, at.src[0], positions, keying, &mut groups)
            });
            let candidates = best.len();
            let (best, words) = split_entries(run.scratch, candidates);
            let boxes = Boxes::new(&nms.boxes, run.inputs.view(0).bytes, batch, scores.len);
            let corners = &|entries: &[Entry], corners: &mut _| {
                boxes.corners(entries.iter().map(|it| it.position as usize), corners)
            };
            sift(
                (nms, overlap),
                best,
                words,
                corners,
                |_| 0,
                |entry, _, _, _| {
                    let indices = [batch, class, entry.position as usize];
                    put_indices(run.outputs[0].bytes, selected, count, &indices);
                    count += 1;
                },
            );
            segment += 1;
        });
    }
    if !is_a_scan {
        let capacity = end_of_unused(selected.capacity, count, plan.leaves_room);
        mark_unused(run.outputs[0].bytes, &crate::plan::List { capacity, ..*selected }, count, 3);
        run.put_counts(&[plan.count], &[count]);
    }
}
