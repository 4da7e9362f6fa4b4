use super::affine::Quant;
use crate::{DType, Error};

impl Quant {
    /// Fails unless `scale` is finite and positive.
    pub fn new(scale: f32, zero_point: i32) -> Result<Self, Error> {
        if scale.is_finite() && scale > 0.0 {
            Ok(Self { scale, zero_point })
        } else {
            Err(Error::Scale { scale })
        }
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
}
