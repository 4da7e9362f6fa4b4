use super::common::walk::Walk;
use crate::plan::{Nest, Requant};

pub(super) fn copy(nest: &Nest, src: &[u8], dst: &mut [u8]) {
    if_simd!(isa => return super::simd::copy(isa, nest, src, dst, &mut |_| {}));
    for at in Walk::rows(nest) {
        dst[at.dst..][..nest.row].copy_from_slice(&src[at.src[0]..][..nest.row]);
    }
}

// Not inlined, so that the table is on the stack only while it is needed.
#[inline(never)]
pub(super) fn look_up(nest: &Nest, change: &Requant, src: &[u8], dst: &mut [u8]) {
    let table = change.table();
    for at in Walk::rows(nest) {
        if_simd!(isa => if nest.row >= super::common::tiles::CHUNK {
            super::simd::look_up(isa, &table, &src[at.src[0]..], &mut dst[at.dst..][..nest.row]);
            continue;
        });
        // Not a zip, whose code firmware would link for this loop alone.
        let from = &src[at.src[0]..][..nest.row];
        for (number, to) in dst[at.dst..][..nest.row].iter_mut().enumerate() {
            *to = table[usize::from(from[number])];
        }
    }
}

pub(super) fn fill(nest: &Nest, pattern: [u8; 8], dst: &mut [u8]) {
    if_simd!(isa => return super::simd::fill(isa, nest, pattern, dst));
    for at in Walk::rows(nest) {
        let (words, rest) = dst[at.dst..][..nest.row].as_chunks_mut();
        words.fill(pattern);
        rest.copy_from_slice(&pattern[..rest.len()]);
    }
}

pub(super) fn swap(nest: &Nest, data: &mut [u8]) {
    for at in Walk::rows(nest) {
        let (low, high) = data.split_at_mut(at.dst.max(at.src[0]));
        low[at.dst.min(at.src[0])..][..nest.row].swap_with_slice(&mut high[..nest.row]);
    }
}
