//! Writes a tensor with its border, in the order of the destination. The innermost axes that have
//! a border make one period, so a narrow border costs no stores of its own.

use super::period::{Period, SHORT_PERIOD, Source};
use super::repeater::Repeater;
use super::shuffle_table::Picks;
use crate::PadMode;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::order::{blocks_within, lead};
use crate::cpu::simd::base::output::Output;
use crate::cpu::simd::base::vector::{WIDTH, copy_short};
use crate::plan::{Border, BorderLevel as Level, Layout};
use core::ops::Range;

/// Preparing a period costs as much as padding this many bytes in pieces.
const FEWEST_BYTES: usize = if cfg!(test) { 64 } else { 4096 };

/// A plane of up to so many short rows does not repay the start of a run, so its rows are listed.
const FEW_ROWS: usize = if cfg!(test) { 12 } else { u64::BITS as usize };

const INPUT: usize = 0;
const CONSTANT: usize = 1;

impl Level {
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
    isa: Isa,
    plan: &Border,
    src: &[u8],
    dst: &mut [u8],
    origin: usize,
) -> Option<Range<usize>> {
    if plan.output.len() * plan.output.dtype().size() < FEWEST_BYTES {
        return None;
    }
    let (levels, from) = plan.levels()?;
    let innermost_padded = levels.iter().position(Level::is_padded)?;
    let short = levels.iter().filter(|level| level.len <= SHORT_PERIOD).count().saturating_sub(1);
    let (inner, outer) = levels.split_at(short.max(innermost_padded + 1));
    let (along, top) = (outer.first()?, outer.last()?);
    let first = plan.output.offset() * plan.output.dtype().size();
    let positions = blocks_within(origin..origin + dst.len(), first, top.len, top.extent())?;
    let [start, end] = [positions.start, positions.end].map(|it| first + it * top.len - origin);

    let constant = [plan.constant; 64];
    let (constant, period) = (constant.as_flattened(), &mut Period::default());
    let planes = outer
        .get(1)
        .filter(|_| along.extent() <= FEW_ROWS && (WIDTH..=SHORT_PERIOD).contains(&along.len));
    let span = along.stride.saturating_mul(along.layout.kept as isize);
    let lead = match outer.get(1) {
        Some(next) if next.stride < 0 => 2 * next.stride,
        _ => lead(span, planes.map_or(0, |planes| planes.stride)),
    };
    period.sources.extend([
        Source { bytes: src, stride: along.stride, lead, fixed: None },
        Source { bytes: constant, stride: 0, lead: 0, fixed: Some(0) },
    ]);
    describe(period, plan, inner, 0)?;
    let mut output = Output::sized(isa, end - start, end - start, dst);
    let picks = &mut Picks::default();
    let run = if planes.is_some() { 1 } else { along.layout.kept };
    let repeater = Repeater::new(isa, period, (along.len, run), picks, &output);
    let (mode, listed) = (plan.mode, planes.map_or(0, |_| along.extent()));
    let rows: &heapless::Vec<_, FEW_ROWS> =
        &(0..listed).map(|row| along.displacement(mode, row)).collect();
    let mut writer = Padder { isa, mode, rows, constant, repeater, output: &mut output };
    writer.write(outer, positions, start, from);
    Some(start..end)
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

struct Padder<'a, 'b, 'c> {
    isa: Isa,
    mode: PadMode,
    /// The displacement of each row of a plane, if they are listed.
    rows: &'b [Option<isize>],
    constant: &'a [u8],
    repeater: Repeater<'a, 'b>,
    output: &'b mut Output<'c>,
}

impl Padder<'_, '_, '_> {
    /// Writes some positions of the last of `levels` at `to`. The first of them repeats the period.
    fn write(&mut self, levels: &[Level], positions: Range<usize>, mut to: usize, from: usize) {
        let Some((level, inner)) = levels.split_last() else { return };
        vectorized!(self.isa, {
            let mut position = positions.start;
            while position < positions.end {
                let mut count = level.alike(self.mode, position).min(positions.end - position);
                let start =
                    level.displacement(self.mode, position).map(|by| from.wrapping_add_signed(by));
                match (start, inner.last()) {
                    (Some(start), None) => self.repeater.run(self.output, to, count, &[start, 0]),
                    (Some(start), Some(row)) if inner.len() == 1 && !self.rows.is_empty() => {
                        self.planes(row.len, (count, level.stride), to, start)
                    }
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

    /// Writes `count` planes that lie `stride` apart in the input. Their rows have `len` bytes.
    #[inline(always)]
    fn planes(
        &mut self,
        len: usize,
        (count, stride): (usize, isize),
        mut to: usize,
        mut from: usize,
    ) {
        let (mut starts, mut row, mut left) = ([0; FEW_ROWS], 0, count * self.rows.len());
        while left > 0 {
            let starts = &mut starts[..left.min(self.repeater.per_piece).min(FEW_ROWS)];
            // A constant row is written as the plane's first, and then filled.
            let mut constants = 0u64;
            for (number, start) in starts.iter_mut().enumerate() {
                *start = from.wrapping_add_signed(self.rows[row].unwrap_or(0));
                constants |= u64::from(self.rows[row].is_none()) << number;
                row += 1;
                if row == self.rows.len() {
                    (row, from) = (0, from.wrapping_add_signed(stride));
                }
            }
            let room = self.output.room(to, starts.len() * len);
            self.repeater.write_listed(room, starts);
            while constants != 0 {
                copy_short(
                    &mut room[constants.trailing_zeros() as usize * len..][..len],
                    self.constant,
                );
                constants &= constants - 1;
            }
            (left, to) = (left - starts.len(), to + starts.len() * len);
        }
    }
}
