//! Marks the rows that may pass a threshold, and fetches the listed ones. See cl/sparse.cl.

use super::segments::segment_axes;
use super::{Buffer, Launcher, Provider, Result, convert};
use crate::params::{self, Divisor, Loops, Picks, Rows};
use crate::program::SPARSE;
use clops_core::DType;
use clops_core::plan::{Axis, Conversion, Picking, Screening, Segments};

/// As many as a kernel's arguments have room for.
const PARTS: usize = 3;

/// The entries in a part's table.
const ENTRIES: usize = 256;

/// The most blocks that an item screens, and the most rows that it picks.
const MOST_BLOCKS: usize = 128;
const MOST_ROWS: usize = 16;

fn rows(plan: &Segments) -> Rows {
    let [across, along] = [&plan.across, &plan.along].map(|loops: &_| {
        let (outermost, inner) = loops.split_last().unwrap_or((&Axis::UNIT, &[]));
        let (outermost_stride, inner_axes) = (outermost.src[0] as u32, inner.len() as u32);
        Loops { outermost_stride, inner_axes, inner: segment_axes(inner) }
    });
    let [src, dst, size, count, skipped, len] =
        [plan.src[0], plan.dst, plan.dtype.size(), plan.count(), plan.skipped, plan.len]
            .map(|it| it as u32);
    Rows { src, dst, size, count, skipped, len, across, along }
}

/// The parts of the next launch.
fn batch<T>(parts: &mut impl Iterator<Item = T>) -> Option<heapless::Vec<T, PARTS>> {
    Some(parts.take(PARTS).collect::<heapless::Vec<_, _>>()).filter(|it| !it.is_empty())
}

fn dequantizes(plan: &Picking) -> Option<Conversion> {
    plan.widening.filter(|it| matches!(it, Conversion::Dequantize(_)))
}

pub(super) fn provide(parts: impl Iterator<Item = Picking>, to: &mut dyn Provider) -> Result {
    for (number, plan) in parts.enumerate() {
        if let Some(conversion) = dequantizes(&plan) {
            let table = convert::table([plan.segments.dtype, DType::F32], conversion);
            to.table(4 * ENTRIES * number, bytemuck::bytes_of(&table));
        }
    }
    to.program(&SPARSE)
}

impl Launcher<'_> {
    fn screening(&self, Screening { segments: plan, bar }: &Screening) -> params::Screening {
        let size = plan.dtype.size();
        let in_a_block = |axis: Axis| match self.whole_blocks && axis.src[0] == size as isize {
            true => axis.extent.min(16 / size),
            false => 1,
        };
        let (beside, onwards) = match (in_a_block(plan.beside()), in_a_block(plan.onwards())) {
            (beside, onwards) if beside > onwards => (beside, 1),
            (_, onwards) => (1, onwards),
        };
        let (width, blocks) = (plan.beside().extent, plan.len.div_ceil(onwards));
        let units = plan.count() / width * width.div_ceil(beside);
        let chunk = blocks.div_ceil(self.limits.spare_lanes(units)).clamp(1, MOST_BLOCKS) * onwards;
        let ones = u32::MAX / (u32::MAX >> (32 - 8 * size));
        params::Screening {
            rows: rows(plan),
            items: (units * plan.len.div_ceil(chunk)) as u32,
            chunk: chunk as u32,
            width: width as u32,
            beside: beside as u32,
            onwards: onwards as u32,
            units: Divisor::new(units),
            line: Divisor::new(width.div_ceil(beside)),
            run: Divisor::new(plan.onwards().extent),
            flip: bar.flip * ones,
            least: bar.least * ones,
            tops: ones << (8 * size - 1),
        }
    }

    pub(super) fn screen_parts(&mut self, mut parts: impl Iterator<Item = Screening>) -> Result {
        while let Some(plans) = batch(&mut parts) {
            let (mut buffers, mut all) =
                ([Buffer::Output(0); 1 + PARTS], [params::Screening::default(); PARTS]);
            for (number, plan) in plans.iter().enumerate() {
                (buffers[1 + number], all[number]) =
                    (Buffer::Input(plan.segments.input), self.screening(plan));
            }
            let items = all.iter().map(|it| it.items as usize).sum();
            let steps = all.iter().map(|it| it.chunk.div_ceil(it.onwards.max(1))).fold(1, u32::max);
            let call = SPARSE.call("screen", &buffers, &[&all[0], &all[1], &all[2]]);
            self.launch(&call, items, 2 * steps as usize)?;
        }
        Ok(())
    }

    pub(super) fn pick_parts(&mut self, parts: impl Iterator<Item = Picking>) -> Result {
        let mut parts = parts.enumerate();
        while let Some(plans) = batch(&mut parts) {
            let (mut buffers, mut all) =
                ([Buffer::Input(0); 3 + PARTS], [params::Picking::default(); PARTS]);
            buffers[0] = Buffer::Output(0);
            for (place, (number, plan)) in plans.iter().enumerate() {
                buffers[2] = dequantizes(plan).map_or(buffers[2], |_| Buffer::Tables);
                buffers[3 + place] = Buffer::Input(plan.segments.input);
                all[place] = params::Picking {
                    rows: rows(&plan.segments),
                    first: plan.first as u32,
                    result_size: plan.size() as u32,
                    table: (ENTRIES * number) as u32,
                };
            }
            let Picking { list, rows, row_stride, .. } = plans[0].1;
            let columns = all.iter().map(|it| it.rows.len).fold(1, u32::max) as usize;
            let step = rows.div_ceil(MOST_ROWS).max(self.limits.spare_lanes(columns)).min(rows);
            let picks = Picks {
                start: (list / 4) as u32,
                len: rows as u32,
                step: step as u32,
                row_stride: row_stride as u32,
                columns: Divisor::new(columns),
            };
            let call = SPARSE.call("pick_rows", &buffers, &[&all[0], &all[1], &all[2], &picks]);
            let call = call.following(self.in_use.map(|rows| rows.of_rows()));
            self.launch(&call, columns * step, PARTS * MOST_ROWS)?;
        }
        Ok(())
    }
}
