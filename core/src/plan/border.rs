//! A copy of the first input with a border around it.

use super::{Copier, Fill, Loops, advance};
use crate::error::Result;
use crate::info::{MAX_RANK, PerAxis};
use crate::{PadMode, TensorInfo};

#[derive(Clone, Debug)]
pub struct Border<'a> {
    pub input: &'a TensorInfo,
    pub output: &'a TensorInfo,
    /// One for each axis.
    pub layouts: PerAxis<Layout>,
    pub mode: PadMode,
    /// The element of a constant border, repeated.
    pub constant: [u8; 8],
}

/// One axis: `kept` positions of the input from `first`, with `before` and `after` more.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub first: usize,
    pub before: usize,
    pub kept: usize,
    pub after: usize,
}

/// An axis of a dense output.
#[derive(Clone, Copy)]
pub struct BorderLevel {
    pub layout: Layout,
    /// The bytes of one position in the output, and the distance between two in the input.
    pub len: usize,
    pub stride: isize,
}

impl BorderLevel {
    pub fn extent(&self) -> usize {
        self.layout.before + self.layout.kept + self.layout.after
    }

    pub fn is_padded(&self) -> bool {
        self.extent() > self.layout.kept
    }
}

/// `len` positions of the output from `to`, read `step` apart from `from`; `times` times, `period` apart.
#[derive(Clone, Copy)]
struct Stretch {
    to: usize,
    len: usize,
    from: usize,
    step: isize,
    times: usize,
    period: usize,
}

impl Stretch {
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

impl Border<'_> {
    /// The axes of a dense output, innermost first, and where the input starts. Neighbours with no
    /// border are merged if the input allows it.
    pub fn levels(&self) -> Option<(PerAxis<BorderLevel>, usize)> {
        let Self { input, output, layouts, .. } = self;
        let size = output.dtype().size();
        if input.is_empty() || layouts.iter().any(|it| it.kept == 0) {
            return None;
        }
        let mut order: PerAxis<_> = (0..output.rank()).collect();
        order.sort_unstable_by_key(|&axis| output.strides()[axis]);
        let (mut levels, mut len, mut from) =
            (PerAxis::<BorderLevel>::new(), size, input.offset() * size);
        for axis in order {
            let (layout, stride) =
                (layouts[axis], input.strides()[axis].wrapping_mul(size as isize));
            from = advance(from, layout.first, stride);
            // A stride that is never taken may be anything.
            let level = BorderLevel {
                layout,
                len,
                stride: if layout.kept > 1 { stride } else { len as isize },
            };
            match levels.last_mut() {
                _ if level.extent() == 1 => {}
                _ if output.strides()[axis] != (len / size) as isize => return None,
                Some(inner)
                    if !inner.is_padded()
                        && !level.is_padded()
                        && inner.stride.checked_mul(inner.extent() as isize)
                            == Some(level.stride) =>
                {
                    inner.layout.kept *= layout.kept
                }
                _ => levels.extend([level]),
            }
            len *= level.extent();
        }
        Some((levels, from))
    }

    /// Writes the inside and each side of the border by a plan of its own.
    pub fn in_pieces(&self, executor: &mut (impl Copier + ?Sized)) -> Result {
        if self.mode == PadMode::Zero {
            // Each axis's borders lie inside those of the axes before it.
            let mut inside = self.output.clone();
            for (axis, &Layout { before, kept, after, .. }) in self.layouts.iter().enumerate() {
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
        self.copy_runs(0, &Loops::new(self.output, self.input), executor)
    }

    fn runs(&self, Layout { before, kept, after, .. }: Layout) -> heapless::Vec<Stretch, 6> {
        let (inside, extent) = (Stretch::once(before, kept, 0, 1), before + kept + after);
        match self.mode {
            _ if self.mode == PadMode::Zero || extent == kept => [inside].into(),
            PadMode::Wrap => inside.periodic(kept, extent).into(),
            PadMode::Reflect if kept > 1 => {
                let back = Stretch::once(before + kept, kept - 2, kept - 2, -1);
                [inside, back]
                    .into_iter()
                    .flat_map(|run| run.periodic(2 * kept - 2, extent))
                    .collect()
            }
            _ => [
                Stretch::once(0, before, 0, 0),
                inside,
                Stretch::once(before + kept, after, kept - 1, 0),
            ]
            .into(),
        }
    }

    /// One copy for each choice of a run on every axis from `axis`.
    fn copy_runs(
        &self,
        axis: usize,
        loops: &Loops,
        executor: &mut (impl Copier + ?Sized),
    ) -> Result {
        let Some(&layout) = self.layouts.get(axis) else { return loops.clone().copy(executor) };
        for run in self.runs(layout).into_iter().filter(|run| run.len > 0 && run.times > 0) {
            let mut loops = loops.clone();
            loops.shift((axis, run.to as isize), (axis, (layout.first + run.from) as isize));
            loops.repeat(run.len, (axis, 1), (axis, run.step));
            loops.repeat(run.times, (axis, run.period as isize), (axis, 0));
            self.copy_runs(axis + 1, &loops, executor)?;
        }
        Ok(())
    }
}
