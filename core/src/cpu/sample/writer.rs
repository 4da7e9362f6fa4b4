//! Stores rows of levels in the output, as far as this thread may.

use super::elements::Elements;
use crate::cpu::common::picture::{Rows, STRIP};
use crate::cpu::window::Window;
use crate::plan::{Sample, advance};
use core::ops::Range;

/// The most windows that one thread is given: one for each channel.
pub(crate) const MOST_PLANES: usize = 3;

impl Window<'_> {
    pub(super) fn meets(&self, bytes: &Range<usize>) -> bool {
        bytes.start < self.origin + self.bytes.len() && self.origin < bytes.end
    }

    /// `len` bytes from `start`, if it has them all.
    fn get(&mut self, start: usize, len: usize) -> Option<&mut [u8]> {
        self.bytes.get_mut(start.wrapping_sub(self.origin)..)?.get_mut(..len)
    }
}

/// Writes elements of `SIZE` bytes.
pub(super) struct PictureWriter<'a, 'b, const SIZE: usize> {
    plan: &'a Sample,
    elements: &'a Elements<SIZE>,
    windows: &'a mut [Window<'b>],
    /// Where the picture starts.
    origin: usize,
    rows: Range<usize>,
    /// A row's levels, a channel at a time.
    planes: [u8; 3 * STRIP],
}

impl<'a, 'b, const SIZE: usize> PictureWriter<'a, 'b, SIZE> {
    #[inline(always)]
    pub fn new(
        plan: &'a Sample,
        elements: &'a Elements<SIZE>,
        windows: &'a mut [Window<'b>],
    ) -> Self {
        Self { plan, elements, windows, origin: 0, rows: 0..0, planes: [0; _] }
    }

    /// Turns to a picture, and tells whether any of it is this thread's.
    pub fn start(&mut self, picture: usize) -> bool {
        self.origin = advance(self.plan.canvas.offset, picture, self.plan.canvas.picture_stride);
        let mut wanted = (0..self.plan.placement.size[1]).filter(|&y| self.wants(y));
        self.rows =
            wanted.next().map_or(0..0, |first| first..wanted.next_back().unwrap_or(first) + 1);
        !self.rows.is_empty()
    }

    fn fill(&mut self, [columns, rows]: [Range<usize>; 2]) {
        if_simd!(_isa => if !self.plan.canvas.has_alpha {
            let pixel = self.elements.tables.each_ref().map(|table| table[usize::from(self.plan.fill)]);
            if !self.elements.are_alike {
                let nest = self.nest([columns, rows], 0, [0, 0, SIZE as isize], SIZE);
                return self.windows.iter_mut().for_each(|window| window.copy(&nest, pixel.as_flattened()));
            }
            let (nest, pattern) = (self.nest([columns, rows], 0, [0; 3], 0), core::array::from_fn(|byte| pixel[0][byte % SIZE]));
            return self.windows.iter_mut().for_each(|window| {
                window.bounds().pieces(&nest, |_| 0, &mut |piece| crate::cpu::copy::fill(&piece, pattern, window.bytes))
            });
        });
        for y in rows {
            for x in columns.clone().step_by(STRIP) {
                self.write(y, x..columns.end.min(x + STRIP), &[self.plan.fill; 3 * STRIP]);
            }
        }
    }

    /// The loops of some columns and rows, whose source has elements of `size` bytes.
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn nest(
        &self,
        [columns, rows]: [Range<usize>; 2],
        start: usize,
        steps: [isize; 3],
        size: usize,
    ) -> crate::plan::Nest {
        let canvas = &self.plan.canvas;
        let (across, down) = (
            (columns.len(), canvas.strides[0], steps[0]),
            (rows.len(), canvas.strides[1], steps[1]),
        );
        let axes = [across, down, (canvas.channels, canvas.channel_stride, steps[2])];
        crate::plan::Nest::of([SIZE, size], self.place(columns.start, rows.start, 0), start, &axes)
    }

    fn wants(&self, y: usize) -> bool {
        (0..self.plan.canvas.channels + usize::from(self.plan.canvas.has_alpha)).any(|channel| {
            let bytes = self.reach(&(0..self.plan.placement.size[0]), y, channel);
            self.windows.iter().any(|window| window.meets(&bytes))
        })
    }

    fn place(&self, x: usize, y: usize, channel: usize) -> usize {
        let canvas = &self.plan.canvas;
        let pixel = advance(advance(self.origin, y, canvas.strides[1]), x, canvas.strides[0]);
        advance(pixel, channel, canvas.channel_stride)
    }

    /// From the lowest byte to the highest of one channel in some columns of a row.
    fn reach(&self, columns: &Range<usize>, y: usize, channel: usize) -> Range<usize> {
        let [first, last] = [columns.start, columns.end - 1].map(|x| self.place(x, y, channel));
        first.min(last)..first.max(last) + SIZE
    }

    /// `len` bytes from a pixel on, if a row's pixels follow each other and those lie in one window.
    fn packed(&mut self, x: usize, y: usize, len: usize) -> Option<&mut [u8]> {
        let (canvas, start) = (&self.plan.canvas, self.place(x, y, 0));
        let pixel = canvas.channels * SIZE;
        let is_packed = canvas.strides[0] == pixel as isize
            && (pixel == SIZE || canvas.channel_stride == SIZE as isize);
        self.windows[0].get(start, len).filter(|_| is_packed)
    }

    /// Makes some columns of a row opaque. Returns whether it wrote their `levels` too.
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    fn write_alpha(&mut self, y: usize, columns: Range<usize>, levels: &[u8]) -> bool {
        if_simd!(isa => if let Some(pixels) = self.opaque_room(y, columns.clone()) {
            crate::cpu::simd::sample::add_alpha(isa, levels, pixels);
            return true;
        });
        for x in columns {
            let at = self.place(x, y, 3);
            self.windows
                .iter_mut()
                .filter_map(|window| window.get(at, 1))
                .for_each(|alpha| alpha[0] = 255);
        }
        false
    }

    /// Sets `planes` from so many pixels.
    fn split(&mut self, levels: &[u8], len: usize) {
        let channels = self.plan.canvas.channels;
        if_simd!(isa => if channels == 3 {
            let planes = crate::cpu::common::grid::GridMut::dense(&mut self.planes, 3, len);
            if crate::cpu::simd::split_pixels(isa, levels, planes) {
                return;
            }
        });
        (0..channels * len)
            .for_each(|at| self.planes[at % channels * len + at / channels] = levels[at]);
    }
}

