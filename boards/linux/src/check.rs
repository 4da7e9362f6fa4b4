use anyhow::{Result, ensure};
use clops_driver::Error::NoKernel;
use clops_harness::{cases, random::Random};
use clops_pipeline::Error;
use clops_pipeline::host::Backend;
use std::io::{Write, stdout};

/// How many cases there are of each size. The large ones take many work-groups.
const SIZES: [(u64, usize); 2] = [(120, 1500), (6, 100_000)];

/// Stops at the first case that fails.
fn check(backend: &Backend, generate: cases::Generator) -> Result<String> {
    let (mut passed, mut cpu_only) = (0, 0);
    for (count, size) in SIZES {
        for seed in 0..count {
            match generate(&mut Random::new(seed, size))?.verify(backend) {
                Ok(()) => passed += 1,
                Err(error) => match error.downcast_ref() {
                    Some(Error::Device(NoKernel { .. })) => cpu_only += 1,
                    _ => return Err(error.context(format!("seed {seed}, size {size}"))),
                },
            }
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
