//! The reducing and selecting operators, on small cases with known values. Each stands for a kind of fault.

use anyhow::Result;
use clops_core::DType::*;
use clops_core::*;
use clops_harness::HostTensor;
use clops_tests::dense;
use clops_tests::known::{expect, expect_output, quantized, row, tensor, unary};

const NAN: f32 = f32::NAN;
const INF: f32 = f32::INFINITY;
const UNUSED: i32 = i32::MIN;

#[test]
fn ties_go_to_the_lower_position_and_a_nan_wins() {
    let rows = tensor(&[4, 3], &[-INF, -INF, -INF, -1.0, -0.0, 0.0, 1.0, 7.0, 7.0, 1.0, -NAN, NAN]);
    unary(&rows, |x| ArgReduce::max(x, &[1], I64), &[0i64, 1, 1, 1]);
    unary(&rows, |x| Ok(ArgReduce::max(x, &[1], I64)?.last_of_ties()), &[2i64, 2, 2, 2]);
    unary(&rows, |x| ArgReduce::min(x, &[1], U8), &[0u8, 0, 0, 1]);
    unary(&rows, |x| Reduce::new(x, Aggregate::Max, &[1]), &[-INF, 0.0, 7.0, NAN]);
}

#[test]
fn the_padding_of_an_npus_blocks_is_not_read() {
    // Three channels in two blocks of two, for two pixels.
    let blocks = tensor(&[2, 2, 2], &[1i8, 2, 6, 5, 3, 99, 4, 99]);
    unary(&blocks, |x| ArgReduce::max(x, &[0, 2], U8)?.first(3), &[2u8, 0]);
    unary(&blocks, |x| Reduce::new(x, Aggregate::Sum, &[0, 2])?.first(3), &[6i64, 15]);
}

#[test]
fn sums_have_their_documented_order_and_width() {
    // From left to right this gives 1.
    unary(&row(&[1e8f32, 1.0, -1e8, 1.0]), |x| Reduce::new(x, Aggregate::Sum, &[0]), &[2f32]);
    let mean = |x: &TensorInfo| Reduce::new(x, Aggregate::Mean, &[0]);
    unary(&row(&[f16::MAX; 4]), mean, &[f16::MAX]);
    unary(&row(&[-128i8, -128, -127]), mean, &[-383.0 / 3f64]);
    unary(&row(&[-128i8, -128, -127]), |x| mean(x)?.keep_type(), &[-127i8]);
}

#[test]
fn no_elements_reduce_to_the_identity() {
    for (&aggregate, expected) in Aggregate::ALL.iter().zip([-INF, INF, 0.0, NAN]) {
        unary(&tensor::<f32>(&[1, 0], &[]), |x| Reduce::new(x, aggregate, &[1]), &[expected]);
    }
}

#[test]
fn softmax_does_not_overflow() {
    let rows = tensor(&[3, 2], &[3e38, 3e38, -INF, -3e38, -INF, -INF]);
    unary(&rows, |x| Softmax::new(x, 1), &[0.5, 0.5, 0.0, 1.0, NAN, NAN]);
}

#[test]
fn a_nan_is_the_largest_for_top_k() -> Result<()> {
    let scores = row(&[0.0, NAN, -0.0, INF, -1.0]);
    let largest = TopK::largest(&scores.info, 0, 5, I32)?;
    expect_output(largest.clone(), &[&scores], 0, &[NAN, INF, 0.0, -0.0, -1.0], 0);
    expect_output(largest, &[&scores], 1, &[1, 3, 0, 2, 4], 0);
    expect_output(TopK::smallest(&scores.info, 0, 5, I32)?, &[&scores], 1, &[4, 0, 2, 3, 1], 0);
    Ok(())
}

#[test]
fn indices_may_be_smaller_than_the_data() -> Result<()> {
    let (indices, updates) = (tensor(&[2, 1], &[1, 0]), tensor(&[2, 1], &[7, 8]));
    let (data, how) = (tensor(&[2, 3], &[1, 2, 3, 4, 5, 6]), Reduction::Update);
    let scatter = ScatterElements::into_zeros(&data.info, &indices.info, &updates.info, 0, how)?;
    expect(scatter, &[&indices, &updates], &[8, 0, 0, 7, 0, 0]);
    expect(GatherElements::new(&data.info, &indices.info, 0)?, &[&data, &indices], &[4, 1]);
    Ok(())
}

#[test]
fn what_does_not_fit_is_counted() -> Result<()> {
    let input = row(&[-0.0, NAN, 0.0, 1e-40, 2.0]);
    for (capacity, tuples, counts) in [(2, &[1, 3][..], [2, 1]), (4, &[1, 3, 4, UNUSED], [3, 0])] {
        let find = NonZero::new(&input.info, capacity, I32)?;
        for (output, expected) in [tuples, &counts[..1], &counts[1..]].into_iter().enumerate() {
            expect_output(find.clone(), &[&input], output, expected, 0);
        }
    }
    Ok(())
}

