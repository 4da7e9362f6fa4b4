//! Adds fibers up, in the order that `Reduce` documents.

use super::reader::{Reader, STRIP, Share, strips};
use crate::cpu::common::cast::Number;
use crate::cpu::common::number::{Number as Arithmetic, load};
use crate::plan::{SUM_BLOCK, advance};
use crate::{DType, Element};
use bytemuck::Zeroable;

/// A type whose sums are kept in its `Wide`.
pub(super) trait Summed: Number<Wide: Arithmetic> {}

impl<N: Number<Wide: Arithmetic>> Summed for N {}

/// Writes each fiber's sum, divided by `count`.
pub(super) fn write<N: Summed>(mut reader: Reader<N>, count: usize, mut dst: Share) {
    let (plan, mut sums) = (reader.plan, [N::Wide::zeroed(); STRIP]);
    strips(plan, Some(dst.bounds(0)), STRIP, |at, fibers| {
        let sums = &mut sums[..fibers];
        add_up(&mut reader, at.src[0], sums, &[N::Wide::zeroed(); STRIP], |term, _| term);
        dst.write(at.dst, plan.beside().dst, sums, |sum| match N::Wide::DTYPE {
            _ if count == 1 => sum.to::<N>(),
            DType::F32 => N::of_f32(sum.to::<f32>() / count as f32),
            DType::F64 => N::of_f64(sum.to::<f64>() / count as f64),
            DType::I64 => N::of_i64(sum.to::<i64>() / count as i64),
            _ => N::of_u64(sum.to::<u64>() / count as u64),
        });
    });
}

/// Sets `sums` for as many fibers, from the one at `start`. `term` takes an element, and its fiber's
/// entry in `extras`.
pub(super) fn add_up<N: Summed>(
    reader: &mut Reader<N>,
    start: usize,
    sums: &mut [N::Wide],
    extras: &[N::Wide],
    term: impl Fn(N::Wide, N::Wide) -> N::Wide,
) {
    let (len, stride) = (reader.plan.len, reader.plan.beside().src[0]);
    if reader.by_columns {
        let mut row = |position, terms: &mut [N::Wide]| {
            let cells = reader.row(start, position, terms.len()).chunks_exact(size_of::<N>());
            in_vectors!(for ((to, cell), &extra) in terms.iter_mut().zip(cells.clone()).zip(extras)
            {
                *to = term(load::<N>(cell).to(), extra);
            })
        };
        return columns(0, span_of(len), len, span_of(len), sums, &mut row);
    }
    for (fiber, (sum, &extra)) in sums.iter_mut().zip(extras).enumerate() {
        *sum = total(0, len, &mut |first, terms: &mut [N::Wide]| {
            let piece = reader.piece(advance(start, fiber, stride), first..first + terms.len());
            in_vectors!(
                for (to, cell) in terms.iter_mut().zip(piece.chunks_exact(size_of::<N>())) {
                    *to = term(load::<N>(cell).to(), extra);
                }
            )
        });
    }
}

/// How many elements make one term of the last block that a sum of `len` adds.
fn span_of(len: usize) -> usize {
    SUM_BLOCK.pow((len - 1).max(1).ilog2() / SUM_BLOCK.ilog2())
}

/// The sum of `len` elements from `first`. `fetch` gives those of one block.
fn total<A: Arithmetic>(first: usize, len: usize, fetch: &mut dyn FnMut(usize, &mut [A])) -> A {
    let (span, mut block) = (span_of(len), [A::zeroed(); SUM_BLOCK]);
    let terms = &mut block[..len.div_ceil(span)];
    if span == 1 {
        fetch(first, terms);
    } else {
        for (term, from) in terms.iter_mut().zip((0..len).step_by(span)) {
            *term = total(first + from, span.min(len - from), fetch);
        }
    }
    in_vectors!({
        let mut left = terms.len();
        while left > 1 {
            let (kept, added) = terms[..left].split_at_mut(left.next_power_of_two() / 2);
            add(kept, added);
            left = kept.len();
        }
        terms[0]
    })
}

/// The same for many fibers: the sum of the terms that start at `first`, `step` apart, before `end`.
/// Halving ends by adding the sum of the odd terms to that of the even ones.
fn columns<A: Arithmetic>(
    first: usize,
    step: usize,
    end: usize,
    span: usize,
    sums: &mut [A],
    fetch: &mut dyn FnMut(usize, &mut [A]),
) {
    if first + step < end {
        let odd = &mut [A::zeroed(); STRIP][..sums.len()];
        columns(first, 2 * step, end, span, sums, fetch);
        columns(first + step, 2 * step, end, span, odd, fetch);
        in_vectors!(add(sums, odd))
    } else if span > 1 {
        columns(first, span / SUM_BLOCK, end.min(first + span), span / SUM_BLOCK, sums, fetch);
    } else {
        fetch(first, sums);
    }
}

#[inline(always)]
fn add<A: Arithmetic>(sums: &mut [A], terms: &[A]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum = sum.plus(term);
    }
}
