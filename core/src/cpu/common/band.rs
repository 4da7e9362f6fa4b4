//! What resizing works on: the taps of some columns, and the rows between two of the input's.

use super::lines::{STRIP, Strip};
use crate::plan::{Stretch, mix};
use core::ops::Range;

/// The most columns that are resized at a time, and the most rows in a band.
pub(crate) const TILE: usize = 256;
pub(crate) const BAND: usize = 8;

/// The columns whose classes are found together. Among more, more classes would be in the running.
pub(crate) const GROUP: usize = 8;

/// Those classes, for each row of a band.
pub(crate) type Labels = [[u16; GROUP]; BAND];

/// One of the two taps of four columns.
#[derive(Clone, Copy, Default)]
pub(crate) struct Quad {
    pub weights: [f32; 4],
    pub positions: [u32; 4],
    /// The least position, and the bytes of each f32 from there.
    pub least: u32,
    pub picks: [u32; 4],
}

/// Whole strips of an output's columns.
pub(crate) struct Columns {
    pub quads: heapless::Vec<[Quad; 2], { TILE / 4 }>,
    pub first: usize,
    /// The input's columns that they read. Positions count from its start.
    pub span: Range<usize>,
    /// Whether each quad reads within four neighbours.
    pub are_near: bool,
}

impl Columns {
    pub const fn new() -> Self {
        Self { quads: heapless::Vec::new(), first: 0, span: 0..0, are_near: false }
    }

    /// They start at `first`. Those that are not `wanted` have weights of 0.
    pub fn set(&mut self, stretch: &Stretch, first: usize, wanted: &Range<usize>) {
        let [a, b] = [wanted.start, wanted.end - 1].map(|it| stretch.taps(it).positions);
        (self.first, self.span, self.are_near) = (first, a[0].min(b[0])..a[1].max(b[1]) + 1, true);
        self.quads.clear();
        for start in (first..first + (wanted.end - first).next_multiple_of(STRIP)).step_by(4) {
            let mut both = [Quad::default(); 2];
            for lane in 0..4 {
                let nearest = (start + lane).max(wanted.start).min(wanted.end - 1);
                let taps = stretch.taps(nearest);
                for (tap, quad) in both.iter_mut().enumerate() {
                    quad.weights[lane] =
                        if nearest == start + lane { taps.weights[tap] } else { 0.0 };
                    quad.positions[lane] = (taps.positions[tap] - self.span.start) as u32;
                }
            }
            for quad in &mut both {
                let [first, .., last] = quad.positions;
                quad.least = first.min(last);
                quad.picks = quad.positions.map(|it| {
                    (it - quad.least).wrapping_mul(0x0404_0404).wrapping_add(0x0302_0100)
                });
                self.are_near &= first.abs_diff(last) < 4;
            }
            self.quads.extend([both]);
        }
    }

    pub fn strips(&self) -> usize {
        self.quads.len() * 4 / STRIP
    }
}

/// Rows of an output, from `first`, that all mix the same two of the input's.
pub(crate) struct Band<'a> {
    pub first: usize,
    pub weights: &'a [[f32; 2]],
    /// Those two, resized across: so many `strips` of each channel.
    pub rows: [&'a [Strip]; 2],
    pub strips: usize,
}

impl Band<'_> {
    #[inline(always)]
    pub fn value(&self, row: usize, channel: usize, column: usize) -> f32 {
        mix(
            self.weights[row],
            self.rows.map(|it| it.as_flattened()[channel * self.strips * STRIP + column]),
        )
    }
}
