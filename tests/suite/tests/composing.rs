//! Steps that are pipelines, that work in place, and that map back to a frame.

use anyhow::Result;
use clops_core::DType::*;
use clops_core::*;
use clops_harness::{Case, HostTensor};
use clops_pipeline::{Error, Pipeline};
use clops_tests::known::{expect, row, tensor};
use clops_tests::{agreed, backends, dense, device, run};

fn halving(len: usize) -> Result<Pipeline> {
    let mut steps = Pipeline::builder();
    let (input, half) = (steps.input(&dense(F32, &[len]))?, steps.constant(&[], &[0.5f32])?);
    let halved = steps.mul(input, half)?;
    Ok(steps.finish(&[halved])?)
}

#[test]
fn steps_fuse_across_the_join() -> Result<()> {
    let (mut steps, inner) = (Pipeline::builder(), halving(3)?);
    let input = steps.input(&dense(F32, &[3]))?;
    let once = steps.pipeline(&inner, &[input])?;
    let twice = steps.pipeline(&inner, &once)?;
    let whole = steps.floor(twice[0])?;
    let pipeline = steps.finish(&[whole])?;
    assert_eq!(pipeline.passes().len(), 1, "{pipeline}");
    assert_eq!(run(&pipeline, &[row(&[9f32, -1.0, 16.0])])?, [row(&[2f32, -1.0, 4.0])]);
    Ok(())
}

#[test]
fn a_pipeline_that_does_not_fit_adds_nothing() -> Result<()> {
    let mut inner = Pipeline::builder();
    let (data, indices) = (inner.input(&dense(F32, &[2]))?, inner.input(&dense(I32, &[1]))?);
    let whole = inner.floor(data)?;
    let picked = inner.gather(whole, indices, 0)?;
    let (inner, mut steps) = (inner.finish(&[picked])?, Pipeline::builder());
    let [short, data, long] =
        [1, 2, 3].map(|len| steps.constant(&[len], &[0f32; 3][..len]).unwrap());
    let (beyond, before) = (steps.constant(&[1], &[2])?, format!("{steps:?}"));
    for (inputs, words) in [
        (&[data][..], "expected 2 inputs"),
        (&[short, beyond], "extent"),
        (&[long, beyond], "extent"),
        (&[data, beyond], "step 5 (gather)"),
    ] {
        let message = steps.pipeline(&inner, inputs).unwrap_err().to_string();
        assert!(message.contains(words), "'{message}' lacks '{words}'");
        assert_eq!(format!("{steps:?}"), before);
    }
    Ok(())
}

#[test]
fn a_step_in_place_keeps_what_it_does_not_write() -> Result<()> {
    let (places, cache) = (tensor(&[2, 1], &[3, 0]), row(&[1f32, 2.0, 3.0, 4.0]));
    let build = |is_an_output: bool| {
        let mut steps = Pipeline::builder();
        let (indices, updates) =
            (steps.input(&places.info)?, steps.constant(&[2], &[10f32, 20.0])?);
        let updated = steps.apply("scatter", &[indices, updates], |it| {
            Scatter::in_place(&cache.info, &it[0], &it[1], Reduction::Add)
        })?;
        let largest = steps.reduce(updated, Aggregate::Max, &[0])?;
        steps.finish(&[largest, updated][..1 + usize::from(is_an_output)])
    };
    assert_eq!(build(false).unwrap_err(), Error::InPlace { step: 2, name: "scatter" });
    let mut case = Case::of_pipeline(build(true)?, vec![places.clone()]);
    case.outputs[1] = cache.clone();
    assert_eq!(agreed(&case)?, [tensor(&[], &[21f32]), row(&[21f32, 2.0, 3.0, 14.0])]);
    Ok(())
}

/// 8 × 4 pixels lie in rows 1 and 2 of a 4 × 4 input.
fn letterboxed() -> Result<(Frame, ModelInput)> {
    Ok((Frame::new(PixelFormat::Grey, 8, 4)?, ModelInput::new(4, 4)))
}

