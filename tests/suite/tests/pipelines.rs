//! Pipelines give the bytes of their steps run one by one.

use anyhow::{Context, Result};
use clops_driver::bundle::Bundle;
use clops_harness::cases::pipelines::draw;
use clops_harness::random::Random;
use clops_harness::{Backend, Case};
use clops_pipeline::Pipeline;
use clops_tests::layer::{self, Quirks};
use clops_tests::{dense, device, effort, verify_second_run};

fn sweep(backend: &Backend, count: usize, size: usize) -> Result<()> {
    (0..count).try_for_each(|seed| {
        let runs = draw(&mut Random::new(seed as u64, size), 1 + seed % 3);
        let pipeline = &runs[0].pipeline;
        verify_second_run(pipeline, &runs, backend)
            .with_context(|| format!("seed {seed}, size {size}, on {backend}:\n{pipeline}"))
    })
}

#[test]
fn random_pipelines_match_on_the_cpu() -> Result<()> {
    sweep(&Backend::Cpu(1), effort(6000).max(200), 300)
}

/// Only large outputs take several tiles and several threads.
#[test]
fn random_pipelines_match_on_threads() -> Result<()> {
    sweep(&Backend::Cpu(3), effort(100), 40_000)
}

#[test]
fn random_pipelines_match_on_a_device() -> Result<()> {
    sweep(&Backend::OpenCl(device()), effort(1500), 300)
}

/// A device has them in one of two forms, by whether its local memory is fast.
#[test]
fn random_pipelines_match_by_their_own_kernels() -> Result<()> {
    for is_fast in [true, false] {
        let gpu = layer::open(Quirks { fast_local_memory: Some(is_fast), ..Quirks::default() })?;
        gpu.build_own_kernels_from(Some(0));
        sweep(&Backend::OpenCl(gpu.clone()), effort(16).max(3), if is_fast { 600 } else { 400 })?;
        let bundle = gpu.export_programs(|name| name.contains(' '))?;
        assert!(Bundle::parse(&bundle)?.entries().count() > 1);
    }
    Ok(())
}

#[test]
fn a_pipeline_as_a_step_fuses_and_shortens_as_its_own_steps_do() -> Result<()> {
    for seed in 0..effort(1000) {
        let runs = draw(&mut Random::new(seed as u64, 300), 1 + seed % 3);
        let (mut steps, inner) = (Pipeline::builder(), &runs[0].pipeline);
        let inputs = inner.inputs().iter().map(|info| steps.input(info));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let outputs = steps.pipeline(inner, &inputs)?;
        let outer = steps.finish(&outputs)?;
        assert_eq!(outer.to_string(), inner.to_string(), "seed {seed}");
        verify_second_run(&outer, &runs, &Backend::Cpu(1))
            .with_context(|| format!("seed {seed}"))?;
    }
    Ok(())
}

/// The CPU has one loop for each of these.
#[test]
fn a_sum_and_a_product_round_one_by_one_between_any_types() -> Result<()> {
    use clops_core::{DType::*, Function::*};
    let mut random = Random::new(0, 0);
    for functions in [[Add, Mul], [Sub, Mul], [Mul, Add], [Mul, Sub]] {
        for (from, to) in [(U8, F32), (U8, F16), (F32, F32), (F32, F16)] {
            for shapes in [[&[3, 333][..], &[3, 1], &[333]], [&[3, 1], &[3, 333], &[]]] {
                let infos = [dense(from, shapes[0]), dense(F32, shapes[1]), dense(F32, shapes[2])];
                let mut steps = Pipeline::builder();
                let input = steps.input(&infos[0])?;
                let mut value = if from == U8 { steps.cast(input, F32)? } else { input };
                for (function, info) in functions.into_iter().zip(&infos[1..]) {
                    let other = steps.input(info)?;
                    value = steps.call(function, &[value, other])?;
                }
                let output = if to == F16 { steps.cast(value, F16)? } else { value };
                let inputs = infos.map(|info| random.moderate(&info, 0));
                let case = Case::of_pipeline(steps.finish(&[output])?, inputs.into());
                case.verify(&Backend::Cpu(1)).with_context(|| case.pipeline.to_string())?;
            }
        }
    }
    Ok(())
}

/// The CPU plans a tile's shuffles once. These rows end within a tile, and the borders cross only some.
#[test]
fn mirrored_and_joined_rows_match_in_every_tile() -> Result<()> {
    use clops_core::DType::*;
    let mut random = Random::new(0, 0);
    for shape in [[2, 9001, 3], [41, 700, 3], [301, 64, 1]] {
        for (axis, to) in [(0, F16), (1, F32), (2, F64)] {
            for order in [[0, 1, 2], [2, 0, 1]] {
                let (info, mut steps) = (dense(U8, &shape), Pipeline::builder());
                let parts = [steps.input(&info)?, steps.input(&info)?];
                let joined = steps.concat(&parts, axis)?;
                let mirrored = steps.reverse(joined, &[1, 2])?;
                let reals = steps.cast(mirrored, to)?;
                let roots = steps.call(clops_core::Function::Sqrt, &[reals])?;
                let output = steps.transpose(roots, &order)?;
                let inputs = vec![random.bits(&info, 0), random.bits(&info, 0)];
                let case = Case::of_pipeline(steps.finish(&[output])?, inputs);
                case.verify(&Backend::Cpu(1)).with_context(|| case.pipeline.to_string())?;
            }
        }
    }
    Ok(())
}
