//! The matrix of a warp from what a model found. cl/transforms.cl repeats it step for step.

use crate::transcendental::{cos, sin};

/// What shows where an output lies in the frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "only clops names it")]
pub enum Outline {
    /// So many points, and where they are to lie.
    Landmarks(usize),
    /// Two corners, and an angle. This and the next have the output's size.
    TurnedBox([f32; 2]),
    Corners([f32; 2]),
}

type Point = [f32; 2];

impl Outline {
    /// The rows of its matrix.
    pub const fn rows(self) -> usize {
        if matches!(self, Self::Corners(_)) { 3 } else { 2 }
    }

    /// `read` takes an input, a point of that, and a number of the point.
    pub(crate) fn matrix(self, read: impl Fn(usize, usize, usize) -> f32) -> [[f32; 3]; 3] {
        let point = |input, point| [0, 1].map(|axis| read(input, point, axis));
        match self {
            Self::Landmarks(count) => similarity(count, point),
            Self::TurnedBox(size) => {
                turned([0, 1, 2, 3].map(|it| read(0, 0, it)), read(1, 0, 0), size)
            }
            Self::Corners(size) => perspective([0, 1, 2, 3].map(|it| point(0, it)), size),
        }
    }
}

/// The inverse of the similarity that takes the points of input 0 nearest to those of input 1.
fn similarity(count: usize, point: impl Fn(usize, usize) -> Point) -> [[f32; 3]; 3] {
    let means = [0, 1].map(|input| {
        [0, 1].map(|axis| {
            (0..count).fold(0.0, |sum, it| sum + point(input, it)[axis]) * (1.0 / count as f32)
        })
    });
    let (mut spread, mut along, mut around) = (0.0, 0.0, 0.0);
    for number in 0..count {
        let [[x, y], [u, v]] =
            [0, 1].map(|input| [0, 1].map(|axis| point(input, number)[axis] - means[input][axis]));
        (spread, along, around) =
            (spread + (x * x + y * y), along + (x * u + y * v), around + (y * u - x * v));
    }
    let factor = spread / (along * along + around * around);
    let (a, b, [[x, y], [u, v]]) = (along * factor, around * factor, means);
    [[a, -b, x - (a * u - b * v)], [b, a, y - (b * u + a * v)], [0.0, 0.0, 1.0]]
}

fn turned([x1, y1, x2, y2]: [f32; 4], angle: f32, size: Point) -> [[f32; 3]; 3] {
    let (width, height, sin, cos) = (x2 - x1, y2 - y1, sin(angle), cos(angle));
    let row = |across: f32, down: f32, twice_centre: f32| {
        [across * (1.0 / size[0]), down * (1.0 / size[1]), (twice_centre - (across + down)) * 0.5]
    };
    [
        row(cos * width, -sin * height, x1 + x2),
        row(sin * width, cos * height, y1 + y2),
        [0.0, 0.0, 1.0],
    ]
}

/// Heckbert's mapping of a square to a quadrilateral.
fn perspective([a, b, c, d]: [Point; 4], size: Point) -> [[f32; 3]; 3] {
    let minus = |from: Point, to: Point| [from[0] - to[0], from[1] - to[1]];
    let cross = |first: Point, second: Point| first[0] * second[1] - first[1] * second[0];
    let (right, bottom) = (minus(b, c), minus(d, c));
    let (skew, factor) = (minus(minus(a, b), bottom), 1.0 / cross(right, bottom));
    let (g, h) = (cross(skew, bottom) * factor, cross(right, skew) * factor);
    let row =
        |across: f32, down: f32, start| [across * (1.0 / size[0]), down * (1.0 / size[1]), start];
    let [x, y] = [0, 1].map(|it| row(b[it] - a[it] + g * b[it], d[it] - a[it] + h * d[it], a[it]));
    [x, y, row(g, h, 1.0)]
}
