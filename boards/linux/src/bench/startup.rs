//! The time from opening a device to a first picture, with the driver's own cache off.

use super::timing::Row;
use crate::demo::scene::{self, HEIGHT, WIDTH};
use crate::target::{Choice, Target};
use crate::{files, session};
use anyhow::{Context, Result, ensure};
use clops_core::{DType, Reduction};
use clops_driver::{Device, IfMissing};
use clops_pipeline::Pipeline;
use clops_pipeline::host::{Backend, HostTensor};
use std::ffi::OsString;
use std::io::{Write, stdout};
use std::process::Command;
use std::time::Instant;

const CACHES_OFF: [(&str, &str); 3] = [
    ("POCL_KERNEL_CACHE", "0"),
    ("CUDA_CACHE_DISABLE", "1"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
];

fn open(choice: Choice) -> Result<Device> {
    Ok(session::choose(choice)?
        .context("the CPU has no start-up time; choose an OpenCL device")?
        .open()?)
}

/// The demo's scene as three planes, and then its scan's places and colours.
fn sensors() -> Result<Vec<HostTensor>> {
    let colours: Vec<_> =
        (0..HEIGHT * WIDTH).map(|it| scene::colour(it / WIDTH, it % WIDTH)).collect();
    let planes = (0..3).map(|channel| {
        HostTensor::of(
            &[HEIGHT, WIDTH, 1],
            &colours.iter().map(|rgb| rgb[channel] as u8).collect::<Vec<_>>(),
        )
    });
    Ok(planes.chain(scene::scan()?.map(Ok)).collect::<Result<_, _>>()?)
}

/// Draws the points over the planes, and mirrors the picture.
fn process(device: &Device, sensors: Vec<HostTensor>) -> Result<()> {
    let mut steps = Pipeline::builder();
    let inputs =
        sensors.iter().map(|array| steps.input(&array.info)).collect::<Result<Vec<_>, _>>()?;
    let frame = steps.concat(&inputs[..3], -1)?;
    let whole = steps.floor(inputs[3])?;
    let pixels = steps.cast(whole, DType::I32)?;
    let drawn = steps.scatter(frame, pixels, inputs[4], Reduction::Update)?;
    let mirrored = steps.reverse(drawn, &[1])?;
    let pipeline = steps.finish(&[mirrored])?;
    let mut picture = files::allocate_outputs(&pipeline)?;
    Backend::OpenCl(device.clone()).run(&pipeline, &sensors, &mut picture)?;
    Ok(())
}

/// Prints the microseconds that this process takes, and on which device.
pub fn first_result(target: &Target) -> Result<()> {
    let (sensors, start) = (sensors()?, Instant::now());
    let device = open(target.device)?;
    if let Some(path) = &target.bundle {
        crate::cache::load_bundle(&device, &files::read_all(path)?, IfMissing::Fail)?;
    }
    process(&device, sensors)?;
    Ok(write!(stdout(), "{} {}", start.elapsed().as_micros(), device.info().name)?)
}

/// The median time of `first-result` in new processes.
fn row(name: &str, command: &mut Command, device: &Device) -> Result<Row> {
    let time = |_| {
        let output = command.output()?;
        ensure!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8(output.stdout)?;
        let (microseconds, ran_on) = printed.split_once(' ').context("no time was printed")?;
        ensure!(ran_on == device.info().name, "{name} ran on {ran_on} instead");
        Ok(microseconds.parse::<u64>()?)
    };
    let mut times = (0..3).map(time).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(Row { name: name.into(), microseconds: times[1] as f64, ..Row::default() })
}

pub(super) fn measure(target: &Target, environment: &[(OsString, OsString)]) -> Result<[Row; 2]> {
    let (device, made) = (open(target.device)?, tempfile::NamedTempFile::new()?);
    if target.bundle.is_none() {
        process(&device, sensors()?)?;
        made.as_file().write_all(&device.export_bundle()?)?;
    }
    let bundle = target.bundle.as_deref().unwrap_or(made.path());
    let choice = match target.device {
        Choice::Numbered(number) => format!("opencl:{number}"),
        _ => "opencl".into(),
    };
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["first-result", "--device", &choice]);
    command.envs(environment.iter().cloned()).envs(CACHES_OFF);
    Ok([
        row("startup-source", &mut command, &device)?,
        row("startup-bundle", command.arg("--bundle").arg(bundle), &device)?,
    ])
}
