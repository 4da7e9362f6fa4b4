//! Moving a selection ahead, and following its count, changes no byte.

use anyhow::{Context, Result, ensure};
use clops_core::DType::F32;
use clops_harness::cases::pipelines::draw_selecting;
use clops_harness::cases::tails::draw;
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::Pipeline;
use clops_pipeline::Reordering::{self, *};
use clops_tests::layer::{self, Quirks};
use clops_tests::{dense, device, effort, run, verify_second_run};

/// Fails unless at least `percent` of the pipelines are reordered in each way.
fn sweep_of(
    draw: impl Fn(&mut Random) -> [Case; 2],
    backend: &Backend,
    how: Reordering,
    [count, size]: [usize; 2],
    percent: usize,
) -> Result<()> {
    let mut seen = ["screen:", "pick:", "by the count"].map(|it| (it, 0));
    for seed in 0..count {
        let runs = draw(&mut Random::new(seed as u64, size));
        let passes = runs[0].pipeline.to_string();
        verify_second_run(&runs[0].pipeline, &runs, backend).with_context(|| {
            format!("seed {seed}, size {size}, {how:?}, on {backend}:\n{passes}")
        })?;
        seen.iter_mut().for_each(|(name, times)| *times += usize::from(passes.contains(*name)));
    }
    let is_as_asked =
        |times| if how == Never { times == 0 } else { 100 * times >= percent * count };
    ensure!(seen.iter().all(|it| is_as_asked(it.1)), "{seen:?} of {count}, {how:?}");
    Ok(())
}

fn sweep(backend: &Backend, how: Reordering, sizes: [usize; 2], percent: usize) -> Result<()> {
    sweep_of(|random| draw(random, how), backend, how, sizes, percent)
}

fn among_any_steps(backend: &Backend, count: usize) -> Result<()> {
    sweep_of(|random| draw_selecting(random, 2), backend, Always, [count, 300], 30)
}

#[test]
fn selections_match_on_the_cpu() -> Result<()> {
    among_any_steps(&Backend::Cpu(1), effort(3000).max(100))
}

#[test]
fn selections_match_on_a_device() -> Result<()> {
    among_any_steps(&Backend::OpenCl(device()), effort(300).max(10))
}

#[test]
fn tails_match_on_the_cpu() -> Result<()> {
    sweep(&Backend::Cpu(1), Always, [effort(1500).max(50), 300], 55)?;
    sweep(&Backend::Cpu(1), Never, [effort(100), 300], 0)
}

/// Only large ones pay, and take several threads.
#[test]
fn tails_match_on_threads() -> Result<()> {
    sweep(&Backend::Cpu(3), WhereItPays, [effort(30).max(4), 12_000], 25)
}

#[test]
fn tails_match_on_a_device() -> Result<()> {
    let gpu = Backend::OpenCl(device());
    sweep(&gpu, Always, [effort(200).max(4), 300], 50)?;
    sweep(&gpu, Never, [effort(20), 300], 0)?;
    sweep(&gpu, WhereItPays, [effort(12).max(4), 12_000], 25)
}

#[test]
fn tails_match_by_their_own_kernels() -> Result<()> {
    let gpu = layer::open(Quirks { fast_local_memory: Some(false), ..Quirks::default() })?;
    gpu.build_own_kernels_from(Some(0));
    sweep(&Backend::OpenCl(gpu), Always, [1, 1000], 100)
}

#[test]
fn a_gather_moves_ahead_of_the_border_of_nothing() -> Result<()> {
    let inputs = [HostTensor::zeroed(&dense(F32, &[3, 0, 5])), HostTensor::of(&[1], &[4])?];
    let mut steps = Pipeline::builder();
    steps.reordering = Always;
    let [nothing, indices] = [steps.input(&inputs[0].info)?, steps.input(&inputs[1].info)?];
    let wider = steps.pad(nothing, &[[0, 0], [0, 0], [0, 1]], 0f32)?;
    let border = steps.pad(wider, &[[0, 0], [1, 1], [0, 0]], 7f32)?;
    let taken = steps.gather(border, indices, 2)?;
    assert_eq!(run(&steps.finish(&[taken])?, &inputs)?[0].elements::<f32>(), [7.0; 6]);
    Ok(())
}
