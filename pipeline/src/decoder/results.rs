//! From a head to its rows: suppression, the way back to the frame, and merging tiles.

use super::head::{Head, Scored};
use super::options::{DecoderOptions, Extra};
use crate::error::Result;
use crate::{Builder, Value};
use alloc::vec::Vec;
use clops_core::plan::LARGEST_SHARE;
use clops_core::{Aggregate, DType, DetectOptions, Function, NonZero, Prepare, ToFrame};

/// Those of one picture.
#[derive(Clone, Copy)]
pub struct Results {
    /// `[most, 6]`
    pub rows: Value,
    /// An i32 for each row, which is negative if that is unused.
    anchors: Value,
    pub counts: [Value; 2],
    /// `[most, numbers]`
    pub extra: Option<(Extra, Value)>,
}

/// How boxes that overlap are thinned out.
#[derive(Clone, Copy)]
pub struct Thinning {
    pub iou: f32,
    pub multi_label: bool,
    pub merging: Option<Merging>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Merging {
    Weighted,
    Joined,
}

impl Results {
    pub fn of(
        steps: &mut Builder,
        head: &Head,
        thinning: Thinning,
        options: &DecoderOptions,
    ) -> Result<Self> {
        let size = options.size.filter(|_| head.may_be_shares);
        let mut results = match head.scores {
            Scored::ByClass(scores) => {
                Self::suppressed(steps, head, scores, (thinning, size), options)?
            }
            Scored::Chosen(chosen) => Self::chosen(steps, head, chosen, size, options)?,
        };
        if let (Some((Extra::Keypoints { count, numbers }, points)), Some(size)) =
            (&mut results.extra, size)
        {
            let by_point = steps.reshape(*points, &[options.most, *count, *numbers])?;
            let pixels = in_pixels(steps, by_point, size)?;
            *points = steps.reshape(pixels, &[options.most, *count * *numbers])?;
        }
        Ok(results)
    }

    fn suppressed(
        steps: &mut Builder,
        head: &Head,
        scores: Value,
        (thinning, size): (Thinning, Option<[usize; 2]>),
        options: &DecoderOptions,
    ) -> Result<Self> {
        let classes = steps.info(scores)?.shape()[1];
        let mut detect = DetectOptions::new()
            .score(options.score)
            .iou(thinning.iou)
            .most(options.most)
            .classes(classes);
        detect = size.map_or(detect, |[width, height]| detect.size(width, height));
        detect = if head.has_corners { detect.corners() } else { detect };
        detect = if options.across_classes { detect.across_classes() } else { detect };
        detect = if thinning.multi_label { detect.multi_label() } else { detect };
        // Suppression itself reads an angle, and averages keypoints.
        let (detect, read) = match (head.extra, thinning.merging) {
            (Some((Extra::Angle, angle)), _) => (detect.turned(), Some(angle)),
            (extra, Some(Merging::Weighted)) => {
                (detect.weighted(extra.map_or(0, |it| it.0.numbers())), extra.map(|it| it.1))
            }
            (_, Some(Merging::Joined)) => (detect.joined(), None),
            _ => (detect, None),
        };
        let all: Vec<_> = [head.boxes, scores].into_iter().chain(read).collect();
        let all = steps.concat(&all, 1)?;
        let [wide, anchors, kept, left_out] = steps.detect(all, &detect)?;
        let width = steps.info(wide)?.shape()[1];
        let extra = head.extra.map(|(kind, all)| {
            let value = if width > 6 {
                steps.part(wide, 1, 6..width)
            } else {
                of_anchors(steps, all, anchors)
            };
            value.map(|value| (kind, value))
        });
        let extra = extra.transpose()?;
        Ok(Self { rows: steps.part(wide, 1, 0..6)?, anchors, counts: [kept, left_out], extra })
    }

    fn chosen(
        steps: &mut Builder,
        head: &Head,
        chosen: Value,
        size: Option<[usize; 2]>,
        options: &DecoderOptions,
    ) -> Result<Self> {
        let (most, len) = (options.most, steps.info(chosen)?.shape()[2]);
        let scores = steps.part(chosen, 1, 0..1).and_then(|it| steps.reshape(it, &[len]))?;
        let passes = steps.with(Function::Greater, scores, options.score)?;
        let [tuples, kept, left_out] =
            steps.select("non_zero", &[passes], |it| NonZero::new(&it[0], most, DType::I32))?;
        let anchors = steps.reshape(tuples, &[most])?;
        let boxes = of_anchors(steps, head.boxes, anchors)?;
        let mut corners = steps.reshape(boxes, &[most, 2, 2])?;
        if !head.has_corners {
            let ([centre, size], halves) =
                (steps.rows(corners, [1, 1])?, steps.constant(&[2, 1], &[-0.5f32, 0.5])?);
            corners = steps.scaled(size, halves, centre)?;
        }
        let corners = size.map_or(Ok(corners), |size| in_pixels(steps, corners, size))?;
        let row = [steps.reshape(corners, &[most, 4])?, of_anchors(steps, chosen, anchors)?];
        let extra = head
            .extra
            .map(|(kind, all)| of_anchors(steps, all, anchors).map(|it| (kind, it)))
            .transpose()?;
        Ok(Self { rows: steps.concat(&row, 1)?, anchors, counts: [kept, left_out], extra })
    }

