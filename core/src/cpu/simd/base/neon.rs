//! What is particular to AArch64. Stable Rust has no intrinsic for a prefetch, and none that keeps
//! an unaligned vector access whole on bare metal, so those are in assembly.

#![allow(unsafe_code)]

use core::arch::aarch64::*;
use core::arch::asm;
use core::mem::transmute_copy;
use fearless_simd::prelude::*;
use fearless_simd::{
    Level, Neon, f32x8, i16x8, i16x16, i32x4, i32x16, kernel, u8x16, u8x64, u16x8, u32x4, u64x2,
};

pub(crate) type Isa = Neon;
pub(crate) type Register = u8x16<Isa>;
pub(crate) const VECTORS_PER_REGISTER: usize = 1;

/// Whether vectors turn floats into integers of 32 and 64 bits as a cast does.
pub(crate) const SATURATES: bool = true;

/// Whether a minimum or a maximum keeps any NaN, and puts -0 below +0.
pub(crate) const ORDERS_FLOATS: bool = true;

/// Bare-metal targets forbid the compiler unaligned accesses, so it would move a vector byte by
/// byte. `ld1` and `st1` count as byte accesses, and are allowed at any address.
const STRICT_ALIGNMENT: bool = cfg!(target_os = "none");

/// The loops that mix lane widths assume little-endian lanes.
#[inline]
pub(crate) fn detect() -> Option<Isa> {
    Level::baseline().as_neon().filter(|_| cfg!(target_endian = "little"))
}

/// It is volatile, so that the compiler makes no `ldp` of two. A Cortex-A55 issues nothing beside one.
#[inline(always)]
pub(crate) fn read(isa: Isa, bytes: &[u8; 16]) -> u8x16<Isa> {
    #[repr(C, packed)]
    struct Unaligned(uint8x16_t);

    if !STRICT_ALIGNMENT {
        // SAFETY: it reads the 16 bytes behind a shared reference, and needs no alignment.
        return unsafe { bytes.as_ptr().cast::<Unaligned>().read_volatile() }.0.simd_into(isa);
    }
    let vector: uint8x16_t;
    // SAFETY: as above.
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

#[inline(always)]
pub(crate) fn register_of([vector]: [u8x16<Isa>; 1]) -> Register {
    vector
}

#[inline(always)]
pub(crate) fn vectors_of(register: Register) -> [u8x16<Isa>; 1] {
    [register]
}

macro_rules! pixels {
    ($($size:literal, $count:literal: $load:ident, $store:ident;)*) => {
        /// A vector of each of the `N` elements of a pixel, if an instruction does that.
        #[inline(always)]
        pub(crate) fn read_pixels<const SIZE: usize, const N: usize>(isa: Isa, bytes: &[u8]) -> Option<[Register; N]> {
            let start = bytes[..16 * N].as_ptr();
            // SAFETY: it reads those bytes, into `N` vectors. Only bare metal needs them aligned.
            let planes: [uint8x16_t; N] = unsafe {
                match (SIZE, N) {
                    _ if STRICT_ALIGNMENT => return None,
                    $(($size, $count) => transmute_copy(&$load(start.cast())),)*
                    _ => return None,
                }
            };
            Some(planes.map(|plane| plane.simd_into(isa)))
        }

        /// The reverse. Returns whether it wrote them.
        #[inline(always)]
        pub(crate) fn write_pixels<const SIZE: usize, const N: usize>(bytes: &mut [u8], planes: [Register; N]) -> bool {
            let (start, planes) = (bytes[..16 * N].as_mut_ptr(), planes.map(uint8x16_t::from));
            // SAFETY: as in `read_pixels`.
            unsafe {
                match (SIZE, N) {
                    _ if STRICT_ALIGNMENT => return false,
                    $(($size, $count) => $store(start.cast(), transmute_copy(&planes)),)*
                    _ => return false,
                }
            }
            true
        }
    };
}

pixels! {
    1, 2: vld2q_u8, vst2q_u8;
    1, 3: vld3q_u8, vst3q_u8;
    1, 4: vld4q_u8, vst4q_u8;
    2, 2: vld2q_u16, vst2q_u16;
    2, 3: vld3q_u16, vst3q_u16;
    2, 4: vld4q_u16, vst4q_u16;
    4, 2: vld2q_u32, vst2q_u32;
    4, 3: vld3q_u32, vst3q_u32;
    4, 4: vld4q_u32, vst4q_u32;
}

/// Starts to fetch a byte, which need not exist.
#[inline(always)]
pub(crate) fn prefetch_address(_: Isa, address: usize) {
    // SAFETY: a prefetch is a hint. It changes nothing and never faults.
    unsafe {
        asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags))
    }
}

