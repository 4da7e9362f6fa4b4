//! Makes some rows of a picture in scratch memory, a **band**, and writes them as Y, U and V.

use super::painter::Painter;
use crate::cpu::Inputs;
use crate::cpu::common::grid::Grid;
use crate::cpu::common::picture::{Rows, STRIP, Source};
use crate::cpu::window::Window;
use crate::error::{Error, Result};
use crate::plan::advance;
use crate::plan::sample::{Coding, Encoding, ToYuv};
use core::ops::Range;

/// The pixels of a band. They repay a filter's tables, and stay in the second cache.
const BAND: usize = 64 << 10;

fn band_rows([width, height]: [usize; 2]) -> usize {
    height.min((BAND / width).next_multiple_of(16))
}

/// The words of scratch memory for a picture of this size.
pub(crate) fn band_len(size: [usize; 2]) -> usize {
    (3 * size[0] * band_rows(size)).div_ceil(size_of::<usize>())
}

struct Band<'a> {
    levels: &'a mut [u8],
    width: usize,
    rows: Range<usize>,
    fills: [u8; 3],
}

impl Band<'_> {
    fn from(&mut self, x: usize, y: usize) -> &mut [u8] {
        &mut self.levels[3 * ((y - self.rows.start) * self.width + x)..]
    }
}

impl Rows for Band<'_> {
    fn wanted(&self, rows: Range<usize>) -> Range<usize> {
        rows.start.max(self.rows.start)..rows.end.min(self.rows.end)
    }

    fn fill_around(&mut self, [columns, rows]: [Range<usize>; 2]) {
        let (width, fills) = (self.width, self.fills);
        for y in self.rows.clone() {
            let (pixels, shown) = (
                self.from(0, y).as_chunks_mut().0,
                if rows.contains(&y) { columns.clone() } else { 0..0 },
            );
            pixels[..shown.start].fill(fills);
            pixels[shown.end..width].fill(fills);
        }
    }

    fn write(&mut self, y: usize, columns: Range<usize>, levels: &[u8]) {
        self.from(columns.start, y)[..3 * columns.len()]
            .copy_from_slice(&levels[..3 * columns.len()]);
    }

    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn room(&mut self, y: usize, columns: Range<usize>, len: usize, _: bool) -> Option<&mut [u8]> {
        (len == 3 * columns.len()).then(|| &mut self.from(columns.start, y)[..len])
    }

    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    fn copy(
        &mut self,
        [columns, rows]: [Range<usize>; 2],
        src: &[u8],
        start: usize,
        steps: [isize; 3],
    ) -> bool {
        let axes = [
            (columns.len(), 3, steps[0]),
            (rows.len(), 3 * self.width as isize, steps[1]),
            (3, 1, steps[2]),
        ];
        crate::cpu::copy::copy(
            &crate::plan::Nest::of([1; 2], 0, start, &axes),
            src,
            self.from(columns.start, rows.start),
        );
        true
    }
}

/// Rows of pixels of `size` bytes, and the factors of their first three.
#[derive(Clone, Copy)]
struct Packed<'a> {
    rows: Grid<'a>,
    size: usize,
    factors: Option<ToYuv>,
}

impl<'a> Packed<'a> {
    /// The frame's own, if they are RGB or BGR and are not resized.
    fn in_frame(plan: &Encoding, source: &Source<'a>) -> Option<Self> {
        let ([x, y], pixels, mut factors) =
            (plan.sample.unresized()?, &plan.sample.pixels, plan.factors?);
        let ([red, green, blue], [size, pitch]) = (source.origins, pixels.components[0].strides);
        let is_packed = pixels.coding == Coding::Plain
            && matches!(size, 3 | 4)
            && red.abs_diff(blue) == 2
            && green == red.midpoint(blue);
        if blue < red {
            factors.y.reverse();
            factors.chroma.iter_mut().for_each(|it| it.reverse());
        }
        let (start, [width, height]) =
            (advance(advance(red.min(blue), x, size), y, pitch), plan.sample.placement.size);
        let rows = is_packed.then(|| {
            Grid::checked(source.planes[0], start, pitch, height, width * size as usize)
        })??;
        Some(Self { rows, size: size as usize, factors: Some(factors) })
    }

    /// Makes the Y of some `columns` of a row and the next, and their U and V. Without room for V, those take turns.
    fn encode(
        &self,
        y: usize,
        columns: Range<usize>,
        [upper, lower, first, second]: [&mut [u8]; 4],
    ) {
        let rows = [y, y + 1]
            .map(|y| &self.rows.row(y)[columns.start * self.size..columns.end * self.size]);
        #[allow(unused_mut)]
        let mut done = 0;
        if_simd!(isa => done = crate::cpu::simd::sample::encode(isa, rows, self.size, self.factors, [upper, lower, first, second]));
        for x in (done..columns.len()).step_by(2) {
            let pixels = [0, 1, 2, 3].map(|it| {
                [0, 1, 2].map(|channel| rows[it / 2][(x + it % 2) * self.size + channel])
            });
            [upper[x], upper[x + 1], lower[x], lower[x + 1]] =
                pixels.map(|it| self.factors.map_or(it[0], |factors| factors.luma(it)));
            let sums = [0, 1, 2]
                .map(|channel| pixels.iter().map(|it| i32::from(it[channel])).sum::<i32>());
            let [u, v] = self
                .factors
                .map_or([1, 2].map(|it| ((sums[it] + 2) >> 2) as u8), |it| it.chroma(sums));
            match second.get_mut(x / 2) {
                Some(second) => (first[x / 2], *second) = (u, v),
                None => (first[x], first[x + 1]) = (u, v),
            }
        }
    }
}

