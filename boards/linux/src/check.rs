use anyhow::{Context, Result, ensure};
use clops_driver::Error::NoKernel;
use clops_harness::{cases, random::Random};
use clops_pipeline::Error;
use clops_pipeline::host::Backend;
use std::io::{Write, stdout};
use std::time::{Duration, Instant};

/// How many cases there are of each size. The large ones take many work-groups.
const SIZES: [(u64, usize); 2] = [(120, 1500), (6, 100_000)];

/// Fails on a wrong result, and says whether the backend could run the case at all.
fn verify(backend: &Backend, generate: cases::Generator, seed: u64, size: usize) -> Result<bool> {
    match generate(&mut Random::new(seed, size))?.verify(backend) {
        Ok(()) => Ok(true),
        Err(error) => match error.downcast_ref() {
            Some(Error::Device(NoKernel { .. })) => Ok(false),
            _ => Err(error.context(format!("seed {seed}, size {size}"))),
        },
    }
}

/// Takes the operators in turn until the time is up, which on a GPU goes mostly on compiling.
pub fn within(backend: &Backend, time: Duration) -> Result<String> {
    let (start, (seeds, size), all) = (Instant::now(), SIZES[0], cases::ALL);
    let (mut tried, mut passed) = (0, 0);
    for (seed, &(name, generate)) in
        (0..seeds).flat_map(|seed| all.iter().map(move |it| (seed, it)))
    {
        passed += usize::from(verify(backend, generate, seed, size).context(name)?);
        tried += 1;
        if start.elapsed() > time {
            break;
        }
    }
    Ok(format!("ok, {passed} cases of {} of the {} operators", all.len().min(tried), all.len()))
}

/// Stops at the first case that fails.
fn check(backend: &Backend, generate: cases::Generator) -> Result<String> {
    let (mut passed, mut cpu_only) = (0, 0);
    for (count, size) in SIZES {
        for seed in 0..count {
            *if verify(backend, generate, seed, size)? { &mut passed } else { &mut cpu_only } += 1;
        }
    }
    Ok(match cpu_only {
        0 => format!("ok, {passed} cases"),
        _ => format!("ok, {passed} cases ({cpu_only} more run on the CPU only)"),
    })
}

pub fn run(backend: &Backend) -> Result<()> {
    let mut failures = 0;
    for (name, generate) in cases::ALL {
        let verdict = check(backend, *generate).unwrap_or_else(|error| {
            failures += 1;
            format!("FAILED: {error:#}")
        });
        writeln!(stdout(), "{name:<16} {verdict}")?;
    }
    ensure!(failures == 0, "{failures} of {} operators failed", cases::ALL.len());
    Ok(writeln!(stdout(), "Every result matches the reference.")?)
}
