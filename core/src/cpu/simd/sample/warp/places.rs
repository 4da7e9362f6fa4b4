//! The positions of a chunk's pixels in the frame, in fixed point.

use crate::cpu::common::crops::Warp;
use crate::cpu::common::picture::STRIP;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::powers::Reals;
use crate::cpu::simd::base::vector::{LINE, get, put};
use crate::picture::warp::{FRACTIONS, Matrix};
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x16, u32x16};

/// The most pixels in a chunk. What its stages keep should stay in the first cache.
pub(super) const CHUNK: usize = STRIP / 2;
pub(super) const LANES: usize = 16;

pub(super) type Lanes = u32x16<Isa>;

#[repr(align(64))]
pub(super) struct Places {
    /// Across and down, with the bits of `FRACTIONS`.
    pub fixed: [[[u8; LINE]; CHUNK / LANES]; 2],
    /// The weight of the right taps in units of 2^-8, and of the lower ones in units of 2^-15.
    pub right: [u8; CHUNK],
    pub lower: [u16; CHUNK],
    /// A bit for each pixel that is to be made by itself, if there are any.
    pub alone: [u16; CHUNK / LANES],
}

#[inline(always)]
pub(super) fn low_halves(lanes: Lanes) -> u16x16<Isa> {
    lanes.split().0.narrow(lanes.split().1)
}

#[inline(always)]
pub(super) fn low_bytes(lanes: u16x16<Isa>) -> u8x16<Isa> {
    lanes.split().0.narrow(lanes.split().1)
}

#[inline(always)]
fn higher(first: [Lanes; 2], second: [Lanes; 2]) -> [Lanes; 2] {
    each!(2, axis => first[axis].max(second[axis]))
}

impl Places {
    pub const EMPTY: Self =
        Self { fixed: [[[0; _]; _]; _], right: [0; _], lower: [0; _], alone: [0; _] };

    /// Finds those of `count` pixels from `x` in row `y`. Each that lies before the frame or past the `limits` is marked as
    /// alone, and moved to the frame's first pixel. Returns how many those are.
    #[inline(always)]
    pub fn find(
        &mut self,
        isa: Isa,
        warp: &Warp,
        [x, y]: [usize; 2],
        count: usize,
        limits: [u32; 2],
    ) -> usize {
        let (lines, is_nearest) = (count.min(CHUNK) / LANES, warp.warps.sampler.is_nearest);
        let highest = match &warp.matrix {
            None => self.list(isa, warp, [x, y], lines),
            Some(matrix) if !matrix.is_perspective => {
                self.project::<false>(isa, matrix, [x, y], lines, is_nearest)
            }
            Some(matrix) => {
                // The denominators only rise or only fall along a row.
                let [first, last] =
                    [x, x + count - 1].map(|x| matrix.product(2, [x as f32, y as f32]));
                if !(Matrix::is_denominator(first)
                    && Matrix::is_denominator(last)
                    && (first < 0.0) == (last < 0.0))
                {
                    self.alone.fill(u16::MAX);
                    return count;
                }
                self.project::<true>(isa, matrix, [x, y], lines, is_nearest)
            }
        };
        if highest[0] <= limits[0] && highest[1] <= limits[1] {
            0
        } else {
            self.hold(isa, lines, limits)
        }
    }

    /// Keeps the positions of one line of lanes, and returns them.
    #[inline(always)]
    fn keep(&mut self, line: usize, positions: [Reals; 2], is_nearest: bool) -> [Lanes; 2] {
        let fixed = each!(2, axis => {
            // Adding this rounds a position into the low bits. A negative one or a NaN then gives a huge number.
            let rounder = (1u32 << (23 - FRACTIONS[axis])) as f32;
            let position = if is_nearest { positions[axis].round_ties_even() } else { positions[axis] };
            (position + rounder).to_bits() - rounder.to_bits()
        });
        put(&mut self.fixed[0][line], fixed[0]);
        put(&mut self.fixed[1][line], fixed[1]);
        put(&mut self.right[line * LANES..], low_bytes(low_halves(fixed[0])));
        put(
            bytemuck::cast_slice_mut(&mut self.lower[line * LANES..]),
            (low_halves(fixed[1]) << (16 - FRACTIONS[1])) >> 1,
        );
        fixed
    }

