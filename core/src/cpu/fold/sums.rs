//! Adds fibers up, in the order that `Reduce` documents.

use super::reader::{PIECE, Reader, STRIP};
use super::results::{Share, strips};
use crate::cpu::common::cast::Number;
use crate::cpu::common::number::{Number as Arithmetic, load};
use crate::plan::{SUM_BLOCK, advance};
use crate::{DType, Element};
use bytemuck::Zeroable;

/// A type whose sums are kept in its `Wide`.
pub(super) trait Summed: Number<Wide: Arithmetic> {}

impl<N: Number<Wide: Arithmetic>> Summed for N {}

/// The most fibers that are summed side by side. Each halving has so many sums on the stack.
pub(super) const SUMMED: usize = if STRIP < PIECE { STRIP } else { PIECE };

/// An element as a term. That of a half takes no call and no branch, and so fits in vectors.
#[inline(always)]
pub(super) fn widened<N: Summed>(cell: &[u8]) -> N::Wide {
    if N::DTYPE != DType::F16 {
        return load::<N>(cell).to();
    }
    let bits = u32::from(load::<u16>(cell));
    let magnitude = bits & 0x7fff;
    let normal = (magnitude << 13) + if magnitude >= 0x7c00 { 0x7000_0000 } else { 0x3800_0000 };
    // The last place of 0.5 is worth 2^-24, as that of a subnormal half is.
    let subnormal = (f32::from_bits(0.5f32.to_bits() | magnitude) - 0.5).to_bits();
    f32::from_bits(if magnitude < 0x400 { subnormal } else { normal } | (bits & 0x8000) << 16).to()
}

/// Writes each fiber's sum, divided by `count`.
pub(super) fn write<N: Summed>(mut reader: Reader<N>, count: usize, mut dst: Share) {
    let (plan, mut sums) = (reader.plan, [N::Wide::zeroed(); SUMMED]);
    strips(plan, Some(dst.bounds(0)), reader.width().min(SUMMED), |at, fibers| {
        let sums = &mut sums[..fibers];
        reader.begin(at.src[0], fibers);
        add_up(&mut reader, at.src[0], sums, &[N::Wide::zeroed(); SUMMED], |term, _| term);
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
            in_vectors!({
                let row = reader.row(start, position, terms.len(), SUM_BLOCK);
                fill_terms::<N>(terms, row, extras.iter().copied(), &term);
            })
        };
        return columns(0, span_of(len), len, span_of(len), sums, &mut row);
    }
    for (fiber, (sum, &extra)) in sums.iter_mut().zip(extras).enumerate() {
        *sum = total(0, len, &mut |first, terms: &mut [N::Wide]| {
            in_vectors!({
                let piece = reader.piece(advance(start, fiber, stride), first..first + terms.len());
                fill_terms::<N>(terms, piece, (0..terms.len()).map(|_| extra), &term);
            })
        });
    }
}

#[inline(always)]
fn fill_terms<N: Summed>(
    terms: &mut [N::Wide],
    elements: &[u8],
    extras: impl Iterator<Item = N::Wide>,
    term: &impl Fn(N::Wide, N::Wide) -> N::Wide,
) {
    for ((to, cell), extra) in
        terms.iter_mut().zip(elements.chunks_exact(size_of::<N>())).zip(extras)
    {
        *to = term(widened::<N>(cell), extra);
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
        let odd = &mut [A::zeroed(); SUMMED][..sums.len()];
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
