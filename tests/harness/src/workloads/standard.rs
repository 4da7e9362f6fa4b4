//! The standard workloads. `tests/peers/workloads.py` gives the peers the same ones.

use super::maker::{Maker, Slots, Work, Workload, workload};
use anyhow::Result;
use clops_core::DType::{self, *};
use clops_core::Reduction::{self, Add, Update};
use clops_core::*;

const MILLION: usize = 1 << 20;
const SQUARE: [usize; 2] = [8192, 8192];
const TO_NHWC: [i32; 4] = [0, 2, 3, 1];
const TO_NCHW: [i32; 4] = [0, 3, 1, 2];
const VIDEO: [usize; 4] = [12, 2160, 3840, 3];

fn points(make: &mut Maker, reduction: Reduction) -> Result<Work> {
    make.scatter(
        make.large(F32, &[4096, 4096])?,
        (make.shrunk(MILLION), 2, Slots::Uniform),
        reduction,
        false,
    )
}

fn bins(make: &mut Maker, dtype: DType, slots: Slots) -> Result<Work> {
    make.scatter(TensorInfo::new(dtype, &[256])?, (make.shrunk(MILLION), 1, slots), Add, false)
}

/// The standard workloads.
pub fn all() -> Vec<Workload> {
    let mut all = vec![
        workload("floor-f32", |make| make.floor(F32, &SQUARE)),
        workload("floor-f16", |make| make.floor(F16, &[16384, 8192])),
        workload("floor-points", |make| {
            make.work(Floor::new(&TensorInfo::new(F32, &[120_000, 3])?)?)
        }),
        workload("mirror-rgb", |make| make.reverse(U8, &VIDEO, 2)),
        workload("swap-bgr", |make| make.reverse(U8, &VIDEO, 3)),
        workload("mirror-frame", |make| {
            make.work(Reverse::new(&TensorInfo::new(U8, &[1080, 1920, 3])?, &[1])?)
        }),
        workload("reverse-odd", |make| make.reverse(F32, &[8192, 8191], 1)),
        workload("reverse-rows", |make| make.reverse(F32, &SQUARE, 0)),
        workload("concat4-wide", |make| make.concat(F32, &[160, 20, 20], &[256; 4])),
        workload("concat4-odd", |make| make.concat(F32, &[262_144], &[61, 64, 67, 33])),
        workload("concat4-planes", |make| make.concat(U8, &[8, 2160, 3840], &[1; 4])),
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
        workload("scatter-rows-add", |make| {
            make.scatter(
                make.large(F32, &[50_000, 256])?,
                (make.shrunk(262_144), 1, Slots::Uniform),
                Add,
                false,
            )
        }),
        workload("scatter-points", |make| points(make, Update)),
        workload("scatter-points-add", |make| points(make, Add)),
        workload("scatter-bins-s32", |make| bins(make, I32, Slots::Uniform)),
        workload("scatter-bins-f32", |make| bins(make, F32, Slots::Uniform)),
        workload("scatter-one-f32", |make| bins(make, F32, Slots::One)),
        workload("slice-crop", |make| {
            let crop = [AxisRange::new(1, 3, -3), AxisRange::new(2, 37, -90)];
            make.selection(Slice::new(&make.large(F32, &[16, 2048, 2048])?, &crop)?)
        }),
        workload("pad-constant", |make| {
            make.work(Pad::new(
                &make.large(F32, &[64, 1024, 1024])?,
                &[[0, 0], [1, 1], [1, 1]],
                PadMode::Zero,
            )?)
        }),
        workload("pad-letterbox", |make| {
            make.work(Pad::constant(
                &make.large(U8, &[32, 1080, 1920, 3])?,
                &[[0, 0], [420, 420], [0, 0], [0, 0]],
                114u8,
            )?)
        }),
        workload("gather-rows", |make| make.gather_rows(F32, [262_144, 256])),
        workload("cast-f32-f16", |make| make.work(Cast::new(&make.large(F32, &SQUARE)?, F16)?)),
        workload("cast-u8-f32", |make| make.work(Cast::new(&make.large(U8, &SQUARE)?, F32)?)),
        workload("quantize-f32", |make| {
            make.work(Quantize::new(&make.large(F32, &SQUARE)?, U8, Quant::new(0.787, 128)?)?)
        }),
        workload("dequantize-u8", |make| {
            make.work(Dequantize::new(
                &make.large(U8, &SQUARE)?.with_quant(Quant::new(0.787, 128)?)?,
                F32,
            )?)
        }),
        workload("transpose-f32", |make| make.transpose(F32, &SQUARE, &[1, 0])),
        workload("transpose-to-nhwc", |make| make.transpose(F32, &[64, 64, 128, 128], &TO_NHWC)),
        workload("transpose-to-nchw", |make| make.transpose(F32, &[64, 128, 128, 64], &TO_NCHW)),
        workload("transpose-rgb-to-nhwc", |make| {
            make.transpose(U8, &[12, 3, 2160, 3840], &TO_NHWC)
        }),
        workload("transpose-rgb-to-nchw", |make| make.transpose(U8, &VIDEO, &TO_NCHW)),
    ];
    all.extend(super::chains::all());
    all.extend(super::frames::all());
    all.extend(super::selecting::all());
    all.extend(super::tails::all());
    all
}
