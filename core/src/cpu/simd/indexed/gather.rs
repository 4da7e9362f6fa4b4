//! Gathers a batch of tuples at a time: decodes them all, which starts to fetch their slices, and
//! then moves those.

use super::combine::CACHED;
use super::decode::{BATCH, Decoder};
use crate::cpu::common::tuples::{Reach, walk};
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::{Unit, prefetch};
use crate::cpu::simd::base::firmware::IS_FIRMWARE;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::order::read_ahead;
use crate::cpu::simd::base::output::Output;
use crate::cpu::simd::base::vector::{WIDTH, copy_array, copy_short};
use crate::plan::{Axis, Indexed, Lookup, advance};
use core::ops::Range;

/// How many bytes of rows to have on their way.
const AHEAD: usize = 6144;

/// Data of so few bytes is copied to the stack, where reading it needs no bounds check.
const SMALL: usize = if cfg!(test) || IS_FIRMWARE { 256 } else { 4096 };

/// Short rows that share a bounds check.
const GROUP: usize = 8;

/// Returns whether every tuple was seen, and seen to be in range.
pub(crate) fn gather(
    unit: Unit,
    plan: &Lookup,
    data: &[u8],
    indices: &[u8],
    dst: &mut [u8],
) -> bool {
    let (tuples, slice) = (&plan.tuples, &plan.tuples.slice);
    let (along, mut outer) = tuples.batch.split_first().unwrap_or((&Axis::UNIT, &[]));
    // A short list that the next axis repeats, as in picking channels, is decoded once for many.
    let mut repeats = &Axis::UNIT;
    if let Some((next, rest)) = outer.split_first()
        && along.extent <= BATCH
        && next.src[1] == 0
        && next.dst == along.dst.wrapping_mul(along.extent as isize)
    {
        (repeats, outer) = (next, rest);
    }
    let per_batch = if repeats.extent > 1 { BATCH / along.extent * along.extent } else { BATCH };
    let (total, reach) = (along.extent * repeats.extent, Reach::of(slice, dst.len()));
    let is_dense = slice.axes.is_empty() && along.dst == slice.row as isize;
    let stretch = if is_dense { total * slice.row } else { slice.row };
    let bytes = dst.len().min(tuples.count() * slice.bytes());
    let mut small = None;
    if data.len() <= SMALL && slice.row <= WIDTH && tuples.count() >= SMALL {
        small.insert([0; _])[..data.len()].copy_from_slice(data);
    }
    let mut mover = Mover {
        unit,
        data,
        small: None,
        zero: plan.zero,
        len: slice.row,
        pitch: along.dst,
        window: dst.len(),
        output: Output::sized(unit, bytes, stretch, dst),
    };
    // Longer rows are fetched by the loop that moves them.
    let fetched = if slice.row <= LINE { data } else { &[] };
    let decoder = Decoder { unit, plan: tuples, indices, stride: along.src[1] };
    let (mut displacements, mut decoded, mut is_clean) = ([0; BATCH], None, true);
    for run in walk(tuples, outer) {
        for start in (0..total).step_by(per_batch) {
            let (count, mut first) = (per_batch.min(total - start), run);
            first.step(repeats, start / along.extent);
            first.step(along, start % along.extent);
            if !reach.touches(first.dst, count, along.dst) {
                is_clean = false;
                continue;
            }
            let displacements = &mut displacements[..count];
            if decoded.replace((first.src[1], count)) != Some((first.src[1], count)) {
                let listed = &mut displacements[..count.min(along.extent)];
                let span = along.src[1].wrapping_mul(listed.len() as isize);
                for at in (0..span.clamp(0, AHEAD as isize) as usize).step_by(LINE) {
                    read_ahead(unit, indices, first.src[1] + at, span);
                }
                let origin = slice.src[0].wrapping_add(first.src[0]);
                let is_in_range = decoder.decode(first.src[1], listed, fetched, origin) == 0;
                is_clean &= is_in_range;
                mover.small = small.as_ref().filter(|_| is_in_range);
                add_steps(displacements, along, repeats);
            }
            for row in Walk::rows(slice) {
                let from = row.src[0].wrapping_add(first.src[0]);
                mover.rows(displacements, from, row.dst.wrapping_add(first.dst));
            }
        }
    }
    is_clean
}

/// How many of the tuples that `axes` visit are out of range.
pub(crate) fn count_skipped(unit: Unit, plan: &Indexed, axes: &[Axis], indices: &[u8]) -> usize {
    let (along, outer) = axes.split_first().unwrap_or((&Axis::UNIT, &[]));
    let decoder = Decoder { unit, plan, indices, stride: along.src[1] };
    let (mut displacements, mut skipped) = ([0; BATCH], 0);
    for run in walk(plan, outer) {
        for start in (0..along.extent).step_by(BATCH) {
            let displacements = &mut displacements[..BATCH.min(along.extent - start)];
            skipped +=
                decoder.decode(advance(run.src[1], start, along.src[1]), displacements, &[], 0);
        }
    }
    skipped
}

