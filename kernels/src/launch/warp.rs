//! Warps in one launch, and makes their matrices.

use super::picture::{canvas, count, planes, source};
use super::{Buffer, Launcher, Result};
use crate::params::{self, Divisor, Points, Warping};
use crate::program::{TRANSFORMS, WARP};
use clops_core::Border;
use clops_core::plan::Strided;
use clops_core::plan::sample::{Fitting, Outline, Sample, Warps};

/// What one pixel costs, in the steps that bound a launch.
const STEPS_PER_PIXEL: usize = 4;

/// With the buffers of the positions and of their count.
pub(super) fn positions(warps: &Warps) -> (params::Warps, [Buffer; 2]) {
    let (input, strides) =
        (Buffer::Input(warps.place.input), warps.place.strides.map(|it| it as u32));
    let (count, buffer) = count(warps.count, input);
    (
        params::Warps {
            kind: warps.kind as u32,
            offset: warps.place.offset as u32,
            strides,
            count,
        },
        [input, buffer],
    )
}

pub(super) fn places(it: Strided<3>) -> Points {
    Points { offset: it.offset as u32, strides: it.strides.map(|it| it as u32) }
}

impl Launcher<'_> {
    pub(super) fn warp(&mut self, plan: &Sample, warps: &Warps, dst: Buffer) -> Result {
        let ([width, height], [first, second, third]) = (plan.placement.size, planes(plan));
        let (items, sampler) = (plan.canvas.pictures * height * width, warps.sampler);
        let warping = Warping {
            items: items as u32,
            sides: sampler.frame.map(|side| side as u32),
            is_nearest: sampler.is_nearest.into(),
            repeats_edge: (sampler.border == Border::Edge).into(),
            width: Divisor::new(width),
            height: Divisor::new(height),
        };
        let (warps, [positions, count]) = positions(warps);
        let buffers = [dst, first, second, third, positions, count, Buffer::Tables];
        let call = WARP.call("warp", &buffers, &[&source(plan), &canvas(plan), &warping, &warps]);
        self.launch(&call, items, STEPS_PER_PIXEL)
    }

    pub(super) fn fit_matrices(&mut self, plan: &Fitting) -> Result {
        let (outline, points, sides) = match plan.outline {
            Outline::Landmarks(points) => (0, points, [points as f32; 2]),
            Outline::TurnedBox(size) => (1, 1, size),
            Outline::Corners(size) => (2, 4, size),
        };
        let [first, second, matrices] = plan.places.map(places);
        let (count, shares) = (plan.count as u32, sides.map(|side| 1.0 / side));
        let fitting = params::Fitting {
            count,
            outline,
            points: points as u32,
            shares,
            first,
            second,
            matrices,
        };
        let buffers = [Buffer::Output(0), Buffer::Input(0), Buffer::Input(plan.places[1].input)];
        self.launch(&TRANSFORMS.call("fit", &buffers, &[&fitting]), plan.count, 8 + points)
    }
}
