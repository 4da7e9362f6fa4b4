//! What is particular to x86-64. Shuffles work on each vector of a register by itself.

use core::arch::x86_64::*;
use fearless_simd::prelude::*;
use fearless_simd::{
    Avx2, Level, f32x8, i16x8, i16x16, i32x4, i32x16, kernel, u8x16, u8x32, u8x64,
};

pub(crate) type Isa = Avx2;
pub(crate) type Register = u8x32<Isa>;
pub(crate) const VECTORS_PER_REGISTER: usize = 2;

/// Whether vectors turn floats into integers of 32 and 64 bits as a cast does.
pub(crate) const SATURATES: bool = false;

/// Whether a minimum or a maximum keeps any NaN, and puts -0 below +0. If not, it gives its second operand.
pub(crate) const ORDERS_FLOATS: bool = false;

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

#[inline(always)]
pub(crate) fn read(isa: Isa, bytes: &[u8; 16]) -> u8x16<Isa> {
    u8x16::load_array_ref(isa, bytes)
}

#[inline(always)]
pub(crate) fn write(bytes: &mut [u8; 16], vector: u8x16<Isa>) {
    vector.store_array(bytes);
}

#[inline(always)]
pub(crate) fn register_of([low, high]: [u8x16<Isa>; 2]) -> Register {
    low.combine(high)
}

#[inline(always)]
pub(crate) fn vectors_of(register: Register) -> [u8x16<Isa>; 2] {
    register.split().into()
}

/// There are no instructions for pixels.
#[inline(always)]
pub(crate) fn read_pixels<const SIZE: usize, const N: usize>(
    _: Isa,
    _: &[u8],
) -> Option<[Register; N]> {
    None
}

#[inline(always)]
pub(crate) fn write_pixels<const SIZE: usize, const N: usize>(
    _: &mut [u8],
    _: [Register; N],
) -> bool {
    false
}

kernel!(
    /// Starts to fetch a byte, which need not exist.
    #[inline(always)]
    pub(crate) fn prefetch_address(isa: Avx2, address: usize) {
        _mm_prefetch::<_MM_HINT_T0>(core::ptr::without_provenance(address));
    }
);

kernel!(
    /// The same, only as far as the second cache.
    #[inline(always)]
    pub(crate) fn prefetch_for_later(isa: Avx2, address: usize) {
        _mm_prefetch::<_MM_HINT_T1>(core::ptr::without_provenance(address));
    }
);

#[inline(always)]
pub(crate) fn prefetch_onwards(isa: Isa, bytes: &[u8]) {
    prefetch_address(isa, bytes.as_ptr().addr().wrapping_add(128));
}

kernel!(
    /// Starts to fetch a line that is read once and should displace little.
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

/// Adds the products of the lanes, to any lanes of `sums`.
#[inline(always)]
pub(crate) fn add_products(_: Isa, sums: i32x4<Isa>, a: i16x8<Isa>, b: i16x8<Isa>) -> i32x4<Isa> {
    sums + a.pairwise_dot_product(b)
}

/// Adds each of two vectors times its factor, lane by lane.
#[inline(always)]
pub(crate) fn add_pair(
    isa: Isa,
    sums: i32x16<Isa>,
    [a, b]: [i16x16<Isa>; 2],
    factors: [i16; 2],
) -> i32x16<Isa> {
    let factors: i16x16<Isa> = fearless_simd::i32x8::splat(isa, bytemuck::cast(factors)).bitcast();
    let (low, high) = a.interleave(b);
    sums + low.pairwise_dot_product(factors).combine(high.pairwise_dot_product(factors))
}

kernel!(
    /// Alternates lanes of `size` bytes.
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

#[inline(always)]
pub(crate) fn apart(register: Register) -> Register {
    register
}

/// The bytes that `picks` name in up to four vectors, laid end to end. A pick past them gives zero.
#[inline(always)]
pub(crate) fn look_up<const N: usize>(isa: Isa, table: [Register; N], picks: Register) -> Register {
    let mut found = Register::splat(isa, 0);
    for (number, vector) in table.into_iter().enumerate() {
        found |= vector.swizzle_dyn_within_blocks((picks - 16 * number as u8).saturating_add(0x70));
    }
    found
}

kernel!(
    /// A bit for each byte of `marks`, which are all ones or all zeros.
    #[inline(always)]
    pub(crate) fn bits_of(isa: Avx2, marks: u8x64<Avx2>) -> u64 {
        let (low, high) = isa.split_u8x64(marks);
        let bits = |half: Register| u64::from(_mm256_movemask_epi8(half.into()) as u32);
        bits(low) | bits(high) << 32
    }
);

kernel!(
    /// Whether any byte is not zero.
    #[inline(always)]
    pub(crate) fn any(isa: Avx2, bytes: u8x64<Avx2>) -> bool {
        let (low, high) = isa.split_u8x64(bytes);
        let both = _mm256_or_si256(low.into(), high.into());
        _mm256_testz_si256(both, both) == 0
    }
);

/// The place of the first byte of `marks` that is all ones, or of the last.
#[inline(always)]
pub(crate) fn first_mark(isa: Isa, marks: u8x64<Isa>, is_last: bool) -> Option<usize> {
    let bits = core::num::NonZero::new(bits_of(isa, marks))?;
    Some(if is_last { bits.ilog2() } else { bits.trailing_zeros() } as usize)
}
