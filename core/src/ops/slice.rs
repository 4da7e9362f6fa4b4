use super::prelude::*;
use crate::plan::{Copy, Origin};
use crate::range::{AxisRange, by_axis};

operator! {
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
    pub struct Slice(1 => 1) { ranges: PerAxis<(usize, AxisRange)> }
}

impl Slice {
    /// Axes that are not named stay whole. Fails if one is named twice, or if a step is 0.
    pub fn new(input: &TensorInfo, ranges: &[AxisRange]) -> Result<Self> {
        Self::of([input], [input], by_axis(ranges, input.rank())?)
    }

    run_on_slices!(<T> T => T);
}

impl Rule for Slice {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        per_axis(inputs.info(0).within(&self.ranges).shape())
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        executor.copy(&Copy::new(run.output(), 0, &run.input(0).within(&self.ranges)))
    }

    fn fusion(&self) -> Fusion {
        Fusion::view(self.inputs[0].shape().iter().enumerate().map(|(axis, &extent)| {
            let Some((_, range)) = self.ranges.iter().find(|(named, _)| *named == axis) else {
                return Origin::new(0, 1, axis);
            };
            let (start, len) = range.on(extent);
            Origin::new(start as i64, if len > 1 { range.step } else { range.step.signum() }, axis)
        }))
    }

    fn element(&self, inputs: &[View], mut position: Position, bytes: &mut [u8]) {
        for &(axis, range) in &self.ranges {
            let start = range.on(inputs[0].info.shape()[axis]).0 as i64;
            position[axis] = (start + position[axis] as i64 * range.step) as usize;
        }
        bytes.copy_from_slice(inputs[0].at(&position));
    }
}
