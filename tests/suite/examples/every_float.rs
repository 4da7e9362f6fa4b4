//! Takes every f32 through exp, sigmoid and the square root. It prints the worst error against f64,
//! and fails unless the best OpenCL device gives the CPU's bytes.

use anyhow::{Context, Result, ensure};
use clops_core::{Elementwise, Function};
use clops_driver::Device;
use clops_harness::{Backend, Case, HostTensor, compare};

const BATCH: u32 = 1 << 22;

/// In units of the last place. A result whose true value is not normal must be 0 or infinite.
fn error(found: f32, truth: f64) -> f64 {
    let rounded = truth as f32;
    if !rounded.is_normal() || truth.abs() < f32::MIN_POSITIVE.into() {
        let is_right = found.is_nan() == truth.is_nan()
            && (truth.is_nan() || found == rounded * f32::from(rounded.is_infinite()));
        return if is_right { 0.0 } else { f64::INFINITY };
    }
    let binade = f64::from_bits(truth.to_bits() & 0x7ff << 52);
    ((f64::from(found) - truth).abs() / (binade * f64::from(f32::EPSILON))).min(f64::MAX)
}

fn worst_in(batch: u32, function: Function, truth: fn(f64) -> f64, gpu: &Backend) -> Result<f64> {
    let floats: Vec<_> = (0..BATCH).map(|low| f32::from_bits(batch * BATCH + low)).collect();
    let input = HostTensor::of(&[floats.len()], &floats)?;
    let case = Case::new(Elementwise::new(function, &[&input.info])?, vec![input]);
    let results = case.result(&Backend::Cpu(1))?.0;
    compare(&results, &case.result(gpu)?.0, true)
        .with_context(|| format!("{function}, batch {batch}"))?;
    let errors =
        floats.iter().zip(results[0].elements()).map(|(&x, found)| error(found, truth(x.into())));
    Ok(errors.fold(0.0, f64::max))
}

fn main() -> Result<()> {
    let (device, threads) = (Device::open()?, std::thread::available_parallelism()?.get());
    let sigmoid: fn(f64) -> f64 = |x| 1.0 / (1.0 + (-x).exp());
    for (function, truth) in
        [(Function::Sigmoid, sigmoid), (Function::Exp, f64::exp), (Function::Sqrt, f64::sqrt)]
    {
        let share = |first: u32| {
            let gpu = Backend::OpenCl(device.new_queue()?);
            let mut batches = (first..=u32::MAX / BATCH).step_by(threads);
            batches.try_fold(0.0, |worst, batch| {
                worst_in(batch, function, truth, &gpu).map(|it| it.max(worst))
            })
        };
        let worst = std::thread::scope(|scope| {
            let shares: Vec<_> =
                (0..threads as u32).map(|first| scope.spawn(move || share(first))).collect();
            shares
                .into_iter()
                .try_fold(0.0, |worst, share| share.join().unwrap().map(|it| it.max(worst)))
        })?;
        println!(
            "{function}: at most {worst:.3} units in the last place; {} agrees",
            device.info().name
        );
        ensure!(worst <= 4.0, "that is too many");
    }
    Ok(())
}
