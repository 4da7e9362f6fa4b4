//! The end of a YOLOv8 export, from its last convolutions on. `tests/onnx_tails.py` writes the model.

use super::maker::{Maker, Work, Workload, workload};
use crate::random::Random;
use crate::{Case, HostTensor};
use anyhow::Result;
use clops_core::{DType, DetectOptions, Quant, TensorInfo};
use clops_pipeline::onnx::{Input, Model};
use clops_pipeline::{Pipeline, Reordering};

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

/// That tail and a `Detect`, on logits by which about one anchor in 150 is a candidate.
pub fn yolov8_detector(
    size: [usize; 2],
    is_blocked: bool,
    options: &DetectOptions,
    reordering: Reordering,
) -> Result<Case> {
    let (tail, mut steps) = (yolov8_tail(size, is_blocked)?, Pipeline::builder());
    steps.reordering = reordering;
    let inputs = tail.inputs().iter().map(|info| steps.input(info));
    let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
    let head = steps.pipeline(&tail, &inputs)?[0];
    let outputs = steps.detect(head, options)?;

    let mut random = Random::new(0, 0);
    let inputs = tail.inputs().iter().enumerate().map(|(input, info)| {
        let logit = |random: &mut Random| match input % 2 {
            0 => random.rng.f64() * 4.0 - 2.0,
            _ if random.one_in(12_000) => random.rng.f64(),
            _ => -1.5 - random.rng.f64() / 2.0,
        };
        let mut tensor = HostTensor::zeroed(info);
        match info.quant() {
            Some(quant) => tensor.bytes.fill_with(|| {
                (logit(&mut random) / f64::from(quant.scale()) + f64::from(quant.zero_point()))
                    as i8 as u8
            }),
            None => random.overwrite(&mut tensor, |random| Some(logit(random))),
        }
        tensor
    });
    Ok(Case::of_pipeline(steps.finish(&outputs)?, inputs.collect()))
}

/// The detector with its threshold moved ahead, and as it was written.
pub fn detectors() -> impl Iterator<Item = Workload> {
    let orders = [("-reordered", Reordering::WhereItPays), ("-as-written", Reordering::Never)];
    [("", false), ("-npu", true)].into_iter().flat_map(move |(form, is_blocked)| {
        orders.map(|(order, reordering)| {
            workload(format!("select-detector{form}{order}"), move |make| {
                let size = [make.shrunk(640).next_multiple_of(32), 640];
                let case = yolov8_detector(size, is_blocked, &DetectOptions::new(), reordering)?;
                let traffic = case.inputs.iter().map(|it| it.bytes.len()).sum();
                Ok(Work { case, traffic, in_place: None })
            })
        })
    })
}

pub fn all() -> Vec<Workload> {
    vec![
        workload("tail-yolov8", |make| tail(make, false)),
        workload("tail-yolov8-npu", |make| tail(make, true)),
    ]
}
