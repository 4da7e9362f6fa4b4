//! Camera frames, to the inputs of models.

use super::maker::{Maker, Work, Workload, workload};
use crate::HostTensor;
use anyhow::Result;
use clops_core::PixelFormat::{self, *};
use clops_core::*;

const HD: [usize; 2] = [1920, 1080];
const FIVE_MEGAPIXELS: [usize; 2] = [2592, 1944];
const XGA: [usize; 2] = [1024, 768];

fn detector() -> Result<ModelInput> {
    Ok(ModelInput::new(640, 640).quantize(DType::I8, Quant::new(1.0, -128)?))
}

fn normalised(side: usize, dtype: DType) -> ModelInput {
    let model = ModelInput::new(side, side).cast(dtype).layout(PictureLayout::Chw);
    model.normalize([123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
}

fn one(make: &mut Maker, format: PixelFormat, size: [usize; 2], model: ModelInput) -> Result<Work> {
    make.work(Prepare::new(&Frame::new(format, size[0], size[1])?, &model)?)
}

/// Each plane has a buffer of its own, which holds just that plane of every frame.
fn batch(
    make: &mut Maker,
    (count, format, size): (usize, PixelFormat, [usize; 2]),
    model: ModelInput,
) -> Result<Work> {
    let frames = Frame::new(format, size[0], size[1])?.with_batch(make.shrunk(count))?;
    let mut work = make.work(Prepare::new(&frames, &model)?)?;
    for HostTensor { info, bytes } in &mut work.case.inputs {
        *info = TensorInfo::new(DType::U8, info.shape())?;
        bytes.truncate(info.len());
    }
    Ok(work)
}

/// Sides of 40 to 340 pixels, by a formula that `tests/peers/frames.py` repeats.
fn crops(make: &mut Maker) -> Result<Work> {
    let (count, mut area) = (make.shrunk(64), 0);
    let corners = (0..count as i32).flat_map(|number| {
        let (width, height) = (40 + number * 97 % 301, 40 + number * 173 % 301);
        let (x, y) = (number * 389 % (1920 - width), number * 241 % (1080 - height));
        area += (width * height) as usize;
        [x, y, x + width, y + height]
    });
    let boxes = HostTensor::of(&[count, 4], &corners.collect::<Vec<_>>())?;
    let (frame, model) = (Frame::new(Nv12, HD[0], HD[1])?, normalised(112, DType::F16));
    let mut case =
        make.work(Prepare::boxes(&frame, &boxes.info, None, &model.fit(Fit::Stretch))?)?.case;
    case.inputs[2] = boxes;
    Ok(Work { traffic: area * 3 / 2 + case.outputs[0].bytes.len(), case, in_place: None })
}

/// Turned by up to half a radian and scaled by 1 to 2, by a formula that `tests/peers/frames.py` repeats.
fn faces(make: &mut Maker) -> Result<Work> {
    let (count, mut area) = (make.shrunk(64), 0.0);
    let numbers = (0..count).flat_map(|number| {
        let (angle, scale) =
            ((number * 37 % 101) as f32 / 100.0 - 0.5, 1.0 + (number % 11) as f32 / 10.0);
        let (sin, cos) = (scale * angle.sin(), scale * angle.cos());
        area += (112.0 * scale).powi(2);
        [cos, -sin, (120 + number * 389 % 1480) as f32, sin, cos, (120 + number * 241 % 640) as f32]
    });
    let matrices = HostTensor::of(&[count, 2, 3], &numbers.collect::<Vec<_>>())?;
    let (frame, model) = (Frame::new(Nv12, HD[0], HD[1])?, normalised(112, DType::F16));
    let mut case = make.work(Prepare::transforms(&frame, &matrices.info, None, &model)?)?.case;
    case.inputs[2] = matrices;
    Ok(Work { traffic: area as usize * 3 / 2 + case.outputs[0].bytes.len(), case, in_place: None })
}

fn antialias(make: &mut Maker) -> Result<Work> {
    let model = normalised(224, DType::F32).fit(Fit::ShortSide(256));
    one(make, Rgb, HD, model.filter(Filter::BilinearAa))
}

pub fn all() -> Vec<Workload> {
    vec![
        workload("frame-nv12", |make| one(make, Nv12, HD, detector()?)),
        workload("frame-5mp", |make| one(make, Nv12, FIVE_MEGAPIXELS, detector()?)),
        workload("frame-bgr", |make| one(make, Bgr, XGA, normalised(640, DType::F32))),
        workload("frames-5mp", |make| batch(make, (32, Nv12, FIVE_MEGAPIXELS), detector()?)),
        workload("frames-bgr", |make| batch(make, (64, Bgr, XGA), normalised(640, DType::F32))),
        workload("crops-nv12", crops),
        workload("faces-nv12", faces),
        workload("frame-antialias", antialias),
    ]
}
