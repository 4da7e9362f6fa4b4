//! Seeded cases must give the reference's bytes on every backend, with the guard bytes intact.

use anyhow::{Context, Result};
use clops_core::Reduction::{Add, Max, Update};
use clops_core::{DType, Floor, Operator, Reverse, ScatterMean, View, run};
use clops_driver::Error::NoKernel;
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor, cases, compare};
use clops_pipeline::Error;
use clops_tests::layer::{self, Quirks};
use clops_tests::{
    agreed, backends, dense, device, each_case, effort, every_name, scatter_case,
    until_every_kernel_ran,
};
use std::mem::discriminant;

/// Whether a device refused what docs/ lists as running on the CPU only. `name` is the generator's.
fn is_cpu_only(name: &str, error: &Error) -> bool {
    use DType::{BF16, F64, I64, U64};
    let &Error::Device(NoKernel { operation, dtype }) = error else { return false };
    match (name, operation) {
        ("scatter" | "scatter-elements", "add" | "sub" | "mul" | "min" | "max") => {
            matches!(dtype, BF16 | F64 | I64 | U64)
        }
        ("scatter-mean", "mean") | ("reduce", "a sum") | ("softmax", "softmax") => {
            matches!(dtype, BF16 | F64)
        }
        ("reduce", "a mean") => matches!(dtype, F64 | I64 | U64),
        ("elementwise", "add" | "sub" | "mul" | "div" | "sqrt" | "exp" | "sigmoid") => dtype == F64,
        ("elementwise", "log" | "pow" | "tanh" | "erf" | "sin" | "cos") => dtype == F64,
        _ => false,
    }
}

fn verify(name: &str, case: Case, backend: &Backend) -> Result<()> {
    case.verify(backend).or_else(|error| match error.downcast_ref() {
        Some(refusal) if is_cpu_only(name, refusal) => Ok(()),
        _ => Err(error),
    })
}

fn sweep(backend: &Backend, seeds: impl Iterator<Item = usize> + Clone) -> Result<()> {
    every_name().try_for_each(|name| {
        // Scatter, reverse, concatenate and floor reach the most kernels.
        let spacing = if ["reverse", "concat", "scatter"].contains(&name) { 1 } else { 4 };
        let seeds = seeds.clone().step_by(spacing);
        each_case([name], seeds, 1500, |name, _, case| verify(name, case, backend))
    })
}

#[test]
fn the_cpu_matches_the_reference() -> Result<()> {
    sweep(&Backend::Cpu(1), 0..effort(3000).max(300))
}

/// Firmware's executor cuts no plan down, and so is code of its own.
#[test]
fn the_cpu_matches_the_reference_with_no_pipeline() -> Result<()> {
    each_case(every_name(), 0..effort(200), 1500, |_, _, case| {
        let Some(op) = case.pipeline.lone() else { return Ok(()) };
        let mut scratch = vec![!0; op.scratch_len()];
        let (found, skipped) = case.lend(|from, to| run::whole(op, from, to, &mut scratch));
        case.compare_with(&Backend::Reference, &found, skipped?)
    })
}

#[test]
fn parts_on_the_cpu_match_the_reference() -> Result<()> {
    sweep(&Backend::Cpu(3), 5000..5000 + effort(600))
}

/// Only such sizes outgrow what the CPU holds of a segment, and its batches of a mask.
#[test]
fn long_segments_on_the_cpu_match_the_reference() -> Result<()> {
    let names =
        ["reduce", "arg-reduce", "softmax", "soft-arg-max", "top-k", "compress", "non-zero"];
    each_case(names, 0..effort(150).max(15), 60_000, |name, seed, case| {
        verify(name, case, &Backend::Cpu(1 + seed % 2))
    })
}

/// A Mali has no fast local memory. The kernels that need it come second.
#[test]
fn every_kernel_matches_the_reference() -> Result<()> {
    let open =
        |is_fast| layer::open(Quirks { fast_local_memory: Some(is_fast), ..Quirks::default() });
    sweep(&Backend::OpenCl(open(false)?), 0..effort(1200))?;
    let device = open(true)?;
    let backend = Backend::OpenCl(device.clone());
    sweep(&backend, 1200..1200 + effort(300))?;
    until_every_kernel_ran(&device, |name, case| verify(name, case, &backend))
}

