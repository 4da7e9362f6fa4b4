//! The filters of two taps a side, in strips of as many columns as there is room for.

use super::arithmetic::TAPS_IN_PIXELS;
use super::decoder::{Decoder, column_of, single};
use super::resampler::{Resampler, convert_taps};
use super::room::{Ahead, Aligned, Kept, Line, Room};
use super::table::{Blend, STEP, Table};
use crate::Filter;
use crate::cpu::common::picture::{Rows, STRIP, Source, Taps};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::copy::copy;
use crate::picture::filter::{Pair, Scale};
use crate::plan::Nest;
use crate::plan::sample::{Canvas, Coding, Span};
use core::ops::Range;

/// The bytes for a strip's tables and lines, which should stay in the first cache.
const ROOM: usize = 48 * STRIP;

/// Lines that are turned together, and the most levels of each.
const BAND: usize = 40;
const BAND_LEVELS: usize = STRIP * 3 / 5 / STEP * STEP;

/// Up to this ratio, converting a whole line costs less than listing its taps first.
const DENSE_RATIO: usize = 5;

/// The pixels of a line that ends before a processor has begun to fetch it by itself.
const SHORT_LINE: usize = 384;

/// Makes the levels of some columns, a line at a time.
struct Strip<'a> {
    source: &'a Source<'a>,
    /// The taps between lines.
    lines: Taps<'a>,
    ahead: Option<Ahead>,
    method: Method<'a>,
    /// The bytes that it makes, up to a whole step.
    len: usize,
}

