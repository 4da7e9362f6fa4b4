//! The selectors that go by the order of scores.

use super::lists::{mark_unused, put_indices, put_row};
use super::nms::{Boxes, Keeper};
use super::selection::{Ranker, Selection};
use super::span::Span;
use crate::cpu::common::number::with_number;
use crate::cpu::fold::{Extremes, Keyed, Keying, SegmentReader, put, put_integer, strips};
use crate::error::{Error, Result};
use crate::plan::{Detection, LARGEST_SHARE, Order, Ranking, Suppression, advance};
use crate::{Storage, f16};

pub(in crate::cpu) fn top_k<S: Storage>(plan: &Ranking, run: Selection) {
    with_number!(S, plan.segments.dtype, N => rank::<N>(plan, run));
}

pub(in crate::cpu) fn suppress<S: Storage>(plan: &Suppression, run: Selection) {
    with_number!(S, plan.scores.dtype, N => suppress_in_classes::<N>(plan, run); u8, i8, f16, f32);
}

pub(in crate::cpu) fn detect<S: Storage>(plan: &Detection, run: Selection) -> Result {
    let score =
        with_number!(S, plan.scores.dtype, N => suppress_anchors::<N>(plan, run); u8, i8, f16, f32);
    if score > plan.highest_score { Err(Error::NotAProbability { score }) } else { Ok(()) }
}

fn rank<N: Keyed>(Ranking { segments, order, k, index_type }: &Ranking, run: Selection) {
    let mut reader = SegmentReader::<N>::of_pieces(segments, run.inputs.view(0).bytes);
    let (keying, onwards) = (Keying::new(segments.dtype, *order), segments.onwards());
    let (mut ranker, mut span) =
        (Ranker::new(run.phase, run.scanned, [segments.count(), segments.len, *k]), Span::EMPTY);
    strips(segments, None, 1, |mut at, _| {
        let start = at.src[0];
        let (best, _) = ranker.next(run.scratch, i64::MIN, |positions, best| {
            best.offer_segment(&mut reader, start, positions, keying, &mut span)
        });
        for entry in best {
            put(run.outputs[0].bytes, at.dst, reader.element(start, entry.position as usize));
            put_integer(run.outputs[1].bytes, at.src[1], index_type.size(), entry.position.into());
            at.step(&onwards, 1);
        }
    });
}

fn suppress_in_classes<N: Keyed>(plan: &Suppression, mut run: Selection) {
    let Suppression { scores, classes, nms, selected, .. } = plan;
    let mut reader = SegmentReader::<N>::of_pieces(scores, run.inputs.view(1).bytes);
    let keying = Keying::new(scores.dtype, Order { prefers_nan: false, ..Order::LARGEST });
    let (is_a_scan, mut segment, mut count) = (run.is_a_scan(), 0, 0);
    // Segments that keep nothing may be of any number.
    if nms.most_kept > 0 {
        let mut ranker =
            Ranker::new(run.phase, run.scanned, [scores.count(), scores.len, scores.len]);
        let (mut keeper, words) =
            Keeper::new(run.scratch, nms, if is_a_scan { 0 } else { scores.len });
        let mut span = Span::EMPTY;
        strips(scores, None, 1, |at, _| {
            let (batch, class) = (segment / classes, segment % classes);
            let (best, _) = ranker.next(words, *nms.passing.start(), |positions, best| {
                best.offer_segment(&mut reader, at.src[0], positions, keying, &mut span)
            });
            keeper.sift(
                best,
                &Boxes::new(&nms.boxes, run.inputs.view(0).bytes, batch),
                |entry, _| {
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
        mark_unused(run.outputs[0].bytes, selected, count, 3);
        run.put_counts(&[plan.count], &[count]);
    }
}

/// Returns the highest score that it kept, or 0.
fn suppress_anchors<N: Keyed>(plan: &Detection, mut run: Selection) -> f32 {
    let Detection { scores, candidates, nms, rows, anchors, .. } = plan;
    let (head, is_a_scan) = (run.inputs.view(0).bytes, run.is_a_scan());
    let (mut reader, boxes) =
        (SegmentReader::<N>::new(scores, head), Boxes::new(&nms.boxes, head, 0));
    let mut extremes = Extremes::new(Keying::new(scores.dtype, Order::LARGEST), false);
    let (mut keeper, words) =
        Keeper::new(run.scratch, nms, if is_a_scan { 0 } else { scores.count() });
    let column = |anchor| advance(scores.src[0], anchor, scores.beside().src[0]);
    let mut ranker = Ranker::new(run.phase, run.scanned, [1, scores.count(), *candidates]);
    let (best, passed) = ranker.next(words, i64::MIN, |anchors, best| {
        let (width, mut passed) = (reader.width(), 0);
        for first in anchors.clone().step_by(width) {
            let (keys, classes) =
                extremes.find(&mut reader, column(first), width.min(anchors.end - first));
            for ((anchor, &key), &class) in (first..).zip(keys).zip(classes) {
                if nms.passing.contains(&key.into()) {
                    best.offer(key.into(), anchor, class);
                    passed += 1;
                }
            }
        }
        passed
    });
    if is_a_scan {
        return 0.0;
    }
    let (mut count, mut highest) = (0, 0f32);
    let looked_at = keeper.sift(best, &boxes, |entry, corners @ [x1, y1, x2, y2]| {
        let is_share = corners.iter().all(|corner| corner.abs() <= LARGEST_SHARE);
        let ([width, height], anchor) =
            (if is_share { plan.size } else { [1.0; 2] }, entry.position as usize);
        let score = boxes.real(scores.locate(column(anchor), entry.class as usize));
        highest = highest.max(score);
        let row = [x1 * width, y1 * height, x2 * width, y2 * height, score, entry.class as f32];
        put_row(run.outputs[0].bytes, rows, count, row);
        put_indices(run.outputs[1].bytes, anchors, count, &[anchor]);
        count += 1;
    });
    (count..rows.capacity).for_each(|row| put_row(run.outputs[0].bytes, rows, row, [0.0; 6]));
    mark_unused(run.outputs[1].bytes, anchors, count, 1);
    run.put_counts(&plan.counts, &[count, passed - looked_at]);
    highest
}
