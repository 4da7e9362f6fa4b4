//! Turns a head into rows: finds its candidates, sifts them, and merges those that its form merges.

use super::best::{Best, Entry, ranking_scratch_len, reaching, split_entries};
use super::boxes::{Boxes, Intersection};
use super::lists::{clear, mark_unused, put_indices, put_reals, real_at};
use super::nms::{Fate, sift};
use super::ranked::{by_keys, passing};
use super::selection::{Ranker, Selection};
use crate::cpu::common::keys::{Key, Keyed};
use crate::cpu::common::number::{load, with_number};
use crate::cpu::fold::{Cast, Extremes, Ranked, SegmentReader, best_keys};
use crate::error::{Error, Result};
use crate::plan::{Detection, Form, LARGEST_SHARE, ProbIou, Segments, advance};
use crate::probiou::Gaussian;
use crate::{Storage, f16};
use core::ops::{Range, RangeInclusive};

pub(in crate::cpu) fn detect<S: Storage>(plan: &Detection, run: Selection) -> Result {
    let score = by_keys!(detect_by::<S>(plan, plan.scores, run); u8, i8, f16, f32);
    if score > plan.highest_score { Err(Error::NotAProbability { score }) } else { Ok(()) }
}

/// The words of one of `scans`, for each picture.
pub(crate) fn detection_scan_len(scans: usize, [anchors, labels, candidates]: [usize; 3]) -> usize {
    Entry::words(1) + ranking_scratch_len(candidates, anchors.div_ceil(scans) * labels)
}

/// A candidate's rank holds its anchor too, so that ties go to the lower one in whatever order they are offered.
/// Its position is its class, or one before that.
#[inline(always)]
fn offer(best: &mut Best, rank: i64, anchor: usize, class: usize) {
    best.offer(rank << 32 | i64::from(!(anchor as u32)), class);
}

#[inline(always)]
fn anchor_of(entry: &Entry) -> usize {
    !(entry.rank() as u32) as usize
}

#[inline(always)]
fn column(scores: &Segments, anchor: usize) -> usize {
    advance(scores.src[0], anchor, scores.beside().src[0])
}

/// Offers each of some anchors whose best score passes, and returns how many.
fn offer_anchors<K: Ranked>(
    reader: &mut SegmentReader,
    anchors: Range<usize>,
    passing: &RangeInclusive<i64>,
    best: &mut Best,
) -> usize {
    let (mut extremes, flip) = (Extremes::<K>::EMPTY, K::flip(reader.plan.dtype, false));
    let (width, mut passed) = (reader.width(extremes.0.len(), usize::MAX), 0);
    for first in anchors.clone().step_by(width) {
        let keys = &mut extremes.0[..width.min(anchors.end - first)];
        best_keys(reader, column(reader.plan, first), flip, keys);
        reaching(bytemuck::cast_slice(keys), K::zeroed(), *passing.start(), |place, key| {
            if let Some(rank) = key.rank().filter(|rank| passing.contains(rank)) {
                offer(best, rank, first + place, 0);
                passed += 1;
            }
            *passing.start()
        });
    }
    passed
}

/// Offers each score of some anchors that passes, and returns how many.
fn offer_labels<K: Ranked>(
    reader: &mut SegmentReader,
    anchors: Range<usize>,
    passing: &RangeInclusive<i64>,
    best: &mut Best,
) -> usize {
    let (scores, by_columns) = (reader.plan, reader.by_columns);
    let (width, mut passed) = (reader.width(anchors.len(), usize::MAX), 0);
    let (depth, flip) = (reader.depth(width, usize::MAX), K::flip(scores.dtype, false));
    for anchor in anchors.clone().step_by(width) {
        for class in (0..scores.len).step_by(depth) {
            let classes = class..scores.len.min(class + depth);
            let grid =
                reader.grid(column(scores, anchor), width.min(anchors.end - anchor), classes);
            for row in 0..grid.rows() {
                reaching(grid.row(row), flip, *passing.start(), |place, key| {
                    if let Some(rank) = key.rank().filter(|rank| passing.contains(rank)) {
                        let (beside, onwards) =
                            if by_columns { (place, row) } else { (row, place) };
                        offer(best, rank, anchor + beside, class + onwards);
                        passed += 1;
                    }
                    *passing.start()
                });
            }
        }
    }
    passed
}

