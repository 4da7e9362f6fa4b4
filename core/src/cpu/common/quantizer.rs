//! Quantising with no division, which takes several times as long as a multiplication.

use crate::{DType, Quant};

/// A value's products with two factors lie either side of its quotient by the scale. Where both
/// round to one whole number, so does the quotient.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "only a vector unit uses it")]
pub(crate) struct Quantizer {
    pub quant: Quant,
    pub factors: [f32; 2],
    pub is_signed: bool,
}

impl Quantizer {
    pub fn new(quant: Quant, to: DType) -> Self {
        // The reciprocal, the factor and the quotient are each off by up to half of EPSILON.
        let reciprocal = Some(1.0 / quant.scale()).filter(|it| (1e-30..1e30).contains(it));
        let factors =
            [-2.0, 2.0].map(|by| reciprocal.unwrap_or(f32::NAN) * (1.0 + by * f32::EPSILON));
        Self { quant, factors, is_signed: to.is_signed() }
    }
}