impl<const SIZE: usize> Rows for PictureWriter<'_, '_, SIZE> {
    fn wanted(&self, rows: Range<usize>) -> Range<usize> {
        rows.start.max(self.rows.start)..rows.end.min(self.rows.end)
    }

    fn fill_around(&mut self, [columns, rows]: [Range<usize>; 2]) {
        let [width, height] = self.plan.placement.size;
        let sides = [[0..columns.start, rows.clone()], [columns.end..width, rows.clone()]];
        for [columns, rows] in
            [[0..width, 0..rows.start], [0..width, rows.end..height]].into_iter().chain(sides)
        {
            let rows = self.wanted(rows);
            if !columns.is_empty() && !rows.is_empty() {
                self.fill([columns, rows]);
            }
        }
    }

    fn write(&mut self, y: usize, columns: Range<usize>, levels: &[u8]) {
        if self.plan.canvas.has_alpha && self.write_alpha(y, columns.clone(), levels) {
            return;
        }
        let (elements, canvas, len) = (self.elements, &self.plan.canvas, columns.len());
        if let Some(bytes) = self.packed(columns.start, y, len * canvas.channels * SIZE) {
            return elements.of_pixels(levels, bytes);
        } else if canvas.channels > 1 {
            self.split(levels, len);
        }
        for channel in 0..canvas.channels {
            let (start, bytes) =
                (self.place(columns.start, y, channel), self.reach(&columns, y, channel));
            let row = if canvas.channels > 1 {
                &self.planes[channel * len..][..len]
            } else {
                &levels[..len]
            };
            for window in self.windows.iter_mut().filter(|window| window.meets(&bytes)) {
                if let Some(dense) =
                    window.get(start, bytes.len()).filter(|_| canvas.strides[0] == SIZE as isize)
                {
                    elements.of_channel(channel, row, dense);
                    continue;
                }
                for (x, &level) in row.iter().enumerate() {
                    if let Some(element) = window.get(advance(start, x, canvas.strides[0]), SIZE) {
                        element.copy_from_slice(&elements.tables[channel][usize::from(level)]);
                    }
                }
            }
        }
    }

    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn room(
        &mut self,
        y: usize,
        columns: Range<usize>,
        len: usize,
        written_next: bool,
    ) -> Option<&mut [u8]> {
        let own = columns.len() * self.plan.canvas.channels;
        let may_spill =
            written_next && self.plan.canvas.strides[1] == own as isize && len <= 2 * own;
        if self.elements.offset == Some(0) && (len == own || may_spill) {
            self.packed(columns.start, y, len)
        } else {
            None
        }
    }

    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn opaque_room(&mut self, y: usize, columns: Range<usize>) -> Option<&mut [u8]> {
        let (canvas, start) = (&self.plan.canvas, self.place(columns.start, y, 0));
        let is_packed = canvas.has_alpha && (canvas.strides[0], canvas.channel_stride) == (4, 1);
        self.windows[0].get(start, 4 * columns.len()).filter(|_| is_packed)
    }

    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn copy(
        &mut self,
        shown: [Range<usize>; 2],
        src: &[u8],
        start: usize,
        steps: [isize; 3],
    ) -> bool {
        let nest = (self.elements.offset == Some(0) && !self.plan.canvas.has_alpha)
            .then(|| self.nest(shown, start, steps, SIZE));
        nest.map(|nest| self.windows.iter_mut().for_each(|window| window.copy(&nest, src)))
            .is_some()
    }
}
