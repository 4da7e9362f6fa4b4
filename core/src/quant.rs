use crate::{DType, Error};
use core::fmt;

/// Asymmetric quantisation: the stored value `q` stands for `(q - zero_point) * scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Quant {
    scale: f32,
    zero_point: i32,
}

// A scale is never NaN.
impl Eq for Quant {}

impl Quant {
    pub(crate) const IDENTITY: Self = Self { scale: 1.0, zero_point: 0 };

    /// Fails unless `scale` is finite and positive.
    pub fn new(scale: f32, zero_point: i32) -> Result<Self, Error> {
        if scale.is_finite() && scale > 0.0 {
            Ok(Self { scale, zero_point })
        } else {
            Err(Error::Scale { scale })
        }
    }

    /// The real value of one step.
    pub const fn scale(self) -> f32 {
        self.scale
    }

    /// The stored value that stands for zero.
    pub const fn zero_point(self) -> i32 {
        self.zero_point
    }

    /// The first of `all` whose range covers the others', or else the finest that does.
    pub(crate) fn covering(
        mut all: impl Iterator<Item = Self> + Clone,
        dtype: DType,
    ) -> Result<Self, Error> {
        let least = if dtype.is_signed() { -128 } else { 0 };
        let steps_below = |quant: Self| (quant.zero_point - least) as f32;
        let reach =
            |it: Self| [steps_below(it), 255.0 - steps_below(it)].map(|steps| steps * it.scale);
        let [below, above] =
            all.clone().map(reach).fold([0f32; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        if let Some(own) = all.find(|&it| reach(it) == [below, above]) {
            return Ok(own);
        }
        // Rounding the zero point moves the range by at most half a step.
        let scale = below / 255.0 + above / 255.0;
        Self::new(scale, least.saturating_add((below / scale + 0.5) as i32))
    }

    /// The stored byte `q` of type `dtype`, expressed in the quantisation `to`.
    pub(crate) fn requantize(self, dtype: DType, q: u8, to: Self) -> u8 {
        let q = if dtype.is_signed() { i32::from(q as i8) } else { i32::from(q) };
        let real = (q - self.zero_point) as f32 * self.scale;
        let rounded = libm::roundevenf(real / to.scale + to.zero_point as f32);
        // Float-to-integer casts saturate.
        if dtype.is_signed() { rounded as i8 as u8 } else { rounded as u8 }
    }
}

impl fmt::Display for Quant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scale {} and zero point {}", self.scale, self.zero_point)
    }
}
