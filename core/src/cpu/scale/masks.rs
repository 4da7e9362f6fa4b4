//! Marks each object's pixels. A row of its logits is made when resizing asks for it, and only as wide as its box.

use super::rows::Rows;
use crate::DType;
use crate::cpu::Inputs;
use crate::cpu::common::band::{Band, Columns, TILE};
use crate::cpu::common::crops::in_use;
use crate::cpu::common::lines::{Lines, STRIP, Strip};
use crate::cpu::common::number::load;
use crate::cpu::fold::put_integer;
use crate::cpu::product::{WholeRow, as_panel, sums_of_codes, sums_of_floats, words_for};
use crate::cpu::window::Window;
use crate::plan::{Masking, Numbers, coefficient_scale, whole_coefficient};
use core::ops::Range;

/// The coefficients, and then a panel or the whole coefficients. Each of those may have a block to itself.
fn room_for_products(channels: usize) -> [usize; 2] {
    [1, STRIP].map(|it| it * channels.next_multiple_of(STRIP))
}

pub(crate) fn masks_scratch_len(channels: usize, width: usize) -> usize {
    words_for(room_for_products(channels).iter().sum::<usize>() + Rows::room(1, width))
}

/// The columns and the rows of an object, if it has any.
fn pixels(plan: &Masking, boxes: &[u8], object: usize) -> Option<[Range<usize>; 2]> {
    let side = |axis: usize| {
        let [low, high] =
            [axis, axis + 2].map(|it| load::<f32>(&boxes[plan.boxes.at([object, it])..]));
        let [start, end] = (low < high).then(|| [low, high].map(|it| libm::ceilf(it) as usize))?;
        Some(start.max(plan.seen[axis].start)..end.min(plan.seen[axis].end))
            .filter(|it| !it.is_empty())
    };
    Some([side(0)?, side(1)?])
}

/// Lays `coefficients` out as `sums_of_codes` takes them.
fn whole_row<'a>(
    coefficients: &[f32],
    scale: f32,
    block: usize,
    room: &'a mut [i16],
) -> WholeRow<'a> {
    let pitch = block.next_multiple_of(STRIP);
    let factors = &mut room[..coefficients.len().div_ceil(block) * pitch];
    factors.fill(0);
    for (factors, coefficients) in factors.chunks_mut(pitch).zip(coefficients.chunks(block)) {
        factors
            .iter_mut()
            .zip(coefficients)
            .for_each(|(factor, &it)| *factor = whole_coefficient(it, scale));
    }
    WholeRow { sum: factors.iter().map(|&it| i32::from(it)).sum(), factors }
}

pub(in crate::cpu) fn masks(
    plan: &Masking,
    inputs: &dyn Inputs,
    dst: &mut Window,
    scratch: &mut [usize],
) {
    let [given, prototypes, boxes] = [0, 1, 2].map(|it| inputs.view(it).bytes);
    let &Masking {
        channels,
        block,
        size: [width, _],
        prototypes: Numbers { place, dtype, zero_point },
        ..
    } = plan;
    let [own, spare] = room_for_products(channels);
    let (coefficients, rest) = bytemuck::cast_slice_mut::<_, f32>(scratch).split_at_mut(own);
    let (spare, room) = rest.split_at_mut(spare);
    let (mut rows, mut columns) = (Rows::new(room, 1, plan.stretches[0].last + 1), Columns::new());
    // Whole strips then fit in the map.
    let tile = TILE.min(width / STRIP * STRIP).max(STRIP);
    coefficients.fill(0.0);
    for object in (0..in_use(plan.count, inputs).min(plan.objects)).rev() {
        let Some([across, down]) = pixels(plan, boxes, object) else { continue };
        (0..channels)
            .for_each(|it| coefficients[it] = load(&given[plan.coefficients.at([object, it])..]));
        let Some(scale) = coefficient_scale(coefficients.iter().copied()) else { continue };
        let (whole, panel) = match dtype.size() {
            1 => (
                Some(whole_row(
                    &coefficients[..channels],
                    scale,
                    block,
                    bytemuck::cast_slice_mut(spare),
                )),
                &mut [][..],
            ),
            _ => (None, &mut *spare),
        };
        for start in across.clone().step_by(tile) {
            let wanted = start..across.end.min(start + tile);
            let touched = dst.rows_touched(
                plan.output.at([object, down.start, start]),
                [1, 2].map(|it| plan.output.strides[it]),
                [down.len(), wanted.len()],
            );
            if touched.is_empty() {
                continue;
            }
            columns.set(
                &plan.stretches[0],
                start.min(width.saturating_sub(wanted.len().next_multiple_of(STRIP))),
                &wanted,
            );
            let read = |_, row, logits: &mut [Strip]| {
                let (start, [_, strides @ ..]) =
                    (place.at([row, columns.span.start, 0, 0]), place.strides);
                let line = Lines {
                    bytes: prototypes,
                    dtype,
                    zero_point,
                    start,
                    count: columns.span.len(),
                    len: channels,
                    block,
                    strides,
                };
                match whole {
                    Some(whole) => sums_of_codes(whole, &line, logits),
                    None => {
                        (0..line.count).step_by(STRIP).zip(logits).for_each(|(first, logits)| {
                            [*logits] = sums_of_floats(
                                coefficients,
                                &as_panel(&line.some(first, STRIP), panel),
                            );
                        })
                    }
                }
            };
            let own = down.start + touched.start..down.start + touched.end;
            rows.bands(&columns, &plan.stretches[1], own, read, |band| {
                mark(plan, band, object, columns.first, dst)
            });
        }
    }
}

/// Where the band is above 0. It starts in column `first`.
fn mark(plan: &Masking, band: &Band, object: usize, first: usize, dst: &mut Window) {
    let (size, owner) =
        (plan.dtype.size(), if plan.dtype == DType::Bool { 1 } else { object as u16 + 1 });
    let at = |row: usize, column: usize| {
        plan.output.at([object, band.first + row, first + column]).wrapping_sub(dst.origin)
    };
    if_simd!(isa => if plan.output.strides[2] == size as isize && first + band.strips * STRIP <= plan.size[0] {
        let mark = if size == 1 { crate::cpu::simd::mark::<1> } else { crate::cpu::simd::mark::<2> };
        let last = dst.bytes.len().checked_sub(band.strips * STRIP * size);
        if last >= Some(at(0, 0).max(at(band.weights.len() - 1, 0))) {
            return mark(isa, band, owner, dst.bytes, at(0, 0), plan.output.strides[1]);
        }
    });
    for row in 0..band.weights.len() {
        for column in (0..band.strips * STRIP).filter(|&it| band.value(row, 0, it) > 0.0) {
            put_integer(dst.bytes, at(row, column), size, owner.into());
        }
    }
}
