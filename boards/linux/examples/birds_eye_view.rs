//! LiDAR scans become bird's-eye-view pictures, and stay on the device from upload to result.
//!
//! ```sh
//! cargo run --release --example birds_eye_view -- OUT.png [SCAN.bin...]
//! ```
//!
//! A scan has KITTI's layout: f32 x (ahead), y (left), z (up) and reflectance for each point.
//! Without any, three are simulated. The last one's picture is written: red is height, green is
//! reflectance and blue is density, over 63.5 m by 63.5 m ahead of the car.

use anyhow::{Context, Result, ensure};
use clops_core::DType::{F32, I32, U8};
use clops_core::*;
use clops_driver::Device;
use clops_pipeline::{Builder, Pipeline};

const MOST_POINTS: usize = 200_000;
/// The grid has a cell for each u8. Points outside it saturate into its rim, which is cut off.
const SIDE: usize = 256;
/// The scale and the zero point of x, y, z and reflectance.
const STEPS: [(f32, u8); 4] = [(0.25, 0), (0.25, 128), (1.0 / 64.0, 128), (1.0 / 255.0, 0)];

fn pipeline() -> Result<Pipeline> {
    let mut steps = Pipeline::builder();
    let points = steps.input(&TensorInfo::new(F32, &[MOST_POINTS, 4])?)?;
    let scales = steps.constant(&[4], &STEPS.map(|step| step.0))?;
    let zero_points = steps.constant(&[4], &STEPS.map(|step| step.1))?;
    let stored = steps.apply("quantize", &[points, scales, zero_points], |infos| {
        QuantizeAxis::new(&infos[0], &infos[1], &infos[2], 1)
    })?;
    let cells = steps.slice(stored, &[AxisRange::new(1, 0, 2)])?;
    let indices = steps.cast(cells, I32)?;
    let into_grid = |steps: &mut Builder, updates, reduction| {
        steps.apply("scatter", &[indices, updates], |infos| {
            let grid = TensorInfo::new(infos[1].dtype(), &[SIDE, SIDE, infos[1].shape()[1]])?;
            Scatter::into_zeros(&grid, &infos[0], &infos[1], reduction)
        })
    };
    let features = steps.slice(stored, &[AxisRange::new(1, 2, 4)])?;
    let peaks = into_grid(&mut steps, features, Reduction::Max)?;

    // Each point adds 16 to its cell. Made from a column, there are as many of those as points.
    let (column, sixteen) =
        (steps.slice(points, &[AxisRange::new(1, 0, 1)])?, steps.constant(&[], &[16f32])?);
    let is_number = steps.call(Function::Equal, &[column, column])?;
    let ones = steps.cast(is_number, F32)?;
    let shares = steps.mul(ones, sixteen)?;
    let sums = into_grid(&mut steps, shares, Reduction::Add)?;
    let density = steps.cast(sums, U8)?;

    let colours = steps.concat(&[peaks, density], -1)?;
    // Ahead is up and left is left, so both axes run backwards.
    let picture =
        steps.slice(colours, &[0, 1].map(|axis| AxisRange::new(axis, -2, 0).step_by(-1)))?;
    Ok(steps.finish(&[picture])?)
}

/// The same picture by a plain loop, to check the device's.
fn by_plain_loop(scan: &[f32]) -> Vec<u8> {
    let mut picture = vec![[0u8; 3]; (SIDE - 2) * (SIDE - 2)];
    for point in scan.chunks(4) {
        let stored = |which: usize| {
            let steps = (point[which] / STEPS[which].0).round_ties_even() as i32;
            steps.saturating_add(STEPS[which].1.into()).clamp(0, 255) as u8
        };
        if let (row @ 1..=254, column @ 1..=254) = (usize::from(stored(0)), usize::from(stored(1)))
        {
            let [red, green, blue] = &mut picture[(254 - row) * (SIDE - 2) + 254 - column];
            (*red, *green, *blue) =
                (stored(2).max(*red), stored(3).max(*green), blue.saturating_add(16));
        }
    }
    picture.concat()
}

/// A 64-beam scan of a street whose walls have a gap every 15 m.
fn simulate(steps: u16) -> Vec<f32> {
    let ray = |(beam, step): (u8, u16)| {
        let (slope, yaw) = (
            0.03 - f32::from(beam) / 250.0,
            f32::from(step) / f32::from(steps) * std::f32::consts::TAU,
        );
        let (ground, wall) =
            (if slope < 0.0 { -1.73 / slope } else { 200.0 }, 12.0 / yaw.sin().abs());
        let hits_wall = wall < ground && (wall * yaw.cos()).rem_euclid(15.0) > 4.0;
        let range = if hits_wall { wall } else { ground };
        [range * yaw.cos(), range * yaw.sin(), range * slope, if hits_wall { 0.8 } else { 0.25 }]
    };
    (0..64).flat_map(|beam| (0..steps).map(move |step| (beam, step))).flat_map(ray).collect()
}

fn read_scan(path: &std::ffi::OsString) -> Result<Vec<f32>> {
    let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
    ensure!(
        bytes.len() % 16 == 0 && bytes.len() / 16 <= MOST_POINTS,
        "{}: expected up to {MOST_POINTS} points of 16 bytes",
        path.display()
    );
    Ok(bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect())
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let (output, paths) =
        arguments.split_first().context("usage: birds_eye_view OUT.png [SCAN.bin...]")?;
    let scans = match paths {
        [] => [1500, 700, 1900].map(simulate).into(),
        paths => paths.iter().map(read_scan).collect::<Result<Vec<_>>>()?,
    };
    let (gpu, pipeline) = (Device::open()?, pipeline()?);
    println!("{pipeline}");
    let (mut ready, mut picture) = (pipeline.on(&gpu)?, Vec::new());
    let (mut points, mut drawn) =
        (gpu.tensor(&pipeline.inputs()[0])?, gpu.tensor(&pipeline.outputs()[0])?);
    for scan in scans {
        gpu.write(&mut points, &scan)?;
        let these = points.info().narrow(0, 0, scan.len() / 4)?;
        ready.run(points.view(&these), &mut [&mut drawn])?;
        picture = gpu.download(&drawn)?;
        ensure!(picture == by_plain_loop(&scan), "the picture differs from that of a plain loop");
        println!("drew {} points on {}", scan.len() / 4, gpu.info().name);
    }
    Ok(image::save_buffer(
        output,
        &picture,
        SIDE as u32 - 2,
        SIDE as u32 - 2,
        image::ColorType::Rgb8,
    )?)
}
