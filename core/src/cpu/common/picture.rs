//! The two ends of resizing: the pixels of a frame, and the rows of the output. In between, a row is
//! **levels**: a byte for each channel of each pixel, in the output's order.

use super::Inputs;
use crate::picture::color::{grey_of, narrow_deep, widen_rgb565};
use crate::picture::filter::Pair;
use crate::plan::advance;
use crate::plan::sample::{Coding, Sample, Span};
use core::ops::Range;

/// The most columns that are written at once. Firmware keeps its stack small.
pub(crate) const STRIP: usize = match (cfg!(target_os = "none"), usize::BITS) {
    (true, 64) => 128,
    (true, _) => 16,
    _ => 640,
};

/// One picture of the input.
pub(crate) struct Source<'a> {
    pub plan: &'a Sample,
    /// The buffer of each component, and where it starts there.
    pub planes: [&'a [u8]; 3],
    pub origins: [usize; 3],
}

impl<'a> Source<'a> {
    pub fn new(plan: &'a Sample, inputs: &'a dyn Inputs, picture: usize) -> Self {
        let components = &plan.pixels.components;
        let planes = components.each_ref().map(|it| inputs.view(it.input).bytes);
        Self {
            plan,
            planes,
            origins: components.each_ref().map(|it| advance(it.offset, picture, it.picture_stride)),
        }
    }

    /// One component of a pixel. Its position is in the frame's own numbers, on the output's axes.
    #[inline]
    pub fn component(&self, number: usize, [x, y]: [usize; 2]) -> u8 {
        let component = &self.plan.pixels.components[number];
        let at = self.origins[number]
            .wrapping_add(component.distance(0, x))
            .wrapping_add(component.distance(1, y));
        let low = self.planes[number][at];
        if !self.plan.pixels.is_deep {
            return low;
        }
        let word = u16::from_le_bytes([
            low,
            self.planes[number][at.wrapping_add_signed(component.high_byte)],
        ]);
        let within = (x as u8 & component.masks[0]) + (y as u8 & component.masks[1]);
        narrow_deep(word << (component.lift - 2 * within))
    }

    /// The levels of a pixel with these components.
    #[inline]
    pub fn decode(&self, components: [u8; 3]) -> [u8; 3] {
        let rgb @ [red, green, blue] = match self.plan.pixels.coding {
            Coding::Plain | Coding::KeptYuv => components,
            Coding::Yuv(yuv) if self.plan.resizes_planes() => yuv.to_rgb_fast(components),
            Coding::Yuv(yuv) => yuv.to_rgb(components),
            Coding::Rgb565 => widen_rgb565(components[0], components[1]),
        };
        match (self.plan.pixels.makes_grey, self.plan.canvas.is_reversed) {
            (true, _) => [grey_of(rgb); 3],
            (_, true) => [blue, green, red],
            _ => rgb,
        }
    }

    pub fn levels(&self, position: [usize; 2]) -> [u8; 3] {
        self.decode([
            self.component(0, position),
            self.component(1, position),
            self.component(2, position),
        ])
    }
}

/// The taps of the positions on one axis, which are found a batch at a time.
pub(crate) struct Taps<'a> {
    plan: &'a Sample,
    span: &'a Span,
    axis: usize,
    /// Those of each position's pixel and of its chroma, and where each batch starts.
    batches: [([Pair<u16>; BATCH], usize); 2],
}

const BATCH: usize = 16;

impl<'a> Taps<'a> {
    #[inline(always)]
    pub fn new(plan: &'a Sample, spans: &'a [Span; 2], axis: usize) -> Self {
        Self {
            plan,
            span: &spans[axis],
            axis,
            batches: [([Pair::default(); _], usize::MAX - BATCH); 2],
        }
    }

    #[inline(always)]
    pub fn pair(&mut self, shown: usize, is_chroma: bool) -> Pair {
        let (pairs, first) = &mut self.batches[usize::from(is_chroma)];
        if shown.wrapping_sub(*first) >= BATCH {
            *first = shown;
            self.plan.pairs(self.span, self.axis, shown, is_chroma, pairs);
        }
        let Pair { taps, weights } = pairs[(shown - *first) % BATCH];
        Pair { taps: taps.map(usize::from), weights }
    }

    /// Those of a pixel, and of its chroma.
    #[inline(always)]
    pub fn both(&mut self, shown: usize) -> [Pair; 2] {
        let own = self.pair(shown, false);
        [own, if self.plan.shares_chroma(self.axis) { self.pair(shown, true) } else { own }]
    }
}

/// The rows of one picture of the output, whatever their type.
pub(crate) trait Rows {
    /// Those of `rows` from the first that is this thread's to write to the last.
    fn wanted(&self, rows: Range<usize>) -> Range<usize>;

    /// Writes the fill everywhere but in these columns of these rows.
    fn fill_around(&mut self, shown: [Range<usize>; 2]);

    /// `levels` start with those of `columns`, which are at most a strip of three channels. They may run on
    /// into the next rows, if the output's do.
    fn write(&mut self, y: usize, columns: Range<usize>, levels: &[u8]);

    /// Where `len` bytes that start with those levels can go, if they are the output's as they are. If the same
    /// columns of the next row are `written_next`, those may take what is too much.
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn room(
        &mut self,
        y: usize,
        columns: Range<usize>,
        len: usize,
        written_next: bool,
    ) -> Option<&mut [u8]>;

    /// Some pixels of the output, if they have an alpha and follow each other.
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn opaque_room(&mut self, _y: usize, _columns: Range<usize>) -> Option<&mut [u8]> {
        None
    }

    /// Copies the levels of some columns and rows from `start` in `src`, where `steps` go across, down and
    /// to the next channel. Returns false, with nothing written, unless levels are the output's elements.
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn copy(
        &mut self,
        shown: [Range<usize>; 2],
        src: &[u8],
        start: usize,
        steps: [isize; 3],
    ) -> bool;
}
