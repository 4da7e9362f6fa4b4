//! `Prepare` on small cases with known values, on every backend. `tests/test_prepare.py` compares
//! it with OpenCV and Pillow.

use anyhow::Result;
use clops_core::PixelFormat::*;
use clops_core::*;
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::{Pipeline, host::planes};
use clops_tests::known::{expect, tensor, unary};
use clops_tests::{dense, device, run};

fn noise(frame: &Frame) -> Vec<u8> {
    Random::new(0, 0).bits(&dense(DType::U8, &[frame.buffer_bytes()]), 0).bytes
}

#[test]
fn colours_are_decoded_in_their_order_and_do_not_overflow() -> Result<()> {
    for (format, width, bytes, expected) in [
        (Nv12, 1, &[100, 90, 200][..], &[213u8, 54, 21][..]),
        (Nv21, 1, &[100, 90, 200], &[37, 101, 243]),
        (I420, 1, &[100, 90, 200], &[213, 54, 21]),
        (Yuyv, 2, &[255, 128, 5, 240], &[255, 187, 255, 179, 0, 0]),
        (Uyvy, 1, &[128, 255, 240, 5], &[255, 187, 255]),
        (I444, 1, &[100, 90, 200], &[213, 54, 21]),
        (P010, 1, &[0x80, 99, 0x40, 90, 0, 200], &[213, 54, 21]),
        (Nv15, 1, &[0x90, 1, 0, 0, 0, 0x68, 0x81, 0x0c, 0, 0], &[213, 54, 21]),
        (Rgb565, 2, &[0xff, 0xff, 0x21, 0x08], &[248, 252, 248, 8, 4, 8]),
    ] {
        let frame = Frame::new(format, width, 1)?;
        expect(Prepare::convert(&frame, Channels::Rgb)?, &planes(&frame, bytes), expected);
    }
    Ok(())
}

#[test]
fn nearest_takes_the_pixel_under_the_centre() {
    let row = tensor(&[1, 7, 1], &[10u8, 20, 30, 40, 50, 60, 70]);
    unary(&row, |x| Prepare::resize(x, 3, 1, Filter::Nearest), &[20u8, 40, 60]);
}

#[test]
fn the_margin_comes_from_the_rounded_size() -> Result<()> {
    let frame = Frame::new(Grey, 9, 3)?;
    let op = Prepare::new(&frame, &ModelInput::new(8, 8).channels(Channels::Grey).fill(1))?;
    assert_eq!(op.mapping().shown(), Rect::new(0, 2, 8, 3));
    expect(op, &planes(&frame, &[7; 27]), &[&[1u8; 16][..], &[7; 24], &[1; 24]].concat());
    Ok(())
}

#[test]
fn means_are_in_the_order_of_the_output() -> Result<()> {
    let frame = Frame::new(Bgr, 1, 1)?;
    let model = ModelInput::new(1, 1).normalize([1.0, 2.0, 3.0], [2.0; 3]).cast(DType::F32);
    let pixel = planes(&frame, &[10, 20, 30]);
    expect(Prepare::new(&frame, &model.channels(Channels::Rgb))?, &pixel, &[14.5f32, 9.0, 3.5]);
    expect(Prepare::new(&frame, &model.channels(Channels::Bgr))?, &pixel, &[4.5f32, 9.0, 13.5]);
    Ok(())
}

#[test]
fn planes_and_frames_lie_where_they_are_said_to() -> Result<()> {
    let frame = Frame::new(Nv12, 1, 2)?.with_plane(0, 2, 3)?.with_plane(1, 2, 0)?.with_batch(2)?;
    let bytes = [90, 200, 0, 100, 0, 100, 0, 128, 128, 0, 16, 0, 235, 0];
    assert_eq!(frame.buffer_bytes(), bytes.len());
    let expected = [213u8, 54, 21, 213, 54, 21, 0, 0, 0, 255, 255, 255];
    expect(Prepare::convert(&frame, Channels::Rgb)?, &planes(&frame, &bytes), &expected);

    let after_a_header = Frame::new(Grey, 4, 4)?.with_plane(0, 4, 100)?.with_batch(2)?;
    assert_eq!((after_a_header.planes()[0].strides()[0], after_a_header.buffer_bytes()), (16, 132));
    Ok(())
}

#[test]
fn converting_a_crop_does_not_stretch_it() -> Result<()> {
    let frame = Frame::new(Grey, 3, 2)?.with_rotation(Rotation::By90);
    let convert = Prepare::convert(&frame, Channels::Grey)?.with_crop(Rect::new(1, 1, 2, 1))?;
    assert_eq!(convert.output().shape(), [2, 1, 1]);
    expect(convert, &planes(&frame, &[1, 2, 3, 4, 5, 6]), &[5u8, 6]);
    Ok(())
}

