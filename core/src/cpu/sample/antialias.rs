//! The filters of many taps. Both directions weigh whole vectors of 16 levels.
//!
//! Sixteen lines are read as a **band** and transposed, so that a vector holds one column of them.
//! The filtered band is transposed back into a ring of lines, from which rows are made.

use crate::Filter;
use crate::cpu::common::picture::{Rows, STRIP, Source};
use crate::error::{Error, Result};
use crate::picture::filter::level_of_sum;
use crate::plan::sample::{Sample, Span};
use core::ops::Range;

const BAND: usize = 16;

/// A ring that would be larger holds only a panel of the columns, and the panels take turns.
const RING_BYTES: usize = 1 << 20;

type Vector = [u8; BAND];

/// The pixels of a line that are read at once, and their levels in each line of a band.
const TAPS: usize = STRIP.div_ceil(64) * 32;
type Piece = [[u8; 3 * TAPS]; BAND];

/// Reads the levels of a line's taps, from the one at a distance from the first.
type Read<'a> = &'a mut dyn FnMut(usize, usize, &mut [u8]);

/// How much memory a plan takes.
struct Sizes {
    /// The taps across that any column needs.
    taps: Range<usize>,
    /// The most taps of one column, and of one row.
    most_taps: [usize; 2],
    /// The output's columns in whole vectors, and how many of those the ring holds.
    blocks: usize,
    panel: usize,
    /// The lines in the ring: a multiple of a band.
    lines: usize,
    channels: usize,
}

impl Sizes {
    fn new(filter: Filter, spans: [Span; 2], channels: usize) -> Self {
        let most_taps = spans.map(|span| span.scale.most_taps(filter));
        let blocks = spans[0].shown().len().div_ceil(BAND);
        let lines = (most_taps[1] + BAND - 1).next_multiple_of(BAND);
        let panel = (RING_BYTES / (lines * BAND * channels)).min(blocks).max(1);
        Self { taps: spans[0].all_taps(filter), most_taps, blocks, panel, lines, channels }
    }

    /// The length of one channel of the transposed band.
    fn columns(&self) -> usize {
        self.taps.len().next_multiple_of(BAND)
    }

    /// The words for each column's first tap, count and weights, and for one row's weights.
    fn weights(&self) -> [usize; 2] {
        [self.blocks * BAND * (2 + self.most_taps[0]), self.most_taps[1]]
    }

    /// The vectors for the transposed band, and for the ring.
    fn vectors(&self) -> [usize; 2] {
        [self.columns(), self.panel * self.lines].map(|it| it * self.channels)
    }

    fn words(&self) -> usize {
        let bytes =
            4 * self.weights().iter().sum::<usize>() + BAND * self.vectors().iter().sum::<usize>();
        (size_of::<Piece>() + bytes).div_ceil(size_of::<usize>())
    }
}

/// The words of scratch memory that a plan needs.
pub(crate) fn scratch_len(filter: Filter, spans: [Span; 2], channels: usize) -> usize {
    Sizes::new(filter, spans, channels).words()
}

pub(super) struct Work<'a> {
    filter: Filter,
    spans: [Span; 2],
    sizes: Sizes,
    across: &'a mut [i32],
    down: &'a mut [i32],
    piece: &'a mut Piece,
    /// By column and channel.
    band: &'a mut [Vector],
    /// By vector of levels, and line.
    ring: &'a mut [Vector],
}

impl<'a> Work<'a> {
    pub fn new(plan: &Sample, spans: [Span; 2], scratch: &'a mut [usize]) -> Result<Self> {
        let (sizes, span) = (Sizes::new(plan.filter, spans, plan.canvas.channels), spans[0]);
        if scratch.len() < sizes.words() {
            return Err(Error::Scratch { needed: sizes.words(), found: scratch.len() });
        }
        let (across, rest) = bytemuck::cast_slice_mut(scratch).split_at_mut(sizes.weights()[0]);
        let (down, rest) = rest.split_at_mut(sizes.weights()[1]);
        let (piece, rest) =
            bytemuck::cast_slice_mut::<i32, u8>(rest).split_at_mut(size_of::<Piece>());
        let piece = &mut piece.as_chunks_mut().0.as_chunks_mut().0[0];
        let (band, ring) = rest.as_chunks_mut().0.split_at_mut(sizes.vectors()[0]);
        // The columns that round up the last vector have no taps.
        across.fill(0);
        for (entry, x) in across.chunks_mut(2 + sizes.most_taps[0]).zip(span.shown()) {
            let taps = span.scale.taps(plan.filter, span.resized(x));
            (entry[0], entry[1]) = ((taps.start - sizes.taps.start) as i32, taps.len() as i32);
            let weights = span.scale.weights(plan.filter, span.resized(x));
            entry[2..].iter_mut().zip(weights).for_each(|(place, weight)| *place = weight);
        }
        Ok(Self { filter: plan.filter, spans, sizes, across, down, piece, band, ring })
    }

    pub fn resize(&mut self, source: &Source, rows: &mut dyn Rows) {
        let ([across, down], taps, channels) =
            (self.spans, self.sizes.taps.clone(), self.sizes.channels);
        let mut by_panels = |read: Read| {
            let (shown, width) = (across.shown(), self.sizes.panel * BAND);
            for start in shown.clone().step_by(width) {
                self.resize_panel(read, rows, start..shown.end.min(start + width));
            }
        };
        if_simd!(isa => if crate::cpu::simd::sample::with_lines(isa, source, [across, down], taps.start..taps.end.min(taps.start + TAPS), &mut by_panels) {
            return;
        });
        by_panels(&mut |line, first, levels| {
            for (pixel, tap) in levels.chunks_exact_mut(channels).zip(taps.start + first..taps.end)
            {
                pixel.copy_from_slice(
                    &source.levels([across.in_frame(tap), down.in_frame(line)])[..channels],
                );
            }
        });
    }

