//! Mixes a mask's colours into the frame, half and half, a run of one value at a time.

use super::brush::{Brush, PATTERN};
use crate::Element;
use crate::cpu::common::number::load;
use crate::plan::Strided;
use crate::plan::drawing::{Drawing, Plane};
use core::ops::Range;

/// `colour` takes the number of an object or of a class. Chroma follows the first of its four pixels.
pub(super) fn blend<N: Element + PartialEq + Into<usize>>(
    plan: &Drawing,
    (place, mask): (&Strided<2>, &[u8]),
    colour: &dyn Fn(usize) -> [u8; 4],
    dst: &mut [u8],
) {
    let ([width, height], size) = (plan.scene.size.map(|it| it as usize), size_of::<N>());
    let mut latest = (0, [0; 4]);
    for y in 0..height {
        let (mut x, value) = (0, |x| load::<N>(&mask[place.at([y, x])..]));
        let dense = if place.strides[1] == size as isize {
            &mask[place.at([y, 0])..][..width * size]
        } else {
            &[]
        };
        while x < width {
            let (start, own) = (x, value(x));
            x += alike(dense.get(x * size..).unwrap_or_default(), own);
            x += (x..width).take_while(|&it| value(it) == own).count();
            let Some(number) = own.into().checked_sub(1) else { continue };
            if latest.0 != own.into() {
                latest = (own.into(), colour(number));
            }
            mix(&plan.luma_or_rgb, latest.1, y, start..x, dst);
            if let Some(chroma) = plan.chroma.as_ref().filter(|_| y % 2 == 0) {
                mix(chroma, latest.1, y / 2, start.div_ceil(2)..x.div_ceil(2), dst);
            }
        }
    }
}

/// How many elements at the start of `row` are `value`, as far as whole words tell.
#[inline(always)]
fn alike<N: Element + Into<usize>>(row: &[u8], value: N) -> usize {
    let repeated = value.into() as u64 * (u64::MAX / ((1 << (8 * size_of::<N>())) - 1));
    let differences = |bytes: &[u8; 8]| (u64::from_ne_bytes(*bytes) ^ repeated).to_le();
    let words = row.as_chunks().0;
    let lines = words
        .as_chunks::<8>()
        .0
        .iter()
        .take_while(|line| line.iter().fold(0, |any, it| any | differences(it)) == 0)
        .count();
    let same = 8 * lines + words[8 * lines..].iter().take_while(|it| differences(it) == 0).count();
    (8 * same + words.get(same).map_or(0, |it| differences(it).trailing_zeros() as usize / 8))
        / size_of::<N>()
}

#[inline(always)]
fn mix(plane: &Plane, colour: [u8; 4], y: usize, columns: Range<usize>, dst: &mut [u8]) {
    let (brush, mean) = (Brush::new(plane, colour), |a: &mut u8, b: u8| {
        *a = (u16::from(*a) + u16::from(b)).div_ceil(2) as u8
    });
    if !brush.is_dense || columns.is_empty() {
        return columns.for_each(|x| {
            (0..plane.size)
                .for_each(|byte| mean(&mut dst[plane.place.at([y, x, byte])], brush.pattern[byte]))
        });
    }
    let (whole, rest) = dst[plane.place.at([y, columns.start, 0])..][..columns.len() * plane.size]
        .as_chunks_mut::<PATTERN>();
    for bytes in whole {
        bytes.iter_mut().zip(brush.pattern).for_each(|(a, b)| mean(a, b));
    }
    rest.iter_mut().zip(&brush.pattern).for_each(|(a, &b)| mean(a, b));
}
