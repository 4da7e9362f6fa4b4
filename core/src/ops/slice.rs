use super::movement::Movement;
use crate::TensorInfo;
use crate::error::Result;
use crate::info::{PerAxis, per_axis};
use crate::plan::{Copy, Executor, Fusion, Origin};
use crate::range::{AxisRange, by_axis};
use crate::reference::Position;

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
        Self::of(input, Ranges(by_axis(ranges, input.rank())?))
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
        executor.copy(&Copy::new(output, 0, &input.within(&self.0)))
    }

    fn fusion(&self, input: &[usize]) -> Fusion {
        Fusion::view(input.iter().enumerate().map(|(axis, &extent)| {
            let Some((_, range)) = self.0.iter().find(|(named, _)| *named == axis) else {
                return Origin::new(0, 1, axis);
            };
            let (start, len) = range.on(extent);
            Origin::new(start as i64, if len > 1 { range.step } else { range.step.signum() }, axis)
        }))
    }

    fn origin(&self, input: &[usize], mut position: Position) -> Result<Position, [u8; 8]> {
        for &(axis, range) in &self.0 {
            position[axis] =
                (range.on(input[axis]).0 as i64 + position[axis] as i64 * range.step) as usize;
        }
        Ok(position)
    }
}
