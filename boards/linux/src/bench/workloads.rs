//! The standard workloads. `tests/peers/workloads.py` gives the peers the same ones.

use super::maker::{Maker, Slots, Work};
use super::{Workload, workload};
use anyhow::Result;
use clops_core::DType::{self, *};
use clops_core::Reduction::{self, Add, Update};
use clops_core::*;

const MILLION: usize = 1 << 20;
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

pub fn all() -> Vec<Workload> {
    vec![
        workload("floor-f32", |make| make.floor(F32, &[8192, 8192])),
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
        workload("reverse-rows", |make| make.reverse(F32, &[8192, 8192], 0)),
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
    ]
}
