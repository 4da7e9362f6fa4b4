//! Reduces segments. A long one leaves a record for each chunk, and the records are reduced in turn.

use super::segments::{Clusters, RECORD, Sink, Source, keying, slots};
use super::{Buffer, Call, Error, Launcher, Limits, Param, Provider, Result, STAGED_GROUP};
use crate::params::{self, Divisor, Seeking, Summing, Totalling};
use crate::program::{self, FOLD, FOLD_WIDE};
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

/// For results that do not depend on the order of the work.
fn free_clusters(limits: &Limits, plan: &Segments) -> Clusters {
    let by_columns = plan.suit_columns(4);
    let (group, slots) = (limits.group.min(STAGED_GROUP), slots(plan.len, by_columns));
    let lanes_for = |each: usize| slots.div_ceil(each).next_power_of_two();
    let units = plan.count().div_ceil(if by_columns { 4 } else { 1 });
    let wanted = limits.spare_lanes(units).min(lanes_for(AHEAD));
    let (each, most) = if by_columns { (64, 32) } else { (32, group) };
    let lanes = wanted.max(lanes_for(each)).min(most).min(group);
    Clusters { by_columns, lanes, chunk_slots: (each * lanes).max(SUM_BLOCK), group }
}

/// For sums of floats, which go by blocks.
fn block_clusters(limits: &Limits, plan: &Segments) -> Clusters {
    let (by_columns, group) = (plan.suit_columns(4), limits.group.min(STAGED_GROUP));
    let lanes_for = |len| slots(len, by_columns).div_ceil(TERMS).next_power_of_two();
    let (all, block) = (lanes_for(plan.len), lanes_for(SUM_BLOCK));
    let lanes = if all <= group && !by_columns { all } else { all.min(block) };
    Clusters { by_columns, lanes, chunk_slots: TERMS * lanes, group }
}

/// How many members of such a cluster share a block, as a power of two.
fn log_block(clusters: &Clusters) -> u32 {
    clusters.lanes.min(slots(SUM_BLOCK, clusters.by_columns) / TERMS).ilog2()
}

