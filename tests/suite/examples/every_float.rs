//! Takes every f32 through each function that rounds, beside a seeded partner for those of two operands.
//! It prints the worst error against f64, and fails unless the best OpenCL device gives the CPU's bytes.
//! Arguments name the functions to try.

use anyhow::{Context, Result, ensure};
use clops_core::Function;
use clops_driver::Device;
use clops_harness::{Backend, compare};
use clops_tests::accuracy;

const BATCH: u32 = 1 << 22;

fn worst_in(batch: u32, function: Function, gpu: &Backend) -> Result<f64> {
    let (case, operands) = accuracy::case(function, (0..BATCH).map(|low| batch * BATCH + low))?;
    let results = case.result(&Backend::Cpu(1))?.0;
    compare(&results, &case.result(gpu)?.0, true)
        .with_context(|| format!("{function}, batch {batch}"))?;
    Ok(accuracy::worst(function, &operands, &results[0]).0)
}

fn main() -> Result<()> {
    let (device, threads) = (Device::open()?, std::thread::available_parallelism()?.get());
    let names: Vec<_> = std::env::args().skip(1).collect();
    let is_named = |function: Function| names.is_empty() || names.contains(&function.to_string());
    for (function, bound) in accuracy::BOUNDS.into_iter().filter(|it| is_named(it.0)) {
        let share = |first: u32| {
            let gpu = Backend::OpenCl(device.new_queue()?);
            let mut batches = (first..=u32::MAX / BATCH).step_by(threads);
            batches.try_fold(0.0, |worst, batch| {
                worst_in(batch, function, &gpu).map(|it| it.max(worst))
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
        ensure!(worst <= bound, "that is too many");
    }
    Ok(())
}
