//! Reduces segments. A long one leaves a record for each chunk, and the records are reduced in turn.

use super::segments::{Clusters, RECORD, Sink, Source, keying, slots};
use super::{Buffer, Call, Error, Launcher, Provider, Result, STAGED_GROUP};
use crate::params::{Divisor, Seeking, Summing, Totalling};
use crate::program::{self, FOLD, FOLD_WIDE};
use bytemuck::bytes_of;
use clops_core::DType;
use clops_core::plan::{Fold, Order, SUM_BLOCK, Segments};

/// `TERMS` in cl/sums.cl.
const TERMS: usize = 8;

/// `AHEAD` in cl/segments.cl, at its most.
const AHEAD: usize = 4;

/// The segments that a work-item of `find_extreme_bytes` takes.
const BLOCK: usize = 16;

/// `RECORDED_POSITION` in cl/extremes.cl, and `RECORDED_SUM` in cl/sums.cl.
const SECOND_FIELD: usize = 8;

/// The bytes that the records of all launches take. No chunk is shorter than a block.
pub(super) fn record_bytes(plan: &Segments) -> u64 {
    let lens = core::iter::successors(Some(plan.len), |len| Some(len.div_ceil(SUM_BLOCK)));
    let records: usize = lens.skip(1).take_while(|&len| len > 1).sum();
    plan.count() as u64 * records as u64 * RECORD as u64
}

pub(super) fn provide(plan: &Segments, fold: Fold, to: &mut dyn Provider) -> Result {
    let (dtype, is_extreme) = (plan.dtype, matches!(fold, Fold::Extreme { .. }));
    let is_float_sum = dtype.is_float() && !is_extreme;
    to.program(match is_extreme {
        true => program::fold(dtype),
        false if is_float_sum => &FOLD,
        false => &FOLD_WIDE,
    })?;
    if fold == Fold::Mean(DType::F64) && dtype.size() == 8 {
        return Err(Error::NoKernel { operation: "a mean", dtype });
    }
    let is_too_small = to.limits().group < SUM_BLOCK / TERMS;
    if is_float_sum && (matches!(dtype, DType::BF16 | DType::F64) || is_too_small) {
        let reduction = if fold == Fold::Softmax { "softmax" } else { "a sum" };
        return Err(Error::NoKernel { operation: reduction, dtype });
    }
    let own_records = usize::from(fold == Fold::Softmax && plan.len > SUM_BLOCK) * plan.count();
    to.scratch(own_records as u64 * RECORD as u64 + record_bytes(plan));
    Ok(())
}

/// Takes the records of one launch after another from the scratch buffer.
struct Records {
    free: usize,
}

impl Records {
    /// Room for the results of `source`, unless each segment is one chunk: where they go, and they as segments.
    fn of(
        &mut self,
        source: &Source,
        clusters: &Clusters,
        dtype: DType,
    ) -> Option<(usize, usize, Source)> {
        let (start, chunks) = (self.free, clusters.chunks(source.segments.len));
        (chunks > 1).then(|| {
            self.free += source.segments.count() * chunks * RECORD;
            (start, chunks * RECORD, source.packed(dtype, start, chunks, RECORD))
        })
    }
}

/// What to write of each segment's best element.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub order: Order,
    pub takes_last: bool,
    pub value: Option<Sink>,
    /// With the size of an index.
    pub position: Option<(Sink, usize)>,
}

