//! Puts the best of each fiber in order. See cl/ranks.cl.

use super::fibers::{Source, Teams, keying};
use super::{Buffer, Call, Launcher, Limits, Queue};
use crate::params::{Divisor, Merging, Passing, Runs};
use crate::program;
use bytemuck::bytes_of;
use clops_core::DType;
use clops_core::plan::Order;

/// `WAYS` in cl/ranks.cl.
const WAYS: usize = 16;

/// An entry counts those before it in its chunk, so larger teams cost more for each element.
const MOST_LANES: usize = 32;

/// A work-item reads no more quads than this.
const MOST_QUADS: usize = 8;

/// The best `k` of fibers of `len`.
#[derive(Clone, Copy)]
pub(super) struct Ranks {
    teams: Teams,
    k: usize,
    len: usize,
    entry_bytes: usize,
}

impl Ranks {
    /// Shorter fibers need no more room.
    pub fn new(dtype: DType, len: usize, k: usize, limits: &Limits) -> Self {
        // `ROOM` and the size of `Entry` in cl/ranks.cl.
        let (room, entry_bytes) = if dtype.size() == 8 { (4, 16) } else { (8, 8) };
        let with = |lanes: usize| {
            // With a bound, only the elements of `k` members can reach it.
            let quads = (room * lanes / k.clamp(1, lanes) / 4).min(MOST_QUADS);
            Teams { by_columns: false, lanes, chunk_slots: lanes * quads }
        };
        let most = MOST_LANES.min(limits.group);
        let mut options = (0..most.ilog2()).map(|log| with(1 << log));
        let teams = options.find(|teams| teams.chunks(len) <= 1).unwrap_or(with(most));
        Self { teams, k, len, entry_bytes }
    }

    fn first_span(&self) -> usize {
        4 * self.teams.chunk_slots
    }

    /// The entries of one fiber, in runs that cover `span` positions each.
    fn held(&self, span: usize) -> usize {
        self.len / span * self.k.min(span) + self.k.min(self.len % span)
    }

    /// The bytes of scratch memory for the runs of `fibers`.
    pub fn bytes(&self, fibers: usize) -> u64 {
        let span = self.first_span();
        let merged = if self.len > span { self.held(span * WAYS) } else { 0 };
        fibers as u64 * (self.held(span) as u64 + merged as u64) * self.entry_bytes as u64
    }

    pub fn takes_one_launch(&self) -> bool {
        self.len <= self.first_span()
    }
}

/// Where the best go.
#[derive(Clone, Copy)]
pub(super) enum Ranked {
    /// To the plan's outputs, with indices of this size.
    Outputs(usize),
    /// They stay in the scratch buffer.
    Entries,
}

impl<Q: Queue> Launcher<Q> {
    /// Uses the start of the scratch buffer, and returns the byte at which any entries then start.
    pub(super) fn rank(
        &mut self,
        source: &Source,
        (order, passing): (Order, Passing),
        k: usize,
        ranked: Ranked,
    ) -> Result<usize, Q::Error> {
        let (plan, program) = (&source.fibers, program::rank(source.fibers.dtype));
        if k == 0 || plan.len == 0 || plan.count() == 0 {
            return Ok(0);
        }
        let ranks = Ranks::new(plan.dtype, plan.len, k, &self.limits);
        let (nest, fibers) = ranks.teams.params(plan, None, self.limits.group);
        let second_start = plan.count() * ranks.held(ranks.first_span());
        let written = |span: usize, start: usize| {
            let (index_size, buffers) = match ranked {
                Ranked::Outputs(size) if span >= plan.len => (size, [0, 1].map(Buffer::Output)),
                _ => (0, [Buffer::Scratch; 2]),
            };
            let runs = Runs {
                k: k as u32,
                span: span as u32,
                longest: k.min(span) as u32,
                held: ranks.held(span) as u32,
                start: start as u32,
                index_size: index_size as u32,
                steps: [plan.onwards().dst as u32, plan.onwards().src[1] as u32],
            };
            (runs, [buffers[0], buffers[1], source.buffer, Buffer::Scratch])
        };

        let (mut runs, buffers) = written(ranks.first_span(), 0);
        let keying = keying(plan.dtype, order);
        let params = [
            bytes_of(&nest),
            bytes_of(&fibers),
            bytes_of(&keying),
            bytes_of(&passing),
            bytes_of(&runs),
        ];
        let effort = if k <= ranks.teams.lanes { 8 } else { 2 * ranks.teams.lanes };
        self.launch_teams(
            &Call::new(program, "sort_runs", &buffers[..3], &params),
            &fibers,
            effort,
        )?;
        while (runs.span as usize) < plan.len {
            let (span, items) = (runs.span as usize, plan.count() * runs.held as usize);
            let merging = Merging {
                items: items as u32,
                span: runs.span,
                count: plan.len.div_ceil(span) as u32,
                start: runs.start,
                longest: Divisor::new(runs.longest as usize),
                held: Divisor::new(runs.held as usize),
            };
            let steps = WAYS.min(merging.count as usize) * (runs.longest.ilog2() as usize / 2 + 1);
            let start = if runs.start == 0 { second_start } else { 0 };
            let (merged, buffers) = written(span.saturating_mul(WAYS).min(plan.len), start);
            let params =
                [bytes_of(&nest), bytes_of(&fibers), bytes_of(&merging), bytes_of(&merged)];
            self.launch(&Call::new(program, "merge_runs", &buffers, &params), items, steps)?;
            runs = merged;
        }
        Ok(runs.start as usize * ranks.entry_bytes)
    }
}
