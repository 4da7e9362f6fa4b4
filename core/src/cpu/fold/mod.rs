//! Reduces segments. Some neighbours are taken at a time, a **strip**, as a grid in which each is a
//! row or a column: whichever lets the loops read memory in its order.

mod extremes;
mod reader;
mod results;
mod soft_arg_max;
mod softmax;
mod sums;

pub(super) use extremes::{Extremes, Ranked, best_keys};
pub(super) use reader::{Cast, IS_ROOMY, SegmentReader};
pub(super) use results::{put, put_integer, strips};

use super::common::keys::Keyed;
use super::common::number::with_number;
use crate::cpu::window::Window;
use crate::element::holds;
use crate::plan::{Fold, Segments};
use crate::{DType, Storage, bf16, f16};
use results::Results;

/// The input is stored as `S`.
// Inlined, so that an operator links only the loops of the fold that it names.
#[inline(always)]
pub(super) fn fold<S: Storage>(plan: &Segments, fold: Fold, src: &[u8], window: Window) {
    let dtype = plan.dtype;
    let results = |window| Results { window, narrow: Cast::to_halves::<S>(dtype) };
    match fold {
        Fold::Extreme { order, takes_last, index_type } => with_number!(S, dtype, N => {
            type K = <N as Keyed>::Key;
            let widen = Cast::to_keys::<S, K>(dtype).filter(|_| !order.is_total || dtype.is_float());
            extremes::write::<K>(plan, src, widen, order.prefers_small, takes_last, index_type, results(window))
        }),
        Fold::Mean(DType::F64)
            if const { holds::<S>(DType::I64) || holds::<S>(DType::U64) }
                && !dtype.is_float()
                && dtype.size() == 8 =>
        {
            sums::of_floats::<f64>(
                plan,
                src,
                Some(Cast::new::<S, f64>([dtype, DType::F64])),
                plan.len,
                results(window),
            )
        }
        Fold::Sum(to) | Fold::Mean(to) => {
            let count = if fold == Fold::Sum(to) { 1 } else { plan.len };
            if !dtype.is_float() {
                return with_number!(S, dtype, N => sums::of_integers::<N>(plan, src, count, to, window); u8, i8, u16, i16, u32, i32, u64, i64);
            }
            with_number!(S, dtype, N => {
                type K = <N as Keyed>::Key;
                sums::of_floats::<K>(plan, src, Cast::to_keys::<S, K>(dtype), count, results(window))
            }; f16, bf16, f32, f64)
        }
        Fold::SoftArgMax => soft_arg_max::write(plan, src, window),
        Fold::Softmax => with_number!(S, dtype, N => {
            type K = <N as Keyed>::Key;
            softmax::write::<K>(plan, src, Cast::to_keys::<S, K>(dtype), results(window))
        }; f16, bf16, f32, f64),
    }
}
