//! Shows detections on a picture.

use bytemuck::pod_read_unaligned;
use clops_pipeline::host::HostTensor;
use std::ops::Range;

/// Classes take these in turn.
const COLOURS: [[u8; 3]; 8] = [
    [255, 60, 200],
    [0, 255, 255],
    [255, 255, 0],
    [60, 255, 60],
    [255, 130, 0],
    [90, 130, 255],
    [255, 40, 40],
    [255, 255, 255],
];

/// The rows of a `Detect` that are in use.
pub fn detections(rows: &HostTensor, count: &HostTensor) -> Vec<[f32; 6]> {
    let rows = rows.bytes.chunks_exact(size_of::<[f32; 6]>()).map(pod_read_unaligned);
    rows.take(pod_read_unaligned::<i32>(&count.bytes) as usize).collect()
}

/// Draws along the inside of a box, as far as that lies on a dense RGB picture.
pub fn outline(picture: &mut HostTensor, [x1, y1, x2, y2]: [f32; 4], class: usize) {
    let (height, width) = (picture.info.shape()[0], picture.info.shape()[1]);
    // A cast saturates, and takes a NaN to 0.
    let pixels = |low: f32, high: f32, side| low as usize..(high.ceil() as usize).min(side);
    let (columns, rows) = (pixels(x1, x2, width), pixels(y1, y2, height));
    let thickness = (width.max(height) / 400).max(2);
    let edges =
        |all: &Range<usize>| all.clone().take(thickness).chain(all.clone().rev().take(thickness));
    let across = edges(&rows).flat_map(|row| columns.clone().map(move |column| (row, column)));
    let down = edges(&columns).flat_map(|column| rows.clone().map(move |row| (row, column)));
    for (row, column) in across.chain(down) {
        picture.bytes.as_chunks_mut().0[row * width + column] = COLOURS[class % COLOURS.len()];
    }
}
