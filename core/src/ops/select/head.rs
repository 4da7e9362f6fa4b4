//! The reference of a detection, for one picture.

use super::detect_options::DetectOptions;
use super::nms;
use super::results::put_counts;
use crate::ops::folded::extreme;
use crate::ops::prelude::*;
use crate::order::in_order;
use crate::plan::{Form, LARGEST_SHARE, ProbIou};
use crate::probiou::Gaussian;

/// The rows of a head that hold a box.
pub(super) const BOX_ROWS: usize = 4;

/// The columns of a row after its corners.
const SCORE: usize = 4;
const CLASS: usize = 5;
const EXTRAS: usize = 6;

/// An anchor and a class.
type Label = (usize, usize);

pub(super) struct Head<'a> {
    /// Pictures, blocks, anchors, and rows in a block.
    pub view: View<'a>,
    pub picture: usize,
    pub classes: usize,
    pub options: &'a DetectOptions,
}

impl Head<'_> {
    fn at(&self, row: usize, anchor: usize) -> [usize; 4] {
        let block = self.view.info.shape()[3];
        [self.picture, row / block, anchor, row % block]
    }

    fn real(&self, row: usize, anchor: usize) -> f32 {
        self.view.real_at(&self.at(row, anchor))
    }

    fn stored_score(&self, (anchor, class): Label) -> Value {
        self.view.value_at(&self.at(BOX_ROWS + class, anchor))
    }

    fn score(&self, (anchor, class): Label) -> f32 {
        self.real(BOX_ROWS + class, anchor)
    }

    fn corners(&self, anchor: usize) -> [f32; 4] {
        let given = [0, 1, 2, 3].map(|row| self.real(row, anchor));
        if self.options.has_corners { given } else { nms::corners(given) }
    }

    /// What a column of a label's own row holds.
    fn column(&self, label @ (anchor, class): Label, column: usize) -> f32 {
        match column {
            SCORE => self.score(label),
            CLASS => class as f32,
            EXTRAS.. => self.real(BOX_ROWS + self.classes + column - EXTRAS, anchor),
            _ => self.corners(anchor)[column],
        }
    }

    /// Labels are numbered in the order that settles ties.
    fn label(&self, number: usize) -> Label {
        if self.options.is_multi_label {
            return (number / self.classes, number % self.classes);
        }
        let score = |class| self.stored_score((number, class));
        (number, extreme(0..self.classes, score, false).unwrap_or(0))
    }

    fn suppresses(&self, better: Label, worse: Label) -> bool {
        let DetectOptions { iou, form, is_across_classes, .. } = *self.options;
        let turned = |(anchor, _): Label| {
            Gaussian::new(self.corners(anchor), self.real(BOX_ROWS + self.classes, anchor))
        };
        (is_across_classes || better.1 == worse.1)
            && match form {
                Form::Turned => ProbIou::new(iou).is_passed(&turned(better), &turned(worse)),
                Form::Joined => {
                    nms::over_smaller(self.corners(better.0), self.corners(worse.0)) > iou
                }
                _ => nms::iou(self.corners(better.0), self.corners(worse.0)) > iou,
            }
    }

    /// A mean is a running one, to which a score of 0 or less adds nothing. Its row's score is the weight so far.
    fn merge(&self, label: Label, rows: &mut ViewMut, row: usize) {
        let score = self.score(label);
        let weight = rows.get(&[row, SCORE]) as f32 + score;
        for column in (0..rows.info.shape()[1]).filter(|&it| it != CLASS) {
            let (old, new) = (rows.get(&[row, column]) as f32, self.column(label, column));
            let merged = match (self.options.form, column) {
                (Form::Weighted(_), SCORE) if score > 0.0 => weight,
                (Form::Weighted(_), _) if score > 0.0 => old + (new - old) * (score / weight),
                (Form::Joined, 0 | 1) if new < old => new,
                (Form::Joined, 2 | 3) if new > old => new,
                _ => old,
            };
            rows.put(&[row, column], Value::Float(merged.into()));
        }
    }

    /// Returns the highest score that it kept, or 0.
    pub fn detect(&self, candidates: usize, outputs: &mut [ViewMut]) -> f32 {
        let DetectOptions { form, size, is_multi_label, .. } = *self.options;
        let labels = self.view.info.shape()[2] * if is_multi_label { self.classes } else { 1 };
        let score = |number| {
            let label = self.label(number);
            (self.score(label) > self.options.score).then(|| self.stored_score(label))
        };
        let kept = |outputs: &mut [ViewMut], row| {
            (outputs[1].index(&[row]), outputs[0].index(&[row, CLASS]))
        };
        outputs[0].set_each(|_, element| element.fill(0));
        outputs[1].mark_unused();
        let (mut count, mut left_out) = (0, (0..labels).filter_map(score).count());
        for number in in_order(labels, score, |a, b| b.compare(a)).take(candidates) {
            let (label, is_full) = (self.label(number), count == outputs[1].info.len());
            if is_full && !form.merges() {
                break;
            }
            left_out -= usize::from(!is_full);
            let falls_to = |other: usize| {
                let rival = self.label(other);
                let order = self.stored_score(rival).compare(self.stored_score(label));
                order.then(number.cmp(&other)).is_gt()
                    && self.score(rival) > self.options.score
                    && self.suppresses(rival, label)
            };
            if form == Form::Turned && (0..labels).any(falls_to) {
                continue;
            }
            match (0..count).find(|&row| self.suppresses(kept(outputs, row), label)) {
                Some(row) => self.merge(label, &mut outputs[0], row),
                None if is_full => {}
                None => {
                    for column in 0..EXTRAS + form.extras() {
                        outputs[0]
                            .put(&[count, column], Value::Float(self.column(label, column).into()));
                    }
                    outputs[1].put_index(&[count], label.0);
                    count += 1;
                }
            }
        }
        let mut highest = 0f32;
        for row in 0..count {
            let corners = [0, 1, 2, 3].map(|side| outputs[0].get(&[row, side]) as f32);
            let is_share = corners.iter().all(|corner| corner.abs() <= LARGEST_SHARE);
            let scaled =
                |side: usize| corners[side] * if is_share { size[side % 2] as f32 } else { 1.0 };
            let score = self.score(kept(outputs, row));
            for (column, real) in (0..4).map(scaled).chain([score]).enumerate() {
                outputs[0].put(&[row, column], Value::Float(real.into()));
            }
            highest = highest.max(score);
        }
        put_counts(outputs, count, left_out);
        highest
    }
}
