//! Writes the rows of results that have a fixed capacity.

use crate::cpu::common::number::{Number, load};
use crate::cpu::fold::{put, put_integer};
use crate::plan::{List, advance};

#[inline(always)]
fn element(list: &List, row: usize, column: usize) -> usize {
    advance(advance(list.offset, row, list.strides[0]), column, list.strides[1])
}

pub(super) fn real_at(dst: &[u8], list: &List, [row, column]: [usize; 2]) -> f32 {
    load(&dst[element(list, row, column)..])
}

/// Writes part of a row, from a column.
#[inline(always)]
pub(super) fn put_reals<const N: usize>(
    dst: &mut [u8],
    list: &List,
    [row, first]: [usize; 2],
    reals: [f32; N],
) {
    if list.strides[1] == size_of::<f32>() as isize {
        let bytes = bytemuck::cast_slice(&reals);
        return dst[element(list, row, first)..][..bytes.len()].copy_from_slice(bytes);
    }
    for (column, real) in (first..).zip(reals) {
        put(dst, element(list, row, column), real);
    }
}

#[inline(always)]
pub(super) fn put_indices(dst: &mut [u8], list: &List, row: usize, indices: &[usize]) {
    for (column, &index) in indices.iter().enumerate() {
        put_integer(dst, element(list, row, column), list.dtype.size(), index as i64);
    }
}

/// Where the rows end that are to be filled after so many in use.
pub(super) fn end_of_unused(capacity: usize, used: usize, leaves_room: bool) -> usize {
    if leaves_room { capacity.min(used + 1) } else { capacity }
}

/// Whether rows of so many `columns` of `size` bytes follow each other with no gaps.
#[inline(always)]
pub(super) fn is_dense(list: &List, columns: usize, size: usize) -> bool {
    list.strides[0] == (columns * size) as isize
        && (columns == 1 || list.strides[1] == size as isize)
}

/// Fills the rows from `first`.
pub(super) fn clear<N: Number>(
    dst: &mut [u8],
    list: &List,
    first: usize,
    columns: usize,
    value: N,
) {
    let (size, rows) = (size_of::<N>(), first..list.capacity);
    if is_dense(list, columns, size) && !rows.is_empty() {
        let elements =
            dst[element(list, first, 0)..][..rows.len() * columns * size].chunks_exact_mut(size);
        return elements.for_each(|it| it.copy_from_slice(bytemuck::bytes_of(&value)));
    }
    for row in rows {
        (0..columns).for_each(|column| put(dst, element(list, row, column), value));
    }
}

/// Fills the rows from `first` with the least index.
pub(super) fn mark_unused(dst: &mut [u8], list: &List, first: usize, columns: usize) {
    match list.dtype.size() {
        4 => clear(dst, list, first, columns, i32::MIN),
        _ => clear(dst, list, first, columns, i64::MIN),
    }
}