    /// In the pixels of the frame that `prepare` reads. Boxes that are not turned stay inside it.
    pub fn in_frame(mut self, steps: &mut Builder, prepare: &Prepare) -> Result<Self> {
        let (most, first) = (steps.info(self.anchors)?.len(), steps.constant(&[], &[0])?);
        let is_used = steps.call(Function::GreaterOrEqual, &[self.anchors, first])?;
        let (is_used, zero) = (steps.reshape(is_used, &[most, 1])?, steps.constant(&[], &[0f32])?);
        let back = |steps: &mut Builder, points: Value, clips: bool| {
            let moved = steps.apply("to_frame", &[points], |infos| {
                ToFrame::new(prepare, &infos[0]).map(|op| if clips { op.clipped() } else { op })
            })?;
            let flat = steps.shaped(moved, &[most, steps.info(moved)?.len() / most])?;
            steps.call(Function::Where, &[is_used, flat, zero])
        };
        self.rows = back(steps, self.rows, !matches!(self.extra, Some((Extra::Angle, _))))?;
        match &mut self.extra {
            Some((Extra::Keypoints { count, numbers }, points)) => {
                let by_point = steps.reshape(*points, &[most, *count, *numbers])?;
                *points = back(steps, by_point, false)?;
            }
            // A quarter turn has exchanged the box's sides, so only a mirror changes the angle.
            Some((Extra::Angle, angles)) => {
                let [origin, x, y] =
                    [[0.0, 0.0], [64.0, 0.0], [0.0, 64.0]].map(|it| prepare.mapping().to_frame(it));
                let [x, y] = [x, y].map(|it| [it[0] - origin[0], it[1] - origin[1]]);
                if !(0.98..1.02).contains(&((x[0] + x[1]) / (y[0] + y[1])).abs()) {
                    misfit!(
                        "a turned box is no box in a frame that was stretched; fit the frame with a letterbox"
                    );
                }
                if x[0] * y[1] < x[1] * y[0] {
                    *angles = steps.sub(zero, *angles)?;
                }
            }
            _ => {}
        }
        Ok(self)
    }

    /// The boxes of all `tiles`, of which those that show one object become one.
    pub fn merged(steps: &mut Builder, tiles: &[Self], options: &DecoderOptions) -> Result<Self> {
        /// Of the smaller box, as a tile's edge may have cut it short.
        const OVERLAP: f32 = 0.5;
        let mut as_columns = |values: Vec<Value>| {
            let all = steps.concat(&values, 0).and_then(|it| steps.transpose(it, &[1, 0]))?;
            steps.reshape(all, &[&[1], steps.info(all)?.shape()].concat())
        };
        let all = as_columns(tiles.iter().map(|tile| tile.rows).collect())?;
        let extras = || tiles.iter().filter_map(|tile| Some(tile.extra?.1)).collect();
        let extra = tiles[0]
            .extra
            .map(|(kind, _)| as_columns(extras()).map(|it| (kind, it)))
            .transpose()?;
        let [boxes, scores, classes] = steps.rows(all, [4, 1, 1])?;
        let numbers: Vec<_> = (0..options.classes).map(|class| class as f32).collect();
        let numbers = steps.constant(&[options.classes, 1], &numbers)?;
        let is_own = steps.call(Function::Equal, &[classes, numbers])?;
        let head = Head::new(boxes, true, steps.only_if(is_own, scores)?, extra);

        let iou = if matches!(extra, Some((Extra::Angle, _))) {
            options.iou.unwrap_or(OVERLAP)
        } else {
            OVERLAP
        };
        let thinning = Thinning { iou, multi_label: false, merging: Some(Merging::Joined) };
        // An unused row has the score 0.
        let mut merged =
            Self::of(steps, &head, thinning, &DecoderOptions { score: 0.0, ..options.clone() })?;
        merged.counts[1] =
            tiles.iter().try_fold(merged.counts[1], |sum, tile| steps.add(sum, tile.counts[1]))?;
        Ok(merged)
    }
}

/// A row for each of some `anchors`, from `[1, numbers, all anchors]`.
fn of_anchors(steps: &mut Builder, all: Value, anchors: Value) -> Result<Value> {
    let by_anchor = steps.transpose(all, &[0, 2, 1])?;
    let rows = steps.gather(by_anchor, anchors, 1)?;
    let shape = steps.info(rows)?.shape()[1..].to_vec();
    steps.reshape(rows, &shape)
}

/// Multiplies each row of `[rows, points, 2 or 3]` by the model's `size`, if it goes from 0 to 1 as `Detect` sees that.
fn in_pixels(steps: &mut Builder, points: Value, [width, height]: [usize; 2]) -> Result<Value> {
    let (rows, numbers) = steps.info(points).map(|it| (it.shape()[0], it.shape()[2]))?;
    let reach = steps
        .call(Function::Abs, &[points])
        .and_then(|it| steps.reduce(it, Aggregate::Max, &[1, 2]))?;
    let is_share = steps
        .with(Function::LessOrEqual, reach, LARGEST_SHARE)
        .and_then(|it| steps.reshape(it, &[rows, 1, 1]))?;
    let factors = steps.constant(&[numbers], &[width as f32, height as f32, 1.0][..numbers])?;
    let pixels = steps.mul(points, factors)?;
    steps.call(Function::Where, &[is_share, pixels, points])
}
