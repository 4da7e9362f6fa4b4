//! Rounds a line of floats at a time.

use super::choose::map;
use crate::cpu::common::rounding::Mode;
use crate::cpu::simd::base::arch::{Isa, narrow_f16, widen_f16};
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::mapper::by_lines;
use crate::cpu::simd::base::order::Runs;
use crate::cpu::simd::base::output::Lines;
use crate::cpu::simd::base::vector::{
    Block, Vector, WIDTH, joined, load, quarters, read_block, store, write_block,
};
use crate::plan::{Map, Nest, advance};
use crate::{DType, Element};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, u32x16};

/// With no `src`, works in place.
pub(crate) fn round<N: Element, M: Mode>(isa: Isa, plan: &Map, src: Option<&[u8]>, dst: &mut [u8]) {
    let Some(src) = src else { return in_place::<N, M>(isa, &plan.nest, dst) };
    map(isa, plan, src, dst, &|src, lines, lead| kernel::<N, M>(isa, src, lines, lead));
}

/// Rounds one row, which fills whole lines of `dst`.
pub(crate) fn round_row<N: Element, M: Mode>(isa: Isa, src: &[u8], dst: &mut [u8]) {
    kernel::<N, M>(isa, src, &mut Lines::cached(dst), 0);
}

fn kernel<N: Element, M: Mode>(isa: Isa, src: &[u8], lines: &mut Lines, lead: isize) {
    by_lines::<N, N>(
        isa,
        src,
        lines,
        lead,
        #[inline(always)]
        |src| rounded::<N, M>(read_block(isa, src)),
    )
}

fn in_place<N: Element, M: Mode>(isa: Isa, nest: &Nest, data: &mut [u8]) {
    let along = nest.axis(0);
    vectorized!(isa, {
        for (at, count) in Runs::new(nest, 0) {
            for step in 0..count {
                let start = advance(at.dst, step, along.dst);
                let end = start + nest.row;
                for line in data[start..end].as_chunks_mut().0 {
                    let block = rounded::<N, M>(read_block(isa, line));
                    write_block(line, block);
                }
                for at in (end - nest.row % LINE..end).step_by(WIDTH) {
                    let block = rounded::<N, M>(Block::block_splat(load(isa, data, at)));
                    store(&mut data[..end], at, quarters(block)[0]);
                }
            }
        }
    })
}

/// A rounded half-width float fits its own type, so narrowing it is exact.
#[inline(always)]
fn rounded<N: Element, M: Mode>(bytes: Block) -> Block {
    match N::DTYPE {
        DType::F16 => {
            let [a, b, c, d] = quarters(bytes);
            joined([
                rounded_f16::<M>(a),
                rounded_f16::<M>(b),
                rounded_f16::<M>(c),
                rounded_f16::<M>(d),
            ])
        }
        DType::BF16 => {
            let pairs = u32x16::from_bytes(bytes);
            let low = M::lanes(f32x16::from_bits(pairs << 16)).to_bits();
            let high = M::lanes(f32x16::from_bits(pairs & 0xffff_0000)).to_bits();
            (low >> 16 | high).to_bytes()
        }
        DType::F32 => M::lanes(f32x16::from_bytes(bytes)).to_bytes(),
        _ => M::lanes(f64x8::from_bytes(bytes)).to_bytes(),
    }
}

#[inline(always)]
fn rounded_f16<M: Mode>(halves: Vector) -> Vector {
    narrow_f16(halves.simd, M::lanes(widen_f16(halves.simd, halves)))
}
