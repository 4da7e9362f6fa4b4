//! Makes the levels of some columns from the frame: where its components lie, or after resampling them.

use super::converter::Converter;
use super::narrower::{Narrower, as_bytes};
use super::resampler::Resampler;
use super::room::{Ahead, Aligned, Line, Room};
use super::table::{Blend, Column, STEP, Table};
use crate::cpu::common::picture::{STRIP, Source};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::vector::WIDTH;
use crate::picture::filter::{Pair, WHOLE};
use crate::plan::advance;
use crate::plan::sample::{Coding, Component, Span};
use core::ops::Range;

pub(super) struct Decoder<'a> {
    source: &'a Source<'a>,
    /// The output's axis that lines run along.
    axis: usize,
    /// With none, it converts the frame's own pixels from position `first`.
    feeds: heapless::Vec<Feed<'a>, 3>,
    first: usize,
    /// With none, the one feed makes the levels.
    converter: Option<Converter<'a>>,
    narrower: Option<Narrower<'a>>,
    /// The bytes that it makes: those of its columns, up to a whole step.
    pub len: usize,
}

/// Resamples some components that are neighbours in the frame.
struct Feed<'a> {
    components: Range<usize>,
    resampler: Resampler<'a>,
    bytes: &'a mut [u8],
    /// What those were made from: where two lines start, and their weights.
    made: Option<([usize; 2], [u16; 2])>,
}

/// A pair that is just one tap.
pub(super) fn single(tap: usize) -> Pair {
    Pair { taps: [tap; 2], weights: WHOLE }
}

/// Where the taps of a pair lie in any line of a component.
#[inline(always)]
pub(super) fn column_of(component: &Component, axis: usize, pair: Pair) -> Column {
    (each!(2, tap => component.distance(axis, pair.taps[tap])), pair.weights)
}

/// Whether some components lie alike, and close together.
fn are_neighbours(components: &[Component]) -> bool {
    components.iter().all(|it| {
        it.input == components[0].input && it.offset.abs_diff(components[0].offset) < WIDTH
    })
}

impl<'a> Decoder<'a> {
    /// For `count` pixels in a row from the even position `first`, unless no loop reads them where they lie.
    pub fn dense(
        room: &mut Room<'a>,
        source: &'a Source<'a>,
        axis: usize,
        first: usize,
        count: usize,
    ) -> Option<Self> {
        let along = |it: Component| Component {
            strides: [it.strides[axis]; 2],
            shifts: [it.shifts[axis]; 2],
            masks: [it.masks[axis]; 2],
            steps: [it.steps[axis]; 2],
            ..it
        };
        let (components, feeds) = (as_bytes(source, axis).map(along), heapless::Vec::new());
        let converter = Converter::new(source, components, are_neighbours(&components));
        let len = count.next_multiple_of(STEP) * source.plan.canvas.channels;
        let converter = converter.run.and(Some(converter))?;
        let narrower = match source.plan.pixels.is_deep {
            true => Some(Narrower::new(
                room,
                source,
                axis,
                &[first, first + count.next_multiple_of(STEP)],
                first,
            )?),
            false => None,
        };
        Some(Self { source, axis, feeds, first, converter: Some(converter), narrower, len })
    }

    /// For `count` columns. `pair` gives the taps of one, or of the chroma that it shares with the next.
    pub fn resampled(
        room: &mut Room<'a>,
        source: &'a Source<'a>,
        axis: usize,
        blend: Blend,
        count: usize,
        pair: &mut impl FnMut(usize, bool) -> Pair,
    ) -> Option<Self> {
        let (plan, pixels) = (source.plan, &source.plan.pixels);
        let (is_yuv, is_shared) =
            (matches!(pixels.coding, Coding::Yuv(_) | Coding::KeptYuv), plan.shares_chroma(axis));
        // The fast converter's loads hold a byte of 16 pixels.
        let joins_chroma = is_shared || !plan.resizes_planes() || pixels.coding == Coding::KeptYuv;
        let joined = if is_yuv { 1..if joins_chroma { 3 } else { 2 } } else { 0..pixels.count };
        let stored = as_bytes(source, axis);
        let joined = if are_neighbours(&stored[joined.clone()]) { joined } else { 0..1 };
        let narrower = match pixels.is_deep {
            true => {
                let ends = [(0, false), (0, true), (count - 1, false), (count - 1, true)]
                    .map(|it| pair(it.0, it.1).taps);
                Some(Narrower::new(room, source, axis, ends.as_flattened(), 0)?)
            }
            false => None,
        };
        let converts =
            pixels.coding != Coding::Plain || pixels.makes_grey || joined.len() < pixels.count;
        let (mut feeds, mut made) = (heapless::Vec::new(), stored);
        for first in (0..pixels.count).filter(|&it| it <= joined.start || it >= joined.end) {
            let components = if first == joined.start { joined.clone() } else { first..first + 1 };
            let mut offsets: heapless::Vec<_, 3> = components
                .clone()
                .map(|it| stored[it].offset.wrapping_sub(stored[first].offset))
                .collect();
            if !converts && plan.canvas.is_reversed {
                offsets.reverse();
            }
            let (is_chroma, component) = (is_shared && first > 0, &stored[first]);
            let (shift, size) = (u8::from(is_chroma), offsets.len());
            let column = &mut |at| column_of(component, axis, pair(at << shift, is_chroma));
            let table =
                Table::new(room, blend, axis > 0, &offsets, count.div_ceil(1 << shift), column)?;
            let len = (count.next_multiple_of(STEP) >> shift) * size + STEP;
            let bytes = room.take(if converts { len } else { 0 })?;
            made[components.clone()].fill(Component {
                strides: [size as isize; 2],
                shifts: [shift; 2],
                masks: [0; 2],
                ..*component
            });
            feeds.extend([Feed {
                components,
                resampler: Resampler::new(table),
                bytes,
                made: None,
            }]);
        }
        let len = if converts {
            count.next_multiple_of(STEP) * plan.canvas.channels
        } else {
            (count * pixels.count).next_multiple_of(STEP)
        };
        let is_one_row = joined.len() == pixels.count;
        let converter = converts.then(|| Converter::new(source, made, is_one_row));
        Some(Self { source, axis, feeds, first: 0, converter, narrower, len })
    }