/// Adds how far the batch itself moves through the data, and repeats the list to fill the rest.
fn add_steps(displacements: &mut [usize], along: &Axis, repeats: &Axis) {
    if along.src[0] != 0 {
        for (step, sum) in displacements.iter_mut().take(along.extent).enumerate() {
            *sum = advance(*sum, step, along.src[0]);
        }
    }
    for later in along.extent..displacements.len() {
        displacements[later] = advance(displacements[later - along.extent], 1, repeats.src[0]);
    }
}

/// What lies in a window of the `len` bytes from `at`, which wraps if they start before it, and
/// how many bytes that cuts from their front.
#[inline(always)]
fn clip(window: usize, at: usize, len: usize) -> Option<(usize, Range<usize>)> {
    let cut = if at.wrapping_neg() < len { at.wrapping_neg() } else { 0 };
    let start = at.wrapping_add(cut);
    (start < window).then(|| (cut, start..window.min(start + len - cut)))
}

/// Moves rows of `len` bytes to places `pitch` apart. A skipped tuple points outside the data.
struct Mover<'a> {
    unit: Unit,
    data: &'a [u8],
    /// A copy of the data, if it is small and no tuple of the batch is skipped.
    small: Option<&'a [u8; SMALL + WIDTH]>,
    zero: u8,
    len: usize,
    pitch: isize,
    /// The length of the destination. What lands outside it is dropped.
    window: usize,
    output: Output<'a>,
}

impl Mover<'_> {
    fn rows(&mut self, displacements: &[usize], from: usize, to: usize) {
        let is_inside = to <= self.window && displacements.len() * self.len <= self.window - to;
        let run = match self.len {
            _ if !is_inside || self.pitch != self.len as isize => Self::any,
            1 => Self::packed::<1>,
            2 => Self::packed::<2>,
            3..=4 => Self::packed::<4>,
            5..=8 => Self::packed::<8>,
            9..=16 => Self::packed::<16>,
            17..=32 => Self::packed::<32>,
            33..=64 => Self::packed::<64>,
            65..=128 if self.data.len() <= 8 * CACHED => Self::packed::<128>,
            _ => Self::any,
        };
        run(self, displacements, from, to);
    }

    /// Moves `N` bytes for each row. What is too much spills over the next row.
    fn packed<const N: usize>(&mut self, displacements: &[usize], from: usize, mut to: usize) {
        let Self { unit, data, small, zero, len, ref mut output, .. } = *self;
        vectorized!(unit, {
            // Changes nothing, but spares the stores their bounds checks.
            let len = len.clamp(N / 2 + 1, N);
            let exactly =
                |row: &mut [u8], at: usize| match data.get(at..).filter(|it| !it.is_empty()) {
                    Some(src) => copy_short(row, src),
                    None => row.fill(zero),
                };
            for piece in displacements
                .chunks((output.piece() / len / GROUP).max(1) * GROUP.min(output.piece() / len))
            {
                let (mut room, mut rest) = (output.room(to, piece.len() * len), piece);
                while let Some((group, later)) = rest.split_first_chunk::<GROUP>()
                    && let Some(rows) = room.get_mut(..GROUP * N)
                {
                    let group = group.iter().map(|by| from.wrapping_add(*by)).enumerate();
                    if let Some(small) = small.filter(|_| N <= WIDTH) {
                        for (row, at) in group {
                            copy_array::<N>(&mut rows[row * len..], &small[at % SMALL..]);
                        }
                    } else {
                        for (row, at) in group {
                            match data.len().checked_sub(N) {
                                Some(last) if at <= last => {
                                    copy_array::<N>(&mut rows[row * len..], &data[at..])
                                }
                                _ => exactly(&mut rows[row * len..][..len], at),
                            }
                        }
                    }
                    (room, rest) = (&mut room[GROUP * len..], later);
                }
                for (row, by) in room.chunks_exact_mut(len).zip(rest) {
                    exactly(row, from.wrapping_add(*by));
                }
                to += piece.len() * len;
            }
        })
    }

    fn any(&mut self, displacements: &[usize], from: usize, to: usize) {
        let Self { unit, data, zero, len, pitch, window, ref mut output, .. } = *self;
        vectorized!(unit, {
            let ahead = AHEAD.div_ceil(len);
            for (tuple, &displacement) in displacements.iter().enumerate() {
                let Some((cut, row)) = clip(window, advance(to, tuple, pitch), len) else {
                    continue;
                };
                let start = from.wrapping_add(displacement);
                if start >= data.len() {
                    for at in row.clone().step_by(LINE) {
                        let len = LINE.min(row.end - at);
                        output.room(at, len)[..len].fill(zero);
                    }
                    continue;
                }
                let later = displacements.get(tuple + ahead).unwrap_or(&displacement);
                let lead = later.wrapping_sub(displacement);
                if data.len() > CACHED && len > LINE {
                    // A streaming copy fetches the lines between the ends by itself.
                    let step = if output.streams() { len } else { LINE };
                    for at in (0..len.min(AHEAD)).step_by(step).chain([len - 1]) {
                        prefetch(unit, data, start.wrapping_add(lead).wrapping_add(at));
                    }
                }
                output.copy(row.start, &data[start + cut..][..row.len()], lead as isize);
            }
        })
    }
}
