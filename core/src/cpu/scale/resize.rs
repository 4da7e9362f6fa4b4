//! Stores resized values, or only what an argmax or a comparison makes of them.

use super::rows::Rows;
use crate::conversion::nearest_whole;
use crate::cpu::Inputs;
use crate::cpu::common::band::{BAND, Band, Columns, GROUP, Labels, TILE};
use crate::cpu::common::lines::{Lines, Strip};
use crate::cpu::convert::convert;
use crate::cpu::product::{read_reals, words_for};
use crate::cpu::window::Window;
use crate::plan::{Conversion, Ending, Resizing, mix};
use crate::{DType, f16};

/// An argmax also lists the channels that may win.
pub(crate) fn scaling_scratch_len(channels: usize, width: usize) -> usize {
    words_for(channels + Rows::room(channels, width))
}

pub(in crate::cpu) fn resize(
    plan: &Resizing,
    inputs: &dyn Inputs,
    dst: &mut Window,
    scratch: &mut [usize],
) {
    let ([batch, channels, height, width], src) = (plan.extents, inputs.view(0).bytes);
    let (together, planes) =
        if plan.ending == Ending::ArgMax { (channels, 1) } else { (1, channels) };
    let (contenders, room) = bytemuck::cast_slice_mut(scratch).split_at_mut(together);
    let (mut rows, mut columns) =
        (Rows::new(room, together, plan.stretches[0].last + 1), Columns::new());
    let [.., down, across] = plan.output.strides;
    for first in (0..width).step_by(TILE) {
        let len = TILE.min(width - first);
        columns.set(&plan.stretches[0], first, &(first..first + len));
        for [picture, plane] in (0..batch).flat_map(|a| (0..planes).map(move |b| [a, b])) {
            let read = |channel: usize, row, line: &mut [Strip]| {
                let source = Lines::of(
                    &plan.input,
                    src,
                    [picture, plane + channel, row, columns.span.start],
                    [1, columns.span.len()],
                );
                read_reals(&source, line.as_flattened_mut(), source.len);
            };
            let at = |row| plan.output.at([picture, plane, row, first]);
            let wanted = dst.rows_touched(at(0), [down, across], [height, len]);
            rows.bands(&columns, &plan.stretches[1], wanted, read, |band| match plan.ending {
                Ending::ArgMax => write_classes(
                    plan,
                    band,
                    bytemuck::cast_slice_mut(contenders),
                    dst,
                    (at(band.first), len),
                ),
                _ => (0..band.weights.len())
                    .for_each(|row| write_row(plan, band, row, dst, (at(band.first + row), len))),
            });
        }
    }
}

fn write_row(
    plan: &Resizing,
    band: &Band,
    row: usize,
    dst: &mut Window,
    (at, len): (usize, usize),
) {
    let ([top, bottom], weights, stride) =
        (band.rows.map(|it| &it.as_flattened()[..len]), band.weights[row], plan.output.strides[3]);
    let (pairs, mixed) =
        (top.iter().zip(bottom), move |(&a, &b): (&f32, &f32)| mix(weights, [a, b]));
    match (plan.ending, plan.dtype) {
        (Ending::Compared { bound, is_below: true }, _) => {
            dst.write(at, stride, pairs, |it| u8::from(mixed(it) < bound))
        }
        (Ending::Compared { bound, .. }, _) => {
            dst.write(at, stride, pairs, |it| u8::from(mixed(it) >= bound))
        }
        (_, DType::F32) => dst.write(at, stride, pairs, mixed),
        (_, DType::F16) => {
            let (mut singles, mut halves) = ([0f32; TILE], [0u16; TILE]);
            singles.iter_mut().zip(pairs).for_each(|(single, it)| *single = mixed(it));
            let types = [DType::F32, DType::F16];
            convert::<f32, f16>(
                Conversion::Cast,
                types,
                bytemuck::cast_slice(&singles),
                bytemuck::cast_slice_mut(&mut halves[..len]),
            );
            dst.write(at, stride, halves[..len].iter(), |&it| it);
        }
        // The sum's low byte is the nearest code, of either sign.
        _ => dst.write(at, stride, pairs, |it| (mixed(it) + (3 << 22) as f32).to_bits() as u8),
    }
}

fn write_classes(
    plan: &Resizing,
    band: &Band,
    contenders: &mut [u32],
    dst: &mut Window,
    (at, len): (usize, usize),
) {
    let ([.., down, across], mut rows) = (plan.output.strides, [[[0; GROUP]; TILE / GROUP]; BAND]);
    for group in 0..len.div_ceil(GROUP) {
        let labels = classes(band, group, plan.input.dtype, contenders);
        rows.iter_mut().zip(labels).for_each(|(row, labels)| row[group] = labels);
    }
    for (number, row) in rows[..band.weights.len()].iter().enumerate() {
        let (at, labels) =
            (crate::plan::advance(at, number, down), row.as_flattened()[..len].iter());
        match plan.dtype.size() {
            1 => dst.write(at, across, labels, |&it| it as u8),
            2 => dst.write(at, across, labels, |&it| it),
            4 => dst.write(at, across, labels, |&it| u32::from(it)),
            _ => dst.write(at, across, labels, |&it| u64::from(it)),
        }
    }
}

/// There is room for a contender for each channel.
fn classes(band: &Band, group: usize, dtype: DType, contenders: &mut [u32]) -> Labels {
    if_simd!(isa => if let Some(labels) = crate::cpu::simd::classes(isa, band, group, dtype, contenders) {
        return labels;
    });
    let rounded = |value: f32| match dtype {
        DType::F32 => value,
        DType::F16 => f16::from_f32(value).to_f32(),
        _ => nearest_whole(value),
    };
    let mut labels = Labels::default();
    for (row, labels) in labels.iter_mut().enumerate().take(band.weights.len()) {
        for (lane, label) in labels.iter_mut().enumerate() {
            let mut best = f32::NEG_INFINITY;
            for channel in (0..contenders.len()).rev() {
                let value = rounded(band.value(row, channel, group * GROUP + lane));
                if value >= best || value.is_nan() {
                    (best, *label) = (value, channel as u16);
                }
            }
        }
    }
    labels
}
