//! The families whose anchors lie on grids of cells.

use super::head::{Head, Output};
use super::levels::{Cell, Level, Map, cells, joined, levels};
use super::options::{DecoderOptions, Extra, Family, Scores};
use crate::error::Result;
use crate::{Builder, Value};
use alloc::format;
use alloc::vec::Vec;
use clops_core::plan::MOST_BINS;
use clops_core::{Function, SoftArgMax};
use core::f32::consts::PI;

#[rustfmt::skip]
const YOLOV5_ANCHORS: [[u16; 2]; 9] =
    [[10, 13], [16, 30], [33, 23], [30, 61], [62, 45], [59, 119], [116, 90], [156, 198], [373, 326]];
#[rustfmt::skip]
const YOLOV7_ANCHORS: [[u16; 2]; 9] =
    [[12, 16], [19, 36], [40, 28], [36, 75], [76, 55], [72, 146], [142, 110], [192, 243], [459, 401]];

/// Those that exports have, for channels in blocks, whose number does not show.
const USUAL_BINS: [usize; 4] = [16, 17, 1, 8];

/// YOLOv5 and YOLOX: a box, objectness and classes for each anchor, in one output for each level.
pub fn with_objectness(
    steps: &mut Builder,
    family: Family,
    outputs: &[Output],
    options: &DecoderOptions,
) -> Result<Head> {
    let (levels, &DecoderOptions { classes, extra, .. }) = (levels(outputs, options)?, options);
    if levels[0].maps.len() > 1 || matches!(extra, Some(Extra::Keypoints { .. } | Extra::Angle)) {
        misfit!("{family:?} has one output for each level, and no keypoints or angles");
    }
    let anchors = match family {
        Family::YoloX => Vec::new(),
        _ if !options.anchors.is_empty() => options.anchors.clone(),
        _ if levels.len() != 3 => misfit!("a head of {} levels needs its anchors", levels.len()),
        Family::YoloV7 => YOLOV7_ANCHORS.map(|it| it.map(f32::from)).into(),
        _ => YOLOV5_ANCHORS.map(|it| it.map(f32::from)).into(),
    };
    if !anchors.len().is_multiple_of(levels.len()) {
        misfit!("{} anchors cannot be shared among {} levels", anchors.len(), levels.len());
    }
    let (kinds, fields) =
        ((anchors.len() / levels.len()).max(1), 5 + classes + options.extra_len());
    let (cells, what) = (
        cells(&levels, kinds)?,
        format!("{kinds} x (5 + {classes} classes + {} extra)", options.extra_len()),
    );
    let all = joined(steps, &levels, |steps, maps| {
        let (count, value) =
            (maps[0].grid.iter().product(), maps[0].read(steps, kinds * fields, &what)?);
        let by_kind = steps.reshape(value, &[1, kinds, fields, count])?;
        let by_field = steps.transpose(by_kind, &[0, 2, 1, 3])?;
        steps.reshape(by_field, &[1, fields, kinds * count])
    })?;
    head_with_objectness(steps, all, &cells, &anchors, options)
}

/// With no `anchors`, it is YOLOX's.
pub fn head_with_objectness(
    steps: &mut Builder,
    all: Value,
    cells: &[Cell],
    anchors: &[[f32; 2]],
    options: &DecoderOptions,
) -> Result<Head> {
    let [boxes, objectness, scores, extra] =
        steps.rows(all, [4, 1, options.classes, options.extra_len()])?;
    let (objectness, scores) =
        (steps.probabilities(objectness, options)?, steps.probabilities(scores, options)?);
    let (boxes, factors, terms) = if anchors.is_empty() {
        let [centre, size] = steps.rows(boxes, [2, 2])?;
        let size = steps.exp(size)?;
        let terms = steps.columns(cells, |it| [it.x * it.stride, it.y * it.stride, 0.0, 0.0])?;
        (steps.concat(&[centre, size], 1)?, steps.columns(cells, |it| [it.stride])?, terms)
    } else {
        let shares = steps.probabilities(boxes, options)?;
        let [centre, size] = steps.rows(shares, [2, 2])?;
        let size = steps.mul(size, size)?;
        let factor = |it: &Cell| {
            [2.0 * it.stride, 2.0 * it.stride, 4.0 * anchors[it.kind][0], 4.0 * anchors[it.kind][1]]
        };
        let terms = steps
            .columns(cells, |it| [(it.x - 0.5) * it.stride, (it.y - 0.5) * it.stride, 0.0, 0.0])?;
        (steps.concat(&[centre, size], 1)?, steps.columns(cells, factor)?, terms)
    };
    let (boxes, scores) = (
        steps.scaled(boxes, factors, terms)?,
        steps.times_objectness(objectness, scores, options)?,
    );
    Ok(Head::new(boxes, false, scores, options.extra.map(|kind| (kind, extra))))
}

