//! Linear resizing of tensors, and the masks that are resized so. A pair is in the order across, down.

use super::{Count, Numbers, Strided};
use crate::DType;
use crate::conversion::nearest_whole;
use core::ops::Range;

/// Where the positions of an output's axis lie on an input's, in units of 2^-32.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub start: i64,
    pub step: i64,
    /// The input's last position.
    pub last: usize,
}

/// The two positions that one is mixed from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Taps {
    pub positions: [usize; 2],
    pub weights: [f32; 2],
}

impl Stretch {
    /// Position `first` lies at `start`. The step is rounded up, so that a position which should be whole is.
    pub(crate) fn new(first: usize, [start, step]: [f64; 2], extent: usize) -> Self {
        let [start, step] = [start, step].map(|it| libm::ceil(it * (1u64 << 32) as f64) as i64);
        Self { start: start.wrapping_sub(step.wrapping_mul(first as i64)), step, last: extent - 1 }
    }

    /// No weight is 0, as that would make a NaN of an infinity.
    #[inline(always)]
    pub(crate) fn taps(&self, position: usize) -> Taps {
        let place = self.start.wrapping_add(self.step.wrapping_mul(position as i64));
        let place = place.max(0).min((self.last as i64) << 32);
        let (first, fraction) = ((place >> 32) as usize, place as u32 >> 8);
        let weight = if fraction == 0 { 0.5 } else { fraction as f32 / (1 << 24) as f32 };
        let second = first + usize::from(fraction > 0);
        Taps { positions: [first, second], weights: [1.0 - weight, weight] }
    }
}

/// Each product is rounded, and then their sum.
#[inline(always)]
pub(crate) fn mix(weights: [f32; 2], values: [f32; 2]) -> f32 {
    weights[0] * values[0] + weights[1] * values[1]
}

/// What is stored of resized values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Values,
    /// The first channel with the greatest, once they are rounded to the input's type.
    ArgMax,
    /// Whether each f32 lies below `bound`, or else at it or above. Nothing does if it is a NaN, and it is never +0.
    Compared {
        bound: f32,
        is_below: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Resizing {
    /// The batch, the input's channels, and the output's height and width.
    pub extents: [usize; 4],
    /// Its zero point is 0.
    pub input: Numbers<4>,
    pub stretches: [Stretch; 2],
    pub ending: Ending,
    pub output: Strided<4>,
    pub dtype: DType,
}

/// Marks the pixels of each object in an output that has been cleared.
#[derive(Clone, Debug)]
pub struct Masking {
    pub objects: usize,
    pub count: Option<Count>,
    pub coefficients: Strided<2>,
    pub boxes: Strided<2>,
    /// Its axes are the output's rows and columns, the blocks of channels, and the channels of a block.
    pub prototypes: Numbers<4>,
    pub channels: usize,
    pub block: usize,
    pub stretches: [Stretch; 2],
    /// The pixels that the model saw, among so many.
    pub seen: [Range<usize>; 2],
    pub size: [usize; 2],
    /// Its axes are the objects, the rows and the columns.
    pub output: Strided<3>,
    /// Bool if each object has a map of its own.
    pub dtype: DType,
}

/// The power of two that makes whole numbers of 16 bits of some coefficients, unless one is not finite.
/// cl/masks.cl repeats this and the next.
pub(crate) fn coefficient_scale(coefficients: impl Iterator<Item = f32>) -> Option<f32> {
    let field = coefficients.map(|it| it.abs().to_bits() >> 23).max().unwrap_or(0);
    // The limit keeps subnormals, which a device may flush, from counting.
    (field < 255).then(|| f32::from_bits((268 - field).min(227) << 23))
}

#[inline(always)]
pub(crate) fn whole_coefficient(coefficient: f32, scale: f32) -> i16 {
    (nearest_whole(coefficient * scale) as i32).min(i16::MAX.into()).max(-i32::from(i16::MAX))
        as i16
}
