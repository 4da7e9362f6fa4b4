//! Transposes a cache line from each of some rows of a source onto the stack.
//!
//! That lets each line be read or written all at once. Rows that lie a power of two apart would
//! evict each other's lines before a second visit.

use super::sides::Starts;
use crate::cpu::simd::base::arch::{Isa, STREAMS, VECTORS_PER_REGISTER, prefetch, write_register};
use crate::cpu::simd::base::line::{LINE, Line};
use crate::cpu::simd::base::loads::Loads;
use crate::cpu::simd::base::vector::{WIDTH, read_transposed};

/// A tile that streams has room for an extra line in each row, to cut them where lines end.
const BYTES: usize = if STREAMS { 192 * LINE } else { 128 * LINE };

/// The source of a tile: `height` elements for each of `width` columns.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    pub columns: Starts,
    pub width: usize,
    pub height: usize,
    /// How far from each column to prefetch.
    pub lead: usize,
}

/// A vector holds `LANES` elements of `SIZE` bytes.
#[cfg_attr(target_arch = "x86_64", repr(align(64)))]
pub(super) struct Tile<const SIZE: usize, const LANES: usize>([u8; BYTES]);

impl<const SIZE: usize, const LANES: usize> Tile<SIZE, LANES> {
    pub const ROWS: usize = LINE / SIZE;
    pub const PITCH: usize = BYTES / Self::ROWS;

    /// Columns that are transposed together.
    const GROUP: usize = VECTORS_PER_REGISTER * LANES;

    pub const EMPTY: Self = Self([0; _]);

    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.0.chunks_exact(Self::PITCH)
    }

    #[inline(never)]
    pub fn read(&mut self, isa: Isa, src: &[u8], strip: Strip) {
        vectorized!(isa, {
            let mut starts = strip.columns;
            let mut spares = [[None; LANES]; VECTORS_PER_REGISTER];
            for x in (0..strip.width.min(Self::PITCH / SIZE)).step_by(Self::GROUP) {
                let is_even = (strip.width - x).min(starts.left) >= Self::GROUP;
                let direct =
                    Loads::<{ LINE / WIDTH }>::new(src, starts.next, starts.stride, Self::GROUP)
                        .filter(|_| is_even);
                let mut columns = [[&[0; LINE]; LANES]; VECTORS_PER_REGISTER];
                match direct {
                    Some(mut loads) => {
                        starts = starts.after(Self::GROUP);
                        for column in columns.as_flattened_mut() {
                            *column = &loads.next_bytes().as_chunks().0[0];
                            prefetch(isa, *column, strip.lead);
                        }
                    }
                    // The group is unevenly spaced, or cut by an edge.
                    None => {
                        let spares = spares.as_flattened_mut();
                        let columns = columns.as_flattened_mut().iter_mut().zip(spares);
                        for ((column, spare), start) in
                            columns.take(strip.width - x).zip(&mut starts)
                        {
                            let rest = &src[start..];
                            prefetch(isa, rest, strip.lead);
                            *column = match rest.first_chunk() {
                                Some(line) => line,
                                None => padded(rest, spare),
                            };
                        }
                    }
                }
                // With half of the results unused, half of the zips are left out.
                if LANES >= 8 && strip.height <= LANES / 2 {
                    self.transpose(isa, columns, x, (strip.height.min(1), LANES / 2));
                } else {
                    self.transpose(isa, columns, x, (strip.height.div_ceil(LANES), LANES));
                }
            }
        })
    }

    /// Takes some quarters of each line, and keeps the first `rows` of each square.
    #[inline(always)]
    fn transpose(
        &mut self,
        isa: Isa,
        columns: [[&Line; LANES]; VECTORS_PER_REGISTER],
        x: usize,
        (quarters, rows): (usize, usize),
    ) {
        for quarter in 0..LINE / WIDTH {
            if quarter >= quarters {
                break;
            }
            let registers = read_transposed::<SIZE, LANES>(
                isa,
                #[inline(always)]
                |vector, lane| &columns[vector][lane].as_chunks().0[quarter],
            );
            for (lane, register) in registers.into_iter().enumerate().take(rows) {
                let row = &mut self.0[(quarter * LANES + lane) * Self::PITCH..][..Self::PITCH];
                write_register(&mut row.as_chunks_mut().0[x / Self::GROUP], register);
            }
        }
    }
}

#[cold]
fn padded<'a>(rest: &[u8], spare: &'a mut Option<Line>) -> &'a Line {
    let line = spare.insert([0; LINE]);
    line[..rest.len()].copy_from_slice(rest);
    line
}