/// YOLOv8 and those after it: four distances from each cell's centre.
pub fn with_distances(
    steps: &mut Builder,
    family: Family,
    outputs: &[Output],
    options: &DecoderOptions,
) -> Result<Head> {
    let (outputs, for_all) = match outputs {
        [others @ .., last]
            if options.extra.is_some() && is_for_all_anchors(others, last, options) =>
        {
            (others, Some(last))
        }
        _ => (outputs, None),
    };
    let levels = levels(outputs, options)?;
    let cells = cells(&levels, 1)?;
    let [bins, scores, extra] =
        read_levels(steps, &levels, options, options.extra.filter(|_| for_all.is_none()))?;
    let extra = match (options.extra, for_all) {
        (None, _) => None,
        (Some(kind), Some(output)) => {
            Some((kind, finished_extra(steps, kind, output, cells.len(), options)?))
        }
        (Some(kind), None) => Some((kind, decoded_extra(steps, family, kind, extra, &cells)?)),
    };

    let distances = distances(steps, bins)?;
    let Some((Extra::Angle, angle)) = extra else {
        let strides = steps.columns(&cells, |it| [-it.stride, -it.stride, it.stride, it.stride])?;
        let centres = steps
            .columns(&cells, |it| [it.x, it.y, it.x, it.y].map(|at| (at + 0.5) * it.stride))?;
        return Ok(Head::new(steps.scaled(distances, strides, centres)?, true, scores, extra));
    };
    let [before, after] = steps.rows(distances, [2, 2])?;
    let (size, twice) = (steps.add(after, before)?, steps.sub(after, before)?);
    let ([x, y], sin, cos) = (steps.rows(twice, [1, 1])?, steps.sin(angle)?, steps.cos(angle)?);
    let [a, b, c, d] = [(x, cos), (y, sin), (x, sin), (y, cos)].map(|it| steps.mul(it.0, it.1));
    let turned = [steps.sub(a?, b?)?, steps.add(c?, d?)?, size];
    let (boxes, strides) = (
        steps.concat(&turned, 1)?,
        steps.columns(&cells, |it| [0.5, 0.5, 1.0, 1.0].map(|by| by * it.stride))?,
    );
    let centres = steps
        .columns(&cells, |it| [(it.x + 0.5) * it.stride, (it.y + 0.5) * it.stride, 0.0, 0.0])?;
    Ok(Head::new(steps.scaled(boxes, strides, centres)?, false, scores, extra))
}

/// The bins, the probabilities and any raw `extra` of all anchors.
fn read_levels(
    steps: &mut Builder,
    levels: &[Level],
    options: &DecoderOptions,
    extra: Option<Extra>,
) -> Result<[Value; 3]> {
    let (classes, extras, first) =
        (options.classes, extra.map_or(0, Extra::numbers), &levels[0].maps);
    let others = if first.len() == 1 { classes + extras } else { 0 };
    let channels = 4 * bins(&first[0], others, options)?;
    let what = format!("{channels} for a box, {classes} classes and {extras} extra");
    if first.len() == 1 {
        let all =
            joined(steps, levels, |steps, maps| maps[0].read(steps, channels + others, &what))?;
        let [bins, scores, extra] = steps.rows(all, [channels, classes, extras])?;
        return Ok([bins, steps.probabilities(scores, options)?, extra]);
    }

    let has_sums = match first.len().checked_sub(2 + usize::from(extra.is_some())) {
        Some(0) => false,
        Some(1) if options.scores == Scores::Probabilities => true,
        _ => misfit!(
            "a level has {} outputs, but should have its bins, its scores, any sums of probabilities, and then any \
             keypoints, angle or coefficients, of which {} given",
            first.len(),
            if extra.is_some() { "one was" } else { "none were" }
        ),
    };
    levels.iter().try_for_each(|level| level.maps[1].output.check_scores(options))?;
    let mut read = |place: usize, channels, what: &str| {
        joined(steps, levels, |steps, maps| maps[place].read(steps, channels, &what))
    };
    let (bins, scores) =
        (read(0, channels, "the bins of a box")?, read(1, classes, "one for each class")?);
    let sums = has_sums
        .then(|| read(2, 1, "the sum of the scores; give any keypoints, angle or coefficients"))
        .transpose()?;
    let extra = if extra.is_some() {
        read(first.len() - 1, extras, "the keypoints, angle or coefficients")?
    } else {
        bins
    };
    let Some(sums) = sums else { return Ok([bins, steps.probabilities(scores, options)?, extra]) };

    // A sum is rounded apart from its scores, and so may be a step below the best of them.
    let scales = levels
        .iter()
        .filter_map(|level| level.maps[2].output.info.quant())
        .map(|quant| quant.scale());
    let least = options.score - scales.fold(1.0 / 1024.0, f32::max);
    let passes = steps.with(Function::GreaterOrEqual, sums, least)?;
    Ok([bins, steps.only_if(passes, scores)?, extra])
}

