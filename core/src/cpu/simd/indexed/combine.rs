//! Applies a batch of decoded updates, by one loop for each type and reduction.

use crate::cpu::common::number::{Number, load, store};
use crate::cpu::common::tuples::within;
use crate::cpu::simd::base::arch::{Isa, narrow_f16, prefetch_once, read, widen_f16};
use crate::cpu::simd::base::vector::{LINE, Vector, WIDTH, copy_short, prefetch, put_cut};
use crate::plan::advance;
use crate::{Element, Reduction, bf16, f16};
use core::ops::{Add, Mul, Sub};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u16x8};

/// A destination up to this size stays in the cache without help.
pub(super) const CACHED: usize = if cfg!(test) { 1024 } else { 256 << 10 };

/// How many cache lines to have on their way.
const LINES_AHEAD: usize = 32;

/// How many tuples ahead to fetch single elements.
pub(super) const AHEAD: usize = 128;

/// One row of `len` bytes for each of some tuples. What lands outside the destination is dropped.
pub(super) struct Batch<'a> {
    /// How far from `to` each row lands.
    pub displacements: &'a [usize],
    pub to: usize,
    /// The next batch's `to`, if that has the same displacements.
    pub onwards: Option<usize>,
    /// The rows lie in `updates`, `stride` apart from `from`.
    pub updates: &'a [u8],
    pub from: usize,
    pub stride: isize,
    pub len: usize,
    pub coming: Coming<'a>,
}

/// What to prefetch while applying single elements.
#[derive(Clone, Copy)]
pub(super) struct Coming<'a> {
    /// Those of the tuples `AHEAD` further on. Empty if there is nothing to prefetch.
    pub displacements: &'a [usize],
    /// Tuples that are still to be decoded lie in `indices`, `stride` apart from `at`.
    pub indices: &'a [u8],
    pub at: usize,
    pub stride: isize,
}

pub(super) trait Combine {
    fn combine(isa: Isa, reduction: Reduction, batch: &Batch, dst: &mut [u8]);
}

/// Not generic, so that the loops are compiled once, here, and not in every crate that scatters.
macro_rules! combine {
    ($($($type:ty),+ => $reduce:ident($add:path, $sub:path, $mul:path);)*) => {$($(
        impl Combine for $type {
            fn combine(isa: Isa, reduction: Reduction, batch: &Batch, dst: &mut [u8]) {
                match reduction {
                    Reduction::Update => replace::<{ size_of::<Self>() }>(isa, batch, dst),
                    Reduction::Add => $reduce(isa, batch, dst, $add),
                    Reduction::Sub => $reduce(isa, batch, dst, $sub),
                    Reduction::Mul => $reduce(isa, batch, dst, $mul),
                    Reduction::Min => reduce(isa, batch, dst, Self::least),
                    Reduction::Max => reduce(isa, batch, dst, Self::greatest),
                }
            }
        }
    )+)*};
}

// Signed integers wrap as unsigned ones do, so they share those loops.
combine! {
    u8, i8 => reduce(u8::plus, u8::minus, u8::times);
    u16, i16 => reduce(u16::plus, u16::minus, u16::times);
    u32, i32 => reduce(u32::plus, u32::minus, u32::times);
    u64, i64 => reduce(u64::plus, u64::minus, u64::times);
    f16 => reduce_f16(f32x8::add, f32x8::sub, f32x8::mul);
    bf16 => reduce_bf16(f32::plus, f32::minus, f32::times);
    f32 => reduce(f32::plus, f32::minus, f32::times);
    f64 => reduce(f64::plus, f64::minus, f64::times);
}

fn replace<const SIZE: usize>(isa: Isa, batch: &Batch, dst: &mut [u8]) {
    apply::<[u8; SIZE]>(isa, batch, dst, copy_short);
}

fn reduce<N: Element>(isa: Isa, batch: &Batch, dst: &mut [u8], step: impl Fn(N, N) -> N) {
    apply::<N>(
        isa,
        batch,
        dst,
        #[inline(always)]
        |row, updates| {
            let size = size_of::<N>();
            for (element, update) in row.chunks_exact_mut(size).zip(updates.chunks_exact(size)) {
                store(element, step(load(element), load(update)));
            }
        },
    );
}

fn reduce_bf16(isa: Isa, batch: &Batch, dst: &mut [u8], step: impl Fn(f32, f32) -> f32) {
    let widen = |half: bf16| f32::from_bits(u32::from(half.to_bits()) << 16);
    reduce(isa, batch, dst, |old, new| bf16::from_f32(step(widen(old), widen(new))));
}

