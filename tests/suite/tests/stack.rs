//! No run on the CPU needs more than 64 KiB of stack. One that does aborts this program.

use anyhow::{Context, Result};
use clops_harness::Backend;
use clops_tests::{each_case, every_name};

/// The C library keeps its record of the thread there too, and the harness its frames.
const STACK: usize = (64 + 5) << 10;

#[test]
fn every_operator_runs_on_a_small_stack() -> Result<()> {
    each_case(every_name(), 0..60, 20_000, |name, seed, case| {
        let thread = std::thread::Builder::new().name(format!("{name}, seed {seed}"));
        let run =
            thread.stack_size(STACK).spawn(move || case.result(&Backend::Cpu(1)).map(drop))?;
        Ok(run.join().ok().context("it panicked")??)
    })
}
