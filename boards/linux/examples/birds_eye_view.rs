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
use clops_driver::{Configured, Device, Tensor};

const MOST_POINTS: usize = 200_000;
/// The grid has a cell for each u8. Points outside it saturate into its rim, which is cut off.
const SIDE: usize = 256;
/// The scale and the zero point of x, y, z and reflectance, and then of a cell's count of points.
const STEPS: [(f32, i32); 5] =
    [(0.25, 0), (0.25, 128), (1.0 / 64.0, 128), (1.0 / 255.0, 0), (1.0 / 16.0, 0)];

fn quant(which: usize) -> Result<Quant, Error> {
    Quant::new(STEPS[which].0, STEPS[which].1)
}

/// The views of one frame's points. Fewer points only shorten them.
struct Views {
    columns: [(TensorInfo, TensorInfo); 4],
    cells: TensorInfo,
    features: TensorInfo,
    indices: TensorInfo,
    ones: TensorInfo,
}

impl Views {
    fn new(count: usize) -> Result<Self, Error> {
        let (points, stored) =
            (TensorInfo::new(F32, &[count, 4])?, TensorInfo::new(U8, &[count, 4])?);
        let column = |which| {
            Ok::<_, Error>((
                points.narrow(1, which, 1)?,
                stored.narrow(1, which, 1)?.with_quant(quant(which)?)?,
            ))
        };
        Ok(Self {
            columns: [column(0)?, column(1)?, column(2)?, column(3)?],
            cells: stored.narrow(1, 0, 2)?,
            features: stored.narrow(1, 2, 2)?,
            indices: TensorInfo::new(I32, &[count, 2])?,
            ones: TensorInfo::new(F32, &[count, 1])?.with_layout(&[0, 0], 0)?,
        })
    }
}

/// An operator, with the tensor that it writes.
struct Step<Op>(Configured<Op>, Tensor);

fn step<Op: Operator + Clone>(gpu: &Device, op: Op) -> Result<Step<Op>> {
    Ok(Step(gpu.configure(&op)?, gpu.tensor(op.output())?))
}

/// Configures everything once, and returns what draws a frame.
fn pipeline(gpu: &Device) -> Result<impl FnMut(&[f32]) -> Result<Vec<u8>>> {
    let most = Views::new(MOST_POINTS)?;
    let grid = |dtype, channels| TensorInfo::new(dtype, &[SIDE, SIDE, channels]);
    let mut points = gpu.tensor(&TensorInfo::new(F32, &[MOST_POINTS, 4])?)?;
    let mut stored = gpu.tensor(&TensorInfo::new(U8, &[MOST_POINTS, 4])?)?;
    let one = gpu.upload(&TensorInfo::new(F32, &[])?, &[1f32])?;

    let quantizer = |which: usize| {
        Ok(gpu.configure(&Quantize::new(&most.columns[which].0, U8, quant(which)?)?)?)
    };
    let mut quantizers = (0..4).map(quantizer).collect::<Result<Vec<_>>>()?;
    let mut indices = step(gpu, Cast::new(&most.cells, I32)?)?;
    let mut peaks = step(
        gpu,
        Scatter::into_zeros(&grid(U8, 2)?, &most.indices, &most.features, Reduction::Max)?,
    )?;
    let mut counts =
        step(gpu, Scatter::into_zeros(&grid(F32, 1)?, &most.indices, &most.ones, Reduction::Add)?)?;
    let mut density = step(gpu, Quantize::new(&grid(F32, 1)?, U8, quant(4)?)?)?;
    let plain_density = grid(U8, 1)?;
    let mut colours = step(gpu, Concat::new([grid(U8, 2)?, plain_density.clone()], -1)?)?;
    // Ahead is up and left is left, so both axes run backwards.
    let inside_rim = [0, 1].map(|axis| AxisRange::new(axis, -2, 0).step_by(-1));
    let mut picture = step(gpu, Slice::new(&grid(U8, 3)?, &inside_rim)?)?;

    Ok(move |scan: &[f32]| {
        let now = Views::new(scan.len() / 4)?;
        gpu.write(&mut points, scan)?;
        for (quantize, (from, to)) in quantizers.iter_mut().zip(&now.columns) {
            quantize.run(points.view(from), stored.view_mut(to))?;
        }
        indices.0.run(stored.view(&now.cells), indices.1.view_mut(&now.indices))?;
        peaks.0.run([indices.1.view(&now.indices), stored.view(&now.features)], &mut peaks.1)?;
        counts.0.run([indices.1.view(&now.indices), one.view(&now.ones)], &mut counts.1)?;
        density.0.run(&counts.1, &mut density.1)?;
        colours
            .0
            .run([peaks.1.view(peaks.1.info()), density.1.view(&plain_density)], &mut colours.1)?;
        picture.0.run(&colours.1, &mut picture.1)?;
        Ok(gpu.download(&picture.1)?)
    })
}

/// The same picture by a plain loop, to check the device's.
fn by_plain_loop(scan: &[f32]) -> Vec<u8> {
    let mut picture = vec![[0u8; 3]; (SIDE - 2) * (SIDE - 2)];
    for point in scan.chunks(4) {
        let stored = |which: usize| {
            let steps = (point[which] / STEPS[which].0).round_ties_even() as i32;
            steps.saturating_add(STEPS[which].1).clamp(0, 255) as u8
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
    let gpu = Device::open()?;
    let (mut draw, mut picture) = (pipeline(&gpu)?, Vec::new());
    for scan in scans {
        picture = draw(&scan)?;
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
