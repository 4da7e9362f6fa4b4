use super::detect_options::DetectOptions;
use super::head::{BOX_ROWS, Head};
use super::nms::{self, MOST_BOXES};
use super::results::*;
use crate::ops::prelude::*;
use crate::picture::placement::check_side;
use crate::plan::{
    BoxLayout, BoxTable, Counted, Detection, List, Nms, Positions, Reals, Segments, Threshold,
    advance, byte_stride,
};
use crate::{Quant, cpu};
use core::ops::RangeInclusive;

/// How many labels are looked at by default, as in Ultralytics.
const USUAL_LABELS: usize = 30_000;

/// The most scores in a picture, if each may be a candidate.
const MOST_LABELS: usize = 1 << 30;

/// A head with more unexplained rows than this, and than it has anchors, is taken to be transposed.
const PLAUSIBLE_ROWS: usize = 128;

/// How far above 1 a model's own rounding may take a score.
const ROUNDING: f32 = 1.0 / 128.0;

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
    /// 4. The count of candidates that were not looked at, for lack of room. They may still have been merged.
    ///
    /// With a batch other than 1, each output has a first axis for the pictures.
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
    pub struct Detect(1 => 4) {
        options: DetectOptions, classes: usize, candidates: usize, passing: RangeInclusive<i64>, is_blocked: bool
    }
}

impl Detect {
    /// The head is `[rows, anchors]`, with or without a leading batch. It may have up to 2^20 anchors.
    pub fn new(head: &TensorInfo, options: &DetectOptions) -> Result<Self> {
        Self::with_form(head, options, false)
    }

    /// The head is in an NPU's blocks: `[blocks, anchors, rows in a block]`, with or without a leading batch, or
    /// RKNN's `[batch, blocks, height, width, rows in a block]`. It needs [`DetectOptions::classes`].
    pub fn blocked(head: &TensorInfo, options: &DetectOptions) -> Result<Self> {
        Self::with_form(head, options, true)
    }

    fn with_form(head: &TensorInfo, options: &DetectOptions, is_blocked: bool) -> Result<Self> {
        let DetectOptions { score, iou, most, candidates, classes, size, .. } = *options;
        nms::check_reals(Operand::Head, head)?;
        nms::check_thresholds(Some(score), iou)?;
        size.into_iter().try_for_each(check_side)?;
        let [batch, blocks, anchors, block] = extents(head, is_blocked)?;
        let (rows, scale) = (blocks * block, head.quant().map_or(0.0, Quant::scale));
        check::positions(anchors.max(most).max(batch), MOST_BOXES)?;
        let explained = [BOX_ROWS, classes.unwrap_or(0), options.following()];
        let unexplained = explained.into_iter().fold(rows, usize::saturating_sub);
        match classes {
            None if is_blocked => return Err(Error::BlockedClasses),
            _ if anchors > BOX_ROWS && unexplained > anchors.max(PLAUSIBLE_ROWS) => {
                return Err(Error::Transposed { rows, anchors });
            }
            _ if scale > 1.0 => return Err(Error::CoarseScores { scale }),
            _ => {}
        }
        let (reals, count) = (TensorInfo::new(DType::F32, &[])?, count_info()?);
        let (classes, is_multi_label) = (classes.unwrap_or(unexplained), options.is_multi_label);
        let labels = anchors.saturating_mul(if is_multi_label { classes } else { 1 });
        check::positions(labels, MOST_LABELS)?;
        let candidates = candidates.unwrap_or(if is_multi_label { USUAL_LABELS } else { anchors });
        let candidates = candidates.min(labels).min(if iou < 1.0 { MOST_BOXES } else { most });
        let (outputs, passing) =
            ([&reals, &count, &count, &count], nms::passing(head, Some(score)));
        Self::of([head], outputs, *options, classes, candidates, passing, is_blocked)
    }

    /// Runs on the CPU, on buffers laid out as configured, with [`Operator::scratch_len`] words lent. A batch has
    /// counts for each picture, and so runs on views.
    pub fn run<T: Element>(
        &self,
        head: &[T],
        rows: &mut [f32],
        anchors: &mut [i32],
        scratch: &mut [usize],
    ) -> Result<Counts> {
        check::shape(Operand::Head, self.outputs[2].shape(), &[1][..self.outputs[2].rank()])?;
        let (inputs, rows) =
            ([View::new(&self.inputs[0], head)], ViewMut::new(&self.outputs[0], rows).untyped());
        let anchors = ViewMut::new(&self.outputs[1], anchors).untyped();
        counting(|[a, b]| {
            run::configured::<T, f32, _>(self, &&inputs[..], [rows, anchors, a, b], scratch)
        })
    }

    /// Whether the outputs have an axis for the pictures.
    fn is_batch(&self) -> bool {
        self.inputs[0].rank() > 2 + usize::from(self.is_blocked) && self.inputs[0].shape()[0] != 1
    }

    /// The configured pictures and anchors, and the candidates that each anchor may give.
    fn sizes(&self) -> [usize; 3] {
        let [batch, _, anchors, _] = extents(&self.inputs[0], self.is_blocked).unwrap_or_default();
        [batch, anchors, if self.options.is_multi_label { self.classes } else { 1 }]
    }

    fn check_score(&self, score: f32) -> Result {
        if score > self.highest_score() { Err(Error::NotAProbability { score }) } else { Ok(()) }
    }

    fn highest_score(&self) -> f32 {
        1.0 + self.inputs[0].quant().map_or(0.0, |quant| quant.scale() / 2.0).max(ROUNDING)
    }
}

