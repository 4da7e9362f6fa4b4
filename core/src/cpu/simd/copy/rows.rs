//! Moves rows of any length and layout, a run at a time and fragment by fragment, so that one loop
//! has one length.

use super::fragment::Fragment;
use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::order::{blocks, order_for_the_cache, stretches};
use crate::cpu::simd::base::vector::{LINE, copy_short};
use crate::plan::{Nest, advance};
use bytemuck::{Pod, bytes_of, pod_read_unaligned};

/// The bytes of the lines that a run may touch in one buffer, if they are visited again.
const CACHED: usize = 16 << 10;

/// A run of fewer rows, in fewer bytes, does not repay its start.
const FEW_ROWS: usize = 8;
const FEW_BYTES: usize = 4 * LINE;

/// The rows of two moves in a group. x86 has too few registers for the addresses of more.
const PAIRS: usize = if cfg!(target_arch = "x86_64") { 2 } else { 4 };

/// The bytes that repay choosing each move anew, which takes an in-order core longer.
const LONG_FRAGMENT: usize = if cfg!(target_arch = "x86_64") { 3 * LINE } else { 16 * LINE };

pub(super) fn rows(isa: Isa, mut nest: Nest, fragments: &[Fragment], dst: &mut [u8]) {
    if fragments.len() > 1 && nest.row >= LONG_FRAGMENT * fragments.len() {
        return in_order(isa, &nest, fragments, dst);
    }
    let mut returns =
        order_for_the_cache(&mut nest, 0) && nest.row < FEW_BYTES || fragments.len() > 1;
    if let [along, across, ..] = &mut nest.axes[..]
        && along.extent < FEW_ROWS.min(across.extent)
        && along.extent * nest.row < FEW_BYTES
    {
        core::mem::swap(along, across);
        returns = true;
    }
    let (along, across) = (nest.axes[0], nest.axis(1));
    let step = along.src[0].unsigned_abs().max(along.dst.unsigned_abs()).min(nest.row + 2 * LINE);
    let longest = if returns { (CACHED / step).max(FEW_ROWS) } else { along.extent };
    let runs = if fragments.len() > 1 { longest / along.extent } else { across.extent };
    blocks(&nest, 0, [longest, runs], |at, counts| {
        for (slot, fragment) in fragments.iter().enumerate() {
            let run = match fragment.len {
                1 => by_moves::<u8, 1, 4>,
                2 => by_moves::<u16, 1, 4>,
                3 => by_moves::<u16, 2, PAIRS>,
                4 => by_moves::<u32, 1, 4>,
                5..8 => by_moves::<u32, 2, PAIRS>,
                8 => by_moves::<u64, 1, 4>,
                9..16 => by_moves::<u64, 2, PAIRS>,
                16 => by_moves::<u128, 1, 4>,
                17..=32 => by_moves::<u128, 2, PAIRS>,
                _ => by_moves::<u8, 0, 1>,
            };
            let from = (fragment.start(slot, at), [along.src[slot], across.src[slot]]);
            run(
                isa,
                fragment,
                from,
                dst,
                (at.dst + fragment.offset, [along.dst, across.dst]),
                counts,
            );
        }
    });
}

/// Writes the destination as one stream.
fn in_order(isa: Isa, nest: &Nest, fragments: &[Fragment], dst: &mut [u8]) {
    vectorized!(
        isa,
        for at in Walk::rows(nest) {
            for (slot, fragment) in fragments.iter().enumerate() {
                let to = &mut dst[at.dst + fragment.offset..][..fragment.len];
                copy_short(to, &fragment.src[fragment.start(slot, &at)..]);
            }
        }
    )
}

/// Where the rows of a block start, and the steps along a run and to the next.
type Place = (usize, [isize; 2]);

/// Moves a `W` at the start of each row, and with two `ENDS` also at its end. With none, it moves any length.
/// A `GROUP` of rows is all loaded before any is stored, which hides the wait for each.
fn by_moves<W: Pod, const ENDS: usize, const GROUP: usize>(
    isa: Isa,
    fragment: &Fragment,
    from: Place,
    dst: &mut [u8],
    to: Place,
    [count, runs]: [usize; 2],
) {
    vectorized!(
        isa,
        for run in 0..runs {
            let size = size_of::<W>();
            let len = if ENDS == 1 { size } else { fragment.len.max(size) };
            let src =
                Grid::new(fragment.src, advance(from.0, run, from.1[1]), from.1[0], count, len);
            let mut dst = GridMut::new(dst, advance(to.0, run, to.1[1]), to.1[0], count, len);
            if ENDS == 0 || count < GROUP {
                for row in 0..count {
                    copy_short(dst.row(row), src.row(row));
                }
                continue;
            }
            for (first, groups) in stretches(count, GROUP) {
                let from = src.parts([first, GROUP, 0, len], [GROUP, 0], groups);
                let mut to = dst.reborrow().parts([first, GROUP, 0, len], [GROUP, 0], groups);
                for group in 0..groups {
                    // Arrays of bytes would go through the stack.
                    let end = |row: usize, end: usize| {
                        pod_read_unaligned::<W>(
                            &from.get(group).row(row)[end * (len - size)..][..size],
                        )
                    };
                    let held = each!(GROUP, row => [end(row, 0), end(row, ENDS / 2)]);
                    for (row, held) in held.iter().enumerate() {
                        for (end, word) in held.iter().enumerate().take(ENDS) {
                            to.get(group).row(row)[end * (len - size)..][..size]
                                .copy_from_slice(bytes_of(word));
                        }
                    }
                }
            }
        }
    )
}