/// The same, only as far as the second cache.
#[inline(always)]
pub(crate) fn prefetch_for_later(_: Isa, address: usize) {
    // SAFETY: as in `prefetch_address`.
    unsafe {
        asm!("prfm pldl2keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags))
    }
}

/// Starts to fetch what lies two cache lines after the start of `bytes`.
#[inline(always)]
pub(crate) fn prefetch_onwards(_: Isa, bytes: &[u8]) {
    // SAFETY: as in `prefetch_address`.
    unsafe {
        asm!("prfm pldl1keep, [{}, #128]", in(reg) bytes.as_ptr(), options(readonly, nostack, preserves_flags))
    }
}

/// Starts to fetch a line that is read once and should displace little.
#[inline(always)]
pub(crate) fn prefetch_once(_: Isa, buffer: &[u8], at: usize) {
    let address = buffer.as_ptr().wrapping_add(at);
    // SAFETY: as in `prefetch_address`.
    unsafe {
        asm!("prfm pldl1strm, [{}]", in(reg) address, options(readonly, nostack, preserves_flags))
    }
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

kernel!(
    /// Adds the products of the lanes, to any lanes of `sums`.
    #[inline(always)]
    pub(crate) fn add_products(
        isa: Neon,
        sums: i32x4<Neon>,
        a: i16x8<Neon>,
        b: i16x8<Neon>,
    ) -> i32x4<Neon> {
        let (a, b) = (a.into(), b.into());
        vmlal_high_s16(vmlal_s16(sums.into(), vget_low_s16(a), vget_low_s16(b)), a, b)
            .simd_into(isa)
    }
);

/// Adds each of two vectors times its factor, lane by lane.
#[inline(always)]
pub(crate) fn add_pair(
    isa: Isa,
    mut sums: i32x16<Isa>,
    both: [i16x16<Isa>; 2],
    factors: [i16; 2],
) -> i32x16<Isa> {
    for (lanes, factor) in both.into_iter().zip(factors) {
        let (low, high) = lanes.widening_mul(i16x16::splat(isa, factor));
        sums += low.combine(high);
    }
    sums
}

/// The same vector, from which the compiler cannot see how it was made. Knowing that, it would choose slower
/// instructions: `st2` for a shuffle and its store, or three for one `addp`.
#[inline(always)]
pub(crate) fn apart(vector: Register) -> Register {
    let mut bytes = uint8x16_t::from(vector);
    // SAFETY: it has no instruction.
    unsafe {
        asm!("/* {:v} */", inout(vreg) bytes, options(pure, nomem, nostack, preserves_flags))
    };
    bytes.simd_into(vector.simd)
}

/// Alternates lanes of `size` bytes.
#[inline(always)]
pub(crate) fn zip(_: Isa, size: usize, a: Register, b: Register) -> (Register, Register) {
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

kernel!(
    /// The bytes that `picks` name in up to four vectors, laid end to end. A pick past them gives zero.
    #[inline(always)]
    pub(crate) fn look_up<const N: usize>(
        isa: Neon,
        table: [Register; N],
        picks: Register,
    ) -> Register {
        let ([a, b, c, d], picks) = ([0, 1, 2, 3].map(|it| table[it % N].into()), picks.into());
        let found = match N {
            1 => vqtbl1q_u8(a, picks),
            2 => vqtbl2q_u8(uint8x16x2_t(a, b), picks),
            3 => vqtbl3q_u8(uint8x16x3_t(a, b, c), picks),
            _ => vqtbl4q_u8(uint8x16x4_t(a, b, c, d), picks),
        };
        found.simd_into(isa)
    }
);

kernel!(
    /// A bit for each byte of `marks`, which are all ones or all zeros.
    #[inline(always)]
    pub(crate) fn bits_of(isa: Neon, marks: u8x64<Neon>) -> u64 {
        let weights = u8x64::load_array(isa, core::array::from_fn(|byte| 1 << (byte % 8)));
        let uint8x16x4_t(a, b, c, d) = (marks & weights).into();
        let [a, b, c, d] = [a, b, c, d].map(|it| apart(it.simd_into(isa)).into());
        let fours = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
    }
);

kernel!(
    /// Whether any byte is not zero.
    #[inline(always)]
    pub(crate) fn any(isa: Neon, bytes: u8x64<Neon>) -> bool {
        let uint8x16x4_t(a, b, c, d) = bytes.into();
        let all = vorrq_u8(vorrq_u8(a, b), vorrq_u8(c, d));
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpmaxq_u8(all, all))) != 0
    }
);

/// The place of the first byte of `marks` that is all ones, or of the last.
#[inline(always)]
pub(crate) fn first_mark(isa: Isa, marks: u8x64<Isa>, is_last: bool) -> Option<usize> {
    let flip = if is_last { 63 } else { 0 };
    let turns = u8x64::load_array(isa, core::array::from_fn(|byte| byte as u8)) ^ flip;
    let (low, high) = (turns | !marks).split();
    let (low, high) = low.min(high).split();
    Some(low.min(high).reduce_min()).filter(|&turn| turn < 64).map(|turn| (turn ^ flip).into())
}
