//! What is particular to AArch64. Stable Rust has no intrinsics for these instructions.
#![allow(unsafe_code)]

use super::output::Line;
use core::arch::aarch64::{float32x4_t, uint8x16_t};
use core::arch::asm;
use fearless_simd::{Level, Neon, Simd, SimdInto, f32x8, u8x16};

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

/// # Safety
///
/// Always safe. It has the signature of its x86-64 counterpart.
pub(super) unsafe fn stream(_: Unit, to: &mut Line, from: &Line) {
    *to = *from;
}

pub(super) fn fence(_: Unit) {}
