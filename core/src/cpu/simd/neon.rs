//! What is particular to AArch64. Stable Rust has no intrinsics for these instructions.
#![allow(unsafe_code)]

use super::line::Line;
use super::vector::{self, Block, write_block};
use core::arch::aarch64::{float32x4_t, uint8x16_t};
use core::arch::asm;
use fearless_simd::{Level, Neon, Simd, SimdBase, SimdInto, f32x8, u8x16};

pub(in crate::cpu) type Unit = Neon;

/// Cortex-A cores notice a long run of stores and stop reading its lines by themselves.
pub(super) const STREAMS: bool = false;

/// The loops that mix lane widths assume little-endian lanes.
#[inline]
pub(in crate::cpu) fn detect() -> Option<Unit> {
    Level::baseline().as_neon().filter(|_| cfg!(target_endian = "little"))
}

/// Starts to fetch the byte at `at`, which need not lie in `buffer`.
#[inline(always)]
pub(super) fn prefetch(_: Unit, buffer: &[u8], at: usize) {
    let address = buffer.as_ptr().wrapping_add(at);
    // SAFETY: a prefetch is a hint. It changes nothing and never faults.
    unsafe { asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack)) }
}

/// Like `prefetch`, but only as far as the second cache.
#[inline(always)]
pub(super) fn prefetch_for_later(_: Unit, buffer: &[u8], at: usize) {
    let address = buffer.as_ptr().wrapping_add(at);
    // SAFETY: as in `prefetch`.
    unsafe { asm!("prfm pldl2keep, [{}]", in(reg) address, options(readonly, nostack)) }
}

/// Like `prefetch`, for a line that is read once and should displace little.
#[inline(always)]
pub(super) fn prefetch_once(_: Unit, buffer: &[u8], at: usize) {
    let address = buffer.as_ptr().wrapping_add(at);
    // SAFETY: as in `prefetch`.
    unsafe { asm!("prfm pldl1strm, [{}]", in(reg) address, options(readonly, nostack)) }
}

#[inline(always)]
pub(super) fn widen_f16(unit: Unit, halves: u8x16<Unit>) -> f32x8<Unit> {
    let (low, high): (float32x4_t, float32x4_t);
    // SAFETY: every NEON unit has these instructions, and they touch only registers.
    unsafe {
        asm!(
            "fcvtl {low:v}.4s, {halves:v}.4h",
            "fcvtl2 {high:v}.4s, {halves:v}.8h",
            halves = in(vreg) uint8x16_t::from(halves),
            low = out(vreg) low,
            high = lateout(vreg) high,
            options(pure, nomem, nostack),
        );
    }
    unit.combine_f32x4(low.simd_into(unit), high.simd_into(unit))
}

#[inline(always)]
pub(super) fn narrow_f16(unit: Unit, singles: f32x8<Unit>) -> u8x16<Unit> {
    let (low, high) = unit.split_f32x8(singles);
    let halves: uint8x16_t;
    // SAFETY: every NEON unit has these instructions, and they touch only registers.
    unsafe {
        asm!(
            "fcvtn {halves:v}.4h, {low:v}.4s",
            "fcvtn2 {halves:v}.8h, {high:v}.4s",
            low = in(vreg) float32x4_t::from(low),
            high = in(vreg) float32x4_t::from(high),
            halves = out(vreg) halves,
            options(pure, nomem, nostack),
        );
    }
    halves.simd_into(unit)
}

/// Bare-metal targets forbid the compiler unaligned accesses, so it would move a vector byte by
/// byte. These instructions count as byte accesses, and are allowed at any address.
pub(super) const STRICT_ALIGNMENT: bool = cfg!(target_os = "none");

#[inline(always)]
pub(super) fn read(unit: Unit, bytes: &[u8; 16]) -> u8x16<Unit> {
    if !STRICT_ALIGNMENT {
        return u8x16::load_array_ref(unit, bytes);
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
    vector.simd_into(unit)
}

#[inline(always)]
pub(super) fn write(bytes: &mut [u8; 16], vector: u8x16<Unit>) {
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

pub(super) type Register = u8x16<Unit>;

pub(super) const VECTORS_PER_REGISTER: usize = 1;

#[inline(always)]
pub(super) fn read_register(unit: Unit, [bytes]: [&[u8; 16]; 1]) -> Register {
    read(unit, bytes)
}

#[inline(always)]
pub(super) fn vectors_of(register: Register) -> [u8x16<Unit>; 1] {
    [register]
}

#[inline(always)]
pub(super) fn write_register(bytes: &mut [u8; 16], register: Register) {
    write(bytes, register);
}

/// Alternates lanes of `size` bytes.
#[inline(always)]
pub(super) fn zip(_: Unit, size: usize, a: Register, b: Register) -> (Register, Register) {
    vector::zip(size, a, b)
}

/// # Safety
///
/// Always safe. It has the signature of its x86-64 counterpart.
pub(super) unsafe fn stream(_: Unit, to: &mut Line, block: Block) {
    write_block(to, block);
}

pub(super) fn fence(_: Unit) {}