fn reduce_f16(
    isa: Isa,
    batch: &Batch,
    dst: &mut [u8],
    step: impl Fn(f32x8<Isa>, f32x8<Isa>) -> f32x8<Isa>,
) {
    apply::<f16>(
        isa,
        batch,
        dst,
        #[inline(always)]
        |row, updates| {
            for (elements, updates) in row.chunks_mut(WIDTH).zip(updates.chunks(WIDTH)) {
                let old = widen_f16(isa, load_halves(isa, elements));
                let new = widen_f16(isa, load_halves(isa, updates));
                put_cut(elements, narrow_f16(isa, step(old, new)));
            }
        },
    );
}

/// Up to a vector of 16-bit elements.
#[inline(always)]
fn load_halves(isa: Isa, bytes: &[u8]) -> Vector {
    if bytes.len() == 2 {
        return u16x8::splat(isa, load(bytes)).to_bytes();
    }
    let mut padded = [0; WIDTH];
    match bytes.first_chunk() {
        Some(whole) => return read(isa, whole),
        None => copy_short(&mut padded[..bytes.len()], bytes),
    }
    Vector::load_array(isa, padded)
}

/// Calls `merge` on each row and its updates, which are equally long. Elements are `N`.
#[inline(always)]
fn apply<N>(isa: Isa, batch: &Batch, dst: &mut [u8], merge: impl Fn(&mut [u8], &[u8])) {
    let &Batch { displacements, to, updates, from, stride, len, .. } = batch;
    if len == size_of::<N>() && stride == len as isize {
        return apply_elements::<N>(isa, batch, dst, merge);
    }
    if len == size_of::<N>() {
        return apply_spaced::<N>(isa, batch, dst, merge);
    }
    let lines = if dst.len() > CACHED { len.div_ceil(LINE).min(LINES_AHEAD) } else { 0 };
    let ahead = LINES_AHEAD / lines.max(1);
    vectorized!(isa, {
        for (tuple, displacement) in displacements.iter().enumerate() {
            if let Some(later) = displacements.get(tuple + ahead).map(|d| d.wrapping_add(to))
                && later < dst.len()
            {
                for line in 0..lines {
                    prefetch(isa, dst, later + line * LINE);
                }
            }
            if let Some((cut, row)) = within(dst, to.wrapping_add(*displacement), len) {
                merge(row, &updates[advance(from, tuple, stride) + cut..][..row.len()]);
            }
        }
    })
}

/// Like `apply`, where each tuple has one element and those are dense.
#[inline(always)]
fn apply_elements<N>(isa: Isa, batch: &Batch, dst: &mut [u8], merge: impl Fn(&mut [u8], &[u8])) {
    const RUN: usize = 8;
    let &Batch { displacements, to, updates, from, coming, .. } = batch;
    vectorized!(isa, {
        let size = size_of::<N>();
        let Some(last) = dst.len().checked_sub(size) else { return };
        let (runs, rest) = displacements.as_chunks::<RUN>();
        let (for_runs, for_rest) = updates[from..].split_at(runs.len() * RUN * size);
        let later = coming.displacements.as_chunks::<RUN>().0;
        // A closure here would not always be inlined, and would then lose the vector unit.
        macro_rules! apply {
            ($displacement:expr, $update:expr) => {
                let at = to.wrapping_add($displacement);
                if at <= last {
                    merge(&mut dst[at..][..size], $update);
                }
            };
        }
        for (number, (run, values)) in
            runs.iter().zip(for_runs.chunks_exact(RUN * size)).enumerate()
        {
            if let Some(later) = later.get(number) {
                prefetch_once(isa, values, 4 * AHEAD * size);
                prefetch_once(isa, coming.indices, advance(coming.at, number * RUN, coming.stride));
                for displacement in later {
                    prefetch(isa, dst, to.wrapping_add(*displacement).min(last));
                }
            }
            for tuple in 0..RUN {
                apply!(run[tuple], &values[tuple * size..][..size]);
            }
        }
        for (&displacement, update) in rest.iter().zip(for_rest.chunks_exact(size)) {
            apply!(displacement, update);
        }
    })
}

/// Like `apply`, where each row is one element, as in a slice across planes.
#[inline(always)]
fn apply_spaced<N>(isa: Isa, batch: &Batch, dst: &mut [u8], merge: impl Fn(&mut [u8], &[u8])) {
    let &Batch { displacements, to, onwards, updates, from, stride, .. } = batch;
    vectorized!(isa, {
        let size = size_of::<N>();
        let Some(last) = dst.len().checked_sub(size) else { return };
        for (tuple, &displacement) in displacements.iter().enumerate() {
            let at = to.wrapping_add(displacement);
            if at <= last {
                prefetch(isa, dst, onwards.unwrap_or(to).wrapping_add(displacement));
                merge(&mut dst[at..][..size], &updates[advance(from, tuple, stride)..][..size]);
            }
        }
    })
}
