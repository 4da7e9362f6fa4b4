//! Suppression and detection: rank the scores, keep boxes, and write the rows. See cl/nms.cl, and for
//! a detection cl/detect.cl, cl/turned.cl and cl/merge.cl.

use super::compact::{counters, list_params};
use super::fold::Wanted;
use super::ranks::Ranks;
use super::segments::{Sink, Source, keying};
use super::{Buffer, Launcher, Limits, Result};
use crate::params::{
    BoxTable, Counters, Detecting, Divisor, HeadRows, Listing, Owning, Suppressing, Turning,
};
use crate::program::NMS;
use clops_core::DType;
use clops_core::plan::{
    Axis, BoxLayout, Detection, Form, Nms, Order, ProbIou, Segments, Suppression,
};
use core::iter::once;

/// `STRETCH`, `STATE` and `NOWHERE` in cl/nms.cl.
const STRETCH: usize = 1024;
const STATE: usize = 3;
const NOWHERE: u32 = u32::MAX;

/// The most pairs of boxes that one group compares in a launch.
const MOST_TESTS: usize = 3 << 20;

/// The buffers of most kernels: the candidates, and their boxes.
const SIFTED: [Buffer; 2] = [Buffer::Scratch, Buffer::Input(0)];

/// The scratch buffer, in bytes. The runs of candidates come first.
pub(super) struct Layout {
    states: u64,
    starts: u64,
    /// For a detection: each position's score, each anchor's best class, and each candidate's Gaussian or owner.
    scores: u64,
    classes: u64,
    notes: u64,
    pub end: u64,
}

impl Layout {
    pub fn of_suppression(Suppression { scores, .. }: &Suppression, limits: &Limits) -> Self {
        // Segments with no boxes may be of any number.
        let segments = if scores.len == 0 { 0 } else { scores.count() };
        Self::new(
            Ranks::new(scores.dtype, scores.len, EVERY, limits).bytes(segments),
            segments,
            [0; 3],
        )
    }

    pub fn of_detection(plan: &Detection, limits: &Limits) -> Self {
        let (dtype, len) = (plan.scores.dtype, plan.scores.count() * plan.labels());
        let classes = if plan.is_multi_label { 0 } else { 4 * len as u64 };
        let note =
            if plan.nms.form == Form::Turned { 32 } else { 4 * u64::from(plan.nms.form.merges()) };
        let bytes =
            [len as u64 * dtype.size() as u64, classes, note * plan.candidates.min(len) as u64];
        Self::new(Ranks::new(dtype, len, plan.candidates, limits).bytes(1), 1, bytes)
    }

    fn new(states: u64, segments: usize, bytes: [u64; 3]) -> Self {
        let starts = states + 4 * STATE as u64 * segments as u64;
        let after = |start: u64, bytes: u64| (start + bytes).next_multiple_of(16);
        let scores = after(starts, 4 * (segments as u64 + 1));
        let classes = after(scores, bytes[0]);
        let notes = after(classes, bytes[1]);
        Self { states, starts, scores, classes, notes, end: after(notes, bytes[2]) }
    }
}

/// A `k` that leaves no box out.
const EVERY: usize = 1 << 30;

fn box_table(Nms { boxes, .. }: &Nms, labels: usize) -> BoxTable {
    BoxTable {
        offsets: boxes.offsets.map(|offset| offset as u32),
        stride: boxes.stride as u32,
        batch_stride: boxes.batch_stride as u32,
        is_centred: (boxes.layout == BoxLayout::Centred).into(),
        is_unordered: (boxes.layout == BoxLayout::AnyCorners).into(),
        size: boxes.reals.dtype.size() as u32,
        is_signed: boxes.reals.dtype.is_signed().into(),
        scale: boxes.reals.quant.scale(),
        zero_point: boxes.reals.quant.zero_point() as f32,
        labels: Divisor::new(labels),
    }
}

