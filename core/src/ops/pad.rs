use super::fill::pattern;
use super::movement::Movement;
use crate::error::{Error, Result};
use crate::info::{MAX_RANK, PerAxis, per_axis};
use crate::plan::{Executor, Fill, Fusion, Loops, Origin};
use crate::reference::Position;
use crate::{Element, TensorInfo, check};

/// What [`Pad`] puts around a tensor. The examples pad `1 2 3` by two on each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum PadMode {
    /// `0 0 1 2 3 0 0`, or the zero point of a quantised type. [`Pad::constant`] takes any value.
    #[default]
    Zero,
    /// `1 1 1 2 3 3 3`
    Edge,
    /// `3 2 1 2 3 2 1`
    Reflect,
    /// `2 3 1 2 3 1 2`
    Wrap,
}

movement! {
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
    Pad(Padding)
}

impl Pad {
    /// `pads` has `[before, after]` for each axis. They may be longer than the axis.
    pub fn new(input: &TensorInfo, pads: &[[isize; 2]], mode: PadMode) -> Result<Self> {
        check::one_per_axis(pads.len(), input.rank())?;
        Self::of(input, Padding { pads: per_axis(pads)?, mode, constant: [input.zero_byte(); 8] })
    }

    /// Pads with `value`, which has the input's type.
    pub fn constant<T: Element>(input: &TensorInfo, pads: &[[isize; 2]], value: T) -> Result<Self> {
        let mut pad = Self::new(input, pads, PadMode::Zero)?;
        pad.rule.constant = pattern(input, value)?;
        Ok(pad)
    }
}

#[derive(Clone, Debug)]
struct Padding {
    pads: PerAxis<[isize; 2]>,
    mode: PadMode,
    constant: [u8; 8],
}

/// One axis: `kept` positions of the input from `first`, with `before` and `after` more.
#[derive(Clone, Copy)]
struct Layout {
    first: usize,
    before: usize,
    kept: usize,
    after: usize,
}

/// `len` positions of the output from `to`, read `step` apart from `from`; `times` times, `period` apart.
#[derive(Clone, Copy)]
struct Run {
    to: usize,
    len: usize,
    from: usize,
    step: isize,
    times: usize,
    period: usize,
}

impl Run {
    fn once(to: usize, len: usize, from: usize, step: isize) -> Self {
        Self { to, len, from, step, times: 1, period: 0 }
    }

    /// This run, repeated in both directions and cut to `extent`: a head, whole ones, and a tail.
    fn periodic(self, period: usize, extent: usize) -> [Self; 3] {
        let to = self.to % period;
        let cut = (period - to).min(self.len);
        let head = Self {
            to: 0,
            len: self.len - cut,
            from: self.from.wrapping_add_signed(cut as isize * self.step),
            ..self
        };
        let times = extent.checked_sub(to + self.len).map_or(0, |room| room / period + 1);
        let last = to + times * period;
        [
            head,
            Self { to, times, period, ..self },
            Self { to: last, len: extent.saturating_sub(last), ..self },
        ]
    }
}

impl Padding {
    fn layout(&self, axis: usize, extent: usize) -> Layout {
        let [first, dropped] = self.pads[axis].map(|pad| pad.min(0).unsigned_abs());
        // A crop that is longer than the axis goes on into the padding on its other side.
        let beyond = first.saturating_add(dropped).saturating_sub(extent);
        let [before, after] =
            self.pads[axis].map(|pad| (pad.max(0) as usize).saturating_sub(beyond));
        Layout { first, before, kept: extent.saturating_sub(first).saturating_sub(dropped), after }
    }

    fn runs(&self, Layout { before, kept, after, .. }: Layout) -> heapless::Vec<Run, 6> {
        let (inside, extent) = (Run::once(before, kept, 0, 1), before + kept + after);
        match self.mode {
            _ if self.mode == PadMode::Zero || extent == kept => [inside].into_iter().collect(),
            PadMode::Wrap => inside.periodic(kept, extent).into_iter().collect(),
            PadMode::Reflect if kept > 1 => {
                let back = Run::once(before + kept, kept - 2, kept - 2, -1);
                [inside, back]
                    .into_iter()
                    .flat_map(|run| run.periodic(2 * kept - 2, extent))
                    .collect()
            }
            _ => [Run::once(0, before, 0, 0), inside, Run::once(before + kept, after, kept - 1, 0)]
                .into_iter()
                .collect(),
        }
    }

    /// One copy for each choice of a run on every axis from `axis`.
    fn copy_runs<E: Executor>(
        &self,
        axis: usize,
        input: &[usize],
        loops: &Loops,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let Some(&extent) = input.get(axis) else { return loops.clone().copy(executor) };
        let layout = self.layout(axis, extent);
        for run in self.runs(layout).into_iter().filter(|run| run.len > 0 && run.times > 0) {
            let mut loops = loops.clone();
            loops.shift((axis, run.to as isize), (axis, (layout.first + run.from) as isize));
            loops.repeat(run.len, (axis, 1), (axis, run.step));
            loops.repeat(run.times, (axis, run.period as isize), (axis, 0));
            self.copy_runs(axis + 1, input, &loops, executor)?;
        }
        Ok(())
    }
}

impl Movement for Padding {
    fn shape(&self, input: &[usize]) -> Result<PerAxis<usize>> {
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
        input.iter().enumerate().map(padded).collect()
    }

    fn plan<E: Executor>(
        &self,
        input: &TensorInfo,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        if self.mode == PadMode::Zero {
            // Each axis's borders lie inside those of the axes before it.
            let mut inside = output.clone();
            for (axis, &extent) in input.shape().iter().enumerate() {
                let Layout { before, kept, after, .. } = self.layout(axis, extent);
                let mut fill =
                    |border: TensorInfo| executor.fill(&Fill::new(&border, self.constant));
                // Equal borders are one plan, which saves a launch.
                if before == after && inside.rank() < MAX_RANK {
                    fill(inside.narrow(axis, 0, before)?.twice(axis, before + kept))?;
                } else {
                    fill(inside.narrow(axis, 0, before)?)?;
                    fill(inside.narrow(axis, before + kept, after)?)?;
                }
                inside.select(axis, before, kept, 1);
            }
        }
        self.copy_runs(0, input.shape(), &Loops::new(output, input), executor)
    }

    fn fusion(&self, input: &[usize]) -> Fusion {
        if self.mode != PadMode::Zero {
            return Fusion::Alone;
        }
        let axes = input.iter().enumerate().map(|(axis, &extent)| {
            let Layout { first, before, kept, after } = self.layout(axis, extent);
            let inside = (before + after > 0).then(|| first..first + kept);
            Origin { start: first as i64 - before as i64, step: 1, axis, inside }
        });
        Fusion::View { axes: axes.collect(), border: self.constant }
    }

    fn origin(&self, input: &[usize], mut position: Position) -> Result<Position, [u8; 8]> {
        for (axis, (index, &extent)) in position.iter_mut().zip(input).enumerate() {
            let Layout { first, before, kept, .. } = self.layout(axis, extent);
            let (at, kept) = (*index as i64 - before as i64, kept as i64);
            let inside = match self.mode {
                PadMode::Zero if !(0..kept).contains(&at) => return Err(self.constant),
                PadMode::Zero | PadMode::Edge => at.clamp(0, kept - 1),
                PadMode::Wrap => at.rem_euclid(kept),
                PadMode::Reflect => {
                    kept - 1 - (kept - 1 - at.rem_euclid((2 * kept - 2).max(1))).abs()
                }
            };
            *index = first + inside as usize;
        }
        Ok(position)
    }
}
