//! From a model's output to its answer.

use super::maker::{Maker, Work, Workload, unary, workload};
use crate::{Backend, Case, HostTensor};
use anyhow::Result;
use clops_core::DType::*;
use clops_core::*;

const ROWS: [usize; 2] = [65_536, 1000];
const SCORES: usize = 672_000;
const ANCHORS: usize = 8400;
const CLASSES: usize = 80;

fn top_k(make: &mut Maker, shape: &[usize], k: usize) -> Result<Work> {
    let input = make.large(F32, shape)?;
    let k = k.min(input.shape()[shape.len() - 1]);
    let work = make.work(TopK::largest(&input, -1, k, I32)?)?;
    Ok(Work { traffic: work.traffic + work.case.outputs[1].bytes.len(), ..work })
}

/// The long top-k, on scores that follow from their positions.
fn top_k_of(make: &mut Maker, score: fn(usize) -> f32) -> Result<Work> {
    let mut work = top_k(make, &[SCORES], 300)?;
    let scores: Vec<_> = (0..work.case.inputs[0].info.len()).map(score).collect();
    work.case.inputs[0] = HostTensor::of(&[scores.len()], &scores)?;
    Ok(work)
}

/// 85 classes in 6 blocks of 16, which must not shrink.
fn blocked_argmax(make: &mut Maker) -> Result<Work> {
    let mut shape = make.large(I8, &[128, 80, 80, 16])?.shape().to_vec();
    shape.insert(1, 6);
    make.work(ArgReduce::max(&TensorInfo::new(I8, &shape)?, &[1, 4], U8)?.first(85)?)
}

/// There is room for every row, but clearing the unused ones does not count as traffic.
fn compress(make: &mut Maker) -> Result<Work> {
    let points = make.large(F32, &[1 << 23, 4])?;
    let mask = TensorInfo::new(Bool, &points.shape()[..1])?;
    let mut work = make.work(Compress::new(&points, &mask, 0, mask.len())?)?;
    work.case.inputs[1].bytes.iter_mut().for_each(|byte| *byte &= 1);
    Ok(Work { traffic: work.traffic - points.buffer_bytes() / 2, ..work })
}

/// A head's box, class and best score, by anchor. All other scores are below 0.1.
type Anchors = fn(usize) -> ([usize; 4], usize, f32);

/// 40 objects, each seen by 10 anchors of every 8,400. `tests/peers/selecting.py` repeats the formula.
fn objects(anchor: usize) -> ([usize; 4], usize, f32) {
    let (object, view) = (anchor / 21 % 40, anchor / 840 % 10);
    let place = [40 + object % 8 * 78 + view, 60 + object / 8 * 125 + view, 50 + view, 90 - view];
    let score = if anchor.is_multiple_of(21) { varied(anchor) } else { 0.1 };
    (place, object * 7 % CLASSES, score)
}

/// From 0.3 to 0.95.
fn varied(anchor: usize) -> f32 {
    0.3 + (anchor * 37 % 650) as f32 / 1000.0
}

fn apart(anchor: usize) -> [usize; 4] {
    [anchor % 100 * 6, anchor / 100 * 6, 5, 5]
}

fn detect(make: &mut Maker, dtype: DType, anchors: usize, of: Anchors) -> Result<Work> {
    let anchors = make.shrunk(anchors);
    let mut head: Vec<_> =
        (0..(4 + CLASSES) * anchors).map(|it| (it % 97) as f32 / 1000.0).collect();
    for anchor in 0..anchors {
        let (place, class, score) = of(anchor);
        (0..4).for_each(|row| head[row * anchors + anchor] = place[row] as f32 / 640.0);
        head[(4 + class) * anchors + anchor] = score;
    }
    let mut head = HostTensor::of(&[4 + CLASSES, anchors], &head)?;
    if dtype == I8 {
        let quantize = Quantize::new(&head.info, I8, Quant::new(1.0 / 255.0, -128)?)?;
        head = Case::new(quantize, vec![head]).result(&Backend::Cpu(1))?.0.remove(0);
    }
    let mut work = make.work(Detect::new(&head.info, &DetectOptions::new())?)?;
    work.case.inputs[0] = head;
    Ok(work)
}

pub fn all() -> Vec<Workload> {
    vec![
        unary("argmax-classes", I8, &[32, 21, 512, 512], |x| ArgReduce::max(x, &[1], U8)),
        unary("argmax-rows", F32, &ROWS, |x| ArgReduce::max(x, &[1], I32)),
        unary("softmax-rows", F32, &ROWS, |x| Softmax::new(x, 1)),
        workload("topk-rows", |make| top_k(make, &ROWS, 5)),
        workload("topk-long", |make| top_k(make, &[SCORES], 300)),
        workload("compress-points", compress),
        workload("detect-yolo", |make| detect(make, F32, ANCHORS, objects)),
    ]
}

/// Ten times the size, the worst data, and other layouts.
pub fn neighbours() -> Vec<Workload> {
    let head = |name: &str, dtype, anchors, of: Anchors| {
        workload(format!("select-detect-{name}"), move |make| detect(make, dtype, anchors, of))
    };
    let reduce = |name: &str, dtype, shape: &[usize], aggregate, axes: &'static [i32]| {
        unary(format!("select-{name}"), dtype, shape, move |x| Reduce::new(x, aggregate, axes))
    };
    let own = [
        head("i8", I8, ANCHORS, objects),
        head("tenfold", F32, 10 * ANCHORS, objects),
        head("all-pass", F32, ANCHORS, |it| (objects(it).0, objects(it).1, varied(it))),
        head("all-overlap", F32, ANCHORS, |it| ([320, 320, 99, 99], 0, varied(it))),
        head("none-overlap", F32, ANCHORS, |it| (apart(it), 0, varied(it))),
        head("ties", F32, ANCHORS, |it| (apart(it), 0, 0.5)),
        head("nans", F32, ANCHORS, |it| (apart(it), 0, f32::NAN)),
        workload("select-topk-tenfold", |make| top_k(make, &[10 * SCORES], 300)),
        workload("select-topk-tenfold-k", |make| top_k(make, &[SCORES], 3000)),
        workload("select-topk-rising", |make| top_k_of(make, |it| it as f32)),
        workload("select-topk-ties", |make| top_k_of(make, |_| 0.5)),
        workload("select-topk-nans", |make| top_k_of(make, |_| f32::NAN)),
        unary("select-argmax-hwc", U8, &[16, 513, 513, 19], |x| ArgReduce::max(x, &[3], U8)),
        unary("select-argmax-f16", F16, &[4, 150, 257, 257], |x| ArgReduce::max(x, &[1], I32)),
        workload("select-argmax-blocked", blocked_argmax),
        unary("select-softmax-classes", F32, &[4, 19, 513, 513], |x| Softmax::new(x, 1)),
        reduce("sum-all", F32, &[1 << 25], Aggregate::Sum, &[0]),
        reduce("sum-columns", F32, &[32_768, 1001], Aggregate::Sum, &[0]),
        reduce("mean-planes", F16, &[512, 1280, 7, 7], Aggregate::Mean, &[2, 3]),
        reduce("max-points", F32, &[1 << 23, 3], Aggregate::Max, &[0]),
    ];
    own.into_iter().chain(super::tails::detectors()).collect()
}
