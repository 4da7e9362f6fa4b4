use crate::stopwatch::{Batch, median_microseconds, medians_microseconds};
use anyhow::{Context, Result};
use clops_driver::Yardstick;
use clops_harness::random::Random;
use clops_pipeline::host::Backend;
use std::hint::black_box;
use std::thread::Builder;

/// The faster of the backend's plain copies of `bytes`.
pub fn copy_microseconds(backend: &Backend, bytes: usize) -> Result<f64> {
    let mut data = vec![0; bytes.max(1)];
    Random::new(0, 0).rng.fill(&mut data);
    if let Backend::OpenCl(device) = backend {
        let mut yardstick = Yardstick::new(device, &data)?;
        let mut time = |copy: fn(&mut Yardstick) -> Result<(), clops_driver::Error>| {
            median_microseconds(|times| {
                Ok((0..times)
                    .try_for_each(|_| copy(&mut yardstick))
                    .and_then(|()| device.finish())?)
            })
        };
        return Ok(time(Yardstick::platform_copy)?.min(time(Yardstick::kernel_copy)?));
    }
    let threads = if let Backend::Cpu(threads) = backend { *threads } else { 1 };
    let (mut copy, share) = (data.clone(), data.len().div_ceil(threads));
    median_microseconds(|times| {
        for _ in 0..times {
            let mut shares = black_box(&mut copy).chunks_mut(share).zip(data.chunks(share));
            let own = shares.next();
            std::thread::scope(|scope| {
                for (to, from) in shares {
                    Builder::new().spawn_scoped(scope, || to.copy_from_slice(from))?;
                }
                own.into_iter().for_each(|(to, from)| to.copy_from_slice(from));
                std::io::Result::Ok(())
            })
            .context("a thread could not be started")?;
        }
        Ok(())
    })
}

/// The time of one call, and on a device that of a launch that does nothing.
pub fn beside_empty_launch(backend: &Backend, batch: Batch) -> Result<(f64, Option<f64>)> {
    let Backend::OpenCl(device) = backend else { return Ok((median_microseconds(batch)?, None)) };
    let mut yardstick = Yardstick::new(device, &[])?;
    let [time, launch] = medians_microseconds([batch, &mut |times| {
        Ok((0..times).try_for_each(|_| yardstick.kernel_copy()).and_then(|()| device.finish())?)
    }])?;
    Ok((time, Some(launch)))
}

/// One line of the report.
#[derive(Default)]
pub struct Row {
    pub name: String,
    /// The shape of each input.
    pub inputs: Vec<Vec<usize>>,
    pub microseconds: f64,
    pub copy_microseconds: Option<f64>,
    /// An empty launch, timed in turns with the workload.
    pub launch_microseconds: Option<f64>,
}
