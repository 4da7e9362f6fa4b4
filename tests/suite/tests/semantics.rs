//! Small cases with known values, on every backend. Each stands for a kind of fault.

use anyhow::Result;
use clops_core::Reduction::{Add, Max, Min, Mul, Sub, Update};
use clops_core::*;
use clops_harness::{Case, HostTensor};
use clops_tests::known::{expect, expect_output, quantized, row, tensor, unary};
use clops_tests::{backends, dense};
use std::fmt::Debug;

/// Scatters `updates` into single elements of zeros.
#[track_caller]
fn in_zeros<T: Element + Debug>(
    (shape, wrap): (&[usize], bool),
    (indices, updates): (&HostTensor, &[T]),
    expected: &[T],
    skipped: usize,
) {
    let updates = tensor(indices.info.shape().split_last().unwrap().1, updates);
    let op = Scatter::into_zeros(&dense(T::DTYPE, shape), &indices.info, &updates.info, Update);
    expect_output(op.unwrap().wrap_negative(wrap), &[indices, &updates], 0, expected, skipped);
}

/// Applies all the updates to one element.
#[track_caller]
fn expect_chain<T: Element + Debug>(reduction: Reduction, start: T, updates: &[T], expected: T) {
    let (data, indices, updates) =
        (row(&[start]), tensor(&[updates.len(), 1], &vec![0; updates.len()]), row(updates));
    let op = Scatter::new(&data.info, &indices.info, &updates.info, reduction).unwrap();
    expect(op, &[&data, &indices, &updates], &[expected]);
}

#[test]
fn tuples_are_read_by_one_rule() {
    // A batch axis of size one.
    in_zeros((&[4], false), (&tensor(&[1, 2, 1], &[3, 0]), &[7, 9]), &[9, 0, 0, 7], 0);
    // The tuple's length is not the rank.
    in_zeros((&[2, 3], false), (&tensor(&[2, 2], &[0, 2, 1, 0]), &[5, 6]), &[0, 0, 5, 6, 0, 0], 0);
    // A component wraps by its own axis.
    in_zeros((&[2, 3], true), (&tensor(&[1, 2], &[0, -1]), &[9]), &[0, 0, 9, 0, 0, 0], 0);
    // One bad component skips the tuple.
    in_zeros((&[2, 3], false), (&tensor(&[1, 2], &[0, 4]), &[9]), &[0; 6], 1);
    // The type of the data does not matter.
    let indices = tensor(&[3, 1], &[-1, 1, 2]);
    in_zeros((&[5], false), (&indices, &[10, 11, 12]), &[0, 11, 12, 0, 0], 1);
    in_zeros((&[5], false), (&indices, &[10f32, 11.0, 12.0]), &[0.0, 11.0, 12.0, 0.0, 0.0], 1);
}

#[test]
fn an_index_is_not_cut_to_32_bits() {
    for wrap in [false, true] {
        let indices = tensor(&[2, 1], &[(1i64 << 32) + 1, -(1 << 32) - 1]);
        in_zeros((&[4], wrap), (&indices, &[9, 9]), &[0; 4], 2);
        in_zeros((&[4], wrap), (&tensor(&[1, 1], &[u32::MAX]), &[9]), &[0; 4], 1);
    }
}

#[test]
fn max_is_not_built_from_add() {
    expect_chain(Max, f32::NEG_INFINITY, &[1.0, 0.5], 1.0);
}

#[test]
fn a_float_sum_keeps_its_order() {
    expect_chain(Add, 0f32, &[1e8, 1.0, -1e8, 1.0], 1.0);
    // Long enough to be sorted, and folded by a whole work-group.
    expect_chain(Add, 0f32, &[1e8, 1.0, -1e8, 1.0].repeat(300), 1.0);
    expect_chain(Add, f16::from_f32(2048.0), &[f16::ONE; 200], f16::from_f32(2048.0));
}

#[test]
fn min_and_max_order_nans_zeros_and_subnormals() {
    expect_chain(Min, f32::NAN, &[3.0, f32::NAN], 3.0);
    expect_chain(Max, f32::NAN, &[f32::NAN], f32::NAN);
    expect_chain(Min, 0f32, &[-0.0, 0.0], -0.0);
    expect_chain(Max, -0f32, &[0.0, -0.0], 0.0);
    expect_chain(Max, 0f32, &[1e-44, 1e-45], 1e-44);
}

