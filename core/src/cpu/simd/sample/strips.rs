//! The filters of two taps a side, in strips of as many columns as there is room for.

use super::decoder::{Decoder, single};
use super::resampler::Resampler;
use super::room::{Aligned, Kept, Line, Room};
use super::table::{Blend, STEP};
use crate::Filter;
use crate::cpu::common::picture::{Rows, STRIP, Source, Taps};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::copy::copy;
use crate::picture::filter::{Pair, Scale};
use crate::plan::Nest;
use crate::plan::sample::{Coding, Span};
use core::ops::Range;

/// The bytes for a strip's tables and lines, which should stay in the first cache.
const ROOM: usize = 48 * STRIP;

/// Lines that are turned together, and the most levels of each.
const BAND: usize = 40;
const BAND_LEVELS: usize = STRIP * 3 / 5 / STEP * STEP;

/// Up to this ratio, converting a whole line costs less than picking its taps first.
const DENSE_RATIO: usize = 5;

/// Makes the levels of some columns, a line at a time.
struct Strip<'a> {
    decoder: Decoder<'a>,
    /// Blends what was converted first.
    blender: Option<(Resampler<'a>, [&'a mut [u8]; 2], Kept)>,
    /// The bytes that it makes, up to a whole step.
    len: usize,
}

/// Returns false if the taps of one pixel lie too far apart. It may then have written a part.
#[inline(never)]
pub(crate) fn resize(isa: Isa, source: &Source, spans: [Span; 2], rows: &mut dyn Rows) -> bool {
    let (plan, shown) = (source.plan, [spans[0].shown(), rows.wanted(spans[1].shown())]);
    if shown[1].is_empty() || only_copy(source, spans, &shown, rows) {
        return true;
    }
    let blend = match spans.map(|span| blend_of(plan.filter, span.scale)) {
        [across, down] if across == down => across,
        _ => general(plan.filter),
    };
    let strides = plan.pixels.components[0].strides.map(isize::unsigned_abs);
    let (axis, channels) =
        (usize::from((1..strides[0]).contains(&strides[1])), plan.canvas.channels);
    let (Aligned(room), Aligned(levels)) = (&mut Aligned([0; ROOM]), &mut Aligned([0; 3 * STRIP]));
    let (mut start, mut width) =
        (shown[axis].start, if axis > 0 { BAND_LEVELS } else { 3 * STRIP } / channels);
    let lines = &mut Taps::new(plan, &spans, 1 - axis);
    let (band, room) = room.split_at_mut(if axis > 0 { BAND * BAND_LEVELS } else { 0 });
    while start < shown[axis].end {
        let is_second_of_two = plan.shares_chroma(axis) && spans[axis].resized(start) % 2 == 1;
        let columns = start..shown[axis].end.min(start + if is_second_of_two { 1 } else { width });
        let Some(mut strip) =
            Strip::new(&mut Room(room), source, &spans, axis, blend, columns.clone())
        else {
            width = if width > STEP { width.div_ceil(2 * STEP) * STEP } else { width / 2 };
            if width == 0 {
                return false;
            }
            continue;
        };
        if axis > 0 {
            turn(
                isa,
                &mut strip,
                [shown[0].clone(), columns.clone()],
                channels,
                lines,
                [band, levels],
                rows,
            );
        }
        for y in shown[1].clone().take_while(|_| axis == 0) {
            match rows.room(y, columns.clone(), strip.len, y + 1 < shown[1].end) {
                Some(room) => strip.run(isa, &lines.both(y), room),
                None => {
                    strip.run(isa, &lines.both(y), &mut levels[..strip.len]);
                    rows.write(y, columns.clone(), levels);
                }
            }
        }
        start = columns.end;
    }
    true
}

fn general(filter: Filter) -> Blend {
    if filter == Filter::BilinearFast { Blend::Fast } else { Blend::Exact }
}

/// In a whole ratio, a pixel's centre lies on one of the frame's, or half way between two.
fn blend_of(filter: Filter, Scale { from, to }: Scale) -> Blend {
    match (from % to, from / to % 2) {
        _ if filter == Filter::Nearest => Blend::Copy,
        (0, 1) => Blend::Copy,
        (0, _) => Blend::Mean,
        _ => general(filter),
    }
}

/// Crops, turns, mirrors and whole ratios that change no byte are left to the copy loops. Returns whether this is one.
fn only_copy(
    source: &Source,
    spans: [Span; 2],
    shown: &[Range<usize>; 2],
    rows: &mut dyn Rows,
) -> bool {
    let (plan, pixels) = (source.plan, &source.plan.pixels);
    let (component, is_even) =
        (pixels.components[0], |span: &Span| span.scale.from.is_multiple_of(span.scale.to));
    let is_copy =
        spans.iter().all(|span| is_even(span) && blend_of(plan.filter, span.scale) == Blend::Copy);
    if !is_copy || pixels.coding != Coding::Plain || pixels.makes_grey || component.shifts != [0; 2]
    {
        return false;
    }
    let [first, second, third] = source.origins;
    let (mut start, next) = if plan.canvas.is_reversed {
        (third, second.wrapping_sub(third))
    } else {
        (first, second.wrapping_sub(first))
    };
    let [across, down] = [0, 1].map(|axis| {
        let Span { scale, is_backwards, .. } = spans[axis];
        start =
            start.wrapping_add(component.distance(
                axis,
                Taps::new(plan, &spans, axis).pair(shown[axis].start, false).taps[0],
            ));
        component.strides[axis]
            .wrapping_mul((scale.from / scale.to) as isize * if is_backwards { -1 } else { 1 })
    });
    rows.copy(shown.clone(), source.planes[0], start, [across, down, next as isize])
}