fn head_rows(scores: &Segments) -> HeadRows {
    let (blocks, inner) = scores.along.split_last().unwrap_or((&Axis::UNIT, &[]));
    let block = inner.first().unwrap_or(&Axis::UNIT);
    HeadRows {
        offset: scores.src[0] as u32,
        first: scores.skipped as u32,
        classes: scores.len as u32,
        strides: [block, blocks].map(|axis| axis.src[0] as u32),
        block: Divisor::new(block.extent),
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
            classes: NOWHERE,
            segments_per_picture: Divisor::new(plan.classes),
            ..Suppressing::default()
        };
        if segments > 0 {
            let left_out = (Buffer::Scratch, Counters { kept: 0, left_out: NOWHERE });
            self.rank_boxes(&Source::of(&plan.scores), EVERY, nms, &mut suppressing)?;
            self.sift(segments, &box_table(nms, 1), suppressing, None, left_out)?;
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
        let (len, dtype) = (plan.scores.count() * plan.labels(), plan.scores.dtype);
        let [scores, classes, free] =
            [layout.scores, layout.classes, layout.end].map(|it| it as usize);
        let (table, head) = (box_table(nms, plan.labels()), head_rows(&plan.scores));
        let detecting = Detecting {
            count: len as u32,
            scores: scores as u32,
            lowest: lowest_key(nms, dtype),
            highest_score: plan.highest_score,
            size: plan.size,
            keying: keying(dtype, BY_SCORE),
            rows: list_params(&plan.rows),
            anchors: list_params(&plan.anchors),
        };
        if plan.is_multi_label {
            self.launch(&NMS.call("list_scores", &SIFTED, &[&table, &head, &detecting]), len, 1)?;
        } else if len > 0 {
            let value = Some(Sink::Packed { start: scores, step: dtype.size() });
            let position = Some((Sink::Packed { start: classes, step: 4 }, 4));
            let wanted = Wanted { order: Order::LARGEST, takes_last: false, value, position };
            self.find_extremes(&plan.scores, wanted, free)?;
        }
        let one_segment = Segments { across: [Axis::UNIT].into(), ..plan.scores.clone() };
        let bests = Source::of(&one_segment).packed(dtype, scores, len, dtype.size());
        let mut suppressing = Suppressing {
            states: (layout.states / 4) as u32,
            classes: if plan.is_multi_label { NOWHERE } else { (classes / 4) as u32 },
            segments_per_picture: Divisor::new(1),
            ..Suppressing::default()
        };
        self.rank_boxes(&bests, plan.candidates, nms, &mut suppressing)?;

        let (held, notes) = (suppressing.held as usize, (layout.notes / 4) as u32);
        let (ProbIou { least, reach }, counters) = (ProbIou::new(nms.iou), counters(plan.counts));
        let is_turned = nms.form == Form::Turned && nms.suppresses();
        let turning = is_turned.then_some(Turning { gaussians: notes, least, reach });
        if let Some(turning) = &turning {
            let call =
                NMS.call("describe_turned", &SIFTED, &[&table, &suppressing, &head, turning]);
            self.launch(&call, held, 8)?;
        }
        let [rows, anchors, kept, left_out] = [0, 1, 2, 3].map(Buffer::Output);
        self.sift(1, &table, suppressing, turning, (left_out, counters))?;

        let buffers =
            [rows, anchors, kept, left_out, Buffer::Scratch, Buffer::Alarm, Buffer::Input(0)];
        let call =
            NMS.call("write_detections", &buffers, &[&table, &suppressing, &counters, &detecting]);
        self.launch(&call, len.max(plan.rows.capacity).max(1), 4)?;
        if nms.form.merges() {
            let parts = 1 + nms.form.extras();
            let owning = Owning { owners: notes, parts: Divisor::new(parts) };
            let call = NMS.call("find_owners", &SIFTED, &[&table, &suppressing, &owning]);
            self.launch(&call, held, nms.most_kept.min(held).max(1))?;
            let buffers = [rows, Buffer::Scratch, Buffer::Input(0)];
            let call = NMS.call(
                "merge_boxes",
                &buffers,
                &[&table, &suppressing, &head, &detecting, &owning],
            );
            self.launch(&call, plan.rows.capacity * parts, held / 4 + 1)?;
        }
        Ok(())
    }

    /// Lists the best `k` boxes of each segment of `scores`, and completes `suppressing`.
    fn rank_boxes(
        &mut self,
        scores: &Source,
        k: usize,
        nms: &Nms,
        suppressing: &mut Suppressing,
    ) -> Result {
        let plan = &scores.segments;
        let start = self.rank(scores, (BY_SCORE, lowest_key(nms, plan.dtype)), k, None)?;
        *suppressing = Suppressing {
            candidates: start as u32 / 4,
            held: k.min(plan.len) as u32,
            class_bits: if nms.is_across_classes { 0 } else { u32::MAX },
            most_kept: nms.most_kept as u32,
            // Turned boxes are struck out beforehand, so that keeping them takes no tests.
            iou: if nms.form == Form::Turned { 1.0 } else { nms.iou.abs() }.to_bits(),
            is_joined: (nms.form == Form::Joined).into(),
            ..*suppressing
        };
        Ok(())
    }

    /// Suppresses the candidates of so many `segments`.
    fn sift(
        &mut self,
        segments: usize,
        table: &BoxTable,
        mut suppressing: Suppressing,
        turning: Option<Turning>,
        (left_out, counters): (Buffer, Counters),
    ) -> Result {
        let (held, group) = (suppressing.held as usize, self.limits.group);
        let most_kept = (suppressing.most_kept as usize).min(held).clamp(1, STRETCH);
        // The first stretch is usually the last too. Launches for the others are made all the same, so they are few.
        let later = (STRETCH..held).step_by(MOST_TESTS / most_kept / STRETCH * STRETCH);
        for (first, end) in once(0).chain(later.clone()).zip(later.chain([held])) {
            (suppressing.first, suppressing.end) = (first as u32, end as u32);
            if let Some(turning) = &turning {
                let call = NMS.call("strike_turned", &[Buffer::Scratch], &[&suppressing, turning]);
                self.launch(&call, end - first, end / 2 + 1)?;
            } else if first > 0 && suppressing.iou != 1f32.to_bits() {
                let items = segments * (held - first);
                let (later, count) = (Divisor::new(held - first), items as u32);
                let call =
                    NMS.call("strike_boxes", &SIFTED, &[table, &suppressing, &later, &count]);
                self.launch(&call, items, most_kept)?;
            }
            let buffers = [Buffer::Scratch, left_out, Buffer::Input(0)];
            let steps = most_kept * (end - first).max(1).div_ceil(2 * group);
            let call = NMS.call("keep_boxes", &buffers, &[table, &suppressing, &counters]);
            self.launch(&call, segments * group, steps)?;
        }
        Ok(())
    }
}
