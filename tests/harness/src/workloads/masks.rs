//! Masks, a class map, a gallery and a drawing, at the sizes of one frame.

use super::maker::{Maker, Work, Workload, workload};
use crate::HostTensor;
use anyhow::Result;
use clops_core::*;

/// Rows with sides of 30 to 250, by a formula that `tests/peers/masks.py` repeats.
fn rows(count: usize, [width, height]: [usize; 2]) -> Result<HostTensor> {
    let numbers = (0..count).flat_map(|number| {
        let (x, y) = (number * 389 % (width - 250), number * 241 % (height - 250));
        [x, y, x + 30 + number * 97 % 221, y + 30 + number * 173 % 221, 1, 0].map(|it| it as f32)
    });
    Ok(HostTensor::of(&[count, 6], &numbers.collect::<Vec<_>>())?)
}

/// Of `room` objects, so many are in use.
fn masks(make: &mut Maker, used: usize, room: usize) -> Result<Work> {
    let (room, count) = (make.shrunk(room), HostTensor::of(&[], &[used as i32])?);
    let (boxes, coefficients) = (rows(room, [640; 2])?, TensorInfo::new(DType::F32, &[room, 32])?);
    let prototypes =
        TensorInfo::new(DType::I8, &[32, 160, 160])?.with_quant(Quant::new(0.02, 0)?)?;
    let mut work = make.work(Masks::new(
        &coefficients,
        &prototypes,
        &boxes.info,
        Some(&count.info),
        &MaskOptions::new(640, 640),
    )?)?;
    work.case.inputs.splice(2.., [boxes, count]);
    // Its copy then writes as much as the map has.
    Ok(Work { traffic: 2 * work.case.outputs[0].bytes.len(), ..work })
}

fn drawing(make: &mut Maker) -> Result<Work> {
    let (boxes, names) = (rows(20, [1920, 1080])?, HostTensor::of(&[6], b"person")?);
    let draw = Draw::new(&Frame::new(PixelFormat::Nv12, 1920, 1080)?)?;
    let mut work =
        make.work(draw.with(Overlay::Rows, &boxes.info)?.with(Overlay::Names, &names.info)?)?;
    work.case.inputs = vec![boxes, names];
    Ok(work)
}

pub fn all() -> Vec<Workload> {
    vec![
        workload("mask-instances", |make| masks(make, 8, 8)),
        workload("mask-crowd", |make| masks(make, 100, 100)),
        workload("mask-empty", |make| masks(make, 0, 100)),
        workload("mask-classes", |make| {
            let logits = make.large(DType::F32, &[19, 64, 128])?;
            make.work(
                Resize::new(&logits, 1024, 8 * logits.shape()[1], Alignment::HalfPixel)?
                    .argmax(DType::U8)?,
            )
        }),
        workload("mask-gallery", |make| {
            let gallery = make.large(DType::F32, &[2000, 512])?.permute(&[1, 0])?;
            make.work(MatMul::new(&TensorInfo::new(DType::F32, &[4, 512])?, &gallery)?)
        }),
        workload("mask-draw", drawing),
    ]
}
