//! Writes a tensor with its border, in the order of the destination. The innermost axes that have
//! a border make one period, so a narrow border costs no stores of its own.

use super::period::{Period, SHORT_PERIOD, Source};
use super::repeater::Repeater;
use super::shuffle_table::Picks;
use crate::PadMode;
use crate::cpu::simd::base::arch::Unit;
use crate::cpu::simd::base::order::{blocks_within, lead};
use crate::cpu::simd::base::output::Output;
use crate::cpu::simd::base::vector::WIDTH;
use crate::info::PerAxis;
use crate::plan::{Border, Layout, advance};
use core::ops::Range;

/// Preparing a period costs as much as padding this many bytes in pieces.
const FEWEST_BYTES: usize = if cfg!(test) { 64 } else { 4096 };

/// The most bytes of a small plane, and how many are written together.
const SMALL_PLANE: usize = 512;
const PLANES: usize = if cfg!(test) { 6 } else { 32 };

const INPUT: usize = 0;
const CONSTANT: usize = 1;

/// An axis of a dense output.
#[derive(Clone, Copy)]
struct Level {
    layout: Layout,
    /// The bytes of one position in the output, and the distance between two in the input.
    len: usize,
    stride: isize,
}

impl Level {
    fn extent(&self) -> usize {
        self.layout.before + self.layout.kept + self.layout.after
    }

    fn is_padded(&self) -> bool {
        self.extent() > self.layout.kept
    }

    /// How many positions from `position` do the same as it: all of the inside, or of a constant side.
    fn alike(&self, mode: PadMode, position: usize) -> usize {
        let Layout { before, kept, .. } = self.layout;
        match position.checked_sub(before) {
            Some(inside) if inside < kept => kept - inside,
            _ if mode != PadMode::Zero => 1,
            Some(_) => self.extent() - position,
            None => before - position,
        }
    }

    /// How far into the input a position of the output reads, unless it is constant.
    #[inline(always)]
    fn displacement(&self, mode: PadMode, position: usize) -> Option<isize> {
        let kept = self.layout.kept as isize;
        let inside = position as isize - self.layout.before as isize;
        let read = match mode {
            _ if (0..kept).contains(&inside) => inside,
            PadMode::Zero => return None,
            PadMode::Edge => inside.clamp(0, kept - 1),
            PadMode::Wrap => inside.rem_euclid(kept),
            PadMode::Reflect => {
                let turn = (2 * kept - 2).max(1);
                let phase = inside.rem_euclid(turn);
                phase.min(turn - phase)
            }
        };
        Some(read.wrapping_mul(self.stride))
    }
}

/// `dst` is the output's buffer from byte `origin`. Writes the positions of the outermost axis that
/// lie wholly in it, and returns where they are. Writes nothing if the plan is of another kind.
#[inline(never)]
pub(crate) fn pad(
    unit: Unit,
    plan: &Border,
    src: &[u8],
    dst: &mut [u8],
    origin: usize,
) -> Option<Range<usize>> {
    let (levels, from) = levels(plan)?;
    let innermost_padded = levels.iter().position(Level::is_padded)?;
    let short = levels.iter().filter(|level| level.len <= SHORT_PERIOD).count().saturating_sub(1);
    let (inner, outer) = levels.split_at(short.max(innermost_padded + 1));
    let (along, top) = (outer.first()?, outer.last()?);
    let first = plan.output.offset() * plan.output.dtype().size();
    let positions = blocks_within(origin..origin + dst.len(), first, top.len, top.extent())?;
    let [start, end] = [positions.start, positions.end].map(|it| first + it * top.len - origin);

    let constant = [plan.constant; 64];
    let (constant, period) = (constant.as_flattened(), &mut Period::default());
    // The rows of a small plane do not repay the start of a run, so runs go from plane to plane.
    let planes = outer.get(1).filter(|planes| {
        planes.len <= SMALL_PLANE
            && along.len >= WIDTH
            && !planes.is_padded()
            && planes.extent() >= PLANES
    });
    let repeated = planes.unwrap_or(along);
    let lead = lead(repeated.stride.saturating_mul(repeated.layout.kept as isize), 0);
    let lead = outer.get(1).filter(|next| next.stride < 0).map_or(lead, |next| 2 * next.stride);
    period.sources.extend([
        Source { bytes: src, stride: repeated.stride, lead, fixed: None },
        Source { bytes: constant, stride: 0, lead: 0, fixed: Some(0) },
    ]);
    describe(period, plan, inner, 0)?;
    let contiguous = if planes.is_some() { 0 } else { end - start };
    let mut output = Output::sized(unit, end - start, contiguous, dst);
    let picks = &mut Picks::default();
    let repeater =
        Repeater::new(unit, period, (repeated.len, repeated.layout.kept), picks, &output);
    let (mode, by_planes) = (plan.mode, planes.is_some());
    let mut writer = Writer { unit, mode, by_planes, constant, repeater, output: &mut output };
    writer.write(outer, positions, start, from);
    Some(start..end)
}

