//! Runs each workload on the CPU between two lines of output, so that `tests/instructions` can count
//! its instructions. Takes the seed and the number of the random layouts.

use anyhow::{Context, Result};
use clops_harness::Backend;
use clops_harness::workloads;

/// That leaves a few MiB, which no loop streams past the caches on either architecture.
const SHRINK: u16 = 64;

fn main() -> Result<()> {
    let argument = |number| std::env::args().nth(number).context("usage: instructions SEED CASES");
    let layouts = workloads::layouts(argument(1)?.parse()?, argument(2)?.parse()?, SHRINK, true)?;
    for workload in workloads::standard().into_iter().chain(layouts) {
        let work = workload.work(SHRINK)?;
        let (case, mut outputs) = (&work.case, work.case.outputs.clone());
        let is_scatter = workload.name.starts_with("scatter");
        let moved = &if is_scatter { &case.inputs[1] } else { &case.outputs[0] }.info;
        let bytes = moved.len() * moved.dtype().size();
        let mut staged = Backend::Cpu(1).stage(&case.pipeline, &case.inputs, &mut outputs)?;
        // The first run also detects the vector unit.
        work.run(&mut staged, 1)?;
        println!("start");
        work.run(&mut staged, 1)?;
        println!("{} {bytes}", workload.name);
    }
    Ok(())
}
