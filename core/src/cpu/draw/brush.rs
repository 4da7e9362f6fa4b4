//! Sets rectangles and letters of one plane to one colour.

use crate::overlay::font::{GLYPH_ROWS, GLYPHS};
use crate::overlay::shape::{Point, Shape};
use crate::plan::advance;
use crate::plan::drawing::Plane;
use core::ops::Range;

/// Whole samples of any size, and whole vectors.
pub(super) const PATTERN: usize = 48;

pub(super) struct Brush<'a> {
    plane: &'a Plane,
    /// The colour's sample, repeated.
    pub pattern: [u8; PATTERN],
    /// Whether a row's bytes are neighbours.
    pub is_dense: bool,
}

impl<'a> Brush<'a> {
    #[inline(always)]
    pub fn new(plane: &'a Plane, colour: [u8; 4]) -> Self {
        let ([_, across, within], sample) =
            (plane.place.strides, u32::from_le_bytes(colour) >> (8 * plane.first));
        let words = match plane.size {
            1 => [(sample & 0xff) * 0x0101_0101; 3],
            2 => [(sample & 0xffff) * 0x0001_0001; 3],
            3 => [0, 8, 16]
                .map(|skipped| ((u64::from(sample & 0xff_ffff) * 0x100_0001) >> skipped) as u32),
            _ => [sample; 3],
        };
        let pattern = bytemuck::cast([words.map(u32::to_le); PATTERN / 12]);
        Self {
            plane,
            pattern,
            is_dense: across == plane.size as isize && (within == 1 || plane.size == 1),
        }
    }

    /// Sets each sample that has one of these pixels, which lie in the frame.
    #[inline(always)]
    pub fn fill(&self, pixels: [Range<i32>; 2], dst: &mut [u8]) {
        let Plane { place, size, shift, .. } = *self.plane;
        if pixels[0].is_empty() || pixels[1].is_empty() {
            return;
        }
        let [columns, rows] =
            pixels.map(|it| it.start as usize >> shift..((it.end as usize - 1) >> shift) + 1);
        if !self.is_dense {
            return self.fill_apart(columns, rows, dst);
        }
        let (first, len) = (place.at([rows.start, columns.start, 0]), columns.len() * size);
        let starts = (0..rows.len()).map(|row| advance(first, row, place.strides[0]));
        match len {
            1 => self.fill_by::<1>(starts, len, dst),
            2..4 => self.fill_by::<2>(starts, len, dst),
            4..8 => self.fill_by::<4>(starts, len, dst),
            8..16 => self.fill_by::<8>(starts, len, dst),
            16..32 => self.fill_by::<16>(starts, len, dst),
            32..PATTERN => self.fill_by::<32>(starts, len, dst),
            _ => starts.for_each(|start| {
                let row = &mut dst[start..][..len];
                row.as_chunks_mut().0.fill(self.pattern);
                row[len - PATTERN..].copy_from_slice(&self.pattern);
            }),
        }
    }

    /// Rows of `N` to `2 * N` bytes, as two moves that may overlap.
    #[inline(always)]
    fn fill_by<const N: usize>(
        &self,
        starts: impl Iterator<Item = usize>,
        len: usize,
        dst: &mut [u8],
    ) {
        let [head, tail] = [0, len - N].map(|it| self.pattern[it..].as_chunks::<N>().0[0]);
        let Some(last) = dst.len().checked_sub(len) else { return };
        for start in starts {
            let row = &mut dst[start.min(last)..][..len];
            row[..N].copy_from_slice(&head);
            row[len - N..].copy_from_slice(&tail);
        }
    }

    #[inline(never)]
    fn fill_apart(&self, columns: Range<usize>, rows: Range<usize>, dst: &mut [u8]) {
        for (y, x) in rows.flat_map(|y| columns.clone().map(move |x| (y, x))) {
            (0..self.plane.size)
                .for_each(|byte| dst[self.plane.place.at([y, x, byte])] = self.pattern[byte]);
        }
    }

    /// Writes the letters of a text, in a plane that has a sample for each pixel.
    pub fn write(&self, text: &Shape, letters: &[u16], scale: usize, frame: Point, dst: &mut [u8]) {
        let (Plane { place, size, .. }, [[left, top], [_, bottom]]) = (*self.plane, text.bounds);
        let (width, chunks) = (8 * scale as i32, scale * size);
        let whole = if self.is_dense && bottom <= frame[1] {
            letters.len().min(((frame[0] - left) / width) as usize)
        } else {
            0
        };
        // For each eight bytes of a letter's row: the bit of a glyph that each shows, and the ink.
        let (mut bit, mut bytes) = (0x80u8, 0);
        for chunk in 0..chunks {
            let bits = [0; 8].map(|_| {
                (bit, bytes) = if bytes == chunks { (bit >> 1, 1) } else { (bit, bytes + 1) };
                bit
            });
            let ink: [u8; 8] = bytemuck::pod_read_unaligned(&self.pattern[chunk % 3 * 8..][..8]);
            let (bits, ink) = (u64::from_ne_bytes(bits), u64::from_ne_bytes(ink));
            for (number, &glyph) in letters[..whole].iter().enumerate() {
                let (rows, start) = (
                    &GLYPHS[usize::from(glyph)].rows,
                    place.at([top as usize, left as usize, 0]) + 8 * (number * chunks + chunk),
                );
                let (all, mut at) = (u128::from_le_bytes(*rows), start);
                let inked = all.trailing_zeros() as usize / 8
                    ..GLYPH_ROWS - all.leading_zeros() as usize / 8;
                at = advance(at, inked.start * scale, place.strides[0]);
                for &row in rows.get(inked).unwrap_or_default() {
                    let marks = spread((u64::from(row) * BYTES) & bits);
                    let ground = u64::from_ne_bytes(bytemuck::pod_read_unaligned(&dst[at..][..8]));
                    // The label's ground is alike in each of these rows.
                    let drawn = (ground ^ (ground ^ ink) & marks).to_ne_bytes();
                    for _ in 0..scale {
                        dst[at..][..8].copy_from_slice(&drawn);
                        at = advance(at, 1, place.strides[0]);
                    }
                }
            }
        }
        let [columns, rows] = text.clipped(frame);
        for x in left + whole as i32 * width..columns.end {
            rows.clone()
                .filter(|&y| text.covers([x, y]))
                .for_each(|y| self.fill([x..x + 1, y..y + 1], dst));
        }
    }
}

/// A 1 in each byte.
const BYTES: u64 = u64::MAX / 255;

/// All ones in each byte that has its one bit set.
#[inline(always)]
fn spread(bits: u64) -> u64 {
    ((bits + 0x7f * BYTES) >> 7 & BYTES) * 0xff
}
