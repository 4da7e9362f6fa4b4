//! The standard workloads. `tests/peers/workloads.py` gives the peers the same ones.

use super::maker::{Maker, Slots, Work, Workload, bytes, concat, scatter, unary, workload};
use anyhow::Result;
use clops_core::DType::{self, *};
use clops_core::Reduction::{Add, Update};
use clops_core::*;

const MILLION: usize = 1 << 20;
const SQUARE: [usize; 2] = [8192, 8192];
const TO_NHWC: [i32; 4] = [0, 2, 3, 1];
const TO_NCHW: [i32; 4] = [0, 3, 1, 2];
const VIDEO: [usize; 4] = [12, 2160, 3840, 3];

/// As many random rows as the table has, each once.
fn gather_rows(make: &mut Maker) -> Result<Work> {
    let table = make.large(F32, &[262_144, 256])?;
    let rows = &table.shape()[..1];
    let mut indices = make.indices(rows[0], rows, Slots::Distinct)?;
    indices.info = TensorInfo::new(I32, rows)?;
    let mut work = make.work(Gather::new(&table, &indices.info, 0)?)?;
    work.case.inputs[1] = indices;
    Ok(work)
}

/// It reads only as much as it writes.
fn crop(make: &mut Maker) -> Result<Work> {
    let ranges = [AxisRange::new(1, 3, -3), AxisRange::new(2, 37, -90)];
    let op = Slice::new(&make.large(F32, &[16, 2048, 2048])?, &ranges)?;
    Ok(Work { traffic: 2 * bytes(op.output()), ..make.work(op)? })
}

fn bins(make: &mut Maker, dtype: DType, slots: Slots) -> Result<Work> {
    make.scatter(TensorInfo::new(dtype, &[256])?, (make.shrunk(MILLION), 1, slots), Add, false)
}

/// The standard workloads.
pub fn all() -> Vec<Workload> {
    let mut all = vec![
        unary("floor-f32", F32, &SQUARE, Floor::new),
        unary("floor-f16", F16, &[16384, 8192], Floor::new),
        workload("floor-points", |make| {
            make.work(Floor::new(&TensorInfo::new(F32, &[120_000, 3])?)?)
        }),
        unary("mirror-rgb", U8, &VIDEO, |x| Reverse::new(x, &[2])),
        unary("swap-bgr", U8, &VIDEO, |x| Reverse::new(x, &[3])),
        workload("mirror-frame", |make| {
            make.work(Reverse::new(&TensorInfo::new(U8, &[1080, 1920, 3])?, &[1])?)
        }),
        unary("reverse-odd", F32, &[8192, 8191], |x| Reverse::new(x, &[1])),
        unary("reverse-rows", F32, &SQUARE, |x| Reverse::new(x, &[0])),
        concat("concat4-wide", F32, &[160, 20, 20], &[256; 4]),
        concat("concat4-odd", F32, &[262_144], &[61, 64, 67, 33]),
        concat("concat4-planes", U8, &[8, 2160, 3840], &[1; 4]),
        workload("concat4-sppf", |make| {
            make.work(Concat::new(vec![TensorInfo::new(U8, &[20, 20, 128])?; 4], -1)?)
        }),
        workload("scatter-pillars", |make| {
            make.scatter(
                make.large(F32, &[496, 432, 64])?,
                (make.shrunk(12_000), 2, Slots::Distinct),
                Update,
                true,
            )
        }),
        workload("scatter-kv", |make| {
            make.scatter(
                make.large(F32, &[32, 4096, 128])?,
                (32, 2, Slots::Distinct),
                Update,
                false,
            )
        }),
        scatter("scatter-rows-add", (F32, [50_000, 256]), (262_144, 1, Slots::Uniform), Add),
        scatter("scatter-points", (F32, [4096, 4096]), (MILLION, 2, Slots::Uniform), Update),
        scatter("scatter-points-add", (F32, [4096, 4096]), (MILLION, 2, Slots::Uniform), Add),
        workload("scatter-bins-s32", |make| bins(make, I32, Slots::Uniform)),
        workload("scatter-bins-f32", |make| bins(make, F32, Slots::Uniform)),
        workload("scatter-one-f32", |make| bins(make, F32, Slots::One)),
        workload("slice-crop", crop),
        unary("pad-constant", F32, &[64, 1024, 1024], |x| {
            Pad::new(x, &[[0, 0], [1, 1], [1, 1]], PadMode::Zero)
        }),
        unary("pad-letterbox", U8, &[32, 1080, 1920, 3], |x| {
            Pad::constant(x, &[[0, 0], [420, 420], [0, 0], [0, 0]], 114u8)
        }),
        workload("gather-rows", gather_rows),
        unary("cast-f32-f16", F32, &SQUARE, |x| Cast::new(x, F16)),
        unary("cast-u8-f32", U8, &SQUARE, |x| Cast::new(x, F32)),
        unary("quantize-f32", F32, &SQUARE, |x| Quantize::new(x, U8, Quant::new(0.787, 128)?)),
        unary("dequantize-u8", U8, &SQUARE, |x| {
            Dequantize::new(&x.with_quant(Quant::new(0.787, 128)?)?, F32)
        }),
        unary("transpose-f32", F32, &SQUARE, |x| Transpose::new(x, &[1, 0])),
        unary("transpose-to-nhwc", F32, &[64, 64, 128, 128], |x| Transpose::new(x, &TO_NHWC)),
        unary("transpose-to-nchw", F32, &[64, 128, 128, 64], |x| Transpose::new(x, &TO_NCHW)),
        unary("transpose-rgb-to-nhwc", U8, &[12, 3, 2160, 3840], |x| Transpose::new(x, &TO_NHWC)),
        unary("transpose-rgb-to-nchw", U8, &VIDEO, |x| Transpose::new(x, &TO_NCHW)),
    ];
    all.extend(super::chains::all());
    all.extend(super::frames::all());
    all.extend(super::masks::all());
    all.extend(super::selecting::all());
    all.extend(super::tails::all());
    all
}
