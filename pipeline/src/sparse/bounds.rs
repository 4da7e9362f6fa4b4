//! Moves a threshold ahead of a step that keeps order. Elements are compared by rank, as `plan::Nms` counts it.

use crate::graph::{Kind, Node};
use alloc::vec::Vec;
use clops_core::plan::{Fusion, Others, Threshold, dense};
use clops_core::rule::refit;
use clops_core::{DType, Elementwise, Function, Operator, View, ViewMut};
use core::ops::RangeInclusive;

pub const TRUE: i64 = Threshold::TRUE;

/// Those of a type that can be screened.
pub fn ranks(dtype: DType) -> Option<RangeInclusive<i64>> {
    match dtype {
        DType::F32 => Some(-0x7f80_0000..=0x7f80_0000),
        DType::F16 => Some(-0x7c00..=0x7c00),
        DType::BF16 => Some(-0x7f80..=0x7f80),
        _ => (dtype.size() == 1).then_some(-128..=127),
    }
}

/// A NaN has none.
pub fn rank_of(dtype: DType, element: &[u8]) -> Option<i64> {
    let (magnitude, is_negative) = match *element {
        [byte] if dtype.is_signed() => return Some((byte as i8).into()),
        [byte] => return Some(i64::from(byte) - 128),
        [a, b] => (i64::from(u16::from_ne_bytes([a, b]) & 0x7fff), i16::from_ne_bytes([a, b]) < 0),
        _ => {
            let bits = i32::from_ne_bytes(element.try_into().ok()?);
            ((bits & i32::MAX).into(), bits < 0)
        }
    };
    ranks(dtype)?.contains(&magnitude).then_some(if is_negative { -magnitude } else { magnitude })
}

fn element_of(dtype: DType, rank: i64) -> Vec<u8> {
    let (magnitude, sign) = (rank.unsigned_abs() as u32, u32::from(rank < 0));
    match dtype.size() {
        1 => [(rank + if dtype.is_signed() { 0 } else { 128 }) as u8].into(),
        2 => ((magnitude | sign << 15) as u16).to_ne_bytes().into(),
        _ => (magnitude | sign << 31).to_ne_bytes().into(),
    }
}

/// If `node` is a function of one input alone: that input, a rank that it must reach for the result to reach `least`,
/// and whether that is also enough.
pub fn least_input(nodes: &[Node], node: &Node, least: i64) -> Option<(usize, i64, bool)> {
    use Function::*;
    let (Kind::Operator(op, _), Some(Fusion::Formula(formula))) = (&node.kind, node.fusion())
    else {
        return None;
    };
    let sources: Vec<_> = node.inputs.iter().map(|&input| &nodes[input]).collect();
    let varying = sources.iter().position(|source| source.constant().is_none())?;
    let is_fixed = |it: &Node| {
        it.constant().is_some() && (it.info.len() == 1 || formula.others == Others::Table)
    };
    let (from, to) = (sources[varying].info.dtype(), node.info.dtype());
    let (all, _) = (ranks(from)?, ranks(to)?);
    if !sources[varying + 1..].iter().chain(&sources[..varying]).all(|it| is_fixed(it))
        || (formula.others != Others::Broadcast && varying > 0)
    {
        return None;
    }

    // The step itself, on one element, says what passes.
    let mut infos: Vec<_> = sources.iter().map(|source| source.info.clone()).collect();
    infos[varying] = dense(&infos[varying], &alloc::vec![1; infos[varying].rank()]).ok()?;
    let mut op = op.boxed();
    refit(&mut *op, &infos).ok()?;
    let passes = |rank: i64, least: i64| {
        let (element, result) = (element_of(from, rank), &mut [0; 4][..to.size()]);
        let bytes = sources.iter().map(|source| source.constant().unwrap_or(&element));
        let inputs: Vec<_> =
            infos.iter().zip(bytes).map(|it| View::from_bytes(it.0, it.1)).collect();
        op.run_reference(&inputs, ViewMut::from_bytes(op.output(), result)).is_err()
            || rank_of(to, result).is_some_and(|rank| rank >= least)
    };
    let (mut low, mut high) = all.clone().into_inner();
    if from.size() == 1 {
        let first = { all }.find(|&rank| passes(rank, least)).unwrap_or(high + 1);
        return Some((varying, first, (first..=high).all(|rank| passes(rank, least))));
    }

    // With its other inputs fixed, each of these rises or falls, as do roundings and conversions.
    let margin = match node.operator::<Elementwise>().map(Elementwise::function) {
        None | Some(Add | Sub | Mul | Min | Max | Clip) => 0,
        Some(Greater | GreaterOrEqual | Less | LessOrEqual) => 0,
        Some(Div) if varying == 0 => 0,
        // A polynomial may fall by a last place where the function rises. This is 2^-7 of the result or more.
        Some(Sigmoid | Exp | Tanh) => match to {
            DType::F32 => 1 << 17,
            DType::F16 => 16,
            _ => 2,
        },
        _ => return None,
    };
    let (least, nan) = (least - margin, high + 1);
    if passes(low, least) || passes(nan, least) || !passes(high, least) {
        return None;
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        if passes(middle, least) { high = middle } else { low = middle }
    }
    Some((varying, high, margin == 0))
}