#[test]
fn integers_wrap() {
    expect_chain(Add, 250u8, &[10], 4);
    expect_chain(Sub, i16::MIN, &[1], i16::MAX);
    expect_chain(Mul, 1i32 << 30, &[4], 0);
}

#[test]
fn a_quantized_zero_start_is_the_zero_point() -> Result<()> {
    let (indices, updates) = (tensor(&[1, 1], &[1]), quantized(row(&[-9i8]), 0.5, -5));
    let output = quantized(row(&[0i8; 3]), 0.5, -5).info;
    let op = Scatter::into_zeros(&output, &indices.info, &updates.info, Min)?;
    expect(op, &[&indices, &updates], &[-5i8, -9, -5]);
    Ok(())
}

#[test]
fn reversing_no_axis_is_a_copy() {
    unary(&row(&[1f32]), |x| Reverse::new(x, &[]), &[1f32]);
}

#[test]
fn a_bad_axis_is_refused_with_nothing_to_do() -> Result<()> {
    let (empty, axes, refusal) = (row::<f32>(&[]), row(&[3u32]), Error::Axis { axis: 3, rank: 1 });
    assert_eq!(Reverse::new(&empty.info, &[3]).err(), Some(refusal));
    let case = Case::new(ReverseBy::new(&empty.info, &axes.info)?, vec![empty, axes]);
    for backend in backends() {
        assert_eq!(case.result(&backend).err(), Some(refusal.into()), "on {backend}");
    }
    Ok(())
}

