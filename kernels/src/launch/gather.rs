//! Reads the slices that index tuples name. See cl/gather.cl.

use super::lines::{Lines, alignment, is_long};
use super::moves::{Levels, SECTOR, can_step, count, shorten, spread};
use super::scratch::HEADER;
use super::{Buffer, Launcher, MAX_GROUP, Param, Result};
use crate::params::{Divisor, Gathering, Moves, Nest};
use crate::program::GATHER;
use clops_core::plan::{Axis, Lookup};

/// A gather as loops over the output. Their sources are those that cl/gather.cl names.
struct Loops {
    levels: Levels,
    dst: usize,
    src: [usize; 4],
    gathering: Gathering,
}

impl Loops {
    fn new(Lookup { tuples, zero, .. }: &Lookup) -> Self {
        let slice = &tuples.slice;
        // The strides of an empty tensor mean nothing, nor do those of a unit axis.
        let reads = !slice.is_empty() && tuples.targets.iter().all(|target| target.extent > 0);
        let strides =
            tuples.targets.iter().map(|it| if reads && it.extent > 1 { it.stride } else { 0 });
        let batch = tuples.batch.iter().map(|axis| Axis {
            src: [if reads { axis.src[0] } else { 0 }, axis.src[1], 0, 0],
            ..*axis
        });
        let steps = batch.clone().flat_map(|axis| [axis.dst, axis.src[0]]).chain(strides.clone());
        let starts = [slice.row, Lines::of(slice, 0).alignment()];
        let width = alignment(steps.map(|step| step as usize).chain(starts));
        // An empty slice still has a work-item, to count its tuple.
        let (extent, width) = if slice.is_empty() { (1, 0) } else { (slice.row / width, width) };
        let row = Axis { extent, dst: width as isize, src: [width as isize, 0, 1, 0] };
        let within = slice.axes.iter().map(|axis| Axis { src: [axis.src[0], 0, 1, 0], ..*axis });

        let mut gathering = Gathering {
            width: width as u32,
            zeros: u32::from_ne_bytes([*zero; 4]),
            components: tuples.targets.len() as u32,
            component_stride: tuples.component_stride as u32,
            index_size: tuples.index_type.size() as u32,
            is_signed: tuples.index_type.is_signed().into(),
            ..Gathering::default()
        };
        for (slot, (target, stride)) in tuples.targets.iter().zip(strides).enumerate() {
            gathering.extents[slot] = target.extent as u32;
            gathering.strides[slot] = stride as u32;
        }
        Self {
            levels: [row].into_iter().chain(within).chain(batch).collect(),
            dst: slice.dst,
            src: [if reads { slice.src[0] } else { 0 }, tuples.index_offset, 0, 0],
            gathering,
        }
    }

    fn lines(&self) -> Lines<'_> {
        Lines { dst: self.dst, src: self.src, axes: &self.levels[1..] }
    }

    /// If `gather_fours` suits, how many tuples lie between a work-item's moves.
    fn step_of_fours(&self) -> Option<usize> {
        let [row, along] = self.levels[..] else { return None };
        let longest = (4 * MAX_GROUP / row.extent).next_power_of_two().max(SECTOR);
        let step = longest.min(1 << along.extent.checked_ilog2()?);
        let suits = matches!(row.dst, 1 | 2)
            && row.extent >= 3
            && self.dst.is_multiple_of(4 * row.dst as usize)
            && along.dst == row.dst * row.extent as isize
            // It runs over tuples, not within a slice, and all of them read the same data.
            && matches!(along.src, [0, _, 0, _])
            && step >= 4
            && can_step(along, step);
        suits.then_some(step)
    }
}

impl Launcher<'_> {
    pub(super) fn gather_slices(&mut self, plan: &Lookup, indices: Buffer) -> Result {
        let count_in = if plan.tuples.is_strict { Buffer::Alarm } else { Buffer::Scratch };
        if count_in == Buffer::Scratch {
            self.clear_scratch(0, HEADER)?;
        }
        let mut loops = Loops::new(plan);
        let (gathering, limits) = (loops.gathering, self.limits);
        let (length, width) = (plan.tuples.slice.row, gathering.width as usize);
        let is_in_rows = width < 4 && self.whole_blocks && is_long(length, width);

        let buffers = [Buffer::Output(0), indices, Buffer::Input(plan.tuples.values), count_in];
        let mut launch = |kernel, nest: Nest, moves: Moves, last: Option<_>, units: usize| {
            let shared: [&dyn Param; _] = [&nest, &moves, &gathering];
            let params: heapless::Vec<_, 4> = shared.into_iter().chain(last).collect();
            let steps = (1 + plan.tuples.targets.len()) * units * moves.times as usize;
            self.launch(&GATHER.call(kernel, &buffers, &params), nest.items as usize, steps)
        };
        if is_in_rows {
            loops.levels[0].extent = loops.lines().tiles(1, 0, length);
            let times = limits.moves_each(count(&loops.levels), 2);
            let moves = spread(&mut loops.levels, times, |level| level > 0);
            let nest = loops.lines().nest(loops.levels[0].extent);
            launch("gather_rows", nest, moves, Some(&(length as u32)), 1)
        } else if let Some(step) = loops.step_of_fours() {
            let (units, times) = (length / width, limits.moves_each(count(&loops.levels) / 4, 4));
            let moves = shorten(&mut loops.levels, 1, step, times);
            loops.levels[1].extent /= step;
            let nest = loops.lines().nest(step * units / 4);
            launch("gather_fours", nest, moves, Some(&Divisor::new(units)), 4)
        } else {
            let times = limits.moves_each(count(&loops.levels), if width == 1 { 16 } else { 8 });
            let moves = spread(&mut loops.levels, times, |_| true);
            launch("gather", loops.lines().nest(loops.levels[0].extent), moves, None, 1)
        }
    }
}
