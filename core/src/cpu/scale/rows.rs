//! Goes down a tile of columns, with the latest two rows of the input at hand.

use crate::cpu::common::band::{BAND, Band, Columns, TILE};
use crate::cpu::common::lines::{STRIP, Strip};
use crate::plan::{Stretch, mix};
use core::ops::Range;

pub(super) struct Rows<'a> {
    resized: [&'a mut [Strip]; 2],
    /// One of the input's.
    line: &'a mut [Strip],
    channels: usize,
}

impl<'a> Rows<'a> {
    /// A vector may be read from a line's last number.
    fn line_strips(width: usize) -> usize {
        (width + 3).div_ceil(STRIP)
    }

    /// The floats that it takes, for an input of this `width`.
    pub fn room(channels: usize, width: usize) -> usize {
        2 * channels * TILE + Self::line_strips(width) * STRIP
    }

    pub fn new(room: &'a mut [f32], channels: usize, width: usize) -> Self {
        let (line, rest) = room.as_chunks_mut().0.split_at_mut(Self::line_strips(width));
        Self { resized: rest.split_at_mut(channels * TILE / STRIP).into(), line, channels }
    }

    /// Lets `visit` mix each band of `rows`. `read` takes a channel and a row of the input, and gives the columns' span of it.
    #[inline(always)]
    pub fn bands(
        &mut self,
        columns: &Columns,
        down: &Stretch,
        rows: Range<usize>,
        mut read: impl FnMut(usize, usize, &mut [Strip]),
        mut visit: impl FnMut(&Band),
    ) {
        let (mut held, mut first, strips) = ([usize::MAX; 2], rows.start, columns.strips());
        while first < rows.end {
            let positions = down.taps(first).positions;
            let all = (first..rows.end.min(first + BAND)).map(|row| down.taps(row));
            let weights: heapless::Vec<_, BAND> =
                all.map_while(|it| (it.positions == positions).then_some(it.weights)).collect();
            let mut slots = [0; 2];
            for (tap, row) in positions.into_iter().enumerate() {
                let known = held.iter().position(|&it| it == row);
                slots[tap] = known.unwrap_or(usize::from(held[0] == positions[1 - tap]));
                held[slots[tap]] = row;
                for channel in (0..self.channels).filter(|_| known.is_none()) {
                    read(channel, row, self.line);
                    resize_across(
                        columns,
                        self.line.as_flattened(),
                        &mut self.resized[slots[tap]][channel * strips..][..strips],
                    );
                }
            }
            visit(&Band {
                first,
                weights: &weights,
                rows: slots.map(|it| &self.resized[it][..self.channels * strips]),
                strips,
            });
            first += weights.len();
        }
    }
}

fn resize_across(columns: &Columns, line: &[f32], resized: &mut [Strip]) {
    if_simd!(isa => if columns.are_near {
        return crate::cpu::simd::resize_across(isa, columns, line, resized);
    });
    for (four, quads) in
        resized.as_flattened_mut().as_chunks_mut::<4>().0.iter_mut().zip(&columns.quads)
    {
        for (lane, value) in four.iter_mut().enumerate() {
            let [a, b] =
                quads.each_ref().map(|it| (it.weights[lane], line[it.positions[lane] as usize]));
            *value = mix([a.0, b.0], [a.1, b.1]);
        }
    }
}
