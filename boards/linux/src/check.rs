use crate::session::{Session, all_cores};
use anyhow::{Context, Result, ensure};
use clops_driver::Error::NoKernel;
use clops_harness::{cases, random::Random};
use clops_pipeline::Error;
use clops_pipeline::host::Backend;
use std::io::{Write, stdout};

/// How many cases there are of each size. The large ones take many work-groups.
const SIZES: [(u64, usize); 2] = [(120, 1500), (6, 100_000)];

pub fn run(session: &Session) -> Result<()> {
    let backend = session.device.clone().map_or(Backend::Cpu(all_cores()), Backend::OpenCl);
    note!("device: {backend}");
    let mut failures = 0;
    for (name, generate) in cases::ALL {
        let (mut passed, mut cpu_only, mut first_failure) = (0, 0, None);
        for (seed, size) in
            SIZES.into_iter().flat_map(|(count, size)| (0..count).map(move |seed| (seed, size)))
        {
            let verdict = generate(&mut Random::new(seed, size))?.verify(&backend);
            match verdict.with_context(|| format!("seed {seed}, size {size}")) {
                Ok(()) => passed += 1,
                Err(error)
                    if matches!(error.downcast_ref(), Some(Error::Device(NoKernel { .. }))) =>
                {
                    cpu_only += 1
                }
                Err(error) => {
                    first_failure = Some(error);
                    break;
                }
            }
        }
        let verdict = match &first_failure {
            Some(error) => format!("FAILED: {error:#}"),
            None if cpu_only > 0 => {
                format!("ok, {passed} cases ({cpu_only} more run on the CPU only)")
            }
            None => format!("ok, {passed} cases"),
        };
        writeln!(stdout(), "{name:<16} {verdict}")?;
        failures += usize::from(first_failure.is_some());
    }
    ensure!(failures == 0, "{failures} of {} operators failed", cases::ALL.len());
    Ok(writeln!(stdout(), "Every result matches the reference.")?)
}