#[test]
fn thresholds_must_be_exceeded_and_corners_come_in_either_order() -> Result<()> {
    let scores = tensor(&[1, 1, 3], &[0.9f32, 0.8, 0.5]);
    for (second, iou, count) in [
        ([5.0, 5.0, 6.0, 6.0], 0.0, 2),
        ([2.0, 1.0, 0.0, 0.0], 0.5, 2),
        ([2.0, 1.0, 0.0, 0.0], 0.49, 1),
    ] {
        let boxes = tensor(&[1, 3, 4], [[0f32, 0.0, 1.0, 1.0], second, [9.0; 4]].as_flattened());
        let options = SuppressionOptions::new(3, iou).score(0.5);
        let suppress = NonMaxSuppression::new(&boxes.info, &scores.info, &options)?;
        expect_output(suppress, &[&boxes, &scores], 1, &[count], 0);
    }
    Ok(())
}

/// Three anchors on one spot, of which the last has another class, and a row of keypoints.
fn head() -> HostTensor {
    let codes: [[u8; 3]; 7] = [[9; 3], [9; 3], [5; 3], [5; 3], [3, 4, 1], [1, 1, 2], [99; 3]];
    quantized(tensor(&[7, 3], codes.as_flattened()), 0.25, 1)
}

#[test]
fn a_box_suppresses_only_its_own_class() -> Result<()> {
    let options = DetectOptions::new().score(0.0).classes(2).most(3);
    let detect = Detect::new(&head().info, &options)?;
    let rows = [[1.5, 1.5, 2.5, 2.5, 0.75, 0.0], [1.5, 1.5, 2.5, 2.5, 0.25, 1.0], [0f32; 6]];
    expect_output(detect.clone(), &[&head()], 0, rows.as_flattened(), 0);
    expect_output(detect, &[&head()], 1, &[1, 2, UNUSED], 0);
    for (options, left_out) in [(options, 0), (options.candidates(2), 1), (options.most(1), 2)] {
        expect_output(Detect::new(&head().info, &options)?, &[&head()], 3, &[left_out], 0);
    }
    Ok(())
}

#[test]
fn each_refusal_names_its_numbers() -> Result<()> {
    let (row, options) = (dense(F32, &[300]), DetectOptions::new());
    let suppress = |boxes, scores| {
        let (boxes, scores) = (dense(F32, &[1, boxes, 4]), dense(F32, &[1, 1, scores]));
        NonMaxSuppression::new(&boxes, &scores, &SuppressionOptions::new(1, 0.5)).err()
    };
    let top = TopK::largest(&row, 0, 2, I32)?;
    for (error, words) in [
        (ArgReduce::max(&row, &[0], U8).err(), "u8 cannot hold each of 300"),
        (ArgReduce::max(&row, &[0], F32).err(), "expected an integer"),
        (ArgReduce::max(&dense(F32, &[0]), &[0], I32).err(), "from 0 elements"),
        (Reduce::new(&row, Aggregate::Sum, &[0, -1]).err(), "axis 0 is named twice"),
        (Reduce::new(&row, Aggregate::Sum, &[0])?.first(301).err(), "301 positions"),
        (Reduce::new(&dense(QU8, &[1]), Aggregate::Mean, &[0]).err(), "qu8 is not supported"),
        (Softmax::new(&dense(I8, &[1]), 0).err(), "expected a float"),
        (TopK::largest(&row, 0, 301, I32).err(), "best 301 cannot be chosen from 300"),
        (top.run(&[0f32; 300], &mut [0.0; 2], &mut [0; 2], &mut []).err(), "but 0 were lent"),
        (
            top.run(&[0f32; 300], &mut [0.0; 2], &mut [0; 1], &mut []).err(),
            "output 1: the view needs",
        ),
        (
            top.run_views(&[View::new(&row, &[0f32; 300])], &mut [] as &mut [ViewMut]).err(),
            "expected 2 outputs",
        ),
        (Compress::new(&row, &dense(Bool, &[299]), 0, 1).err(), "mask: expected extent 300"),
        (NonZero::new(&row, usize::MAX, I32).err(), "limit of 2147483647"),
        (NonZero::new(&row, 1, U32).err(), "i32 or i64"),
        (
            GatherElements::new(&dense(U8, &[2, 2]), &dense(I32, &[3, 3]), 0).err(),
            "extent 3 on axis 1",
        ),
        (suppress(2, 3), "boxes: expected extent 3"),
        (suppress(1 << 21, 1 << 21), "limit of 1048576"),
        (Detect::new(&dense(F32, &[4, 9]), &options).err(), "4 rows"),
        (Detect::new(&dense(F32, &[6, 9]), &options.classes(3)).err(), "3 classes"),
        (Detect::new(&dense(F32, &[2, 6, 9]), &options).err(), "head: expected extent 1"),
        (Detect::new(&dense(F32, &[6, 9]), &options.iou(NAN)).err(), "from 0 to 1"),
        (Detect::new(&dense(F32, &[6, 9]), &options.score(NAN)).err(), "is a NaN"),
    ] {
        let message = error.map(|error| error.to_string()).unwrap_or_default();
        assert!(message.contains(words), "'{message}' lacks '{words}'");
    }
    Ok(())
}
