//! Adds segments up, in the order that `Reduce` documents.

use super::reader::{PIECE, STRIP, SegmentReader};
use super::results::strips;
use crate::DType;
use crate::cpu::common::GROUP;
use crate::cpu::common::cast::Castable;
use crate::cpu::common::number::{Number as Arithmetic, load};
use crate::cpu::window::Window;
use crate::plan::{SUM_BLOCK, advance};

pub(super) trait Term: Castable + Arithmetic {}

impl<A: Castable + Arithmetic> Term for A {}

/// A type whose sums are kept in its `Wide`.
pub(super) trait Summed: Castable<Wide: Term> {}

impl<N: Castable<Wide: Term>> Summed for N {}

/// The groups in a block.
const GROUPS: usize = SUM_BLOCK / GROUP;

/// The most segments that are summed side by side. Each halving has so many sums on the stack.
pub(super) const SUMMED: usize = if STRIP < PIECE { STRIP } else { PIECE };

/// An element as a term. That of a half takes no call and no branch, and so fits in vectors.
#[inline(always)]
fn widened<N: Castable, A: Castable>(element: &[u8]) -> A {
    if N::DTYPE != DType::F16 {
        return load::<N>(element).to();
    }
    let bits = u32::from(load::<u16>(element));
    let magnitude = bits & 0x7fff;
    let normal = (magnitude << 13) + if magnitude >= 0x7c00 { 0x7000_0000 } else { 0x3800_0000 };
    // The last place of 0.5 is worth 2^-24, as that of a subnormal half is.
    let subnormal = (f32::from_bits(0.5f32.to_bits() | magnitude) - 0.5).to_bits();
    f32::from_bits(if magnitude < 0x400 { subnormal } else { normal } | (bits & 0x8000) << 16).to()
}

/// Adds each segment up as `A`, and writes that over `count` as `to`: its own type, `A` or f64.
pub(super) fn write<N: Castable, A: Term>(
    mut reader: SegmentReader<N>,
    count: usize,
    to: DType,
    mut dst: Window,
) {
    let (plan, mut sums) = (reader.plan, [A::zeroed(); SUMMED]);
    let mut block = [[A::zeroed(); GROUP]; GROUPS];
    strips(plan, Some(dst.reached(0)), reader.width().min(SUMMED), |at, segments| {
        let sums = &mut sums[..segments];
        reader.begin(at.src[0], segments);
        if reader.by_columns {
            totals(plan.len, sums, &mut |position, terms| {
                reader
                    .after_row(at.src[0], position, segments, SUM_BLOCK)
                    .fetch(segments * size_of::<N>());
                widen::<N, A>(terms, reader.row(at.src[0], position, segments));
            });
        } else {
            for (segment, sum) in sums.iter_mut().enumerate() {
                let start = advance(at.src[0], segment, plan.beside().src[0]);
                *sum = total(0, plan.len, &mut |first| {
                    let len = SUM_BLOCK.min(plan.len - first);
                    let groups = &mut block[..len.div_ceil(GROUP)];
                    groups[groups.len() - 1] = [A::of_f32(-0.0); _];
                    reader.after_piece(start, first).fetch(len * size_of::<N>());
                    widen::<N, A>(
                        groups.as_flattened_mut(),
                        reader.piece(start, first..first + len),
                    );
                    block_sum(groups)
                });
            }
        }
        let (sums, step) = (sums.iter(), plan.beside().dst);
        let is_widened = to != plan.dtype && !N::DTYPE.is_float();
        if is_widened && to == DType::F64 {
            return dst.write(at.dst, step, sums, |sum| sum.to::<f64>() / count as f64);
        } else if is_widened {
            return dst.write(at.dst, step, sums, |&sum| sum);
        }
        dst.write(at.dst, step, sums, |sum| match A::DTYPE {
            _ if count == 1 => sum.to::<N>(),
            DType::F32 => N::of_f32(sum.to::<f32>() / count as f32),
            DType::F64 => N::of_f64(sum.to::<f64>() / count as f64),
            DType::I64 => N::of_i64(sum.to::<i64>() / count as i64),
            _ => N::of_u64(sum.to::<u64>() / count as u64),
        });
    });
}

pub(super) fn widen<N: Castable, A: Castable>(terms: &mut [A], elements: &[u8]) {
    in_vectors!(
        for (term, element) in terms.iter_mut().zip(elements.chunks_exact(size_of::<N>())) {
            *term = widened::<N, A>(element);
        }
    )
}

/// How many elements make one term of the last block that a sum of `len` adds.
fn span_of(len: usize) -> usize {
    SUM_BLOCK.pow((len - 1).max(1).ilog2() / SUM_BLOCK.ilog2())
}

/// The sum of `len` elements from `first`. `of_block` gives that of the block that starts at a position.
pub(super) fn total<A: Term>(first: usize, len: usize, of_block: &mut dyn FnMut(usize) -> A) -> A {
    let span = span_of(len);
    if span == 1 {
        return of_block(first);
    }
    let mut block = [[A::of_f32(-0.0); GROUP]; GROUPS];
    for (term, from) in block.as_flattened_mut().iter_mut().zip((0..len).step_by(span)) {
        *term = total(first + from, span.min(len - from), of_block);
    }
    block_sum(&block)
}

/// Adds up one block by halves. It may lack groups, and -0 pads its last, as adding that changes nothing.
pub(super) fn block_sum<A: Term>(groups: &[[A; GROUP]]) -> A {
    in_vectors!({
        let nothing = [A::of_f32(-0.0); GROUP];
        let [a, b, c, d, e, f, g, h]: [_; GROUPS] =
            core::array::from_fn(|it| groups.get(it).unwrap_or(&nothing));
        let mut sums = nothing;
        for (at, sum) in sums.iter_mut().enumerate() {
            let even = a[at].plus(e[at]).plus(c[at].plus(g[at]));
            *sum = even.plus(b[at].plus(f[at]).plus(d[at].plus(h[at])));
        }
        by_halves(sums, A::plus)
    })
}

/// Combines the second half of a group with its first, until one element is left.
#[inline(always)]
pub(super) fn by_halves<A: Copy>(mut group: [A; 32], combine: impl Fn(A, A) -> A) -> A {
    macro_rules! halve {
        ($($half:literal)*) => {$(
            for at in 0..$half {
                group[at] = combine(group[at], group[at + $half]);
            }
        )*};
    }
    halve!(16 8 4 2 1);
    group[0]
}

/// Sums many segments. `fetch` gives their elements at one position.
pub(super) fn totals<A: Arithmetic>(
    len: usize,
    sums: &mut [A],
    fetch: &mut dyn FnMut(usize, &mut [A]),
) {
    columns(0, span_of(len), len, span_of(len), sums, fetch);
}

/// Each sum of the terms that start at `first`, `step` apart, before `end`.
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
