//! The families whose boxes are offsets from given priors.

use super::head::{Head, Output};
use super::options::{DecoderOptions, Extra, Family};
use crate::error::Result;
use crate::{Builder, Value};
use alloc::vec::Vec;

/// The outputs are the offsets, the scores and any landmarks, which may also follow each prior's offsets.
pub fn with_priors(
    steps: &mut Builder,
    family: Family,
    outputs: &[Output],
    options: &DecoderOptions,
) -> Result<Head> {
    let DecoderOptions { priors, classes, .. } = options;
    let (Some(size), 2 | 3, false) = (options.size, outputs.len(), priors.is_empty()) else {
        misfit!(
            "{family:?} needs the size of its input, its priors, and outputs of offsets, scores and any landmarks"
        );
    };
    let mut read = |output: &Output| match *output.info.shape() {
        [_, anchors, columns] | [_, anchors, 1, columns] if anchors == priors.len() => {
            let flat = steps.shaped(output.value, &[1, anchors, columns])?;
            let by_column = steps.transpose(flat, &[0, 2, 1])?;
            Ok((steps.reals(by_column)?, columns))
        }
        _ => misfit!(
            "{output} should be [batch, {}, columns], with a row for each prior",
            priors.len()
        ),
    };
    let tensors = outputs.iter().map(&mut read).collect::<Result<Vec<_>>>()?;
    let ((offsets, width), (scores, columns)) = (tensors[0], tensors[1]);
    if columns != *classes && columns != classes + 1 {
        misfit!(
            "{} should have scores for {classes} classes, and perhaps the background",
            outputs[1]
        );
    }
    outputs[1].check_scores(options)?;
    let (landmarks, numbers) = match tensors.get(2) {
        Some(&landmarks) if width == 4 => landmarks,
        None if width >= 4 => (steps.part(offsets, 1, 4..width)?, width - 4),
        _ => misfit!("{} should have 4 offsets for each prior", outputs[0]),
    };
    let extra = (numbers > 0).then_some(Extra::Keypoints { count: numbers / 2, numbers: 2 });
    if numbers % 2 == 1 || options.extra.is_some_and(|given| Some(given) != extra) {
        misfit!(
            "each prior has {numbers} numbers besides its box, which should be x and y of each keypoint"
        );
    }

    let ([across, down], is_linear) = (size.map(|side| side as f32), family == Family::BlazeFace);
    // BlazeFace's offsets are in pixels, for a prior of size 1.
    let [x_by, y_by] =
        if is_linear { [1.0; 2] } else { [across, down].map(|side| side * options.variances[0]) };
    let factors = steps.columns(priors, |&[.., width, height]| [width * x_by, height * y_by])?;
    let centres = steps.columns(priors, |&[x, y, ..]| [x * across, y * down])?;
    let in_order = |steps: &mut Builder, pairs: Value| {
        if family == Family::TfSsd { steps.reverse(pairs, &[1]) } else { Ok(pairs) }
    };

    let [centre, size] = steps.rows(offsets, [2, 2])?;
    let (centre, size) = (in_order(steps, centre)?, in_order(steps, size)?);
    let size = if is_linear {
        steps.mul(size, factors)?
    } else {
        let exponent = steps.with(clops_core::Function::Mul, size, options.variances[1])?;
        let sizes =
            steps.columns(priors, |&[.., width, height]| [width * across, height * down])?;
        steps.exp(exponent).and_then(|times| steps.mul(times, sizes))?
    };
    let boxes = steps
        .scaled(centre, factors, centres)
        .and_then(|centre| steps.concat(&[centre, size], 1))?;
    let keypoints = extra.map(|kind| {
        let pairs = steps.reshape(landmarks, &[numbers / 2, 2, priors.len()])?;
        let points =
            in_order(steps, pairs).and_then(|pairs| steps.scaled(pairs, factors, centres))?;
        Ok((kind, steps.reshape(points, &[1, numbers, priors.len()])?))
    });
    let keypoints: Result<_> = keypoints.transpose();
    let scores = steps.probabilities(scores, options)?;
    Ok(Head::new(boxes, false, steps.without_background(scores, options)?, keypoints?))
}
