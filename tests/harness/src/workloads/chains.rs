//! Chains of operators, each of which a pipeline fuses into one pass.

use super::maker::{Maker, Work, Workload, workload};
use anyhow::{Result, ensure};
use clops_core::DType::*;
use clops_core::{AxisRange, DType, Function, Quant};
use clops_pipeline::{Builder, Pipeline, Value};

fn one_pass(make: &mut Maker, steps: Builder, output: Value) -> Result<Work> {
    let pipeline = steps.finish(&[output])?;
    ensure!(pipeline.passes().len() == 1, "it was not fused:\n{pipeline}");
    make.work_of(pipeline)
}

fn normalise(make: &mut Maker) -> Result<Work> {
    let mut steps = Pipeline::builder();
    let frames = steps.input(&make.large(U8, &[8, 2160, 3840, 3])?)?;
    let means = steps.constant(&[3], &[123.675f32, 116.28, 103.53])?;
    let factors = steps.constant(&[3], &[0.0171f32, 0.0175, 0.0174])?;
    let mirrored = steps.reverse(frames, &[2])?;
    let swapped = steps.reverse(mirrored, &[3])?;
    let real = steps.cast(swapped, F32)?;
    let centred = steps.sub(real, means)?;
    let scaled = steps.mul(centred, factors)?;
    let halves = steps.cast(scaled, F16)?;
    let planes = steps.transpose(halves, &[0, 3, 1, 2])?;
    one_pass(make, steps, planes)
}

fn npu(make: &mut Maker) -> Result<Work> {
    let (mut steps, batch) = (Pipeline::builder(), make.shrunk(128));
    let stored = clops_core::TensorInfo::new(I8, &[batch, 6, 80, 80, 16])?;
    let blocks = steps.input(&stored.with_quant(Quant::new(0.05, 3)?)?)?;
    let by_channel = steps.transpose(blocks, &[0, 1, 4, 2, 3])?;
    let padded = steps.reshape(by_channel, &[batch, 96, 80, 80])?;
    let channels = steps.slice(padded, &[AxisRange::new(1, 0, 85)])?;
    let logits = steps.dequantize(channels, F32)?;
    let scores = steps.sigmoid(logits)?;
    one_pass(make, steps, scores)
}

fn voxel(make: &mut Maker) -> Result<Work> {
    let mut steps = Pipeline::builder();
    let points = steps.input(&make.large(F32, &[1 << 24, 4])?)?;
    let corner = steps.constant(&[3], &[0.0f32, -39.68, -3.0])?;
    let cells_per_metre = steps.constant(&[3], &[6.25f32, 6.25, 0.25])?;
    let xyz = steps.slice(points, &[AxisRange::new(1, 0, 3)])?;
    let shifted = steps.sub(xyz, corner)?;
    let scaled = steps.mul(shifted, cells_per_metre)?;
    let whole = steps.floor(scaled)?;
    let cells = steps.cast(whole, I32)?;
    one_pass(make, steps, cells)
}

fn four(make: &mut Maker) -> Result<Work> {
    let (mut steps, info) = (Pipeline::builder(), make.large(F32, &[262_144, 64])?);
    let parts = (0..4).map(|_| steps.input(&info)).collect::<Result<Vec<_>, _>>()?;
    let joined = steps.concat(&parts, -1)?;
    let reversed = steps.reverse(joined, &[-1])?;
    let whole = steps.floor(reversed)?;
    let stored = steps.quantize(whole, U8, Quant::new(0.5, 128)?)?;
    one_pass(make, steps, stored)
}

fn blend(make: &mut Maker) -> Result<Work> {
    let (mut steps, info) = (Pipeline::builder(), make.large(F32, &[1 << 25])?);
    let (mask, a, b) =
        (steps.input(&make.large(Bool, &[1 << 25])?)?, steps.input(&info)?, steps.input(&info)?);
    let (quarter, rest) = (steps.constant(&[], &[0.25f32])?, steps.constant(&[], &[0.75f32])?);
    let shares = [steps.mul(a, quarter)?, steps.mul(b, rest)?];
    let mixed = steps.add(shares[0], shares[1])?;
    let chosen = steps.call(Function::Where, &[mask, mixed, a])?;
    let mut work = one_pass(make, steps, chosen)?;
    work.case.inputs[0].bytes.iter_mut().for_each(|byte| *byte &= 1);
    Ok(work)
}

pub fn all() -> Vec<Workload> {
    vec![
        workload("chain-normalise", normalise),
        workload("chain-npu", npu),
        workload("chain-voxel", voxel),
        workload("chain-four", four),
        workload("chain-blend", blend),
    ]
}

/// Functions of a large tensor: each takes the result so far, and then scalars or else another such tensor.
type Calls = &'static [(Function, &'static [f32])];

const MATH: [(&str, DType, Calls); 12] = {
    use Function::*;
    [
        ("add", F32, &[(Add, &[])]),
        ("add-f16", F16, &[(Add, &[])]),
        ("div", F32, &[(Div, &[])]),
        ("div-255", F32, &[(Div, &[255.0])]),
        ("sqrt", F32, &[(Sqrt, &[])]),
        ("exp", F32, &[(Exp, &[])]),
        ("sigmoid", F32, &[(Sigmoid, &[])]),
        ("sigmoid-f16", F16, &[(Sigmoid, &[])]),
        ("clip", F32, &[(Clip, &[0.0, 6.0])]),
        ("greater", F32, &[(Greater, &[0.0])]),
        ("gate", F32, &[(Mul, &[0.125]), (Sigmoid, &[]), (Mul, &[])]),
        ("distance", F32, &[(Sub, &[]), (Abs, &[]), (Sqrt, &[]), (Min, &[9.0]), (Div, &[9.0])]),
    ]
};

fn calling(make: &mut Maker, dtype: DType, calls: Calls) -> Result<Work> {
    let (mut steps, info) = (Pipeline::builder(), make.large(dtype, &[4096, 8400])?);
    let mut value = steps.input(&info)?;
    for &(function, scalars) in calls {
        let others = (0..function.input_count() - 1).map(|number| match scalars.get(number) {
            Some(&scalar) => steps.constant(&[], &[scalar]),
            None => steps.input(&info),
        });
        let operands = [Ok(value)].into_iter().chain(others).collect::<Result<Vec<_>, _>>()?;
        value = steps.call(function, &operands)?;
    }
    let mut work = one_pass(make, steps, value)?;
    work.case.computes = true;
    Ok(work)
}

/// Single functions, and short chains of them.
pub fn math() -> Vec<Workload> {
    let each = |(name, dtype, calls)| {
        workload(format!("math-{name}"), move |make| calling(make, dtype, calls))
    };
    MATH.map(each).into()
}
