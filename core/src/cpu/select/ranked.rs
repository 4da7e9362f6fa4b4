//! The selectors that go by the order of scores.

use super::best::{Entry, Keying, reaching};
use super::lists::{mark_unused, put_indices, put_row};
use super::nms::{Boxes, Keeper};
use super::selection::{Ranker, Selection};
use crate::cpu::common::keys::{Key, Keyed};
use crate::cpu::common::number::{load, with_number};
use crate::cpu::fold::{Cast, Extremes, Ranked, SegmentReader, best_keys, put_integer, strips};
use crate::error::{Error, Result};
use crate::plan::{Detection, LARGEST_SHARE, Nms, Ranking, Suppression, advance};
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

pub(in crate::cpu) fn top_k<S: Storage>(plan: &Ranking, run: Selection) {
    by_keys!(rank::<S>(plan, plan.segments, run));
}

pub(in crate::cpu) fn suppress<S: Storage>(plan: &Suppression, run: Selection) {
    by_keys!(suppress_in_classes::<S>(plan, plan.scores, run); u8, i8, f16, f32);
}

pub(in crate::cpu) fn detect<S: Storage>(plan: &Detection, run: Selection) -> Result {
    let score = by_keys!(suppress_anchors::<S>(plan, plan.scores, run); u8, i8, f16, f32);
    if score > plan.highest_score { Err(Error::NotAProbability { score }) } else { Ok(()) }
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
fn passing(Nms { passing, .. }: &Nms, dtype: DType) -> RangeInclusive<i64> {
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
        let (mut keeper, words) =
            Keeper::new(run.scratch, nms, if is_a_scan { 0 } else { scores.len });
        let (bar, mut groups) = (*passing(nms, scores.dtype).start(), Extremes::EMPTY);
        strips(scores, None, 1, |at, _| {
            let (batch, class) = (segment / classes, segment % classes);
            let (best, _) = ranker.next(words, bar, |positions, best| {
                best.offer_segment(reader, at.src[0], positions, keying, &mut groups)
            });
            keeper.sift(
                best,
                &Boxes::new(&nms.boxes, run.inputs.view(0).bytes, batch),
                |_| 0,
                |entry, _, _| {
                    put_indices(
                        run.outputs[0].bytes,
                        selected,
                        count,
                        &[batch, class, entry.position as usize],
                    );
                    count += 1;
                },
            );
            segment += 1;
        });
    }
    if !is_a_scan {
        let capacity = selected.capacity.min(if plan.leaves_room { count + 1 } else { usize::MAX });
        mark_unused(run.outputs[0].bytes, &crate::plan::List { capacity, ..*selected }, count, 3);
        run.put_counts(&[plan.count], &[count]);
    }
}

/// Returns the highest score that it kept, or 0.
fn suppress_anchors<K: Ranked>(plan: &Detection, widen: Option<Cast>, mut run: Selection) -> f32 {
    let Detection { scores, candidates, nms, rows, anchors, .. } = plan;
    let (head, is_a_scan) = (run.inputs.view(0).bytes, run.is_a_scan());
    let (reader, boxes) =
        (&mut SegmentReader::new(scores, head, widen), Boxes::new(&nms.boxes, head, 0));
    reader.choose_columns(64);
    let (mut extremes, flip, passing) =
        (Extremes::<K>::EMPTY, K::flip(scores.dtype, false), passing(nms, scores.dtype));
    let (mut keeper, words) =
        Keeper::new(run.scratch, nms, if is_a_scan { 0 } else { scores.count() });
    let column = |anchor| advance(scores.src[0], anchor, scores.beside().src[0]);
    let mut ranker = Ranker::new(run.phase, run.scanned, [1, scores.count(), *candidates]);
    let (best, passed) = ranker.next(words, i64::MIN, |anchors, best| {
        let (width, mut passed) = (reader.width(extremes.0.len(), usize::MAX), 0);
        for first in anchors.clone().step_by(width) {
            let keys = &mut extremes.0[..width.min(anchors.end - first)];
            best_keys(reader, column(first), flip, keys);
            reaching(bytemuck::cast_slice(keys), K::zeroed(), *passing.start(), |place, key| {
                if let Some(rank) = key.rank().filter(|rank| passing.contains(rank)) {
                    best.offer(rank, first + place);
                    passed += 1;
                }
                *passing.start()
            });
        }
        passed
    });
    if is_a_scan {
        return 0.0;
    }
    // Only a candidate's class is ever looked for.
    let class_of = |entry: &Entry| {
        let (start, best) = (
            column(entry.position as usize),
            K::of_rank(entry.rank()).map(|key| key.flipped(flip)),
        );
        let mut places = (0..scores.len).map(|class| scores.locate(start, class));
        let class = match widen {
            Some(_) => places.position(|at| boxes.real(at).rank() == Some(entry.rank())),
            None => places.position(|at| Some(load::<K>(&head[at..])) == best),
        };
        class.unwrap_or(0) as u32
    };
    let (mut count, mut highest) = (0, 0f32);
    let looked_at =
        keeper.sift(best, &boxes, class_of, |entry, class, corners @ [x1, y1, x2, y2]| {
            let is_share = corners.iter().all(|corner| corner.abs() <= LARGEST_SHARE);
            let ([width, height], anchor) =
                (if is_share { plan.size } else { [1.0; 2] }, entry.position as usize);
            let score = boxes.real(scores.locate(column(anchor), class as usize));
            highest = highest.max(score);
            put_row(
                run.outputs[0].bytes,
                rows,
                count,
                [x1 * width, y1 * height, x2 * width, y2 * height, score, class as f32],
            );
            put_indices(run.outputs[1].bytes, anchors, count, &[anchor]);
            count += 1;
        });
    (count..rows.capacity).for_each(|row| put_row(run.outputs[0].bytes, rows, row, [0.0; 6]));
    mark_unused(run.outputs[1].bytes, anchors, count, 1);
    run.put_counts(&plan.counts, &[count, passed - looked_at]);
    highest
}
