//! The arithmetic between a pixel's stored bytes and its red, green and blue.

/// The standard by which Y, U and V were made from red, green and blue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ColorMatrix {
    /// ITU-R BT.601: most cameras, standard-definition video and JPEG.
    #[default]
    Bt601,
    /// ITU-R BT.709: high-definition video.
    Bt709,
}

/// The factors that turn Y, U and V into red, green and blue, in units of 2^-20.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "only clops names it")]
pub struct Yuv {
    /// The Y of black.
    pub black: u8,
    pub y: i32,
    pub red_v: i32,
    pub green_u: i32,
    pub green_v: i32,
    pub blue_u: i32,
}

impl Yuv {
    pub(crate) const fn new(matrix: ColorMatrix, is_full_range: bool) -> Self {
        let [y, red_v, green_u, green_v, blue_u] = match (matrix, is_full_range) {
            // OpenCV's, which come from the standard's factors cut to three decimals.
            (ColorMatrix::Bt601, false) => [1_220_542, 1_673_527, -409_993, -852_492, 2_116_026],
            (ColorMatrix::Bt601, true) => const { factors(0.299, 0.114, [255.0, 255.0]) },
            (ColorMatrix::Bt709, false) => const { factors(0.2126, 0.0722, [219.0, 224.0]) },
            (ColorMatrix::Bt709, true) => const { factors(0.2126, 0.0722, [255.0, 255.0]) },
        };
        Self { black: if is_full_range { 0 } else { 16 }, y, red_v, green_u, green_v, blue_u }
    }

    #[inline(always)]
    pub(crate) fn to_rgb(self, [y, u, v]: [u8; 3]) -> [u8; 3] {
        let y = i32::from(y.saturating_sub(self.black)) * self.y + (1 << 19);
        let (u, v) = (i32::from(u) - 128, i32::from(v) - 128);
        let level = |chroma: i32| ((y + chroma) >> 20).clamp(0, 255) as u8;
        [level(self.red_v * v), level(self.green_u * u + self.green_v * v), level(self.blue_u * u)]
    }

    /// The factors of Y, of V in red, of U and V in green, and of U in blue, for products of 16 bits.
    #[inline(always)]
    pub(crate) fn short_factors(self) -> [i16; 5] {
        let chroma = |factor: i32| ((factor + 64) >> 7) as i16;
        [
            ((self.y + 32) >> 6) as i16,
            chroma(self.red_v),
            chroma(self.green_u),
            chroma(self.green_v),
            chroma(self.blue_u),
        ]
    }

    /// Within 1 of `to_rgb`, by those factors. Each product is rounded to 64ths of a level.
    #[inline]
    pub(crate) fn to_rgb_fast(self, [y, u, v]: [u8; 3]) -> [u8; 3] {
        let [of_y, red_v, green_u, green_v, blue_u] = self.short_factors().map(i32::from);
        let y = (i32::from(y.saturating_sub(self.black)) * of_y + 128) >> 8;
        let share = |chroma: u8, factor: i32| ((i32::from(chroma) - 128) * factor + 64) >> 7;
        let level = |chroma: i32| ((y + chroma + 32) >> 6).clamp(0, 255) as u8;
        [
            level(share(v, red_v)),
            level(share(u, green_u) + share(v, green_v)),
            level(share(u, blue_u)),
        ]
    }
}

/// From the shares of red and blue in Y, and the ranges that Y and chroma span.
const fn factors(red: f64, blue: f64, [y_range, chroma_range]: [f64; 2]) -> [i32; 5] {
    const FULL: f64 = 255.0 * (1 << 20) as f64;
    let (red_v, blue_u) =
        (2.0 * (1.0 - red) * FULL / chroma_range, 2.0 * (1.0 - blue) * FULL / chroma_range);
    let green = 1.0 - red - blue;
    [
        (FULL / y_range + 0.5) as i32,
        (red_v + 0.5) as i32,
        (-blue_u * blue / green - 0.5) as i32,
        (-red_v * red / green - 0.5) as i32,
        (blue_u + 0.5) as i32,
    ]
}

/// The factors that turn red, green and blue into Y, U and V.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ToYuv {
    /// The Y of black.
    pub black: u8,
    /// Of each channel in Y, in units of 2^-8.
    pub y: [u8; 3],
    /// Of red less green, and of blue less green: in U and in V, in units of 2^-15.
    pub chroma: [[i16; 2]; 2],
}

impl ToYuv {
    pub(crate) const fn new(matrix: ColorMatrix, is_full_range: bool) -> Self {
        let (y, chroma) = match (matrix, is_full_range) {
            (ColorMatrix::Bt601, false) => {
                ([66, 129, 25], const { differences(0.299, 0.114, 224.0) })
            }
            (ColorMatrix::Bt601, true) => {
                ([77, 150, 29], const { differences(0.299, 0.114, 255.0) })
            }
            (ColorMatrix::Bt709, false) => {
                ([47, 157, 16], const { differences(0.2126, 0.0722, 224.0) })
            }
            (ColorMatrix::Bt709, true) => {
                ([54, 183, 19], const { differences(0.2126, 0.0722, 255.0) })
            }
        };
        Self { black: if is_full_range { 0 } else { 16 }, y, chroma }
    }

