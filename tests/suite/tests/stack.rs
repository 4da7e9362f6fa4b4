//! No run on the CPU needs more than 64 KiB of stack. One that does aborts this program.

use anyhow::{Context, Result};
use clops_harness::random::Random;
use clops_harness::{Backend, cases};

/// The C library keeps its record of the thread there too, and the harness its frames.
const STACK: usize = (64 + 5) << 10;

#[test]
fn every_operator_runs_on_a_small_stack() -> Result<()> {
    for (name, generate) in cases::ALL {
        for seed in 0..60 {
            let case = generate(&mut Random::new(seed, 20_000))?;
            let thread = std::thread::Builder::new().name(format!("{name}, seed {seed}"));
            std::thread::scope(|scope| {
                let run = || case.result(&Backend::Cpu(1)).map(drop);
                anyhow::Ok(
                    thread
                        .stack_size(STACK)
                        .spawn_scoped(scope, run)?
                        .join()
                        .ok()
                        .context("it panicked")??,
                )
            })?;
        }
    }
    Ok(())
}
