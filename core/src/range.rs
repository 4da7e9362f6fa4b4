use crate::axis::distinct;
use crate::error::{Error, Result};
use crate::info::PerAxis;

/// The positions on one axis from `start` up to `end`, as in ONNX's Slice.
///
/// A negative axis or position counts from the end, and positions are then clamped to the axis.
/// So `i64::MAX` as the end runs to the last position, and `i64::MIN` back to the first.
///
/// With a negative step, a start before the beginning is clamped to the first position, which is
/// then taken. That is ONNX's rule; NumPy gives an empty range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct AxisRange {
    axis: i32,
    start: i64,
    end: i64,
    pub(crate) step: i64,
}

impl AxisRange {
    /// Every position from `start` up to, but without, `end`.
    pub const fn new(axis: i32, start: i64, end: i64) -> Self {
        Self { axis, start, end, step: 1 }
    }

    /// Only every `step`th position. With a negative step, `end` lies before `start`.
    #[must_use]
    pub const fn step_by(self, step: i64) -> Self {
        Self { step, ..self }
    }

    /// The first position, and how many there are.
    pub(crate) fn on(&self, extent: usize) -> (usize, usize) {
        let (extent, back) = (extent as i64, i64::from(self.step < 0));
        let clamp = |at: i64, lowest: i64| {
            (if at < 0 { at + extent } else { at }).max(lowest).min(extent - back)
        };
        let (start, end) = (clamp(self.start, 0), clamp(self.end, -back));
        let distance = ((end - start) * self.step.signum()).max(0) as u64;
        (start.max(0) as usize, distance.div_ceil(self.step.unsigned_abs()) as usize)
    }
}

/// Each range after the position of its axis. Fails if an axis is named twice, or if a step is 0.
pub(crate) fn by_axis(ranges: &[AxisRange], rank: usize) -> Result<PerAxis<(usize, AxisRange)>> {
    let axes = distinct(ranges.iter().map(|range| range.axis), rank)?;
    let ranges: PerAxis<_> = axes.into_iter().zip(ranges.iter().copied()).collect();
    match ranges.iter().find(|(_, range)| range.step == 0) {
        Some(&(axis, _)) => Err(Error::ZeroStep { axis }),
        None => Ok(ranges),
    }
}
