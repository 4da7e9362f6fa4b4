//! What the integration tests share.

pub mod accuracy;
pub mod known;
pub mod layer;

use anyhow::{Context, Result, bail};
use clops_core::{Concat, DType, Floor, Reduction, Reverse, ReverseBy, Scatter, TensorInfo};
use clops_driver::{Device, IfMissing, Tensor, TensorView, TensorViewMut};
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor, cases};
use clops_kernels::program;
use clops_pipeline::{OnDevice, Pipeline, Pool};
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// The best OpenCL device, which `OCL_ICD_VENDORS` can narrow down. Without one, the test fails.
pub fn device() -> Device {
    static DEVICE: LazyLock<Device> =
        LazyLock::new(|| Device::open().unwrap_or_else(|error| panic!("{error}")));
    DEVICE.new_queue().unwrap()
}

/// Every backend, but for the device where `CLOPS_TEST_CPU_ONLY` is set. Tests that call [`device`] still use it.
pub fn backends() -> Vec<Backend> {
    let on_device =
        std::env::var_os("CLOPS_TEST_CPU_ONLY").is_none().then(device).map(Backend::OpenCl);
    [Backend::Reference, Backend::Cpu(1), Backend::Cpu(3)].into_iter().chain(on_device).collect()
}

/// `full`, scaled by the percentage in `CLOPS_TEST_EFFORT`, for interpreters and emulators.
pub fn effort(full: usize) -> usize {
    let percent =
        std::env::var("CLOPS_TEST_EFFORT").map_or(100, |percent| percent.parse().unwrap());
    (full * percent).div_ceil(100)
}

/// A dense descriptor.
pub fn dense(dtype: DType, shape: &[usize]) -> TensorInfo {
    TensorInfo::new(dtype, shape).unwrap()
}

/// The whole buffer of each.
pub fn upload(device: &Device, all: &[HostTensor]) -> Result<Vec<Tensor>, clops_driver::Error> {
    all.iter()
        .map(|host| device.upload(&dense(DType::U8, &[host.bytes.len()]), &host.bytes))
        .collect()
}

/// Each of `tensors` as its host's copy is seen.
pub fn views<'a>(tensors: &'a [Tensor], hosts: &'a [HostTensor]) -> Vec<TensorView<'a>> {
    tensors.iter().zip(hosts).map(|(tensor, host)| tensor.view(&host.info)).collect()
}

/// The same, to be written.
pub fn views_mut<'a>(tensors: &'a mut [Tensor], hosts: &'a [HostTensor]) -> Vec<TensorViewMut<'a>> {
    tensors.iter_mut().zip(hosts).map(|(tensor, host)| tensor.view_mut(&host.info)).collect()
}

/// Configures `case` on `gpu`, and hands `work` something that runs it so many times and never waits.
pub fn with_runner<T>(
    gpu: &Device,
    case: &Case,
    work: impl FnOnce(&mut dyn FnMut(usize)) -> T,
) -> Result<T> {
    let (inputs, mut outputs) = (upload(gpu, &case.inputs)?, upload(gpu, &case.outputs)?);
    let (inputs, mut outputs) =
        (views(&inputs, &case.inputs), views_mut(&mut outputs, &case.outputs));
    let mut ready = case.pipeline.on(gpu)?;
    Ok(work(&mut |times| (0..times).for_each(|_| ready.run(&inputs, &mut outputs).unwrap())))
}

/// The reference's outputs, if every other backend gives them too.
pub fn agreed(case: &Case) -> Result<Vec<HostTensor>> {
    backends()[1..].iter().try_for_each(|backend| case.verify(backend))?;
    Ok(case.result(&Backend::Reference)?.0)
}

/// The same for `pipeline` on `inputs`, which may be shorter than configured.
pub fn run(pipeline: &Pipeline, inputs: &[HostTensor]) -> Result<Vec<HostTensor>> {
    let infos: Vec<_> = inputs.iter().map(|input| &input.info).collect();
    let outputs = pipeline.outputs_for(&infos)?.iter().map(HostTensor::zeroed).collect();
    agreed(&Case { outputs, ..Case::of_pipeline(pipeline.clone(), inputs.to_vec()) })
}

