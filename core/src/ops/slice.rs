use super::movement::Movement;
use crate::TensorInfo;
use crate::axis::distinct;
use crate::error::{Error, Result};
use crate::info::{PerAxis, per_axis};
use crate::plan::{Copy, Executor};
use crate::reference::Position;

/// The positions on one axis from `start` up to `end`, as in ONNX's Slice.
///
/// A negative axis or position counts from the end, and positions are then clamped to the axis.
/// So `i64::MAX` as the end runs to the last position, and `i64::MIN` back to the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct AxisRange {
    axis: i32,
    start: i64,
    end: i64,
    step: i64,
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
    fn on(&self, extent: usize) -> (usize, usize) {
        let (extent, back) = (extent as i64, i64::from(self.step < 0));
        let clamp = |at: i64, lowest: i64| {
            (if at < 0 { at + extent } else { at }).max(lowest).min(extent - back)
        };
        let (start, end) = (clamp(self.start, 0), clamp(self.end, -back));
        let distance = ((end - start) * self.step.signum()).max(0) as u64;
        (start.max(0) as usize, distance.div_ceil(self.step.unsigned_abs()) as usize)
    }
}

movement! {
    /// Copies a range of positions on some axes: a crop, every other row, or one channel.
    ///
    /// ```
    /// # use clops_core::{AxisRange, DType, Slice, TensorInfo};
    /// let row = TensorInfo::new(DType::U8, &[5])?;
    /// let backwards = Slice::new(&row, &[AxisRange::new(0, -1, i64::MIN).step_by(-2)])?;
    /// let mut picked = [0u8; 3];
    /// backwards.run(&[1, 2, 3, 4, 5], &mut picked)?;
    /// assert_eq!(picked, [5, 3, 1]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    Slice(Ranges)
}

impl Slice {
    /// Axes that are not named stay whole. Fails if one is named twice, or if a step is 0.
    pub fn new(input: &TensorInfo, ranges: &[AxisRange]) -> Result<Self> {
        let axes = distinct(ranges.iter().map(|range| range.axis), input.rank())?;
        let ranges: PerAxis<_> = axes.into_iter().zip(ranges.iter().copied()).collect();
        match ranges.iter().find(|(_, range)| range.step == 0) {
            Some(&(axis, _)) => Err(Error::ZeroStep { axis }),
            None => Self::of(input, Ranges(ranges)),
        }
    }
}

#[derive(Clone, Debug)]
struct Ranges(PerAxis<(usize, AxisRange)>);

impl Movement for Ranges {
    fn shape(&self, input: &[usize]) -> Result<PerAxis<usize>> {
        let mut shape = per_axis(input)?;
        self.0.iter().for_each(|&(axis, range)| shape[axis] = range.on(input[axis]).1);
        Ok(shape)
    }

    fn plan<E: Executor>(
        &self,
        input: &TensorInfo,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let mut view = input.clone();
        for &(axis, range) in &self.0 {
            let (start, len) = range.on(input.shape()[axis]);
            view.select(axis, start, len, range.step as isize);
        }
        executor.copy(&Copy::new(output, 0, &view))
    }

    fn origin(&self, input: &[usize], mut position: Position) -> Result<Position, [u8; 8]> {
        for &(axis, range) in &self.0 {
            position[axis] =
                (range.on(input[axis]).0 as i64 + position[axis] as i64 * range.step) as usize;
        }
        Ok(position)
    }
}
