//! The end of a YOLOv8 export, from its last convolutions on. `tests/onnx_tails.py` writes the model.

use super::maker::{Maker, Work, Workload, workload};
use crate::random::Random;
use anyhow::Result;
use clops_core::{DType, Quant, TensorInfo};
use clops_pipeline::Pipeline;
use clops_pipeline::onnx::{Input, Model};

/// The ONNX file.
pub const YOLOV8_TAIL: &[u8] = include_bytes!("yolov8-tail.onnx");

/// The bins of a box's four sides, and the classes.
const CHANNELS: [usize; 2] = [64, 80];

/// The tail for a picture of this height and width. Its inputs are f32, or an NPU's codes in blocks of 16.
pub fn yolov8_tail([height, width]: [usize; 2], is_blocked: bool) -> Result<Pipeline> {
    let mut infos = Vec::new();
    for (stride, channels) in
        [8, 16, 32].into_iter().flat_map(|it| CHANNELS.map(|count| (it, count)))
    {
        let (rows, columns) = (height / stride, width / stride);
        let codes = TensorInfo::new(DType::I8, &[1, channels / 16, rows, columns, 16])?;
        infos.push(match is_blocked {
            true => codes.with_quant(Quant::new(0.5 / stride as f32, channels as i32 - 70)?)?,
            false => TensorInfo::new(DType::F32, &[1, channels, rows, columns])?,
        });
    }
    let inputs =
        infos.iter().zip(CHANNELS.iter().cycle()).map(|(info, &channels)| match is_blocked {
            true => Input::blocked(info, channels),
            false => Input::tensor(info),
        });
    Ok(Model::from_bytes(YOLOV8_TAIL)?.cut(&[], &[])?.pipeline(&inputs.collect::<Vec<_>>())?)
}

fn tail(make: &mut Maker, is_blocked: bool) -> Result<Work> {
    let height = make.shrunk(640).next_multiple_of(32);
    let mut work = make.work_of(yolov8_tail([height, 640], is_blocked)?)?;
    let mut random = Random::new(0, 0);
    for logits in work.case.inputs.iter_mut().filter(|_| !is_blocked) {
        random.overwrite(logits, |random| Some(random.rng.f64() * 16.0 - 8.0));
    }
    Ok(work)
}

pub fn all() -> Vec<Workload> {
    vec![
        workload("tail-yolov8", |make| tail(make, false)),
        workload("tail-yolov8-npu", |make| tail(make, true)),
    ]
}
