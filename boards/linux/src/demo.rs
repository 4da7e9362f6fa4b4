//! A reversing camera: LiDAR points are drawn over the frame, which is then mirrored.

use crate::array::Array;
use crate::files;
use crate::runner::{Processor, Runner};
use crate::session::Session;
use crate::stopwatch::median_microseconds;
use anyhow::{Result, ensure};
use clops_core::{DType, Reduction};
use clops_pipeline::Pipeline;
use std::io::{Write, stdout};
use std::path::Path;

const HEIGHT: usize = 540;
const WIDTH: usize = 960;
const HORIZON: f32 = 200.0;
const FOCAL_LENGTH: f32 = 520.0;
const CAMERA_HEIGHT: f32 = 1.4;

/// Boxes on the road: their left and right edges, height and distance in metres, and colour.
const OBSTACLES: [([f32; 4], [f32; 3]); 3] = [
    ([-3.6, -1.8, 1.3, 6.0], [150.0, 40.0, 40.0]),
    ([1.0, 1.4, 0.9, 4.0], [190.0, 150.0, 40.0]),
    ([2.4, 4.9, 2.6, 13.0], [120.0, 125.0, 135.0]),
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

/// The camera's red, green, blue and alpha planes.
fn planes() -> Result<Vec<Array>> {
    let colours: Vec<_> =
        (0..HEIGHT * WIDTH).map(|i| scene((i / WIDTH) as f32, (i % WIDTH) as f32).1).collect();
    let plane = |channel: usize| {
        colours
            .iter()
            .map(|rgb| rgb.get(channel).map_or(255, |&value| value as u8))
            .collect::<Vec<_>>()
    };
    (0..4).map(|channel| Array::of(&[HEIGHT, WIDTH, 1], &plane(channel))).collect()
}

/// The places in the picture of a 64-beam scan, which is wider than the frame, and a colour for
/// each distance.
fn scan() -> Result<[Array; 2]> {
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
                [1.5 - 3.0 * farness, 3.0 * farness, 2.0 * farness - 0.8, 1.0]
                    .map(|x| (255.0 * x) as u8),
            );
        }
    }
    Ok([Array::of(&[places.len() / 2, 2], &places)?, Array::of(&[colours.len() / 4, 4], &colours)?])
}

/// The four planes, then the scan's places and colours.
pub fn sensors() -> Result<Vec<Array>> {
    Ok(planes()?.into_iter().chain(scan()?).collect())
}

pub fn pipeline(sensors: &[Array]) -> Result<Pipeline> {
    let mut steps = Pipeline::builder();
    let inputs =
        sensors.iter().map(|array| steps.input(&array.info)).collect::<Result<Vec<_>, _>>()?;
    let (planes, places, colours) = (&inputs[..4], inputs[4], inputs[5]);
    let frame = steps.concat(planes, -1)?;
    let whole = steps.floor(places)?;
    let pixels = steps.cast(whole, DType::I32)?;
    let drawn = steps.scatter(frame, pixels, colours, Reduction::Update)?;
    let mirrored = steps.reverse(drawn, &[1])?;
    Ok(steps.finish(&[mirrored])?)
}

pub fn run(session: &Session, path: &Path) -> Result<()> {
    // The tensors are too small to be worth a second thread.
    let processor = session.device.clone().map_or(Processor::Cpu(1), Processor::OpenCl);
    note!("device: {processor}");
    let (sensors, mut out) = (sensors()?, stdout());
    let pipeline = pipeline(&sensors)?;
    writeln!(out, "LiDAR points over a reversing camera's frame, on {processor}:")?;
    pipeline.passes().iter().try_for_each(|pass| writeln!(out, "  {pass}"))?;

    let mut picture = files::allocate(&pipeline.outputs()[0])?;
    let mut expected = picture.clone();
    let mut runner = Runner::new(&processor, &pipeline, &sensors, &mut picture)?;
    let time = median_microseconds(|times| Ok(runner.run(times)?))?;
    let skipped = runner.fetch()?;
    let views: Vec<_> = sensors.iter().map(Array::view).collect();
    let outcome = pipeline.run_reference(&views, &mut [expected.view_mut()])?;
    ensure!(
        picture == expected && skipped == outcome.skipped,
        "the result differs from the reference"
    );
    writeln!(
        out,
        "A frame takes {time:.1} µs, and matches the reference; {skipped} points lay outside."
    )?;
    files::stage_tensor(path, &picture)?.commit()?;
    Ok(writeln!(out, "Wrote {}", path.display())?)
}
