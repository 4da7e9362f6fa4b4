//! Times calls, as docs/performance.md describes.

use anyhow::Result;
use std::time::Instant;

const CALLS: usize = 20;
/// Slow calls come fewer to a batch, and the slowest get fewer batches.
const BATCH_SECONDS: f64 = 0.1;

/// Makes the given number of calls, and then waits.
pub type Batch<'a> = &'a mut dyn FnMut(usize) -> Result<()>;

/// The time of one call of each. Their batches take turns, since the host's speed drifts.
pub fn medians_microseconds<const N: usize>(mut batches: [Batch; N]) -> Result<[f64; N]> {
    let seconds_per_call = |batch: Batch, calls: usize| {
        let start = Instant::now();
        batch(calls).map(|()| start.elapsed().as_secs_f64() / calls as f64)
    };
    let mut calls = [1; N];
    for (batch, calls) in batches.iter_mut().zip(&mut calls) {
        seconds_per_call(batch, 1)?;
        *calls = ((BATCH_SECONDS / seconds_per_call(batch, 1)?) as usize).clamp(1, CALLS);
        if *calls > 1 {
            seconds_per_call(batch, *calls)?;
        }
    }
    let rounds = if calls == [1; N] { 3 } else { 7 };
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for ((batch, calls), times) in batches.iter_mut().zip(calls).zip(&mut times) {
            times.push(seconds_per_call(batch, calls)?);
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[rounds / 2] * 1e6
    }))
}

/// The time of one call. `batch` makes the given number of calls, and then waits.
pub fn median_microseconds(mut batch: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    medians_microseconds([&mut batch]).map(|[time]| time)
}
