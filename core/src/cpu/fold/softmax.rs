//! Goes through each segment three times: for its peak, its sum and its shares.

use super::coming::Coming;
use super::lines::{Held, Lines, PerSegment, Real};
use super::reader::{PIECE, SegmentReader};
use super::results::strips;
use super::sums::{block_sum, total, totals};
use crate::cpu::common::cast::Castable;
use crate::cpu::common::number::Number as Arithmetic;
use crate::cpu::window::Window;
use crate::exponential::Exponential;
use crate::plan::advance;
use bytemuck::Zeroable;

pub(super) fn write<N: Real>(reader: SegmentReader<N>, mut dst: Window) {
    let (plan, by_columns, size) = (reader.plan, reader.by_columns, size_of::<N>());
    let (beside, onwards, mut held) = (plan.beside(), plan.onwards(), Held::EMPTY);
    let (mut lines, one) = (Lines::new(reader, &mut held), N::Wide::from(1.0));
    let mut factors: PerSegment<N> = [[one; _]; _];
    // From one element of a line to the next in the output, and from line to line.
    let (step, line_step) = match by_columns {
        true => (beside.dst, onwards.dst),
        false => (onwards.dst, onwards.dst.wrapping_mul(PIECE as isize)),
    };
    let fetch_step = if step == size as isize { line_step } else { (lines.width * size) as isize };
    let bounds = dst.reached((plan.len - 1) as isize * onwards.dst);
    strips(plan, Some(bounds), lines.width, |at, segments| {
        lines.begin(at.src[0], segments);
        let (buffer, origin) = (&*dst.bytes, at.dst.wrapping_sub(dst.origin));
        let output = |line| Coming { buffer, at: advance(origin, line, fetch_step) };
        if by_columns {
            let sums = &mut factors.as_flattened_mut()[..segments];
            totals(plan.len, sums, &mut |line, terms| {
                terms.copy_from_slice(&lines.powers(line, output(line)).as_flattened()[..segments]);
            });
            sums.iter_mut().for_each(|sum| *sum = one / *sum);
        } else {
            let sum = total(0, plan.len, &mut |first| {
                block_sum(lines.powers(first / PIECE, output(first / PIECE)))
            });
            factors[0][0] = one / sum;
        }
        for line in 0..lines.count() {
            let (to, powers) = (advance(at.dst, line, line_step), lines.powers_again(line).iter());
            if by_columns {
                let pairs = powers.zip(factors.as_flattened());
                dst.write(to, step, pairs, |(&power, &factor)| share::<N>(power, factor));
            } else {
                let factor = factors[0][0];
                dst.write(to, step, powers, move |&power| share::<N>(power, factor));
            }
        }
    });
}

#[inline(always)]
fn share<N: Real>(power: N::Wide, factor: N::Wide) -> N {
    let share = power.times(factor);
    if share < N::Wide::LEAST_NORMAL { N::Wide::zeroed() } else { share }.to()
}
