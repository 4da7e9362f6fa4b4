//! Chooses what makes the levels of each picture.

use super::{antialias, bilinear};
use crate::Mapping;
use crate::cpu::Inputs;
use crate::cpu::common::crops::{Warp, way_back};
use crate::cpu::common::picture::{Rows, Source};
use crate::error::Result;
use crate::picture::mapping::WayBack;
use crate::plan::sample::{Crops, Sample, WarpKind};

/// The pixels of a warp that are written at once, with no vector unit.
const COLUMNS: usize = 16;

pub(super) struct Painter<'a> {
    plan: &'a Sample,
    inputs: &'a dyn Inputs,
    antialiasing: Option<antialias::Work<'a>>,
}

impl<'a> Painter<'a> {
    pub fn new(plan: &'a Sample, inputs: &'a dyn Inputs, scratch: &'a mut [usize]) -> Result<Self> {
        let antialiasing =
            plan.antialiased().map(|spans| antialias::Work::new(plan, spans, scratch));
        Ok(Self { plan, inputs, antialiasing: antialiasing.transpose()? })
    }

    /// Writes the wanted rows of a picture, with their margins.
    pub fn paint(&mut self, picture: usize, rows: &mut dyn Rows) {
        let (plan, inputs) = (self.plan, self.inputs);
        let source = &Source::new(plan, inputs, picture);
        match (way_back(&plan.crops, plan.placement, inputs, picture), &plan.crops) {
            (WayBack::Crop(Mapping { spans, .. }), _) => {
                rows.fill_around(spans.map(|span| span.shown()));
                match &mut self.antialiasing {
                    Some(work) => work.resize(source, rows),
                    None => bilinear::resize(source, spans, rows),
                }
            }
            (WayBack::Warp(matrix), Crops::Warps(warps)) => {
                warp(&Warp { source, warps, matrix: Some(matrix), map: &[] }, rows)
            }
            (_, Crops::Warps(warps)) if warps.kind == WarpKind::Map => warp(
                &Warp { source, warps, matrix: None, map: inputs.view(warps.place.input).bytes },
                rows,
            ),
            _ => rows.fill_around([0..0, 0..0]),
        }
    }
}

fn warp(warp: &Warp, rows: &mut dyn Rows) {
    if_simd!(isa => if crate::cpu::simd::sample::warp(isa, warp, rows) {
        return;
    });
    let (plan, mut levels) = (warp.source.plan, [0; 3 * COLUMNS]);
    let [width, height] = plan.placement.size;
    for y in rows.wanted(0..height) {
        for start in (0..width).step_by(COLUMNS) {
            let columns = start..width.min(start + COLUMNS);
            for x in columns.clone() {
                levels[(x - start) * plan.canvas.channels..][..3]
                    .copy_from_slice(&warp.levels(x, y));
            }
            rows.write(y, columns, &levels);
        }
    }
}