#[test]
fn a_batch_of_one_keeps_its_channels() {
    let input = tensor(&[1, 2, 2, 3], &[1u8, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
    let mirrored = [4u8, 5, 6, 1, 2, 3, 10, 11, 12, 7, 8, 9];
    unary(&input, |x| Reverse::new(x, &[2, -2]), &mirrored);
    unary(&input, |x| Reverse::with_axis_order(x, &[1], AxisOrder::InnermostFirst), &mirrored);
}

#[test]
fn an_empty_input_joins_and_so_do_thirty_two_in_order() -> Result<()> {
    let numbers: Vec<i32> = (0..32).collect();
    let singles = numbers.iter().map(|&number| row(&[number])).collect();
    for inputs in [vec![row::<i32>(&[]), row(&numbers)], singles] {
        let infos: Vec<_> = inputs.iter().map(|input| input.info.clone()).collect();
        expect(Concat::new(infos, 0)?, &inputs, &numbers);
    }
    Ok(())
}

#[test]
fn signed_values_requantize_as_signed() {
    let [input, output] = [1.0, 2.0].map(|scale| quantized(row(&[-3i8, -1, 1, 3]), scale, 0));
    unary(&input, |x| Concat::new([x.clone()], 0)?.with_output(&output.info), &[-2i8, 0, 0, 2]);
}

#[test]
fn floor_sees_a_subnormal() {
    let input = row(&[f32::from_bits(0x8000_0001), f32::from_bits(1)]);
    unary(&input, Floor::new, &[-1f32, 0.0]);
    unary(&input, Ceil::new, &[-0f32, 1.0]);
}

#[test]
fn floor_does_not_go_through_an_integer() {
    unary(&row(&[3e9, -0.0, f32::NAN, -0.5]), Floor::new, &[3e9, -0.0, f32::NAN, -1.0]);
}

#[test]
fn a_size_that_is_no_multiple_of_the_group() {
    let whole: Vec<_> = (0..757).map(|number| number as f32).collect();
    unary(&row(&whole.iter().map(|whole| whole + 0.5).collect::<Vec<_>>()), Floor::new, &whole);
    let backwards: Vec<_> = whole.iter().rev().copied().collect();
    unary(&row(&whole), |x| Reverse::new(x, &[0]), &backwards);
}

#[test]
fn round_takes_ties_to_even() {
    let input = row(&[0.5f64, 1.5, -2.5, 2f64.powi(51) + 0.5, 2f64.powi(20) + 1.5, -0.7]);
    unary(&input, Round::new, &[0.0, 2.0, -2.0, 2f64.powi(51), 2f64.powi(20) + 2.0, -1.0]);
}

#[track_caller]
fn expect_cast<T: Element, U: Element + Debug>(from: &[T], to: &[U]) {
    unary(&row(from), |x| Cast::new(x, U::DTYPE), to);
}

#[test]
fn floats_saturate_into_integers_and_integers_wrap() {
    expect_cast(&[300f32, -1.0, f32::NAN, 254.9, f32::INFINITY], &[255u8, 0, 0, 254, 255]);
    expect_cast(&[3e9f32, -3e9, -1.9], &[i32::MAX, i32::MIN, -1]);
    expect_cast(&[1e19f64, -1e19, f64::NAN], &[i64::MAX, i64::MIN, 0]);
    expect_cast(&[257i32, -1], &[1u8, 255]);
    expect_cast(&[-1i8], &[u64::MAX]);
}

#[test]
fn a_cast_rounds_once() {
    // Each lies just above a tie, and by way of f32 would land on it.
    expect_cast(&[1.0 + 2f64.powi(-11) + 2f64.powi(-40)], &[f16::from_bits(0x3c01)]);
    expect_cast(&[(1i32 << 30) + (1 << 22) + 1], &[bf16::from_bits(0x4e81)]);
    expect_cast(&[65519.9f32, 65520.0, 3e-8], &[f16::MAX, f16::INFINITY, f16::from_bits(1)]);
}

#[test]
fn quantizing_rounds_before_it_adds_the_zero_point() {
    let input = row(&[1f32, 3.0, f32::NAN, -1e9, 1e9]);
    unary(&input, |x| Quantize::new(x, DType::I8, Quant::new(2.0, 1)?), &[1i8, 3, 1, -128, 127]);
    let stored = quantized(row(&[0u8, 131]), 0.5, 128);
    unary(&stored, |x| Dequantize::new(x, DType::F32), &[-64f32, 1.5]);
}

#[test]
fn pads_may_be_longer_than_the_axis() {
    for (mode, expected) in [
        (PadMode::Zero, [0u8, 0, 0, 0, 0, 1, 2, 3, 0]),
        (PadMode::Edge, [1, 1, 1, 1, 1, 1, 2, 3, 3]),
        (PadMode::Reflect, [2, 1, 2, 3, 2, 1, 2, 3, 2]),
        (PadMode::Wrap, [2, 3, 1, 2, 3, 1, 2, 3, 1]),
    ] {
        unary(&row(&[1u8, 2, 3]), |x| Pad::new(x, &[[5, 1]], mode), &expected);
    }
}

#[test]
fn a_crop_may_run_on_into_the_padding() {
    let input = row(&[1u8, 2, 3]);
    for pads in [[-4, 3], [3, -4]] {
        unary(&input, |x| Pad::constant(x, &[pads], 7u8), &[7u8, 7]);
    }
    assert!(Pad::new(&input.info, &[[-5, 1]], PadMode::Zero).is_err());
}

#[test]
fn a_tile_may_need_more_loops_than_a_plan_holds() {
    let source = |at: u32| (0..5).map(|axis| (at >> (2 * axis) & 1) << axis).sum::<u32>() as u8;
    let input = tensor(&[2; 5], &(0..32).collect::<Vec<u8>>());
    unary(&input, |x| Tile::new(x, &[2; 5]), &(0..1024).map(source).collect::<Vec<_>>());
}

#[test]
fn gather_counts_an_index_once_however_many_rows_read_it() -> Result<()> {
    let (data, indices) =
        (quantized(tensor(&[2, 3], &[1u8, 2, 3, 4, 5, 6]), 1.0, 9), row(&[-1i64, 3, -4]));
    let op = Gather::new(&data.info, &indices.info, 1)?.skip_out_of_range(true);
    expect_output(op, &[data, indices], 0, &[3u8, 9, 9, 6, 9, 9], 2);
    Ok(())
}

#[track_caller]
fn expect_mean<T: Element + Debug>(start: T, updates: &[T], expected: T) {
    let (data, indices, updates) =
        (row(&[start, start]), tensor(&[updates.len(), 1], &vec![0; updates.len()]), row(updates));
    let op = ScatterMean::new(&data.info, &indices.info, &updates.info).unwrap();
    expect(op, &[&data, &indices, &updates], &[expected, start]);
}

#[test]
fn a_mean_counts_the_original_and_sums_without_overflow() {
    expect_mean(1f32, &[3.0, 6.0], 10.0 / 3.0);
    expect_mean(-1i8, &[-2], -2);
    expect_mean(i64::MAX, &[i64::MAX, i64::MAX - 1], i64::MAX - 1);
    expect_mean(i64::MIN, &[i64::MIN, i64::MIN + 2], i64::MIN);
    expect_mean(u64::MAX, &[u64::MAX; 50], u64::MAX);
    expect_mean(f16::MAX, &[f16::MAX; 3], f16::MAX);
}
