//! Sigmoid and the steps of softmax, on groups of f32. There is a group of peaks for each group, or one for all.

use super::base::arch::Isa;
use crate::cpu::common::GROUP;
use crate::exponential::{LEAST, split};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

type Reals = [f32; GROUP];

type Pair = [f32x16<Isa>; 2];

#[inline(always)]
fn read(isa: Isa, reals: &Reals) -> Pair {
    let halves = reals.as_chunks().0;
    [f32x16::load_array_ref(isa, &halves[0]), f32x16::load_array_ref(isa, &halves[1])]
}

#[inline(always)]
fn write(reals: &mut Reals, pair: Pair) {
    for (half, vector) in reals.as_chunks_mut().0.iter_mut().zip(pair) {
        vector.store_array(half);
    }
}

/// A NaN in the second pair is passed over.
#[inline(always)]
fn higher([a, b]: Pair, [c, d]: Pair) -> Pair {
    [c.simd_gt(a).select(c, a), d.simd_gt(b).select(d, b)]
}

/// Raises peaks to the numbers that are above them.
pub(crate) fn raise_peaks(isa: Isa, peaks: &mut [Reals], reals: &[Reals]) {
    vectorized!(isa, {
        if let [peaks] = peaks {
            let mut highest = read(isa, peaks);
            for reals in reals {
                highest = higher(highest, read(isa, reals));
            }
            return write(peaks, highest);
        }
        for (peaks, reals) in peaks.iter_mut().zip(reals) {
            write(peaks, higher(read(isa, peaks), read(isa, reals)));
        }
    })
}

/// Replaces each number by the exponential of its difference from its peak, which is not below it.
pub(crate) fn decay(isa: Isa, reals: &mut [Reals], peaks: &[Reals], mut meanwhile: impl FnMut()) {
    vectorized!(isa, {
        for (number, reals) in reals.iter_mut().enumerate() {
            meanwhile();
            let [a, b] = read(isa, reals);
            let [c, d] = read(isa, &peaks[number.min(peaks.len() - 1)]);
            write(reals, exponentials(isa, [a - c, b - d]));
        }
    })
}

pub(crate) fn sigmoids(isa: Isa, reals: &[Reals], results: &mut [Reals]) {
    vectorized!(isa, {
        let one = f32x16::splat(isa, 1.0);
        for (reals, results) in reals.iter().zip(results) {
            let [a, b] = read(isa, reals);
            let [c, d] = exponentials(isa, [-a.abs(), -b.abs()]);
            let (first, second) = (a.simd_lt(0.0).select(c, one), b.simd_lt(0.0).select(d, one));
            write(results, [first / (one + c), second / (one + d)]);
        }
    })
}

/// With no result above 1, one factor holds all the doublings.
#[inline(always)]
fn exponentials(isa: Isa, all: Pair) -> Pair {
    let (mut powers, rounded) = split(all);
    for at in 0..2 {
        let factor = f32x16::from_bits((rounded[at].bitcast::<u32x16<Isa>>() + 127) << 23);
        powers[at] = all[at].simd_lt(LEAST).select(f32x16::splat(isa, 0.0), powers[at] * factor);
    }
    powers
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exponential::Exponential;

    #[test]
    fn vectors_have_the_bits_of_the_exponential_and_the_sigmoid() {
        let isa = crate::cpu::simd::detect().expect("the tests need NEON or AVX2");
        let everywhere = ((-0f32).to_bits()..f32::NEG_INFINITY.to_bits()).step_by(10_007);
        let at_the_edge = LEAST.to_bits() - 100_000..LEAST.to_bits() + 100;
        for x in everywhere.chain(at_the_edge).map(f32::from_bits).chain([0.0, f32::NEG_INFINITY]) {
            let mut reals = [x; GROUP];
            decay(isa, core::slice::from_mut(&mut reals), &[[0.0; GROUP]], || {});
            assert_eq!(reals.map(f32::to_bits), [x.exponential().to_bits(); GROUP], "{x}");
            let both: Reals = core::array::from_fn(|at| if at % 3 == 0 { -x } else { x });
            sigmoids(isa, &[both], core::slice::from_mut(&mut reals));
            assert_eq!(reals.map(f32::to_bits), both.map(|x| x.sigmoid().to_bits()), "{x}");
        }
    }
}
