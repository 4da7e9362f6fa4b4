//! What `tests/run mali` runs on Mesa's Mali driver, which compiles and launches but executes nothing.
//!
//! `build` builds every program and the chains' own kernels, each after a line that names it. `launch` loads
//! the bundle that `build` wrote, and configures and launches every operator from it.

use anyhow::{Result, bail, ensure};
use clops_driver::{Device, Error::NoKernel, IfMissing, bundle::Bundle};
use clops_harness::{Backend, cases, random::Random, workloads};
use clops_pipeline::Error;

fn main() -> Result<()> {
    let device = Device::open()?;
    ensure!(device.info().name.contains("Mali"), "{} is not a Mali", device.info().name);
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [step, path] if step == "build" => {
            for program in device.programs() {
                eprintln!("program {} has {}", program.name, program.kernels.join(" "));
                device.build_program(program)?;
            }
            std::fs::write(path, device.export_bundle()?)?;
            device.build_own_kernels_from(Some(0));
            for chain in workloads::standard().iter().filter(|it| it.name.starts_with("chain-")) {
                let case = chain.work(4096)?.case;
                eprintln!("program {} has pass_sixteens", chain.name);
                case.result(&Backend::OpenCl(device.clone()))?;
            }
        }
        [step, path] if step == "launch" => {
            let (bundle, backend) = (std::fs::read(path)?, Backend::OpenCl(device.clone()));
            let names: Vec<_> = Bundle::parse(&bundle)?.entries().map(|it| it.name).collect();
            ensure!(names.len() == device.programs().count(), "the bundle lacks programs");
            ensure!(!names.contains(&"staged"), "the bundle has kernels that a Mali never runs");
            clops_tests::load_bundle(&device, &bundle, IfMissing::Fail)?;
            device.build_all()?;
            for (name, generate) in cases::ALL {
                let mut launched = 0;
                for seed in 0..8 {
                    match generate(&mut Random::new(seed, 1500))?.result(&backend) {
                        Ok(_) => launched += 1,
                        // The axes that it reads were never written by a kernel.
                        Err(Error::Invalid(clops_core::Error::Axis { .. }))
                            if *name == "reverse-by" => {}
                        Err(Error::Device(NoKernel { .. })) => {}
                        Err(error) => bail!("{name}, seed {seed}: {error}"),
                    }
                }
                ensure!(launched > 0, "{name} was never launched");
            }
            println!(
                "{}: launched {} operators from a bundle",
                device.info().name,
                cases::ALL.len()
            );
        }
        _ => bail!("usage: mali build|launch BUNDLE"),
    }
    Ok(())
}
