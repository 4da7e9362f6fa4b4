//! What every family makes of one picture's outputs, and the steps that their recipes share.

use super::options::{DecoderOptions, Extra, Scores};
use crate::error::{Result, with_room};
use crate::{Builder, Value};
use clops_core::{AxisRange, DType, Function, TensorInfo};
use core::ops::Range;

/// Detection takes no more.
pub const MOST_ANCHORS: usize = 1 << 20;

/// Each value is f32 `[1, rows, anchors]`.
pub struct Head {
    pub boxes: Value,
    pub has_corners: bool,
    /// Whether boxes may go from 0 to 1, and not be pixels.
    pub may_be_shares: bool,
    pub scores: Scored,
    pub extra: Option<(Extra, Value)>,
}

pub enum Scored {
    /// A row for each class.
    ByClass(Value),
    /// The model has chosen: a row of scores, best first, and a row of classes.
    Chosen(Value),
}

impl Head {
    /// With boxes in pixels.
    pub fn new(
        boxes: Value,
        has_corners: bool,
        scores: Value,
        extra: Option<(Extra, Value)>,
    ) -> Self {
        Self { boxes, has_corners, may_be_shares: false, scores: Scored::ByClass(scores), extra }
    }
}

/// One picture of a model's output.
#[derive(Clone)]
pub struct Output {
    /// Among the model's outputs, for messages.
    pub number: usize,
    pub info: TensorInfo,
    pub value: Value,
}

impl core::fmt::Display for Output {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "output {}, {},", self.number, self.info)
    }
}

impl Output {
    /// Fails if the codes of an output that has nothing but scores show that those are not what `options` say.
    pub fn check_scores(&self, options: &DecoderOptions) -> Result {
        let Some(quant) = self.info.quant() else { return Ok(()) };
        let lowest = if self.info.dtype().is_signed() { -128 } else { 0 } - quant.zero_point();
        let [low, high] = [lowest, lowest + 255].map(|steps| steps as f32 * quant.scale());
        match options.scores {
            Scores::Probabilities if low < -2.0 => {
                misfit!("{self} has scores from {low} to {high}, which are logits")
            }
            Scores::Logits if low > -0.1 && high < 1.1 => {
                misfit!("{self} has scores from {low} to {high}, which are no logits")
            }
            _ => Ok(()),
        }
    }
}

impl Builder {
    pub(super) fn reals(&mut self, value: Value) -> Result<Value> {
        match self.info(value)?.quant() {
            Some(_) => self.dequantize(value, DType::F32),
            None => self.typed(value, DType::F32),
        }
    }

    /// Some positions of an axis.
    pub(super) fn part(&mut self, value: Value, axis: usize, range: Range<usize>) -> Result<Value> {
        if range == (0..self.info(value)?.shape()[axis]) {
            return Ok(value);
        }
        self.slice(value, &[AxisRange::new(axis as i32, range.start as i64, range.end as i64)])
    }

    /// Rows that follow each other from the first, in pieces of these lengths.
    pub(super) fn rows<const N: usize>(
        &mut self,
        value: Value,
        lens: [usize; N],
    ) -> Result<[Value; N]> {
        let (mut pieces, mut start) = ([value; N], 0);
        for (piece, len) in pieces.iter_mut().zip(lens) {
            (*piece, start) = (self.part(value, 1, start..start + len)?, start + len);
        }
        Ok(pieces)
    }

    /// A function of a value and a number.
    pub(super) fn with(&mut self, function: Function, value: Value, number: f32) -> Result<Value> {
        let number = self.constant(&[], &[number])?;
        self.call(function, &[value, number])
    }

    /// `value * factor + term`
    pub(super) fn scaled(&mut self, value: Value, factor: Value, term: Value) -> Result<Value> {
        let product = self.mul(value, factor)?;
        self.add(product, term)
    }

    /// A constant `[1, N, anchors]`, with a column for each of `anchors`.
    pub(super) fn columns<A, const N: usize>(
        &mut self,
        anchors: &[A],
        column: impl Fn(&A) -> [f32; N],
    ) -> Result<Value> {
        let mut numbers = with_room(N * anchors.len())?;
        (0..N).for_each(|row| numbers.extend(anchors.iter().map(|anchor| column(anchor)[row])));
        self.constant(&[1, N, anchors.len()], &numbers)
    }

    pub(super) fn probabilities(
        &mut self,
        scores: Value,
        options: &DecoderOptions,
    ) -> Result<Value> {
        match options.scores {
            Scores::Probabilities => Ok(scores),
            Scores::Logits => self.sigmoid(scores),
            Scores::SoftmaxLogits => self.softmax(scores, 1),
        }
    }

    /// The scores of the anchors that pass a test. Only the test is then read for the others.
    pub(super) fn only_if(&mut self, passes: Value, scores: Value) -> Result<Value> {
        let none = self.constant(&[], &[f32::NEG_INFINITY])?;
        self.call(Function::Where, &[passes, scores, none])
    }

    pub(super) fn times_objectness(
        &mut self,
        objectness: Value,
        scores: Value,
        options: &DecoderOptions,
    ) -> Result<Value> {
        let (passes, products) = (
            self.with(Function::Greater, objectness, options.score)?,
            self.mul(objectness, scores)?,
        );
        self.only_if(passes, products)
    }

    /// Scores `[1, columns, anchors]` without their first, if that is the background's.
    /// Classes count from 1 if `options` have counted it.
    pub(super) fn without_background(
        &mut self,
        scores: Value,
        options: &DecoderOptions,
    ) -> Result<Value> {
        let (columns, anchors) = self.info(scores).map(|it| (it.shape()[1], it.shape()[2]))?;
        let others = self.part(scores, 1, columns.min(2) - 1..columns)?;
        if columns == 1 || columns > options.classes {
            return Ok(others);
        }
        let none = self.constant(&[1, 1, 1], &[f32::NEG_INFINITY])?;
        let none = self.broadcast(none, &[1, 1, anchors])?;
        self.concat(&[none, others], 1)
    }
}
