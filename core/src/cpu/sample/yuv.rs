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

/// The rows of a band. They repay a filter's tables, and stay in the second cache.
const BAND: usize = 32;

/// The words of scratch memory for a picture of this size.
pub(crate) fn band_len([width, height]: [usize; 2]) -> usize {
    (3 * width * height.min(BAND)).div_ceil(size_of::<usize>())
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

    /// Makes some `columns` of a row and the next. Two planes of chroma lie in the halves of its room.
    fn encode(
        &self,
        y: usize,
        columns: Range<usize>,
        is_interleaved: bool,
        [upper, lower, chroma]: &mut [[u8; STRIP]; 3],
    ) {
        let rows = [y, y + 1]
            .map(|y| &self.rows.row(y)[columns.start * self.size..columns.end * self.size]);
        #[allow(unused_mut)]
        let mut done = 0;
        if_simd!(isa => done = crate::cpu::simd::sample::encode(isa, rows, self.size, self.factors, is_interleaved, [upper, lower, chroma]));
        for x in (done..columns.len()).step_by(2) {
            let pixels = [0, 1, 2, 3].map(|it| {
                [0, 1, 2].map(|channel| rows[it / 2][(x + it % 2) * self.size + channel])
            });
            [upper[x], upper[x + 1], lower[x], lower[x + 1]] =
                pixels.map(|it| self.factors.map_or(it[0], |factors| factors.luma(it)));
            let sums = [0, 1, 2]
                .map(|channel| pixels.iter().map(|it| i32::from(it[channel])).sum::<i32>());
            let [u, v] = if is_interleaved { [x, x + 1] } else { [x / 2, (STRIP + x) / 2] };
            [chroma[u], chroma[v]] = self
                .factors
                .map_or([1, 2].map(|it| ((sums[it] + 2) >> 2) as u8), |it| it.chroma(sums));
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
    /// For each row that two of the picture's make: where it starts, and how many of their pixels share a byte, as a power of two.
    fn rows(&self, y: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let (halved, count) = if self.plan.is_interleaved { (0, 3) } else { (1, 4) };
        let rows = [(0, y, 0), (0, y + 1, 0), (1, y / 2, halved), (2, y / 2, halved)];
        rows.map(|(plane, row, shift)| (self.plan.locate(self.picture, plane, row), shift))
            .into_iter()
            .take(count)
    }

    /// Those of some rows from the first pair that is wanted to the last.
    fn wanted(&self, rows: Range<usize>) -> Range<usize> {
        let width = self.plan.sample.placement.size[0];
        let mut wanted = rows.step_by(2).filter(|&y| {
            self.rows(y).any(|(start, shift)| {
                let last = advance(start, (width >> shift) - 1, self.plan.strides[2]);
                self.windows
                    .iter()
                    .any(|window| window.meets(&(start.min(last)..start.max(last) + 1)))
            })
        });
        wanted.next().map_or(0..0, |first| first..wanted.next_back().unwrap_or(first) + 2)
    }

    /// `pixels` start with row `first`.
    fn write(&mut self, pixels: Packed, first: usize, rows: Range<usize>) {
        let (width, step, made) =
            (self.plan.sample.placement.size[0], self.plan.strides[2], &mut [[0; STRIP]; 3]);
        for y in rows.step_by(2) {
            for x in (0..width).step_by(STRIP) {
                let len = STRIP.min(width - x);
                pixels.encode(y - first, x..x + len, self.plan.is_interleaved, made);
                let all = [&made[0][..], &made[1], &made[2], &made[2][STRIP / 2..]];
                for ((start, shift), bytes) in self.rows(y).zip(all) {
                    self.put(advance(start, x >> shift, step), &bytes[..len >> shift]);
                }
            }
        }
    }

    fn put(&mut self, start: usize, bytes: &[u8]) {
        let step = self.plan.strides[2];
        let last = advance(start, bytes.len() - 1, step);
        for window in
            self.windows.iter_mut().filter(|it| it.meets(&(start.min(last)..start.max(last) + 1)))
        {
            window.write(start, step, bytes.iter(), |&byte| byte);
        }
    }
}

pub(in crate::cpu) fn encode(
    plan: &Encoding,
    inputs: &dyn Inputs,
    windows: &mut [Window],
    scratch: &mut [usize],
) -> Result {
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
        for top in (0..height).step_by(BAND) {
            let rows = planes.wanted(top..height.min(top + BAND));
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
