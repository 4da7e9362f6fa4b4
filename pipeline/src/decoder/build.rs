//! Checks a decoder's settings, and puts its pipeline together.

use super::anchored::{with_distances, with_objectness};
use super::finished::{self, Known};
use super::head::{Head, MOST_ANCHORS, Output};
use super::options::{DecoderOptions, Extra, Family};
use super::priors::with_priors;
use super::results::{Merging, Results, Thinning};
use crate::error::Result;
use crate::{Builder, Pipeline, Value};
use alloc::vec::Vec;
use clops_core::{DType, Operator, TensorInfo};

/// Each has passes of its own.
const MOST_PICTURES: usize = 256;
const LONGEST_SIDE: usize = 1 << 15;

/// Turns a detector's raw outputs into boxes. It reads the scores once, and decodes only the anchors that pass.
///
/// ```
/// use clops_core::{DType, TensorInfo, View};
/// use clops_pipeline::{Decoder, DecoderOptions, Family, Scores};
///
/// // One level of 2 x 1 cells: four distances for each, and then the scores of one class.
/// let outputs = [TensorInfo::new(DType::F32, &[1, 4, 1, 2])?, TensorInfo::new(DType::F32, &[1, 1, 1, 2])?];
/// let options = DecoderOptions::new(1, Scores::Probabilities).size(16, 8);
/// let mut decoder = Decoder::new(Family::YoloV8, &outputs, &options)?.on_cpu()?;
///
/// let found = decoder.run(&[View::new(&outputs[0], &[0.5f32; 8]), View::new(&outputs[1], &[0.1f32, 0.9])])?;
/// assert_eq!(found.rows(), [[8.0, 0.0, 16.0, 8.0, 0.9, 0.0]]);
/// # Ok::<(), clops_pipeline::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Decoder {
    pipeline: Pipeline,
    extra: Option<Extra>,
}

impl Decoder {
    /// For a model of a `family` whose `outputs` are f32, f16 or quantised, each with its own scale and any strides.
    ///
    /// They are its levels' raw tensors, or its own final output. Fails, with what was expected, if they do not fit.
    pub fn new(family: Family, outputs: &[TensorInfo], options: &DecoderOptions) -> Result<Self> {
        use Family::*;
        let mut steps = Pipeline::builder();
        let values =
            outputs.iter().map(|info| steps.rigid_input(info)).collect::<Result<Vec<_>>>()?;
        let is_raw = outputs.first().is_some_and(|first| first.rank() != 3);
        // A head that is trained to need no suppression may keep an anchor for several classes.
        let is_one_to_one = is_raw && matches!(family, YoloV10 | Yolo26) && options.iou.is_none();
        let usual = if family == BlazeFace { 0.3 } else { 0.45 };
        let thinning = Thinning {
            iou: options.iou.unwrap_or(if is_one_to_one { 1.0 } else { usual }),
            multi_label: options.multi_label || is_one_to_one && !options.across_classes,
            merging: (family == BlazeFace).then_some(Merging::Weighted),
        };
        Self::build(steps, &values, thinning, options, |steps, outputs| match (family, outputs) {
            (Ssd | TfSsd | BlazeFace, _) => with_priors(steps, family, outputs, options),
            (YoloV5 | YoloV7 | YoloX, _) if is_raw => {
                with_objectness(steps, family, outputs, options)
            }
            _ if is_raw => with_distances(steps, family, outputs, options),
            _ => of_finished(steps, Known::Family(family), outputs, options),
        })
    }

    /// For the `values` that a model's own tail gives.
    #[cfg(feature = "onnx")]
    pub(crate) fn after_tail(
        steps: Builder,
        values: &[Value],
        has_chosen: bool,
        options: &DecoderOptions,
    ) -> Result<Self> {
        let thinning = Thinning {
            iou: options.iou.unwrap_or(0.45),
            multi_label: options.multi_label,
            merging: None,
        };
        let is_head = |value: &Value| steps.nodes[value.node].info.rank() == 3;
        let heads: Vec<_> = values.iter().copied().filter(is_head).collect();
        let undecoded = || {
            crate::Error::Misfit(
                "the cut decodes no boxes; make the decoder by its family's name".into(),
            )
        };
        if heads.is_empty() {
            return Err(undecoded());
        }
        Self::build(steps, &heads, thinning, options, |steps, outputs| {
            let head = of_finished(steps, Known::Tail { has_chosen }, outputs, options)?;
            // A box that has not met its anchor's place is only some function of one of the cut's inputs.
            let left = steps.part(head.boxes, 1, 0..1)?;
            let sources = crate::sparse::sources::of_threshold(&steps.nodes, left.node, 1);
            sources
                .iter()
                .any(|part| steps.nodes[part.source].is_computed())
                .then_some(head)
                .ok_or_else(undecoded)
        })
    }

