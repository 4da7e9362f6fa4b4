//! Seeded ends of detectors, in which a threshold or a gather can move ahead of the steps before it.

use super::pipelines::{meets_subnormals, runs_of};
use crate::random::Random;
use crate::{Backend, Case, HostTensor};
use anyhow::{Context, Result};
use clops_core::DType::*;
use clops_core::Function::*;
use clops_core::*;
use clops_pipeline::{Builder, Pipeline, Reordering, Value};

/// Values are `[batch, channels, anchors]` unless they are said not to be.
struct Tail<'a> {
    random: &'a mut Random,
    steps: Builder,
    batch: usize,
    /// Anchors in a cell, height and width.
    levels: Vec<[usize; 3]>,
    /// The type that it computes in.
    reals: DType,
}

impl Tail<'_> {
    fn shape(&self, value: Value) -> Result<Vec<usize>> {
        Ok(self.steps.info(value)?.shape().to_vec())
    }

    fn number(&mut self, options: &[f32]) -> Result<Value> {
        let number = self.steps.constant(&[], &[self.random.pick(options)])?;
        Ok(self.steps.cast(number, self.reals)?)
    }

    fn with(&mut self, function: Function, value: Value, options: &[f32]) -> Result<Value> {
        let number = self.number(options)?;
        Ok(self.steps.call(function, &[value, number])?)
    }

    /// A constant from 0 to 1, which repeats on some axes of `value`.
    fn shares(&mut self, value: Value) -> Result<Value> {
        let shape = self.shape(value)?;
        let mut shape = self.random.narrower(shape.get(1..).unwrap_or_default());
        shape.iter_mut().filter(|_| self.random.one_in(3)).for_each(|extent| *extent = 1);
        let shares = (0..shape.iter().product()).map(|_| (1 + self.random.below(4)) as f32 / 4.0);
        let shares = self.steps.constant(&shape, &shares.collect::<Vec<_>>())?;
        Ok(self.steps.cast(shares, self.reals)?)
    }

    fn part(&mut self, value: Value, axis: i32, first: usize, len: usize) -> Result<Value> {
        Ok(self.steps.slice(value, &[AxisRange::new(axis, first as i64, (first + len) as i64)])?)
    }

    /// A new input, as `[batch, channels, height, width]`.
    fn feature_map(
        &mut self,
        shape @ [batch, channels, height, width]: [usize; 4],
    ) -> Result<Value> {
        let (block, first) = (self.random.pick(&[2, 4, 16]), self.random.pick(&[0, 0, 0, 3]));
        let (blocks, padded) =
            ((first + channels).div_ceil(block), (first + channels).next_multiple_of(block));
        let (stored, order): (&[usize], &[i32]) = match self.random.below(5) {
            0 => (&[batch, first + channels, height, width], &[0, 1, 2, 3]),
            1 => (&[batch, height, width, first + channels], &[0, 3, 1, 2]),
            2 => (&[batch, height, width, padded], &[0, 3, 1, 2]),
            3 if batch * height == 1 => (&[width, padded], &[1, 0]),
            _ => (&[batch, blocks, height, width, block], &[0, 1, 4, 2, 3]),
        };
        let mut info =
            TensorInfo::new(self.random.pick(&[self.reals, self.reals, F16, U8, I8, I8]), stored)?;
        if !info.dtype().is_float() {
            let zero_point = self.random.rng.i32(100..156) - 128 * i32::from(info.dtype() == I8);
            info =
                info.with_quant(Quant::new(self.random.pick(&[0.25, 0.125, 0.07]), zero_point)?)?;
        }
        let (mut value, widens_first) = (self.steps.input(&info)?, self.random.rng.bool());
        if widens_first {
            value = self.widened(value)?;
        }
        value = self.steps.transpose(value, order)?;
        value = self
            .steps
            .reshape(value, &[batch, info.len() / (batch * height * width), height, width])?;
        value = self.part(value, 1, first, shape[1])?;
        self.widened(value)
    }

    fn widened(&mut self, value: Value) -> Result<Value> {
        Ok(match self.steps.info(value)?.dtype() {
            dtype if dtype == self.reals => value,
            F16 => self.steps.cast(value, self.reals)?,
            _ => self.steps.dequantize(value, self.reals)?,
        })
    }

    /// One level, from a new input.
    fn level(&mut self, [each, height, width]: [usize; 3], channels: usize) -> Result<Value> {
        let mut value = self.feature_map([self.batch, each * channels, height, width])?;
        if each > 1 {
            value = self.steps.reshape(value, &[self.batch, each, channels, height, width])?;
            value = self.steps.transpose(value, &[0, 2, 1, 3, 4])?;
        }
        Ok(self.steps.reshape(value, &[self.batch, channels, each * height * width])?)
    }

    /// All levels, with so many channels for each result. Those lie in inputs of their own, or together.
    fn logits<const N: usize>(&mut self, channels: [usize; N]) -> Result<[Vec<Value>; N]> {
        let (are_apart, joins_first) = (self.random.rng.bool(), self.random.rng.bool());
        let mut all = Vec::new();
        for level in self.levels.clone() {
            all.push(match are_apart {
                true => {
                    let parts = channels.iter().map(|&len| self.level(level, len));
                    let parts = parts.collect::<Result<Vec<_>>>()?;
                    self.steps.concat(&parts, 1)?
                }
                false => self.level(level, channels.iter().sum())?,
            });
        }
        if joins_first {
            all = vec![self.steps.concat(&all, 2)?];
        }
        let mut parts = [const { Vec::new() }; N];
        for (number, value) in (0..N).flat_map(|it| all.iter().map(move |&value| (it, value))) {
            parts[number].push(self.part(
                value,
                1,
                channels[..number].iter().sum(),
                channels[number],
            )?);
        }
        Ok(parts)
    }

    /// From 0 to 1.
    fn scores(&mut self, mut value: Value, objects: Value) -> Result<Value> {
        for _ in 0..self.random.pick(&[0, 0, 1, 2]) {
            value = match self.random.below(5) {
                0 => self.with(Mul, value, &[0.5, 2.0, 0.0, -1.0])?,
                1 => self.with(Add, value, &[-1.0, 0.25, f32::INFINITY])?,
                2 => self.with(Div, value, &[3.0, -2.0])?,
                3 => self.with(Max, value, &[-2.0, 0.0])?,
                _ => self.steps.floor(value)?,
            };
        }
        let [zero, one] = [self.number(&[0.0])?, self.number(&[1.0])?];
        value = match self.random.below(10) {
            0 => self.steps.softmax(value, 1)?,
            1 => self.steps.clip(value, zero, one)?,
            2 => self.steps.tanh(value)?,
            3 => self.steps.exp(value).and_then(|it| self.steps.min(it, one))?,
            4 => {
                let opposite = self.steps.call(Neg, &[value])?;
                self.steps.sigmoid(opposite).and_then(|it| self.steps.sub(one, it))?
            }
            _ => self.steps.sigmoid(value)?,
        };
        for _ in 0..self.random.pick(&[0, 0, 1, 1, 2]) {
            value = match self.random.below(6) {
                0 | 1 => self.steps.sigmoid(objects).and_then(|it| self.steps.mul(it, value))?,
                2 => {
                    let function = self.random.pick(&[Greater, GreaterOrEqual, Less]);
                    let is_object = self.with(function, objects, &[0.0, -1.0])?;
                    let otherwise = self.number(&[0.0, 0.0, 0.5, 1.0])?;
                    self.steps.call(Where, &[is_object, value, otherwise])?
                }
                3 => {
                    let codes = self.steps.quantize(value, U8, Quant::new(1.0 / 256.0, 0)?)?;
                    self.steps.dequantize(codes, self.reals)?
                }
                4 => self.steps.cast(value, F16).and_then(|it| self.steps.cast(it, self.reals))?,
                _ => {
                    let shares = self.shares(value)?;
                    self.steps.mul(value, shares)?
                }
            };
        }
        Ok(value)
    }

    /// Four channels, each from some bins.
    fn boxes(&mut self, mut value: Value) -> Result<Value> {
        let &[batch, channels, anchors] = &self.shape(value)?[..] else { unreachable!() };
        if channels > 4 {
            let (bins, axis) = (
                self.steps.reshape(value, &[batch, 4, channels / 4, anchors])?,
                1 + self.random.below(2) as i32,
            );
            let bins = if axis == 1 { self.steps.transpose(bins, &[0, 2, 1, 3])? } else { bins };
            let (shares, weights) = (self.steps.softmax(bins, axis)?, self.shares(bins)?);
            value = self.steps.mul(shares, weights)?;
            value = self.steps.reduce(value, Aggregate::Sum, &[axis])?;
        } else {
            value = self.steps.sigmoid(value)?;
        }
        value = self.steps.reshape(value, &[batch, 4, anchors])?;
        let [low, high] = [self.part(value, 1, 0, 2)?, self.part(value, 1, 2, 2)?];
        let grid = self.shares(low)?;
        let corners = [self.steps.sub(grid, low)?, self.steps.add(grid, high)?];
        Ok(self.steps.concat(&corners, 1)?)
    }

    /// Any steps on a value of any shape, of which most treat its rows alone. One that is refused is left out.
    fn carry_on(&mut self, mut value: Value) -> Result<Value> {
        for _ in 0..self.random.below(4) {
            let shape = self.shape(value)?;
            let axis = self.random.below(shape.len());
            let mut step = |axis: i32| {
                anyhow::Ok(match self.random.below(11) {
                    0 => self.steps.softmax(value, axis)?,
                    1 => {
                        // The mean of integers is an f64, with which a device does little.
                        let kinds = if self.steps.info(value)?.dtype().is_float() { 4 } else { 3 };
                        self.steps.reduce(
                            value,
                            self.random.pick(&Aggregate::ALL[..kinds]),
                            &[axis],
                        )?
                    }
                    2 => self.steps.argmax(value, axis, I32)?,
                    3 => {
                        let order =
                            self.random.permutation(shape.len()).into_iter().map(|it| it as i32);
                        self.steps.transpose(value, &order.collect::<Vec<_>>())?
                    }
                    4 => self.part(value, axis, 1, 3)?,
                    5 => self.steps.concat(&[value, value], axis)?,
                    6 => self.steps.stack(&[value, value], axis)?,
                    7 => self.steps.cast(value, self.reals)?,
                    8 => self.steps.reverse(value, &[axis])?,
                    9 => self.with(Add, value, &[1.5])?,
                    _ => {
                        let shares = self.shares(value)?;
                        self.steps.mul(value, shares)?
                    }
                })
            };
            value = step(axis as i32).unwrap_or(value);
        }
        Ok(value)
    }

    /// The outputs of some selector, and the anchors that it chose if it names them.
    fn select(&mut self, boxes: Value, scores: Value) -> Result<(Vec<Value>, Option<Value>)> {
        let (shape, score) =
            (self.shape(scores)?, self.random.pick(&[0.5, 0.5, 0.5, 0.25, 0.9, 0.0, -1.0, 1.0]));
        let (most, head) = (
            self.random.pick(&[1, 5, 30, shape[2] + 2]).min(300),
            self.steps.concat(&[boxes, scores], 1)?,
        );
        let best = self.steps.reduce(scores, Aggregate::Max, &[0, 1])?;
        let (best, function) = (
            self.steps.reshape(best, &shape[2..])?,
            self.random.pick(&[Greater, Greater, GreaterOrEqual, Less]),
        );
        let mut mask = self.with(function, best, &[score])?;
        if self.random.one_in(4) {
            let is_modest = self.with(Less, best, &[0.99])?;
            mask = self.steps.call(And, &[is_modest, mask])?;
        }
        let (quant, is_coded) = (Quant::new(1.0 / 128.0, -20)?, self.random.one_in(4));
        let mut coded =
            |value| if is_coded { self.steps.quantize(value, I8, quant) } else { Ok(value) };
        let [head, boxes, scores] = [coded(head)?, coded(boxes)?, coded(scores)?];
        Ok(match self.random.below(10) {
            0..3 if self.batch == 1 => {
                let options = DetectOptions::new().classes(shape[1]).score(score).most(most);
                let all = self
                    .steps
                    .detect(head, &options.candidates(self.random.pick(&[7, 9999, 9999])))?;
                (all.into(), Some(all[1]))
            }
            0..5 => {
                let options = SuppressionOptions::new(most.min(9), 0.5)
                    .score(score)
                    .index_type(self.random.pick(&[I32, I64]));
                let inputs = [self.steps.transpose(boxes, &[0, 2, 1])?, scores];
                let [rows, count] = self.steps.select("suppress", &inputs, |it| {
                    NonMaxSuppression::new(&it[0], &it[1], &options)
                })?;
                (vec![rows, count], Some(self.part(rows, 1, 2, 1)?))
            }
            5 => (self.steps.compress(head, mask, 2, most)?.into(), None),
            6 => {
                let rows = self.steps.transpose(head, &[2, 0, 1])?;
                (self.steps.compress(rows, mask, 0, most)?.into(), None)
            }
            7 => {
                let all: [_; 3] =
                    self.steps.select("find", &[mask], |it| NonZero::new(&it[0], most, I64))?;
                (all.into(), Some(all[0]))
            }
            8 => (Vec::new(), Some(self.steps.top_k(best, 0, most.min(shape[2]))?[1])),
            _ => {
                let info = TensorInfo::new(
                    self.random.pick(&[I32, I64]),
                    &[2, most.min(9)][self.random.below(2)..],
                )?;
                (Vec::new(), Some(self.steps.input(&info)?))
            }
        })
    }

    fn outputs(&mut self) -> Result<Vec<Value>> {
        let channels = [
            self.random.pick(&[4, 4, 12, 16]),
            1,
            self.random.pick(&[1, 2, 3, 5, 18]),
            self.random.pick(&[1, 3]),
        ];
        let [bins, objects, classes, extras] = self.logits(channels)?;
        let boxes = bins.into_iter().map(|it| self.boxes(it)).collect::<Result<Vec<_>>>()?;
        let scores = classes.into_iter().zip(objects).map(|it| self.scores(it.0, it.1));
        let scores = scores.collect::<Result<Vec<_>>>()?;
        let [boxes, scores, extras] = [boxes, scores, extras].map(|it| self.steps.concat(&it, 2));
        let (boxes, scores, extras) = (boxes?, scores?, extras?);
        let (mut outputs, anchors) = self.select(boxes, scores)?;
        if let Some(first) = outputs.first().copied() {
            outputs.push(self.carry_on(first)?);
            outputs.retain(|&it| it != first || self.random.rng.bool());
        }
        let gathers = self.random.below(3).max(outputs.is_empty().into());
        for anchors in anchors.into_iter().cycle().take(gathers) {
            let (shares, skips) = (self.shares(extras)?, self.random.rng.bool());
            let points = self.steps.add(extras, shares)?;
            let data = self.random.pick(&[points, points, boxes, scores]);
            let taken = self.steps.apply("gather", &[data, anchors], |it| {
                Ok(Gather::new(&it[0], &it[1], 2)?.skip_out_of_range(skips))
            })?;
            outputs.push(self.carry_on(taken)?);
        }
        // A value that is needed whole is not computed again.
        outputs.extend(self.random.one_in(10).then(|| self.random.pick(&[boxes, scores])));
        Ok(outputs)
    }
}

