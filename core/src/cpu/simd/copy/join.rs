//! Joins more inputs than one copy holds, in one pass over the destination.

use super::column_heads::Heads;
use super::matrices::{Matrices, Room, WIDEST};
use super::period::{MOST_SOURCES, Period, Source};
use super::repeater::Repeater;
use super::shuffle_table::Picks;
use crate::cpu::common::Inputs;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::order::{blocks_within, read_ahead};
use crate::cpu::simd::base::output::Output;
use crate::cpu::simd::base::vector::WIDTH;
use crate::plan::{Axis, Join, SOURCES, advance};
use core::ops::Range;

/// Preparing a period costs as much as moving this many rows one by one.
const FEWEST_ROWS: usize = if cfg!(test) { 4 } else { 64 };

/// Many streams share the cache, so none is fetched far ahead.
const LEAD: isize = 512;

/// The bytes that are transposed at a time. So few let reads and writes overlap.
const BATCH: usize = 2048;

/// `dst` is the output's buffer from byte `origin`. Writes the rows that lie wholly in it, and
/// returns where they are. Writes nothing unless each input has a share of every row.
#[inline(never)]
pub(crate) fn join_many(
    isa: Isa,
    plan: &Join,
    inputs: &dyn Inputs,
    dst: &mut [u8],
    origin: usize,
) -> Option<Range<usize>> {
    let (first, Axis { extent, dst: pitch, .. }) =
        plan.rows().filter(|(_, rows)| rows.extent >= FEWEST_ROWS)?;
    let pitch = pitch as usize;
    let rows = blocks_within(origin..origin + dst.len(), first, pitch, extent)?;
    let [start, end] = [rows.start, rows.end].map(|row| first + row * pitch - origin);
    let (mut shares, mut to) = (plan.shares().peekable(), start);
    while shares.peek().is_some() {
        let (period, mut starts) =
            (&mut Period::default(), heapless::Vec::<_, MOST_SOURCES>::new());
        for (source, share) in shares.by_ref().take(MOST_SOURCES).enumerate() {
            let (bytes, stride) =
                (inputs.view(share.sources[0].input).bytes, share.nest.axes[0].src[0]);
            let lead = LEAD * stride.signum();
            period.sources.extend([Source { bytes, stride, lead, fixed: None }]);
            starts.extend([advance(share.nest.src[0], rows.start, stride)]);
            // Never full: there is room for a fragment from each source.
            let _ = period.push(source, 0, share.nest.row);
        }
        let contiguous = if period.len == pitch { end - start } else { 0 };
        let output = &mut Output::sized(isa, end - start, contiguous, dst);
        match plane_size(period).filter(|_| period.len == pitch) {
            Some(size) => by_turning(isa, period, size, &starts, to..end, output),
            None => by_period(isa, period, pitch, &starts, (to, rows.len()), output),
        }
        to += period.len;
    }
    Some(start..end)
}

/// The size of each share, if all are alike and dense, so that they are the columns of a transpose.
fn plane_size(period: &Period) -> Option<usize> {
    let size = period.fragments[0].len;
    let mut shares = period.fragments.iter().zip(&period.sources);
    let are_alike =
        shares.all(|(fragment, source)| (fragment.len, source.stride) == (size, size as isize));
    (are_alike && size <= WIDEST && period.len <= BATCH).then_some(size)
}

#[inline(never)]
fn by_period(
    isa: Isa,
    period: &Period,
    pitch: usize,
    starts: &[usize],
    (to, count): (usize, usize),
    output: &mut Output,
) {
    let picks = &mut Picks::default();
    let mut repeater = Repeater::new(isa, period, (pitch, count), picks, output);
    vectorized!(isa, repeater.run(output, to, count, starts))
}

#[inline(never)]
fn by_turning(
    isa: Isa,
    period: &Period,
    size: usize,
    starts: &[usize],
    bytes: Range<usize>,
    output: &mut Output,
) {
    let mut heads = Heads::default();
    let room = &mut Room([0; _]);
    period.sources.iter().zip(starts).for_each(|(source, &at)| heads.push(source.bytes, at));
    heads.fill_up(WIDTH);
    // A whole number of vectors down each column.
    let height = (BATCH / period.len).next_multiple_of((2 * WIDTH / size).max(1));
    let rows: heapless::Vec<_, { BATCH / SOURCES + 2 * WIDTH }> =
        (0..height).map(|row| (row * period.len) as u16).collect();
    vectorized!(isa, {
        for (batch, to) in bytes.clone().step_by(height * period.len).enumerate() {
            let (len, shift) = ((height * period.len).min(bytes.end - to), batch * height * size);
            for (source, start) in period.sources.iter().zip(starts) {
                for ahead in (0..height * size).step_by(LINE) {
                    read_ahead(isa, source.bytes, start + shift + ahead, source.lead);
                }
            }
            let rows = &rows[..len / period.len];
            let matrices = Matrices { size, heads: &heads, columns: starts.len(), rows };
            matrices.turn(isa, &mut core::iter::once((shift as isize, 0)), room, &mut || {});
            output.copy_padded(to, len, &room.0);
        }
    })
}