#[test]
fn a_frame_from_a_tensor_keeps_its_layout() -> Result<()> {
    let big_endian_upside_down = dense(DType::U8, &[2, 1, 2]).flip(0)?.flip(2)?;
    let frame = Frame::from_tensor(Rgb565, &big_endian_upside_down)?;
    assert_eq!(frame.buffer_bytes(), 4);
    let inputs = planes(&frame, &[0xf8, 0, 0, 0x1f]);
    expect(Prepare::convert(&frame, Channels::Rgb)?, &inputs, &[0u8, 0, 248, 248, 0, 0]);
    for changed in
        [frame.clone().with_pitch(2), frame.clone().with_plane(0, 2, 0), frame.with_batch(1)]
    {
        assert_eq!(changed, Err(Error::FixedLayout));
    }
    Ok(())
}

#[test]
fn boxes_are_rounded_outwards_and_bad_ones_give_the_fill() -> Result<()> {
    let (frame, nan, infinity) = (Frame::new(Grey, 4, 1)?, f32::NAN, f32::INFINITY);
    let sides = [
        [1.9, 2.1],
        [-infinity, 1e-40],
        [3.0, infinity],
        [2.0, 2.0],
        [nan, 4.0],
        [0.0, nan],
        [4.0, 9.0],
        [0.0, 4.0],
    ];
    let boxes = HostTensor::of(&[8, 4], sides.map(|[x1, x2]| [x1, 0.0, x2, 1.0]).as_flattened())?;
    let model = ModelInput::new(2, 1).fit(Fit::Stretch).channels(Channels::Grey).fill(0);
    for (count, first) in [(7, [20u8, 30, 10, 10, 40, 40]), (-1, [0; 6])] {
        let count = HostTensor::of(&[], &[count])?;
        let op = Prepare::boxes(&frame, &boxes.info, Some(&count.info), &model)?;
        let inputs = [planes(&frame, &[10, 20, 30, 40]), vec![boxes.clone(), count]].concat();
        expect(op, &inputs, &[&first[..], &[0; 10]].concat());
    }
    Ok(())
}

/// The pixel under each centre of the output is the one that `Nearest` takes.
#[test]
fn the_mapping_finds_the_pixels_that_were_taken() -> Result<()> {
    let pixels: Vec<_> = (0..=255).collect();
    for rotation in [Rotation::None, Rotation::By90, Rotation::By180, Rotation::By270] {
        for (is_mirrored, fit) in
            [(false, Fit::Letterbox), (true, Fit::Letterbox), (true, Fit::Cover)]
        {
            let frame = Frame::new(Grey, 16, 16)?.with_rotation(rotation).with_mirror(is_mirrored);
            let model =
                ModelInput::new(20, 20).fit(fit).filter(Filter::Nearest).channels(Channels::Grey);
            let op = Prepare::new(&frame, &model)?.with_crop(Rect::new(3, 7, 5, 9))?;
            let (mapping, mut output) = (op.mapping(), [0u8; 400]);
            assert_eq!(op.mapping_of_box([3.5, 7.0, 7.2, 99.0]), Some(mapping));
            op.run(&pixels, &mut output)?;
            let Rect { x, y, width, height } = mapping.shown();
            for (x, y) in (x..x + width).flat_map(|x| (y..y + height).map(move |y| (x, y))) {
                let centre = [x as f32 + 0.5, y as f32 + 0.5];
                let (point, taken) = (mapping.to_frame(centre), output[20 * y + x]);
                let offsets = [point[0] - f32::from(taken % 16), point[1] - f32::from(taken / 16)];
                assert!(offsets.iter().all(|it| (-1e-4..1.0001).contains(it)), "{mapping:?}");
                let back = mapping.to_output(point);
                assert!((back[0] - centre[0]).abs() + (back[1] - centre[1]).abs() < 1e-4);
            }
        }
    }
    Ok(())
}

