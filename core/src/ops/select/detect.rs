use super::nms::{self, MOST_BOXES};
use super::results::*;
use crate::ops::folded::extreme;
use crate::ops::prelude::*;
use crate::order::in_order;
use crate::picture::placement::check_side;
use crate::plan::{BoxTable, Detection, LARGEST_SHARE, List, Nms, Reals, Segments};
use crate::plan::{Counted, Positions, Threshold};
use crate::{Quant, cpu};

/// The rows of a head that hold a box.
const BOX_ROWS: usize = 4;

/// A head with more unexplained rows than this, and than it has anchors, is taken to be transposed.
const PLAUSIBLE_ROWS: usize = 128;

/// How far above 1 a model's own rounding may take a score.
const ROUNDING: f32 = 1.0 / 128.0;

/// The settings of a [`Detect`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DetectOptions {
    score: f32,
    iou: f32,
    most: usize,
    candidates: usize,
    classes: Option<usize>,
    size: [usize; 2],
}

impl Default for DetectOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl DetectOptions {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            score: 0.25,
            iou: 0.45,
            most: 300,
            candidates: usize::MAX,
            classes: None,
            size: [1; 2],
        }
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

    /// How many of the best candidates are looked at. By default all are.
    #[must_use]
    pub const fn candidates(self, candidates: usize) -> Self {
        Self { candidates, ..self }
    }

    /// How many rows after the box are scores. By default all are. Any others hold padding, or
    /// keypoints or mask coefficients, which a gather by the anchors fetches.
    #[must_use]
    pub const fn classes(self, classes: usize) -> Self {
        Self { classes: Some(classes), ..self }
    }

    /// The size of the model's input, which makes the rows pixels even if the head's boxes go from 0 to 1, as
    /// those of 8-bit exports do. Such a box has no corner beyond ±2.
    #[must_use]
    pub const fn size(self, width: usize, height: usize) -> Self {
        Self { size: [width, height], ..self }
    }
}

operator! {
    /// Turns the head of a YOLO-style detector into boxes.
    ///
    /// The head has a column for each anchor: centre x, centre y, width, height, and a score for each
    /// class. It is in f32, f16, qu8 or qi8, and scores are compared as they are stored. Each anchor takes
    /// its best class, and is dropped if any of its scores is a NaN. Boxes suppress those of their own class.
    /// A score above 1 is no probability, and fails the run.
    ///
    /// The outputs are:
    /// 1. f32 rows of x1, y1, x2, y2, score and class, by falling score. Ties go to the lower anchor.
    /// 2. Each row's anchor, in i32.
    /// 3. The count of rows in use.
    /// 4. The count of candidates that were not looked at, for lack of room.
    ///
    /// ```
    /// # use clops_core::{DType, Detect, DetectOptions, Operator, TensorInfo};
    /// let head = [[10f32, 11.0], [20.0, 20.0], [8.0, 8.0], [4.0, 4.0], [0.1, 0.2], [0.7, 0.9]];
    /// let detect = Detect::new(&TensorInfo::new(DType::F32, &[6, 2])?, &DetectOptions::new().most(2))?;
    /// let (mut rows, mut anchors, mut scratch) = ([0.0; 12], [0; 2], vec![0; detect.scratch_len()]);
    /// let counts = detect.run(head.as_flattened(), &mut rows, &mut anchors, &mut scratch)?;
    /// assert_eq!((&rows[..6], anchors[0], counts.kept), (&[7.0, 18.0, 15.0, 22.0, 0.9, 1.0][..], 1, 1));
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct Detect(1 => 4) { options: DetectOptions, classes: usize, is_blocked: bool }
}

impl Detect {
    /// The head is `[rows, anchors]`, with or without a leading 1. It may have up to 2^20 anchors.
    pub fn new(head: &TensorInfo, options: &DetectOptions) -> Result<Self> {
        Self::with_form(head, options, false)
    }

    /// The head is in an NPU's blocks: `[blocks, anchors, rows in a block]`, with or without a leading 1, or
    /// RKNN's `[1, blocks, height, width, rows in a block]`. It needs [`DetectOptions::classes`].
    pub fn blocked(head: &TensorInfo, options: &DetectOptions) -> Result<Self> {
        Self::with_form(head, options, true)
    }

