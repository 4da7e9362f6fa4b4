//! Puts the best of each segment in order. See cl/ranks.cl.

use super::segments::{Clusters, Source, keying};
use super::{Buffer, Launcher, Limits, Param, Result, STAGED_GROUP};
use crate::params::{Contest, Divisor, Merging, Runs};
use crate::program;
use clops_core::DType;
use clops_core::plan::Order;

/// A merge takes at least so many runs at a time.
const WAYS: usize = 16;

/// The largest cluster of `sort_runs`, and so its largest k. Each member counts the others.
const MOST_LANES: usize = 32;

/// A member of `sort_runs` reads no more quads than this.
const MOST_QUADS: usize = 8;

/// `ROOM` entries in cl/ranks.cl.
const ROOM_BYTES: usize = 64;

/// In elements. Shorter subranges would not repay their launches.
const SHORTEST_SUBRANGE: usize = 8;
const LONGEST_SUBRANGE: usize = 256;

/// Sorts `count` contestants of each segment into runs, and merges those into the best `k`.
#[derive(Clone, Copy)]
struct Round {
    clusters: Clusters,
    count: usize,
    k: usize,
    /// The contestants that a cluster sorts.
    span: usize,
    /// Whether `sort_runs` sorts them, and not `sort_contestants`.
    is_bounded: bool,
}

impl Round {
    /// For `sort_runs`, with `room` entries of local memory for each member.
    fn bounded(count: usize, k: usize, room: usize, group: usize) -> Self {
        let with = |lanes: usize| {
            let quads = 1 << (room * lanes / k.max(1) / 4).clamp(1, MOST_QUADS).ilog2();
            Clusters {
                by_columns: false,
                lanes,
                chunk_slots: lanes * quads,
                group: group.min(STAGED_GROUP),
            }
        };
        let most = MOST_LANES.min(group);
        let mut options = (k.next_power_of_two().ilog2()..most.ilog2()).map(|log| with(1 << log));
        let clusters = options.find(|clusters| clusters.chunks(count) <= 1).unwrap_or(with(most));
        Self { clusters, count, k, span: 4 * clusters.chunk_slots, is_bounded: true }
    }

    /// For `sort_contestants`.
    fn one_each(count: usize, k: usize, group: usize) -> Self {
        let lanes = count.min(group).next_power_of_two();
        let clusters = Clusters { by_columns: false, lanes, chunk_slots: lanes, group };
        Self { clusters, count, k, span: lanes, is_bounded: false }
    }

    /// The entries of one segment, in runs that cover `span` contestants each.
    fn held(&self, span: usize) -> usize {
        self.count / span * self.k.min(span) + self.k.min(self.count % span)
    }

    /// The entries of one segment in the two places that launches take turns to write.
    fn entries(&self) -> u64 {
        let merged = if self.count > self.span { self.held(self.span * WAYS) } else { 0 };
        self.held(self.span) as u64 + merged as u64
    }
}

/// The best `k` of segments of `len`.
#[derive(Clone, Copy)]
pub(super) struct Ranks {
    /// The round that finds the best subranges, with their length.
    subranges: Option<(Round, usize)>,
    elements: Round,
    entry_bytes: usize,
}

impl Ranks {
    pub fn new(dtype: DType, len: usize, k: usize, limits: &Limits) -> Self {
        // The size of `Entry` in cl/ranks.cl.
        Self::sized(if dtype.size() == 8 { 16 } else { 8 }, len, k, limits.group)
    }

    fn sized(entry_bytes: usize, len: usize, k: usize, group: usize) -> Self {
        let is_bounded = k <= MOST_LANES.min(group);
        // Both rounds then have about as many contestants.
        let subrange =
            1 << (len / k.max(1)).saturating_mul(2).isqrt().clamp(1, LONGEST_SUBRANGE).ilog2();
        let subranges = (!is_bounded && subrange >= SHORTEST_SUBRANGE)
            .then(|| (Round::one_each(len.div_ceil(subrange), k, group), subrange));
        let elements = match subranges {
            _ if is_bounded => Round::bounded(len, k, ROOM_BYTES / entry_bytes, group),
            Some(_) => Round::one_each(k * subrange, k, group),
            None => Round::one_each(len, k, group),
        };
        Self { subranges, elements, entry_bytes }
    }

    fn entries(&self) -> u64 {
        self.subranges.map_or(0, |(round, _)| round.entries()) + self.elements.entries()
    }

    /// The bytes of scratch memory for the runs of `segments`, and of any shorter ones.
    pub fn bytes(&self, segments: usize) -> u64 {
        // The need is greatest just before subranges get longer.
        let (k, group) = (self.elements.k, self.elements.clusters.group);
        let subrange = self.subranges.map_or(1, |(_, subrange)| subrange);
        let lens =
            (SHORTEST_SUBRANGE.ilog2()..=subrange.ilog2()).map(|log| (k << (2 * log - 1)) - 1);
        let shorter = lens.map(|len| Self::sized(self.entry_bytes, len, k, group).entries());
        segments as u64 * shorter.fold(self.entries(), u64::max) * self.entry_bytes as u64
    }

