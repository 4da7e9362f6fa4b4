//! Copies narrow rows in any layout, by taking the innermost axes as one period.

use super::narrow_rows::NARROW;
use super::period::{Period, SHORT_PERIOD, Source};
use super::pixel::Fragment;
use super::repeater::Repeater;
use super::shuffle_table::Picks;
use crate::cpu::common::walk::{Offsets, Walk};
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::next_block::NextBlock;
use crate::cpu::simd::base::order::{Runs, lead, onward_axis, ordered_for_the_cache};
use crate::cpu::simd::base::output::Output;
use crate::cpu::simd::base::vector::WIDTH;
use crate::plan::{Nest, SOURCES};

/// Preparing a period costs as much as moving this many rows one by one.
const FEWEST_ROWS: usize = if cfg!(test) { 32 } else { 512 };

/// Fewer repeats, in fewer bytes, do not repay the start of a run.
const FEW_REPEATS: usize = 8;
const FEW_BYTES: usize = 512;

/// Wider ones are moved whole by `rows`.
const WIDEST_FRAGMENT: usize = 64;

/// From this width, `narrow_rows` is faster if it can take the row.
const WIDE_IN_A_COLUMN: usize = 24;

/// `fragments` make up the row, one from each source. Returns false, with nothing written, if the
/// nest is of another kind.
#[inline(never)]
pub(super) fn periodic(isa: Isa, nest: &Nest, fragments: &[Fragment], dst: &mut [u8]) -> bool {
    if nest.row > WIDEST_FRAGMENT * fragments.len()
        || nest.row > SHORT_PERIOD
        || nest.count_from(0) < FEWEST_ROWS
    {
        return false;
    }
    let (depth, len) = period_of(nest);
    if depth == 0 && (WIDE_IN_A_COLUMN * fragments.len()..=NARROW).contains(&nest.row) {
        return false;
    }
    let mut nest = ordered_for_the_cache(nest, depth);
    if let [along, across, ..] = &mut nest.axes[depth..]
        && len >= WIDTH
        && along.extent < FEW_REPEATS
        && along.extent * len < FEW_BYTES
        && across.extent >= FEW_REPEATS
        && across.dst > 0
    {
        core::mem::swap(along, across);
    }
    let Ok(pitch) = usize::try_from(nest.axes[depth].dst) else { return false };
    if len < WIDTH && pitch != len {
        return false;
    }
    let (along, across, period) =
        (nest.axis(depth), onward_axis(&nest, depth), &mut Period::default());
    for &Fragment { src: bytes, slot, offset, .. } in fragments {
        let is_fixed = nest.axes[depth..].iter().all(|axis| axis.src[slot] == 0);
        let fixed = is_fixed.then(|| nest.src[slot].wrapping_add_signed(offset));
        let stride = along.src[slot];
        let lead = lead(stride.wrapping_mul(along.extent as isize), across.src[slot]);
        period.sources.extend([Source { bytes, stride, lead, fixed }]);
    }
    for at in Walk::new(&nest.axes[..depth], Offsets { dst: 0, src: [0; _] }) {
        for (source, fragment) in fragments.iter().enumerate() {
            // Never full: a short period has room for a fragment for each byte.
            let _ = period.push(source, at.src[fragment.slot] as isize, fragment.len);
        }
    }
    let (output, picks) = (&mut Output::new(isa, &nest, dst), &mut Picks::default());
    let (mut repeater, nest) =
        (Repeater::new(isa, period, (pitch, along.extent), picks, output), &nest);
    if let [only] = fragments {
        repeater.next_block = NextBlock::of(nest, only.src);
    }
    vectorized!(isa, {
        let mut starts = [0; SOURCES];
        for (at, count) in Runs::new(nest, depth) {
            for (start, fragment) in starts.iter_mut().zip(fragments) {
                *start = at.src[fragment.slot].wrapping_add_signed(fragment.offset);
            }
            repeater.run(output, at.dst, count, &starts);
        }
    });
    true
}

/// How many axes a short period can take in, if another is left to repeat it, and its length.
fn period_of(nest: &Nest) -> (usize, usize) {
    let (mut depth, mut len) = (0, nest.row);
    while let [axis, _, ..] = nest.axes[depth..]
        && axis.dst == len as isize
        && len.saturating_mul(axis.extent) <= SHORT_PERIOD
    {
        (depth, len) = (depth + 1, len * axis.extent);
    }
    (depth, len)
}
