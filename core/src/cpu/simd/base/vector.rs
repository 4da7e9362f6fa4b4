//! Loads and stores that stay inside their buffers, and the lane moves that loops share.

use super::arch::{self, Isa, Register, STRICT_ALIGNMENT, detect, read, read_register, write};
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u8x64, u16x8, u32x4, u64x2};

/// Bytes in a vector.
pub(crate) const WIDTH: usize = 16;

/// A shuffle index that gives zero, on NEON and on AVX2.
pub(crate) const ZERO: u8 = 0x80;

pub(crate) type Vector = u8x16<Isa>;

/// A cache line in registers.
pub(crate) type Block = u8x64<Isa>;

#[inline(always)]
pub(crate) fn quarters(block: Block) -> [Vector; 4] {
    let (low, high) = block.split();
    [low.split().0, low.split().1, high.split().0, high.split().1]
}

#[inline(always)]
pub(crate) fn joined([a, b, c, d]: [Vector; 4]) -> Block {
    a.combine(b).combine(c.combine(d))
}

/// The first two vectors of `src`.
#[inline(always)]
pub(crate) fn read_pair(isa: Isa, src: &[u8]) -> u8x32<Isa> {
    if STRICT_ALIGNMENT {
        read(isa, &src.as_chunks().0[0]).combine(read(isa, &src.as_chunks().0[1]))
    } else {
        u8x32::load_array_ref(isa, &src.as_chunks().0[0])
    }
}

/// The first four vectors of `src`.
#[inline(always)]
pub(crate) fn read_block(isa: Isa, src: &[u8]) -> Block {
    read_pair(isa, src).combine(read_pair(isa, &src[2 * WIDTH..]))
}

#[inline(always)]
pub(crate) fn write_block(line: &mut [u8; 4 * WIDTH], block: Block) {
    if STRICT_ALIGNMENT {
        for (bytes, vector) in line.as_chunks_mut().0.iter_mut().zip(quarters(block)) {
            write(bytes, vector);
        }
    } else {
        block.store_array(line);
    }
}

/// The bytes from `at`, which may wrap. Those outside `src` read as zero.
#[inline(always)]
pub(crate) fn load(isa: Isa, src: &[u8], at: usize) -> Vector {
    match src.get(at..).and_then(<[u8]>::first_chunk) {
        Some(bytes) => read(isa, bytes),
        None => Vector::load_array(isa, across_an_edge(src, at)),
    }
}

#[cold]
fn across_an_edge(src: &[u8], at: usize) -> [u8; WIDTH] {
    core::array::from_fn(|byte| src.get(at.wrapping_add(byte)).copied().unwrap_or(0))
}

/// Stores as much of `vector` as fits in `dst` from `at`.
#[inline(always)]
pub(crate) fn store(dst: &mut [u8], at: usize, vector: Vector) {
    let Some(rest) = dst.get_mut(at..) else { return };
    match rest.first_chunk_mut() {
        Some(bytes) => write(bytes, vector),
        None => copy_short(rest, &vector.to_array()),
    }
}

/// Fills `dst` from the start of `src`, with no call to `memcpy` unless it is long.
#[inline(always)]
pub(crate) fn copy_short(dst: &mut [u8], src: &[u8]) {
    let src = &src[..dst.len()];
    match dst.len() {
        257.. => dst.copy_from_slice(src),
        129.. => copy_ends::<128>(dst, src),
        65.. => copy_ends::<64>(dst, src),
        33.. => copy_ends::<32>(dst, src),
        16.. => copy_ends::<16>(dst, src),
        8.. => copy_ends::<8>(dst, src),
        4.. => copy_ends::<4>(dst, src),
        2.. => copy_ends::<2>(dst, src),
        1 => dst[0] = src[0],
        0 => {}
    }
}

/// Copies `N` to `2 * N` bytes as two moves that may overlap.
#[inline(always)]
pub(crate) fn copy_ends<const N: usize>(dst: &mut [u8], src: &[u8]) {
    let last = dst.len() - N;
    copy_array::<N>(dst, src);
    copy_array::<N>(&mut dst[last..], &src[last..]);
}

#[inline(always)]
pub(crate) fn copy_array<const N: usize>(dst: &mut [u8], src: &[u8]) {
    let (dst, src) = (&mut dst[..N], &src[..N]);
    if STRICT_ALIGNMENT
        && N.is_multiple_of(WIDTH)
        && let Some(isa) = detect()
    {
        for (to, from) in dst.as_chunks_mut().0.iter_mut().zip(src.as_chunks().0) {
            write(to, read(isa, from));
        }
    } else {
        dst.copy_from_slice(src);
    }
}

/// Alternates the lanes of `a` and `b`, which are `size` bytes wide.
#[inline(always)]
pub(crate) fn zip(size: usize, a: Vector, b: Vector) -> (Vector, Vector) {
    macro_rules! zip_as {
        ($lanes:ident) => {{
            let (low, high) = $lanes::from_bytes(a).interleave($lanes::from_bytes(b));
            (low.to_bytes(), high.to_bytes())
        }};
    }
    match size {
        1 => a.interleave(b),
        2 => zip_as!(u16x8),
        4 => zip_as!(u32x4),
        _ => zip_as!(u64x2),
    }
}

/// Lane 0 of each vector, then lane 1 of each, and so on. `N` is a power of two.
#[inline(always)]
pub(crate) fn zip_all<const SIZE: usize, const N: usize>(mut vectors: [Vector; N]) -> [Vector; N] {
    for _ in 0..const { N.ilog2() } {
        let before = vectors;
        for pair in 0..N / 2 {
            (vectors[2 * pair], vectors[2 * pair + 1]) =
                zip(SIZE, before[pair], before[pair + N / 2]);
        }
    }
    vectors
}

/// Reads a square of `LANES` elements a side into each vector of some registers, and transposes it.
/// `column` gives a column of a square, by the numbers of both.
#[inline(always)]
pub(crate) fn read_transposed<'a, const SIZE: usize, const LANES: usize>(
    isa: Isa,
    column: impl Fn(usize, usize) -> &'a [u8; WIDTH],
) -> [Register; LANES] {
    let mut registers = [Register::splat(isa, 0); LANES];
    for (lane, register) in registers.iter_mut().enumerate() {
        *register = read_register(isa, core::array::from_fn(|square| column(square, lane)));
    }
    for _ in 0..const { LANES.ilog2() } {
        let before = registers;
        for pair in 0..LANES / 2 {
            (registers[2 * pair], registers[2 * pair + 1]) =
                arch::zip(isa, SIZE, before[pair], before[pair + LANES / 2]);
        }
    }
    registers
}
