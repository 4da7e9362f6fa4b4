//! Resizes a tensor, and marks masks, in one launch each.

use super::picture::count;
use super::product::{TERMS_PER_STEP, innermost_first, numbers};
use super::{Buffer, Error, Launcher, Result};
use crate::params::{self, Divisor, Spacing};
use crate::program::{MASKS, RESIZE};
use clops_core::DType;
use clops_core::plan::{self, Ending, Masking, Resizing};

/// `WINDOW` in cl/masks.cl, and the longest side of a tile there.
const WINDOW: u64 = 16;
const TILE: u64 = 32;

fn stretch(it: plan::Stretch) -> Spacing {
    let [start, step] = [it.start, it.step].map(|it| [it as u32, (it >> 32) as u32]);
    Spacing { start, step, last: it.last as u32 }
}

impl Launcher<'_> {
    pub(super) fn resize_tensor(&mut self, plan: &Resizing) -> Result {
        let (mut extents, [across, down]) = (plan.extents, plan.stretches.map(stretch));
        let (ending, channels, bound) = match plan.ending {
            Ending::Values => (0, 1, 0.0),
            Ending::ArgMax => (1, core::mem::replace(&mut extents[1], 1), 0.0),
            Ending::Compared { bound, is_below } => (2 + u32::from(is_below), 1, bound),
        };
        let (items, (extents, strides)) =
            (extents.iter().product(), innermost_first(extents, &plan.output));
        let resizing = params::Resizing {
            items: items as u32,
            ending,
            channels: channels as u32,
            bound: bound.to_bits(),
            size: plan.dtype.size() as u32,
            offset: plan.output.offset as u32,
            strides,
            extents,
            across,
            down,
        };
        let call = RESIZE.call(
            "resize",
            &[Buffer::Output(0), Buffer::Input(0)],
            &[&numbers(&plan.input), &resizing],
        );
        self.launch(&call, items, 1 + 4 * channels / TERMS_PER_STEP)
    }

    pub(super) fn mark_masks(&mut self, plan: &Masking) -> Result {
        // The first pixel's two logits, and one more for each whole step or part of one, fit the window.
        let tile = plan.stretches.map(|it| {
            (1 + ((WINDOW - 2) << 32) / it.step.unsigned_abs().max(1)).min(TILE) as usize
        });
        let (tiles, is_separate) =
            ([0, 1].map(|it| plan.seen[it].len().div_ceil(tile[it])), plan.dtype == DType::Bool);
        let (maps, each) =
            if is_separate { (plan.objects, 1) } else { (plan.objects.min(1), plan.objects) };
        let ((count, counter), [across, down]) =
            (count(plan.count, Buffer::Input(0)), plan.stretches.map(stretch));
        let rows =
            |it: plan::Strided<2>| [it.offset as u32, it.strides[0] as u32, it.strides[1] as u32];
        let masking = params::Masking {
            objects: plan.objects as u32,
            is_separate: is_separate.into(),
            channels: plan.channels as u32,
            block: plan.block as u32,
            size: plan.dtype.size() as u32,
            offset: plan.output.offset as u32,
            strides: [2, 1, 0].map(|it| plan.output.strides[it] as u32),
            coefficients: rows(plan.coefficients),
            boxes: rows(plan.boxes),
            starts: plan.seen.each_ref().map(|it| it.start as u32),
            ends: plan.seen.each_ref().map(|it| it.end as u32),
            tile: tile.map(|it| it as u32),
            count,
            tiles: tiles.map(Divisor::new),
            across,
            down,
        };
        let buffers =
            [Buffer::Output(0), Buffer::Input(0), Buffer::Input(1), Buffer::Input(2), counter];
        let call = MASKS.call("mark", &buffers, &[&numbers(&plan.prototypes), &masking]);
        let logits: usize = (0..2)
            .map(|it| {
                2 + (((tile[it] as u64 - 1) * plan.stretches[it].step.unsigned_abs()) >> 32)
                    as usize
            })
            .product();
        let (group, terms) =
            (self.limits.group.min(128), logits * plan.channels + 4 * tile[0] * tile[1]);
        let items = (tiles[0] * tiles[1] * maps)
            .checked_mul(group)
            .filter(|&it| it < 1 << 31)
            .ok_or(Error::SizeOverflow)?;
        self.launch_in(group, &call, items, 1 + each * terms.div_ceil(group) / TERMS_PER_STEP)
    }
}
