//! Resizes by two taps a side, in one launch.

use super::picture::{self, canvas, planes, source};
use super::{Buffer, Call, Launcher, Queue};
use crate::params::{Divisor, Placing, Regions, Sampling};
use crate::program::SAMPLE;
use bytemuck::bytes_of;
use clops_core::plan::Sample;
use clops_core::plan::sample::{Boxes, Crops};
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

fn regions(plan: &Sample, boxes: &Boxes) -> Regions {
    let ([x, y], step) = (plan.placement.turned([0, 1]), boxes.strides[1] as u32);
    let (fit, short_side) = match plan.placement.fit {
        Fit::Stretch => (0, 0),
        Fit::Letterbox => (1, 0),
        Fit::ShortSide(side) => (3, side as u32),
        _ => (2, 0),
    };
    Regions {
        are_given: 1,
        offset: boxes.offset as u32,
        stride: boxes.strides[0] as u32,
        corners: [x, y, x + 2, y + 2].map(|corner| step.wrapping_mul(corner)),
        is_float: boxes.is_float.into(),
        count_kind: boxes.count.map_or(0, |count| if count.is_signed { 1 } else { 2 }),
        count_offset: boxes.count.map_or(0, |count| count.offset as u32),
        sides: plan.placement.turned(boxes.frame).map(|side| side as u32),
        fit,
        short_side,
    }
}

impl<Q: Queue> Launcher<Q> {
    pub(super) fn interpolate(&mut self, plan: &Sample) -> Result<(), Q::Error> {
        let ([width, height], [first, second, third]) = (plan.placement.size, planes(plan));
        let (pictures, group) = (plan.canvas.pictures, GROUP.min(self.limits.group));
        let per_core = pictures * height * width / self.limits.cores.max(1);
        let rows = (per_core / ITEMS_PER_CORE + 1).min(MOST_ROWS).min(group);
        let (columns, bands) = (width.next_multiple_of(group), height.div_ceil(rows));
        let (spans, regions, boxes, count) = match &plan.crops {
            Crops::Alike(spans) => (spans.map(picture::span), Regions::default(), first, first),
            Crops::Boxes(boxes) => (
                plan.placement
                    .backwards
                    .map(|it| Placing { step: picture::step(it), ..Placing::default() }),
                regions(plan, boxes),
                Buffer::Input(boxes.input),
                boxes.count.map_or(first, |count| Buffer::Input(count.input)),
            ),
        };
        let buffers = [Buffer::Output(0), first, second, third, boxes, count, Buffer::Tables];
        let (source, canvas, at_once) =
            (source(plan), canvas(plan), MOST_ITEMS / (columns * bands));
        for first_picture in (0..pictures).step_by(at_once) {
            let sampling = Sampling {
                first_picture: first_picture as u32,
                rows: rows as u32,
                width: width as u32,
                height: height as u32,
                is_nearest: (plan.filter == Filter::Nearest).into(),
                columns: Divisor::new(columns),
                bands: Divisor::new(bands),
                spans,
            };
            let params =
                [bytes_of(&source), bytes_of(&canvas), bytes_of(&sampling), bytes_of(&regions)];
            let (call, items) = (
                Call::new(&SAMPLE, "sample", &buffers, &params),
                at_once.min(pictures - first_picture) * bands * columns,
            );
            self.launch_in(group, &call, items, (rows + 1) * STEPS_PER_PIXEL)?;
        }
        Ok(())
    }
}