/// Logits on a grid, so that some tie with a threshold, of which one in `rarity` is high. Or else indices.
fn data(
    random: &mut Random,
    info: &TensorInfo,
    anchors: usize,
    rarity: usize,
) -> Result<HostTensor, Error> {
    let (mut tensor, oddity) = (random.input(info)?, random.pick(&[9, 99, 1 << 30, 1 << 30]));
    let logit = |random: &mut Random| match (random.one_in(oddity), random.one_in(rarity)) {
        (true, _) => random.pick(&[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]),
        (_, true) => random.pick(&[0.0, 0.0, 0.25, 0.5, 1.0, 2.25, 4.0]),
        _ => -2.0 - random.below(16) as f64 / 4.0,
    };
    let size = info.dtype().size();
    for cell in tensor.bytes.chunks_exact_mut(size).filter(|_| !info.dtype().is_float()) {
        let whole = match info.quant() {
            Some(quant) => {
                i64::from(quant.zero_point())
                    + (logit(random) / f64::from(quant.scale())) as i8 as i64
            }
            None if random.one_in(oddity) => {
                random.pick(&[anchors as i64, !(anchors as i64), i32::MIN.into()])
            }
            None => random.below(2 * anchors) as i64 - anchors as i64,
        };
        cell.copy_from_slice(&whole.to_le_bytes()[..size]);
    }
    if info.dtype().is_float() {
        random.overwrite(&mut tensor, |random| Some(logit(random)));
    }
    Ok(tensor)
}

