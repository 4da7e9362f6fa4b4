//! Seeded reductions and rankings, with rows and columns either side of a vector, a tile and a block.

use super::testing::*;
use crate::DType::{self, *};
use crate::conversion::Value;
use crate::{Aggregate, ArgReduce, Operator, Reduce, Softmax, TensorInfo, TopK, View, ViewMut};
use fastrand::Rng;

const EXTENTS: [usize; 16] = [1, 2, 3, 7, 16, 17, 33, 64, 65, 100, 253, 257, 600, 1030, 2100, 4200];

fn any_input(rng: &mut Rng, dtype: DType) -> TensorInfo {
    let shape = within(18_000, || (0..rng.usize(1..4)).map(|_| pick(rng, &EXTENTS)).collect());
    any_layout(rng, dtype, &shape)
}

/// Numbers that tie often or seldom, now and then with zeros of both signs, infinities or NaNs.
fn numbers(rng: &mut Rng, info: &TensorInfo) -> Vec<u8> {
    let (mut bytes, kinds) = (noise(rng, info), pick(rng, &[2, 9, 100_000]));
    let (special, rarity) =
        (pick(rng, &[-0.0, -0.0, f64::NAN, f64::NEG_INFINITY]), pick(rng, &[2, 300, 1 << 30]));
    for element in
        bytes.chunks_mut(info.dtype().size()).filter(|_| info.dtype().is_float() || kinds < 10)
    {
        let number = f64::from(rng.i32(1 - kinds..=0)) * 20.1 / f64::from(kinds);
        let value = if info.dtype().is_float() { number } else { -number };
        Value::Float(if rng.u32(..rarity) == 0 { special } else { value })
            .store(info.dtype(), element);
    }
    bytes
}

#[track_caller]
fn check_on_numbers(rng: &mut Rng, op: impl Operator) {
    let input = numbers(rng, &op.inputs()[0]);
    check_into_any(rng, op, &[input]);
}

fn any_axes(rng: &mut Rng, input: &TensorInfo) -> Vec<i32> {
    let first = rng.i32(0..input.rank() as i32);
    (0..input.rank() as i32).filter(|&axis| axis == first || rng.u8(..4) == 0).collect()
}

#[test]
fn aggregates_of_any_axes() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..500 {
        let dtype = pick(rng, &[F32, F32, F32, F16, BF16, F64, U8, I8, U16, I32, U64, Bool]);
        let (input, kinds) =
            (any_input(rng, dtype), &Aggregate::ALL[..if dtype == Bool { 2 } else { 4 }]);
        let reduce = Reduce::new(&input, pick(rng, kinds), &any_axes(rng, &input));
        check_on_numbers(rng, reduce.unwrap());
    }
}

#[test]
fn positions_of_extremes_on_any_axes() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..400 {
        let dtype = pick(rng, &[F32, F32, F16, F64, U8, I8, I16, U32, I64, Bool]);
        let (input, new) = (any_input(rng, dtype), pick(rng, &[ArgReduce::max, ArgReduce::min]));
        let op = new(&input, &any_axes(rng, &input), pick(rng, &[I32, I64])).unwrap();
        let op = if rng.bool() { op.last_of_ties() } else { op };
        check_on_numbers(rng, op);
    }
}

#[test]
fn softmax_on_any_axis() {
    let rng = &mut Rng::with_seed(3);
    for _ in 0..200 {
        let dtype = pick(rng, &[F32, F32, F32, F16, F64]);
        let input = any_input(rng, dtype);
        let softmax = Softmax::new(&input, rng.i32(0..input.rank() as i32));
        check_on_numbers(rng, softmax.unwrap());
    }
}

#[test]
fn a_sum_of_more_blocks_than_one_block_has_terms() {
    let rng = &mut Rng::with_seed(4);
    for shape in [[65_537, 1], [66_000, 16]] {
        check_on_numbers(rng, Reduce::new(&dense(F32, &shape), Aggregate::Sum, &[0]).unwrap());
    }
}

#[test]
fn rankings_of_any_numbers() {
    let rng = &mut Rng::with_seed(6);
    for _ in 0..300 {
        let dtype = pick(rng, &[F32, F32, F16, F64, U8, I8, I16, U32, I64]);
        let (input, new) = (any_input(rng, dtype), pick(rng, &[TopK::largest, TopK::smallest]));
        let k = pick(rng, &[1, 5, 33]).min(input.shape()[input.rank() - 1]);
        let top = new(&input, -1, k, I32).unwrap();
        let bytes = numbers(rng, &input);
        let inputs = [View::from_bytes(&input, &bytes)];
        let [found, expected] = [false, true].map(|is_reference| {
            let mut buffers = [0, 1].map(|at| [0].repeat(top.outputs()[at].buffer_bytes()));
            let outputs = top.outputs().iter().zip(&mut buffers);
            let outputs: &mut Vec<_> =
                &mut outputs.map(|(info, it)| ViewMut::from_bytes(info, it)).collect();
            match is_reference {
                true => top.run_reference(&inputs, outputs),
                false => top.run_with_scratch(&inputs, outputs, &mut [0].repeat(top.scratch_len())),
            }
            .unwrap();
            buffers
        });
        assert!(found == expected, "{top:?}");
    }
}

#[test]
fn the_largest_in_any_order_of_scores() {
    let rng = &mut Rng::with_seed(5);
    for round in 0..60 {
        let (len, k, kinds) =
            (rng.usize(400..9000), pick(rng, &[1, 5, 33, 300]), pick(rng, &[1, 40, 100_000]));
        let mut scores: Vec<_> = (0..len).map(|_| rng.i32(0..kinds) as f32 - 20.0).collect();
        scores[..[0, len / 2, len][round % 3]].sort_by(f32::total_cmp);
        let mut expected: Vec<_> = (0..len as i32).collect();
        expected.sort_by(|&a, &b| scores[b as usize].total_cmp(&scores[a as usize]));
        let top = TopK::largest(&dense(F32, &[len]), 0, k, I32).unwrap();
        let (mut values, mut found) = ([0.0].repeat(k), [0].repeat(k));
        top.run(&scores, &mut values, &mut found, &mut [0].repeat(top.scratch_len())).unwrap();
        assert_eq!(found, expected[..k], "the best {k} of {len}");
    }
}
