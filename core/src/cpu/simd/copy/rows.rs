//! Moves rows of any length, each from up to four sources, in the order of the destination.

use super::cell::Strand;
use super::narrow_rows::{NARROW, narrow_rows};
use crate::cpu::simd::base::arch::Unit;
use crate::cpu::simd::base::order::{Runs, lead};
use crate::cpu::simd::base::output::Output;
use crate::plan::{Nest, advance};

/// `strands` make up the row.
pub(super) fn rows(unit: Unit, nest: &Nest, strands: &[Strand], dst: &mut [u8]) {
    if nest.row <= NARROW {
        return narrow_rows(unit, nest, strands, dst);
    }
    match *strands {
        [a] => run(unit, nest, [a], dst),
        [a, b] => run(unit, nest, [a, b], dst),
        [a, b, c] => run(unit, nest, [a, b, c], dst),
        [a, b, c, d] => run(unit, nest, [a, b, c, d], dst),
        _ => {}
    }
}

#[inline(never)]
fn run<const N: usize>(unit: Unit, nest: &Nest, strands: [Strand; N], dst: &mut [u8]) {
    vectorized!(unit, {
        let along = nest.axis(0);
        let leads = strands.map(|strand| lead(strand.len as isize, along.src[strand.slot]));
        let has_gaps = along.dst != nest.row as isize;
        let mut output = Output::new(unit, nest, dst);
        for (at, count) in Runs::new(nest, 0) {
            for step in 0..count {
                let row = advance(at.dst, step, along.dst);
                if has_gaps && output.streams() {
                    // The lines at the ends of a row are shared with a gap, and so must be read.
                    let later = advance(row, 2, along.dst);
                    output.prefetch(later);
                    output.prefetch(later.wrapping_add(nest.row - 1));
                }
                for (strand, &lead) in strands.iter().zip(&leads) {
                    let from = advance(at.src[strand.slot], step, along.src[strand.slot]);
                    let src = &strand.src[from.wrapping_add_signed(strand.offset)..][..strand.len];
                    output.copy(row.wrapping_add_signed(strand.offset), src, lead);
                }
            }
        }
    })
}
