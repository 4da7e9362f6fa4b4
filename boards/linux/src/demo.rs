//! A reversing camera: LiDAR points are drawn over the frame, which is then mirrored.

use crate::bench::median_microseconds;
use crate::files;
use crate::session::Session;
use anyhow::Result;
use clops_core::{Concat, Floor, Reduction, Reverse, Scatter};
use clops_harness::{Backend, Case, HostTensor};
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
fn planes() -> Result<Vec<HostTensor>> {
    let colours: Vec<_> =
        (0..HEIGHT * WIDTH).map(|i| scene((i / WIDTH) as f32, (i % WIDTH) as f32).1).collect();
    let plane = |channel: usize| {
        colours
            .iter()
            .map(|rgb| rgb.get(channel).map_or(255, |&value| value as u8))
            .collect::<Vec<_>>()
    };
    (0..4).map(|channel| Ok(HostTensor::of(&[HEIGHT, WIDTH, 1], &plane(channel))?)).collect()
}

/// The places in the picture of a 64-beam scan, which is wider than the frame, and a colour for
/// each distance.
fn scan() -> Result<[HostTensor; 2]> {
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
    Ok([
        HostTensor::of(&[places.len() / 2, 2], &places)?,
        HostTensor::of(&[colours.len() / 4, 4], &colours)?,
    ])
}

/// The job's inputs.
pub struct Sensors {
    planes: Vec<HostTensor>,
    scan: [HostTensor; 2],
}

impl Sensors {
    pub fn simulate() -> Result<Self> {
        Ok(Self { planes: planes()?, scan: scan()? })
    }

    /// Hands `step` each operator in turn, and returns the picture.
    pub fn process(
        self,
        mut step: impl FnMut(&str, Case) -> Result<HostTensor>,
    ) -> Result<HostTensor> {
        let Self { planes, scan: [places, colours] } = self;
        let infos: Vec<_> = planes.iter().map(|plane| plane.info.clone()).collect();
        let frame =
            step("concat   four planes into RGBA", Case::new(Concat::new(infos, -1)?, planes))?;

        let pixels = step(
            "floor    points onto pixels",
            Case::new(Floor::new(&places.info)?, vec![places]),
        )?;
        let indices: Vec<_> =
            pixels.elements::<f32>().into_iter().map(|whole| whole as i32).collect();
        let indices = HostTensor::of(pixels.info.shape(), &indices)?;

        let draw = Scatter::new(&frame.info, &indices.info, &colours.info, Reduction::Update)?;
        let drawn =
            step("scatter  points over the frame", Case::new(draw, vec![frame, indices, colours]))?;
        step(
            "reverse  as a mirror shows it",
            Case::new(Reverse::new(&drawn.info, &[1])?, vec![drawn]),
        )
    }
}

pub fn run(session: &Session, path: &Path) -> Result<()> {
    // The tensors are too small to be worth a second thread.
    let backend =
        if let Backend::Cpu(_) = session.backend { &Backend::Cpu(1) } else { &session.backend };
    note!("device: {backend}");
    writeln!(stdout(), "LiDAR points over a reversing camera's frame, on {backend}:")?;
    let picture = Sensors::simulate()?.process(|what, case| {
        let mut output = case.output.clone();
        let mut staged = backend.stage(&*case.op, &case.inputs, &mut output)?;
        let time = median_microseconds(|times| Ok(staged.run(times)?))?;
        let skipped = staged.fetch()?;
        case.compare(staged.output(), skipped)?;
        let note =
            if skipped > 0 { format!("; {skipped} points lay outside") } else { String::new() };
        let shape = staged.output().info.to_string();
        writeln!(stdout(), "  {what:<31} {shape:<17} {time:>7.1} µs  matches the reference{note}")?;
        drop(staged);
        Ok(output)
    })?;
    files::stage_tensor(path, &picture)?.commit()?;
    Ok(writeln!(stdout(), "Wrote {}", path.display())?)
}
