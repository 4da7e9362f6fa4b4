//! What is particular to x86-64.

use super::line::{LINE, Line};
use super::vector::Block;
use core::arch::x86_64::*;
use fearless_simd::{
    Avx2, Level, SimdBase, SimdCombine, SimdInto, SimdSplit, f32x8, kernel, u8x16, u8x32,
};

pub(crate) type Isa = Avx2;

/// An ordinary store first reads its cache line from memory, which nearly halves the speed of a
/// large copy. `stream` does not.
pub(crate) const STREAMS: bool = true;

#[inline]
pub(crate) fn detect() -> Option<Isa> {
    #[cfg(test)]
    if is_turned_off() {
        return None;
    }
    Level::try_detect().unwrap_or(Level::baseline()).as_avx2()
}

/// `CLOPS_TEST_PORTABLE` gives this crate's own tests the loops of a processor with no vector unit.
#[cfg(test)]
fn is_turned_off() -> bool {
    extern crate std;
    static IS_OFF: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
    *IS_OFF.get_or_init(|| std::env::var_os("CLOPS_TEST_PORTABLE").is_some())
}

/// Whether vectors turn floats into integers of 32 and 64 bits as a cast does.
pub(crate) const SATURATES: bool = false;

pub(crate) const STRICT_ALIGNMENT: bool = false;

#[inline(always)]
pub(crate) fn read(isa: Isa, bytes: &[u8; 16]) -> u8x16<Isa> {
    u8x16::load_array_ref(isa, bytes)
}

#[inline(always)]
pub(crate) fn write(bytes: &mut [u8; 16], vector: u8x16<Isa>) {
    vector.store_array(bytes);
}

kernel!(
    /// Starts to fetch the byte at `at`, which need not lie in `buffer`.
    #[inline(always)]
    pub(crate) fn prefetch(isa: Avx2, buffer: &[u8], at: usize) {
        _mm_prefetch::<_MM_HINT_T0>(buffer.as_ptr().wrapping_add(at).cast());
    }
);

/// Like `prefetch`, but only as far as the second cache.
#[inline(always)]
pub(crate) fn prefetch_for_later(_: Isa, buffer: &[u8], at: usize) {
    prefetch_stretch(buffer, at, LINE);
}

/// The same, for the lines of `len` bytes.
#[inline(always)]
pub(crate) fn prefetch_stretch(buffer: &[u8], at: usize, len: usize) {
    for line in 0..len.div_ceil(LINE) {
        let address = buffer.as_ptr().wrapping_add(at).wrapping_add(line * LINE);
        // SAFETY: every x86-64 core has this instruction, which is a hint that never faults.
        #[allow(unsafe_code)]
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(address.cast());
        }
    }
}

kernel!(
    /// Like `prefetch`, for a line that is read once and should displace little.
    #[inline(always)]
    pub(crate) fn prefetch_once(isa: Avx2, buffer: &[u8], at: usize) {
        _mm_prefetch::<_MM_HINT_NTA>(buffer.as_ptr().wrapping_add(at).cast());
    }
);

kernel!(
    #[inline(always)]
    pub(crate) fn widen_f16(isa: Avx2, halves: u8x16<Avx2>) -> f32x8<Avx2> {
        _mm256_cvtph_ps(halves.into()).simd_into(isa)
    }
);

kernel!(
    #[inline(always)]
    pub(crate) fn narrow_f16(isa: Avx2, singles: f32x8<Avx2>) -> u8x16<Avx2> {
        _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(singles.into()).simd_into(isa)
    }
);

pub(crate) type Register = u8x32<Isa>;

pub(crate) const VECTORS_PER_REGISTER: usize = 2;

#[inline(always)]
pub(crate) fn read_register(isa: Isa, [low, high]: [&[u8; 16]; 2]) -> Register {
    read(isa, low).combine(read(isa, high))
}

#[inline(always)]
pub(crate) fn vectors_of(register: Register) -> [u8x16<Isa>; 2] {
    register.split().into()
}

#[inline(always)]
pub(crate) fn write_register(bytes: &mut [u8; 32], register: Register) {
    register.store_array(bytes);
}

kernel!(
    /// Alternates lanes of `size` bytes, in each half on its own.
    #[inline(always)]
    pub(crate) fn zip(isa: Avx2, size: usize, a: Register, b: Register) -> (Register, Register) {
        let (a, b) = (a.into(), b.into());
        let (low, high) = match size {
            1 => (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)),
            2 => (_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)),
            4 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
            _ => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
        };
        (low.simd_into(isa), high.simd_into(isa))
    }
);

/// Writes a line past the caches.
///
/// # Safety
///
/// `to` must be aligned to its size, and this thread must call `fence` before it is touched again.
#[allow(unsafe_code)]
#[inline(always)]
pub(crate) unsafe fn stream(_: Isa, to: &mut Line, block: Block) {
    let (low, high) = block.split();
    for (at, half) in [(0, low), (LINE / 2, high)] {
        // SAFETY: the token proves AVX, both halves are in bounds, and the caller vouches for the
        // alignment and the fence.
        unsafe { _mm256_stream_si256(to[at..].as_mut_ptr().cast(), half.into()) }
    }
}

kernel!(
    #[inline(always)]
    pub(crate) fn fence(isa: Avx2) {
        _mm_sfence();
    }
);
