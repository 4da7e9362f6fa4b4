//! The filters of two taps a side. Each line is summed across once, and kept while rows need it.

use super::reader::LineReader;
use super::writer::Rows;
use crate::cpu::common::strip::{Picked, STRIP, Sums, Weights};
use crate::picture::filter::{Pair, WHOLE};
use crate::plan::sample::{Sample, Span};
use core::ops::Range;

// No vector of these then straddles two cache lines.
#[cfg_attr(target_pointer_width = "64", repr(align(32)))]
struct Buffers {
    picked: [Picked; 3],
    weights: Weights,
    /// Those of an even line, and of an odd one.
    sums: [[Sums; 3]; 2],
    levels: [[u8; STRIP]; 3],
}

pub(super) fn resize(
    plan: &Sample,
    [across, down]: [Span; 2],
    reader: &mut LineReader,
    rows: &mut dyn Rows,
) {
    let (shown, channels) = (across.shown(), plan.canvas.channels);
    let Buffers { picked, weights, sums, levels } = &mut Buffers {
        picked: [[0; _]; 3],
        weights: [[[0; 2]; _]; 2],
        sums: [[[0; _]; 3]; 2],
        levels: [[0; _]; 3],
    };
    let pair_down = |y| down.scale.pair(plan.filter, down.resized(y), false);
    let wanted = rows.wanted(down.shown());
    if wanted.is_empty() {
        return;
    }
    // Where every pixel is one of the frame's, as with `Nearest`, nothing is blended.
    let rows_are_lines = wanted.clone().all(|y| pair_down(y).weights == WHOLE);

    for start in shown.clone().step_by(STRIP) {
        let columns = start..shown.end.min(start + STRIP);
        let each = list_taps(plan, &across, columns.clone(), rows_are_lines, reader, weights);
        let (mut kept, mut next) = ([usize::MAX; 2], pair_down(wanted.start));
        for y in wanted.clone() {
            let pair = core::mem::replace(&mut next, pair_down((y + 1).min(wanted.end - 1)));
            if next.taps[0] > pair.taps[1] {
                reader.expect(down.in_frame(next.taps[0]), 0);
            }
            if next.taps[1] > next.taps[0].max(pair.taps[1]) {
                reader.expect(down.in_frame(next.taps[1]), 0);
            }
            for line in pair.taps {
                if core::mem::replace(&mut kept[line % 2], line) == line {
                    continue;
                }
                reader.read(down.in_frame(line), 0, each * columns.len(), picked);
                if each == 2 {
                    sum_across(&picked[..channels], weights, &mut sums[line % 2], columns.len());
                }
            }
            if each == 2 {
                let lines = pair.taps.map(|line| &sums[line % 2]);
                sum_down(lines, pair.weights, &mut levels[..channels], columns.len());
                rows.write(y, columns.clone(), levels.each_ref().map(|row| &row[..]));
            } else {
                rows.write(y, columns.clone(), picked.each_ref().map(|row| &row[..]));
            }
        }
    }
}

/// Lists the taps of `columns` for `reader`, and returns how many each has: two, or one if `may_copy`
/// and no column needs more.
fn list_taps(
    plan: &Sample,
    across: &Span,
    columns: Range<usize>,
    may_copy: bool,
    reader: &mut LineReader,
    [coarse, fine]: &mut Weights,
) -> usize {
    let (mut positions, mut is_copied) = ([[0; 2]; STRIP], may_copy);
    for (at, x) in columns.clone().enumerate() {
        let Pair { taps, weights } = across.scale.pair(plan.filter, across.resized(x), true);
        positions[at] = taps.map(|tap| across.in_frame(tap) as u16);
        (coarse[at], fine[at]) =
            (weights.map(|it| (it / 32) as u8), weights.map(|it| (it % 32) as u8));
        is_copied &= weights == WHOLE;
    }
    let positions = positions[..columns.len()].as_flattened().iter();
    reader.list(positions.step_by(if is_copied { 2 } else { 1 }).map(|&position| position.into()));
    if is_copied { 1 } else { 2 }
}

fn sum_across(channels: &[Picked], weights: &Weights, sums: &mut [Sums], len: usize) {
    if_simd!(isa => return crate::cpu::simd::sample::sum_across(isa, channels, weights, sums, len));
    for (picked, sums) in channels.iter().zip(sums) {
        for (at, sum) in sums.iter_mut().enumerate().take(len) {
            let weigh = |[left, right]: [u8; 2]| {
                u16::from(picked[2 * at]) * u16::from(left)
                    + u16::from(picked[2 * at + 1]) * u16::from(right)
            };
            *sum = 2 * weigh(weights[0][at]) + (weigh(weights[1][at]) >> 4);
        }
    }
}

fn sum_down(lines: [&[Sums; 3]; 2], weights: [u16; 2], levels: &mut [[u8; STRIP]], len: usize) {
    if_simd!(isa => return crate::cpu::simd::sample::sum_down(isa, lines, weights, levels, len));
    for (channel, levels) in levels.iter_mut().enumerate() {
        for (at, level) in levels.iter_mut().enumerate().take(len) {
            let share = |line: usize| {
                (u32::from(lines[line][channel][at]) * u32::from(weights[line])) >> 16
            };
            *level = ((share(0) + share(1) + 2) >> 2) as u8;
        }
    }
}