/// The axes of a dense output, innermost first, and where the input starts. Neighbours with no
/// border are merged if the input allows it.
fn levels(plan: &Border) -> Option<(PerAxis<Level>, usize)> {
    let Border { input, output, layouts, .. } = plan;
    let size = output.dtype().size();
    if input.is_empty()
        || layouts.iter().any(|it| it.kept == 0)
        || output.len() * size < FEWEST_BYTES
    {
        return None;
    }
    let mut order: PerAxis<_> = (0..output.rank()).collect();
    order.sort_unstable_by_key(|&axis| output.strides()[axis]);
    let (mut levels, mut len, mut from) = (PerAxis::<Level>::new(), size, input.offset() * size);
    for axis in order {
        let (layout, stride) = (layouts[axis], input.strides()[axis].wrapping_mul(size as isize));
        from = advance(from, layout.first, stride);
        // A stride that is never taken may be anything.
        let level =
            Level { layout, len, stride: if layout.kept > 1 { stride } else { len as isize } };
        match levels.last_mut() {
            _ if level.extent() == 1 => {}
            _ if output.strides()[axis] != (len / size) as isize => return None,
            Some(inner)
                if !inner.is_padded()
                    && !level.is_padded()
                    && inner.stride.checked_mul(inner.extent() as isize) == Some(level.stride) =>
            {
                inner.layout.kept *= layout.kept
            }
            _ => levels.extend([level]),
        }
        len *= level.extent();
    }
    Some((levels, from))
}

/// Adds the bytes of `levels`, which start at `offset` in the input.
fn describe(period: &mut Period, plan: &Border, levels: &[Level], offset: isize) -> Option<()> {
    let Some((level, inner)) = levels.split_last() else {
        return period.push(INPUT, offset, plan.output.dtype().size());
    };
    let is_plain = |level: &Level| level.stride == level.len as isize;
    let is_contiguous = is_plain(level) && inner.iter().all(|it| is_plain(it) && !it.is_padded());
    let mut position = 0;
    while position < level.extent() {
        let mut count = level.alike(plan.mode, position);
        match level.displacement(plan.mode, position) {
            None => {
                let (len, most) = (count * level.len, period.sources[CONSTANT].bytes.len());
                (0..len)
                    .step_by(most)
                    .try_for_each(|at| period.push(CONSTANT, 0, most.min(len - at)))?;
            }
            Some(by) if is_contiguous => period.push(INPUT, offset + by, count * level.len)?,
            Some(by) => {
                describe(period, plan, inner, offset + by)?;
                count = 1;
            }
        }
        position += count;
    }
    Some(())
}

struct Writer<'a, 'b, 'c> {
    unit: Unit,
    mode: PadMode,
    by_planes: bool,
    constant: &'a [u8],
    repeater: Repeater<'a, 'b>,
    output: &'b mut Output<'c>,
}

impl Writer<'_, '_, '_> {
    /// Writes some positions of the last of `levels` at `to`. The first of them repeats the period.
    fn write(&mut self, levels: &[Level], positions: Range<usize>, mut to: usize, from: usize) {
        let Some((level, inner)) = levels.split_last() else { return };
        if let ([rows], true) = (inner, self.by_planes) {
            return self.planes([rows, level], positions, to, from);
        }
        vectorized!(self.unit, {
            let mut position = positions.start;
            while position < positions.end {
                let mut count = level.alike(self.mode, position).min(positions.end - position);
                let start =
                    level.displacement(self.mode, position).map(|by| from.wrapping_add_signed(by));
                match (start, inner.last()) {
                    (Some(start), None) => self.repeater.run(self.output, to, count, &[start, 0]),
                    (Some(start), Some(next)) => {
                        self.write(inner, 0..next.extent(), to, start);
                        count = 1;
                    }
                    (None, _) => {
                        let (len, most) = (count * level.len, self.constant.len());
                        for at in (0..len).step_by(most) {
                            self.output.copy(to + at, &self.constant[..most.min(len - at)], 0);
                        }
                    }
                }
                (position, to) = (position + count, to + count * level.len);
            }
        })
    }

    /// Writes each row of a few planes before the next row.
    fn planes(
        &mut self,
        [rows, planes]: [&Level; 2],
        positions: Range<usize>,
        to: usize,
        from: usize,
    ) {
        vectorized!(self.unit, {
            for first in positions.clone().step_by(PLANES) {
                let (count, from) =
                    (PLANES.min(positions.end - first), advance(from, first, planes.stride));
                let to = to + (first - positions.start) * planes.len;
                for row in 0..rows.extent() {
                    let to = to + row * rows.len;
                    match rows.displacement(self.mode, row) {
                        Some(by) => self.repeater.run(
                            self.output,
                            to,
                            count,
                            &[from.wrapping_add_signed(by), 0],
                        ),
                        None => {
                            for plane in 0..count {
                                self.output.copy(
                                    to + plane * planes.len,
                                    &self.constant[..rows.len],
                                    0,
                                );
                            }
                        }
                    }
                }
            }
        })
    }
}