    /// This and the next return the highest position on each axis.
    fn project<const IS_PERSPECTIVE: bool>(
        &mut self,
        isa: Isa,
        matrix: &Matrix,
        [x, y]: [usize; 2],
        lines: usize,
        is_nearest: bool,
    ) -> [u32; 2] {
        vectorized!(isa, {
            let (factors, starts) = (
                each!(3, row => matrix.rows[row][0]),
                each!(3, row => matrix.start(row, y as f32)),
            );
            let (mut xs, mut highest) = (
                Reals::load_array(isa, each!(LANES, it => it as f32)) + x as f32,
                [Lanes::splat(isa, 0); 2],
            );
            for line in 0..lines.min(CHUNK / LANES) {
                let [across, down, denominator] = each!(3, row => xs * factors[row] + starts[row]);
                let factor = Reals::splat(isa, 1.0) / denominator;
                let positions =
                    if IS_PERSPECTIVE { [across * factor, down * factor] } else { [across, down] };
                let fixed = self.keep(line, positions, is_nearest);
                if IS_PERSPECTIVE {
                    highest = higher(highest, fixed);
                }
                xs += LANES as f32;
            }
            // An affine row only rises or only falls, even as rounded, so its ends bound it.
            if !IS_PERSPECTIVE {
                let [first, last] = each!(2, end => each!(2, axis => get(isa, &self.fixed[axis][end * (lines - 1)])));
                highest = higher(first, last);
            }
            each!(2, axis => highest[axis].reduce_max())
        })
    }

    fn list(&mut self, isa: Isa, warp: &Warp, [x, y]: [usize; 2], lines: usize) -> [u32; 2] {
        let (warps, width) = (warp.warps, warp.source.plan.placement.size[0]);
        vectorized!(isa, {
            let (mut highest, is_nearest) = ([Lanes::splat(isa, 0); 2], warps.sampler.is_nearest);
            let dense = if warps.place.strides[1..] == [8, 4] {
                &warp.map[warps.place.at([y, x, 0])..][..8 * (width - x)]
            } else {
                &[]
            };
            for line in 0..lines.min(CHUNK / LANES) {
                let apart;
                let pairs = match dense.as_chunks::<{ 2 * LINE }>().0.get(line) {
                    Some(pairs) => pairs,
                    None => {
                        apart = one_by_one(warp, x + line * LANES, y);
                        &apart
                    }
                };
                let positions =
                    get::<Reals>(isa, pairs).deinterleave(get::<Reals>(isa, &pairs[LINE..]));
                highest = higher(highest, self.keep(line, positions.into(), is_nearest));
            }
            each!(2, axis => highest[axis].reduce_max())
        })
    }

    fn hold(&mut self, isa: Isa, lines: usize, limits: [u32; 2]) -> usize {
        vectorized!(isa, {
            let mut outside = 0;
            for line in 0..lines {
                let fixed: [Lanes; 2] = each!(2, axis => get(isa, &self.fixed[axis][line]));
                let is_outside = fixed[0].simd_gt(limits[0]) | fixed[1].simd_gt(limits[1]);
                self.alone[line] = is_outside.to_bitmask() as u16;
                outside += self.alone[line].count_ones() as usize;
                put(&mut self.fixed[0][line], is_outside.select(Lanes::splat(isa, 0), fixed[0]));
                put(&mut self.fixed[1][line], is_outside.select(Lanes::splat(isa, 0), fixed[1]));
            }
            outside
        })
    }
}

/// A line of a map's positions from `x`. The last of the row stands for any past it.
#[inline(never)]
fn one_by_one(warp: &Warp, x: usize, y: usize) -> [u8; 2 * LINE] {
    let last = warp.source.plan.placement.size[0] - 1;
    bytemuck::cast(core::array::from_fn::<_, LANES, _>(|it| warp.position(last.min(x + it), y)))
}