    #[inline(always)]
    pub(crate) fn luma(self, rgb: [u8; 3]) -> u8 {
        let share = |channel: usize| u16::from(self.y[channel]) * u16::from(rgb[channel]);
        ((share(0) + share(1) + share(2) + 128) >> 8) as u8 + self.black
    }

    /// U and V, from each channel's sum over four pixels.
    #[inline(always)]
    pub(crate) fn chroma(self, [red, green, blue]: [i32; 3]) -> [u8; 2] {
        let share = |sum: i32, factor: i16| ((sum - green) * i32::from(factor) + (1 << 14)) >> 15;
        self.chroma.map(|[of_red, of_blue]| {
            ((share(red, of_red) + share(blue, of_blue) + 514) >> 2).clamp(0, 255) as u8
        })
    }
}

/// From the shares of red and blue in Y, and the range that chroma spans.
const fn differences(red: f64, blue: f64, range: f64) -> [[i16; 2]; 2] {
    let half = 16384.0 * range / 255.0;
    let (red_in_u, blue_in_v) =
        (-half * red / (1.0 - blue) - 0.5, -half * blue / (1.0 - red) - 0.5);
    [[red_in_u as i16, (half + 0.5) as i16], [(half + 0.5) as i16, blue_in_v as i16]]
}

/// The eight bits that are nearest to the highest ten of a word.
#[inline(always)]
pub(crate) fn narrow_deep(word: u16) -> u8 {
    (word.saturating_add(128) >> 8) as u8
}

#[inline(always)]
pub(crate) fn widen_rgb565(low: u8, high: u8) -> [u8; 3] {
    [high & 0xf8, high << 5 | (low & 0xe0) >> 3, low << 3]
}

/// The shares of red, green and blue in grey, in units of 2^-15.
pub(crate) const GREY: [u16; 3] = [9798, 19235, 3735];

#[inline(always)]
pub(crate) fn grey_of(rgb: [u8; 3]) -> u8 {
    let share = |channel: usize| u32::from(GREY[channel]) * u32::from(rgb[channel]);
    let sum = share(0) + share(1) + share(2);
    ((sum + (1 << 14)) >> 15) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn yuv_that_is_made_is_within_one_of_its_standard() {
        for (matrix, red, blue) in
            [(ColorMatrix::Bt601, 0.299, 0.114), (ColorMatrix::Bt709, 0.2126, 0.0722)]
        {
            for (black, y_range, chroma_range) in [(0.0, 255.0, 255.0), (16.0, 219.0, 224.0)] {
                let factors = ToYuv::new(matrix, black == 0.0);
                let levels = || (0..=255).filter(|it| it % 17 == 0 || !(6..250).contains(it));
                for rgb in levels()
                    .flat_map(|r| levels().flat_map(move |g| levels().map(move |b| [r, g, b])))
                {
                    let [r, g, b] = rgb.map(|it| f64::from(it) / 255.0);
                    let y = red * r + (1.0 - red - blue) * g + blue * b;
                    let [u, v] = [(b, blue), (r, red)]
                        .map(|(own, share)| 128.0 + chroma_range * (own - y) / (2.0 - 2.0 * share));
                    let found = factors.chroma(rgb.map(|it| 4 * i32::from(it)));
                    for (found, real) in
                        [(factors.luma(rgb), black + y_range * y), (found[0], u), (found[1], v)]
                    {
                        // The standards round to whole codes, so this is at most one from theirs.
                        assert!((f64::from(found) - real).abs() < 1.1, "{factors:?} on {rgb:?}");
                    }
                }
            }
        }
    }

    /// The factors are those that the standards print for full range.
    #[test]
    fn every_matrix_is_within_one_of_its_standard() {
        let standards = [
            (ColorMatrix::Bt601, [1.402, -0.344136, -0.714136, 1.772]),
            (ColorMatrix::Bt709, [1.5748, -0.187324, -0.468124, 1.8556]),
        ];
        for (matrix, [red_v, green_u, green_v, blue_u]) in standards {
            for (black, y_range, chroma_range) in [(0, 255.0, 255.0), (16, 219.0, 224.0)] {
                let (yuv, mut rng) = (Yuv::new(matrix, black == 0), fastrand::Rng::with_seed(0));
                for _ in 0..20_000 {
                    let pixel = [rng.u8(black..), rng.u8(..), rng.u8(..)];
                    let y = f64::from(pixel[0] - black) / y_range;
                    let [u, v] = [1, 2].map(|at| (f64::from(pixel[at]) - 128.0) / chroma_range);
                    let real = [y + red_v * v, y + green_u * u + green_v * v, y + blue_u * u];
                    let mut pairs = yuv.to_rgb(pixel).into_iter().zip(yuv.to_rgb_fast(pixel));
                    assert!(
                        pairs.all(|(exact, fast)| exact.abs_diff(fast) <= 1),
                        "{yuv:?} on {pixel:?}"
                    );
                    for (found, real) in yuv.to_rgb(pixel).into_iter().zip(real) {
                        let error = f64::from(found) - 255.0 * real.clamp(0.0, 1.0);
                        assert!(error.abs() < 1.0, "{yuv:?} on {pixel:?}");
                    }
                }
            }
        }
    }
}
