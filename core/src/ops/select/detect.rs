use super::results::{count_info, count_offsets, index_list, put_counts};
use super::sieve::{self, MOST_BOXES};
use crate::axis::AxisSet;
use crate::conversion::Value;
use crate::error::{Error, Operand, Result};
use crate::ops::folded::extreme;
use crate::order::in_order;
use crate::plan::{BoxTable, Detection, Fibers, Infos, List, Reals, Selecting, Sieve};
use crate::reference::{Cells, Position, joined};
use crate::selector::{Descriptors, SelectorRule, run_configured};
use crate::{Counts, DType, Element, Selector, TensorInfo, View, ViewMut, check, cpu};

/// The rows of a head that hold a box.
const BOX_ROWS: usize = 4;

/// The settings of a [`Detect`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DetectOptions {
    score: f32,
    iou: f32,
    most: usize,
    candidates: Option<usize>,
    classes: Option<usize>,
}

impl Default for DetectOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl DetectOptions {
    /// The defaults.
    pub const fn new() -> Self {
        Self { score: 0.25, iou: 0.45, most: 300, candidates: None, classes: None }
    }

    /// An anchor is a candidate if its best score is above this, by default 0.25.
    #[must_use]
    pub const fn score(self, score: f32) -> Self {
        Self { score, ..self }
    }

    /// A candidate goes if its intersection over its union with a kept box of its class is above
    /// this. It is from 0 to 1, and by default 0.45.
    #[must_use]
    pub const fn iou(self, iou: f32) -> Self {
        Self { iou, ..self }
    }

    /// How many rows the output has, by default 300.
    #[must_use]
    pub const fn most(self, most: usize) -> Self {
        Self { most, ..self }
    }

    /// How many of the best candidates are looked at. By default that is 1,024, or the number of rows
    /// if that is more.
    #[must_use]
    pub const fn candidates(self, candidates: usize) -> Self {
        Self { candidates: Some(candidates), ..self }
    }

    /// How many rows after the box are scores. By default all are. Any others hold padding, or
    /// keypoints or mask coefficients, which a gather by the anchors fetches.
    #[must_use]
    pub const fn classes(self, classes: usize) -> Self {
        Self { classes: Some(classes), ..self }
    }
}

/// Turns the head of a YOLO-style detector into boxes.
///
/// The head has a column for each anchor: centre x, centre y, width, height, and a score for each
/// class. It is in f32, f16, qu8 or qi8, and scores are compared as they are stored. Each anchor takes
/// its best class, and is dropped if any of its scores is a NaN. Boxes suppress those of their own class.
///
/// The outputs are:
/// 1. f32 rows of x1, y1, x2, y2, score and class, by falling score. Ties go to the lower anchor.
/// 2. Each row's anchor, in i32.
/// 3. The count of rows in use.
/// 4. The count of candidates that were not looked at, for lack of room.
///
/// ```
/// # use clops_core::{DType, Detect, DetectOptions, Selector, TensorInfo};
/// let head = [[10f32, 11.0], [20.0, 20.0], [8.0, 8.0], [4.0, 4.0], [0.1, 0.2], [0.7, 0.9]];
/// let detect = Detect::new(&TensorInfo::new(DType::F32, &[6, 2])?, &DetectOptions::new().most(2))?;
/// let (mut rows, mut anchors, mut scratch) = ([0.0; 12], [0; 2], vec![0; detect.scratch_len()]);
/// let counts = detect.run(head.as_flattened(), &mut rows, &mut anchors, &mut scratch)?;
/// assert_eq!((&rows[..6], anchors[0], counts.kept), (&[7.0, 18.0, 15.0, 22.0, 0.9, 1.0][..], 1, 1));
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Detect {
    inputs: [TensorInfo; 1],
    outputs: Descriptors,
    score: f32,
    iou: f32,
    candidates: usize,
    classes: usize,
    /// The axis before it holds rows, and so does any after it.
    anchor_axis: usize,
}

impl Detect {
    /// The head is `[rows, anchors]`, with or without a leading 1. It may have up to 2^20 anchors.
    pub fn new(head: &TensorInfo, options: &DetectOptions) -> Result<Self> {
        Self::with_rank(head, options, 2)
    }

    /// The head is in an NPU's blocks: `[blocks, anchors, rows in a block]`, with or without a leading 1.
    /// Set [`DetectOptions::classes`] if the last block is padded.
    pub fn blocked(head: &TensorInfo, options: &DetectOptions) -> Result<Self> {
        Self::with_rank(head, options, 3)
    }

    fn with_rank(head: &TensorInfo, options: &DetectOptions, rank: usize) -> Result<Self> {
        let DetectOptions { score, iou, most, candidates, classes } = *options;
        sieve::check_reals(Operand::Head, head)?;
        sieve::check_thresholds(Some(score), iou)?;
        let leading = usize::from(head.rank() == rank + 1);
        check::rank(Operand::Head, head.rank(), rank + leading)?;
        check::positions(head.shape()[leading + 1].max(most), MOST_BOXES)?;
        let (rows, anchors) =
            (TensorInfo::new(DType::F32, &[most, 6])?, index_list(DType::I32, &[most])?);
        let mut op = Self {
            inputs: [head.clone()],
            outputs: [rows, anchors, count_info()?, count_info()?].into(),
            score,
            iou,
            candidates: candidates.unwrap_or(most.max(1024)).min(MOST_BOXES),
            classes: 0,
            anchor_axis: leading + 1,
        };
        op.classes = classes.unwrap_or(op.rows(head).saturating_sub(BOX_ROWS));
        op.infer(&op.inputs())?;
        Ok(op)
    }

