//! Finds the peaks and the powers that softmax is made of.
//!
//! A line is what is handled at a time: a piece of one segment, or an element from each of many.
//! Lines are held from one step to the next if they fit, and are otherwise read again.

use super::coming::Coming;
use super::reader::{IS_ROOMY, PIECE, SegmentReader};
use super::sums::{SUMMED, Summed, Term, by_halves, widen};
use crate::DType;
use crate::cpu::common::GROUP;
use crate::cpu::common::cast::Castable;
use crate::exponential::Exponential;
use crate::plan::advance;
use bytemuck::Zeroable;
use core::ops::Range;

pub(super) trait Real: Summed<Wide: Exponential> {}

impl<N: Summed<Wide: Exponential>> Real for N {}

/// Lines are padded to whole groups.
type Group<N> = [<N as Castable>::Wide; GROUP];

/// A number for each segment. That of a single segment fills the first group.
pub(super) type PerSegment<N> = [Group<N>; SUMMED.div_ceil(GROUP)];

#[repr(align(64))]
pub(super) struct Held([u64; if IS_ROOMY { 4096 } else { PIECE }]);

impl Held {
    pub const EMPTY: Self = Self([0; _]);
}

/// Narrower lines cost more than computing each power twice.
const NARROWEST: usize = 2 * GROUP;

#[repr(C, align(32))]
pub(super) struct Lines<'a, 'b, N: Real> {
    peaks: PerSegment<N>,
    reader: SegmentReader<'a, N>,
    held: &'b mut [Group<N>],
    /// The groups from line to line in `held`, or 0 if the lines do not fit.
    pitch: usize,
    /// The most segments to take at a time.
    pub width: usize,
    /// Where the first segment starts, and how many there are.
    start: usize,
    segments: usize,
}

impl<'a, 'b, N: Real> Lines<'a, 'b, N> {
    pub fn new(reader: SegmentReader<'a, N>, held: &'b mut Held) -> Self {
        let held: &mut [Group<N>] = bytemuck::cast_slice_mut(&mut held.0).as_chunks_mut().0;
        let (len, most) = (reader.plan.len, reader.width().min(SUMMED));
        let fitting = held.len() / len * GROUP;
        let (width, pitch) = match reader.by_columns {
            true if fitting < NARROWEST => (most, 0),
            true => (most.min(fitting), most.min(fitting).div_ceil(GROUP)),
            false => (1, if len <= held.len() * GROUP { PIECE / GROUP } else { 0 }),
        };
        Self {
            peaks: [[Zeroable::zeroed(); _]; _],
            reader,
            held,
            pitch,
            width,
            start: 0,
            segments: 0,
        }
    }

    pub fn count(&self) -> usize {
        let len = self.reader.plan.len;
        if self.reader.by_columns { len } else { len.div_ceil(PIECE) }
    }

    fn len(&self, line: usize) -> usize {
        if self.reader.by_columns {
            self.segments
        } else {
            PIECE.min(self.reader.plan.len - line * PIECE)
        }
    }

    /// Where the groups of a line lie in `held`.
    fn place(&self, line: usize) -> Range<usize> {
        line * self.pitch..line * self.pitch + self.len(line).div_ceil(GROUP)
    }

    /// The padding is below any peak, and its power is 0.
    fn load(&mut self, line: usize) {
        let (len, place) = (self.len(line), self.place(line));
        let elements = match self.reader.by_columns {
            true => self.reader.row(self.start, line, len),
            false => self.reader.piece(self.start, line * PIECE..line * PIECE + len),
        };
        if !len.is_multiple_of(GROUP) {
            self.held[place.end - 1] = [f32::NEG_INFINITY.into(); _];
        }
        widen::<N, _>(self.held[place].as_flattened_mut(), elements);
    }

    /// Finds the peaks of `segments` from the one at `start`. It passes over a NaN, which shows in the sum.
    pub fn begin(&mut self, start: usize, segments: usize) {
        (self.start, self.segments) = (start, segments);
        self.reader.begin(start, segments);
        let groups = segments.div_ceil(GROUP);
        self.peaks[..groups].fill([f32::NEG_INFINITY.into(); _]);
        for line in 0..self.count() {
            self.load(line);
            let reals = &self.held[self.place(line)];
            raise_peaks(&mut self.peaks[..groups], reals);
        }
        if !self.reader.by_columns {
            self.peaks[0] = [by_halves(self.peaks[0], higher); _];
        }
    }

    /// This takes the most time, so it also fetches the next segments' line, and this one's `output`.
    pub fn powers(&mut self, line: usize, mut output: Coming) -> &[Group<N>] {
        let plan = self.reader.plan;
        let mut next = match self.reader.by_columns {
            true => self.reader.after_row(self.start, line, self.segments, plan.len),
            false => self
                .reader
                .coming(plan.locate(advance(self.start, 1, plan.beside().src[0]), line * PIECE)),
        };
        self.compute(line, move || {
            next.fetch(GROUP * size_of::<N>());
            output.fetch(GROUP * size_of::<N>());
        });
        &self.held[self.place(line)]
    }

    /// Without the padding.
    pub fn powers_again(&mut self, line: usize) -> &[N::Wide] {
        if self.pitch == 0 {
            self.compute(line, || {});
        }
        &self.held[self.place(line)].as_flattened()[..self.len(line)]
    }

    fn compute(&mut self, line: usize, meanwhile: impl FnMut()) {
        if self.pitch == 0 {
            self.load(line);
        }
        let place = self.place(line);
        decay(&mut self.held[place], &self.peaks[..self.segments.div_ceil(GROUP)], meanwhile);
    }
}

#[inline(always)]
fn higher<A: PartialOrd>(peak: A, other: A) -> A {
    if other > peak { other } else { peak }
}

/// There is a group of peaks for each of `reals`, or one for all.
fn raise_peaks<A: Term + Exponential>(peaks: &mut [[A; GROUP]], reals: &[[A; GROUP]]) {
    if A::DTYPE == DType::F32 {
        if_simd!(isa => {
            let (peaks, reals) = (bytemuck::cast_slice_mut(peaks), bytemuck::cast_slice(reals));
            return crate::cpu::simd::powers::raise_peaks(isa, peaks, reals);
        });
    }
    for (number, reals) in reals.iter().enumerate() {
        for (peak, &x) in peaks[number % peaks.len()].iter_mut().zip(reals) {
            *peak = higher(*peak, x);
        }
    }
}

/// Replaces each number by the exponential of its difference from its peak.
fn decay<A: Term + Exponential>(
    reals: &mut [[A; GROUP]],
    peaks: &[[A; GROUP]],
    mut meanwhile: impl FnMut(),
) {
    if A::DTYPE == DType::F32 {
        if_simd!(isa => {
            let (reals, peaks) = (bytemuck::cast_slice_mut(reals), bytemuck::cast_slice(peaks));
            return crate::cpu::simd::powers::decay(isa, reals, peaks, meanwhile);
        });
    }
    for (reals, peaks) in reals.iter_mut().zip(peaks.iter().cycle()) {
        meanwhile();
        for (x, &peak) in reals.iter_mut().zip(peaks) {
            *x = x.minus(peak).exponential();
        }
    }
}