#[test]
fn the_crop_changes_between_runs_of_an_operator_and_of_a_pipeline() -> Result<()> {
    let (gpu, frame) = (device(), Frame::new(Nv12, 21, 15)?);
    let (mut op, bytes) = (Prepare::new(&frame, &ModelInput::new(6, 5))?, noise(&frame));
    let mut steps = Pipeline::builder();
    let inputs = steps.frame(&frame)?;
    let prepared = steps.prepare(&inputs, &op)?;
    let copied = steps.reverse(prepared, &[])?;
    let pipeline = steps.finish(&[copied])?;
    let (mut configured, mut on_cpu, mut on_device) =
        (gpu.configure(&op)?, pipeline.on_cpu()?, pipeline.on(&gpu)?);
    let buffer = gpu.upload(&dense(DType::U8, &[bytes.len()]), &bytes)?;
    let tensors = [0, 1].map(|plane| buffer.view(&frame.planes()[plane]));
    let views = [0, 1].map(|plane| View::new(&frame.planes()[plane], &bytes));
    let mut outputs = [gpu.tensor(op.output())?, gpu.tensor(op.output())?];

    for crop in [Rect::new(1, 1, 7, 9), Rect::new(20, 3, 1, 12), Rect::new(0, 0, 21, 15)] {
        let (mut expected, mut found) = ([0u8; 90], [0u8; 90]);
        op.set_crop(crop)?;
        op.run_reference(&views, ViewMut::new(op.output(), &mut expected))?;
        configured.set_crop(crop)?;
        configured.run(tensors, &mut outputs[0])?;
        assert_eq!(on_device.set_crop(prepared, crop)?, op.mapping());
        on_device.run(tensors, &mut outputs[1..])?;
        assert_eq!(on_cpu.set_crop(prepared, crop)?, op.mapping());
        on_cpu.run(&views, &mut [ViewMut::new(op.output(), &mut found)])?;
        assert_eq!(found, expected);
        for output in &outputs {
            assert_eq!(gpu.download::<u8>(output)?, expected);
        }
    }
    let whole = Rect::new(0, 0, 21, 15);
    assert_eq!(on_cpu.set_crop(copied, whole), Err(clops_pipeline::Error::NotPrepared));
    assert_eq!(on_device.set_crop(inputs[0], whole), Err(clops_pipeline::Error::NotPrepared));
    Ok(())
}

#[test]
fn a_pipeline_crops_as_many_computed_boxes_as_a_run_brings() -> Result<()> {
    let (frame, mut steps) = (Frame::new(I420, 9, 8)?, Pipeline::builder());
    let mut inputs = steps.frame(&frame)?;
    let (shares, sides) =
        (steps.input(&dense(DType::F32, &[8, 4]))?, steps.constant(&[], &[8f32])?);
    inputs.push(steps.mul(shares, sides)?);
    let model = ModelInput::new(4, 4).layout(PictureLayout::Chw);
    let op = Prepare::boxes(&frame, steps.info(inputs[3])?, None, &model)?;
    let crops = steps.prepare(&inputs, &op)?;
    let mut inputs = planes(&frame, &noise(&frame));
    inputs.push(HostTensor::of(&[2, 4], &[0.1f32, 0.2, 0.9, 0.7, 0.5, 0.0, 1.0, 1.0])?);
    assert_eq!(run(&steps.finish(&[crops])?, &inputs)?[0].info.shape(), [2, 3, 4, 4]);
    Ok(())
}

/// Each is wider than a strip, and the antialiased ones also take more than one piece of a band.
#[test]
fn wide_pictures_are_the_same_in_any_number_of_parts() -> Result<()> {
    let frame = Frame::new(Nv21, 1401, 19)?.with_mirror(true);
    for &filter in Filter::ALL {
        let model =
            ModelInput::new(333, 7).filter(filter).layout(PictureLayout::Chw).cast(DType::F16);
        let case = Case::new(Prepare::new(&frame, &model)?, planes(&frame, &noise(&frame)));
        [1, 2, 7].into_iter().try_for_each(|threads| case.verify(&Backend::Cpu(threads)))?;
    }
    Ok(())
}

#[test]
fn a_part_that_starts_within_a_pair_keeps_that_pairs_chroma() -> Result<()> {
    let frame = Frame::new(Nv12, 48, 4)?.with_rotation(Rotation::By90);
    let op = Prepare::new(&frame, &ModelInput::new(4, 45).filter(Filter::BilinearFast))?;
    let case = Case::new(op.with_crop(Rect::new(1, 0, 45, 4))?, planes(&frame, &noise(&frame)));
    (1..8).try_for_each(|threads| case.verify(&Backend::Cpu(threads)))?;
    Ok(())
}

