//! The arithmetic of resizing on x86-64.

use crate::cpu::simd::base::arch::Register;
use crate::picture::color::Yuv;
use core::arch::x86_64::*;
use fearless_simd::{SimdInto, kernel};

kernel!(
    /// Shuffles each vector of `bytes`. A pick past 15 gives zero.
    #[inline(always)]
    pub(super) fn shuffle(isa: Avx2, bytes: Register, picks: Register) -> Register {
        let picks = _mm256_adds_epu8(picks.into(), _mm256_set1_epi8(0x70));
        _mm256_shuffle_epi8(bytes.into(), picks).simd_into(isa)
    }
);

kernel!(
    /// Widening and narrowing both keep to halves of a register, so the pixels end in their order.
    #[inline(always)]
    pub(super) fn to_rgb(isa: Avx2, yuv: Yuv, pixels: [Register; 3]) -> [Register; 3] {
        let y = _mm256_subs_epu8(pixels[0].into(), _mm256_set1_epi8(yuv.black as i8));
        let times = |x, factor| _mm256_mullo_epi32(x, _mm256_set1_epi32(factor));
        let [mut reds, mut greens, mut blues] = [[y; 4]; 3];
        for quarter in 0..4 {
            let picks = _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3);
            let picks = _mm256_add_epi32(picks, _mm256_set1_epi32(-256 + 4 * quarter as i32));
            let y = times(_mm256_shuffle_epi8(y, picks), yuv.y);
            let u = _mm256_shuffle_epi8(pixels[1].into(), picks);
            let v = _mm256_shuffle_epi8(pixels[2].into(), picks);
            // The 128 that U and V are off by goes into the constant that rounds.
            let level = |chroma, factors: i32| {
                let y = _mm256_add_epi32(y, _mm256_set1_epi32((1 << 19) - 128 * factors));
                _mm256_srai_epi32::<20>(_mm256_add_epi32(y, chroma))
            };
            let green = _mm256_add_epi32(times(u, yuv.green_u), times(v, yuv.green_v));
            reds[quarter] = level(times(v, yuv.red_v), yuv.red_v);
            greens[quarter] = level(green, yuv.green_u + yuv.green_v);
            blues[quarter] = level(times(u, yuv.blue_u), yuv.blue_u);
        }
        let narrow = |[a, b, c, d]: [__m256i; 4]| {
            _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d)).simd_into(isa)
        };
        [narrow(reds), narrow(greens), narrow(blues)]
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn blend_across(
        isa: Avx2,
        pairs: Register,
        coarse: Register,
        fine: Register,
    ) -> Register {
        let coarse = _mm256_maddubs_epi16(pairs.into(), coarse.into());
        let fine = _mm256_srli_epi16::<4>(_mm256_maddubs_epi16(pairs.into(), fine.into()));
        _mm256_add_epi16(_mm256_add_epi16(coarse, coarse), fine).simd_into(isa)
    }
);

kernel!(
    #[inline(always)]
    pub(super) fn blend_down(isa: Avx2, lines: [[Register; 2]; 2], weights: &[u16; 2]) -> Register {
        // If LLVM sees that these are the same all along a loop, it widens every product to 32 bits.
        let weights = core::hint::black_box(weights);
        let share = |line: usize, half: usize| {
            _mm256_mulhi_epu16(lines[line][half].into(), _mm256_set1_epi16(weights[line] as i16))
        };
        // This product with 2^13 adds 2 and shifts by 2.
        let levels = |half| {
            _mm256_mulhrs_epi16(
                _mm256_add_epi16(share(0, half), share(1, half)),
                _mm256_set1_epi16(1 << 13),
            )
        };
        _mm256_permute4x64_epi64::<0xd8>(_mm256_packus_epi16(levels(0), levels(1))).simd_into(isa)
    }
);