    fn with_form(head: &TensorInfo, options: &DetectOptions, is_blocked: bool) -> Result<Self> {
        let DetectOptions { score, iou, most, candidates, classes, size } = *options;
        nms::check_reals(Operand::Head, head)?;
        nms::check_thresholds(Some(score), iou)?;
        size.into_iter().try_for_each(check_side)?;
        let [blocks, anchors, block, ..] = joined(in_blocks(head, is_blocked)?.shape(), &[]);
        let (rows, scale) = (blocks * block, head.quant().map_or(0.0, Quant::scale));
        check::positions(anchors.max(most), MOST_BOXES)?;
        let unexplained = rows.saturating_sub(BOX_ROWS).saturating_sub(classes.unwrap_or(0));
        match classes {
            None if is_blocked => return Err(Error::BlockedClasses),
            _ if anchors > BOX_ROWS && unexplained > anchors.max(PLAUSIBLE_ROWS) => {
                return Err(Error::Transposed { rows, anchors });
            }
            _ if scale > 1.0 => return Err(Error::CoarseScores { scale }),
            _ => {}
        }
        let (reals, count) = (TensorInfo::new(DType::F32, &[])?, count_info()?);
        let options = options.candidates(candidates.min(anchors));
        Self::of(
            [head],
            [&reals, &count, &count, &count],
            options,
            classes.unwrap_or(unexplained),
            is_blocked,
        )
    }

    /// Runs on the CPU, on buffers laid out as configured, with [`Operator::scratch_len`] words lent.
    pub fn run<T: Element>(
        &self,
        head: &[T],
        rows: &mut [f32],
        anchors: &mut [i32],
        scratch: &mut [usize],
    ) -> Result<Counts> {
        let (inputs, rows) =
            ([View::new(&self.inputs[0], head)], ViewMut::new(&self.outputs[0], rows).untyped());
        let anchors = ViewMut::new(&self.outputs[1], anchors).untyped();
        counting(|[a, b]| {
            run::configured::<T, f32, _>(self, &&inputs[..], [rows, anchors, a, b], scratch)
        })
    }

    fn anchors(&self) -> usize {
        in_blocks(&self.inputs[0], self.is_blocked).map_or(0, |head| head.shape()[1])
    }

    fn highest_score(&self) -> f32 {
        1.0 + self.inputs[0].quant().map_or(0.0, |quant| quant.scale() / 2.0).max(ROUNDING)
    }
}

/// The view of any head as `[blocks, anchors, rows in a block]`.
fn in_blocks(head: &TensorInfo, is_blocked: bool) -> Result<TensorInfo> {
    let (batch, shape) = match (is_blocked, head.shape()) {
        (false, &[rows, anchors]) => (1, [rows, anchors, 1]),
        (false, &[batch, rows, anchors]) => (batch, [rows, anchors, 1]),
        (true, &[blocks, anchors, block]) => (1, [blocks, anchors, block]),
        (true, &[batch, blocks, anchors, block]) => (batch, [blocks, anchors, block]),
        (true, &[batch, blocks, height, width, block]) => (batch, [blocks, height * width, block]),
        _ => {
            let expected = 2 + usize::from(is_blocked);
            return Err(Error::Rank { operand: Operand::Head, expected, found: head.rank() });
        }
    };
    check::shape(Operand::Head, &[batch], &[1])?;
    head.reshape(&shape)
}

impl Rule for Detect {
    fn operand(&self, _: usize) -> Operand {
        Operand::Head
    }

    fn shape(&self, inputs: &dyn Infos, output: usize) -> Result<Shape> {
        let head = in_blocks(inputs.info(0), self.is_blocked)?;
        let (rows, classes) = (head.shape()[0] * head.shape()[2], self.classes);
        if classes == 0 || rows.saturating_sub(BOX_ROWS) < classes {
            return Err(Error::Classes { rows, classes });
        }
        // An f32 holds every class exactly.
        check::positions(classes, 1 << f32::MANTISSA_DIGITS)?;
        per_axis(&[self.options.most, 6][..2usize.saturating_sub(output)])
    }