    fn resize_panel(&mut self, reader: Read, rows: &mut dyn Rows, shown: Range<usize>) {
        let ([across, down], lowest) = (self.spans, self.sizes.taps.start);
        let taps_of = |x| across.scale.taps(self.filter, across.resized(x));
        let read = (taps_of(shown.start).start - lowest) / BAND * BAND
            ..taps_of(shown.end - 1).end - lowest;
        let (mut next_band, mut levels) = (0, [[0; BAND]; 3 * STRIP / BAND]);
        for y in rows.wanted(down.shown()) {
            let taps = down.scale.taps(self.filter, down.resized(y));
            for band in next_band.max(taps.start / BAND)..taps.end.div_ceil(BAND) {
                self.read_band(reader, band * BAND, read.clone());
                self.filter_band(band * BAND, shown.start - across.shown().start);
                next_band = band + 1;
            }
            let weights = down.scale.weights(self.filter, down.resized(y));
            self.down.iter_mut().zip(weights).for_each(|(place, weight)| *place = weight);
            for start in shown.clone().step_by(STRIP) {
                let (columns, channels) =
                    (start..shown.end.min(start + STRIP), self.sizes.channels);
                let vectors = &mut levels[..columns.len().div_ceil(BAND) * channels];
                self.filter_down(&taps, (start - shown.start) * channels / BAND, vectors);
                rows.write(y, columns, levels.as_flattened());
            }
        }
    }

    /// Lines past the last keep what was there, which no row weighs.
    fn read_band(&mut self, reader: Read, first_line: usize, taps: Range<usize>) {
        let channels = self.sizes.channels;
        for start in taps.clone().step_by(TAPS) {
            let count = TAPS.min(taps.end - start);
            for line in first_line..self.spans[1].scale.from.min(first_line + BAND) {
                reader(
                    line,
                    start,
                    &mut self.piece[line % BAND][..count.next_multiple_of(32) * channels],
                );
            }
            let columns =
                &mut self.band[start * channels..][..count.next_multiple_of(BAND) * channels];
            transpose(self.piece.each_ref(), columns);
        }
    }

    fn filter_band(&mut self, first_line: usize, first_column: usize) {
        let Sizes { lines, most_taps, channels, .. } = self.sizes;
        let (across, mut squares) =
            (&self.across[first_column * (2 + most_taps[0])..], [[0; BAND]; 3 * BAND]);
        for (entries, rings) in
            across.chunks(BAND * (2 + most_taps[0])).zip(self.ring.chunks_mut(channels * lines))
        {
            weigh(&mut squares[..channels * BAND], channels, [channels, 1], |column| {
                let entry = &entries[column * (2 + most_taps[0])..];
                [(&self.band[entry[0] as usize * channels..], &entry[2..][..entry[1] as usize])]
            });
            for (square, ring) in squares.as_chunks::<BAND>().0.iter().zip(rings.chunks_mut(lines))
            {
                transpose(square.each_ref(), &mut ring[first_line % lines..][..BAND]);
            }
        }
    }

    /// Fills `levels` with those of a row, from its vector `first_vector` on.
    fn filter_down(&self, taps: &Range<usize>, first_vector: usize, levels: &mut [Vector]) {
        let (lines, first) = (self.sizes.lines, taps.start % self.sizes.lines);
        let (before, wrapped) = self.down[..taps.len()].split_at(taps.len().min(lines - first));
        weigh(levels, self.sizes.channels, [1, lines], |block| {
            let ring = &self.ring[(first_vector + block * self.sizes.channels) * lines..];
            [(&ring[first..], before), (ring, wrapped)]
        });
    }
}

/// Sets each `channels` of `levels` to what their `runs` of vectors add up to by their weights. The vectors of
/// a run lie `step` apart, and those of the next channel start `apart` further on.
fn weigh<'a, const RUNS: usize>(
    levels: &mut [Vector],
    channels: usize,
    [step, apart]: [usize; 2],
    runs: impl Fn(usize) -> [(&'a [Vector], &'a [i32]); RUNS],
) {
    if_simd!(isa => return match channels {
        1 => crate::cpu::simd::sample::weigh::<1, RUNS>(isa, levels.as_chunks_mut().0, [step, apart], runs),
        _ => crate::cpu::simd::sample::weigh::<3, RUNS>(isa, levels.as_chunks_mut().0, [step, apart], runs),
    });
    for (number, levels) in levels.iter_mut().enumerate() {
        let (mut sums, first) = ([0; BAND], number % channels * apart);
        for (vectors, weights) in runs(number / channels) {
            for (vector, weight) in vectors[first..].iter().step_by(step).zip(weights) {
                sums.iter_mut()
                    .zip(vector)
                    .for_each(|(sum, &level)| *sum += weight * i32::from(level));
            }
        }
        *levels = sums.map(level_of_sum);
    }
}

/// Sets `columns`, which are whole squares, from the start of `lines`.
fn transpose<const LEN: usize>(lines: [&[u8; LEN]; BAND], columns: &mut [Vector]) {
    if_simd!(isa => return crate::cpu::simd::sample::transpose(isa, lines, columns));
    for (at, column) in columns.iter_mut().enumerate() {
        *column = lines.map(|line| line[at]);
    }
}