#[test]
fn every_backend_fails_on_the_same_bad_data() -> Result<()> {
    let (backends, checked) = (backends(), ["gather", "scatter", "per-axis", "detect"]);
    for (name, generate) in
        cases::ALL.iter().filter(|it| checked.iter().any(|stem| it.0.starts_with(stem)))
    {
        let (mut failures, mut seeds) = (0, 0..5000);
        while failures < effort(40) {
            let seed = seeds.next().with_context(|| format!("{name} hardly ever fails"))?;
            let mut random = Random::new(seed, 300);
            random.allows_bad_data = true;
            let case = generate(&mut random)?;
            let Err(expected) = case.result(&Backend::Reference) else { continue };
            failures += 1;
            for backend in &backends {
                let case_name = format!("{name}, seed {seed}, on {backend}");
                // Any one bad scale may be named, and threads report the first part that fails.
                let is_loose = *name == "per-axis" || matches!(backend, Backend::Cpu(2..));
                match (case.result(backend).expect_err(&case_name), &expected) {
                    (found, _) if is_cpu_only(name, &found) => {}
                    (Error::Invalid(found), Error::Invalid(expected)) if is_loose => {
                        assert_eq!(discriminant(&found), discriminant(expected), "{case_name}")
                    }
                    (found, expected) => assert_eq!(found, *expected, "{case_name}"),
                }
            }
        }
    }
    Ok(())
}

/// Small enough for an emulated interpreter, where it shows that a 32-bit host plans every operator's launches.
#[test]
fn every_operator_matches_on_a_few_elements() -> Result<()> {
    let backend = Backend::OpenCl(device());
    each_case(every_name(), 0..2, 60, |name, _, case| verify(name, case, &backend))
}

/// A device that calls itself a GPU, and allows groups of `limit`.
fn small_groups(limit: usize, is_fast: bool) -> Quirks {
    let (group_limit, fast_local_memory) = (Some(limit), Some(is_fast));
    Quirks { gpu_last: true, group_limit, fast_local_memory, ..Quirks::default() }
}

/// A limit of 32 keeps the usual programs, with staged stores. One of 64 selects Midgard's.
#[test]
fn small_groups_match_the_reference() -> Result<()> {
    for limit in [32, 64] {
        sweep(&Backend::OpenCl(layer::open(small_groups(limit, true))?), 2000..2000 + effort(300))?;
    }
    Ok(())
}

/// Arm's Midgard driver allows groups of 256, but fewer for a kernel that takes many registers.
/// The layer refuses a launch above its kernel's limit.
#[test]
fn small_groups_of_single_kernels_are_respected_as_on_midgard() -> Result<()> {
    let limit = |name: &str| [64, 128, 256][name.len() % 3];
    let quirks = Quirks { kernel_limit: Some(limit), ..small_groups(256, false) };
    sweep(&Backend::OpenCl(layer::open(quirks)?), 3000..3000 + effort(200))
}

/// Only large tensors are cut into several tiles on the CPU, and into patches and rounds on a device.
#[test]
fn large_passes_match_the_reference() -> Result<()> {
    let names = ["cast", "quantize", "elementwise", "table-lookup", "per-axis", "pipeline"];
    each_case(names, 0..effort(60), 50 * effort(4000).max(200), |name, _, case| {
        let (expected, _) = case.result(&Backend::Reference)?;
        for backend in [Backend::Cpu(1), Backend::OpenCl(device())] {
            match case.result(&backend) {
                Err(error) if is_cpu_only(name, &error) => {}
                found => compare(&expected, &found?.0, case.computes).context(backend)?,
            }
        }
        Ok(())
    })
}

