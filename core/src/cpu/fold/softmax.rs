//! Reads each fiber three times while it is in the cache: for its peak, its sum and its shares.

use super::extremes::Extremes;
use super::keys::{Keyed, Keying};
use super::reader::{PIECE, Reader};
use super::results::{Share, strips};
use super::sums::{SUMMED, Summed, add_up, widened};
use crate::cpu::common::cast::Number;
use crate::cpu::common::number::Number as Arithmetic;
use crate::exponential::Exponential;
use crate::plan::{Order, advance};
use bytemuck::Zeroable;

pub(super) fn write<N: Keyed + Summed<Wide: Exponential>>(mut reader: Reader<N>, mut dst: Share) {
    let plan = reader.plan;
    let (beside, onwards) = (plan.beside(), plan.onwards());
    let mut extremes = Extremes::new(Keying::new(plan.dtype, Order::LARGEST), false);
    let [mut peaks, mut factors] = [[N::Wide::zeroed(); SUMMED]; 2];
    let mut shares = [N::zeroed(); PIECE];
    let bounds = dst.bounds((plan.len - 1) as isize * onwards.dst);
    strips(plan, Some(bounds), reader.width().min(SUMMED), |at, count| {
        let start_of = |fiber| advance(at.src[0], fiber, beside.src[0]);
        let (peaks, factors) = (&mut peaks[..count], &mut factors[..count]);
        let (_, positions) = extremes.find(&mut reader, at.src[0], count);
        for (fiber, (peak, &position)) in peaks.iter_mut().zip(positions).enumerate() {
            *peak = reader.element(start_of(fiber), position as usize).to();
        }
        add_up(
            &mut reader,
            at.src[0],
            factors,
            peaks,
            #[inline(always)]
            |x, peak| x.minus(peak).exponential(),
        );
        factors.iter_mut().for_each(|sum| *sum = N::Wide::from(1.0) / *sum);
        let scales = peaks.iter().copied().zip(factors.iter().copied());
        if reader.by_columns {
            for position in 0..plan.len {
                let shares = &mut shares[..count];
                share_out(shares, reader.row(at.src[0], position, count, 0), scales.clone());
                dst.write(advance(at.dst, position, onwards.dst), beside.dst, shares, |it| it);
            }
            return;
        }
        for (fiber, scale) in scales.enumerate() {
            for first in (0..plan.len).step_by(PIECE) {
                let shares = &mut shares[..PIECE.min(plan.len - first)];
                let piece = reader.piece(start_of(fiber), first..first + shares.len());
                share_out(shares, piece, (0..shares.len()).map(|_| scale));
                let to = advance(advance(at.dst, fiber, beside.dst), first, onwards.dst);
                dst.write(to, onwards.dst, shares, |it| it);
            }
        }
    });
}

/// Each of `scales` is a peak, and the reciprocal of a sum.
fn share_out<N: Summed<Wide: Exponential>>(
    shares: &mut [N],
    elements: &[u8],
    scales: impl Iterator<Item = (N::Wide, N::Wide)>,
) {
    in_vectors!({
        let inputs = shares.iter_mut().zip(elements.chunks_exact(size_of::<N>())).zip(scales);
        for ((to, cell), (peak, factor)) in inputs {
            let share = widened::<N>(cell).minus(peak).exponential().times(factor);
            *to = if share < N::Wide::LEAST_NORMAL { N::Wide::zeroed() } else { share }.to();
        }
    })
}
