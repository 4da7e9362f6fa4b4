//! Conversions through a view, each beside the move and the conversion that would do it in two steps.

use super::maker::{Maker, Workload, workload};
use anyhow::Result;
use clops_core::DType::{self, *};
use clops_core::{Cast, Reverse, TensorInfo};

type Viewer = fn(&TensorInfo) -> Result<TensorInfo, clops_core::Error>;

const VIEWS: [(&str, DType, DType, &[usize], Viewer); 5] = [
    ("planes", U8, F32, &[4, 1080, 1920, 3], |info| info.permute(&[0, 3, 1, 2])),
    ("pixels", F32, U8, &[4, 3, 1080, 1920], |info| info.permute(&[0, 2, 3, 1])),
    ("mirror", U8, F16, &[4, 1080, 1920, 3], |info| info.flip(2)),
    ("matrix", F16, F32, &[4096, 4096], |info| info.permute(&[1, 0])),
    ("columns", F32, I32, &[1 << 22, 4], |info| info.narrow(1, 0, 3)),
];

pub fn all() -> Vec<Workload> {
    let three = VIEWS.map(|(name, from, to, shape, viewer)| {
        let view = move |make: &Maker| -> Result<_> { Ok(viewer(&make.large(from, shape)?)?) };
        [
            workload(format!("view-{name}-together"), move |make| {
                make.work(Cast::new(&view(make)?, to)?)
            }),
            workload(format!("view-{name}-move"), move |make| {
                make.work(Reverse::new(&view(make)?, &[])?)
            }),
            workload(format!("view-{name}-convert"), move |make| {
                make.work(Cast::new(&TensorInfo::new(from, view(make)?.shape())?, to)?)
            }),
        ]
    });
    three.into_iter().flatten().collect()
}
