//! Reads what one picture shows from the tensors of a run.

use super::Inputs;
use super::number::load;
use super::picture::Source;
use crate::picture::mapping::WayBack;
use crate::picture::warp::Matrix;
use crate::plan::sample::{Boxes, Crops, Placement, WarpKind, Warps};
use crate::plan::{Count, advance};
use crate::{Mapping, Rect};

/// A map has none.
pub(crate) fn way_back(
    crops: &Crops,
    placement: Placement,
    inputs: &dyn Inputs,
    picture: usize,
) -> WayBack {
    let spans = match crops {
        Crops::Alike(spans) => Some(*spans),
        Crops::Boxes(boxes) => box_at(boxes, inputs, picture).map(|it| placement.of_box(it)),
        Crops::Warps(warps) => {
            return matrix_at(warps, inputs, picture).map_or(WayBack::Nowhere, WayBack::Warp);
        }
    };
    spans.map_or(WayBack::Nowhere, |spans| WayBack::Crop(Mapping { placement, spans }))
}

/// How many rows or pictures are in use: with no count, all.
pub(crate) fn in_use(count: Option<Count>, inputs: &dyn Inputs) -> usize {
    count.map_or(usize::MAX, |count| {
        let used = load::<u32>(&inputs.view(count.input).bytes[count.offset..]);
        if count.is_signed && (used as i32) < 0 { 0 } else { used as usize }
    })
}

fn box_at(boxes: &Boxes, inputs: &dyn Inputs, number: usize) -> Option<Rect> {
    let start = advance(boxes.offset, number, boxes.strides[0]);
    let corners = [0, 1, 2, 3].map(|corner| {
        let bits = load::<u32>(
            &inputs.view(boxes.input).bytes[advance(start, corner, boxes.strides[1])..],
        );
        if boxes.is_float { f32::from_bits(bits) } else { bits as i32 as f32 }
    });
    Rect::around(corners, boxes.frame).filter(|_| number < in_use(boxes.count, inputs))
}

fn matrix_at(warps: &Warps, inputs: &dyn Inputs, number: usize) -> Option<Matrix> {
    let bytes = inputs.view(warps.place.input).bytes;
    (warps.kind != WarpKind::Map && number < in_use(warps.count, inputs)).then(|| {
        Matrix::new(warps.kind == WarpKind::Perspective, |row, column| {
            load(&bytes[warps.place.at([number, row, column])..])
        })
    })
}

/// One picture of a warp.
pub(crate) struct Warp<'a> {
    pub source: &'a Source<'a>,
    pub warps: &'a Warps,
    /// With none, the positions are listed in `map`.
    pub matrix: Option<Matrix>,
    pub map: &'a [u8],
}

impl Warp<'_> {
    #[inline(always)]
    pub fn position(&self, x: usize, y: usize) -> [f32; 2] {
        match &self.matrix {
            Some(matrix) => matrix.apply([x as f32, y as f32]),
            None => [0, 1].map(|axis| load(&self.map[self.warps.place.at([y, x, axis])..])),
        }
    }

    #[inline(never)]
    pub fn levels(&self, x: usize, y: usize) -> [u8; 3] {
        self.warps
            .sampler
            .levels(self.position(x, y), self.source.plan.fills(), |at| self.source.levels(at))
    }
}