impl Launcher<'_> {
    pub(super) fn fold_segments(&mut self, plan: &Segments, fold: Fold) -> Result {
        let (source, output) = (Source::of(plan), Sink::Planned(Buffer::Output(0)));
        let count = if matches!(fold, Fold::Mean(_)) { plan.len } else { 0 };
        match fold {
            _ if plan.count() == 0 => Ok(()),
            Fold::Extreme { order, takes_last, index_type } => {
                let position = index_type.map(|dtype| (output, dtype.size()));
                let value = position.is_none().then_some(output);
                self.find_extremes(source, Wanted { order, takes_last, value, position }, 0)
            }
            Fold::Softmax => self.softmax(source),
            _ if plan.dtype.is_float() => {
                self.sum_floats("sum_floats", source, (output, plan.dtype), count, 0)
            }
            Fold::Sum(to) | Fold::Mean(to) => self.sum_integers(source, (output, to), count),
        }
    }

    /// For results that do not depend on the order of the work.
    fn free_clusters(&self, source: &Source) -> Clusters {
        let by_columns = source.is_by_columns();
        let (group, slots) =
            (self.limits.group.min(STAGED_GROUP), slots(source.segments.len, by_columns));
        let lanes_for = |each: usize| slots.div_ceil(each).next_power_of_two();
        let units = source.segments.count().div_ceil(if by_columns { 4 } else { 1 });
        let wanted = self.limits.spare_lanes(units).min(lanes_for(AHEAD));
        let (each, most) = if by_columns { (64, 32) } else { (32, group) };
        let lanes = wanted.max(lanes_for(each)).min(most).min(group);
        Clusters { by_columns, lanes, chunk_slots: (each * lanes).max(SUM_BLOCK), group }
    }

    /// Also returns how many members share a block, as a power of two.
    fn block_clusters(&self, source: &Source) -> (Clusters, u32) {
        let (by_columns, group) = (source.is_by_columns(), self.limits.group.min(STAGED_GROUP));
        let lanes_for = |len| slots(len, by_columns).div_ceil(TERMS).next_power_of_two();
        let (all, block) = (lanes_for(source.segments.len), lanes_for(SUM_BLOCK));
        let lanes = if all <= group && !by_columns { all } else { all.min(block) };
        (
            Clusters { by_columns, lanes, chunk_slots: TERMS * lanes, group },
            lanes.min(block).ilog2(),
        )
    }

    /// Whether `find_extreme_bytes` suits.
    fn are_planes_of_bytes(&self, plan: &Segments) -> bool {
        let is_plain = plan.along.len() <= 1 && plan.skipped == 0 && plan.len <= SUM_BLOCK;
        let is_byte = plan.dtype.size() == 1 && plan.dtype != DType::Bool;
        is_plain
            && is_byte
            && self.whole_blocks
            && plan.beside().src[0] == 1
            && plan.suit_columns(BLOCK)
    }

    /// It may use the scratch buffer from byte `free`.
    pub(super) fn find_extremes(
        &mut self,
        mut source: Source,
        wanted: Wanted,
        free: usize,
    ) -> Result {
        let (dtype, mut records, mut is_later) = (source.segments.dtype, Records { free }, false);
        loop {
            let clusters = self.free_clusters(&source);
            let next = records.of(&source, &clusters, dtype);
            let (value, position) =
                next.as_ref().map_or((wanted.value, wanted.position), |&(start, step, _)| {
                    let position = Sink::Packed { start: start + SECOND_FIELD, step };
                    (Some(Sink::Packed { start, step }), Some((position, size_of::<u32>())))
                });
            let seeking = Seeking {
                takes_last: wanted.takes_last.into(),
                value_size: value.map_or(0, |_| dtype.size() as u32),
                index_size: position.map_or(0, |(_, size)| size as u32),
                is_later: is_later.into(),
            };
            let either = value.or(position.map(|it| it.0)).unwrap_or(Sink::Planned(source.buffer));
            let sinks = [value.unwrap_or(either), position.map_or(either, |it| it.0)];
            let (mut nest, segments) = clusters.params(&source.segments, Some(sinks));
            let (plan, by_bytes) = (&source.segments, self.are_planes_of_bytes(&source.segments));
            if by_bytes {
                let line = plan.beside().extent.div_ceil(BLOCK);
                nest.items = (plan.count() / plan.beside().extent * line) as u32;
                nest.line = Divisor::new(line);
            }
            let keying = keying(dtype, wanted.order);
            let buffers = [sinks[0].buffer(), sinks[1].buffer(), source.buffer];
            let params =
                [bytes_of(&nest), bytes_of(&segments), bytes_of(&keying), bytes_of(&seeking)];
            if by_bytes {
                let call = Call::new(&FOLD, "find_extreme_bytes", &buffers, &params);
                return self.launch(&call, nest.items as usize, plan.len + BLOCK);
            }
            let call = Call::new(program::fold(dtype), "find_extremes", &buffers, &params);
            self.launch_clusters(&call, (&clusters, &segments), 2)?;
            let Some((.., recorded)) = next else { return Ok(()) };
            (source, is_later) = (recorded, true);
        }
    }

    /// `kernel` is that of the first launch. A `count` other than 0 divides the sums.
    fn sum_floats(
        &mut self,
        mut kernel: &'static str,
        mut source: Source,
        result: (Sink, DType),
        count: usize,
        free: usize,
    ) -> Result {
        let mut records = Records { free };
        loop {
            let (clusters, log_block) = self.block_clusters(&source);
            let next = records.of(&source, &clusters, DType::F32);
            let ((sink, dtype), count) = match next {
                Some((start, step, _)) => ((Sink::Packed { start, step }, DType::F32), 0),
                None => (result, count),
            };
            let (count, result_size) = ((count as f32).to_bits(), dtype.size() as u32);
            let summing = Summing { log_block, count, result_size };
            let (nest, segments) = clusters.params(&source.segments, Some([sink; 2]));
            let buffers = [sink.buffer(), source.buffer];
            let params = [bytes_of(&nest), bytes_of(&segments), bytes_of(&summing)];
            self.launch_clusters(
                &Call::new(&FOLD, kernel, &buffers, &params),
                (&clusters, &segments),
                4,
            )?;
            let Some((.., recorded)) = next else { return Ok(()) };
            (source, kernel) = (recorded, "sum_floats");
        }
    }

    fn sum_integers(
        &mut self,
        mut source: Source,
        (output, result_type): (Sink, DType),
        count: usize,
    ) -> Result {
        let (is_signed, mut records) = (source.segments.dtype.is_signed(), Records { free: 0 });
        loop {
            let clusters = self.free_clusters(&source);
            let next = records.of(&source, &clusters, DType::U64);
            let (sink, dtype, count) = match next {
                Some((start, step, _)) => (Sink::Packed { start, step }, DType::U64, 0),
                None => (output, result_type, count),
            };
            let totalling = Totalling {
                is_signed: is_signed.into(),
                count: count as u32,
                result_size: dtype.size() as u32,
                gives_doubles: dtype.is_float().into(),
            };
            let (nest, segments) = clusters.params(&source.segments, Some([sink; 2]));
            let buffers = [sink.buffer(), source.buffer];
            let params = [bytes_of(&nest), bytes_of(&segments), bytes_of(&totalling)];
            let effort = if count == 0 { 2 } else { 8 };
            self.launch_clusters(
                &Call::new(&FOLD_WIDE, "sum_integers", &buffers, &params),
                (&clusters, &segments),
                effort,
            )?;
            let Some((.., recorded)) = next else { return Ok(()) };
            source = recorded;
        }
    }

    fn softmax(&mut self, source: Source) -> Result {
        let ((clusters, log_block), plan) = (self.block_clusters(&source), &source.segments);
        let is_long = clusters.chunks(plan.len) > 1;
        if is_long {
            let (field, free) =
                (|start| Sink::Packed { start, step: RECORD }, plan.count() * RECORD);
            let peaks = Wanted {
                order: Order::LARGEST,
                takes_last: false,
                value: Some(field(0)),
                position: None,
            };
            self.find_extremes(source.clone(), peaks, free)?;
            self.sum_floats(
                "sum_powers",
                source.clone(),
                (field(SECOND_FIELD), DType::F32),
                0,
                free,
            )?;
        }
        let (nest, segments) = clusters.params(plan, None);
        let (summing, step) =
            (Summing { log_block, ..Summing::default() }, plan.onwards().dst as u32);
        let buffers = [Buffer::Output(0), source.buffer, Buffer::Scratch];
        let (kernel, buffers) =
            if is_long { ("write_shares", &buffers[..]) } else { ("softmax", &buffers[..2]) };
        let params = [bytes_of(&nest), bytes_of(&segments), bytes_of(&summing), bytes_of(&step)];
        self.launch_clusters(&Call::new(&FOLD, kernel, buffers, &params), (&clusters, &segments), 8)
    }
}
