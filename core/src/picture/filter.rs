//! Which source pixels make a resized one, and what each weighs. Such a pixel is a **tap**.

use core::ops::Range;

named! {
    /// How a picture is resized. Choose the one that the model was trained behind.
    #[derive(Default)]
    pub enum Filter {
        /// OpenCV's `INTER_LINEAR`.
        #[default]
        Bilinear = "bilinear",
        /// The source pixel under each pixel's centre.
        Nearest = "nearest",
        /// `Bilinear` with weights of at most 8 bits, which resizes Y, U and V before it converts them, as
        /// libyuv and 2D engines do. On RGB and grey it is within 2 of `Bilinear`.
        BilinearFast = "bilinear-fast",
        /// Pillow's `BILINEAR`, which widens as it shrinks a picture, and so is antialiased.
        BilinearAa = "bilinear-aa",
        /// Pillow's `BICUBIC`, which is antialiased too.
        BicubicAa = "bicubic-aa",
        /// OpenCV's `INTER_AREA`, within 1. It is antialiased too.
        Area = "area",
    }
}

impl Filter {
    /// Whether it needs scratch memory, and a crop that is known when it is configured.
    pub const fn is_antialiased(self) -> bool {
        matches!(self, Self::BilinearAa | Self::BicubicAa | Self::Area)
    }
}

/// One side of a picture, resized.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub from: usize,
    pub to: usize,
    /// Whether this side or the other grows. OpenCV's area filter then has only two taps on both.
    pub is_enlarged: bool,
}

/// The two taps of a filter that is not antialiased. Weights are in units of 2^-11.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Pair<T = usize> {
    /// They are neighbours, or the same. One that weighs nothing is the same as the other.
    pub taps: [T; 2],
    pub weights: [u16; 2],
}

/// The weights of a pair that is just its first tap.
pub(crate) const WHOLE: [u16; 2] = [2048, 0];

impl Scale {
    /// The taps of resized position `at`. OpenCV treats the ends of a row and of a column differently.
    /// Positions fit 32 bits, in which the compiler can put a loop of these in vectors.
    #[inline(always)]
    pub(crate) fn pair(self, filter: Filter, at: i32, is_across: bool) -> Pair<i32> {
        let (from, to) = (self.from as i32, self.to as i32);
        // Both are exact, and their quotient is never so near a tie as to be rounded wrongly twice.
        let (centre, twice) = (f64::from(2 * at + 1) * f64::from(from), f64::from(2 * to));
        if filter == Filter::Nearest {
            return Pair { taps: [(centre / twice) as i32; 2], weights: WHOLE };
        }
        let place = ((centre - f64::from(to)) / twice) as f32;
        let (first, last) = (if place < 0.0 { -1 } else { place as i32 }, from - 1);
        let is_held = is_across && !(0..last).contains(&first);
        let fraction = if is_held { 0.0 } else { place - first as f32 };
        // Adding 2^23 rounds to a whole number, which is then in the lowest bits.
        let weight = |share: f32| (share * 2048.0 + 8_388_608.0).to_bits() as u16;
        let mut weights = [weight(1.0 - fraction), weight(fraction)];
        if filter == Filter::BilinearFast {
            // A sum across then has 15 bits, with nothing dropped.
            let unit = if is_across { 16 } else { 8 };
            weights[1] = (weights[1] + unit / 2) & !(unit - 1);
            weights[0] = WHOLE[0] - weights[1];
        }
        let taps = [first + i32::from(weights[0] == 0), first + i32::from(weights[1] != 0)];
        Pair { taps: taps.map(|tap| tap.min(last).max(0)), weights }
    }

    /// The source pixels in one resized pixel, and how far an antialiased filter reaches.
    fn spread(self, filter: Filter) -> (f64, f64) {
        let ratio = self.from as f64 / self.to as f64;
        let reach = match filter {
            Filter::BicubicAa => 2.0,
            Filter::Area => 0.5,
            _ => 1.0,
        };
        (ratio, ratio.max(1.0) * reach)
    }

    /// The first of those two taps, and the weight of the second. Where a position is whole, the
    /// rounding errors of OpenCV's order of steps decide.
    fn enlarged_area(self, at: usize) -> (usize, f64) {
        let growth = self.to as f64 / self.from as f64;
        let first = ((at as f64 * (1.0 / growth)) as usize).min(self.from - 1);
        let past = (((at + 1) as f64 - (first + 1) as f64 * growth) as f32).max(0.0);
        (first, if first + 1 < self.from { (past - past as u32 as f32).into() } else { 0.0 })
    }

    /// The most taps that an antialiased filter has.
    pub fn most_taps(self, filter: Filter) -> usize {
        ((2.0 * self.spread(filter).1) as usize + 2).min(self.from)
    }

    /// The taps of an antialiased filter for resized position `at`.
    pub fn taps(self, filter: Filter, at: usize) -> Range<usize> {
        let (ratio, reach) = self.spread(filter);
        let centre = (at as f64 + 0.5) * ratio;
        let (start, end) = match filter {
            Filter::Area if self.is_enlarged => {
                (self.enlarged_area(at).0, self.enlarged_area(at).0 + 2)
            }
            Filter::Area => (at * self.from / self.to, ((at + 1) * self.from).div_ceil(self.to)),
            _ => ((centre - reach + 0.5) as usize, (centre + reach + 0.5) as usize),
        };
        start..end.min(self.from)
    }

    /// The weight of each of those taps, in units of 2^-22.
    pub fn weights(self, filter: Filter, at: usize) -> impl Iterator<Item = i32> + Clone {
        let ratio = self.spread(filter).0;
        let (centre, narrowing) = ((at as f64 + 0.5) * ratio, 1.0 / ratio.max(1.0));
        let heights = self.taps(filter, at).map(move |tap| {
            let x = ((tap as f64 - centre + 0.5) * narrowing).abs();
            match filter {
                Filter::Area if self.is_enlarged => {
                    let (first, share) = self.enlarged_area(at);
                    if tap == first { 1.0 - share } else { share }
                }
                Filter::Area => {
                    let (start, end) = (
                        (at * self.from).max(tap * self.to),
                        ((at + 1) * self.from).min((tap + 1) * self.to),
                    );
                    (end - start) as f64
                }
                Filter::BicubicAa if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
                Filter::BicubicAa if x < 2.0 => (((x - 5.0) * x + 8.0) * x - 4.0) * -0.5,
                _ => (1.0 - x).max(0.0),
            }
        });
        let total: f64 = heights.clone().sum();
        heights.map(move |height| {
            let weight = height / total * f64::from(1 << 22);
            (weight + if weight < 0.0 { -0.5 } else { 0.5 }) as i32
        })
    }
}

/// The level that a sum of antialiased taps stands for.
#[inline(always)]
pub(crate) fn level_of_sum(sum: i32) -> u8 {
    ((sum + (1 << 21)) >> 22).clamp(0, 255) as u8
}
