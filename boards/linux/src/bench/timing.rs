use anyhow::{Context, Result};
use clops_driver::Yardstick;
use clops_harness::Backend;
use clops_harness::random::Random;
use std::hint::black_box;
use std::thread::Builder;
use std::time::Instant;

const BATCHES: usize = 7;
const CALLS: usize = 20;
/// Slow calls come fewer to a batch.
const BATCH_SECONDS: f64 = 0.1;

/// Makes the given number of calls, and then waits.
type Batch<'a> = &'a mut dyn FnMut(usize) -> Result<()>;

/// The time of one call of each. Their batches take turns, since the host's speed drifts.
fn medians_microseconds<const N: usize>(mut batches: [Batch; N]) -> Result<[f64; N]> {
    let seconds_per_call = |batch: Batch, calls: usize| {
        let start = Instant::now();
        batch(calls).map(|()| start.elapsed().as_secs_f64() / calls as f64)
    };
    let mut calls = [1; N];
    for (batch, calls) in batches.iter_mut().zip(&mut calls) {
        seconds_per_call(batch, 1)?;
        *calls = ((BATCH_SECONDS / seconds_per_call(batch, 1)?) as usize).clamp(1, CALLS);
        seconds_per_call(batch, *calls)?;
    }
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..BATCHES {
        for ((batch, calls), times) in batches.iter_mut().zip(calls).zip(&mut times) {
            times.push(seconds_per_call(batch, calls)?);
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[BATCHES / 2] * 1e6
    }))
}

/// The time of one call. `batch` makes the given number of calls, and then waits.
pub fn median_microseconds(mut batch: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    medians_microseconds([&mut batch]).map(|[time]| time)
}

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