/// Any head's pictures, blocks, anchors, and rows in a block.
fn extents(head: &TensorInfo, is_blocked: bool) -> Result<[usize; 4]> {
    Ok(match (is_blocked, head.shape()) {
        (false, &[rows, anchors]) => [1, rows, anchors, 1],
        (false, &[batch, rows, anchors]) => [batch, rows, anchors, 1],
        (true, &[blocks, anchors, block]) => [1, blocks, anchors, block],
        (true, &[batch, blocks, anchors, block]) => [batch, blocks, anchors, block],
        (true, &[batch, blocks, height, width, block]) => [batch, blocks, height * width, block],
        _ => {
            let expected = 2 + usize::from(is_blocked);
            return Err(Error::Rank { operand: Operand::Head, expected, found: head.rank() });
        }
    })
}

/// The view of a head that has those axes.
fn in_blocks(head: &TensorInfo, is_blocked: bool) -> Result<TensorInfo> {
    head.reshape(&extents(head, is_blocked)?)
}

impl Rule for Detect {
    fn operand(&self, _: usize) -> Operand {
        Operand::Head
    }

    fn shape(&self, inputs: &dyn Infos, output: usize) -> Result<Shape> {
        let [batch, blocks, _, block] = extents(inputs.info(0), self.is_blocked)?;
        if output == 0 && inputs.info(0).rank() > 4 {
            // Its height and width must make one axis.
            in_blocks(inputs.info(0), self.is_blocked)?;
        }
        check::shape(Operand::Head, &[batch], &[if self.is_batch() { batch } else { 1 }])?;
        let (rows, classes, needed) = (blocks * block, self.classes, self.options.following());
        if classes == 0 || rows.saturating_sub(BOX_ROWS) < classes {
            return Err(Error::Classes { rows, classes });
        }
        if let found = rows - BOX_ROWS - classes
            && found < needed
        {
            return Err(Error::RowsAfterClasses { needed, found });
        }
        // An f32 holds every class exactly.
        check::positions(classes, 1 << f32::MANTISSA_DIGITS)?;
        let shape = [batch, self.options.most, 6 + self.options.form.extras()];
        per_axis(&shape[usize::from(!self.is_batch())..3 - output.min(2)])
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
            least: *self.passing.start(),
            positions: Some(Positions::Elements(1)),
        })
    }

    fn scratch_words(&self) -> usize {
        let ([_, anchors, labels], DetectOptions { form, most, .. }) = (self.sizes(), self.options);
        cpu::nms_scratch_len(form, self.candidates, anchors * labels, most)
    }

    fn scan_words(&self, scans: usize) -> usize {
        let [batch, anchors, labels] = self.sizes();
        batch.saturating_mul(cpu::detection_scan_len(scans, [anchors, labels, self.candidates]))
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let DetectOptions { iou, most, form, is_across_classes, is_multi_label, .. } = self.options;
        let (head, [batch, ..]) = (run.input(0), extents(run.input(0), self.is_blocked)?);
        let last = head.rank() - 1;
        let rows: &[usize] =
            if self.is_blocked { &[usize::from(last > 2), last] } else { &[last - 1] };
        let layout = if self.options.has_corners { BoxLayout::Corners } else { BoxLayout::Centred };
        let mut highest = 0f32;
        for picture in 0..batch {
            let columns = match self.is_batch() {
                true => Segments::new(0, &head.narrow(0, picture, 1)?, rows, &[]),
                false => Segments::new(0, head, rows, &[]),
            };
            let boxes = BoxTable {
                reals: Reals::of(head),
                offsets: [0, 1, 2, 3].map(|row| columns.locate(columns.src[0], row)),
                stride: columns.beside().src[0],
                batch_stride: 0,
                layout,
            };
            let further = |output: usize| match self.is_batch() {
                true => advance(0, picture, byte_stride(run.outputs[output], 0)),
                false => 0,
            };
            let list =
                |it: usize| List::from_axis(run.outputs[it], self.is_batch().into(), further(it));
            let (passing, [kept, left_out]) = (self.passing.clone(), count_offsets(run));
            let outcome = executor.detect(&Detection {
                scores: Segments { skipped: BOX_ROWS, len: self.classes, ..columns },
                is_multi_label,
                candidates: self.candidates,
                picture,
                highest_score: self.highest_score(),
                size: self.options.size.map(|side| side as f32),
                nms: Nms { boxes, passing, iou, most_kept: most, form, is_across_classes },
                rows: list(0),
                anchors: list(1),
                counts: [kept.wrapping_add(further(2)), left_out.wrapping_add(further(3))],
            });
            // A device names the highest score of all pictures.
            match outcome {
                Err(Error::NotAProbability { score }) => highest = highest.max(score),
                outcome => outcome?,
            }
        }
        self.check_score(highest)
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
        let info = in_blocks(inputs[0].info, self.is_blocked)?;
        let (view, options) = (View::from_bytes(&info, inputs[0].bytes), &self.options);
        let mut highest = 0f32;
        for picture in 0..info.shape()[0] {
            let of_picture = |output: &TensorInfo| match self.is_batch() {
                true => output.narrow(0, picture, 1)?.reshape(&output.shape()[1..]),
                false => Ok(output.clone()),
            };
            let infos = outputs
                .iter()
                .map(|it| of_picture(it.info))
                .collect::<Result<run::PerOutput<_>>>()?;
            let own = infos
                .iter()
                .zip(&mut *outputs)
                .map(|(info, it)| ViewMut::from_bytes(info, it.bytes));
            let head = Head { view, picture, classes: self.classes, options };
            let score = head.detect(self.candidates, &mut own.collect::<run::PerOutput<_>>());
            highest = highest.max(score);
        }
        self.check_score(highest).map(|()| 0)
    }
}
