//! A drawn road, as a camera and a LiDAR would report it.

use anyhow::Result;
use clops_core::{Frame, PixelFormat};
use clops_pipeline::host::HostTensor;

pub const HEIGHT: usize = 540;
pub const WIDTH: usize = 960;
const HORIZON: f32 = 200.0;
const FOCAL_LENGTH: f32 = 520.0;
const CAMERA_HEIGHT: f32 = 1.4;

/// The kinds of obstacle, and their colours.
pub const CLASSES: [(&str, [f32; 3]); 3] =
    [("car", [150.0, 40.0, 40.0]), ("post", [190.0, 150.0, 40.0]), ("van", [60.0, 140.0, 90.0])];

/// Boxes on the road: their left and right edges, height and distance in metres, and colour.
const OBSTACLES: [([f32; 4], [f32; 3]); 3] = [
    ([-3.6, -1.8, 1.3, 6.0], CLASSES[0].1),
    ([1.0, 1.4, 0.9, 4.0], CLASSES[1].1),
    ([2.4, 4.9, 2.6, 13.0], CLASSES[2].1),
];

/// The distance and the colour of what the camera sees at a place in its picture.
fn scene(row: f32, column: f32) -> (f32, [f32; 3]) {
    let (down, right) =
        ((row - HORIZON) / FOCAL_LENGTH, (column - WIDTH as f32 / 2.0) / FOCAL_LENGTH);
    let ground = if down > 0.0 { CAMERA_HEIGHT / down } else { f32::INFINITY };
    let hit = OBSTACLES.iter().filter(|([left, edge, height, distance], _)| {
        *distance < ground
            && (*left..*edge).contains(&(right * distance))
            && CAMERA_HEIGHT - down * distance < *height
    });
    match hit.min_by(|a, b| a.0[3].total_cmp(&b.0[3])) {
        Some((obstacle, colour)) => (obstacle[3], *colour),
        None if down <= 0.0 => (ground, [40.0 + row / 3.0, 70.0 + row / 3.0, 130.0 + row / 4.0]),
        None if ((right * ground).abs() - 1.6).abs() < 0.05 => (ground, [200.0; 3]),
        None => (ground, [45.0, 47.0, 52.0]),
    }
}

pub fn colour(row: usize, column: usize) -> [f32; 3] {
    scene(row as f32, column as f32).1
}

/// The camera's frame in NV12, with the coefficients of BT.601, and its two planes.
pub fn camera() -> Result<(Frame, Vec<HostTensor>)> {
    let component = |row, column, (offset, weights): (f32, [f32; 3])| {
        let terms = colour(row, column).into_iter().zip(weights);
        terms.fold(offset + 0.5, |sum, (level, weight)| sum + level * weight) as u8
    };
    let (luma, chroma) = (
        (16.0, [0.257, 0.504, 0.098]),
        [(128.0, [-0.148, -0.291, 0.439]), (128.0, [0.439, -0.368, -0.071])],
    );
    let places = |height| (0..height).flat_map(|row| (0..WIDTH).map(move |column| (row, column)));
    let bytes: Vec<_> = (places(HEIGHT).map(|(row, column)| component(row, column, luma)))
        .chain(places(HEIGHT / 2).map(|(row, at)| component(2 * row, at & !1, chroma[at % 2])))
        .collect();
    let frame = Frame::new(PixelFormat::Nv12, WIDTH, HEIGHT)?;
    Ok((frame.clone(), clops_pipeline::host::planes(&frame, &bytes)))
}

/// The places in the picture of a 64-beam scan, which is wider than the frame, and a colour for
/// each distance.
pub fn scan() -> Result<[HostTensor; 2]> {
    let (mut places, mut colours) = (Vec::new(), Vec::new());
    for (beam, step) in (0..64).flat_map(|beam| (0..1800).map(move |step| (beam, step))) {
        let (pitch, yaw) = (beam as f32 / 100.0 - 0.1, (step as f32 - 900.0) / 1100.0);
        let place = [
            HORIZON + FOCAL_LENGTH * pitch.tan() / yaw.cos(),
            WIDTH as f32 / 2.0 + FOCAL_LENGTH * yaw.tan(),
        ];
        let farness = (scene(place[0], place[1]).0 - 2.0) / 14.0;
        if farness < 4.0 {
            places.extend(place);
            colours.extend(
                [1.5 - 3.0 * farness, 3.0 * farness, 2.0 * farness - 0.8]
                    .map(|x| (255.0 * x) as u8),
            );
        }
    }
    Ok([
        HostTensor::of(&[places.len() / 2, 2], &places)?,
        HostTensor::of(&[colours.len() / 3, 3], &colours)?,
    ])
}