    /// Makes its runs give an alpha after each pixel, if that `is_wanted` and it can. Returns whether they do.
    pub fn add_alpha(&mut self, is_wanted: bool) -> bool {
        self.converter.as_mut().is_some_and(|it| {
            it.adds_alpha = is_wanted && it.opaque.is_some();
            it.adds_alpha
        })
    }

    /// Fills `levels`, which are whole steps. `pairs` are the taps between lines, and those of the chroma.
    /// All columns are `moved` along by an even number of positions.
    #[inline(always)]
    pub fn run(&mut self, isa: Isa, pairs: &[Pair; 2], moved: isize, levels: &mut [u8]) {
        let (source, axis) = (self.source, self.axis);
        let stored = |number: usize, tap: usize| {
            let component = &source.plan.pixels.components[number];
            let Line { bytes, start } =
                Line::of(source, number, axis, pairs[number.min(1)].taps[tap]);
            let steps = ((moved + self.first as isize) >> component.shifts[axis]) as usize;
            Line { bytes, start: advance(start, steps, component.strides[axis]) }
        };
        let narrowed = self.narrower.as_mut().map(|it| it.lines(isa, source, pairs, moved));
        let line = |number: usize, tap: usize| {
            narrowed.as_ref().map_or_else(|| stored(number, tap), |it| it[number][tap])
        };
        let Some(converter) = &self.converter else {
            return self.feeds[0].resampler.run(
                isa,
                each!(2, tap => line(0, tap)),
                &pairs[0],
                levels,
            );
        };
        if self.feeds.is_empty() {
            return converter.run(isa, &each!(3, number => line(number, 0)), levels);
        }
        let mut rows = [Line { bytes: &[], start: 0 }; 3];
        for Feed { components, resampler, bytes, made } in &mut self.feeds {
            let pair = &pairs[components.start.min(1)];
            let lines = each!(2, tap => line(components.start, tap));
            let recipe = Some((each!(2, tap => stored(components.start, tap).start), pair.weights));
            if core::mem::replace(made, recipe) != recipe {
                resampler.run(isa, lines, pair, bytes);
            }
            components
                .clone()
                .zip(0..)
                .for_each(|(number, start)| rows[number] = Line { bytes, start });
        }
        converter.run(isa, &rows, levels);
    }
}

/// Takes a row, how far the taps are moved on, and the room for their levels.
type ReadLevels<'a> = &'a mut dyn FnMut(usize, usize, &mut [u8]);

/// Lets `work` read the levels of some `taps` across, in any row of the turned picture, and moved on by any
/// multiple of 16. Returns false, without calling it, if they lie too far apart.
#[inline(never)]
pub(crate) fn with_lines(
    isa: Isa,
    source: &Source,
    [across, down]: [Span; 2],
    taps: Range<usize>,
    work: &mut dyn FnMut(ReadLevels),
) -> bool {
    let (Aligned(room), first) = (&mut Aligned([0; 20 * STRIP]), across.in_frame(taps.start));
    let (mut room, is_dense) = (Room(room), !across.is_backwards && first.is_multiple_of(2));
    let dense = is_dense.then(|| Decoder::dense(&mut room, source, 0, first, taps.len())).flatten();
    let listed = || {
        Decoder::resampled(&mut room, source, 0, Blend::Copy, taps.len(), &mut |at, _| {
            single(across.in_frame(taps.start + at))
        })
    };
    let Some(mut decoder) = dense.or_else(listed) else { return false };
    let ahead = Ahead::new(source, 0, [first, across.in_frame(taps.end - 1)]);
    work(&mut |line, moved, levels| {
        let moved = if across.is_backwards { -(moved as isize) } else { moved as isize };
        ahead.fetch(isa, down.in_frame((line + 4).min(down.scale.from - 1)), moved);
        decoder.run(isa, &[single(down.in_frame(line)); 2], moved, levels)
    });
    true
}
