//! Reduces segments: either a piece of one at a time, or one element from each of many neighbours.

mod coming;
mod extremes;
mod keys;
mod lines;
mod reader;
mod results;
mod softmax;
mod sums;

pub(super) use extremes::Extremes;
pub(super) use keys::{Key, Keyed, Keying};
pub(super) use reader::{IS_ROOMY, PIECE, SegmentReader};
pub(super) use results::{put, put_integer, strips};

use super::common::cast::Castable;
use super::common::number::with_number;
use crate::cpu::window::Window;
use crate::plan::{Fold, Segments, advance};
use crate::{DType, Storage, bf16, f16};

/// The input is stored as `S`.
// Inlined, so that an operator links only the loops of the fold that it names.
#[inline(always)]
pub(super) fn fold<S: Storage>(plan: &Segments, fold: Fold, src: &[u8], dst: Window) {
    match fold {
        Fold::Extreme { order, takes_last, index_type } => with_number!(S, plan.dtype, N => {
            let extremes = Extremes::<N>::new(Keying::new(plan.dtype, order), takes_last);
            write_extremes(SegmentReader::new(plan, src), extremes, index_type, dst)
        }),
        Fold::Mean(DType::F64) if !plan.dtype.is_float() && plan.dtype.size() == 8 => {
            with_number!(S, plan.dtype, N => {
                sums::write::<N, f64>(SegmentReader::new(plan, src), plan.len, DType::F64, dst)
            }; u64, i64)
        }
        Fold::Sum(to) | Fold::Mean(to) => with_number!(S, plan.dtype, N => {
            let count = if fold == Fold::Sum(to) { 1 } else { plan.len };
            sums::write::<N, <N as Castable>::Wide>(SegmentReader::new(plan, src), count, to, dst)
        }),
        Fold::Softmax => with_number!(S, plan.dtype, N => {
            softmax::write::<N>(SegmentReader::new(plan, src), dst)
        }; f16, bf16, f32, f64),
    }
}

fn write_extremes<N: Keyed>(
    mut reader: SegmentReader<N>,
    mut extremes: Extremes<N>,
    index_type: Option<DType>,
    mut dst: Window,
) {
    let (plan, beside) = (reader.plan, reader.plan.beside());
    strips(plan, Some(dst.reached(0)), reader.width(), |at, count| {
        let (_, positions) = extremes.find(&mut reader, at.src[0], count);
        let positions = positions.iter().copied();
        match index_type.map(DType::size) {
            Some(1) => dst.write(at.dst, beside.dst, positions, |position| position as u8),
            Some(2) => dst.write(at.dst, beside.dst, positions, |position| position as u16),
            Some(4) => dst.write(at.dst, beside.dst, positions, |position| position),
            Some(_) => dst.write(at.dst, beside.dst, positions, u64::from),
            None => {
                let mut start = at.src[0];
                dst.write(at.dst, beside.dst, positions, |position| {
                    let best = reader.element(start, position as usize);
                    start = advance(start, 1, beside.src[0]);
                    best
                });
            }
        }
    });
}