/// Returns the highest score that it kept, or 0.
fn detect_by<K: Ranked>(plan: &Detection, widen: Option<Cast>, mut run: Selection) -> f32 {
    let Detection { scores, candidates, nms, rows, anchors, .. } = plan;
    let (head, labels) = (run.inputs.view(0).bytes, plan.labels());
    let each = |scans| detection_scan_len(scans, [scores.count(), labels, *candidates]);
    let earlier = if run.phase.scans() > 0 { plan.picture * each(run.phase.scans()) } else { 0 };
    let mut ranker = Ranker::new(run.phase, run.scanned, [1, scores.count(), *candidates])
        .after(earlier)
        .with_labels(labels);
    let (best, passed) = ranker.next(run.scratch, i64::MIN, |anchors, best| {
        let reader = &mut SegmentReader::new(scores, head, widen);
        reader.choose_columns(64);
        let offer = if labels > 1 { offer_labels::<K> } else { offer_anchors::<K> };
        offer(reader, anchors, &passing(nms, scores.dtype), best)
    });
    let count = best.len();
    if run.is_a_scan() {
        return 0.0;
    }
    let (best, words) = split_entries(run.scratch, count);
    let (boxes, flip) = (Boxes::new(&nms.boxes, head, 0), K::flip(scores.dtype, false));
    let class_of = |entry: &Entry| {
        let (start, rank) = (column(scores, anchor_of(entry)), entry.rank() >> 32);
        let best = K::of_rank(rank).map(|key| key.flipped(flip));
        scores.find(start, entry.position as usize, |at| match widen {
            Some(_) => boxes.real(at).rank() == Some(rank),
            None => Some(load::<K>(&head[at..])) == best,
        }) as u32
    };
    let weighed = if let Form::Weighted(_) = nms.form { count.min(nms.most_kept) } else { 0 };
    let (weights, words) = words.split_at_mut(weighed);
    let weights = bytemuck::cast_slice_mut(weights);
    let [dst, indices, ..] = run.outputs else { return 0.0 };
    let mut writer =
        Writer { plan, boxes: &boxes, dst: dst.bytes, weights, count: 0, highest: 0.0 };
    let mut visit = |entry: &Entry, class, corners: &[f32; 4], fate| match fate {
        Fate::Kept(row) => {
            writer.keep(anchor_of(entry), class, *corners);
            put_indices(indices.bytes, anchors, row, &[anchor_of(entry)]);
        }
        Fate::Merged(row) => writer.merge(row, anchor_of(entry), class, *corners),
    };
    let corners = |entry: &Entry| boxes.corners(anchor_of(entry));
    let looked_at = if nms.form == Form::Turned {
        let angle = |entry: &Entry| scores.locate(column(scores, anchor_of(entry)), scores.len);
        let turned = |entry: &Entry| Gaussian::new(corners(entry), boxes.real(angle(entry)));
        sift(
            (nms, ProbIou::new(nms.iou)),
            best,
            words,
            turned,
            class_of,
            |entry, class, _, fate| visit(entry, class, &corners(entry), fate),
        )
    } else {
        let overlap = Intersection::new(nms.iou, nms.form == Form::Joined);
        sift((nms, overlap), best, words, corners, class_of, visit)
    };
    writer.scale();
    let Writer { count, highest, .. } = writer;
    clear(dst.bytes, rows, count, 6 + nms.form.extras(), 0f32);
    mark_unused(indices.bytes, anchors, count, 1);
    run.put_counts(&plan.counts, &[count, passed - looked_at]);
    highest
}

/// The rows in use.
struct Writer<'a> {
    plan: &'a Detection,
    boxes: &'a Boxes<'a>,
    dst: &'a mut [u8],
    /// For a mean, the sum of the scores in each row.
    weights: &'a mut [f32],
    count: usize,
    highest: f32,
}

impl Writer<'_> {
    /// What lies so many rows after an anchor's box.
    #[inline(always)]
    fn real(&self, anchor: usize, row: usize) -> f32 {
        self.boxes.real(self.plan.scores.locate(column(&self.plan.scores, anchor), row))
    }

    #[inline(always)]
    fn keep(&mut self, anchor: usize, class: u32, [x1, y1, x2, y2]: [f32; 4]) {
        let (Detection { scores, nms, rows, .. }, row) = (self.plan, self.count);
        let score = self.real(anchor, class as usize);
        put_reals(self.dst, rows, [row, 0], [x1, y1, x2, y2, score, class as f32]);
        if let Form::Weighted(extras) = nms.form {
            self.weights[row] = score;
            for extra in 0..extras {
                let real = self.real(anchor, scores.len + extra);
                put_reals(self.dst, rows, [row, 6 + extra], [real]);
            }
        }
        (self.count, self.highest) = (row + 1, self.highest.max(score));
    }

    #[inline(never)]
    fn merge(&mut self, row: usize, anchor: usize, class: u32, corners: [f32; 4]) {
        let Detection { scores, nms, rows, .. } = self.plan;
        let Form::Weighted(extras) = nms.form else {
            for (side, new) in corners.into_iter().enumerate() {
                let old = real_at(self.dst, rows, [row, side]);
                if if side < 2 { new < old } else { new > old } {
                    put_reals(self.dst, rows, [row, side], [new]);
                }
            }
            return;
        };
        let score = self.real(anchor, class as usize);
        if score > 0.0 {
            self.weights[row] += score;
            let share = score / self.weights[row];
            for column in (0..4).chain(6..6 + extras) {
                let extra = || self.real(anchor, scores.len + column - 6);
                let new = corners.get(column).copied().unwrap_or_else(extra);
                let old = real_at(self.dst, rows, [row, column]);
                put_reals(self.dst, rows, [row, column], [old + (new - old) * share]);
            }
        }
    }

    /// Makes pixels of the boxes that go from 0 to 1.
    fn scale(&mut self) {
        let Detection { rows, size, .. } = self.plan;
        for row in 0..if *size == [1.0; 2] { 0 } else { self.count } {
            let corner = |side| real_at(self.dst, rows, [row, side]);
            if (0..4).rev().all(|side| corner(side).abs() <= LARGEST_SHARE) {
                let scaled = [0, 1, 2, 3].map(|side| corner(side) * size[side % 2]);
                put_reals(self.dst, rows, [row, 0], scaled);
            }
        }
    }
}
