//! Moves narrow rows a block at a time and fragment by fragment, so that one loop has one length.

use super::pixel::Fragment;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::order::{Runs, lead, read_ahead};
use crate::cpu::simd::base::output::Output;
use crate::cpu::simd::base::vector::{copy_array, copy_ends};
use crate::plan::{Nest, advance};

/// The longest row for `narrow_rows`.
pub(super) const NARROW: usize = 64;

/// Rows this far apart, such as the border of a pad, each miss the cache unforeseen.
const FAR: usize = 1024;

/// `fragments` make up the row. The innermost axis runs forwards in the destination.
pub(super) fn narrow_rows(isa: Isa, nest: &Nest, fragments: &[Fragment], dst: &mut [u8]) {
    vectorized!(isa, {
        let along = nest.axis(0);
        let pitch = along.dst.unsigned_abs();
        let mut output = Output::new(isa, nest, dst);
        let block = if output.streams() { output.piece() / pitch } else { 256 };
        for (at, count) in Runs::new(nest, 0) {
            let mut start = 0;
            while start < count {
                let rows = block.min(count - start);
                if pitch >= FAR {
                    (start..start + rows).for_each(|row| output.prefetch(at.dst + row * pitch));
                }
                let room = output.room(at.dst + start * pitch, (rows - 1) * pitch + nest.row);
                for &Fragment { src, slot, offset, len } in fragments {
                    let stride = along.src[slot];
                    let first = advance(at.src[slot], start, stride).wrapping_add_signed(offset);
                    let (room, lead) = (&mut room[offset as usize..], lead(stride, 0));
                    macro_rules! each_row {
                        ($copy:expr, $len:expr) => {
                            for row in 0..rows {
                                let (to, from) = (row * pitch, advance(first, row, stride));
                                read_ahead(isa, src, from, lead);
                                $copy(&mut room[to..to + $len], &src[from..from + $len]);
                            }
                        };
                    }
                    match len {
                        1 => each_row!(copy_array::<1>, 1),
                        2 => each_row!(copy_array::<2>, 2),
                        3 => each_row!(copy_array::<3>, 3),
                        4 => each_row!(copy_array::<4>, 4),
                        8 => each_row!(copy_array::<8>, 8),
                        32.. => each_row!(copy_ends::<32>, len),
                        16.. => each_row!(copy_ends::<16>, len),
                        9.. => each_row!(copy_ends::<8>, len),
                        _ => each_row!(copy_ends::<4>, len),
                    }
                }
                start += rows;
            }
        }
    })
}
