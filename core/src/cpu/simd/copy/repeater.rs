//! Writes runs of a period: by its table of shuffles if it is short, and else fragment by fragment.

use super::period::{Period, Source};
use super::shuffle_table::Picks;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::next_block::NextBlock;
use crate::cpu::simd::base::order::{lead, read_ahead};
use crate::cpu::simd::base::output::Output;
use crate::cpu::simd::base::vector::copy_short;
use crate::plan::advance;

/// Fragments of so many bytes on average are faster moved than shuffled.
const WIDE_FRAGMENT: usize = 48;

/// Each source costs a prefetch and a bounds check. With more than this, those serve several pieces.
const SOURCES_IN_A_PIECE: usize = 3;

pub(super) struct Repeater<'a, 'b> {
    isa: Isa,
    period: &'b Period<'a>,
    /// From one repeat to the next in the destination.
    pitch: usize,
    picks: Option<&'b mut Picks<'a>>,
    /// How many repeats fit in a piece of the output.
    pub per_piece: usize,
    pub next_block: Option<NextBlock<'a>>,
}

impl<'a, 'b> Repeater<'a, 'b> {
    /// For runs of mostly `count` repeats, `pitch` apart. `picks` is empty, and is lent because it
    /// is too large to move.
    pub fn new(
        isa: Isa,
        period: &'b Period<'a>,
        (pitch, count): (usize, usize),
        picks: &'b mut Picks<'a>,
        output: &Output,
    ) -> Self {
        let is_narrow = period.len < WIDE_FRAGMENT * period.fragments.len();
        let picks = (is_narrow && picks.build(period, pitch, count).is_some()).then_some(picks);
        // A piece that streams may have no gaps.
        let has_gaps = output.streams() && pitch != period.len;
        let fitting = if has_gaps { 1 } else { output.piece() / period.len };
        let group = picks.as_ref().map_or(1, |picks| picks.group());
        let per_piece = if fitting < group { fitting } else { fitting / group * group };
        Self { isa, period, pitch, picks, per_piece, next_block: None }
    }

    /// Writes `count` repeats at `to`, from `starts` in the sources.
    #[inline(always)]
    pub fn run(&mut self, output: &mut Output, to: usize, count: usize, starts: &[usize]) {
        let Self { isa, period, pitch, per_piece, .. } = *self;
        let (mut first, mut prepared) = (0, 0..0);
        let per_stretch = per_piece * period.sources.len().div_ceil(SOURCES_IN_A_PIECE);
        while first < count {
            let (at, repeats) = (to + first * pitch, per_piece.clamp(1, count - first));
            if per_piece > 0 && first == prepared.end {
                prepared = first..count.min(first + per_stretch);
                prefetch(isa, period, starts, first, prepared.len());
                if let Some(picks) = &mut self.picks {
                    picks.aim(starts, first, prepared.len());
                }
            }
            if let Some(next_block) = &mut self.next_block {
                next_block.fetch(isa, repeats * period.len);
            }
            let len = (repeats - 1) * pitch + period.len;
            match &mut self.picks {
                Some(picks) if repeats >= picks.step() => {
                    picks.write(isa, output.room(at, len), first - prepared.start, repeats)
                }
                _ if per_piece == 0 => long_fragments(period, output, at, starts, first),
                _ => {
                    let room = output.room(at, len);
                    for repeat in 0..repeats {
                        short_fragments(
                            period,
                            &mut room[repeat * pitch..],
                            starts,
                            first + repeat,
                        );
                    }
                }
            }
            first += repeats;
        }
    }

    /// Writes a repeat from each of `starts` in the first source. The second is fixed at its
    /// start, and this was made for runs of one repeat.
    #[inline(always)]
    pub fn write_listed(&self, room: &mut [u8], starts: &[usize]) {
        let Self { isa, period, pitch, .. } = *self;
        let Source { bytes, lead, .. } = period.sources[0];
        for byte in (0..period.len).step_by(LINE) {
            starts.iter().for_each(|start| read_ahead(isa, bytes, start + byte, lead));
        }
        match &self.picks {
            Some(picks) => picks.write_listed(isa, room, starts),
            None => {
                for (room, &start) in room.chunks_mut(pitch).zip(starts) {
                    short_fragments(period, room, &[start, 0], 0);
                }
            }
        }
    }
}

#[inline(always)]
fn short_fragments(period: &Period, room: &mut [u8], starts: &[usize], repeat: usize) {
    let mut place = 0;
    for fragment in &period.fragments {
        copy_short(&mut room[place..place + fragment.len], period.bytes(fragment, starts, repeat));
        place += fragment.len;
    }
}

#[inline(always)]
fn long_fragments(
    period: &Period,
    output: &mut Output,
    mut at: usize,
    starts: &[usize],
    repeat: usize,
) {
    for fragment in &period.fragments {
        let lead = lead(fragment.len as isize, period.sources[fragment.source].stride);
        output.copy(at, period.bytes(fragment, starts, repeat), lead);
        at += fragment.len;
    }
}

/// Fetches as much of each source as some repeats read, further on.
#[inline(always)]
fn prefetch(isa: Isa, period: &Period, starts: &[usize], first: usize, repeats: usize) {
    for (source, &start) in period.sources.iter().zip(starts) {
        let (at, stride) = (advance(start, first, source.stride), source.stride.unsigned_abs());
        let (step, count) = match stride {
            _ if stride <= period.len.max(LINE) * 2 => {
                (LINE as isize * source.stride.signum(), (repeats * stride).div_ceil(LINE))
            }
            _ => (source.stride, repeats),
        };
        for number in 0..count {
            read_ahead(isa, source.bytes, advance(at, number, step), source.lead);
        }
    }
}
