//! Selectors as steps, whose counts and unused places the later steps honour.

mod recipes;

use anyhow::Result;
use clops_core::DType::*;
use clops_core::*;
use clops_harness::random::Random;
use clops_harness::{Case, HostTensor};
use clops_pipeline::{Job, Pipeline, Threads};
use clops_tests::known::{row, tensor};
use clops_tests::layer::{self, Quirks};
use clops_tests::{dense, run, with_runner};

#[test]
fn a_frame_becomes_detections_and_crops_with_no_wait() -> Result<()> {
    let (frame, mut steps) = (Frame::new(PixelFormat::Nv12, 16, 12)?, Pipeline::builder());
    let planes = steps.frame(&frame)?;
    let model = ModelInput::new(4, 7).fit(Fit::Stretch).channels(Channels::Grey).cast(F32);
    let input =
        steps.prepare(&planes, &Prepare::new(&frame, &model.normalize([0.0; 3], [255.0; 3]))?)?;
    // In place of a model, each column of the picture is an anchor, with two classes and a keypoint.
    let head = steps.reshape(input, &[7, 4])?;
    let [rows, anchors, count, _] =
        steps.detect(head, &DetectOptions::new().classes(2).most(5).size(16, 12))?;
    let last_row = steps.slice(head, &[AxisRange::new(0, 6, 7)])?;
    let keypoints = steps.gather(last_row, anchors, 1)?;
    let boxes = steps.slice(rows, &[AxisRange::new(1, 0, 4)])?;
    let small = ModelInput::new(2, 2);
    let crop = Prepare::boxes(&frame, steps.info(boxes)?, Some(steps.info(count)?), &small)?;
    let crops = steps.prepare(&[&planes[..], &[boxes, count]].concat(), &crop)?;
    let pipeline = steps.finish(&[count, keypoints, crops])?;

    let mut random = Random::new(1, 0);
    let inputs: Vec<_> = frame.planes().iter().map(|plane| random.bits(plane, 0)).collect();
    let outputs = run(&pipeline, &inputs)?;
    let count = outputs[0].elements::<i32>()[0] as usize;
    let (keypoints, (used, unused)) =
        (outputs[1].elements::<f32>(), outputs[2].bytes.split_at(12 * count));
    assert!(count > 0 && keypoints[0] > 0.0 && keypoints[count..].iter().all(|&it| it == 0.0));
    assert!(used.iter().any(|&level| level != 114) && unused == vec![114; 12 * (5 - count)]);

    let case = Case::of_pipeline(pipeline, inputs);
    let calls = with_runner(&layer::open(Quirks::default())?, &case, |run| {
        let before = layer::record().calls;
        run(1);
        [before, layer::record().calls]
    })?;
    let made = calls[1].iter().filter(|&(name, count)| calls[0].get(name) != Some(count));
    let made: Vec<_> = made.map(|(&name, _)| name).filter(|&name| name != "clFlush").collect();
    assert_eq!(made, ["clEnqueueNDRangeKernel", "clSetKernelArg"]);
    Ok(())
}

#[test]
fn a_scatter_skips_the_unused_tuples() -> Result<()> {
    let (mut steps, mask) = (Pipeline::builder(), row(&[0u8, 3, 0, 1]));
    let input = steps.input(&mask.info)?;
    let [tuples, _, _] = steps.select("find", &[input], |it| NonZero::new(&it[0], 3, I32))?;
    let updates = steps.constant(&[3], &[7u8, 8, 9])?;
    let marked = steps.apply("mark", &[input, tuples, updates], |it| {
        Ok(Scatter::new(&it[0], &it[1], &it[2], Reduction::Update)?.wrap_negative(true))
    })?;
    assert_eq!(run(&steps.finish(&[marked])?, &[mask])?[0].bytes, [0, 7, 0, 8]);
    Ok(())
}

#[test]
fn fewer_points_shorten_a_top_k_but_not_a_capacity() -> Result<()> {
    let mut steps = Pipeline::builder();
    let points = steps.input(&dense(F32, &[5, 2]))?;
    let [highest, _] = steps.top_k(points, 1, 1)?;
    let (sums, zero) = (steps.reduce(points, Aggregate::Sum, &[1])?, steps.constant(&[], &[0f32])?);
    let mask = steps.call(Function::Greater, &[sums, zero])?;
    let [kept, count, left_out] = steps.compress(highest, mask, 0, 2)?;
    let pipeline = steps.finish(&[left_out, highest, kept, count])?;

    let outputs = run(&pipeline, &[tensor(&[4, 2], &[1f32, 2.0, -9.0, 3.0, 5.0, 4.0, 6.0, 0.0])])?;
    let (highest, kept) = (tensor(&[4, 1], &[2f32, 3.0, 5.0, 6.0]), tensor(&[2, 1], &[2f32, 5.0]));
    assert_eq!(outputs, [tensor(&[], &[1]), highest, kept, tensor(&[], &[2])]);
    assert_eq!(run(&pipeline, &[tensor::<f32>(&[0, 2], &[])])?[3], tensor(&[], &[0]));
    Ok(())
}

/// Runs the jobs in turn, and counts them.
struct Counting<'a>(&'a mut usize);

impl Threads for Counting<'_> {
    fn count(&self) -> usize {
        4
    }

    fn run(&mut self, jobs: &mut [Job]) {
        *self.0 += jobs.len();
        jobs.iter_mut().for_each(|job| job());
    }
}

#[test]
fn a_large_input_with_a_small_result_is_shared_among_threads() -> Result<()> {
    let (mut steps, ones) = (Pipeline::builder(), tensor(&[256, 300], &[1f32; 256 * 300]));
    let input = steps.input(&ones.info)?;
    let sums = steps.reduce(input, Aggregate::Sum, &[1])?;
    let (pipeline, mut jobs) = (steps.finish(&[sums])?, 0);
    let mut found = HostTensor::zeroed(&dense(F32, &[256]));
    pipeline.on_threads(Counting(&mut jobs))?.run(&[ones.view()], &mut [found.view_mut()])?;
    assert_eq!((jobs, found.elements::<f32>()), (4, vec![300.0; 256]));
    Ok(())
}
