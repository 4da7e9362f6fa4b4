use super::fill::pattern;
use super::prelude::*;
use crate::PadMode;
use crate::plan::{Border, Layout, Origin};

operator! {
    /// Adds positions before and after the tensor on each axis. A negative count crops, first.
    ///
    /// ```
    /// # use clops_core::{DType, Pad, TensorInfo};
    /// let row = TensorInfo::new(DType::U8, &[2])?;
    /// let mut letterboxed = [0u8; 5];
    /// Pad::constant(&row, &[[1, 2]], 114u8)?.run(&[7, 8], &mut letterboxed)?;
    /// assert_eq!(letterboxed, [114, 7, 8, 114, 114]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct Pad(1 => 1) { pads: PerAxis<[isize; 2]>, mode: PadMode, constant: [u8; 8] }
}

impl Pad {
    /// `pads` has `[before, after]` for each axis. They may be longer than the axis.
    pub fn new(input: &TensorInfo, pads: &[[isize; 2]], mode: PadMode) -> Result<Self> {
        check::one_per_axis(pads.len(), input.rank())?;
        Self::of([input], [input], per_axis(pads)?, mode, [input.zero_byte(); 8])
    }

    /// Pads with `value`, which has the input's type.
    pub fn constant<T: Element>(input: &TensorInfo, pads: &[[isize; 2]], value: T) -> Result<Self> {
        Ok(Self { constant: pattern(input, value)?, ..Self::new(input, pads, PadMode::Zero)? })
    }

    run_on_slices!(<T> T => T);

    fn layout(&self, axis: usize, extent: usize) -> Layout {
        let [first, dropped] = self.pads[axis].map(|pad| pad.min(0).unsigned_abs());
        // A crop that is longer than the axis goes on into the padding on its other side.
        let beyond = first.saturating_add(dropped).saturating_sub(extent);
        let [before, after] =
            self.pads[axis].map(|pad| (pad.max(0) as usize).saturating_sub(beyond));
        Layout { first, before, kept: extent.saturating_sub(first).saturating_sub(dropped), after }
    }
}

impl Rule for Pad {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let padded = |(axis, &extent): (usize, &usize)| {
            let Layout { before, kept, after, .. } = self.layout(axis, extent);
            let change: i128 = self.pads[axis].iter().map(|&pad| pad as i128).sum();
            if -change > extent as i128 {
                return Err(Error::Range { axis, start: 0, len: -change as usize, extent });
            }
            if kept == 0 && before + after > 0 && self.mode != PadMode::Zero {
                return Err(Error::NothingToRepeat { axis });
            }
            (before + after).checked_add(kept).ok_or(Error::SizeOverflow)
        };
        inputs.info(0).shape().iter().enumerate().map(padded).collect()
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (input, output) = (run.input(0), run.output());
        let layouts =
            input.shape().iter().enumerate().map(|(axis, &extent)| self.layout(axis, extent));
        let (layouts, mode, constant) = (layouts.collect(), self.mode, self.constant);
        executor.pad(&Border { input, output, layouts, mode, constant })
    }

    fn fusion(&self) -> Fusion {
        if self.mode != PadMode::Zero {
            return Fusion::Alone;
        }
        let axes = self.inputs[0].shape().iter().enumerate().map(|(axis, &extent)| {
            let Layout { first, before, kept, after } = self.layout(axis, extent);
            let inside = (before + after > 0).then(|| first..first + kept);
            Origin { start: first as i64 - before as i64, step: 1, axis, inside }
        });
        Fusion::View { axes: axes.collect(), border: self.constant }
    }

    fn element(&self, inputs: &[View], mut position: Position, bytes: &mut [u8]) {
        for (axis, (index, &extent)) in position.iter_mut().zip(inputs[0].info.shape()).enumerate()
        {
            let Layout { first, before, kept, .. } = self.layout(axis, extent);
            let (at, kept) = (*index as i64 - before as i64, kept as i64);
            let inside = match self.mode {
                PadMode::Zero if !(0..kept).contains(&at) => {
                    return bytes.copy_from_slice(&self.constant[..bytes.len()]);
                }
                PadMode::Zero | PadMode::Edge => at.clamp(0, kept - 1),
                PadMode::Wrap => at.rem_euclid(kept),
                PadMode::Reflect => {
                    kept - 1 - (kept - 1 - at.rem_euclid((2 * kept - 2).max(1))).abs()
                }
            };
            *index = first + inside as usize;
        }
        bytes.copy_from_slice(inputs[0].at(&position));
    }
}