    fn counted(&self) -> Option<Counted> {
        (self.outputs[2].rank() == 0).then_some(Counted { count: 2, axis: 0 })
    }

    fn threshold(&self) -> Option<Threshold> {
        let head = Some(&self.inputs[0]).filter(|_| !self.is_blocked)?;
        Some(Threshold {
            axes: [head.rank() - 1; 2],
            input: 0,
            scores: Some((head.rank() - 2, BOX_ROWS..BOX_ROWS + self.classes)),
            least: *nms::passing(head, Some(self.options.score)).start(),
            positions: Some(Positions::Elements(1)),
        })
    }

    fn scratch_words(&self) -> usize {
        cpu::nms_scratch_len(self.options.candidates, self.anchors(), self.options.most)
    }

    fn scan_words(&self, scans: usize) -> usize {
        cpu::ranking_scan_len(scans, [1, self.anchors(), self.options.candidates])
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (head, rows) = (&in_blocks(run.input(0), self.is_blocked)?, List::of(run.outputs[0]));
        let columns = Segments::new(0, head, &[0, 2], &[]);
        let boxes = BoxTable {
            reals: Reals::of(head),
            offsets: [0, 1, 2, 3].map(|row| columns.locate(columns.src[0], row)),
            stride: columns.beside().src[0],
            batch_stride: 0,
            is_centred: true,
        };
        let passing = nms::passing(head, Some(self.options.score));
        executor.detect(&Detection {
            scores: Segments { skipped: BOX_ROWS, len: self.classes, ..columns },
            candidates: self.options.candidates,
            highest_score: self.highest_score(),
            size: self.options.size.map(|side| side as f32),
            nms: Nms { boxes, passing, iou: self.options.iou, most_kept: rows.capacity },
            rows,
            anchors: List::of(run.outputs[1]),
            counts: count_offsets(run),
        })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
        let (info, most) = (in_blocks(inputs[0].info, self.is_blocked)?, outputs[1].info.len());
        let (head, [_, anchors, block, ..]) =
            (View::from_bytes(&info, inputs[0].bytes), joined(info.shape(), &[]));
        let at = |row: usize, anchor| [row / block, anchor, row % block];
        let class_of = |anchor| {
            let score = |class| head.value_at(&at(BOX_ROWS + class, anchor));
            extreme(0..self.classes, score, false).unwrap_or(0)
        };
        let best_of = |anchor| at(BOX_ROWS + class_of(anchor), anchor);
        let box_of = |anchor| nms::corners([0, 1, 2, 3].map(|row| head.real_at(&at(row, anchor))));
        let score = |anchor| {
            let best = best_of(anchor);
            (head.real_at(&best) > self.options.score).then(|| head.value_at(&best))
        };
        outputs[0].set_each(|_, element| element.fill(0));
        outputs[1].mark_unused();
        let (mut count, mut left_out) = (0, (0..anchors).filter_map(score).count());
        for anchor in in_order(anchors, score, |a, b| b.compare(a)).take(self.options.candidates) {
            if count == most {
                break;
            }
            left_out -= 1;
            let (corners, class) = (box_of(anchor), class_of(anchor));
            let mut kept = (0..count).map(|row| outputs[1].index(&[row]));
            if kept.any(|kept| {
                nms::overlap_too_much(box_of(kept), corners, self.options.iou)
                    && class_of(kept) == class
            }) {
                continue;
            }
            let score = head.real_at(&best_of(anchor));
            if score > self.highest_score() {
                return Err(Error::NotAProbability { score });
            }
            let is_share = corners.iter().all(|corner| corner.abs() <= LARGEST_SHARE);
            let side =
                |axis: usize| if is_share { self.options.size[axis % 2] as f32 } else { 1.0 };
            let row = (0..4).map(|axis| corners[axis] * side(axis)).chain([score, class as f32]);
            for (column, real) in row.enumerate() {
                outputs[0].put(&[count, column], Value::Float(real.into()));
            }
            outputs[1].put_index(&[count], anchor);
            count += 1;
        }
        put_counts(outputs, count, left_out);
        Ok(0)
    }
}
