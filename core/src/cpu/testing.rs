//! Compares the CPU executor, whole and in parts, with the reference.

extern crate std;

use crate::{DType, Operator, TensorInfo, View, ViewMut};
use fastrand::Rng;
pub use std::vec::Vec;

pub fn dense(dtype: DType, shape: &[usize]) -> TensorInfo {
    TensorInfo::new(dtype, shape).unwrap()
}

/// A tensor whose axes lie in memory in `order`, outermost first, with `gap` elements after each
/// run of the innermost.
pub fn laid_out(dtype: DType, shape: &[usize], order: &[usize], gap: usize) -> TensorInfo {
    let (mut strides, mut stride) = (std::vec![0; shape.len()], 1);
    for (depth, &axis) in order.iter().rev().enumerate() {
        strides[axis] = stride as isize;
        stride = stride * shape[axis] + if depth == 0 { gap } else { 0 };
    }
    dense(dtype, shape).with_layout(&strides, gap).unwrap()
}

/// Dense half of the time, and otherwise perhaps permuted, padded, stepped or flipped.
pub fn any_layout(rng: &mut Rng, dtype: DType, shape: &[usize]) -> TensorInfo {
    if rng.bool() || shape.is_empty() {
        return dense(dtype, shape);
    }
    let mut order: Vec<_> = (0..shape.len()).collect();
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let (axis, step) = (rng.usize(..shape.len()), rng.usize(1..3));
    let mut wider = shape.to_vec();
    wider[axis] *= step;
    let mut info = laid_out(dtype, &wider, &order, rng.usize(..3));
    info.select(axis, 0, shape[axis], step as isize);
    flipped(rng, info)
}

/// Now and then an axis runs backwards.
pub fn flipped(rng: &mut Rng, mut info: TensorInfo) -> TensorInfo {
    (0..info.rank()).filter(|_| rng.u8(..4) == 0).for_each(|axis| info.run_backwards(axis));
    info
}

/// Draws shapes until one has at most `most` elements.
pub fn within(most: usize, draw: impl FnMut() -> Vec<usize>) -> Vec<usize> {
    let len =
        |shape: &Vec<_>| shape.iter().fold(1, |len, &extent| usize::saturating_mul(len, extent));
    core::iter::repeat_with(draw).find(|shape| len(shape) <= most).unwrap()
}

/// Indices below `extent`, but for `bad` in a thousand, which are just too large, negative or huge.
pub fn indices(rng: &mut Rng, info: &TensorInfo, extent: usize, bad: usize) -> Vec<u8> {
    let extent = extent as i64;
    let index = |_| match rng.usize(..1000) < bad {
        true => {
            let (negative, any) = (rng.i64(-extent - 1..0), rng.i64(..));
            pick(rng, &[extent, extent, negative, negative, any, -1, -1000, 1 << 31, 1 << 32])
        }
        false => rng.i64(0..extent.max(1)),
    };
    let bytes = |index: i64| index.to_le_bytes().into_iter().take(info.dtype().size());
    (0..info.buffer_len()).map(index).flat_map(bytes).collect()
}

/// A buffer that ends with the view, so that a loop that oversteps it panics.
pub fn noise(rng: &mut Rng, info: &TensorInfo) -> Vec<u8> {
    let mut bytes = std::vec![0; info.buffer_bytes()];
    rng.fill(&mut bytes);
    bytes
}

/// Checks the output's whole buffer, gaps included, after a run and after a run in parts.
#[track_caller]
pub fn check(rng: &mut Rng, op: &impl Operator, inputs: &[Vec<u8>]) {
    let views = op.inputs().iter().zip(inputs).map(|(info, bytes)| View::from_bytes(info, bytes));
    let (views, info): (Vec<_>, _) = (views.collect(), op.output());
    // Shifts the output within its cache line, often by whole elements.
    let shift = rng.usize(..64) & [!0, !7][rng.usize(..2)];
    let before = [&[0; 64][..shift], &noise(rng, info), &[0; 64]].concat();
    let [mut expected, mut whole, mut split] = [before.clone(), before.clone(), before];
    let outcome = op.run_reference(&views, ViewMut::from_bytes(info, &mut expected[shift..]));
    let scratch = &mut std::vec![!0; op.scratch_len()];
    assert_eq!(
        op.run_with_scratch(&views, ViewMut::from_bytes(info, &mut whole[shift..]), scratch),
        outcome
    );
    let parts = op.parts(&views, ViewMut::from_bytes(info, &mut split[shift..]), rng.usize(2..9));
    let mut parts: Vec<_> = parts.unwrap().collect();
    rng.shuffle(&mut parts);
    let skipped: usize =
        parts.into_iter().map(|part| part.run_with_scratch(scratch).unwrap().skipped).sum();
    assert_eq!(skipped, outcome.unwrap().skipped);
    for (how, found) in [("whole", whole), ("in parts", split)] {
        let is_same = same(info.dtype(), &found[shift..], &expected[shift..]);
        assert!(is_same, "{how}: {:?} into {info:?}", op.inputs());
    }
}

/// The same into an output of any layout.
#[track_caller]
pub fn check_into_any(rng: &mut Rng, op: impl Operator, inputs: &[Vec<u8>]) {
    let (output, quant) = (op.output(), op.output().quant());
    let output = any_layout(rng, output.dtype(), output.shape());
    let output = quant.map_or(output.clone(), |quant| output.with_quant(quant).unwrap());
    check(rng, &op.with_output(&output).unwrap(), inputs);
}

/// Equal, except that any NaN stands for any other.
fn same(dtype: DType, found: &[u8], expected: &[u8]) -> bool {
    use super::common::number::load;
    let is_nan = |bytes: &[u8]| match dtype {
        DType::F16 => load::<crate::f16>(bytes).is_nan(),
        DType::BF16 => load::<crate::bf16>(bytes).is_nan(),
        DType::F32 => load::<f32>(bytes).is_nan(),
        DType::F64 => load::<f64>(bytes).is_nan(),
        _ => false,
    };
    let mut pairs = found.chunks(dtype.size()).zip(expected.chunks(dtype.size()));
    found == expected || pairs.all(|(a, b)| a == b || is_nan(a) && is_nan(b))
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

#[track_caller]
pub fn check_on_noise(rng: &mut Rng, op: &impl Operator) {
    let inputs: Vec<_> = op.inputs().iter().map(|info| noise(rng, info)).collect();
    check(rng, op, &inputs);
}

/// Runs `in_place` on `data`, and compares it with the reference of `op`.
#[track_caller]
pub fn check_in_place(op: &impl Operator, mut data: Vec<u8>, in_place: impl FnOnce(ViewMut)) {
    let (info, mut expected) = (&op.inputs()[0], data.clone());
    let output = ViewMut::from_bytes(info, &mut expected);
    op.run_reference(&[View::from_bytes(info, &data)], output).unwrap();
    in_place(ViewMut::from_bytes(info, &mut data));
    assert!(same(info.dtype(), &data, &expected), "in place: {info:?}");
}