/// The two fields of records that lie `step` apart from byte `start`.
fn fields(start: usize, step: usize) -> [Sink; 2] {
    [start, start + SECOND_FIELD].map(|start| Sink::Packed { start, step })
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

/// Where sums go, their type, and a count that divides them unless it is 0.
type Sum = (Sink, DType, usize);

impl Launcher<'_> {
    pub(super) fn fold_segments(&mut self, plan: &Segments, fold: Fold) -> Result {
        let plan = &self.in_use.map_or(plan.clone(), |rows| rows.unmerge_segments(plan.clone()));
        let count = if matches!(fold, Fold::Mean(_)) { plan.len } else { 0 };
        match fold {
            _ if plan.count() == 0 => Ok(()),
            Fold::Extreme { order, takes_last, index_type } => {
                let position = index_type.map(|dtype| (Sink::Planned, dtype.size()));
                let value = position.is_none().then_some(Sink::Planned);
                self.find_extremes(plan, Wanted { order, takes_last, value, position }, 0)
            }
            Fold::Softmax => self.softmax(plan),
            Fold::SoftArgMax => self.soft_arg_max(plan),
            _ if plan.dtype.is_float() => {
                self.sum_floats("sum_floats", plan, (Sink::Planned, plan.dtype, count), 0)
            }
            Fold::Sum(to) | Fold::Mean(to) => self.sum_integers(plan, (Sink::Planned, to, count)),
        }
    }

    /// Has `launch` reduce the segments, and then the records that it left, until each is one chunk. All launches
    /// but the last are given the fields of their records, which are of `dtype` and follow byte `free`.
    fn in_rounds(
        &mut self,
        plan: &Segments,
        share: fn(&Limits, &Segments) -> Clusters,
        (dtype, mut free): (DType, usize),
        launch: impl Fn(&mut Self, &Source, &Clusters, Option<[Sink; 2]>) -> Result,
    ) -> Result {
        let mut source = Source::of(plan);
        loop {
            let clusters = share(&self.limits, &source.segments);
            let chunks = clusters.chunks(source.segments.len);
            if chunks <= 1 {
                return launch(self, &source, &clusters, None);
            }
            launch(self, &source, &clusters, Some(fields(free, chunks * RECORD)))?;
            source = source.packed(dtype, free, chunks, RECORD);
            free += plan.count() * chunks * RECORD;
        }
    }

    /// For units of `width` segments. Records are few, and are all reduced.
    fn by_rows_in_use(&self, call: Call, source: &Source, width: usize) -> Call {
        let rows = self.in_use.filter(|_| source.buffer != Buffer::Scratch);
        call.following(rows.and_then(|rows| rows.of_segments(&source.segments, width)))
    }

    /// Runs every cluster. Each quad costs about `effort` steps.
    fn launch_clusters(
        &mut self,
        call: Call,
        (source, clusters, segments): (&Source, &Clusters, &params::Segments),
        effort: usize,
    ) -> Result {
        let call = &self.by_rows_in_use(call, source, if clusters.by_columns { 4 } else { 1 });
        let slots =
            slots(segments.len as usize, clusters.by_columns).clamp(1, clusters.chunk_slots);
        let steps = effort * slots.div_ceil(clusters.lanes);
        self.launch_in(clusters.group, call, segments.clusters as usize * clusters.lanes, steps)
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
    pub(super) fn find_extremes(&mut self, plan: &Segments, wanted: Wanted, free: usize) -> Result {
        // Of a selector's scores, it is less work to blank the best of each row than all.
        let (dtype, input) = (plan.dtype, Buffer::Input(plan.input));
        let bests = match (self.in_use.filter(|rows| rows.buffer == input), wanted.value) {
            (Some(rows), Some(Sink::Packed { start, step })) => rows.of_bests(plan, start, step),
            _ => None,
        };
        if bests.is_none() {
            self.ignore_unused(input)?;
        }
        self.in_rounds(
            plan,
            free_clusters,
            (dtype, free),
            |launcher, source, clusters, records| {
                let (value, position) = match records {
                    Some([value, position]) => (Some(value), Some((position, size_of::<u32>()))),
                    None => (wanted.value, wanted.position),
                };
                let seeking = Seeking {
                    takes_last: wanted.takes_last.into(),
                    value_size: value.map_or(0, |_| dtype.size() as u32),
                    index_size: position.map_or(0, |(_, size)| size as u32),
                    is_later: (source.buffer == Buffer::Scratch).into(),
                };
                let either = value.or(position.map(|it| it.0)).unwrap_or(Sink::Planned);
                let sinks = [either, position.map_or(either, |it| it.0)];
                let (mut nest, segments) = clusters.params(&source.segments, Some(sinks));
                let (plan, by_bytes) =
                    (&source.segments, launcher.are_planes_of_bytes(&source.segments));
                if by_bytes {
                    let line = plan.beside().extent.div_ceil(BLOCK);
                    nest.items = (plan.count() / plan.beside().extent * line) as u32;
                    nest.line = Divisor::new(line);
                }
                let keying = keying(dtype, wanted.order);
                let buffers = [sinks[0].buffer(), sinks[1].buffer(), source.buffer];
                let params: [&dyn Param; _] = [&nest, &segments, &keying, &seeking];
                if by_bytes {
                    let call = FOLD.call("find_extreme_bytes", &buffers, &params);
                    let call = launcher.by_rows_in_use(call, source, BLOCK);
                    return launcher.launch(&call, nest.items as usize, plan.len + BLOCK);
                }
                let call = program::fold(dtype).call("find_extremes", &buffers, &params);
                launcher.launch_clusters(call, (source, clusters, &segments), 2)
            },
        )?;
        bests.map_or(Ok(()), |bests| self.blank(&bests))
    }

    /// `first` is the kernel of the first launch.
    fn sum_floats(
        &mut self,
        first: &'static str,
        plan: &Segments,
        sum: Sum,
        free: usize,
    ) -> Result {
        let record = (DType::F32, free);
        self.in_rounds(plan, block_clusters, record, |launcher, source, clusters, records| {
            let (sink, dtype, count) = records.map_or(sum, |[sink, _]| (sink, DType::F32, 0));
            let (count, result_size) = ((count as f32).to_bits(), dtype.size() as u32);
            let summing = Summing { log_block: log_block(clusters), count, result_size };
            let (nest, segments) = clusters.params(&source.segments, Some([sink; 2]));
            let kernel = if source.buffer == Buffer::Scratch { "sum_floats" } else { first };
            let buffers = [sink.buffer(), source.buffer];
            let call = FOLD.call(kernel, &buffers, &[&nest, &segments, &summing]);
            launcher.launch_clusters(call, (source, clusters, &segments), 4)
        })
    }

    fn sum_integers(&mut self, plan: &Segments, sum: Sum) -> Result {
        let record = (DType::U64, 0);
        self.in_rounds(plan, free_clusters, record, |launcher, source, clusters, records| {
            let (sink, dtype, count) = records.map_or(sum, |[sink, _]| (sink, DType::U64, 0));
            let totalling = Totalling {
                is_signed: plan.dtype.is_signed().into(),
                count: count as u32,
                result_size: dtype.size() as u32,
                gives_doubles: dtype.is_float().into(),
            };
            let (nest, segments) = clusters.params(&source.segments, Some([sink; 2]));
            let buffers = [sink.buffer(), source.buffer];
            let call = FOLD_WIDE.call("sum_integers", &buffers, &[&nest, &segments, &totalling]);
            launcher.launch_clusters(
                call,
                (source, clusters, &segments),
                if count == 0 { 2 } else { 8 },
            )
        })
    }

    fn soft_arg_max(&mut self, plan: &Segments) -> Result {
        let group = self.limits.group.min(STAGED_GROUP);
        let clusters = Clusters { by_columns: false, lanes: 1, chunk_slots: plan.len, group };
        let (nest, segments) = clusters.params(plan, None);
        let buffers = [Buffer::Output(0), Buffer::Input(plan.input)];
        let call = FOLD.call("soft_arg_max", &buffers, &[&nest, &segments]);
        self.launch_clusters(call, (&Source::of(plan), &clusters, &segments), 8)
    }

    fn softmax(&mut self, plan: &Segments) -> Result {
        let clusters = block_clusters(&self.limits, plan);
        let is_long = clusters.chunks(plan.len) > 1;
        if is_long {
            let ([peak, sum], free) = (fields(0, RECORD), plan.count() * RECORD);
            let (order, value) = (Order::LARGEST, Some(peak));
            self.find_extremes(
                plan,
                Wanted { order, takes_last: false, value, position: None },
                free,
            )?;
            self.sum_floats("sum_powers", plan, (sum, DType::F32, 0), free)?;
        }
        let (nest, segments) = clusters.params(plan, None);
        let summing = Summing { log_block: log_block(&clusters), ..Summing::default() };
        let step = plan.onwards().dst as u32;
        let buffers = [Buffer::Output(0), Buffer::Input(plan.input), Buffer::Scratch];
        let (kernel, buffers) =
            if is_long { ("write_shares", &buffers[..]) } else { ("softmax", &buffers[..2]) };
        let call = FOLD.call(kernel, buffers, &[&nest, &segments, &summing, &step]);
        self.launch_clusters(call, (&Source::of(plan), &clusters, &segments), 8)
    }
}
