//! Carries out one action on a block, from memory to memory.

use super::arithmetic;
use super::program::Step;
use crate::cpu::convert::convert;
use crate::cpu::round::rounder;
use crate::plan::Action;
use crate::{DType, Function, Storage, Untyped};

/// Only the arithmetic of the types that `S` holds is compiled in.
pub(super) fn apply<S: Storage>(
    step: &Step,
    from: [&[u8]; 3],
    to: &mut [u8],
    len: usize,
    entry_step: isize,
) {
    let &Step { action, dtype, .. } = step;
    if_simd!(isa => if let (Action::Call(first), Some((second, result))) = (action, step.then) {
        let to = &mut to[..len * result.size()];
        return crate::cpu::simd::pair(isa, [first, second], [dtype, result], from, to);
    });
    let ([values, seconds, thirds], bytes) = (from, len * dtype.size());
    match action {
        Action::Take => to[..bytes].copy_from_slice(&values[..bytes]),
        Action::Otherwise => {
            let to = &mut to[..bytes];
            in_vectors!(arithmetic::otherwise(dtype.size(), values, seconds, thirds, to));
        }
        Action::Call(function) => {
            let call = if const { widens::<S>() } { call::<f32> } else { call::<S> };
            call(function, dtype, from, to, len)
        }
        // Operators that round or convert run untyped, which spares other firmware their code.
        Action::Round(rounding) if const { S::ONLY.is_none() } => {
            rounder::<Untyped>(rounding)(dtype, values, &mut to[..bytes])
        }
        Action::Convert(conversion, result) => {
            let convert = match dtype {
                _ if const { S::ONLY.is_none() } => convert::<Untyped, Untyped>,
                _ if const { !widens::<S>() } => return,
                DType::F32 => convert::<f32, S>,
                _ => convert::<S, f32>,
            };
            convert(conversion, [dtype, result], values, &mut to[..len * result.size()]);
        }
        Action::LookUp => {
            if_simd!(isa => if let (Some(table), []) = (seconds.get(..256 * dtype.size()), thirds) {
                use crate::cpu::simd::{look_up, look_up_wide};
                let to = &mut to[..bytes];
                return match dtype.size() {
                    1 => look_up(isa, &table.as_chunks().0[0], values, to),
                    2 => look_up_wide::<u16>(isa, table, values, to),
                    4 => look_up_wide::<u32>(isa, table, values, to),
                    _ => look_up_wide::<u64>(isa, table, values, to),
                };
            });
            let look_up = match dtype.size() {
                1 => look_up::<1>,
                2 => look_up::<2>,
                4 => look_up::<4>,
                _ => look_up::<8>,
            };
            look_up(&values[..len], seconds, thirds, entry_step, to);
        }
        _ => {}
    }
}

/// Whether `S` is a half, whose arithmetic is that of f32.
const fn widens<S: Storage>() -> bool {
    matches!(S::ONLY, Some(DType::F16 | DType::BF16))
}

fn call<S: Storage>(function: Function, dtype: DType, from: [&[u8]; 3], to: &mut [u8], len: usize) {
    let (size, result) =
        (dtype.size(), if function.verdicts().is_some() { 1 } else { dtype.size() });
    let to = &mut to[..len * result];
    if_simd!(isa => if crate::cpu::simd::call::<S>(isa, function, dtype, from, to) {
        return;
    });
    let mut done = 0;
    while done < len {
        let (mut from, mut piece) = (from, len - done);
        for operand in &mut from {
            match operand.len() / size {
                0 => {}
                short if short < len => piece = piece.min(short),
                _ => *operand = &operand[done * size..],
            }
        }
        call_once::<S>(function, dtype, from, &mut to[done * result..][..piece * result]);
        done += piece;
    }
}

fn call_once<S: Storage>(function: Function, dtype: DType, from: [&[u8]; 3], to: &mut [u8]) {
    if_simd!(isa => return fearless_simd::Simd::vectorize(isa, #[inline(always)] || arithmetic::call::<S>(function, dtype, from, to)));
    portably::<S>(function, dtype, from, to);
}

/// Not inlined, so that its frame is not on the stack below the vector unit's.
#[inline(never)]
fn portably<S: Storage>(function: Function, dtype: DType, from: [&[u8]; 3], to: &mut [u8]) {
    arithmetic::call::<S>(function, dtype, from, to);
}

/// With no `starts`, there is one dense table. An element whose table is missing is never used.
fn look_up<const SIZE: usize>(
    bytes: &[u8],
    tables: &[u8],
    starts: &[u8],
    step: isize,
    to: &mut [u8],
) {
    let (entries, to) = (tables.as_chunks::<SIZE>().0, to.as_chunks_mut::<SIZE>().0);
    for ((to, &byte), start) in to.iter_mut().zip(bytes).zip(starts.as_chunks().0) {
        let entry = (i64::from_ne_bytes(*start) as isize).wrapping_add(isize::from(byte) * step);
        *to = entries.get(entry as usize).copied().unwrap_or([0; SIZE]);
    }
    if let ([], Some(table)) = (starts, entries.first_chunk::<256>()) {
        to.iter_mut().zip(bytes).for_each(|(to, &byte)| *to = table[usize::from(byte)]);
    }
}
