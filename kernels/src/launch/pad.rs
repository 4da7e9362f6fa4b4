//! Writes a tensor and its border in one launch. See cl/pad.cl.

use super::lines::alignment;
use super::moves::{Levels, count, spread};
use super::{Buffer, Launcher, Result};
use crate::params::{Divisor, Frame, Side};
use crate::program::COPY;
use clops_core::PadMode;
use clops_core::plan::{Axis, Border, BorderLevel, Layout};

const LONG_ROW: usize = 4096;
const MANY_BYTES: usize = 8 << 20;

fn side(level: &BorderLevel, mode: PadMode, extent: usize) -> Side {
    let Layout { before, kept, .. } = level.layout;
    let period = if mode == PadMode::Reflect { (2 * kept - 2).max(1) } else { kept };
    Side {
        extent: Divisor::new(extent),
        dst: level.len as u32,
        src: level.stride as u32,
        before: before as u32,
        kept: kept as u32,
        period: Divisor::new(period),
        phase: ((period - before % period) % period) as u32,
    }
}

/// Counts the innermost level in the widest units that it can be moved in.
fn widen(levels: &mut [BorderLevel], mode: PadMode, starts: [usize; 2]) {
    let [row, outer @ ..] = levels else { return };
    let keeps_order = !row.is_padded() || matches!(mode, PadMode::Zero | PadMode::Wrap);
    if keeps_order && row.stride == row.len as isize {
        let Layout { before, kept, after, .. } = &mut row.layout;
        let lengths = [*before, *kept, *after].map(|length| length * row.len);
        let strides = outer.iter().map(|level| level.stride as usize);
        let width = alignment(strides.chain(starts).chain(lengths));
        [*before, *kept, *after] = lengths.map(|length| length / width);
        (row.len, row.stride) = (width, width as isize);
    }
}

impl Launcher<'_> {
    pub(super) fn pad_border(&mut self, plan: &Border) -> Result {
        let found = plan.levels().filter(|(levels, _)| levels.iter().any(BorderLevel::is_padded));
        let Some((mut sides, src)) = found else { return plan.in_pieces(self) };
        let dst = plan.output.offset() * plan.output.dtype().size();
        widen(&mut sides, plan.mode, [dst, src]);
        let (width, bytes) = (sides[0].len, plan.output.len() * plan.output.dtype().size());
        // Whole blocks of long rows repay the launches for their borders.
        if width <= 2 && sides[0].layout.kept * width >= LONG_ROW && bytes >= MANY_BYTES {
            return plan.in_pieces(self);
        }
        let mut levels: Levels = sides
            .iter()
            .map(|side| Axis {
                extent: side.extent(),
                dst: side.len as isize,
                src: [side.stride; 4],
            })
            .collect();
        let times = self.limits.moves_each(count(&levels), (16 / width).max(8));
        let moves = spread(&mut levels, times, |_| true);
        let mut frame = Frame {
            items: count(&levels) as u32,
            rank: levels.len() as u32,
            mode: plan.mode as u32,
            width: width as u32,
            dst: dst as u32,
            src: src as u32,
            pattern: bytemuck::cast(plan.constant),
            moved: match sides.get(moves.level as usize) {
                Some(moved) => side(moved, plan.mode, 1),
                None => Side { kept: 1, ..Side::default() },
            },
            ..Frame::default()
        };
        for ((twin, own), level) in frame.sides.iter_mut().zip(&sides).zip(&levels) {
            *twin = side(own, plan.mode, level.extent);
        }
        let call = COPY.call("pad", &[Buffer::Output(0), Buffer::Input(0)], &[&frame, &moves]);
        self.launch(&call, frame.items as usize, 2 + moves.times as usize)
    }
}