    pub fn takes_one_launch(&self) -> bool {
        self.subranges.is_none() && self.elements.count <= self.elements.span
    }
}

impl Launcher<'_> {
    /// Leaves out the keys below `lowest`, and uses the start of the scratch buffer. With an `index_size` the best
    /// go to the plan's outputs. Otherwise they stay there as entries, from the byte that it returns.
    pub(super) fn rank(
        &mut self,
        source: &Source,
        (order, lowest): (Order, u32),
        k: usize,
        index_size: Option<usize>,
    ) -> Result<usize> {
        let plan = &source.segments;
        if k == 0 || plan.len == 0 || plan.count() == 0 {
            return Ok(0);
        }
        self.ignore_unused(source.buffer)?;
        let ranks = Ranks::new(plan.dtype, plan.len, k, &self.limits);
        let mut contest = Contest { lowest, ..Contest::default() };
        let mut free = 0;
        if let Some((round, subrange)) = ranks.subranges {
            let subranges = Contest { quads: subrange as u32 / 4, ..contest };
            let start = self.play(source, order, (round, subranges), (0, None))?;
            (contest.log_subrange, contest.winners) = (subrange.ilog2(), k as u32);
            (contest.start, free) = (start as u32, plan.count() * round.entries() as usize);
        }
        let start = self.play(source, order, (ranks.elements, contest), (free, index_size))?;
        Ok(start * ranks.entry_bytes)
    }

    /// Uses the scratch buffer from entry `free`, and returns the entry at which any results start.
    fn play(
        &mut self,
        source: &Source,
        order: Order,
        (round, contest): (Round, Contest),
        (free, index_size): (usize, Option<usize>),
    ) -> Result<usize> {
        let (plan, program) = (&source.segments, program::rank(source.segments.dtype));
        let Round { clusters, count, k, span, is_bounded } = round;
        let (nest, mut segments) = clusters.params(plan, None);
        segments.clusters = (plan.count() * count.div_ceil(span)) as u32;
        let places = [free, free + plan.count() * round.held(span)];
        let written = |span: usize, start: usize| {
            let (index_size, buffers) = match index_size {
                Some(size) if span >= count => (size, [0, 1].map(Buffer::Output)),
                _ => (0, [Buffer::Scratch; 2]),
            };
            let runs = Runs {
                k: k as u32,
                span: span as u32,
                longest: k.min(span) as u32,
                held: round.held(span) as u32,
                start: start as u32,
                index_size: index_size as u32,
                steps: [plan.onwards().dst as u32, plan.onwards().src[1] as u32],
            };
            (runs, [buffers[0], buffers[1], source.buffer, Buffer::Scratch])
        };

        let (mut runs, mut buffers) = written(span, free);
        let (keying, contest) =
            (keying(plan.dtype, order), Contest { count: count as u32, ..contest });
        let (kernel, last, steps): (_, &dyn Param, _) = match is_bounded {
            true => ("sort_runs", &contest.lowest, 2 * span / clusters.lanes + clusters.lanes),
            false => ("sort_contestants", &contest, 4 + contest.quads as usize + span / 8),
        };
        if contest.winners == 0 {
            // Nothing reads the scratch buffer then, and there may be none.
            buffers[3] = source.buffer;
        }
        let buffers = &buffers[..4 - usize::from(is_bounded)];
        let call = program.call(kernel, buffers, &[&nest, &segments, &keying, &runs, last]);
        self.launch_in(clusters.group, &call, segments.clusters as usize * clusters.lanes, steps)?;

        while (runs.span as usize) < count {
            let (span, entries) = (runs.span as usize, plan.count() * runs.held as usize);
            let run_count = count.div_ceil(span);
            let lanes = self.limits.spare_lanes(entries).min(run_count.next_power_of_two());
            let lanes = lanes.min(MOST_LANES).min(self.limits.group);
            let ways = WAYS.max(4 * lanes);
            let merging = Merging {
                entries: entries as u32,
                len: count as u32,
                span: runs.span,
                count: run_count as u32,
                start: runs.start,
                log_ways: ways.ilog2(),
                log_lanes: lanes.ilog2(),
                longest: Divisor::new(runs.longest as usize),
                held: Divisor::new(runs.held as usize),
            };
            let steps =
                ways.min(run_count).div_ceil(lanes) * (runs.longest.ilog2() as usize / 2 + 1);
            let start = places[usize::from(runs.start as usize == free)];
            let (merged, buffers) = written(span.saturating_mul(ways).min(count), start);
            let call = program.call("merge_runs", &buffers, &[&nest, &segments, &merging, &merged]);
            self.launch(&call, entries * lanes, steps)?;
            runs = merged;
        }
        Ok(runs.start as usize)
    }
}
