//! What suppression and detection share: their thresholds, and their references' boxes.

use crate::error::{Error, Operand, Result};
use crate::{DType, TensorInfo, check, f16};
use core::ops::RangeInclusive;

/// The most boxes, or anchors, in one picture.
pub(super) const MOST_BOXES: usize = 1 << 20;

pub(super) fn check_reals(operand: Operand, info: &TensorInfo) -> Result {
    let is_real = matches!(info.dtype(), DType::F32 | DType::F16 | DType::QU8 | DType::QI8);
    check::supported(operand, info.dtype(), is_real, "f32, f16, qu8 or qi8")
}

pub(super) fn check_thresholds(score: Option<f32>, iou: f32) -> Result {
    match score {
        Some(score) if score.is_nan() => Err(Error::ScoreThreshold),
        _ if !(0.0..=1.0).contains(&iou) => Err(Error::IouThreshold { iou }),
        _ => Ok(()),
    }
}

/// The ranks of the scores above `threshold`, as `Nms::passing` counts them. So no score has to be
/// dequantised in order to be compared.
pub(super) fn passing(scores: &TensorInfo, threshold: Option<f32>) -> RangeInclusive<i64> {
    let real = |rank: i64| match (scores.dtype(), scores.quant()) {
        (dtype, Some(quant)) => {
            let code = rank + if dtype.is_signed() { 0 } else { 128 };
            (code as f32 - quant.zero_point() as f32) * quant.scale()
        }
        (DType::F16, _) => {
            f16::from_bits(rank.unsigned_abs() as u16).to_f32().copysign(rank as f32)
        }
        _ => f32::from_bits(rank.unsigned_abs() as u32).copysign(rank as f32),
    };
    let (mut low, last) = match scores.dtype() {
        DType::F32 => (-0x7f80_0000, 0x7f80_0000),
        DType::F16 => (-0x7c00, 0x7c00),
        _ => (-128, 127),
    };
    let mut high = last + 1;
    while low < high {
        let middle = low + (high - low) / 2;
        if is_above(real(middle), threshold) { high = middle } else { low = middle + 1 }
    }
    low..=last
}

/// A NaN never is.
pub(super) fn is_above(score: f32, threshold: Option<f32>) -> bool {
    threshold.map_or(!score.is_nan(), |threshold| score > threshold)
}

/// For the references: two corners, from a centre and a size.
pub(super) fn corners([x, y, width, height]: [f32; 4]) -> [f32; 4] {
    [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0]
}

/// For the references: two opposite corners, with the low ends first. A NaN stays.
pub(super) fn ordered([x1, y1, x2, y2]: [f32; 4]) -> [f32; 4] {
    let ([left, right], [top, bottom]) =
        (if x2 < x1 { [x2, x1] } else { [x1, x2] }, if y2 < y1 { [y2, y1] } else { [y1, y2] });
    [left, top, right, bottom]
}

/// For the references: the intersection over the union. It is 0 or a NaN if they overlap nothing.
pub(super) fn iou(a: [f32; 4], b: [f32; 4]) -> f32 {
    shared(a, b) / (area(a) + area(b) - shared(a, b))
}

/// The same, over the smaller area.
pub(super) fn over_smaller(a: [f32; 4], b: [f32; 4]) -> f32 {
    shared(a, b) / if area(a) < area(b) || area(a).is_nan() { area(a) } else { area(b) }
}

fn area([x1, y1, x2, y2]: [f32; 4]) -> f32 {
    (x2 - x1) * (y2 - y1)
}

fn shared(a: [f32; 4], b: [f32; 4]) -> f32 {
    let side = |axis: usize| a[axis + 2].min(b[axis + 2]) - a[axis].max(b[axis]);
    if side(0) > 0.0 && side(1) > 0.0 { side(0) * side(1) } else { 0.0 }
}
