//! Opens the chosen backend, with its bundle or its cache.

use crate::cache::{self, Cache};
use crate::files;
use crate::target::{Choice, Target};
use anyhow::{Context, Result, bail};
use clops_driver::{Device, DeviceInfo, DeviceKind, IfMissing, Survey};
use clops_pipeline::host::Backend;
use clops_pipeline::host::HostTensor;
use clops_pipeline::{Error, Op, Pipeline};
use std::sync::Arc;
use std::thread::available_parallelism;

/// Below this many bytes, starting a thread costs more than it saves.
const BYTES_PER_THREAD: usize = 1 << 20;

pub struct Session {
    /// Without one, work runs on the CPU.
    pub device: Option<Device>,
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
    let (pipeline, mut outputs) = (Pipeline::of(Arc::new(op)), Vec::new());
    outputs.push(files::allocate(&pipeline.outputs()[0])?);
    Backend::Cpu(1).run(&pipeline, &[input], &mut outputs)?;
    Ok(outputs.remove(0))
}

impl Session {
    /// Lets `work` use the backend, and then caches any kernels that it had to build.
    pub fn with<T>(target: &Target, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let may_fall_back = target.device == Choice::Auto;
        let bundle = target
            .bundle
            .as_deref()
            .map(|path| files::read_all(path).map(|bytes| (path, bytes)))
            .transpose()?;
        let Some(info) = choose(target.device)? else {
            return work(&Self { device: None, may_fall_back });
        };
        let device = info.open().with_context(|| format!("cannot open {}", info.name))?;
        let has_bundle = bundle.is_some_and(|(path, bytes)| {
            let loaded = cache::load_bundle(&device, &bytes, IfMissing::Fail);
            loaded
                .inspect_err(|error| {
                    note!("warning: {}: {error}; rebuilding the kernels", path.display())
                })
                .is_ok()
        });
        let cache = if has_bundle { None } else { Cache::load(&device) };
        let result = work(&Self { device: Some(device), may_fall_back });
        cache.inspect(|cache| cache.save());
        result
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
