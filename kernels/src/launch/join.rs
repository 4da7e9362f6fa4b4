//! Joins the rows of many inputs at once. See cl/join.cl.

use super::lines::{alignment, is_long};
use super::moves::{count, shorten, spread};
use super::{Buffer, Launcher, MAX_GROUP, Result, STAGED_GROUP};
use crate::params::{Batches, Divisor, JOINED, Moves, Parts};
use crate::program::{COPY, STAGED};
use clops_core::plan::{Axis, Join};

/// The most bytes of the rows that a group stages.
const STAGED_BYTES: usize = 24 << 10;

/// One input's part of each row.
#[derive(Clone, Copy)]
struct Column {
    input: usize,
    length: usize,
    offset: usize,
    stride: isize,
}

/// Spreads the moves of `units` in each of `rows` along those, and returns the count of work-items.
fn spread_rows(units: usize, rows: Axis, times: usize) -> (Moves, u32) {
    let mut levels = [Axis { extent: units, ..Axis::UNIT }, rows];
    let mut moves = spread(&mut levels, times, |level| level == 1);
    if moves.times == 1 {
        // The kernels take the rows' stride and extent from the moves.
        moves = shorten(&mut levels, 1, 1, 1);
    }
    (moves, count(&levels) as u32)
}

impl Launcher<'_> {
    pub(super) fn join_inputs(&mut self, plan: &Join) -> Result {
        // Long parts lose nothing by a launch for every four, and are moved in whole blocks.
        let is_narrow = |rows: Axis| !is_long(rows.dst as usize / plan.inputs.count(), 2);
        let Some((mut dst, rows)) = plan.rows().filter(|found| is_narrow(found.1)) else {
            return plan.in_pieces(self);
        };
        let mut parts = plan.shares().map(|share| Column {
            input: share.sources[0].input,
            length: share.nest.row,
            offset: share.nest.src[0],
            stride: share.nest.axis(0).src[0],
        });
        loop {
            let some: heapless::Vec<_, JOINED> = parts.by_ref().take(JOINED).collect();
            if some.is_empty() {
                return Ok(());
            }
            self.join_parts(&some, dst, rows)?;
            dst += some.iter().map(|part| part.length).sum::<usize>();
        }
    }

    fn join_parts(&mut self, parts: &[Column], dst: usize, rows: Axis) -> Result {
        let sizes = parts.iter().flat_map(|part| [part.length, part.offset, part.stride as usize]);
        let width = alignment(sizes.chain([dst, rows.dst as usize]));
        let mut twin = Parts { firsts: [u32::MAX; _], ..Parts::default() };
        let (mut buffers, mut row) = ([Buffer::Input(parts[0].input); JOINED + 1], 0);
        buffers[0] = Buffer::Output(0);
        for (slot, part) in parts.iter().enumerate() {
            buffers[slot + 1] = Buffer::Input(part.input);
            twin.firsts[slot] = row as u32;
            twin.offsets[slot] = part.offset as u32;
            twin.strides[slot] = part.stride as u32;
            row += part.length;
        }
        let units = row / width;
        (twin.width, twin.units, twin.dst) = (width as u32, Divisor::new(units), dst as u32);
        let farthest = parts.iter().map(|part| part.stride.abs()).max().unwrap_or(0);
        let rows = Axis { src: [farthest; 4], ..rows };
        let is_dense = parts.iter().all(|part| part.stride == part.length as isize);
        // Narrow units of many inputs would queue for the cache.
        if !(self.may_stage() && is_dense && width <= 2 && row <= self.limits.group) {
            let times = self.limits.moves_each(units * rows.extent, (16 / width).max(8));
            let (moves, items) = spread_rows(units, rows, times);
            let twin = Parts { items, ..twin };
            let call = COPY.call("join", &buffers, &[&twin, &moves]);
            return self.launch(&call, items as usize, 2 + moves.times as usize);
        }
        let staged = Axis { extent: 1 << (STAGED_BYTES / row).ilog2(), ..rows };
        let group = self.limits.group.min(if row > 64 { MAX_GROUP } else { STAGED_GROUP });
        let units_each = (units * staged.extent).div_ceil(group);
        let (moves, items) = spread_rows(units, staged, units_each.min(32));
        let twin = Parts { items, ..twin };
        let batches = Batches {
            rows: rows.extent as u32,
            log_rows: staged.extent.ilog2(),
            row: row as u32,
            log_lanes: (group / row).ilog2(),
        };
        let mut call = STAGED.call("join_staged", &buffers, &[&twin, &moves, &batches]);
        call.local_bytes = (row * (staged.extent + 8)).next_multiple_of(16);
        self.launch_in(group, &call, rows.extent.div_ceil(staged.extent) * group, 2 * units_each)
    }
}
