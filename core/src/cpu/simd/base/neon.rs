//! What is particular to AArch64. Stable Rust has no intrinsic for a prefetch, and none that keeps
//! an unaligned vector access whole on bare metal, so those are in assembly.
#![allow(unsafe_code)]

use super::line::Line;
use super::vector::{self, Block, write_block};
use core::arch::aarch64::*;
use core::arch::asm;
use fearless_simd::{Level, Neon, Simd, SimdBase, SimdInto, f32x8, kernel, u8x16};

pub(crate) type Isa = Neon;

/// Cortex-A cores notice a long run of stores and stop reading its lines by themselves.
pub(crate) const STREAMS: bool = false;

/// Whether vectors turn floats into integers of 32 and 64 bits as a cast does.
pub(crate) const SATURATES: bool = true;

/// The loops that mix lane widths assume little-endian lanes.
#[inline]
pub(crate) fn detect() -> Option<Isa> {
    Level::baseline().as_neon().filter(|_| cfg!(target_endian = "little"))
}

/// Starts to fetch the byte at `at`, which need not lie in `buffer`.
#[inline(always)]
pub(crate) fn prefetch(_: Isa, buffer: &[u8], at: usize) {
    let address = buffer.as_ptr().wrapping_add(at);
    // SAFETY: a prefetch is a hint. It changes nothing and never faults.
    unsafe { asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack)) }
}

/// Like `prefetch`, but only as far as the second cache.
#[inline(always)]
pub(crate) fn prefetch_for_later(_: Isa, buffer: &[u8], at: usize) {
    let address = buffer.as_ptr().wrapping_add(at);
    // SAFETY: as in `prefetch`.
    unsafe { asm!("prfm pldl2keep, [{}]", in(reg) address, options(readonly, nostack)) }
}

/// Like `prefetch`, for a line that is read once and should displace little.
#[inline(always)]
pub(crate) fn prefetch_once(_: Isa, buffer: &[u8], at: usize) {
    let address = buffer.as_ptr().wrapping_add(at);
    // SAFETY: as in `prefetch`.
    unsafe { asm!("prfm pldl1strm, [{}]", in(reg) address, options(readonly, nostack)) }
}

kernel!(
    #[inline(always)]
    pub(crate) fn widen_f16(isa: Neon, halves: u8x16<Neon>) -> f32x8<Neon> {
        let halves = vreinterpretq_f16_u8(halves.into());
        let (low, high) = (vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves));
        isa.combine_f32x4(low.simd_into(isa), high.simd_into(isa))
    }
);

kernel!(
    #[inline(always)]
    pub(crate) fn narrow_f16(isa: Neon, singles: f32x8<Neon>) -> u8x16<Neon> {
        let (low, high) = isa.split_f32x8(singles);
        vreinterpretq_u8_f16(vcvt_high_f16_f32(vcvt_f16_f32(low.into()), high.into()))
            .simd_into(isa)
    }
);

/// Bare-metal targets forbid the compiler unaligned accesses, so it would move a vector byte by
/// byte. These instructions count as byte accesses, and are allowed at any address.
pub(crate) const STRICT_ALIGNMENT: bool = cfg!(target_os = "none");

#[inline(always)]
pub(crate) fn read(isa: Isa, bytes: &[u8; 16]) -> u8x16<Isa> {
    if !STRICT_ALIGNMENT {
        return u8x16::load_array_ref(isa, bytes);
    }
    let vector: uint8x16_t;
    // SAFETY: it reads the 16 bytes behind a shared reference.
    unsafe {
        asm!(
            "ld1 {{{:v}.16b}}, [{}]",
            out(vreg) vector,
            in(reg) bytes,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    vector.simd_into(isa)
}

#[inline(always)]
pub(crate) fn write(bytes: &mut [u8; 16], vector: u8x16<Isa>) {
    if !STRICT_ALIGNMENT {
        return vector.store_array(bytes);
    }
    // SAFETY: it writes the 16 bytes behind an exclusive reference.
    unsafe {
        asm!(
            "st1 {{{:v}.16b}}, [{}]",
            in(vreg) uint8x16_t::from(vector),
            in(reg) bytes,
            options(nostack, preserves_flags),
        );
    }
}

pub(crate) type Register = u8x16<Isa>;

pub(crate) const VECTORS_PER_REGISTER: usize = 1;

#[inline(always)]
pub(crate) fn read_register(isa: Isa, [bytes]: [&[u8; 16]; 1]) -> Register {
    read(isa, bytes)
}

#[inline(always)]
pub(crate) fn vectors_of(register: Register) -> [u8x16<Isa>; 1] {
    [register]
}

#[inline(always)]
pub(crate) fn write_register(bytes: &mut [u8; 16], register: Register) {
    write(bytes, register);
}

/// Alternates lanes of `size` bytes.
#[inline(always)]
pub(crate) fn zip(_: Isa, size: usize, a: Register, b: Register) -> (Register, Register) {
    vector::zip(size, a, b)
}

/// # Safety
///
/// Always safe. It has the signature of its x86-64 counterpart.
pub(crate) unsafe fn stream(_: Isa, to: &mut Line, block: Block) {
    write_block(to, block);
}

pub(crate) fn fence(_: Isa) {}
