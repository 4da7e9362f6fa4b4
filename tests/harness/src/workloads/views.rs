//! Conversions through a view, each beside a move and a conversion that do it in two passes.

use super::maker::{Maker, Work, Workload, unary, workload};
use anyhow::{Result, ensure};
use clops_core::DType::{self, *};
use clops_core::{Cast, Pad, PadMode, TensorInfo};
use clops_pipeline::Pipeline;

type Viewer = fn(&TensorInfo) -> Result<TensorInfo, clops_core::Error>;

const VIEWS: [(&str, DType, DType, &[usize], Viewer); 14] = [
    ("planes", U8, F32, &[4, 1080, 1920, 3], |info| info.permute(&[0, 3, 1, 2])),
    ("pixels", F32, U8, &[4, 3, 1080, 1920], |info| info.permute(&[0, 2, 3, 1])),
    ("mirror", U8, F16, &[4, 1080, 1920, 3], |info| info.flip(2)),
    ("matrix", F16, F32, &[4096, 4096], |info| info.permute(&[1, 0])),
    ("columns", F32, I32, &[1 << 22, 4], |info| info.narrow(1, 0, 3)),
    ("odd", F32, F16, &[3001, 4999], |info| info.permute(&[1, 0])),
    ("nhwc", F32, F16, &[16, 256, 56, 56], |info| info.permute(&[0, 2, 3, 1])),
    ("blocks", I8, F32, &[24, 6, 80, 80, 16], |info| info.permute(&[0, 1, 4, 2, 3])),
    ("bgr", U8, F32, &[3, 1080, 1920, 3], |info| info.flip(3)),
    ("rgba", U8, F16, &[3, 1080, 1920, 4], |info| info.narrow(3, 0, 3)),
    ("crop", I16, F32, &[64, 64, 70, 70], |info| info.narrow(3, 3, 61)),
    ("reversed", F32, I16, &[3000, 5001], |info| info.flip(1)),
    ("turned", U8, F32, &[3, 1080, 1920, 3], |info| info.permute(&[0, 2, 1, 3])),
    ("doubles", F64, F32, &[2500, 3000], |info| info.permute(&[1, 0])),
];

fn apart(make: &mut Maker, view: &TensorInfo, to: DType) -> Result<Work> {
    let (mut steps, nothing) = (Pipeline::builder(), vec![[0, 0]; view.rank()]);
    let input = steps.input(view)?;
    // Padding by nothing is a plain move, and in this mode it is never fused.
    let moved = steps.apply("move", &[input], |it| Pad::new(&it[0], &nothing, PadMode::Edge))?;
    let converted = steps.cast(moved, to)?;
    let pipeline = steps.finish(&[converted])?;
    ensure!(pipeline.passes().len() == 2, "it was fused:\n{pipeline}");
    make.work_of(pipeline)
}

/// Conversions through views.
pub fn all() -> Vec<Workload> {
    let pairs = VIEWS.map(|(name, from, to, shape, view)| {
        [
            unary(format!("view-{name}-together"), from, shape, move |x| Cast::new(&view(x)?, to)),
            workload(format!("view-{name}-apart"), move |make| {
                apart(make, &view(&make.large(from, shape)?)?, to)
            }),
        ]
    });
    pairs.into_iter().flatten().collect()
}
