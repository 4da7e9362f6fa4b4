use super::nms::{self, MOST_BOXES};
use super::results::*;
use crate::cpu;
use crate::ops::prelude::*;
use crate::order::in_order;
use crate::plan::{
    BoxLayout, BoxTable, Counted, Form, List, Nms, Positions, Reals, Segments, Suppression,
    Threshold, advance, byte_offset, byte_stride,
};

/// The settings of a [`NonMaxSuppression`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SuppressionOptions {
    most_per_class: usize,
    iou: f32,
    score: Option<f32>,
    is_centred: bool,
    index_type: DType,
}

impl SuppressionOptions {
    /// Keeps up to `most_per_class` boxes of each class in each picture. A box goes if its intersection
    /// over its union with a kept one is above `iou`, which is from 0 to 1.
    pub const fn new(most_per_class: usize, iou: f32) -> Self {
        Self { most_per_class, iou, score: None, is_centred: false, index_type: DType::I64 }
    }

    /// Only scores above this take part. By default all do, but for NaNs.
    #[must_use]
    pub const fn score(self, threshold: f32) -> Self {
        Self { score: Some(threshold), ..self }
    }

    /// A box is a centre and a size, and overlaps nothing if that is negative. By default it is two opposite corners, in either order.
    #[must_use]
    pub const fn centred(self) -> Self {
        Self { is_centred: true, ..self }
    }

    /// i32, or by default i64.
    #[must_use]
    pub const fn index_type(self, index_type: DType) -> Self {
        Self { index_type, ..self }
    }
}

operator! {
    /// Goes through the boxes of each class by falling score, and keeps those that overlap no kept one
    /// too much (ONNX's NonMaxSuppression).
    ///
    /// The inputs are boxes `[batch, n, 4]` and scores `[batch, classes, n]`, each in f32, f16, qu8 or
    /// qi8. The outputs are rows of picture, class and box, and their count. There is room for all that
    /// can be kept. Ties go to the lower box, and a box with a NaN overlaps nothing.
    ///
    /// ```
    /// # use clops_core::{DType, NonMaxSuppression, Operator, SuppressionOptions, TensorInfo};
    /// let (boxes, scores) = (TensorInfo::new(DType::F32, &[1, 2, 4])?, TensorInfo::new(DType::F32, &[1, 1, 2])?);
    /// let suppress = NonMaxSuppression::new(&boxes, &scores, &SuppressionOptions::new(1, 0.5))?;
    /// let (mut selected, mut scratch) = ([0i64; 3], vec![0; suppress.scratch_len()]);
    /// let corners = [0f32, 0.0, 4.0, 4.0, 0.0, 0.0, 4.0, 5.0];
    /// let count = suppress.run(&corners, &[0.6, 0.9], &mut selected, &mut scratch)?;
    /// assert_eq!((selected, count), ([0, 0, 1], 1));
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct NonMaxSuppression(2 => 2) { options: SuppressionOptions, leaves_room: bool }
}

impl NonMaxSuppression {
    /// A picture may have up to 2^20 boxes.
    pub fn new(
        boxes: &TensorInfo,
        scores: &TensorInfo,
        options: &SuppressionOptions,
    ) -> Result<Self> {
        for (operand, info) in [(Operand::Boxes, boxes), (Operand::Scores, scores)] {
            nms::check_reals(operand, info)?;
            check::rank(operand, info.rank(), 3)?;
        }
        nms::check_thresholds(options.score, options.iou)?;
        check::positions(scores.shape()[2], MOST_BOXES)?;
        Self::of(
            [boxes, scores],
            [&index_info(options.index_type)?, &count_info()?],
            *options,
            false,
        )
    }

    /// Runs on the CPU, on buffers laid out as configured, with [`Operator::scratch_len`] words lent.
    /// Returns how many rows are in use.
    pub fn run<T: Element, I: Element>(
        &self,
        boxes: &[T],
        scores: &[T],
        selected: &mut [I],
        scratch: &mut [usize],
    ) -> Result<usize> {
        let inputs = [View::new(&self.inputs[0], boxes), View::new(&self.inputs[1], scores)];
        let selected = ViewMut::new(self.output(), selected).untyped();
        Ok(counting(|[count, _]| {
            run::configured::<T, I, _>(self, &&inputs[..], [selected, count], scratch)
        })?
        .kept)
    }
}

