//! Moves rows of any length, each from up to four sources, in the order of the destination.

use super::narrow_rows::{NARROW, narrow_rows};
use super::pixel::Fragment;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::order::{Runs, lead};
use crate::cpu::simd::base::output::Output;
use crate::plan::{Nest, advance};

/// `fragments` make up the row.
pub(super) fn rows(isa: Isa, nest: &Nest, fragments: &[Fragment], dst: &mut [u8]) {
    if nest.row <= NARROW {
        return narrow_rows(isa, nest, fragments, dst);
    }
    match *fragments {
        [a] => run(isa, nest, [a], dst),
        [a, b] => run(isa, nest, [a, b], dst),
        [a, b, c] => run(isa, nest, [a, b, c], dst),
        [a, b, c, d] => run(isa, nest, [a, b, c, d], dst),
        _ => {}
    }
}

#[inline(never)]
fn run<const N: usize>(isa: Isa, nest: &Nest, fragments: [Fragment; N], dst: &mut [u8]) {
    vectorized!(isa, {
        let along = nest.axis(0);
        let leads = fragments.map(|fragment| lead(fragment.len as isize, along.src[fragment.slot]));
        let has_gaps = along.dst != nest.row as isize;
        let mut output = Output::new(isa, nest, dst);
        for (at, count) in Runs::new(nest, 0) {
            for step in 0..count {
                let row = advance(at.dst, step, along.dst);
                if has_gaps && output.streams() {
                    // The lines at the ends of a row are shared with a gap, and so must be read.
                    let later = advance(row, 2, along.dst);
                    output.prefetch(later);
                    output.prefetch(later.wrapping_add(nest.row - 1));
                }
                for (fragment, &lead) in fragments.iter().zip(&leads) {
                    let from = advance(at.src[fragment.slot], step, along.src[fragment.slot]);
                    let src =
                        &fragment.src[from.wrapping_add_signed(fragment.offset)..][..fragment.len];
                    output.copy(row.wrapping_add_signed(fragment.offset), src, lead);
                }
            }
        }
    })
}
