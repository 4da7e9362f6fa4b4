//! Which pixels a shape covers. A pair is an x and a y.

use super::font::{GLYPH_ROWS, GLYPHS};
use core::ops::Range;

pub(crate) type Point = [i32; 2];

/// A slope is in units of 2^-14.
const SLOPE_BITS: i32 = 14;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape<'a> {
    /// Its first pixel, and the one after its last. It covers nothing outside them.
    pub bounds: [Point; 2],
    pub colour: usize,
    pub form: Form<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form<'a> {
    Block,
    Stroke(Stroke),
    /// It is as wide as its bounds, whose side is odd.
    Dot,
    /// Glyphs, whose pixels each become so many a side. They leave chroma as it is.
    Text(&'a [u16], i32),
}

/// It has a short run of pixels for each position on the axis that it goes further `along`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stroke {
    pub along: usize,
    from: Point,
    slope: i32,
    run: i32,
}

impl Stroke {
    pub fn run_at(&self, position: i32) -> Range<i32> {
        let rise = ((position - self.from[self.along]) * self.slope + (1 << (SLOPE_BITS - 1)))
            >> SLOPE_BITS;
        let start = self.from[1 - self.along] + rise - self.run / 2;
        start..start + self.run
    }
}

impl Shape<'_> {
    pub fn block(bounds: [Point; 2], colour: usize) -> Self {
        Self { bounds, colour, form: Form::Block }
    }

    pub fn dot(centre: Point, radius: i32, colour: usize) -> Self {
        let bounds = [centre.map(|it| it - radius), centre.map(|it| it + radius + 1)];
        Self { bounds, colour, form: Form::Dot }
    }

    /// Its ends lie within 2^15 of the origin.
    pub fn stroke([from, to]: [Point; 2], thickness: i32, colour: usize) -> Self {
        let way = [to[0] - from[0], to[1] - from[1]];
        let along = usize::from(way[1].abs() > way[0].abs());
        let slope = (way[1 - along] << SLOPE_BITS).checked_div(way[along]).unwrap_or(0);
        // A slanted run is longer by the root of 1 + slope², which is about 1 + 27 / 64 slope².
        let run =
            thickness + ((thickness * ((slope * slope) >> SLOPE_BITS) * 27 + (1 << 19)) >> 20);
        let bounds = [
            [0, 1].map(|it| from[it].min(to[it]) - thickness / 2),
            [0, 1].map(|it| from[it].max(to[it]) + thickness / 2),
        ];
        Self { bounds, colour, form: Form::Stroke(Stroke { along, from, slope, run }) }
    }

    /// The columns and the rows of its bounds in a frame.
    #[inline(always)]
    pub fn clipped(&self, size: Point) -> [Range<i32>; 2] {
        [0, 1].map(|it| self.bounds[0][it].max(0)..self.bounds[1][it].min(size[it]))
    }

    /// For a pixel within its bounds.
    pub fn covers(&self, pixel: Point) -> bool {
        let [x, y] = [0, 1].map(|it| pixel[it] - self.bounds[0][it]);
        match self.form {
            Form::Block => true,
            Form::Stroke(it) => it.run_at(pixel[it.along]).contains(&pixel[1 - it.along]),
            Form::Dot => {
                let radius = (self.bounds[1][0] - self.bounds[0][0]) / 2;
                (x - radius).pow(2) + (y - radius).pow(2) <= radius * (radius + 1)
            }
            Form::Text(letters, scale) => {
                let [x, y] = [x, y].map(|it| (it / scale) as usize);
                GLYPHS[usize::from(letters[x / 8])].rows[y % GLYPH_ROWS] << (x % 8) >= 0x80
            }
        }
    }
}