/// Fails unless `page` has blocks of Rust, and `source` has each of them word for word.
pub fn assert_tested(page: &str, source: &str) {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let recipes: Vec<_> = page.split("```").filter_map(|it| it.strip_prefix("rust")).collect();
    assert!(!recipes.is_empty());
    for recipe in recipes {
        assert!(squeezed(source).contains(&squeezed(recipe)), "this is not tested:{recipe}");
    }
}

/// The name of each generator of seeded cases.
pub fn every_name() -> impl Iterator<Item = &'static str> {
    cases::ALL.iter().map(|&(name, _)| name)
}

/// Hands `work` the case of each named generator for each seed, with that name and seed.
pub fn each_case<'a>(
    names: impl IntoIterator<Item = &'a str>,
    seeds: impl Iterator<Item = usize> + Clone,
    size: usize,
    mut work: impl FnMut(&str, usize, Case) -> Result<()>,
) -> Result<()> {
    for name in names {
        let (_, generate) = cases::ALL.iter().find(|it| it.0 == name).context(name.to_owned())?;
        for seed in seeds.clone() {
            let case = generate(&mut Random::new(seed as u64, size))?;
            work(name, seed, case).with_context(|| format!("{name}, seed {seed}"))?;
        }
    }
    Ok(())
}

/// `count` f32 updates, for random slots of `slots`.
pub fn scatter_case(count: usize, slots: usize, reduction: Reduction) -> Result<Case> {
    let mut random = Random::new(count as u64, 0);
    let indices: Vec<_> = (0..count).map(|_| random.below(slots + 1) as i32).collect();
    let updates: Vec<_> = (0..count).map(|_| random.rng.f32() * 100.0 - 50.0).collect();
    let inputs = vec![HostTensor::of(&[count, 1], &indices)?, HostTensor::of(&[count], &updates)?];
    let output = dense(DType::F32, &[slots]);
    let op = Scatter::into_zeros(&output, &inputs[0].info, &inputs[1].info, reduction)?;
    Ok(Case::new(op, inputs))
}

/// One f32 case for each way in which scatter, reverse, concatenate and floor work.
/// `width` sets the shapes, and the first input of a movement has padded rows.
pub fn basic_cases(width: usize) -> Result<Vec<Case>> {
    let padded = dense(DType::F32, &[3, width]).with_layout(&[width as isize + 5, 1], 1)?;
    let rows = Random::new(width as u64, 0).moderate(&padded, 0);
    let axes = HostTensor::of(&[2], &[0, -1])?;
    Ok(vec![
        Case::new(Floor::new(&padded)?, vec![rows.clone()]),
        Case::new(Reverse::new(&padded, &[1])?, vec![rows.clone()]),
        Case::new(ReverseBy::new(&padded, &axes.info)?, vec![rows.clone(), axes]),
        Case::new(Concat::new(vec![padded; 4], 1)?, vec![rows; 4]),
        scatter_case(5, width, Reduction::Add)?,
        scatter_case(200 + width, 7 * width, Reduction::Update)?,
        scatter_case(200 + width, width / 8 + 1, Reduction::Add)?,
    ])
}

/// A pipeline of three passes, with a constant, temporaries and indices that are skipped.
pub fn pipeline_case() -> Result<Case> {
    let (mut steps, places) =
        (Pipeline::builder(), HostTensor::of(&[4, 1], &[0.5f32, 2.9, -1.0, 2.0])?);
    let (input, grid) = (steps.input(&places.info)?, steps.constant(&[3, 1], &[7f32, 8.0, 9.0])?);
    let whole = steps.floor(input)?;
    let indices = steps.cast(whole, DType::I32)?;
    let sums = steps.scatter(grid, indices, input, Reduction::Add)?;
    let mirrored = steps.reverse(sums, &[0])?;
    Ok(Case::of_pipeline(steps.finish(&[mirrored])?, vec![places]))
}