/// Writes a strip whose lines are the output's `columns`. `band` and `levels` are room to work in.
#[inline(never)]
fn turn(
    isa: Isa,
    strip: &mut Strip,
    [columns, ys]: [Range<usize>; 2],
    channels: usize,
    lines: &mut Taps,
    [band, levels]: [&mut [u8]; 2],
    rows: &mut dyn Rows,
) {
    let len = strip.len;
    for first in columns.clone().step_by(BAND) {
        let xs = first..columns.end.min(first + BAND);
        xs.clone()
            .zip(band.chunks_exact_mut(len))
            .for_each(|(x, line)| strip.run(isa, &lines.both(x), line));
        if rows.copy([xs.clone(), ys.clone()], band, 0, [len as isize, channels as isize, 1]) {
            continue;
        }
        let (row, most) = (xs.len() * channels, levels.len() / (xs.len() * channels));
        for top in ys.clone().step_by(most) {
            let (count, pixel) = (most.min(ys.end - top), channels as isize);
            let axes =
                [(channels, 1, 1), (xs.len(), pixel, len as isize), (count, row as isize, pixel)];
            copy(isa, &Nest::of([1; 2], 0, (top - ys.start) * channels, &axes), band, levels);
            (top..top + count)
                .zip(levels.chunks_exact(row))
                .for_each(|(y, levels)| rows.write(y, xs.clone(), levels));
        }
    }
}

impl<'a> Strip<'a> {
    /// `None` if there is no room for so many `columns`, or they lie too far apart.
    fn new(
        room: &mut Room<'a>,
        source: &'a Source<'a>,
        spans: &[Span; 2],
        axis: usize,
        blend: Blend,
        columns: Range<usize>,
    ) -> Option<Self> {
        let (plan, count, channels) = (source.plan, columns.len(), source.plan.canvas.channels);
        let (span, mut taps) = (&spans[axis], Taps::new(plan, spans, axis));
        let mut pair = |at: usize, is_chroma: bool| taps.pair(columns.start + at, is_chroma);
        let ends = [pair(count - 1, false).taps, pair(0, false).taps];
        let (lowest, highest) =
            (*ends.as_flattened().iter().min()?, *ends.as_flattened().iter().max()?);
        if blend == Blend::Copy
            || plan.resizes_planes()
            || plan.pixels.coding == Coding::Plain && !plan.pixels.makes_grey
        {
            let is_in_step = lowest % 2 == 0
                && (count == 1 || span.resized(columns.start) % 2 == 0 || !plan.resizes_planes());
            let is_whole = blend == Blend::Copy
                && span.scale.from == span.scale.to
                && !span.is_backwards
                && is_in_step;
            let dense = if is_whole { Decoder::dense(source, axis, lowest, count) } else { None };
            let decoder = dense
                .or_else(|| Decoder::resampled(room, source, axis, blend, count, &mut pair))?;
            return Some(Self { len: decoder.len, decoder, blender: None });
        }
        let first = lowest - lowest % 2;
        let dense = Decoder::dense(source, axis, first, highest + 1 - first)
            .filter(|_| highest - lowest <= DENSE_RATIO * count);
        let resampler =
            Resampler::new(room, blend, axis > 0, &[0, 1, 2][..channels], count, &mut |at| {
                let Pair { taps, weights } = pair(at, false);
                let places = if dense.is_some() {
                    taps.map(|tap| tap - first)
                } else {
                    [2 * at, 2 * at + 1]
                };
                (places.map(|place| place * channels), weights)
            })?;
        let listed = || {
            Decoder::resampled(room, source, axis, Blend::Copy, 2 * count, &mut |at, _| {
                single(pair(at / 2, false).taps[at % 2])
            })
        };
        let decoder = dense.or_else(listed)?;
        let lines = [room.take(decoder.len)?, room.take(decoder.len)?];
        Some(Self {
            decoder,
            blender: Some((resampler, lines, Kept::NONE)),
            len: (count * channels).next_multiple_of(STEP),
        })
    }

    /// `pairs` are the taps between lines, and those of the chroma.
    fn run(&mut self, isa: Isa, pairs: &[Pair; 2], levels: &mut [u8]) {
        let Some((resampler, lines, kept)) = &mut self.blender else {
            return self.decoder.run(isa, pairs, 0, levels);
        };
        let (places, new) = kept.places(pairs[0].taps);
        for tap in 2 - new..2 {
            self.decoder.run(isa, &[single(pairs[0].taps[tap]); 2], 0, lines[places[tap]]);
        }
        resampler.run(
            isa,
            places.map(|place| Line { bytes: lines[place], start: 0 }),
            &pairs[0],
            levels,
        );
    }
}
