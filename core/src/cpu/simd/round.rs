//! Rounds a vector of floats at a time.

use super::Unit;
use super::arch::{narrow_f16, read, widen_f16, write};
use super::output::{LINE, Line, Output};
use super::runs::{Runs, lead, read_ahead};
use super::vector::{Vector, WIDTH, load, store};
use crate::cpu::round::Mode;
use crate::plan::{Nest, advance};
use crate::{DType, Element};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f64x2, u32x4};

/// With no `src`, works in place.
pub(in crate::cpu) fn round<N: Element, M: Mode>(
    unit: Unit,
    nest: &Nest,
    src: Option<&[u8]>,
    dst: &mut [u8],
) {
    match src {
        Some(src) => from_source::<N, M>(unit, nest, src, dst),
        None => in_place::<N, M>(unit, nest, dst),
    }
}

fn from_source<N: Element, M: Mode>(unit: Unit, nest: &Nest, src: &[u8], dst: &mut [u8]) {
    vectorized!(unit, {
        let along = nest.axis(0);
        let lead = lead(nest.row as isize, along.src[0]);
        let mut output = Output::new(unit, nest, dst);
        let piece = output.piece();
        for (at, count) in Runs::new(nest, 0) {
            for step in 0..count {
                let mut to = advance(at.dst, step, along.dst);
                let mut from = advance(at.src[0], step, along.src[0]);
                let end = to + nest.row;
                while to < end {
                    let len = piece.min(end - to);
                    let (room, lines) = (output.room(to, len), src[from..][..len].as_chunks().0);
                    for (line, to) in lines.iter().zip(room.as_chunks_mut().0) {
                        read_ahead(unit, line, 0, lead);
                        write_line(to, rounded_line::<N, M>(unit, line));
                    }
                    for done in (size_of_val(lines)..len).step_by(WIDTH) {
                        store(room, done, rounded::<N, M>(unit, load(unit, src, from + done)));
                    }
                    (to, from) = (to + len, from + len);
                }
            }
        }
    })
}

fn in_place<N: Element, M: Mode>(unit: Unit, nest: &Nest, data: &mut [u8]) {
    let along = nest.axis(0);
    vectorized!(unit, {
        for (at, count) in Runs::new(nest, 0) {
            for step in 0..count {
                let start = advance(at.dst, step, along.dst);
                let end = start + nest.row;
                for line in data[start..end].as_chunks_mut().0 {
                    let vectors = rounded_line::<N, M>(unit, line);
                    write_line(line, vectors);
                }
                for at in (end - nest.row % LINE..end).step_by(WIDTH) {
                    let vector = rounded::<N, M>(unit, load(unit, data, at));
                    store(&mut data[..end], at, vector);
                }
            }
        }
    })
}

#[inline(always)]
fn rounded_line<N: Element, M: Mode>(unit: Unit, line: &Line) -> [Vector; LINE / WIDTH] {
    let mut vectors = [Vector::splat(unit, 0); _];
    for (vector, bytes) in vectors.iter_mut().zip(line.as_chunks().0) {
        *vector = rounded::<N, M>(unit, read(unit, bytes));
    }
    vectors
}

#[inline(always)]
fn write_line(line: &mut Line, vectors: [Vector; LINE / WIDTH]) {
    for (bytes, vector) in line.as_chunks_mut().0.iter_mut().zip(vectors) {
        write(bytes, vector);
    }
}

/// A rounded half-width float fits its own type, so narrowing it is exact.
#[inline(always)]
fn rounded<N: Element, M: Mode>(unit: Unit, bytes: Vector) -> Vector {
    match N::DTYPE {
        DType::F16 => narrow_f16(unit, M::lanes(widen_f16(unit, bytes))),
        DType::BF16 => {
            let pairs = u32x4::from_bytes(bytes);
            let low = M::lanes(f32x4::from_bits(pairs << 16)).to_bits();
            let high = M::lanes(f32x4::from_bits(pairs & 0xffff_0000)).to_bits();
            (low >> 16 | high).to_bytes()
        }
        DType::F32 => M::lanes(f32x4::from_bytes(bytes)).to_bytes(),
        _ => M::lanes(f64x2::from_bytes(bytes)).to_bytes(),
    }
}