fn try_drawing(random: &mut Random, reordering: Reordering) -> Result<[Case; 2]> {
    let (count, each) = (random.pick(&[1, 1, 2, 3, 3, 4]), random.pick(&[1, 1, 1, 3]));
    let side = (random.size / (3 * count * each)).isqrt().max(2);
    let mut level = |_| match random.one_in(4) {
        true => [each, 1, 1 + random.extent(side * side / 2)],
        false => [each, random.extent(side), 1 + random.below(side)],
    };
    let levels: Vec<_> = (0..count).map(&mut level).collect();
    let anchors = levels.iter().map(|it| it.iter().product::<usize>()).sum();
    let (batch, reals) = (random.pick(&[1, 1, 1, 2]), random.pick(&[F32, F32, F32, F16]));
    let mut tail = Tail { random, steps: Pipeline::builder(), batch, levels, reals };
    tail.steps.reordering = reordering;
    let outputs = tail.outputs()?;
    let pipeline = tail.steps.finish(&outputs).context("finishing")?;
    let rarities = [(); 2].map(|()| random.pick(&[1, 4, 30, 30, 200, 1 << 30]));
    runs_of(random, pipeline, |random, info, run| data(random, info, anchors, rarities[run]))
}

/// Two runs, as [`pipelines::draw`](super::pipelines::draw) gives. The steps and the data do not depend on `reordering`.
pub fn draw(random: &mut Random, reordering: Reordering) -> [Case; 2] {
    loop {
        let runs = try_drawing(random, reordering).expect("valid steps make a valid pipeline");
        let is_valid = |case: &Case| case.result(&Backend::Reference).is_ok();
        if !meets_subnormals(&runs[1]) && (random.allows_bad_data || runs.iter().all(is_valid)) {
            return runs;
        }
    }
}

pub(super) fn tail(random: &mut Random) -> Result<Case, Error> {
    let reordering =
        random.pick(&[Reordering::Always, Reordering::Always, Reordering::WhereItPays]);
    let [_, case] = draw(random, reordering);
    Ok(case)
}
