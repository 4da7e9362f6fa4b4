//! Fetches the memory of the next tile, a share before each step of this one. Otherwise memory would
//! stand idle while the core computes.

use crate::info::MAX_RANK;
use crate::plan::{PASS_INPUTS, Space, advance};
use core::ops::Range;

const LINE: usize = 64;

/// The inputs and the output. Firmware keeps its stack small instead.
const STREAMS: usize = if cfg!(target_os = "none") { 0 } else { PASS_INPUTS + 1 };

/// A smaller input stays in a cache.
const FEWEST_BYTES: usize = if cfg!(test) { 1 << 10 } else { 128 << 10 };

/// For the bytes of a `gathered` input. The processor itself follows one that is read where it lies.
pub(super) fn is_worthwhile(gathered: usize) -> bool {
    STREAMS != 0 && gathered >= FEWEST_BYTES
}

/// What a tile touches in one buffer: evenly spaced runs of bytes.
#[allow(dead_code, reason = "only a vector unit fetches")]
struct Stream {
    /// Addresses.
    buffer: Range<usize>,
    induction: usize,
    size: usize,
    /// From the tile's first element to its lowest byte.
    lowest: isize,
    run: usize,
    stride: usize,
    runs: usize,
    /// The lines in a share.
    share: usize,
    /// What is left to fetch: addresses in the current run, and the runs after it.
    left: (Range<usize>, usize),
}

#[derive(Default)]
pub(super) struct Ahead(heapless::Vec<Stream, STREAMS, u8>);

impl Ahead {
    /// Follows an induction through `buffer`, whose elements have `size` bytes. A tile has these `extents`.
    pub fn follow(
        &mut self,
        space: &Space,
        extents: &[usize; MAX_RANK],
        (induction, size): (usize, usize),
        buffer: &[u8],
        shares: usize,
    ) {
        let (mut loops, mut lowest) = ([(usize::MAX, 1); MAX_RANK], 0);
        for ((level, &extent), own) in space.levels.iter().zip(extents).zip(&mut loops) {
            let step = (level.steps[induction] as isize).wrapping_mul(size as isize);
            lowest = advance(lowest, extent - 1, step.min(0));
            *own = (if extent > 1 { step.unsigned_abs() } else { 0 }, extent);
        }
        let (mut run, mut next) = (size, (0, 1));
        while let Some(closest) = loops.iter_mut().filter(|it| it.1 > 1).min() {
            if closest.0 >= run.saturating_add(LINE) {
                next = *closest;
                break;
            }
            run = run.saturating_add(closest.0.saturating_mul(closest.1 - 1));
            closest.1 = 1;
        }
        let (start, (stride, runs)) = (buffer.as_ptr().addr(), next);
        let share = (run / LINE + 2).saturating_mul(runs).div_ceil(shares);
        let (buffer, lowest) = (start..start + buffer.len(), lowest as isize);
        let left = (0..0, 0);
        // Never full: there is room for every buffer.
        let _ =
            self.0.push(Stream { buffer, induction, size, lowest, run, stride, runs, share, left });
    }

    /// Turns to the tile that starts at these positions.
    pub fn aim(&mut self, space: &Space, firsts: &[usize; MAX_RANK]) {
        for stream in &mut self.0 {
            let steps = space.levels.iter().map(|level| level.steps[stream.induction] as isize);
            let first = steps
                .zip(firsts)
                .fold(space.start[stream.induction] as usize, |at, (step, &first)| {
                    advance(at, first, step)
                });
            let start = advance(stream.buffer.start, first, stream.size as isize)
                .wrapping_add_signed(stream.lowest);
            stream.left = (start..start.wrapping_add(stream.run), stream.runs - 1);
        }
    }

    #[inline]
    pub fn fetch_a_share(&mut self) {
        if_simd!(isa => for Stream { buffer, run, stride, share, left: (left, runs), .. } in &mut self.0 {
            let mut share = *share;
            loop {
                let start = left.start.max(buffer.start) / LINE;
                let lines = left.end.min(buffer.end).div_ceil(LINE).saturating_sub(start).min(share);
                crate::cpu::simd::prefetch_lines(isa, start..start + lines);
                (left.start, share) = ((start + lines).wrapping_mul(LINE), share - lines);
                if share == 0 || *runs == 0 {
                    break;
                }
                let end = left.end.wrapping_add(*stride);
                (*left, *runs) = (end.wrapping_sub(*run)..end, *runs - 1);
            }
        });
    }
}
