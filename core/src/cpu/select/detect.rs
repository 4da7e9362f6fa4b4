//! Turns a head into rows: finds its candidates, sifts them, and merges those that its form merges.

use super::best::{Best, Entry, ranking_scratch_len, reaching, split_entries};
use super::boxes::{Boxes, Intersection};
use super::lists::{clear, mark_unused, put_indices, put_reals, real_at};
use super::nms::{Fate, sift};
use super::ranked::{by_keys, passing};
use super::selection::{Ranker, Selection};
use crate::cpu::common::grid::Grid;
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

/// In place of a class that is only looked for if its candidate is looked at.
const UNKNOWN: u32 = u32::MAX;

/// A candidate's rank holds its anchor too, so that ties go to the lower one in whatever order they are offered.
/// Its position is its class.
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
        if_simd!(isa => if let Some(count) = offer_crowd(isa, reader, (first, keys), *passing.start(), best) {
            passed += count;
            continue;
        });
        reaching(bytemuck::cast_slice(keys), K::zeroed(), *passing.start(), |place, key| {
            if let Some(rank) = key.rank().filter(|rank| passing.contains(rank)) {
                offer(best, rank, first + place, UNKNOWN as usize);
                passed += 1;
            }
            *passing.start()
        });
    }
    passed
}

/// The same for the anchors from `first`, whose best are `keys`, if so many pass that it pays to find all their classes at once.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
#[inline(never)]
fn offer_crowd<K: Ranked>(
    isa: crate::cpu::simd::Isa,
    reader: &mut SegmentReader,
    (first, keys): (usize, &[K]),
    lowest: i64,
    best: &mut Best,
) -> Option<usize> {
    let (scores, bar, bytes) = (reader.plan, K::of_rank(lowest)?, bytemuck::cast_slice(keys));
    let passed = keys.iter().map(|&key| u32::from(key >= bar)).sum::<u32>() as usize;
    let fits = reader.by_columns
        && bytes.len() >= 64
        && scores.len <= reader.depth(keys.len(), usize::MAX).min(256);
    // No rank is above that of infinity, which is then the bar.
    if !fits || passed < keys.len() / 4 || bar.rank() < Some(lowest) {
        return None;
    }
    let (mut classes, flip) = (Extremes::<K>::EMPTY, K::flip(scores.dtype, false));
    let found = &mut bytemuck::cast_slice_mut(&mut classes.0)[..bytes.len()];
    found.fill(0);
    let grid = reader.grid(column(scores, first), keys.len(), 0..scores.len);
    crate::cpu::simd::fold::find_in_columns(isa, grid, flip, bytes, found);
    for ((key, class), anchor) in keys.iter().zip(found.chunks_exact(size_of::<K>())).zip(first..) {
        if *key >= bar
            && let Some(rank) = key.rank()
        {
            offer(best, rank, anchor, class[0].into());
        }
    }
    Some(passed)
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

/// `halves` reads the scores if they are not stored as `K`.
#[inline(never)]
fn find_class<K: Ranked>(
    scores: &Segments,
    head: &[u8],
    halves: Option<&Boxes>,
    entry: &Entry,
) -> u32 {
    let (start, rank) = (column(scores, anchor_of(entry)), entry.rank() >> 32);
    let best = K::of_rank(rank).unwrap_or(K::LEAST).flipped(K::flip(scores.dtype, false));
    let class = match halves {
        // Only a zero can tie with other bytes.
        None if scores.along.len() == 1 && rank != 0 => {
            let (first, step) = (scores.locate(start, 0), scores.onwards().src[0]);
            let grid = Grid::new(head, first, step, scores.len, size_of::<K>());
            let is_best = |grid: Grid, class| grid.row(class) == bytemuck::bytes_of(&best);
            // Each lies in a cache line of its own, so several are loaded before any branch.
            let lacks = |&first: &usize| {
                let group = grid.part(first, 8, 0, size_of::<K>());
                !(0..8).fold(false, |found, class| found | is_best(group, class))
            };
            let first = 8 * (0..scores.len / 8).map(|it| 8 * it).take_while(lacks).count();
            (first..scores.len).find(|&class| is_best(grid, class))
        }
        _ => (0..scores.len).map(|class| scores.locate(start, class)).position(|at| match halves {
            Some(halves) => halves.real(at).rank() == Some(rank),
            None => load::<K>(&head[at..]) == best,
        }),
    };
    // There is none if a camera is still writing the buffer.
    class.unwrap_or(0) as u32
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
    let boxes = Boxes::new(&nms.boxes, head, 0, scores.count());
    let class_of = |entry: &Entry| match entry.position {
        UNKNOWN => find_class::<K>(scores, head, widen.map(|_| &boxes), entry),
        class => class,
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
    let corners =
        &|entries: &[Entry], corners: &mut _| boxes.corners(entries.iter().map(anchor_of), corners);
    let looked_at = if nms.form == Form::Turned {
        let unturned = |entry: &Entry| {
            let mut one = [[0.0; 4]];
            corners(&[*entry], &mut one);
            one[0]
        };
        let turned = &|entries: &[Entry], shapes: &mut [Gaussian]| {
            for (shape, entry) in shapes.iter_mut().zip(entries) {
                let angle = scores.locate(column(scores, anchor_of(entry)), scores.len);
                *shape = Gaussian::new(unturned(entry), boxes.real(angle));
            }
        };
        let visit = |entry: &Entry, class, _: &_, fate| visit(entry, class, &unturned(entry), fate);
        sift((nms, ProbIou::new(nms.iou)), best, words, turned, class_of, visit)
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