    /// Runs on the CPU, on buffers laid out as configured, with [`Selector::scratch_len`] words lent.
    pub fn run<T: Element>(
        &self,
        head: &[T],
        rows: &mut [f32],
        anchors: &mut [i32],
        scratch: &mut [usize],
    ) -> Result<Counts> {
        let results = [
            ViewMut::new(&self.outputs[0], rows).untyped(),
            ViewMut::new(&self.outputs[1], anchors).untyped(),
        ];
        run_configured::<T, _>(self, &[View::new(&self.inputs[0], head)], results, scratch)
    }

    fn block(&self, head: &TensorInfo) -> usize {
        head.shape().get(self.anchor_axis + 1).copied().unwrap_or(1)
    }

    fn rows(&self, head: &TensorInfo) -> usize {
        head.shape()[self.anchor_axis - 1] * self.block(head)
    }

    /// For the reference.
    fn position(&self, head: &TensorInfo, row: usize, anchor: usize) -> Position {
        let block = self.block(head);
        joined(&[0][..self.anchor_axis - 1], &[row / block, anchor, row % block])
    }
}

impl Selector for Detect {
    fn scratch_len(&self) -> usize {
        let anchors = self.inputs[0].shape()[self.anchor_axis];
        cpu::sieve_scratch_len(self.candidates, anchors, self.outputs[1].len())
    }
}

impl SelectorRule for Detect {
    descriptors!();

    fn operand(&self, _: usize) -> Operand {
        Operand::Head
    }

    fn infer(&self, inputs: &dyn Infos) -> Result<Descriptors> {
        let (head, leading) = (inputs.info(0), self.anchor_axis - 1);
        check::shape(Operand::Head, &head.shape()[..leading], &[1][..leading])?;
        let (rows, classes) = (self.rows(head), self.classes);
        if classes == 0 || rows.saturating_sub(BOX_ROWS) < classes {
            return Err(Error::Classes { rows, classes });
        }
        // An f32 holds every class exactly.
        check::positions(classes, 1 << f32::MANTISSA_DIGITS)?;
        Ok(self.outputs.clone())
    }

    fn lower<E: Selecting>(
        &self,
        inputs: &dyn Infos,
        outputs: &dyn Infos,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let (head, rows) = (inputs.info(0), List::of(outputs.info(0)));
        let row_axes = AxisSet::all(head.rank()).without(self.anchor_axis);
        let columns = Fibers::new(0, head, row_axes, &[]);
        let boxes = BoxTable {
            reals: Reals::of(head),
            offsets: [0, 1, 2, 3].map(|row| columns.locate(columns.src[0], row)),
            stride: columns.beside().src[0],
            batch_stride: 0,
            is_centred: true,
        };
        let passing = sieve::passing(head, Some(self.score));
        executor.detect(&Detection {
            scores: Fibers { skipped: BOX_ROWS, len: self.classes, ..columns },
            candidates: self.candidates,
            sieve: Sieve { boxes, passing, iou: self.iou, most_kept: rows.capacity },
            rows,
            anchors: List::of(outputs.info(1)),
            counts: count_offsets(outputs),
        })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [Cells]) {
        let (head, most) = (inputs[0], outputs[1].info.len());
        let (at, anchors) = (
            |row, anchor| self.position(head.info, row, anchor),
            head.info.shape()[self.anchor_axis],
        );
        let class_of = |anchor| {
            let score = |class| head.value_at(&at(BOX_ROWS + class, anchor));
            extreme(0..self.classes, score, false).unwrap_or(0)
        };
        let best_of = |anchor| at(BOX_ROWS + class_of(anchor), anchor);
        let box_of =
            |anchor| sieve::corners([0, 1, 2, 3].map(|row| head.real_at(&at(row, anchor))));
        let score = |anchor| {
            let best = best_of(anchor);
            (head.real_at(&best) > self.score).then(|| head.value_at(&best))
        };
        outputs[0].set_each(|_, cell| cell.fill(0));
        outputs[1].mark_unused();
        let (mut count, mut left_out) = (0, (0..anchors).filter_map(score).count());
        for anchor in in_order(anchors, score, |a, b| b.compare(a)).take(self.candidates) {
            if count == most {
                break;
            }
            left_out -= 1;
            let (corners, class) = (box_of(anchor), class_of(anchor));
            let mut kept = (0..count).map(|row| outputs[1].index(&[row]));
            if kept.any(|kept| {
                sieve::overlap_too_much(box_of(kept), corners, self.iou) && class_of(kept) == class
            }) {
                continue;
            }
            let row = corners.into_iter().chain([head.real_at(&best_of(anchor)), class as f32]);
            for (column, real) in row.enumerate() {
                outputs[0].put(&[count, column], Value::Float(real.into()));
            }
            outputs[1].put_index(&[count], anchor);
            count += 1;
        }
        put_counts(outputs, count, left_out);
    }
}
