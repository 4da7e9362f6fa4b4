//! Rounds stretches of a frame's lines from ten bits to eight, so that the other loops read them as NV12.

use super::room::{Line, Room};
use crate::cpu::common::picture::Source;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::vector::{Vector, WIDTH, get, get_padded, put};
use crate::picture::filter::Pair;
use crate::plan::advance;
use crate::plan::sample::Component;
use fearless_simd::prelude::*;
use fearless_simd::u16x8;

/// The samples in one load.
const LOAD: usize = WIDTH / 2;

pub(super) struct Narrower<'a> {
    axis: usize,
    /// The first position of a stretch, and where in it the reader's position 0 lies.
    first: usize,
    start: usize,
    /// The even line and the odd one of each plane, each with where it came from.
    lines: [[(&'a mut [u8], Option<usize>); 2]; 2],
}

/// How the components lie along an axis, once they have eight bits.
pub(super) fn as_bytes(source: &Source, axis: usize) -> [Component; 3] {
    let (pixels, mut all) = (&source.plan.pixels, source.plan.pixels.components);
    for (number, it) in all.iter_mut().enumerate().filter(|_| pixels.is_deep) {
        let is_chroma = number > 0 && pixels.count > 1;
        (it.strides[axis], it.shifts[axis], it.masks[axis]) =
            (1 + isize::from(is_chroma), is_chroma.into(), 0);
        it.offset = usize::from(is_chroma && number == 2);
    }
    all
}

impl<'a> Narrower<'a> {
    /// For the positions between some `ends` on `axis`, which its reader counts from `origin`. `None` if there is no room,
    /// or the samples do not follow each other there.
    pub fn new(
        room: &mut Room<'a>,
        source: &Source,
        axis: usize,
        ends: &[usize],
        origin: usize,
    ) -> Option<Self> {
        let is_dense = |it: &Component| {
            it.high_byte == 1 && it.distance(axis, LOAD) == step(it) && it.masks[1 - axis] == 0
        };
        let [luma, chroma, _] = &source.plan.pixels.components;
        let is_across = source.plan.placement.is_sideways == (axis == 1);
        (is_across && is_dense(luma) && is_dense(chroma)).then_some(())?;
        let first = ends.iter().min()? / LOAD * LOAD;
        let len = (ends.iter().max()? + 2 + WIDTH - first).next_multiple_of(WIDTH);
        let mut line = || Some((room.take(len)?, None));
        Some(Self {
            axis,
            first,
            start: origin.wrapping_sub(first),
            lines: [[line()?, line()?], [line()?, line()?]],
        })
    }

    /// Each component's lines for the taps of `pairs`, `moved` along by a multiple of 16 positions.
    #[inline(never)]
    pub fn lines(
        &mut self,
        isa: Isa,
        source: &Source,
        pairs: &[Pair; 2],
        moved: isize,
    ) -> [[Line<'_>; 2]; 3] {
        let (axis, loads) = (self.axis, (self.first as isize + moved) / LOAD as isize);
        let (pixels, planes) = (&source.plan.pixels, source.plan.pixels.count.min(2));
        let parity = |plane: usize, tap: usize| {
            (pairs[plane].taps[tap] >> pixels.components[plane].shifts[1 - axis]) % 2
        };
        for (plane, tap) in (0..planes).flat_map(|plane| [(plane, 0), (plane, 1)]) {
            let (component, line) =
                (&pixels.components[plane], Line::of(source, plane, axis, pairs[plane].taps[tap]));
            let (start, (bytes, held)) = (
                advance(line.start, step(component), loads),
                &mut self.lines[plane][parity(plane, tap)],
            );
            if held.replace(start) != Some(start) {
                narrow(isa, component, Line { start, ..line }, bytes);
            }
        }
        each!(3, number => each!(2, tap => {
            let plane = number.min(planes - 1);
            Line { bytes: self.lines[plane][parity(plane, tap)].0, start: self.start.wrapping_add(number / 2 * plane) }
        }))
    }
}

/// The bytes from one load to the next.
fn step(component: &Component) -> usize {
    if component.lift > 0 { 10 } else { WIDTH }
}

fn narrow(isa: Isa, component: &Component, Line { bytes: src, start }: Line, bytes: &mut [u8]) {
    let step = step(component);
    vectorized!(isa, {
        let first_bit = |sample: usize| sample * step + if step == WIDTH { 6 } else { 0 };
        let picks = Vector::load_array(
            isa,
            each!(WIDTH, byte => (first_bit(byte / 2) / 8 + byte % 2) as u8),
        );
        let lifts = u16x8::load_array(isa, each!(LOAD, sample => 64 >> (first_bit(sample) % 8)));
        for (to, number) in bytes.chunks_exact_mut(WIDTH).zip(0..) {
            let at = start.wrapping_add(2 * step * number);
            let loads = match src.get(at..).and_then(<[u8]>::first_chunk::<32>) {
                Some(both) => [get(isa, both), get(isa, &both[step.min(WIDTH)..])],
                None => each!(2, half => get_padded(isa, src, at.wrapping_add(half * step))),
            };
            let [low, high] = each!(2, half => {
                let words = loads[half].swizzle_dyn_within_blocks(picks).bitcast::<u16x8<Isa>>();
                (words * lifts).saturating_add(128).to_bytes()
            });
            put(to, low.unzip_high(high));
        }
    })
}
