//! The arithmetic of resizing on AArch64.

use crate::cpu::simd::base::arch::Register;
use crate::picture::color::Yuv;
use core::arch::aarch64::*;
use fearless_simd::{SimdInto, kernel};

kernel!(
    /// A pick past 15 gives zero.
    #[inline(always)]
    pub(super) fn shuffle(isa: Neon, bytes: Register, picks: Register) -> Register {
        vqtbl1q_u8(bytes.into(), picks.into()).simd_into(isa)
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn to_rgb(isa: Neon, yuv: Yuv, pixels: [Register; 3]) -> [Register; 3] {
        let widen = |bytes: uint8x16_t, zero: u8| {
            let low = vreinterpretq_s16_u16(vsubl_u8(vget_low_u8(bytes), vdup_n_u8(zero)));
            let high = vreinterpretq_s16_u16(vsubl_high_u8(bytes, vdupq_n_u8(zero)));
            [
                vmovl_s16(vget_low_s16(low)),
                vmovl_high_s16(low),
                vmovl_s16(vget_low_s16(high)),
                vmovl_high_s16(high),
            ]
        };
        let y = widen(vqsubq_u8(pixels[0].into(), vdupq_n_u8(yuv.black)), 0);
        let (u, v) = (widen(pixels[1].into(), 128), widen(pixels[2].into(), 128));
        let mut sums = [y; 3];
        for quarter in 0..4 {
            let (y, u, v) = (vmulq_n_s32(y[quarter], yuv.y), u[quarter], v[quarter]);
            sums[0][quarter] = vmlaq_n_s32(y, v, yuv.red_v);
            sums[1][quarter] = vmlaq_n_s32(vmlaq_n_s32(y, u, yuv.green_u), v, yuv.green_v);
            sums[2][quarter] = vmlaq_n_s32(y, u, yuv.blue_u);
        }
        // Dropping 16 bits and then rounding off 4 is rounding off 20.
        let narrow = |[a, b, c, d]: [int32x4_t; 4]| {
            let tops = |a, b| vuzp2q_s16(vreinterpretq_s16_s32(a), vreinterpretq_s16_s32(b));
            vqrshrun_high_n_s16::<4>(vqrshrun_n_s16::<4>(tops(a, b)), tops(c, d)).simd_into(isa)
        };
        [narrow(sums[0]), narrow(sums[1]), narrow(sums[2])]
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn blend_across(
        isa: Neon,
        pairs: Register,
        coarse: Register,
        fine: Register,
    ) -> Register {
        let pairs: uint8x16_t = pairs.into();
        let weigh = |by: uint8x16_t| {
            vpaddq_u16(vmull_u8(vget_low_u8(pairs), vget_low_u8(by)), vmull_high_u8(pairs, by))
        };
        let sums = vsraq_n_u16::<4>(vshlq_n_u16::<1>(weigh(coarse.into())), weigh(fine.into()));
        vreinterpretq_u8_u16(sums).simd_into(isa)
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn blend_down(isa: Neon, lines: [[Register; 2]; 2], weights: &[u16; 2]) -> Register {
        // The instruction doubles its product, and sums are below 2^15.
        let share = |line: usize, half: usize| {
            vqdmulhq_n_s16(vreinterpretq_s16_u8(lines[line][half].into()), weights[line] as i16)
        };
        let both = |half| vsraq_n_s16::<1>(vshrq_n_s16::<1>(share(0, half)), share(1, half));
        vqrshrun_high_n_s16::<2>(vqrshrun_n_s16::<2>(both(0)), both(1)).simd_into(isa)
    }
);