/// Seeded widths are seldom whole registers, which the converter writes by itself.
#[test]
fn pixels_with_an_alpha_are_the_same_in_any_number_of_parts() -> Result<()> {
    for (&format, width) in PixelFormat::ALL.iter().flat_map(|it| [(it, 704), (it, 352), (it, 96)])
    {
        let frame = Frame::new(format, 704, 10)?;
        for (filter, channels) in [
            (Filter::Bilinear, Channels::Rgba),
            (Filter::BilinearFast, Channels::Bgra),
            (Filter::Nearest, Channels::Bgra),
        ] {
            let model = ModelInput::new(width, 10).filter(filter).channels(channels);
            let case = Case::new(Prepare::new(&frame, &model)?, planes(&frame, &noise(&frame)));
            [1, 3].into_iter().try_for_each(|threads| case.verify(&Backend::Cpu(threads)))?;
        }
    }
    Ok(())
}

#[test]
fn what_cannot_be_done_is_refused_with_its_numbers() -> Result<()> {
    let (frame, model) = (Frame::new(Nv12, 8, 6)?, ModelInput::new(4, 4));
    let (plain, boxes) = (Prepare::new(&frame, &model)?, dense(DType::I32, &[2, 4]));
    let (mut smooth, crop) =
        (Prepare::new(&frame, &model.filter(Filter::BicubicAa))?, Rect::new(0, 0, 1, 1));
    let (input, thread) = (Operand::Input(0), Frame::new(Grey, 16_384, 1)?);
    let refusals = [
        (Frame::new(Rgb, 0, 1).err(), Error::Side { side: 0, limit: 16_384 }),
        (
            Prepare::new(&frame, &ModelInput::new(1, 16_385)).err(),
            Error::Side { side: 16_385, limit: 16_384 },
        ),
        (
            Prepare::new(&thread, &model.fit(Fit::ShortSide(513))).err(),
            Error::Resized { side: 513 << 14, limit: 1 << 23 },
        ),
        (frame.clone().with_plane(1, 7, 0).err(), Error::Pitch { plane: 1, pitch: 7, row: 8 }),
        (frame.clone().with_plane(2, 8, 0).err(), Error::Plane { plane: 2, planes: 2 }),
        (frame.clone().with_pitch(usize::MAX).err(), Error::SizeOverflow),
        (frame.clone().with_batch(usize::MAX).err(), Error::SizeOverflow),
        (
            plain.clone().with_crop(Rect::new(usize::MAX, 0, 2, 1)).err(),
            Error::Crop { axis: 'x', start: usize::MAX, len: 2, side: 8 },
        ),
        (smooth.set_crop(crop).err(), Error::FixedCrop),
        (
            smooth.run_using(&[0; 72], &mut [0u8; 48], &mut [0]).err(),
            Error::Scratch { needed: smooth.scratch_len(), found: 1 },
        ),
        (
            smooth.run(&[0; 72], &mut [0u8; 48]).err(),
            Error::Scratch { needed: smooth.scratch_len(), found: 0 },
        ),
        (Prepare::boxes(&frame, &boxes, None, &model)?.set_crop(crop).err(), Error::CropWithBoxes),
        (
            Prepare::boxes(&frame.clone().with_batch(2)?, &boxes, None, &model).err(),
            Error::Rank { operand: input, expected: 3, found: 4 },
        ),
        (
            plain.run(&[0; 71], &mut [0u8; 48]).err(),
            Error::BufferTooSmall { operand: Operand::Input(1), needed: 72, found: 71 },
        ),
    ];
    refusals.into_iter().for_each(|(found, expected)| assert_eq!(found, Some(expected)));

    // Other operators take shorter extents on any axis, which here would change the geometry.
    let (short, mut output) = (frame.planes()[0].narrow(0, 0, 5)?, [0u8; 48]);
    let views = [View::new(&short, &[0u8; 72]), View::new(&frame.planes()[1], &[0u8; 72])];
    let refusal = plain.run_views(&views, ViewMut::new(plain.output(), &mut output));
    assert_eq!(refusal, Err(Error::Extent { operand: input, axis: 0, expected: 6, found: 5 }));
    Ok(())
}

/// The CPU's rows between the two steps would pass 1 MiB, so it works in panels.
#[test]
fn a_wide_and_flat_antialiased_picture_takes_little_scratch_memory() -> Result<()> {
    let flat = |width, height| {
        let model = ModelInput::new(width, 1).fit(Fit::Stretch).filter(Filter::BicubicAa);
        Prepare::new(&Frame::new(PixelFormat::Rgb, width, height)?, &model)
    };
    assert!(flat(16_384, 16_384)?.scratch_len() * size_of::<usize>() < 4 << 20);
    let op = flat(901, 600)?;
    let frame = Random::new(0, 0).bits(&op.inputs()[0], 0);
    Case::new(op, vec![frame]).verify(&Backend::Cpu(1))
}
