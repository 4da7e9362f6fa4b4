use super::results::{count_info, index_list};
use super::sieve::{self, MOST_BOXES};
use crate::axis::AxisSet;
use crate::error::{Operand, Result};
use crate::order::in_order;
use crate::plan::{BoxTable, Fibers, Infos, List, Reals, Selecting, Sieve, Suppression};
use crate::plan::{advance, byte_offset, byte_stride};
use crate::reference::{Cells, for_each_position, joined};
use crate::selector::{Descriptors, SelectorRule, run_configured};
use crate::{DType, Element, Selector, TensorInfo, View, ViewMut, check, cpu};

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

/// Goes through the boxes of each class by falling score, and keeps those that overlap no kept one
/// too much (ONNX's NonMaxSuppression).
///
/// The inputs are boxes `[batch, n, 4]` and scores `[batch, classes, n]`, each in f32, f16, qu8 or
/// qi8. The outputs are rows of picture, class and box, and their count. There is room for all that
/// can be kept. Ties go to the lower box, and a box with a NaN overlaps nothing.
///
/// ```
/// # use clops_core::{DType, NonMaxSuppression, Selector, SuppressionOptions, TensorInfo};
/// let (boxes, scores) = (TensorInfo::new(DType::F32, &[1, 2, 4])?, TensorInfo::new(DType::F32, &[1, 1, 2])?);
/// let suppress = NonMaxSuppression::new(&boxes, &scores, &SuppressionOptions::new(1, 0.5))?;
/// let (mut selected, mut scratch) = ([0i64; 3], vec![0; suppress.scratch_len()]);
/// let corners = [0f32, 0.0, 4.0, 4.0, 0.0, 0.0, 4.0, 5.0];
/// let count = suppress.run(&corners, &[0.6, 0.9], &mut selected, &mut scratch)?;
/// assert_eq!((selected, count), ([0, 0, 1], 1));
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NonMaxSuppression {
    inputs: [TensorInfo; 2],
    outputs: Descriptors,
    options: SuppressionOptions,
}

impl NonMaxSuppression {
    /// A picture may have up to 2^20 boxes.
    pub fn new(
        boxes: &TensorInfo,
        scores: &TensorInfo,
        options: &SuppressionOptions,
    ) -> Result<Self> {
        for (operand, info) in [(Operand::Boxes, boxes), (Operand::Scores, scores)] {
            sieve::check_reals(operand, info)?;
            check::rank(operand, info.rank(), 3)?;
        }
        sieve::check_thresholds(options.score, options.iou)?;
        let ([batch, classes, len, ..], options) = (joined(scores.shape(), &[]), *options);
        check::positions(len, MOST_BOXES)?;
        let capacity = batch * classes * options.most_per_class.min(len);
        let outputs = [index_list(options.index_type, &[capacity, 3])?, count_info()?].into();
        let op = Self { inputs: [boxes.clone(), scores.clone()], outputs, options };
        op.infer(&op.inputs())?;
        Ok(op)
    }

    /// Runs on the CPU, on buffers laid out as configured, with [`Selector::scratch_len`] words lent.
    /// Returns how many rows are in use.
    pub fn run<T: Element, I: Element>(
        &self,
        boxes: &[T],
        scores: &[T],
        selected: &mut [I],
        scratch: &mut [usize],
    ) -> Result<usize> {
        let inputs = [View::new(&self.inputs[0], boxes), View::new(&self.inputs[1], scores)];
        let results = [ViewMut::new(&self.outputs[0], selected).untyped()];
        Ok(run_configured::<T, _>(self, &inputs, results, scratch)?.kept)
    }
}

impl Selector for NonMaxSuppression {
    fn scratch_len(&self) -> usize {
        let len = self.inputs[1].shape()[2];
        cpu::sieve_scratch_len(len, len, self.options.most_per_class)
    }
}

impl SelectorRule for NonMaxSuppression {
    descriptors!();

    fn operand(&self, input: usize) -> Operand {
        if input == 0 { Operand::Boxes } else { Operand::Scores }
    }

    fn infer(&self, inputs: &dyn Infos) -> Result<Descriptors> {
        let scores = inputs.info(1).shape();
        check::shape(Operand::Boxes, inputs.info(0).shape(), &[scores[0], scores[2], 4])?;
        Ok(self.outputs.clone())
    }

    fn lower<E: Selecting>(
        &self,
        inputs: &dyn Infos,
        outputs: &dyn Infos,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let (boxes, scores) = (inputs.info(0), inputs.info(1));
        let SuppressionOptions { most_per_class, iou, score, is_centred, .. } = self.options;
        let boxes = BoxTable {
            reals: Reals::of(boxes),
            offsets: [0, 1, 2, 3].map(|it| advance(byte_offset(boxes), it, byte_stride(boxes, 2))),
            stride: byte_stride(boxes, 1),
            batch_stride: byte_stride(boxes, 0),
            is_centred,
        };
        let most_kept = most_per_class.min(scores.shape()[2]);
        executor.suppress(&Suppression {
            scores: Fibers::new(1, scores, AxisSet::of(&[2]), &[]),
            classes: scores.shape()[1],
            sieve: Sieve { boxes, passing: sieve::passing(scores, score), iou, most_kept },
            selected: List::of(outputs.info(0)),
            count: byte_offset(outputs.info(1)),
        })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [Cells]) -> Result {
        let (boxes, scores, options, mut count) = (inputs[0], inputs[1], &self.options, 0);
        outputs[0].mark_unused();
        let shape = scores.info.shape();
        for_each_position(&[shape[0], shape[1], shape[2].min(1)], |[batch, class, ..]| {
            let corners = |number: usize| {
                let given =
                    [0, 1, 2, 3].map(|it| boxes.real_at(&joined(&[batch, number, it], &[])));
                if options.is_centred { sieve::corners(given) } else { sieve::ordered(given) }
            };
            let score = |number| {
                let at = joined(&[batch, class, number], &[]);
                sieve::is_above(scores.real_at(&at), options.score).then(|| scores.value_at(&at))
            };
            let first = count;
            for number in in_order(shape[2], score, |a, b| b.compare(a)) {
                if count - first == options.most_per_class {
                    break;
                }
                let mut kept = (first..count).map(|row| corners(outputs[0].index(&[row, 2])));
                if !kept.any(|kept| sieve::overlap_too_much(kept, corners(number), options.iou)) {
                    for (column, index) in [batch, class, number].into_iter().enumerate() {
                        outputs[0].put_index(&[count, column], index);
                    }
                    count += 1;
                }
            }
        });
        outputs[1].put_index(&[], count);
        Ok(())
    }
}
