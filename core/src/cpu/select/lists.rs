//! Writes the rows of results that have a fixed capacity.

use crate::cpu::fold::{put, put_integer};
use crate::plan::{List, advance};

#[inline(always)]
fn element(list: &List, row: usize, column: usize) -> usize {
    advance(advance(list.offset, row, list.strides[0]), column, list.strides[1])
}

pub(super) fn put_row(dst: &mut [u8], list: &List, row: usize, reals: [f32; 6]) {
    for (column, real) in reals.into_iter().enumerate() {
        put(dst, element(list, row, column), real);
    }
}

#[inline(always)]
pub(super) fn put_indices(dst: &mut [u8], list: &List, row: usize, indices: &[usize]) {
    for (column, &index) in indices.iter().enumerate() {
        put_integer(dst, element(list, row, column), list.dtype.size(), index as i64);
    }
}

/// Fills the rows from `first` with the least index.
pub(super) fn mark_unused(dst: &mut [u8], list: &List, first: usize, columns: usize) {
    let size = list.dtype.size();
    for column in 0..columns {
        for row in first..list.capacity {
            put_integer(dst, element(list, row, column), size, -1 << (8 * size - 1));
        }
    }
}