enum Method<'a> {
    Decode(Decoder<'a>),
    /// Blends two lines that were converted first.
    Blend(Decoder<'a>, Resampler<'a>, [&'a mut [u8]; 2], Kept),
    /// Picks taps of YUV, converts and blends them, all in registers.
    ConvertTaps([Table<'a>; 2]),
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
    let axis = usize::from((1..strides[0]).contains(&strides[1]));
    let (Aligned(room), Aligned(levels)) = (&mut Aligned([0; ROOM]), &mut Aligned([0; 3 * STRIP]));
    let mut width = if axis > 0 { BAND_LEVELS } else { 3 * STRIP } / plan.canvas.channels;
    let mut start = shown[axis].start;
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
        match axis {
            0 => strip.write(isa, [columns.clone(), shown[1].clone()], levels, rows),
            _ => strip.turn(isa, [shown[0].clone(), columns.clone()], [band, levels], rows),
        }
        start = columns.end;
    }
    true
}

fn general(filter: Filter) -> Blend {
    if filter == Filter::BilinearFast { Blend::Fast } else { Blend::Exact }
}

/// In a whole ratio, a pixel's centre lies on one of the frame's, or half way between two.
fn blend_of(filter: Filter, Scale { from, to, .. }: Scale) -> Blend {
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
    if !is_copy
        || pixels.coding != Coding::Plain
        || pixels.makes_grey
        || pixels.is_deep
        || component.shifts != [0; 2]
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

impl<'a> Strip<'a> {
    /// `None` if there is no room for so many `columns`, or they lie too far apart.
    // Inlined, its temporaries would stay on the stack while the strip runs.
    #[inline(never)]
    fn new(
        room: &mut Room<'a>,
        source: &'a Source<'a>,
        spans: &'a [Span; 2],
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
        let strip = |len, fetches: bool, method| {
            let ahead = fetches.then(|| Ahead::new(source, axis, [lowest, highest]));
            Some(Self { source, lines: Taps::new(plan, spans, 1 - axis), ahead, method, len })
        };
        if blend == Blend::Copy
            || plan.resizes_planes()
            || plan.pixels.coding == Coding::KeptYuv
            || plan.pixels.coding == Coding::Plain && !plan.pixels.makes_grey
        {
            let is_in_step =
                lowest % 2 == 0 && (span.resized(columns.start) % 2 == 0 || !plan.resizes_planes());
            let is_whole = blend == Blend::Copy
                && span.scale.from == span.scale.to
                && !span.is_backwards
                && is_in_step;
            let dense =
                if is_whole { Decoder::dense(room, source, axis, lowest, count) } else { None };
            let decoder = dense
                .or_else(|| Decoder::resampled(room, source, axis, blend, count, &mut pair))?;
            return strip(decoder.len, false, Method::Decode(decoder));
        }
        let ([luma, u, v], [across, down]) = (&plan.pixels.components, spans.map(|it| it.scale));
        let is_yuv = matches!(plan.pixels.coding, Coding::Yuv(_)) && u.strides[0] == v.strides[0];
        // The pixels of the lines that have taps.
        let in_lines = across.from * down.from.min(2 * down.to);
        if is_yuv
            && !plan.pixels.is_deep
            && axis == 0
            && in_lines > TAPS_IN_PIXELS * across.to * down.to
        {
            let [luma, chroma] = [luma, u].map(|component| {
                let column = &mut |at| column_of(component, 0, pair(at, false));
                Table::new(room, Blend::Exact, false, &[0], count, column)
            });
            let len = count.next_multiple_of(STEP) * channels;
            return strip(len, true, Method::ConvertTaps([luma?, chroma?]));
        }
        let first = lowest - lowest % 2;
        let is_dense = highest - lowest <= DENSE_RATIO * count;
        let dense = is_dense
            .then(|| Decoder::dense(room, source, axis, first, highest + 1 - first))
            .flatten();
        let column = &mut |at| {
            let Pair { taps, weights } = pair(at, false);
            let places =
                each!(2, tap => if dense.is_some() { taps[tap] - first } else { 2 * at + tap });
            (places.map(|place| place * channels), weights)
        };
        let table = Table::new(room, blend, axis > 0, &[0, 1, 2][..channels], count, column)?;
        let listed = || {
            Decoder::resampled(room, source, axis, Blend::Copy, 2 * count, &mut |at, _| {
                single(pair(at / 2, false).taps[at % 2])
            })
        };
        let decoder = dense.or_else(listed)?;
        let lines = [room.take(decoder.len)?, room.take(decoder.len)?];
        let len = (count * channels).next_multiple_of(STEP);
        let method = Method::Blend(decoder, Resampler::new(table), lines, Kept::NONE);
        strip(len, highest - lowest < SHORT_LINE, method)
    }

    /// Writes a strip whose lines are the output's rows. `levels` are room to work in.
    fn write(
        &mut self,
        isa: Isa,
        [xs, ys]: [Range<usize>; 2],
        levels: &mut [u8],
        rows: &mut dyn Rows,
    ) {
        let (Canvas { channels, strides, has_alpha, .. }, len) =
            (self.source.plan.canvas, self.len);
        if has_alpha && self.write_opaque(isa, [xs.clone(), ys.clone()], rows) {
            return;
        }
        // Short rows that follow each other are written as one. A power of two of them seldom has a tail.
        let are_joined = strides[1] == strides[0].wrapping_mul(xs.len() as isize);
        let (row, mut held) = (xs.len() * channels, 0);
        let most = if are_joined { (channels * STRIP).saturating_sub(len) / row + 1 } else { 1 };
        for y in ys.clone() {
            let room = if held > 0 { None } else { rows.room(y, xs.clone(), len, y + 1 < ys.end) };
            held += usize::from(room.is_none());
            self.run(isa, y, room.unwrap_or_else(|| &mut levels[(held - 1) * row..][..len]));
            if held == 1 << most.ilog2() || held > 0 && y + 1 == ys.end {
                rows.write(y + 1 - held, xs.start..xs.start + held * xs.len(), levels);
                held = 0;
            }
        }
    }

    /// Converts straight into pixels with an alpha. Returns false if it cannot, and may then have written a part.
    #[inline(never)]
    fn write_opaque(
        &mut self,
        isa: Isa,
        [xs, mut ys]: [Range<usize>; 2],
        rows: &mut dyn Rows,
    ) -> bool {
        let Method::Decode(decoder) = &mut self.method else { return false };
        let is_done = xs.len().is_multiple_of(STEP)
            && decoder.add_alpha(true)
            && ys.all(|y| {
                let pixels = rows.opaque_room(y, xs.clone());
                pixels.map(|pixels| decoder.run(isa, &self.lines.both(y), 0, pixels)).is_some()
            });
        decoder.add_alpha(false);
        is_done
    }

    /// Writes a strip whose lines are the output's `columns`. `band` and `levels` are room to work in.
    #[inline(never)]
    fn turn(
        &mut self,
        isa: Isa,
        [columns, ys]: [Range<usize>; 2],
        [band, levels]: [&mut [u8]; 2],
        rows: &mut dyn Rows,
    ) {
        let (len, channels) = (self.len, self.source.plan.canvas.channels);
        for first in columns.clone().step_by(BAND) {
            let (xs, pixel) = (first..columns.end.min(first + BAND), channels as isize);
            for (x, line) in xs.clone().zip(band.chunks_exact_mut(len)) {
                self.run(isa, x, line);
            }
            if rows.copy([xs.clone(), ys.clone()], band, 0, [len as isize, pixel, 1]) {
                continue;
            }
            let (row, most) = (xs.len() * channels, levels.len() / (xs.len() * channels));
            for top in ys.clone().step_by(most) {
                let count = most.min(ys.end - top);
                let axes = [
                    (channels, 1, 1),
                    (xs.len(), pixel, len as isize),
                    (count, row as isize, pixel),
                ];
                copy(
                    isa,
                    &Nest::of([1; 2], 0, (top - ys.start) * channels, &axes),
                    band,
                    levels,
                    &mut |_| {},
                );
                for (y, levels) in (top..top + count).zip(levels.chunks_exact(row)) {
                    rows.write(y, xs.clone(), levels);
                }
            }
        }
    }

    /// Makes the levels of one of the output's rows, or of a column if it is turned.
    #[inline(always)]
    fn run(&mut self, isa: Isa, position: usize, levels: &mut [u8]) {
        match &mut self.method {
            Method::Decode(decoder) => decoder.run(isa, &self.lines.both(position), 0, levels),
            _ => self.convert_first(isa, position, levels),
        }
    }

    /// The other methods, which would slow the loops over rows down if they were inlined.
    #[inline(never)]
    fn convert_first(&mut self, isa: Isa, position: usize, levels: &mut [u8]) {
        let pair = &self.lines.pair(position, false);
        if let Some(ahead) = &self.ahead {
            let next = self.lines.pair(position + 1, false).taps.into_iter();
            next.filter(|it| !pair.taps.contains(it)).for_each(|line| ahead.fetch(isa, line, 0));
        }
        if let Method::ConvertTaps(tables) = &self.method {
            convert_taps(isa, self.source, tables, pair, levels);
        } else if let Method::Blend(decoder, resampler, lines, kept) = &mut self.method {
            let (places, new) = kept.places(pair.taps);
            for tap in 2 - new..2 {
                decoder.run(isa, &[single(pair.taps[tap]); 2], 0, lines[places[tap]]);
            }
            let lines = places.map(|place| Line { bytes: lines[place], start: 0 });
            resampler.run(isa, lines, pair, levels);
        }
    }
}
