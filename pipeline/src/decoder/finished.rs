//! A model's own final outputs, in which the boxes are decoded already.

use super::anchored::head_with_objectness;
use super::head::{Head, MOST_ANCHORS, Output, Scored};
use super::levels::Cell;
use super::options::{DecoderOptions, Extra, Family};
use crate::error::Result;
use crate::{Builder, Value};
use alloc::vec::Vec;

/// What is known of one output, besides its shape.
#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    Family(Family),
    /// Whether the model has kept only its best rows.
    #[cfg_attr(not(feature = "onnx"), expect(dead_code))]
    Tail {
        has_chosen: bool,
    },
}

/// As f32 `[1, rows, anchors]`, if one of its last two axes has so many `rows`. The first is preferred.
fn with_rows(steps: &mut Builder, output: &Output, rows: usize) -> Result<Option<Value>> {
    let by_row = match *output.info.shape() {
        [_, own, _] if own == rows => output.value,
        [_, _, own] if own == rows => steps.transpose(output.value, &[0, 2, 1])?,
        _ => return Ok(None),
    };
    steps.reals(by_row).map(Some)
}

pub fn of_one(
    steps: &mut Builder,
    known: Known,
    output: &Output,
    options: &DecoderOptions,
) -> Result<Head> {
    use Family::*;
    let (classes, extras) = (options.classes, options.extra_len());
    let head = |boxes, has_corners, scores, extra| Head {
        boxes,
        has_corners,
        may_be_shares: true,
        scores,
        extra: options.extra.map(|kind| (kind, extra)),
    };
    if output.info.quant().is_some_and(|quant| quant.scale() > 0.5) {
        misfit!(
            "{output} has steps that are too coarse for scores; export its boxes from 0 to 1 too, or its raw outputs"
        );
    }
    if matches!(known, Known::Family(YoloV10 | Yolo26) | Known::Tail { has_chosen: true })
        && output.info.shape()[2] == 6 + extras
    {
        let by_row = steps.transpose(output.value, &[0, 2, 1]).and_then(|it| steps.reals(it))?;
        let [boxes, chosen, extra] = steps.rows(by_row, [4, 2, extras])?;
        return Ok(head(boxes, options.extra != Some(Extra::Angle), Scored::Chosen(chosen), extra));
    }
    let may_have_objectness = match known {
        Known::Family(YoloV5 | YoloV7 | YoloX) => &[true][..],
        Known::Family(_) => &[false],
        // Only heads that list their anchors first have it, so one class too few is not taken for it.
        Known::Tail { .. } if output.info.shape()[1] < output.info.shape()[2] => &[false],
        Known::Tail { .. } => &[false, true],
    };
    for &has_objectness in may_have_objectness {
        let Some(all) =
            with_rows(steps, output, 4 + usize::from(has_objectness) + classes + extras)?
        else {
            continue;
        };
        if known == Known::Family(YoloX) {
            let cells = yolox_cells(output, steps.info(all)?.shape()[2], options)?;
            return head_with_objectness(steps, all, &cells, &[], options);
        }
        let [boxes, objectness, scores, extra] =
            steps.rows(all, [4, has_objectness.into(), classes, extras])?;
        let mut scores = steps.probabilities(scores, options)?;
        if has_objectness {
            let objectness = steps.probabilities(objectness, options)?;
            scores = steps.times_objectness(objectness, scores, options)?;
        }
        return Ok(head(boxes, options.has_corners == Some(true), Scored::ByClass(scores), extra));
    }
    let objectness = if may_have_objectness == [true] { ", objectness" } else { "" };
    misfit!(
        "{output} should have a box of 4{objectness}, {classes} classes and {extras} numbers of keypoints, angle or \
         coefficients for each anchor"
    )
}

/// YOLOX's own output leaves its boxes as they are, and lists the cells of strides 8, 16 and 32.
fn yolox_cells(output: &Output, anchors: usize, options: &DecoderOptions) -> Result<Vec<Cell>> {
    let Some(size) = options.size else {
        misfit!("YOLOX's output needs the size of the model's input")
    };
    let of_stride = |stride: usize| {
        let [width, height] = size.map(|side| side.div_ceil(stride));
        (0..width * height).map(move |at| Cell {
            x: (at % width) as f32,
            y: (at / width) as f32,
            stride: stride as f32,
            kind: 0,
        })
    };
    let cells: Vec<_> = [8, 16, 32].into_iter().flat_map(of_stride).take(MOST_ANCHORS).collect();
    if cells.len() != anchors {
        misfit!(
            "{output} should have {} anchors, for strides 8, 16 and 32 of {} x {}",
            cells.len(),
            size[0],
            size[1]
        );
    }
    Ok(cells)
}

/// Boxes and scores apart, in either order, and then any extra.
pub fn of_several(
    steps: &mut Builder,
    outputs: &[Output],
    options: &DecoderOptions,
) -> Result<Head> {
    let is_boxes = |output: &Output| output.info.shape()[1..].contains(&4);
    let (boxes, scores) =
        if is_boxes(&outputs[0]) { (&outputs[0], &outputs[1]) } else { (&outputs[1], &outputs[0]) };
    let (Some(box_rows), true) =
        (with_rows(steps, boxes, 4)?, outputs.len() == 2 + usize::from(options.extra.is_some()))
    else {
        misfit!(
            "{} outputs of three axes should be boxes, scores, and any keypoints, angle or coefficients that are given",
            outputs.len()
        );
    };
    let Some(has_corners) = options.has_corners.or((boxes.info.shape()[1] == 4).then_some(false))
    else {
        misfit!("{boxes} may have two corners, or a centre and a size; say which");
    };
    scores.check_scores(options)?;
    let scores = match (
        with_rows(steps, scores, options.classes)?,
        with_rows(steps, scores, options.classes + 1)?,
    ) {
        (Some(scores), _) => steps.probabilities(scores, options)?,
        (_, Some(scores)) => steps
            .probabilities(scores, options)
            .and_then(|it| steps.without_background(it, options))?,
        _ => misfit!(
            "{scores} should have scores for {} classes, and perhaps first the background",
            options.classes
        ),
    };
    if outputs
        .iter()
        .any(|it| !it.info.shape()[1..].contains(&steps.nodes[box_rows.node].info.shape()[2]))
    {
        misfit!("the other outputs should have as many anchors as {boxes} has");
    }
    let extra = options.extra.map(|kind| match with_rows(steps, &outputs[2], kind.numbers())? {
        Some(value) => Ok((kind, value)),
        None => misfit!("{} should have {:?} for each anchor", outputs[2], kind.shape()),
    });
    Ok(Head { may_be_shares: true, ..Head::new(box_rows, has_corners, scores, extra.transpose()?) })
}
