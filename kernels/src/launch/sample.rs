//! Resizes by two taps a side, in one launch, and takes points back.

use super::picture::{self, canvas, planes, source};
use super::{Buffer, Launcher, Param, Result, warp};
use crate::params::{self, Divisor, Placing, Regions, Sampling};
use crate::program::{Program, SAMPLE, SAMPLE_DEEP, TO_FRAME};
use clops_core::plan::sample::{Boxes, Crops, Placement};
use clops_core::plan::{Coordinates, Sample};
use clops_core::{Filter, Fit};

/// A work-item makes more rows only while each core still has this many work-items.
const ITEMS_PER_CORE: usize = 2048;

/// `MOST_ROWS` in cl/sample.cl.
const MOST_ROWS: usize = 8;

/// The columns that a group takes. A larger one would waste more at the end of a row.
const GROUP: usize = 128;

/// Work-items are numbered in 32 bits, and those of a narrow picture outnumber its pixels.
const MOST_ITEMS: usize = 1 << 30;

/// What one pixel costs, in the steps that bound a launch.
const STEPS_PER_PIXEL: usize = 2;

pub(super) fn program(plan: &Sample) -> &'static Program {
    if plan.pixels.is_deep { &SAMPLE_DEEP } else { &SAMPLE }
}

fn regions(placement: Placement, boxes: &Boxes, count: params::Count) -> Regions {
    let ([x, y], step) = (placement.turned([0, 1]), boxes.strides[1] as u32);
    let (fit, short_side) = match placement.fit {
        Fit::Stretch => (0, 0),
        Fit::Letterbox => (1, 0),
        Fit::Corner => (2, 0),
        Fit::ShortSide(side) => (4, side as u32),
        _ => (3, 0),
    };
    Regions {
        are_given: 1,
        offset: boxes.offset as u32,
        stride: boxes.strides[0] as u32,
        corners: [x, y, x + 2, y + 2].map(|corner| step.wrapping_mul(corner)),
        is_float: boxes.is_float.into(),
        count,
        sides: placement.turned(boxes.frame).map(|side| side as u32),
        fit,
        short_side,
    }
}

/// What places each picture, and the buffers of any boxes and their count. `spare` stands in for those.
fn placing(
    crops: &Crops,
    placement: Placement,
    spare: Buffer,
) -> ([Placing; 2], Regions, [Buffer; 2]) {
    match crops {
        Crops::Alike(spans) => (spans.map(picture::span), Regions::default(), [spare; 2]),
        Crops::Boxes(boxes) => {
            let (count, buffer) = picture::count(boxes.count, spare);
            let spans = placement
                .backwards
                .map(|it| Placing { step: picture::step(it), ..Placing::default() });
            (spans, regions(placement, boxes, count), [Buffer::Input(boxes.input), buffer])
        }
        Crops::Warps(_) => (Default::default(), Regions::default(), [spare; 2]),
    }
}

impl Launcher<'_> {
    pub(super) fn sample_into(&mut self, plan: &Sample, dst: Buffer) -> Result {
        match (&plan.crops, plan.antialiased()) {
            (Crops::Warps(warps), _) => self.warp(plan, warps, dst),
            (_, Some(spans)) => self.antialias(plan, spans, dst),
            _ => self.interpolate(plan, dst),
        }
    }

    fn interpolate(&mut self, plan: &Sample, dst: Buffer) -> Result {
        let ([width, height], [first, second, third]) = (plan.placement.size, planes(plan));
        let (pictures, group) = (plan.canvas.pictures, GROUP.min(self.limits.group));
        let per_core = pictures * height * width / self.limits.cores.max(1);
        let rows = (per_core / ITEMS_PER_CORE + 1).min(MOST_ROWS).min(group);
        let (columns, bands) = (width.next_multiple_of(group), height.div_ceil(rows));
        let (spans, regions, [boxes, count]) = placing(&plan.crops, plan.placement, first);
        let buffers = [dst, first, second, third, boxes, count, Buffer::Tables];
        let (source, canvas, at_once) =
            (source(plan), canvas(plan), MOST_ITEMS / (columns * bands));
        for first_picture in (0..pictures).step_by(at_once) {
            let sampling = Sampling {
                first_picture: first_picture as u32,
                rows: rows as u32,
                width: width as u32,
                height: height as u32,
                is_nearest: (plan.filter == Filter::Nearest).into(),
                is_fast: (plan.filter == Filter::BilinearFast).into(),
                resizes_planes: plan.resizes_planes().into(),
                columns: Divisor::new(columns),
                bands: Divisor::new(bands),
                spans,
            };
            let call =
                program(plan).call("sample", &buffers, &[&source, &canvas, &sampling, &regions]);
            let items = at_once.min(pictures - first_picture) * bands * columns;
            self.launch_in(group, &call, items, (rows + 1) * STEPS_PER_PIXEL)?;
        }
        Ok(())
    }

    pub(super) fn move_to_frame(&mut self, plan: &Coordinates) -> Result {
        let (spans, regions, [boxes, count]) =
            placing(&plan.crops, plan.placement, Buffer::Input(0));
        let ([pictures, items, numbers], [width, height]) =
            (plan.extents, plan.placement.size.map(|it| it as u32));
        let [picture_strides, item_strides, strides] =
            [0, 1, 2].map(|axis| plan.places.map(|it| it.strides[axis] as u32));
        let coordinates = params::Coordinates {
            count: (pictures * items) as u32,
            numbers: numbers as u32,
            is_sideways: plan.placement.is_sideways.into(),
            width,
            height,
            limits: plan.limits.unwrap_or_default().map(|it| it as u32),
            offsets: plan.places.map(|it| it.offset as u32),
            picture_strides,
            item_strides,
            strides,
            items: Divisor::new(items.max(1)),
            spans,
        };
        let call = |kernel, [crops, count]: [Buffer; 2], param: &dyn Param| {
            TO_FRAME.call(
                kernel,
                &[Buffer::Output(0), Buffer::Input(0), crops, count],
                &[&coordinates, param],
            )
        };
        let call = match &plan.crops {
            Crops::Warps(warps) => {
                let (warps, buffers) = warp::positions(warps);
                call("to_frame_by_matrices", buffers, &warps)
            }
            _ => call("to_frame", [boxes, count], &regions),
        };
        self.launch(&call, pictures * items, 8)
    }
}
