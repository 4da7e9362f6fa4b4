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

/// A head from its columns.
fn columns<const ROWS: usize>(anchors: &[[f32; ROWS]]) -> HostTensor {
    let rows: Vec<_> = (0..ROWS).flat_map(|row| anchors.iter().map(move |it| it[row])).collect();
    tensor(&[ROWS, anchors.len()], &rows)
}

fn detects<const N: usize>(head: &HostTensor, options: DetectOptions, rows: &[[f32; N]]) {
    let detect = Detect::new(&head.info, &options.most(rows.len())).unwrap();
    expect_output(detect, &[head], 0, rows.as_flattened(), 0);
}

#[test]
fn corners_are_not_reordered_and_may_suppress_across_classes() {
    let [best, reversed, other] = [
        [0.0, 0.0, 4.0, 4.0, 1.0, 0.0],
        [4.0, 4.0, 0.0, 0.0, 0.75, 0.0],
        [0.0, 0.0, 4.0, 5.0, 0.5, 1.0],
    ];
    let head = columns(&[[0.0, 0.0, 4.0, 5.0, 0.0, 0.5], reversed, best]);
    let options = DetectOptions::new().corners();
    detects(&head, options, &[best, reversed, other]);
    detects(&head, options.across_classes(), &[best, reversed, [0.0; 6]]);
    detects(&head, options.across_classes().iou(1.0), &[best, reversed, other]);
}

#[test]
fn labels_tie_by_anchor_and_then_class_and_a_nan_drops_only_its_own() -> Result<()> {
    let head =
        columns(&[[0.0, 0.0, 4.0, 4.0, NAN, 0.5, 0.5], [0.0, 0.0, 4.0, 5.0, 0.5, 0.75, 0.5]]);
    let options = DetectOptions::new().corners().multi_label();
    let row = |bottom, score, class| [0.0, 0.0, 4.0, bottom, score, class];
    let rows = [row(5.0, 0.75, 1.0), row(4.0, 0.5, 1.0), row(4.0, 0.5, 2.0), row(5.0, 0.5, 0.0)];
    detects(&head, options.iou(1.0), &rows);
    detects(&head, options, &[rows[0], rows[2], rows[3], [0.0; 6]]);
    expect_output(Detect::new(&head.info, &options.most(3))?, &[&head], 1, &[1, 0, 1], 0);
    expect_output(Detect::new(&head.info, &options.candidates(2))?, &[&head], 3, &[3], 0);
    Ok(())
}

#[test]
fn a_turned_box_falls_to_a_better_one_that_fell_itself() -> Result<()> {
    // Equal boxes a third of their length apart have a ProbIoU of 0.608, and at two thirds 0.302.
    let (flat, upright) = (0.0, core::f32::consts::FRAC_PI_2);
    let head = columns(&[
        [0.0, 0.0, 12.0, 2.0, 1.0, flat],
        [4.0, 0.0, 2.0, 12.0, 0.9, upright],
        [8.0, 0.0, 12.0, 2.0, 0.8, flat],
        [0.0, 0.0, 12.0, 2.0, 0.7, upright],
    ]);
    let options = DetectOptions::new().joined().turned();
    for (iou, anchors) in [(0.60, [0, 3, UNUSED]), (0.61, [0, 1, 2])] {
        expect_output(
            Detect::new(&head.info, &options.iou(iou).most(3))?,
            &[&head],
            1,
            &anchors,
            0,
        );
    }
    detects(&head, options, &[[-6.0, -1.0, 6.0, 1.0, 1.0, 0.0], [-6.0, -1.0, 6.0, 1.0, 0.7, 0.0]]);
    Ok(())
}

#[test]
fn a_box_is_averaged_into_the_first_that_suppresses_it_even_when_the_rows_are_full() {
    let head = columns(&[
        [0.0, 0.0, 8.0, 8.0, 0.75, 100.0],
        [4.0, 0.0, 12.0, 8.0, 0.5, 7.0],
        [2.0, 0.0, 10.0, 8.0, 0.25, 200.0],
    ]);
    let options = DetectOptions::new().score(0.0).corners().weighted(1);
    let rows =
        [[0.5, 0.0, 8.5, 8.0, 0.75, 0.0, 125.0], [4.0, 0.0, 12.0, 8.0, 0.5, 0.0, 7.0], [0.0; 7]];
    (1..=3).for_each(|most| detects(&head, options, &rows[..most]));
}

#[test]
fn a_joined_box_grows_but_is_compared_as_it_was() {
    let [cut, beyond] = [[7.0, -1.0, 11.0, 9.0, 0.75], [10.0, 0.0, 11.0, 1.0, 0.5]];
    let head = columns(&[[0.0, 0.0, 10.0, 10.0, 1.0], cut, beyond]);
    let rows = [[0.0, -1.0, 11.0, 10.0, 1.0, 0.0], [10.0, 0.0, 11.0, 1.0, 0.5, 0.0]];
    detects(&head, DetectOptions::new().corners().joined(), &rows);
}

#[test]
fn each_picture_of_a_batch_has_its_own_rows_and_counts() -> Result<()> {
    let picture = |scores| [[1f32, 9.0], [1.0; 2], [2.0; 2], [2.0; 2], scores];
    let pictures = [[0.5, 0.75], [0.0, 0.0], [0.5, 0.0]].map(picture);
    let head = tensor(&[3, 5, 2], pictures.as_flattened().as_flattened());
    let detect = Detect::new(&head.info, &DetectOptions::new().most(1))?;
    let shapes: Vec<_> = detect.outputs().iter().map(TensorInfo::shape).collect();
    assert_eq!(shapes, [&[3, 1, 6][..], &[3, 1], &[3], &[3]]);
    for (output, expected) in [(1, [1, UNUSED, 0]), (2, [1, 0, 1]), (3, [1, 0, 0])] {
        expect_output(detect.clone(), &[&head], output, &expected, 0);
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
    let batch = Detect::new(&dense(F32, &[2, 6, 9]), &options)?;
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
        (
            Detect::new(&dense(F32, &[6, 9]), &options.classes(1).weighted(2)).err(),
            "take 2 rows after the classes, but it has 1",
        ),
        (
            Detect::new(&dense(QI8, &[1029, 1 << 20]), &options.multi_label()).err(),
            "limit of 1073741824",
        ),
        (
            batch.run(&[0f32; 108], &mut [0.0; 3600], &mut [0; 600], &mut []).err(),
            "head: expected extent 1",
        ),
        (Detect::new(&dense(F32, &[6, 9]), &options.iou(NAN)).err(), "from 0 to 1"),
        (Detect::new(&dense(F32, &[6, 9]), &options.score(NAN)).err(), "is a NaN"),
    ] {
        let message = error.map(|error| error.to_string()).unwrap_or_default();
        assert!(message.contains(words), "'{message}' lacks '{words}'");
    }
    Ok(())
}
