use crate::DType;
use core::fmt;

/// Asymmetric quantisation: the stored value `q` stands for `(q - zero_point) * scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Quant {
    pub(crate) scale: f32,
    pub(crate) zero_point: i32,
}

// A scale is never NaN.
impl Eq for Quant {}

impl Quant {
    pub(crate) const IDENTITY: Self = Self { scale: 1.0, zero_point: 0 };

    /// The real value of one step.
    pub const fn scale(self) -> f32 {
        self.scale
    }

    /// The stored value that stands for zero.
    pub const fn zero_point(self) -> i32 {
        self.zero_point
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