impl Rule for NonMaxSuppression {
    fn operand(&self, input: usize) -> Operand {
        if input == 0 { Operand::Boxes } else { Operand::Scores }
    }

    fn shape(&self, inputs: &dyn Infos, output: usize) -> Result<Shape> {
        let (scores, configured) = (inputs.info(1).shape(), self.inputs[1].shape());
        check::shape(Operand::Boxes, inputs.info(0).shape(), &[scores[0], scores[2], 4])?;
        let capacity =
            configured[0] * configured[1] * self.options.most_per_class.min(configured[2]);
        result_or_count(output, &[capacity, 3])
    }

    fn counted(&self) -> Option<Counted> {
        Some(Counted { count: 1, axis: 0 })
    }

    fn leave_room(&mut self) {
        self.leaves_room = true;
    }

    fn threshold(&self) -> Option<Threshold> {
        let least = *nms::passing(&self.inputs[1], Some(self.options.score?)).start();
        let positions = Some(Positions::LastColumn(0));
        Some(Threshold { axes: [1, 2], input: 1, scores: None, least, positions })
    }

    fn scratch_words(&self) -> usize {
        let len = self.inputs[1].shape()[2];
        cpu::nms_scratch_len(Form::Plain, len, len, self.options.most_per_class)
    }

    fn scan_words(&self, scans: usize) -> usize {
        let [batch, classes, len, ..] = joined(self.inputs[1].shape(), &[]);
        cpu::ranking_scan_len(scans, [batch * classes, len, len])
    }

    fn weight(&self, run: Run) -> usize {
        bytes_of(run.input(1))
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (boxes, scores) = (run.input(0), run.input(1));
        let SuppressionOptions { most_per_class, iou, score, is_centred, .. } = self.options;
        let boxes = BoxTable {
            reals: Reals::of(boxes),
            offsets: [0, 1, 2, 3].map(|it| advance(byte_offset(boxes), it, byte_stride(boxes, 2))),
            stride: byte_stride(boxes, 1),
            batch_stride: byte_stride(boxes, 0),
            layout: if is_centred { BoxLayout::Centred } else { BoxLayout::AnyCorners },
        };
        let most_kept = most_per_class.min(scores.shape()[2]);
        executor.suppress(&Suppression {
            scores: Segments::new(1, scores, &[2], &[]),
            classes: scores.shape()[1],
            nms: Nms {
                boxes,
                passing: nms::passing(scores, score),
                iou,
                most_kept,
                form: Form::Plain,
                is_across_classes: false,
            },
            selected: List::of(run.outputs[0]),
            count: byte_offset(run.outputs[1]),
            leaves_room: self.leaves_room,
        })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
        let (boxes, scores, options, mut count) = (inputs[0], inputs[1], &self.options, 0);
        outputs[0].mark_unused();
        let shape = scores.info.shape();
        for_each_position(&[shape[0], shape[1], shape[2].min(1)], |[batch, class, ..]| {
            let corners = |number: usize| {
                let given = [0, 1, 2, 3].map(|it| boxes.real_at(&[batch, number, it]));
                if options.is_centred { nms::corners(given) } else { nms::ordered(given) }
            };
            let score = |number| {
                let at = [batch, class, number];
                nms::is_above(scores.real_at(&at), options.score).then(|| scores.value_at(&at))
            };
            let first = count;
            for number in in_order(shape[2], score, |a, b| b.compare(a)) {
                if count - first == options.most_per_class {
                    break;
                }
                let mut kept = (first..count).map(|row| corners(outputs[0].index(&[row, 2])));
                if !kept.any(|kept| nms::iou(kept, corners(number)) > options.iou) {
                    for (column, index) in [batch, class, number].into_iter().enumerate() {
                        outputs[0].put_index(&[count, column], index);
                    }
                    count += 1;
                }
            }
        });
        outputs[1].put_index(&[], count);
        Ok(0)
    }
}
