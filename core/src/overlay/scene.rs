//! The shapes of one object: its box, its label, its limbs and its points, in that order.
#![allow(missing_docs)]

use super::font::GLYPH_ROWS;
use super::label::letters;
use super::palette::{HUES, INK, WHITE};
use super::shape::{Form, Point, Shape};
use crate::conversion::nearest_whole;
use crate::transcendental::{cos, sin};

/// Twice the side of the largest frame. A box is cut off there, and a line that goes further is left out.
const FAR: f32 = 32767.0;

/// What all objects have in common.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    pub size: [i32; 2],
    pub scale: i32,
    /// The numbers in a row: 0, 4 or 6.
    pub columns: usize,
    pub is_turned: bool,
    pub has_labels: bool,
    pub points: usize,
    /// The least third number of a point that is shown, if points have one.
    pub visibility: Option<f32>,
    pub skeleton: &'a [[u16; 2]],
}

/// The numbers of one object.
pub(crate) trait Object {
    fn in_row(&self, column: usize) -> f32;
    fn angle(&self) -> f32;
    fn in_point(&self, point: usize, number: usize) -> f32;
    fn names(&self) -> impl Iterator<Item = u8>;
}

fn pixel(point: [f32; 2]) -> Option<Point> {
    point.iter().all(|it| it.abs() <= FAR).then(|| point.map(|it| nearest_whole(it) as i32))
}

/// A NaN and what is below 0 give 0.
fn class_of(object: &impl Object) -> u32 {
    (object.in_row(5) as u32).min(1 << 24)
}

impl Scene<'_> {
    /// That of its class, or else of its `number`.
    pub(crate) fn colour(&self, number: usize, object: Option<&impl Object>) -> usize {
        object.filter(|_| self.columns == 6).map_or(number, |it| class_of(it) as usize) % HUES
    }

    pub(crate) fn shapes(
        &self,
        number: usize,
        object: &impl Object,
        visit: &mut impl FnMut(Shape),
    ) {
        let (colour, thickness) = (self.colour(number, Some(object)), 2 * self.scale);
        if self.columns > 0 {
            let Some(around) = self.outline(object, colour, visit) else { return };
            if self.has_labels {
                self.label(object, around, colour, visit);
            }
        }
        let point = |point: usize| {
            let is_visible = self.visibility.is_none_or(|least| object.in_point(point, 2) >= least);
            pixel([0, 1].map(|it| object.in_point(point, it))).filter(|_| is_visible)
        };
        for limb in self.skeleton {
            if let [Some(from), Some(to)] = limb.map(|it| point(it.into())) {
                visit(Shape::stroke([from, to], thickness, colour));
            }
        }
        (0..self.points)
            .filter_map(point)
            .for_each(|it| visit(Shape::dot(it, thickness + 1, WHITE)));
    }

    /// Returns the bounds of the box, unless the object is left out.
    fn outline(
        &self,
        object: &impl Object,
        colour: usize,
        visit: &mut impl FnMut(Shape),
    ) -> Option<[Point; 2]> {
        let (corners, thickness) =
            ([0, 2].map(|it| [object.in_row(it), object.in_row(it + 1)]), 2 * self.scale);
        let [low, high] = corners.map(|it| pixel(it.map(|it| it.clamp(-FAR, FAR))));
        let ([left, top], [right, bottom]) = (low?, high?);
        if left >= right || top >= bottom || (4..self.columns).any(|it| object.in_row(it).is_nan())
        {
            return None;
        }
        if !self.is_turned {
            let sides = [
                [[left, top], [right, bottom.min(top + thickness)]],
                [[left.max(right - thickness), top], [right, bottom]],
                [[left, top.max(bottom - thickness)], [right, bottom]],
                [[left, top], [right.min(left + thickness), bottom]],
            ];
            sides.into_iter().for_each(|it| visit(Shape::block(it, colour)));
            return Some([[left, top], [right, bottom]]);
        }
        let ([[x1, y1], [x2, y2]], sin, cos) = (corners, sin(object.angle()), cos(object.angle()));
        let corner = |across: f32, down: f32| {
            pixel(
                [x1 + x2 + (across * cos - down * sin), y1 + y2 + (across * sin + down * cos)]
                    .map(|it| it * 0.5),
            )
        };
        let (width, height) = (x2 - x1, y2 - y1);
        let all = [
            corner(-width, -height)?,
            corner(width, -height)?,
            corner(width, height)?,
            corner(-width, height)?,
        ];
        (0..4).for_each(|it| visit(Shape::stroke([all[it], all[(it + 1) % 4]], thickness, colour)));
        Some(
            [i32::min, i32::max].map(|best| {
                [0, 1].map(|axis| all.iter().map(|it| it[axis]).fold(all[0][axis], best))
            }),
        )
    }

    /// It stands on the box, or inside where the frame has no room above.
    fn label(
        &self,
        object: &impl Object,
        [low, high]: [Point; 2],
        colour: usize,
        visit: &mut impl FnMut(Shape),
    ) {
        if (0..2).any(|it| low[it] >= self.size[it] || high[it] <= 0) {
            return;
        }
        let letters = letters(object.names(), class_of(object), object.in_row(4));
        let (width, height) =
            (8 * self.scale * letters.len() as i32, GLYPH_ROWS as i32 * self.scale);
        let (x, y) = (
            low[0].min(self.size[0] - width).max(0),
            if low[1] >= height { low[1] - height } else { low[1].max(0) },
        );
        let bounds = [[x, y], [x + width, y + height]];
        visit(Shape::block(bounds, colour));
        visit(Shape { bounds, colour: INK, form: Form::Text(&letters, self.scale) });
    }
}
