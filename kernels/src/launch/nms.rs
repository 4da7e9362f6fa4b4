//! Suppression and detection: rank the scores, keep boxes, and write the rows. See cl/nms.cl.

use super::compact::{counters, list_params};
use super::fold::Wanted;
use super::ranks::Ranks;
use super::segments::{Sink, Source, keying};
use super::{Buffer, Launcher, Limits, Result};
use crate::params::{BoxTable, Counters, Detecting, Divisor, Listing, Suppressing};
use crate::program::NMS;
use clops_core::DType;
use clops_core::plan::{Axis, Detection, Nms, Order, Segments, Suppression};
use core::iter::once;

/// `STRETCH`, `STATE` and `NOWHERE` in cl/nms.cl.
const STRETCH: usize = 1024;
const STATE: usize = 3;
const NO_CLASSES: u32 = u32::MAX;

/// The most pairs of boxes that one group compares in a launch.
const MOST_TESTS: usize = 3 << 20;

/// The scratch buffer, in bytes. The runs of candidates come first.
pub(super) struct Layout {
    states: u64,
    starts: u64,
    /// For a detection: each anchor's best score, and its class.
    scores: u64,
    classes: u64,
    pub end: u64,
}

impl Layout {
    pub fn of_suppression(Suppression { scores, .. }: &Suppression, limits: &Limits) -> Self {
        // Segments with no boxes may be of any number.
        let segments = if scores.len == 0 { 0 } else { scores.count() };
        Self::new(Ranks::new(scores.dtype, scores.len, EVERY, limits).bytes(segments), segments, 0)
    }

    pub fn of_detection(Detection { scores, candidates, .. }: &Detection, limits: &Limits) -> Self {
        let ranks = Ranks::new(scores.dtype, scores.count(), *candidates, limits);
        Self::new(ranks.bytes(1), 1, scores.count())
    }

    fn new(states: u64, segments: usize, anchors: usize) -> Self {
        let starts = states + 4 * STATE as u64 * segments as u64;
        let scores = (starts + 4 * (segments as u64 + 1)).next_multiple_of(16);
        let words = (4 * anchors as u64).next_multiple_of(16);
        Self { states, starts, scores, classes: scores + words, end: scores + 2 * words }
    }
}

/// A `k` that leaves no box out.
const EVERY: usize = 1 << 30;

fn box_table(Nms { boxes, .. }: &Nms) -> BoxTable {
    BoxTable {
        offsets: boxes.offsets.map(|offset| offset as u32),
        stride: boxes.stride as u32,
        batch_stride: boxes.batch_stride as u32,
        is_centred: boxes.is_centred.into(),
        size: boxes.reals.dtype.size() as u32,
        is_signed: boxes.reals.dtype.is_signed().into(),
        scale: boxes.reals.quant.scale(),
        zero_point: boxes.reals.quant.zero_point() as f32,
    }
}

/// A NaN's key is then below those of all scores that pass.
const BY_SCORE: Order = Order { prefers_nan: false, ..Order::LARGEST };

/// The least key that passes. No score has the key `u32::MAX`.
fn lowest_key(nms: &Nms, dtype: DType) -> u32 {
    let key = (nms.passing.start() << keying(dtype, BY_SCORE).shift) + (1 << 31);
    key.try_into().unwrap_or(u32::MAX)
}

