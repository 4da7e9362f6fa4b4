//! What a selector tells a pipeline, so that work can follow its count.

use core::ops::Range;

/// The outputs before `count` are results, whose first positions on `axis` are in use. All their others are alike.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    pub count: usize,
    pub axis: usize,
}

/// A selector passes over each candidate that has no score of rank `least` or more. Without those it gives the same
/// results, but for the positions that it names.
#[derive(Clone, Debug)]
pub struct Threshold {
    /// The axis of the candidates in each input.
    pub axes: [usize; 2],
    /// The input that has the scores.
    pub input: usize,
    /// Where they lie on another of its axes, unless all of it is scores.
    pub scores: Option<(usize, Range<usize>)>,
    pub least: i64,
    /// The output whose last column, or else whose every element, is a candidate's position.
    pub positions: Option<Positions>,
}

impl Threshold {
    /// The rank of a bool that is true.
    pub const TRUE: i64 = -127;
}

#[derive(Clone, Copy, Debug)]
pub enum Positions {
    Elements(usize),
    LastColumn(usize),
}