#[test]
fn points_keypoints_boxes_and_rows_go_back_to_the_frame() -> Result<()> {
    let (frame, model) = letterboxed()?;
    let (upright, mirrored) =
        (Prepare::new(&frame, &model)?, Prepare::new(&frame.with_mirror(true), &model)?);
    for (prepare, clips, given, expected) in [
        (&upright, false, &[1f32, 0.5][..], &[2f32, -1.0][..]),
        (&upright, true, &[5.0, 0.5, 0.9], &[8.0, 0.0, 0.9]),
        (&mirrored, false, &[1.0, 1.0, 2.0, 2.0], &[4.0, 0.0, 6.0, 2.0]),
        (&upright, true, &[1.0, 2.0, 2.0, 4.0, 0.9, 79.0], &[2.0, 2.0, 4.0, 4.0, 0.9, 79.0]),
    ] {
        let (given, op) = (row(given), ToFrame::new(prepare, &dense(F32, &[given.len()]))?);
        expect(if clips { op.clipped() } else { op }, &[&given], expected);
    }
    Ok(())
}

#[test]
fn keypoints_go_back_from_the_crop_of_each_box() -> Result<()> {
    let ((frame, model), mut steps) = (letterboxed()?, Pipeline::builder());
    let boxes = tensor(&[3, 4], &[0, 0, 2, 2, 4, 0, 8, 4, 1, 1, 3, 3]);
    let (count, points) = (row(&[2]), tensor(&[3, 1, 2], &[2f32, 4.0, 2.0, 4.0, 2.0, 4.0]));
    let inputs = vec![HostTensor::zeroed(&frame.planes()[0]), boxes, count, points];
    let values = inputs.iter().map(|it| steps.input(&it.info)).collect::<Result<Vec<_>, _>>()?;
    let crop = Prepare::boxes(&frame, &inputs[1].info, Some(&inputs[2].info), &model)?;
    let crops = steps.prepare(&values[..3], &crop)?;
    let moved = steps.to_frame(values[3], crops, false)?;
    let found = run(&steps.finish(&[moved])?, &inputs)?;
    assert_eq!(found[0].elements::<f32>(), [1.0, 2.0, 6.0, 4.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn the_way_back_follows_a_new_crop_even_through_a_join() -> Result<()> {
    let ((frame, model), point, mut inner) =
        (letterboxed()?, dense(F32, &[2]), Pipeline::builder());
    let (planes, given) = (inner.frame(&frame)?, inner.input(&point)?);
    let prepared = inner.prepare(&planes, &Prepare::new(&frame, &model)?)?;
    assert_eq!(inner.to_frame(given, given, false), Err(Error::NotPrepared));
    let moved = inner.to_frame(given, prepared, false)?;
    let (inner, mut steps) = (inner.finish(&[prepared, moved])?, Pipeline::builder());
    let inputs = [steps.frame(&frame)?[0], steps.constant(&[2], &[1f32, 2.0])?];
    let outputs = steps.pipeline(&inner, &inputs)?;
    let (pipeline, crop) = (steps.finish(&outputs[1..])?, Rect::new(4, 0, 4, 4));

    let (mut on_cpu, mut found) = (pipeline.on_cpu()?, [0f32; 2]);
    on_cpu.set_crop(outputs[0], crop)?;
    let pixels = [View::new(&frame.planes()[0], &[0u8; 32])];
    on_cpu.run(&pixels, &mut [ViewMut::new(&point, &mut found)])?;
    assert_eq!(found, [5.0, 2.0]);

    let gpu = device();
    let (mut on_device, mut found) = (pipeline.on(&gpu)?, [gpu.tensor(&point)?]);
    on_device.set_crop(outputs[0], crop)?;
    on_device.run(&gpu.tensor(&frame.planes()[0])?, &mut found)?;
    assert_eq!(gpu.download::<f32>(&found[0])?, [5.0, 2.0]);
    Ok(())
}

#[test]
fn a_step_refuses_a_frame_with_rows_that_were_not_named() -> Result<()> {
    let (frame, mut steps) =
        (Frame::new(PixelFormat::Nv12, 1920, 1080)?.with_pitch(1920)?, Pipeline::builder());
    let planes = steps.frame(&frame)?;
    let prepared = steps.prepare(&planes, &Prepare::new(&frame, &ModelInput::new(4, 4))?)?;
    let stored = clops_pipeline::host::planes(&frame, &vec![0; 1920 * 1088 * 3 / 2]);
    let case = Case::of_pipeline(steps.finish(&[prepared])?, stored);
    for backend in &backends()[1..] {
        let cause = case.result(backend).unwrap_err().cause();
        assert!(matches!(cause, Some(clops_core::Error::UnknownRows { .. })), "on {backend}");
    }
    Ok(())
}
