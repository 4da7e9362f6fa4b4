use super::placement::{Placement, Rect, Span};
use super::warp::Matrix;

/// Where the points of a frame lie in the output of a [`Prepare`](crate::Prepare), and back.
///
/// A point is `[x, y]`, and pixel `[0, 0]` reaches from 0 to 1 on both axes. A box is `[x1, y1, x2, y2]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    pub(crate) placement: Placement,
    pub(crate) spans: [Span; 2],
}

impl Mapping {
    /// The part of the output that shows the frame. The rest is the fill.
    pub fn shown(&self) -> Rect {
        let [across, down] = self.spans.map(|span| span.shown());
        Rect::new(across.start, down.start, across.len(), down.len())
    }

    /// The point of the frame that a point of the output shows. One in a margin lies outside the crop.
    pub fn to_frame(&self, point: [f32; 2]) -> [f32; 2] {
        self.placement.turned([0, 1].map(|axis| {
            let (edge, step) = edge_and_step(&self.spans[axis]);
            edge + (point[axis] - self.spans[axis].margin as f32) * step
        }))
    }

    /// Where a point of the frame lies in the output.
    pub fn to_output(&self, point: [f32; 2]) -> [f32; 2] {
        let point = self.placement.turned(point);
        [0, 1].map(|axis| {
            let (edge, step) = edge_and_step(&self.spans[axis]);
            (point[axis] - edge) / step + self.spans[axis].margin as f32
        })
    }

    /// A box of the output in the frame, with its corners in order. It is not clipped.
    pub fn box_to_frame(&self, [x1, y1, x2, y2]: [f32; 4]) -> [f32; 4] {
        let ([x1, y1], [x2, y2]) = (self.to_frame([x1, y1]), self.to_frame([x2, y2]));
        [x1.min(x2), y1.min(y2), x1.max(x2), y1.max(y2)]
    }
}

/// The way from one picture back to its frame.
#[derive(Clone, Copy)]
pub(crate) enum WayBack {
    /// It shows only the fill.
    Nowhere,
    Crop(Mapping),
    Warp(Matrix),
}

impl WayBack {
    /// Replaces the box that `numbers` start with, or the point if they are under four, and clips it to any `limits`.
    pub fn move_to_frame(&self, numbers: &mut [f32], limits: Option<[f32; 2]>) {
        let moved: &[f32] = match (self, &*numbers) {
            (Self::Nowhere, [_, _, _, _, ..]) => &[0.0; 4],
            (Self::Nowhere, _) => &[0.0; 2],
            (Self::Crop(it), &[x1, y1, x2, y2, ..]) => &it.box_to_frame([x1, y1, x2, y2]),
            (Self::Crop(it), _) => &it.to_frame([numbers[0], numbers[1]]),
            (Self::Warp(it), &[x1, y1, x2, y2, ..]) => &it.around([x1, y1, x2, y2]),
            (Self::Warp(it), _) => &it.apply([numbers[0], numbers[1]]),
        };
        for (axis, (number, &moved)) in numbers.iter_mut().zip(moved).enumerate() {
            *number = limits.map_or(moved, |limits| moved.clamp(0.0, limits[axis % 2]));
        }
    }
}

/// Where the resized picture starts in the frame, and how far one of its pixels goes there.
fn edge_and_step(span: &Span) -> (f32, f32) {
    let step = span.scale.from as f32 / span.scale.to as f32;
    if span.is_backwards { ((span.first + 1) as f32, -step) } else { (span.first as f32, step) }
}