/// A bundle of the programs that [`basic_cases`] and [`pipeline_case`] need.
pub fn basic_bundle() -> &'static [u8] {
    static BUNDLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let device = Device::open().unwrap();
        let all = basic_cases(1).unwrap().into_iter().chain([pipeline_case().unwrap()]);
        all.for_each(|case| drop(case.pipeline.on(&device).unwrap()));
        device.export_bundle().unwrap()
    });
    &BUNDLE
}

/// Hands `run` seeded cases until each kernel of `program::ALL` has been launched, so that less
/// effort never means less of the code. `device` is the layer's, and has fast local memory.
pub fn until_every_kernel_ran(
    device: &Device,
    mut run: impl FnMut(&str, Case) -> Result<()>,
) -> Result<()> {
    let (max_group, backend) = (device.info().max_work_group, Backend::OpenCl(device.clone()));
    let kernels = program::ALL.iter().flat_map(|program| {
        program
            .kernels
            .iter()
            .map(|&name| (program.options_on(max_group, true).concat(), name.into()))
    });
    let mut missed: BTreeSet<_> = kernels.filter(|(_, name)| name != "plain_copy").collect();
    missed = &missed - &layer::record().launched;
    for (seed, (name, generate)) in
        (10_000..20_000).flat_map(|seed| cases::ALL.iter().map(move |named| (seed, named)))
    {
        if missed.is_empty() {
            return Ok(());
        }
        let case = generate(&mut Random::new(seed, 1500))?;
        let reached = layer::rehearse(|| drop(case.result(&backend)));
        if !reached.is_disjoint(&missed) {
            run(name, case).with_context(|| format!("{name}, seed {seed}"))?;
            missed = &missed - &reached;
        }
    }
    bail!("no case reached {missed:?}")
}

/// [`Device::load_bundle`], for the tests' own bundles.
#[expect(unsafe_code, reason = "a bundle is machine code")]
pub fn load_bundle(
    device: &Device,
    bytes: &[u8],
    if_missing: IfMissing,
) -> Result<(), clops_driver::Error> {
    // SAFETY: the tests' bundles are what clops exported, or are refused or never run.
    unsafe { device.load_bundle(bytes, if_missing) }
}

fn on_device(gpu: &Device, ready: &mut OnDevice, case: &Case) -> Result<(Vec<HostTensor>, usize)> {
    let (sources, mut targets) = (upload(gpu, &case.inputs)?, upload(gpu, &case.outputs)?);
    let (from, mut to) = (views(&sources, &case.inputs), views_mut(&mut targets, &case.outputs));
    // The second run repeats recorded launches.
    (0..2).try_for_each(|_| ready.run(&from, &mut to))?;
    let mut outputs = case.outputs.clone();
    targets.iter().zip(&mut outputs).try_for_each(|(own, host)| gpu.read(own, &mut host.bytes))?;
    Ok((outputs, ready.skipped()?))
}

/// Has `pipeline` make both runs, and holds the second to the reference of its case.
pub fn verify_second_run(
    pipeline: &Pipeline,
    [full, case]: &[Case; 2],
    backend: &Backend,
) -> Result<()> {
    let (found, skipped) = match backend {
        Backend::Reference => unreachable!(),
        Backend::Cpu(threads) => {
            let mut ready = pipeline.on_threads(Pool::new(*threads))?;
            full.lend(|from, to| ready.run(from, to)).1?;
            let (found, outcome) = case.lend(|from, to| ready.run(from, to));
            (found, outcome?.skipped)
        }
        Backend::OpenCl(gpu) => {
            let mut ready = pipeline.on(gpu)?;
            on_device(gpu, &mut ready, full)?;
            on_device(gpu, &mut ready, case)?
        }
    };
    case.compare_with(&Backend::Reference, &found, skipped)
}