/// Those of each distance, in a map that has so many `others` among its channels.
fn bins(map: &Map, others: usize, options: &DecoderOptions) -> Result<usize> {
    let (room, output) = (map.room, &map.output);
    let all = if map.is_blocked() { &USUAL_BINS[..] } else { &[room.saturating_sub(others) / 4] };
    let fitting: Vec<_> =
        all.iter().copied().filter(|&bins| bins > 0 && map.holds(4 * bins + others)).collect();
    match (options.bins, &fitting[..]) {
        (Some(bins @ 1..=MOST_BINS), _) | (None, &[bins @ ..=MOST_BINS]) => Ok(bins),
        (Some(bins), _) | (None, &[bins]) => {
            misfit!("a distance has 1 to {MOST_BINS} bins, not {bins}; check the classes")
        }
        (_, []) => misfit!(
            "{output} should have 4 x bins + {others} channels, with 16 bins as a rule, but has {room}"
        ),
        _ => misfit!("{output} has room for {fitting:?} bins alike; give their number"),
    }
}

/// The mean of a softmax over each distance's bins.
fn distances(steps: &mut Builder, bins: Value) -> Result<Value> {
    let (count, anchors) = steps.info(bins).map(|it| (it.shape()[1] / 4, it.shape()[2]))?;
    if count == 1 {
        return Ok(bins);
    }
    // An anchor's bins are then picked as they are needed, side by side.
    let by_anchor = steps.transpose(bins, &[0, 2, 1])?;
    let by_side = steps.reshape(by_anchor, &[1, anchors, 4, count])?;
    let means = steps.apply("soft_arg_max", &[by_side], |it| SoftArgMax::new(&it[0]))?;
    steps.transpose(means, &[0, 2, 1])
}

fn decoded_extra(
    steps: &mut Builder,
    family: Family,
    kind: Extra,
    raw: Value,
    cells: &[Cell],
) -> Result<Value> {
    match kind {
        Extra::Angle if family != Family::Yolo26 => {
            steps.sigmoid(raw).and_then(|share| angle(steps, share))
        }
        Extra::Keypoints { count, numbers } => {
            let (times, offset) = if family == Family::Yolo26 { (1.0, 0.5) } else { (2.0, 0.0) };
            let points = steps.reshape(raw, &[count, numbers, cells.len()])?;
            let [places, visibility] = steps.rows(points, [2, numbers - 2])?;
            let factors = steps.columns(cells, |it| [times * it.stride])?;
            let terms =
                steps.columns(cells, |it| [it.x, it.y].map(|at| (at + offset) * it.stride))?;
            let both = [steps.scaled(places, factors, terms)?, steps.sigmoid(visibility)?];
            let points = steps.concat(&both[..numbers - 1], 1)?;
            steps.reshape(points, &[1, count * numbers, cells.len()])
        }
        _ => Ok(raw),
    }
}

fn angle(steps: &mut Builder, share: Value) -> Result<Value> {
    let turns = steps.with(Function::Sub, share, 0.25)?;
    steps.with(Function::Mul, turns, PI)
}

/// RKNN's exports give keypoints and angles in one last output, whose width is the number of anchors.
fn is_for_all_anchors(others: &[Output], last: &Output, options: &DecoderOptions) -> bool {
    let width = Map::new(last, options.is_nhwc)
        .map_or(last.info.shape().last().copied(), |map| Some(map.grid[0]));
    let anchors = levels(others, options).and_then(|levels| cells(&levels, 1));
    anchors.is_ok_and(|cells| !cells.is_empty() && Some(cells.len()) == width)
}

/// In such an output, keypoints are in pixels, and an angle has had its sigmoid.
fn finished_extra(
    steps: &mut Builder,
    kind: Extra,
    output: &Output,
    anchors: usize,
    options: &DecoderOptions,
) -> Result<Value> {
    let (len, what) = (kind.numbers(), format!("{:?} for each anchor", kind.shape()));
    let value = match Map::new(output, options.is_nhwc) {
        Ok(map) => map.read(steps, len / map.grid[1], &what)?,
        Err(_) => steps.reals(output.value)?,
    };
    if Some(steps.info(value)?.len()) != len.checked_mul(anchors) {
        misfit!("{output} should have {what}");
    }
    let value = steps.shaped(value, &[1, len, anchors])?;
    if kind == Extra::Angle { angle(steps, value) } else { Ok(value) }
}
