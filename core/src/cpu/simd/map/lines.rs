//! The one loop of all functions of elements. Each is given as what makes a cache line of results.

use crate::cpu::common::grid::Grid;
use crate::cpu::common::tiles::CHUNK;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::vector::{Block, LINE, copy_short, put};
use core::sync::atomic::{Ordering, compiler_fence};

/// Fills the whole chunks of `dst` with `B`s, from `N` sources of `A`s. One that is too short repeats one value.
#[inline(always)]
pub(super) fn by_lines<A, B, const N: usize>(
    isa: Isa,
    sources: [&[u8]; N],
    dst: &mut [u8],
    line: impl Fn([&[u8]; N]) -> Block,
) {
    by_lines_of::<B, N>(isa, |_| size_of::<A>(), sources, dst, line)
}

/// The same, where the elements of each source have a size of their own.
#[inline(always)]
pub(super) fn by_lines_of<B, const N: usize>(
    isa: Isa,
    sizes: impl Fn(usize) -> usize,
    sources: [&[u8]; N],
    dst: &mut [u8],
    line: impl Fn([&[u8]; N]) -> Block,
) {
    vectorized!(isa, {
        // A line that is made from little is mostly waiting, so two are made at a time.
        let together = if sizes(0) < size_of::<B>() { 2 } else { 1 };
        let (lens, steps) =
            (each!(N, at => LINE / size_of::<B>() * sizes(at)), dst.len() / (together * LINE));
        let grids = each!(N, at => {
            let len = together * lens[at];
            let stride = if sources[at].len() < steps * len { 0 } else { len };
            Grid::new(sources[at], 0, stride as isize, steps, len)
        });
        for (step, to) in (0..steps).zip(dst.chunks_exact_mut(together * LINE)) {
            let first = line(each!(N, at => &grids[at].row(step)[..lens[at]]));
            let second = match together {
                1 => first,
                _ => line(each!(N, at => &grids[at].row(step)[lens[at]..])),
            };
            put(to, first);
            if together > 1 {
                // A processor foresees stores only if their lines come in order.
                compiler_fence(Ordering::Release);
                put(&mut to[LINE..], second);
            }
        }
    })
}

/// Fills all of `dst` by such a loop of one source. Its elements have these sizes.
#[inline(never)]
pub(super) fn to_the_end(
    [from, to]: [usize; 2],
    src: &[u8],
    dst: &mut [u8],
    chunks: &dyn Fn(&[u8], &mut [u8]),
) {
    let len = dst.len() >> to.trailing_zeros();
    let (whole, rest) = (len - len % CHUNK, len % CHUNK);
    chunks(src, &mut dst[..whole * to]);
    if rest > 0 {
        let [padded, results] = &mut [[0; CHUNK * size_of::<u64>()]; 2];
        copy_short(&mut padded[..rest * from], &src[whole * from..]);
        chunks(padded, &mut results[..CHUNK * to]);
        copy_short(&mut dst[whole * to..], results);
    }
}
