//! The filters of many taps. Both directions weigh whole vectors of 16 levels.
//!
//! Sixteen lines are read as a **band** and transposed, so that a vector holds one column of them.
//! The filtered band is transposed back into a ring of lines, from which rows are made.

use super::reader::LineReader;
use super::writer::Rows;
use crate::Filter;
use crate::cpu::common::strip::{Picked, STRIP, TAPS};
use crate::error::{Error, Result};
use crate::picture::filter::level_of_sum;
use crate::plan::sample::{Sample, Span};
use core::ops::Range;

const BAND: usize = 16;

/// A ring that would be larger holds only a panel of the columns, and the panels take turns.
const RING_BYTES: usize = 1 << 20;

type Vector = [u8; BAND];

/// As much of each line of a band as is read at once.
type Piece = [[Picked; 3]; BAND];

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
    fn new(plan: &Sample, spans: [Span; 2]) -> Self {
        let most_taps = spans.map(|span| span.scale.most_taps(plan.filter));
        let (blocks, channels) = (spans[0].shown().len().div_ceil(BAND), plan.canvas.channels);
        let lines = (most_taps[1] + BAND - 1).next_multiple_of(BAND);
        let panel = (RING_BYTES / (lines * BAND * channels)).min(blocks).max(1);
        Self { taps: plan.all_taps(&spans[0]), most_taps, blocks, panel, lines, channels }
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
pub(crate) fn scratch_len(plan: &Sample) -> usize {
    plan.antialiased().map_or(0, |spans| Sizes::new(plan, spans).words())
}

pub(super) struct Work<'a> {
    filter: Filter,
    spans: [Span; 2],
    sizes: Sizes,
    across: &'a mut [i32],
    down: &'a mut [i32],
    piece: &'a mut Piece,
    /// By channel and column.
    band: &'a mut [Vector],
    /// By channel, vector of columns, and line.
    ring: &'a mut [Vector],
}

impl<'a> Work<'a> {
    pub fn new(plan: &Sample, spans: [Span; 2], scratch: &'a mut [usize]) -> Result<Self> {
        let (sizes, span) = (Sizes::new(plan, spans), spans[0]);
        if scratch.len() < sizes.words() {
            return Err(Error::Scratch { needed: sizes.words(), found: scratch.len() });
        }
        let (across, rest) = bytemuck::cast_slice_mut(scratch).split_at_mut(sizes.weights()[0]);
        let (down, rest) = rest.split_at_mut(sizes.weights()[1]);
        let (piece, rest) =
            bytemuck::cast_slice_mut::<i32, u8>(rest).split_at_mut(size_of::<Piece>());
        let piece = &mut piece.as_chunks_mut().0.as_chunks_mut().0.as_chunks_mut().0[0];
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

    pub fn resize(&mut self, reader: &mut LineReader, rows: &mut dyn Rows) {
        let (across, width) = (self.spans[0], self.sizes.panel * BAND);
        reader.list(self.sizes.taps.clone().take(TAPS).map(|tap| across.in_frame(tap)));
        for start in across.shown().step_by(width) {
            self.resize_panel(reader, rows, start..across.shown().end.min(start + width));
        }
    }

    fn resize_panel(&mut self, reader: &mut LineReader, rows: &mut dyn Rows, shown: Range<usize>) {
        let ([across, down], lowest) = (self.spans, self.sizes.taps.start);
        let taps_of = |x| across.scale.taps(self.filter, across.resized(x));
        let read = (taps_of(shown.start).start - lowest) / BAND * BAND
            ..taps_of(shown.end - 1).end - lowest;
        let (mut next_band, mut levels) = (0, [[0; STRIP]; 3]);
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
                for (channel, levels) in levels.iter_mut().enumerate().take(self.sizes.channels) {
                    self.filter_down(
                        &taps,
                        channel,
                        (start - shown.start) / BAND,
                        levels.as_chunks_mut().0,
                    );
                }
                rows.write(
                    y,
                    start..shown.end.min(start + STRIP),
                    levels.each_ref().map(|row| &row[..]),
                );
            }
        }
    }

    /// Lines past the last keep what was there, which no row weighs.
    fn read_band(&mut self, reader: &mut LineReader, first_line: usize, taps: Range<usize>) {
        let ([across, down], columns) = (self.spans, self.sizes.columns());
        let lines = first_line..down.scale.from.min(first_line + BAND);
        for start in taps.clone().step_by(TAPS) {
            let count = TAPS.min(taps.end - start);
            let moved = if across.is_backwards { -(start as isize) } else { start as isize };
            for line in lines.clone() {
                reader.expect(down.in_frame((line + BAND).min(down.scale.from - 1)), moved);
                reader.read(down.in_frame(line), moved, count, &mut self.piece[line % BAND]);
            }
            for (channel, band) in self.band.chunks_mut(columns).enumerate() {
                let lines = self.piece.each_ref().map(|line| &line[channel]);
                transpose(lines, &mut band[start..][..count.next_multiple_of(BAND)]);
            }
        }
    }

    fn filter_band(&mut self, first_line: usize, first_column: usize) {
        let Sizes { panel, lines, most_taps, .. } = self.sizes;
        let across = &self.across[first_column * (2 + most_taps[0])..];
        let mut square = [[0; BAND]; BAND];
        for (band, ring) in
            self.band.chunks(self.sizes.columns()).zip(self.ring.chunks_mut(panel * lines))
        {
            for (entries, ring) in
                across.chunks(BAND * (2 + most_taps[0])).zip(ring.chunks_mut(lines))
            {
                let runs = entries
                    .chunks_exact(2 + most_taps[0])
                    .map(|entry| [(&band[entry[0] as usize..], &entry[2..][..entry[1] as usize])]);
                weigh_each(&mut square, runs);
                transpose(square.each_ref(), &mut ring[first_line % lines..][..BAND]);
            }
        }
    }

    /// Fills `levels` with one channel of a row, from its vector `first_block` on.
    fn filter_down(
        &self,
        taps: &Range<usize>,
        channel: usize,
        first_block: usize,
        levels: &mut [Vector],
    ) {
        let Sizes { panel, lines, .. } = self.sizes;
        let rings = self.ring[channel * panel * lines..][..panel * lines].chunks(lines);
        let first = taps.start % lines;
        let (before, wrapped) = self.down[..taps.len()].split_at(taps.len().min(lines - first));
        let runs = rings.skip(first_block).map(|ring| [(&ring[first..], before), (ring, wrapped)]);
        weigh_each(levels, runs);
    }
}

/// Sets each of `levels` to what its runs of vectors add up to, by their weights.
fn weigh_each<'a, const RUNS: usize>(
    levels: &mut [Vector],
    runs: impl Iterator<Item = [(&'a [Vector], &'a [i32]); RUNS]>,
) {
    if_simd!(isa => return crate::cpu::simd::sample::weigh_each(isa, levels, runs));
    for (levels, runs) in levels.iter_mut().zip(runs) {
        let mut sums = [0; BAND];
        for (vector, weight) in
            runs.into_iter().flat_map(|(vectors, weights)| vectors.iter().zip(weights))
        {
            sums.iter_mut().zip(vector).for_each(|(sum, &level)| *sum += weight * i32::from(level));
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