/// The planes of one picture, as far as this thread may write them.
struct Planes<'a, 'b> {
    plan: &'a Encoding,
    picture: usize,
    windows: &'a mut [Window<'b>],
}

impl Planes<'_, '_> {
    /// Where the Y of a row and the next start, and their U and V.
    fn starts(&self, y: usize) -> [usize; 4] {
        [(0, y), (0, y + 1), (1, y / 2), (2, y / 2)]
            .map(|(plane, row)| self.plan.locate(self.picture, plane, row))
    }

    /// The bytes of each of those for so many pixels.
    fn lens(&self, len: usize) -> [usize; 4] {
        if self.plan.is_interleaved { [len, len, len, 0] } else { [len, len, len / 2, len / 2] }
    }

    fn reach(&self, start: usize, len: usize) -> Range<usize> {
        let last = advance(start, len.saturating_sub(1), self.plan.strides[2]);
        if len > 0 { start.min(last)..start.max(last) + 1 } else { 0..0 }
    }

    /// Those of some rows from the first pair that is wanted to the last.
    fn wanted(&self, rows: Range<usize>) -> Range<usize> {
        let lens = self.lens(self.plan.sample.placement.size[0]);
        let mut wanted = rows.step_by(2).filter(|&y| {
            let mut all =
                self.starts(y).into_iter().zip(lens).map(|(start, len)| self.reach(start, len));
            all.any(|bytes| self.windows.iter().any(|window| window.meets(&bytes)))
        });
        wanted.next().map_or(0..0, |first| first..wanted.next_back().unwrap_or(first) + 2)
    }

    /// The rows at `starts`, if each is dense and lies in a window.
    fn whole(&mut self, starts: [usize; 4], lens: [usize; 4]) -> Option<[&mut [u8]; 4]> {
        let mut rows: [&mut [u8]; 4] = Default::default();
        for Window { bytes, origin } in
            self.windows.iter_mut().filter(|_| self.plan.strides[2] == 1)
        {
            let inside = |it: usize| {
                let start = starts[it].checked_sub(*origin)?;
                Some(start..start + lens[it]).filter(|it| !it.is_empty() && it.end <= bytes.len())
            };
            let ranges = [0, 1, 2, 3].map(|it| inside(it).unwrap_or(0..0));
            let found = rows.iter_mut().zip(bytes.get_disjoint_mut(ranges).ok()?);
            found.filter(|it| !it.1.is_empty()).for_each(|(row, found)| *row = found);
        }
        (rows.each_ref().map(|row| row.len()) == lens).then_some(rows)
    }

    /// `pixels` start with row `first`.
    fn write(&mut self, pixels: Packed, first: usize, rows: Range<usize>) {
        let width = self.plan.sample.placement.size[0];
        for y in rows.step_by(2) {
            let starts = self.starts(y);
            match self.whole(starts, self.lens(width)) {
                Some(rows) => pixels.encode(y - first, 0..width, rows),
                None => self.write_in_pieces(pixels, y - first, starts),
            }
        }
    }

    fn write_in_pieces(&mut self, pixels: Packed, y: usize, starts: [usize; 4]) {
        let (width, step, mut made) =
            (self.plan.sample.placement.size[0], self.plan.strides[2], [[0; STRIP]; 4]);
        for x in (0..width).step_by(STRIP) {
            let (lens, [a, b, c, d]) = (self.lens(STRIP.min(width - x)), &mut made);
            pixels.encode(y, x..x + lens[0], [a, b, c, &mut d[..lens[3]]]);
            for (row, skipped) in self.lens(x).into_iter().enumerate() {
                let start = advance(starts[row], skipped, step);
                let bytes = self.reach(start, lens[row]);
                for window in self.windows.iter_mut().filter(|window| window.meets(&bytes)) {
                    window.write(start, step, made[row][..lens[row]].iter(), |&byte| byte);
                }
            }
        }
    }
}

pub(in crate::cpu) fn encode(
    plan: &Encoding,
    inputs: &dyn Inputs,
    windows: &mut [Window],
    scratch: &mut [usize],
) -> Result {
    if let Some(mut planes) = plan.by_planes() {
        return planes.try_for_each(|plane| super::sample::<u8>(&plane, inputs, windows, &mut []));
    }
    let (sample, found) = (&plan.sample, scratch.len());
    let (size @ [width, height], fills) = (sample.placement.size, sample.fills());
    let (levels, scratch) = scratch
        .split_at_mut_checked(band_len(size))
        .ok_or(Error::Scratch { needed: band_len(size), found })?;
    let (levels, mut painter) =
        (bytemuck::cast_slice_mut(levels), Painter::new(sample, inputs, scratch)?);
    for picture in 0..sample.canvas.pictures {
        let (mut planes, own) = (
            Planes { plan, picture, windows },
            Packed::in_frame(plan, &Source::new(sample, inputs, picture)),
        );
        for top in (0..height).step_by(band_rows(size)) {
            let rows = planes.wanted(top..height.min(top + band_rows(size)));
            if let Some(pixels) = own {
                planes.write(pixels, 0, rows);
            } else if !rows.is_empty() {
                painter.paint(picture, &mut Band { levels, width, rows: rows.clone(), fills });
                let pixels = Packed {
                    rows: Grid::dense(levels, rows.len(), 3 * width),
                    size: 3,
                    factors: plan.factors,
                };
                planes.write(pixels, rows.start, rows);
            }
        }
    }
    Ok(())
}
