//! The filters of two taps a side. Each line is blended across once, and kept while rows need it.

use super::reader::Reader;
use super::writer::{Rows, Strip};
use crate::cpu::common::strip::{LANES, Picked, STRIP};
use crate::picture::filter::{blend_across, blend_down};
use crate::plan::sample::{Sample, Span};

/// How many rows ahead the frame is prefetched.
const AHEAD: usize = 2;

/// The sums of a line's taps, for each channel.
type Sums = [[u16; STRIP]; 3];

/// The weights of each column's left tap, and of its right one.
type Weights = [[u16; STRIP]; 2];

pub(super) fn resize(
    plan: &Sample,
    [across, down]: [Span; 2],
    reader: &mut Reader,
    rows: &mut dyn Rows,
) {
    let (shown, channels) = (across.shown(), plan.canvas.channels);
    let (mut weights, mut sums, mut levels) =
        ([[0; STRIP]; 2], [[[0; STRIP]; 3]; 2], [[0; STRIP]; 3]);
    let pair_down = |y| down.scale.pair(plan.filter, down.resized(y), false);
    for start in shown.clone().step_by(STRIP) {
        let (columns, mut taps) = (start..shown.end.min(start + STRIP), [[0; 2]; STRIP]);
        for (at, x) in columns.clone().enumerate() {
            let pair = across.scale.pair(plan.filter, across.resized(x), true);
            taps[at] = pair.taps.map(|tap| across.in_frame(tap) as u16);
            [weights[0][at], weights[1][at]] = pair.weights;
        }
        let (taps, len) = (&taps[..columns.len()], columns.len().next_multiple_of(LANES));
        // Where no column has a second tap, as in `Nearest`, half as many pixels are read.
        let is_single = weights[0][..taps.len()].iter().all(|&it| it == 2048)
            && weights[1][..taps.len()].iter().all(|&it| it == 0);
        let each = if is_single { 1 } else { 2 };
        reader.list(taps.iter().flat_map(|pair| &pair[..each]).map(|&tap| tap.into()));

        // Neighbouring lines are kept by whether they are odd.
        let mut kept = [usize::MAX; 2];
        for y in down.shown() {
            if !rows.wants(y) {
                continue;
            }
            if crate::cpu::has_vectors() && y + AHEAD < down.shown().end {
                pair_down(y + AHEAD)
                    .taps
                    .iter()
                    .for_each(|&it| reader.expect(down.in_frame(it), 0));
            }
            let pair = pair_down(y);
            for line in pair.taps {
                if core::mem::replace(&mut kept[line % 2], line) != line {
                    reader.read(down.in_frame(line), 0, each * taps.len());
                    let weights = (!is_single).then_some(&weights);
                    sum_across(&reader.channels[..channels], weights, &mut sums[line % 2], len);
                }
            }
            let lines = pair.taps.map(|line| &sums[line % 2]);
            sum_down(lines, pair.weights, &mut levels, channels, len);
            rows.write(y, columns.clone(), &levels);
        }
    }
}

fn sum_across(channels: &[Picked], weights: Option<&Weights>, sums: &mut Sums, len: usize) {
    in_vectors!(for (picked, sums) in channels.iter().zip(sums) {
        let sums = sums[..len].iter_mut();
        let Some([left, right]) = weights else {
            sums.zip(picked).for_each(|(sum, &level)| *sum = blend_across([level, 0], [2048, 0]));
            continue;
        };
        for (((sum, &pair), &left), &right) in sums.zip(picked.as_chunks().0).zip(left).zip(right) {
            // As one word, since a vector parts its bytes faster than it skips every other one.
            let word = u16::from_le_bytes(pair);
            *sum = blend_across([word as u8, (word >> 8) as u8], [left, right]);
        }
    })
}

fn sum_down(
    [upper, lower]: [&Sums; 2],
    weights: [u16; 2],
    levels: &mut Strip,
    channels: usize,
    len: usize,
) {
    in_vectors!(for channel in 0..channels {
        let sums = upper[channel].iter().zip(&lower[channel]);
        for (level, (&upper, &lower)) in levels[channel][..len].iter_mut().zip(sums) {
            *level = blend_down([upper, lower], weights);
        }
    })
}
