//! Moves rows of the common narrow sizes one at a time, at any strides.

use super::Unit;
use super::runs::Runs;
use super::vector::copy_array;
use crate::plan::{Nest, advance};

/// The instance of `$function` for rows of `$size` bytes. Returns false if there is none.
macro_rules! for_size {
    ($size:expr, $function:ident) => {
        for_size!($size, $function; 1, 2, 3, 4, 6, 8, 12, 16)
    };
    ($size:expr, $function:ident; $($known:literal),*) => {
        match $size {
            $($known => $function::<$known>,)*
            _ => return false,
        }
    };
}

/// Returns false, with nothing written, for other sizes.
pub(super) fn strided(nest: &Nest, src: &[u8], dst: &mut [u8]) -> bool {
    for_size!(nest.row, copy_rows)(nest, src, dst);
    true
}

/// Returns false, with nothing written, for other sizes.
pub(in crate::cpu) fn swap(_: Unit, nest: &Nest, data: &mut [u8]) -> bool {
    for_size!(nest.row, swap_rows)(nest, data);
    true
}

fn copy_rows<const SIZE: usize>(nest: &Nest, src: &[u8], dst: &mut [u8]) {
    for_each_row(nest, |to, from| copy_array::<SIZE>(&mut dst[to..], &src[from..]));
}

fn swap_rows<const SIZE: usize>(nest: &Nest, data: &mut [u8]) {
    for_each_row(nest, |to, from| {
        let mut held = [0; SIZE];
        copy_array::<SIZE>(&mut held, &data[to..]);
        data.copy_within(from..from + SIZE, to);
        copy_array::<SIZE>(&mut data[from..], &held);
    });
}

#[inline(always)]
fn for_each_row(nest: &Nest, mut visit: impl FnMut(usize, usize)) {
    let along = nest.axis(0);
    for (at, count) in Runs::new(nest, 0) {
        for step in 0..count {
            visit(advance(at.dst, step, along.dst), advance(at.src[0], step, along.src[0]));
        }
    }
}