#[test]
fn floor_is_right_on_every_16_bit_float() -> Result<()> {
    let all_bits: Vec<_> = (0..=u16::MAX).collect();
    for dtype in [DType::F16, DType::BF16] {
        let input =
            HostTensor { info: dense(dtype, &[1 << 16]), ..HostTensor::of(&[1 << 16], &all_bits)? };
        agreed(&Case { computes: true, ..Case::new(Floor::new(&input.info)?, vec![input]) })?;
    }
    Ok(())
}

#[test]
fn working_in_place_matches_working_into_another_tensor() -> Result<()> {
    let gpu = device();
    for seed in 0..effort(200) {
        let mut random = Random::new(seed as u64, 600);
        let (dtype, shape) = (random.pick(&[DType::F16, DType::F32, DType::F64]), random.shape(0));
        let mut data = random.output(&dense(dtype, &shape))?;
        random.overwrite(&mut data, |random| Some(random.rng.f64() * 99.0 - 50.0));
        data.bytes.resize(data.bytes.len().next_multiple_of(16), 0);
        let (inputs, info) = ([View::from_bytes(&data.info, &data.bytes)], &data.info);

        let (floor, mut expected, mut found) = (Floor::new(info)?, data.clone(), data.clone());
        floor.run_reference(&inputs, expected.view_mut())?;
        floor.run_view_in_place(found.view_mut())?;
        assert!(found == expected, "floor on the CPU, seed {seed}");
        let mut tensor = gpu.upload(&dense(DType::U8, &[data.bytes.len()]), &data.bytes)?;
        gpu.configure(&floor)?.run_in_place(tensor.view_mut(info))?;
        assert!(gpu.download::<u8>(&tensor)? == expected.bytes, "floor on the device, seed {seed}");

        let axes: Vec<_> = (0..shape.len() as i32).filter(|_| random.rng.bool()).collect();
        let (reverse, mut found) = (Reverse::new(info, &axes)?, data.clone());
        reverse.run_reference(&inputs, expected.view_mut())?;
        reverse.run_view_in_place(found.view_mut())?;
        assert!(found == expected, "reverse, seed {seed}");
    }
    Ok(())
}

/// More tuples than one batch, more groups than one chunk, keys of up to three bytes, and long chains.
/// Updates find their keys in a table of all of them, in a bitmap, and by hashing.
#[test]
fn large_scatters_match_the_reference() -> Result<()> {
    for group_limit in [None, Some(64)].into_iter().skip(usize::from(effort(100) < 10)) {
        let backend = Backend::OpenCl(layer::open(Quirks { group_limit, ..Quirks::default() })?);
        let count = effort(40_000).max(600);
        let reductions =
            [1, 300, 70_000].into_iter().flat_map(|slots| [(slots, Add), (slots, Max)]);
        let updates = [1, 300, 4 * count, 60 * count].map(|slots| (slots, Update));
        for (slots, reduction) in reductions.chain(updates) {
            scatter_case(count, slots, reduction)?.verify(&backend)?;
        }
    }
    Ok(())
}

/// The reference is too slow for this many tuples, so three other ways must agree: one thread, several, and
/// the kernels' windows with their carried sums.
#[test]
fn large_means_agree() -> Result<()> {
    let (mut random, gpu) = (Random::new(0, 0), Backend::OpenCl(layer::open(Quirks::default())?));
    for (count, slots, width) in
        [(effort(40_000), 3, 1), (effort(40_000), 5000, 1), (150, 2, effort(3000))]
    {
        let indices: Vec<_> = (0..count).map(|_| random.below(slots + 1) as i32).collect();
        let indices = HostTensor::of(&[count, 1], &indices)?;
        let updates = random.bits(&dense(DType::I64, &[count, width]), 0);
        let output = dense(DType::I64, &[slots, width]);
        let op = ScatterMean::into_zeros(&output, &indices.info, &updates.info)?;
        let case = Case::new(op, vec![indices, updates]);
        case.verify_against(&Backend::Cpu(1), &gpu)?;
        case.verify_against(&Backend::Cpu(1), &Backend::Cpu(3))?;
    }
    Ok(())
}
