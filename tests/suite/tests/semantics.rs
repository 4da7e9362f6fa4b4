//! Small cases with known values, on every backend. Each stands for a kind of fault.

use anyhow::Result;
use clops_core::Reduction::{Add, Max, Min, Mul, Sub, Update};
use clops_core::*;
use clops_harness::{Case, HostTensor};
use clops_tests::known::{expect, expect_output, quantized, row, tensor};
use clops_tests::{backends, dense};
use std::fmt::Debug;

#[track_caller]
fn expect_in_zeros<T: Element + Debug>(
    shape: &[usize],
    wrap: bool,
    [indices, updates]: [HostTensor; 2],
    expected: &[T],
    skipped: usize,
) {
    let op =
        Scatter::into_zeros(&dense(T::DTYPE, shape), &indices.info, &updates.info, Update).unwrap();
    expect_output(op.wrap_negative(wrap), &[indices, updates], 0, expected, skipped);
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
fn a_batch_axis_of_size_one() {
    expect_in_zeros(
        &[4],
        false,
        [tensor(&[1, 2, 1], &[3, 0]), tensor(&[1, 2], &[7, 9])],
        &[9, 0, 0, 7],
        0,
    );
}

#[test]
fn the_tuple_length_is_not_the_rank() {
    expect_in_zeros(
        &[2, 3],
        false,
        [tensor(&[2, 2], &[0, 2, 1, 0]), row(&[5, 6])],
        &[0, 0, 5, 6, 0, 0],
        0,
    );
}

#[test]
fn a_component_wraps_by_its_own_axis() {
    expect_in_zeros(&[2, 3], true, [tensor(&[1, 2], &[0, -1]), row(&[9])], &[0, 0, 9, 0, 0, 0], 0);
}

#[test]
fn the_index_rule_is_the_same_for_every_type() {
    let indices = tensor(&[3, 1], &[-1, 1, 2]);
    expect_in_zeros(&[5], false, [indices.clone(), row(&[10, 11, 12])], &[0, 11, 12, 0, 0], 1);
    expect_in_zeros(
        &[5],
        false,
        [indices, row(&[10f32, 11.0, 12.0])],
        &[0f32, 11.0, 12.0, 0.0, 0.0],
        1,
    );
}

#[test]
fn one_bad_component_skips_the_tuple() {
    expect_in_zeros(&[2, 3], false, [tensor(&[1, 2], &[0, 4]), row(&[9])], &[0; 6], 1);
}

#[test]
fn an_index_is_not_cut_to_32_bits() {
    for wrap in [false, true] {
        let indices = tensor(&[2, 1], &[(1i64 << 32) + 1, -(1 << 32) - 1]);
        expect_in_zeros(&[4], wrap, [indices, row(&[9, 9])], &[0; 4], 2);
        expect_in_zeros(&[4], wrap, [tensor(&[1, 1], &[u32::MAX]), row(&[9])], &[0; 4], 1);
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
    let op = Scatter::into_zeros(
        &quantized(row(&[0i8; 3]), 0.5, -5).info,
        &indices.info,
        &updates.info,
        Min,
    )?;
    expect(op, &[&indices, &updates], &[-5i8, -9, -5]);
    Ok(())
}

#[test]
fn reversing_no_axis_is_a_copy() -> Result<()> {
    let input = row(&[1f32]);
    expect(Reverse::new(&input.info, &[])?, &[&input], &[1f32]);
    Ok(())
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
fn a_batch_of_one_keeps_its_channels() -> Result<()> {
    let input = tensor(&[1, 2, 2, 3], &[1u8, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
    let mirrored = [4u8, 5, 6, 1, 2, 3, 10, 11, 12, 7, 8, 9];
    expect(Reverse::new(&input.info, &[2, -2])?, &[&input], &mirrored);
    expect(
        Reverse::with_axis_order(&input.info, &[1], AxisOrder::InnermostFirst)?,
        &[&input],
        &mirrored,
    );
    Ok(())
}

#[test]
fn an_empty_input_joins() -> Result<()> {
    let (empty, full) = (row::<f32>(&[]), row(&[1f32, 2.0]));
    expect(
        Concat::new([empty.info.clone(), full.info.clone()], 0)?,
        &[&empty, &full],
        &[1f32, 2.0],
    );
    Ok(())
}

#[test]
fn thirty_two_inputs_join_in_order() -> Result<()> {
    let numbers: Vec<i32> = (0..32).collect();
    let inputs: Vec<_> = numbers.iter().map(|&number| row(&[number])).collect();
    expect(Concat::new(vec![dense(DType::I32, &[1]); 32], 0)?, &inputs, &numbers);
    Ok(())
}

#[test]
fn signed_values_requantize_as_signed() -> Result<()> {
    let input = quantized(row(&[-3i8, -1, 1, 3]), 1.0, 0);
    let op = Concat::new([input.info.clone()], 0)?
        .with_output(&quantized(input.clone(), 2.0, 0).info)?;
    expect(op, &[&input], &[-2i8, 0, 0, 2]);
    Ok(())
}

#[test]
fn floor_sees_a_subnormal() -> Result<()> {
    let input = row(&[f32::from_bits(0x8000_0001), f32::from_bits(1)]);
    expect(Floor::new(&input.info)?, &[&input], &[-1f32, 0.0]);
    expect(Ceil::new(&input.info)?, &[&input], &[-0f32, 1.0]);
    Ok(())
}

#[test]
fn floor_does_not_go_through_an_integer() -> Result<()> {
    let input = row(&[3e9, -0.0, f32::NAN, -0.5]);
    expect(Floor::new(&input.info)?, &[&input], &[3e9, -0.0, f32::NAN, -1.0]);
    Ok(())
}

#[test]
fn a_size_that_is_no_multiple_of_the_group() -> Result<()> {
    let whole: Vec<_> = (0..757).map(|number| number as f32).collect();
    let input = row(&whole.iter().map(|whole| whole + 0.5).collect::<Vec<_>>());
    expect(Floor::new(&input.info)?, &[&input], &whole);
    expect(
        Reverse::new(&input.info, &[0])?,
        &[&row(&whole)],
        &whole.iter().rev().copied().collect::<Vec<_>>(),
    );
    Ok(())
}

#[test]
fn round_takes_ties_to_even() -> Result<()> {
    let input = row(&[0.5f64, 1.5, -2.5, 2f64.powi(51) + 0.5, 2f64.powi(20) + 1.5, -0.7]);
    expect(
        Round::new(&input.info)?,
        &[&input],
        &[0.0, 2.0, -2.0, 2f64.powi(51), 2f64.powi(20) + 2.0, -1.0],
    );
    Ok(())
}

#[track_caller]
fn expect_cast<T: Element, U: Element + Debug>(from: &[T], to: &[U]) {
    let input = row(from);
    expect(Cast::new(&input.info, U::DTYPE).unwrap(), &[&input], to);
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
fn quantizing_rounds_before_it_adds_the_zero_point() -> Result<()> {
    let input = row(&[1f32, 3.0, f32::NAN, -1e9, 1e9]);
    expect(
        Quantize::new(&input.info, DType::I8, Quant::new(2.0, 1)?)?,
        &[&input],
        &[1i8, 3, 1, -128, 127],
    );
    let stored = quantized(row(&[0u8, 131]), 0.5, 128);
    expect(Dequantize::new(&stored.info, DType::F32)?, &[&stored], &[-64f32, 1.5]);
    Ok(())
}

#[test]
fn pads_may_be_longer_than_the_axis() -> Result<()> {
    let input = row(&[1u8, 2, 3]);
    for (mode, expected) in [
        (PadMode::Zero, [0u8, 0, 0, 0, 0, 1, 2, 3, 0]),
        (PadMode::Edge, [1, 1, 1, 1, 1, 1, 2, 3, 3]),
        (PadMode::Reflect, [2, 1, 2, 3, 2, 1, 2, 3, 2]),
        (PadMode::Wrap, [2, 3, 1, 2, 3, 1, 2, 3, 1]),
    ] {
        expect(Pad::new(&input.info, &[[5, 1]], mode)?, &[&input], &expected);
    }
    Ok(())
}

#[test]
fn a_crop_may_run_on_into_the_padding() -> Result<()> {
    let input = row(&[1u8, 2, 3]);
    for pads in [[-4, 3], [3, -4]] {
        expect(Pad::constant(&input.info, &[pads], 7u8)?, &[&input], &[7u8, 7]);
    }
    assert!(Pad::new(&input.info, &[[-5, 1]], PadMode::Zero).is_err());
    Ok(())
}

#[test]
fn a_tile_may_need_more_loops_than_a_plan_holds() -> Result<()> {
    let input = tensor(&[2; 5], &(0..32).collect::<Vec<u8>>());
    let expected: Vec<u8> = (0..1024u32)
        .map(|at| (0..5).map(|axis| (at >> (2 * axis) & 1) << axis).sum::<u32>() as u8)
        .collect();
    expect(Tile::new(&input.info, &[2; 5])?, &[&input], &expected);
    Ok(())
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
