//! Loads and stores that stay inside their buffers.

use super::arch::{
    Isa, Register, VECTORS_PER_REGISTER, detect, prefetch_address, prefetch_for_later, read,
    register_of, write,
};
use core::ops::Range;
use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u8x64};

/// The bytes of a vector, of a register and of a cache line.
pub(crate) const WIDTH: usize = 16;
pub(crate) const REGISTER: usize = VECTORS_PER_REGISTER * WIDTH;
pub(crate) const LINE: usize = 64;

/// Firmware sizes its own stack, so there the loops keep smaller tiles and tables on it.
pub(crate) const IS_FIRMWARE: bool = cfg!(target_os = "none");

pub(crate) type Vector = u8x16<Isa>;

/// A cache line in registers.
pub(crate) type Block = u8x64<Isa>;

/// One, two or four vectors of bytes.
pub(crate) trait Raw: SimdInt<Isa, Element = u8, ByteVector = Self> {
    fn read(isa: Isa, bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
}

impl Raw for Vector {
    #[inline(always)]
    fn read(isa: Isa, bytes: &[u8]) -> Self {
        read(isa, &bytes.as_chunks().0[0])
    }

    #[inline(always)]
    fn write(self, bytes: &mut [u8]) {
        write(&mut bytes.as_chunks_mut().0[0], self);
    }
}

macro_rules! by_halves {
    ($($whole:ident: $half:ident),*) => {$(
        impl Raw for $whole<Isa> {
            #[inline(always)]
            fn read(isa: Isa, bytes: &[u8]) -> Self {
                if Self::LEN == REGISTER {
                    return Self::load_array_ref(isa, &bytes.as_chunks().0[0]);
                }
                let (low, high) = bytes[..Self::LEN].split_at(Self::LEN / 2);
                $half::read(isa, low).combine($half::read(isa, high))
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8]) {
                if Self::LEN == REGISTER {
                    return self.store_array(&mut bytes.as_chunks_mut().0[0]);
                }
                let (low, high) = bytes[..Self::LEN].split_at_mut(Self::LEN / 2);
                self.split().0.write(low);
                self.split().1.write(high);
            }
        }
    )*};
}

by_halves!(u8x32: u8x16, u8x64: u8x32);

/// The lanes at the start of `bytes`.
#[inline(always)]
pub(crate) fn get<V: SimdBase<Isa, ByteVector: Raw>>(isa: Isa, bytes: &[u8]) -> V {
    V::from_bytes(Raw::read(isa, bytes))
}

#[inline(always)]
pub(crate) fn put<V: SimdBase<Isa, ByteVector: Raw>>(bytes: &mut [u8], lanes: V) {
    lanes.to_bytes().write(bytes);
}

/// A register whose vectors each start where `bytes` says.
#[inline(always)]
pub(crate) fn get_apart<'a>(isa: Isa, bytes: impl Fn(usize) -> &'a [u8]) -> Register {
    register_of(each!(VECTORS_PER_REGISTER, vector => get(isa, bytes(vector))))
}

/// A register with these bytes in each vector.
#[inline(always)]
pub(crate) fn repeated(isa: Isa, bytes: [u8; WIDTH]) -> Register {
    Register::block_splat(Vector::load_array(isa, bytes))
}

#[inline(always)]
pub(crate) fn quarters(block: Block) -> [Vector; 4] {
    let (low, high) = block.split();
    [low.split().0, low.split().1, high.split().0, high.split().1]
}

#[inline(always)]
pub(crate) fn joined([a, b, c, d]: [Vector; 4]) -> Block {
    a.combine(b).combine(c.combine(d))
}

/// Starts to fetch the byte at `at`, which need not lie in `buffer`.
#[inline(always)]
pub(crate) fn prefetch(isa: Isa, buffer: &[u8], at: usize) {
    prefetch_address(isa, buffer.as_ptr().addr().wrapping_add(at));
}

/// Starts to fetch some cache lines, which are counted from address 0. They leave the first cache to a tile.
#[inline]
pub(crate) fn prefetch_lines(isa: Isa, lines: Range<usize>) {
    vectorized!(
        isa,
        for line in lines {
            prefetch_for_later(isa, line * LINE)
        }
    )
}

/// The bytes from `at`, which may wrap. Those outside `src` read as zero.
#[inline(always)]
pub(crate) fn get_padded(isa: Isa, src: &[u8], at: usize) -> Vector {
    match src.get(at..).and_then(<[u8]>::first_chunk) {
        Some(bytes) => read(isa, bytes),
        None => read(isa, &across_an_edge(src, at)),
    }
}

#[cold]
fn across_an_edge(src: &[u8], at: usize) -> [u8; WIDTH] {
    core::array::from_fn(|byte| src.get(at.wrapping_add(byte)).copied().unwrap_or(0))
}

/// Stores as much of `vector` as fits in `dst`.
#[inline(always)]
pub(crate) fn put_cut(dst: &mut [u8], vector: Vector) {
    if dst.len() >= WIDTH { put(dst, vector) } else { copy_short(dst, &vector.to_array()) }
}

/// Fills `dst` from the start of `src`, with no call to `memcpy` unless it is long.
#[inline(always)]
pub(crate) fn copy_short(dst: &mut [u8], src: &[u8]) {
    let src = &src[..dst.len()];
    match dst.len() {
        2049.. => dst.copy_from_slice(src),
        65.. => {
            let last = dst.len() - LINE;
            for (to, from) in
                dst[..src.len() - 1].chunks_exact_mut(LINE).zip(src.chunks_exact(LINE))
            {
                copy_array::<LINE>(to, from);
            }
            copy_array::<LINE>(&mut dst[last..], &src[last..]);
        }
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
fn copy_ends<const N: usize>(dst: &mut [u8], src: &[u8]) {
    let last = dst.len() - N;
    copy_array::<N>(dst, src);
    copy_array::<N>(&mut dst[last..], &src[last..]);
}

#[inline(always)]
pub(crate) fn copy_array<const N: usize>(dst: &mut [u8], src: &[u8]) {
    let (dst, src) = (&mut dst[..N], &src[..N]);
    match (N, cfg!(target_arch = "aarch64").then(detect).flatten()) {
        (WIDTH, Some(isa)) => put(dst, get::<Vector>(isa, src)),
        (32, Some(isa)) => put(dst, get::<u8x32<Isa>>(isa, src)),
        (LINE.., Some(isa)) => {
            for (to, from) in dst.chunks_exact_mut(LINE).zip(src.chunks_exact(LINE)) {
                put(to, get::<Block>(isa, from));
            }
        }
        _ => dst.copy_from_slice(src),
    }
}
