//! Goes through each strip three times: for its peaks, its sums and its shares.

use super::extremes::{STRIP, best_keys};
use super::reader::{Cast, IS_ROOMY, SHORTEST_ROW, SegmentReader, TILE};
use super::results::{Results, strips};
use super::sums::{Real, Terms, Waiting, totals};
use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::common::number::{load, store};
use crate::plan::{Segments, advance};
use core::ops::Range;

/// The most segments in a strip.
const SUMMED: usize = if IS_ROOMY { STRIP / 4 } else { STRIP };

/// Where the exponentials of a strip are made: in the output if they can be, and otherwise on the stack.
struct Room<'a> {
    bytes: &'a mut [u8],
    by_columns: bool,
    /// Where the first row lies and the step to the next, if all fit at once.
    kept: Option<(usize, isize)>,
}

impl Room<'_> {
    fn grid<A>(&mut self, segments: Range<usize>, positions: Range<usize>) -> GridMut<'_> {
        let (rows, along) =
            if self.by_columns { (positions, segments) } else { (segments, positions) };
        let (len, skipped) = (along.len() * size_of::<A>(), along.start * size_of::<A>());
        match self.kept {
            Some((first, step)) => GridMut::new(
                self.bytes,
                advance(first, rows.start, step) + skipped,
                step,
                rows.len(),
                len,
            ),
            None => GridMut::dense(self.bytes, rows.len(), len),
        }
    }
}

struct Powers<'a, 'b, A> {
    reader: &'a mut SegmentReader<'b>,
    start: usize,
    peaks: &'a [A],
    room: Room<'a>,
}

impl<A: Real> Terms for Powers<'_, '_, A> {
    fn depth(&self) -> usize {
        self.reader.depth(1, TILE / size_of::<A>())
    }

    fn grid(&mut self, segments: Range<usize>, positions: Range<usize>) -> Grid<'_> {
        let (by_columns, beside) = (self.reader.by_columns, self.reader.plan.beside());
        let mut powers = self.room.grid::<A>(segments.clone(), positions.clone());
        let reals = self.reader.grid(
            advance(self.start, segments.start, beside.src[0]),
            segments.len(),
            positions,
        );
        decay(reals, by_columns, &self.peaks[segments], powers.reborrow());
        powers.into()
    }
}

pub(super) fn write<A: Real>(
    plan: &Segments,
    src: &[u8],
    widen: Option<Cast>,
    mut results: Results,
) {
    let (reader, size, len) = (&mut SegmentReader::new(plan, src, widen), size_of::<A>(), plan.len);
    reader.choose_columns(2 * SHORTEST_ROW);
    let (by_columns, capacity) = (reader.by_columns, TILE / size);
    let (mut peaks, mut factors, mut waiting) =
        ([A::zeroed(); SUMMED], [A::zeroed(); SUMMED], Waiting::<SUMMED>::EMPTY);
    let held = &mut [0u64; TILE / size_of::<u64>()];
    let (beside, onwards) = (plan.beside().dst, plan.onwards().dst);
    let steps = if by_columns { [beside, onwards] } else { [onwards, beside] };
    // Rows are taken as far as they stay in the first cache.
    let most =
        Waiting::<SUMMED>::width::<A>(reader).min(if by_columns { SUMMED } else { capacity / len });
    let (width, bounds) =
        (reader.width(most, capacity), results.window.reached((len - 1) as isize * onwards));
    strips(plan, Some(bounds), width, |at, count| {
        let (start, first) = (at.src[0], at.dst.wrapping_sub(results.window.origin));
        let (peaks, factors) = (&mut peaks[..count], &mut factors[..count]);
        best_keys(reader, start, A::zeroed(), peaks);
        let (rows, row) = if by_columns { (len, count * size) } else { (count, len * size) };
        let is_in_place = widen.is_none()
            && steps[0] == size as isize
            && Grid::checked(results.window.bytes, first, steps[1], rows, row).is_some();
        let kept = if is_in_place {
            Some((first, steps[1]))
        } else {
            (len <= capacity / count).then_some((0, row as isize))
        };
        let depth = if kept.is_some() { len } else { reader.depth(count, capacity) };
        for first in (0..len).step_by(depth) {
            let bytes = if is_in_place {
                &mut *results.window.bytes
            } else {
                bytemuck::cast_slice_mut(held)
            };
            let mut powers = Powers {
                reader: &mut *reader,
                start,
                peaks,
                room: Room { bytes, by_columns, kept },
            };
            if first == 0 {
                totals(&mut powers, by_columns, len, factors, waiting.sums());
                factors.iter_mut().for_each(|sum| *sum = A::from(1.0) / *sum);
            }
            let positions = first..first + depth.min(len - first);
            if kept.is_none() {
                powers.grid(0..count, positions.clone());
            }
            scale(powers.room.grid::<A>(0..count, positions.clone()), by_columns, factors);
            if !is_in_place {
                let shares: &[A] = &bytemuck::cast_slice(held)[..count * positions.len()];
                results.write(
                    advance(at.dst, first, onwards),
                    steps,
                    if by_columns { positions.len() } else { count },
                    shares,
                );
            }
        }
    });
}

/// Writes the exponential of each number's difference from its peak.
fn decay<A: Real>(reals: Grid, by_columns: bool, peaks: &[A], mut powers: GridMut) {
    if_simd!(isa => if A::DTYPE == crate::DType::F32 && reals.len() >= SHORTEST_ROW {
        use crate::cpu::simd::fold::decay;
        return (if by_columns { decay::<true> } else { decay::<false> })(isa, reals, bytemuck::cast_slice(peaks), powers);
    });
    for row in 0..reals.rows() {
        let pairs = powers
            .row(row)
            .chunks_exact_mut(size_of::<A>())
            .zip(reals.row(row).chunks_exact(size_of::<A>()));
        for (column, (power, real)) in pairs.enumerate() {
            store(
                power,
                load::<A>(real).minus(peaks[if by_columns { column } else { row }]).exponential(),
            );
        }
    }
}

fn scale<A: Real>(mut powers: GridMut, by_columns: bool, factors: &[A]) {
    if_simd!(isa => if A::DTYPE == crate::DType::F32 && powers.len() >= SHORTEST_ROW {
        use crate::cpu::simd::fold::scale;
        return (if by_columns { scale::<true> } else { scale::<false> })(isa, powers, bytemuck::cast_slice(factors));
    });
    for row in 0..powers.rows() {
        for (column, power) in powers.row(row).chunks_exact_mut(size_of::<A>()).enumerate() {
            let share = load::<A>(power).times(factors[if by_columns { column } else { row }]);
            store(power, if share < A::LEAST_NORMAL { A::zeroed() } else { share });
        }
    }
}
