//! Opens the chosen backend, with its bundle or its cache.

use crate::target::{Choice, Target};
use crate::{cache, files};
use anyhow::{Context, Result, bail};
use clops_driver::{Device, DeviceInfo, DeviceKind, IfMissing, Survey};
use clops_pipeline::host::{Backend, HostTensor};
use clops_pipeline::{Error, Op, Pipeline};
use std::sync::Arc;
use std::thread::available_parallelism;

/// Below this many bytes, starting a thread costs more than it saves.
const BYTES_PER_THREAD: usize = 1 << 20;

/// Below this many bytes, the CPU is done before a GPU's driver has loaded and launched a kernel.
const BYTES_FOR_A_GPU: usize = 256 << 20;

pub struct Session {
    /// Without one, work runs on the CPU.
    device: Option<Device>,
    may_fall_back: bool,
}

/// The OpenCL device that `choice` names, or `None` for the CPU.
pub fn choose(choice: Choice) -> Result<Option<DeviceInfo>> {
    if choice == Choice::Cpu {
        return Ok(None);
    }
    let survey = Survey::take();
    let gpu = survey.devices.iter().find(|device| device.kind == DeviceKind::Gpu).cloned();
    match choice {
        Choice::OpenCl => Ok(Some(survey.best()?.clone())),
        Choice::Numbered(number) => match survey.devices.get(number) {
            None => bail!("there is no device opencl:{number}; `clops devices` lists them"),
            device => Ok(device.cloned()),
        },
        Choice::Gpu if gpu.is_none() => bail!("no GPU was found; `clops devices` says why"),
        _ => Ok(gpu),
    }
}

pub fn all_cores() -> usize {
    available_parallelism().map_or(1, usize::from)
}

/// For a small job of the command's own.
pub fn run_on_the_cpu(op: impl Op, input: HostTensor) -> Result<HostTensor> {
    let pipeline = Pipeline::of(Arc::new(op));
    let mut outputs = files::allocate_outputs(&pipeline)?;
    Backend::Cpu(1).run(&pipeline, &[input], &mut outputs)?;
    Ok(outputs.remove(0))
}

/// Lets `work` run many times on the device, or else on so many `threads`. Large passes get their own kernels,
/// as an application's do, unless a bundle was named.
pub fn as_an_application(
    target: &Target,
    threads: usize,
    work: impl FnOnce(&Backend) -> Result<()>,
) -> Result<()> {
    let chosen = choose(target.device)?;
    let work = |backend: &Backend| {
        note!("device: {backend}");
        work(backend)
    };
    match chosen {
        Some(info) => as_an_application_on(&info, target, work),
        None => work(&Backend::Cpu(threads)),
    }
}

/// The same on a device that was already chosen.
pub fn as_an_application_on(
    info: &DeviceInfo,
    target: &Target,
    work: impl FnOnce(&Backend) -> Result<()>,
) -> Result<()> {
    with_kernels(info, target, |device| {
        device.build_own_kernels_from(Some(clops_driver::LARGE_PASS));
        work(&Backend::OpenCl(device))
    })
}

/// Lets `work` use the device, and then caches any kernels that it had to build.
fn with_kernels<T>(
    info: &DeviceInfo,
    target: &Target,
    work: impl FnOnce(Device) -> Result<T>,
) -> Result<T> {
    let bundle = target.bundle.as_deref().map(files::read_all).transpose()?;
    let device = info.open().with_context(|| format!("cannot open {}", info.name))?;
    let has_bundle = (target.bundle.as_deref().zip(bundle))
        .is_some_and(|(path, bytes)| cache::offer(&device, path, &bytes, IfMissing::Fail));
    let cache = if has_bundle { None } else { cache::load(&device) };
    let result = work(device.clone());
    cache.inspect(|path| cache::save(&device, path));
    result
}

impl Session {
    /// Lets `work` run each of `pipelines` once, on the backend that suits them.
    pub fn with<'a, T>(
        target: &Target,
        pipelines: impl IntoIterator<Item = &'a Pipeline>,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let may_fall_back = target.device == Choice::Auto;
        let tensors = pipelines.into_iter().flat_map(|it| it.inputs().iter().chain(it.outputs()));
        let bytes = tensors.map(|it| it.buffer_bytes()).fold(0, usize::saturating_add);
        let is_small = may_fall_back && target.bundle.is_none() && bytes < BYTES_FOR_A_GPU;
        let Some(info) = choose(if is_small { Choice::Cpu } else { target.device })? else {
            // A file that is not there is a mistake on any backend.
            target.bundle.as_deref().map(files::read_all).transpose()?;
            return work(&Self { device: None, may_fall_back });
        };
        with_kernels(&info, target, |device| {
            // One run would not repay building them.
            device.build_own_kernels_from(None);
            work(&Self { device: Some(device), may_fall_back })
        })
    }

    /// Only on this device.
    pub fn on(device: Device) -> Self {
        Self { device: Some(device), may_fall_back: false }
    }

    /// Runs `pipeline` once, says where, and returns its count of skipped tuples.
    pub fn run(
        &self,
        pipeline: &Pipeline,
        inputs: &[HostTensor],
        outputs: &mut [HostTensor],
    ) -> Result<usize, Error> {
        use clops_driver::Error::{NoKernel, TooLarge};
        let bytes =
            inputs.iter().chain(&*outputs).map(|tensor| tensor.bytes.len()).max().unwrap_or(0);
        let cpu = Backend::Cpu((bytes / BYTES_PER_THREAD).clamp(1, all_cores()));
        let mut backend = self.device.clone().map_or(cpu.clone(), Backend::OpenCl);
        let mut run = |backend: &Backend| backend.run(pipeline, inputs, outputs);
        let result = match run(&backend) {
            Err(Error::Device(error @ (NoKernel { .. } | TooLarge { .. })))
                if self.may_fall_back =>
            {
                note!("not on {backend}: {error}");
                backend = cpu;
                run(&backend)
            }
            result => result,
        };
        note!("device: {backend}");
        result
    }
}