    fn build(
        mut steps: Builder,
        values: &[Value],
        thinning: Thinning,
        options: &DecoderOptions,
        head_of: impl Fn(&mut Builder, &[Output]) -> Result<Head>,
    ) -> Result<Self> {
        let (_, infos) = steps.sources(values)?;
        let (pictures, mut all) = (check(&infos, options)?, Vec::new());
        for picture in 0..pictures {
            let output = |(number, (&value, info)): (usize, (&Value, &TensorInfo))| {
                Ok(Output {
                    number,
                    info: info.clone(),
                    value: steps.part(value, 0, picture..picture + 1)?,
                })
            };
            let outputs =
                values.iter().zip(&infos).enumerate().map(output).collect::<Result<Vec<_>>>()?;
            let head = head_of(&mut steps, &outputs)?;
            let results = Results::of(&mut steps, &head, thinning, options)?;
            all.push(match (&options.frame, options.tiles.get(picture)) {
                (None, _) => results,
                (Some(prepare), None) => results.in_frame(&mut steps, prepare)?,
                (Some(prepare), Some(&tile)) => {
                    results.in_frame(&mut steps, &prepare.clone().with_crop(tile)?)?
                }
            });
        }
        if options.tiles.len() > 1 {
            all = [Results::merged(&mut steps, &all, options)?].into();
        }

        let extra = all[0].extra.map(|(kind, _)| kind);
        let mut lists: [Vec<Value>; 4] = Default::default();
        for Results { rows, counts: [kept, left_out], extra, .. } in all {
            let extra = extra
                .map(|(kind, it)| steps.shaped(it, &[&[options.most], &kind.shape()[..]].concat()));
            let values = [rows, kept, left_out].into_iter().chain(extra.transpose()?);
            lists.iter_mut().zip(values).for_each(|(list, value)| list.push(value));
        }
        let outputs = lists.iter().filter(|list| !list.is_empty());
        let outputs =
            outputs.map(|list| if let [one] = list[..] { Ok(one) } else { steps.stack(list, 0) });
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        Ok(Self { pipeline: steps.finish(&outputs)?, extra })
    }

    /// Its steps, to run on a device or to add to another pipeline. The inputs are the model's outputs. The outputs are:
    /// 1. f32 `[most, 6]`: x1, y1, x2, y2, score and class, best first. Unused rows are zeros, here and in the extra.
    /// 2. The count of rows in use, an i32.
    /// 3. The count of candidates that were not looked at, for lack of room.
    /// 4. Any [`extra`](Self::extra), in f32: keypoints `[most, count, numbers]`, angles `[most]` or coefficients `[most, count]`.
    ///
    /// A batch of several pictures gives each an outermost axis, unless they are tiles.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// What it gives for each row, besides its box.
    pub fn extra(&self) -> Option<Extra> {
        self.extra
    }
}

fn of_finished(
    steps: &mut Builder,
    known: Known,
    outputs: &[Output],
    options: &DecoderOptions,
) -> Result<Head> {
    match (outputs, outputs.iter().find(|output| output.info.rank() != 3)) {
        (_, Some(odd)) => misfit!(
            "{odd} should have three axes, as the first has; leave out any prototypes of masks"
        ),
        ([output], _) => finished::of_one(steps, known, output, options),
        _ => finished::of_several(steps, outputs, options),
    }
}

/// Returns how many pictures the outputs have.
fn check(outputs: &[TensorInfo], options: &DecoderOptions) -> Result<usize> {
    let Some(pictures) = outputs.first().map(|first| first.shape().first().copied().unwrap_or(0))
    else {
        misfit!("a decoder needs the model's outputs");
    };
    for (number, info) in outputs.iter().enumerate() {
        match info.dtype() {
            _ if info.rank() < 3 || info.is_empty() || info.shape()[0] != pictures => {
                misfit!(
                    "output {number}, {info}, should have three axes or more, none empty, and a batch of {pictures}"
                )
            }
            DType::F32 | DType::F16 | DType::QI8 | DType::QU8 => {}
            DType::I8 | DType::U8 => {
                misfit!("output {number}, {info}, needs its scale and zero point")
            }
            _ => misfit!("output {number}, {info}, should be f32, f16 or 8-bit codes"),
        }
    }
    let sides = options.size.into_iter().flatten().map(|side| ("a side", side, LONGEST_SIDE));
    let counts = [
        ("a batch", pictures, MOST_PICTURES),
        ("classes", options.classes, 1 << 16),
        ("most", options.most, MOST_ANCHORS),
    ];
    for (what, found, most) in counts
        .into_iter()
        .chain(sides)
        .chain(options.extra.map(|it| ("an extra", it.numbers(), 1 << 16)))
    {
        if !(1..=most).contains(&found) {
            misfit!("{what} must be from 1 to {most}, not {found}");
        }
    }
    if let Some(Extra::Keypoints { numbers: numbers @ (..2 | 4..), .. }) = options.extra {
        misfit!("a keypoint has 2 or 3 numbers, not {numbers}");
    }
    match (&options.frame, options.size, options.tiles.len()) {
        (None, _, 0) => Ok(pictures),
        (None, ..) => misfit!("tiles need their frame"),
        (_, _, tiles @ 1..) if tiles != pictures => {
            misfit!("there are {tiles} tiles, but a batch of {pictures}")
        }
        (Some(prepare), ..) if prepare.inputs().len() > prepare.planes() => {
            misfit!(
                "give the boxes that the frame is cut into as tiles, with a prepare that has none"
            )
        }
        (Some(prepare), Some([width, height]), _)
            if prepare.output().shape().windows(2).any(|it| it == [height, width]) =>
        {
            Ok(pictures)
        }
        (Some(prepare), ..) => {
            misfit!("the frame is prepared as {}, so the size must be that", prepare.output())
        }
    }
}
