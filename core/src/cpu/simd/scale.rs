//! Resizes a row across, and finds a band's classes or marks its mask.

use super::base::arch::{Isa, narrow_f16, widen_f16};
use super::base::powers::Reals;
use super::base::vector::{Vector, get, put};
use crate::DType;
use crate::cpu::common::band::{Band, Columns, GROUP, Labels, Quad};
use crate::cpu::common::lines::{STRIP, Strip};
use crate::plan::advance;
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x16, u8x32, u16x16, u32x8};

type Group = f32x8<Isa>;

#[inline(always)]
fn reals(isa: Isa, strip: &Strip) -> Reals {
    get(isa, bytemuck::bytes_of(strip))
}

/// The columns are near, and three numbers follow their span in `line`.
pub(crate) fn resize_across(isa: Isa, columns: &Columns, line: &[f32], resized: &mut [Strip]) {
    #[inline(always)]
    fn weighted(isa: Isa, quad: &Quad, line: &[f32]) -> f32x4<Isa> {
        let near: Vector =
            get(isa, bytemuck::cast_slice(&line[(quad.least as usize).min(line.len() - 4)..][..4]));
        let picked =
            near.swizzle_dyn_within_blocks(get::<Vector>(isa, bytemuck::bytes_of(&quad.picks)));
        f32x4::from_bytes(picked) * get::<f32x4<Isa>>(isa, bytemuck::bytes_of(&quad.weights))
    }
    assert!(line.len() >= 4);
    vectorized!(
        isa,
        for (strip, quads) in resized.iter_mut().zip(columns.quads.as_chunks::<4>().0) {
            let fours = each!(4, it => weighted(isa, &quads[it][0], line) + weighted(isa, &quads[it][1], line));
            fours[0].combine(fours[1]).combine(fours[2].combine(fours[3])).store_array(strip);
        }
    )
}

/// Both rows of a group of columns, in each channel.
#[derive(Clone, Copy)]
struct Channels<'a> {
    isa: Isa,
    tops: &'a [[f32; GROUP]],
    bottoms: &'a [[f32; GROUP]],
    pitch: usize,
}

impl Channels<'_> {
    #[inline(always)]
    fn of(self, channel: usize) -> [Group; 2] {
        let at = channel * self.pitch;
        [
            get(self.isa, bytemuck::bytes_of(&self.tops[at])),
            get(self.isa, bytemuck::bytes_of(&self.bottoms[at])),
        ]
    }
}

/// For number `group` of a band's groups of columns. It gives nothing unless all values are finite.
pub(crate) fn classes(
    isa: Isa,
    band: &Band,
    group: usize,
    dtype: DType,
    contenders: &mut [u32],
) -> Option<Labels> {
    let [tops, bottoms] = each!(2, it => &band.rows[it].as_flattened().as_chunks().0[group..]);
    let rows =
        Channels { isa, tops, bottoms: &bottoms[..tops.len()], pitch: band.strips * STRIP / GROUP };
    vectorized!(isa, {
        // Mixing and rounding move two values together by less than this share of one, and this much more.
        let slack = match dtype {
            DType::F32 => [2e-6, 1e-37],
            DType::F16 => [2e-3, 2e-7],
            _ => [0.0, 1.01],
        };
        let count = list_contenders(isa, rows, slack, contenders)?;
        Some(match (&contenders[..count], dtype) {
            (&[only], _) => [[only as u16; GROUP]; _],
            (all, DType::F32) => contest(
                isa,
                rows,
                band.weights,
                all,
                #[inline(always)]
                |it| it,
            ),
            (all, DType::F16) => contest(
                isa,
                rows,
                band.weights,
                all,
                #[inline(always)]
                |it| widen_f16(isa, narrow_f16(isa, it)),
            ),
            (all, _) => contest(
                isa,
                rows,
                band.weights,
                all,
                #[inline(always)]
                |it| it.round_ties_even(),
            ),
        })
    })
}

/// A class cannot win where both of its rows lie below both of another's. In a real map that leaves one or two.
#[inline(always)]
fn list_contenders(
    isa: Isa,
    rows: Channels,
    slack: [f32; 2],
    contenders: &mut [u32],
) -> Option<usize> {
    let (mut floor, mut total) = (Group::splat(isa, f32::MIN), Group::splat(isa, 0.0));
    for channel in 0..contenders.len() {
        let [top, bottom] = rows.of(channel);
        (floor, total) = (floor.max(top.min(bottom)), top.mul_add(bottom, total));
    }
    if !(total * 0.0).simd_eq(0.0).all_true() {
        return None;
    }
    let (bar, mut count) = (floor - floor.abs() * slack[0] - slack[1], 0);
    for channel in 0..contenders.len() {
        let [top, bottom] = rows.of(channel);
        contenders[count] = channel as u32;
        count += usize::from(top.max(bottom).simd_ge(bar).any_true());
    }
    Some(count)
}

/// Four rows share their loads.
#[inline(always)]
fn contest(
    isa: Isa,
    rows: Channels,
    weights: &[[f32; 2]],
    contenders: &[u32],
    rounded: impl Fn(Group) -> Group,
) -> Labels {
    let mut labels = Labels::default();
    for (labels, weights) in labels.as_chunks_mut::<4>().0.iter_mut().zip(weights.chunks(4)) {
        let weights = each!(4, row => weights[row.min(weights.len() - 1)]);
        let (mut best, mut winners) =
            ([Group::splat(isa, f32::NEG_INFINITY); 4], [u32x8::splat(isa, contenders[0]); 4]);
        for &channel in contenders {
            let [top, bottom] = rows.of(channel as usize);
            for row in 0..4 {
                let value = rounded(top * weights[row][0] + bottom * weights[row][1]);
                winners[row] =
                    value.simd_gt(best[row]).select(u32x8::splat(isa, channel), winners[row]);
                best[row] = best[row].max(value);
            }
        }
        *labels = each!(4, row => winners[row].split().0.narrow(winners[row].split().1).to_array());
    }
    labels
}

/// Sets elements of `SIZE` bytes where the band is above 0. Its whole strips lie in `dst`, from `start`.
pub(crate) fn mark<const SIZE: usize>(
    isa: Isa,
    band: &Band,
    owner: u16,
    dst: &mut [u8],
    start: usize,
    pitch: isize,
) {
    vectorized!(isa, {
        for (strip, (top, bottom)) in band.rows[0].iter().zip(band.rows[1]).enumerate() {
            let (top, bottom, mut at) =
                (reals(isa, top), reals(isa, bottom), start + strip * STRIP * SIZE);
            for &[upper, lower] in band.weights {
                // This is whether their sum is above 0.
                let marks: i32x16<Isa> = (top * upper).simd_gt(bottom * -lower).to_vector();
                let marks = marks.split().0.relaxed_narrow(marks.split().1);
                let pixels = &mut dst[at..][..STRIP * SIZE];
                if SIZE == 1 {
                    let marks = marks.split().0.relaxed_narrow(marks.split().1).to_bytes();
                    put(pixels, marks & owner as u8 | get::<Vector>(isa, pixels) & !marks);
                } else {
                    let (marks, owners) = (marks.to_bytes(), u16x16::splat(isa, owner).to_bytes());
                    put(pixels, marks & owners | get::<u8x32<Isa>>(isa, pixels) & !marks);
                }
                at = advance(at, 1, pitch);
            }
        }
    })
}