impl Launcher<'_> {
    pub(super) fn suppress_boxes(&mut self, plan: &Suppression) -> Result {
        let (layout, nms) = (Layout::of_suppression(plan, &self.limits), &plan.nms);
        let segments = if nms.most_kept == 0 { 0 } else { plan.scores.count() };
        let mut suppressing = Suppressing {
            states: (layout.states / 4) as u32,
            classes: NO_CLASSES,
            segments_per_picture: Divisor::new(plan.classes),
            ..Suppressing::default()
        };
        if segments > 0 {
            self.sift(
                &Source::of(&plan.scores),
                EVERY,
                nms,
                &mut suppressing,
                (Buffer::Scratch, Counters::default()),
            )?;
        }
        let starts = (layout.starts / 4) as usize;
        self.add_counts((suppressing.states as usize, STATE), segments, starts)?;

        let listing = Listing {
            starts: starts as u32,
            segments: segments as u32,
            share: Divisor::new(nms.most_kept),
        };
        let (list, counters) = (list_params(&plan.selected), counters([plan.count, 0]));
        let buffers = [Buffer::Output(0), Buffer::Output(1), Buffer::Scratch];
        let call =
            NMS.call("write_selected", &buffers, &[&suppressing, &list, &counters, &listing]);
        self.launch(&call, plan.selected.capacity.max(1), 4)
    }

    pub(super) fn detect_boxes(&mut self, plan: &Detection) -> Result {
        let (layout, nms) = (Layout::of_detection(plan, &self.limits), &plan.nms);
        let (anchors, dtype) = (plan.scores.count(), plan.scores.dtype);
        let [scores, classes, free] =
            [layout.scores, layout.classes, layout.end].map(|it| it as usize);
        if anchors > 0 {
            let value = Some(Sink::Packed { start: scores, step: dtype.size() });
            let position = Some((Sink::Packed { start: classes, step: 4 }, 4));
            let wanted = Wanted { order: Order::LARGEST, takes_last: false, value, position };
            self.find_extremes(&plan.scores, wanted, free)?;
        }
        let one_segment = Segments { across: [Axis::UNIT].into(), ..plan.scores.clone() };
        let bests = Source::of(&one_segment).packed(dtype, scores, anchors, dtype.size());
        let mut suppressing = Suppressing {
            states: (layout.states / 4) as u32,
            classes: (classes / 4) as u32,
            segments_per_picture: Divisor::new(1),
            ..Suppressing::default()
        };
        let counters = counters(plan.counts);
        self.sift(&bests, plan.candidates, nms, &mut suppressing, (Buffer::Output(3), counters))?;

        let detecting = Detecting {
            anchors: anchors as u32,
            scores: scores as u32,
            lowest: lowest_key(nms, dtype),
            highest_score: plan.highest_score,
            size: plan.size,
            keying: keying(dtype, BY_SCORE),
            rows: list_params(&plan.rows),
            positions: list_params(&plan.anchors),
        };
        let ([rows, positions, kept, left_out], table) =
            ([0, 1, 2, 3].map(Buffer::Output), box_table(nms));
        let buffers =
            [rows, positions, kept, left_out, Buffer::Scratch, Buffer::Alarm, Buffer::Input(0)];
        let items = anchors.max(plan.rows.capacity).max(1);
        let call =
            NMS.call("write_detections", &buffers, &[&table, &suppressing, &counters, &detecting]);
        self.launch(&call, items, 4)
    }

    /// Suppresses the best `k` boxes of each segment of `scores`, and completes `suppressing` for the launch that writes them.
    fn sift(
        &mut self,
        scores: &Source,
        k: usize,
        nms: &Nms,
        suppressing: &mut Suppressing,
        (left_out, counters): (Buffer, Counters),
    ) -> Result {
        let (plan, table, group) = (&scores.segments, box_table(nms), self.limits.group);
        let start = self.rank(scores, (BY_SCORE, lowest_key(nms, plan.dtype)), k, None)?;
        let held = k.min(plan.len);
        (suppressing.candidates, suppressing.held) = (start as u32 / 4, held as u32);
        (suppressing.most_kept, suppressing.iou) = (nms.most_kept as u32, nms.iou.abs().to_bits());
        let most_kept = nms.most_kept.min(held).clamp(1, STRETCH);
        // The first stretch is usually the last too. Launches for the others are made all the same, so they are few.
        let later = (STRETCH..held).step_by(MOST_TESTS / most_kept / STRETCH * STRETCH);
        for (first, end) in once(0).chain(later.clone()).zip(later.chain([held])) {
            (suppressing.first, suppressing.end) = (first as u32, end as u32);
            if first > 0 {
                let items = plan.count() * (held - first);
                let (later, count) = (Divisor::new(held - first), items as u32);
                let buffers = [Buffer::Scratch, Buffer::Input(0)];
                let call =
                    NMS.call("strike_boxes", &buffers, &[&table, suppressing, &later, &count]);
                self.launch(&call, items, most_kept)?;
            }
            let buffers = [Buffer::Scratch, left_out, Buffer::Input(0)];
            let steps = most_kept * (end - first).max(1).div_ceil(2 * group);
            let call = NMS.call("keep_boxes", &buffers, &[&table, suppressing, &counters]);
            self.launch(&call, plan.count() * group, steps)?;
        }
        Ok(())
    }
}
