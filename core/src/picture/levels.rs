//! What becomes of a **level**: one channel of a resized pixel, from 0 to 255.

use crate::element::holds;
use crate::error::{Error, Result};
use crate::{DType, Quant, Storage, f16};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levels {
    pub means: [f32; 3],
    pub deviations: [f32; 3],
    pub dtype: DType,
    pub quant: Option<Quant>,
}

impl Levels {
    /// Fails if an 8-bit `output` would saturate over a quarter of a channel's levels, or leave them under 16
    /// codes. No calibration does either, but a missing mean, std or quantisation does.
    pub(crate) fn check(&self, channel: usize, output: DType) -> Result {
        let (mean, std) = (self.means[channel], self.deviations[channel]);
        if !mean.is_finite() || !std.is_finite() || std == 0.0 {
            return Err(Error::Normalization { mean, std });
        }
        let quant = self.quant.unwrap_or(Quant::IDENTITY);
        let code = |level: f32| (level - mean) / std / quant.scale() + quant.zero_point() as f32;
        let (low, high, least) =
            (code(0.0), code(255.0), if output.is_signed() { -128.0 } else { 0.0 });
        let held = (high.clamp(least, least + 255.0) - low.clamp(least, least + 255.0)).abs();
        let is_kept = held >= 15.0 && held >= 0.75 * (high - low).abs();
        if is_kept || output.is_float() {
            Ok(())
        } else {
            Err(Error::Levels { low, high, dtype: output })
        }
    }

    /// Whether each level of a channel is its own element.
    #[inline]
    pub fn keeps(&self, channel: usize) -> bool {
        let is_scaled = (self.means[channel], self.deviations[channel]) != (0.0, 1.0);
        self.dtype == DType::U8 && self.quant.is_none() && !is_scaled
    }

    /// The output's element for a level, in the lowest bits. Only the code for `T` is linked.
    #[inline]
    pub fn element<T: Storage>(&self, channel: usize, level: u8) -> u32 {
        let real = (f32::from(level) - self.means[channel]) / self.deviations[channel];
        let stored = self.quant.map_or(real, |quant| {
            libm::roundevenf(real / quant.scale()) + quant.zero_point() as f32
        });
        // Float-to-integer casts saturate.
        match self.dtype {
            DType::F32 if const { holds::<T>(DType::F32) } => real.to_bits(),
            DType::F16 if const { holds::<T>(DType::F16) } => f16::from_f32(real).to_bits().into(),
            DType::I8 | DType::QI8 => (stored as i8 as u8).into(),
            _ => (stored as u8).into(),
        }
    }
}
