//! Runs a configured operator or pipeline.

use super::device::clops_device;
use super::handle::{self, creating};
use crate::failure::{Failure, Result, clops_status};
use crate::last_error::{keep_skipped, status};
use crate::memory::Operands;
use crate::op::{Maker, clops_op};
use crate::operators::picture::clops_rect;
use crate::raw;
use crate::tensor::clops_tensor;
use clops_core::{Error, TensorInfo, View, ViewMut, plan};
use clops_driver::TensorView;
use clops_pipeline::{AnyOp, EVERY_PASS, Pipeline, Runner, Value};

/// A tensor in a pipeline that is being built. It means something only to its own builder.
pub type clops_value = u32;

/// An operator or a pipeline with its kernels and memory, ready to run any number of times.
///
/// The caller owns the handle. One thread at a time may use it.
pub struct clops_runner {
    runner: Runner,
    /// Those of a pipeline's builder.
    values: Vec<Value>,
    // Room for the tensors of a run. It is empty between runs, so the lifetimes mean nothing.
    infos: Vec<TensorInfo>,
    on_host: (Vec<View<'static>>, Vec<ViewMut<'static>>),
    on_device: Vec<TensorView<'static>>,
}

impl clops_runner {
    pub(super) unsafe fn new(
        pipeline: &Pipeline,
        values: Vec<Value>,
        device: *const clops_device,
        threads: usize,
    ) -> Result<Self> {
        let runner =
            Runner::new(pipeline, raw::optional("device", device)?.map(|it| &it.device), threads)?;
        let (inputs, outputs) = (pipeline.inputs().len(), pipeline.outputs().len());
        Ok(Self {
            runner,
            values,
            infos: Vec::with_capacity(inputs + outputs),
            on_host: (Vec::with_capacity(inputs), Vec::with_capacity(outputs)),
            on_device: Vec::with_capacity(inputs + outputs),
        })
    }

    unsafe fn run(&mut self, operands: Operands) -> Result {
        plan::input_count(operands.inputs.len(), self.runner.pipeline().inputs().len())?;
        plan::output_count(operands.outputs.len(), self.runner.pipeline().outputs().len())?;
        let Self { infos, on_host, on_device, .. } = self;
        operands.describe(infos)?;
        let infos = &mut *std::ptr::from_mut(&mut infos[..]);
        if let Runner::Cpu { .. } = self.runner {
            operands.lend(infos, [].as_ptr_range(), &mut on_host.0, &mut on_host.1)?;
            let ran = self.runner.run_on_cpu(EVERY_PASS, &on_host.0, &mut on_host.1);
            keep_skipped(self.runner.skipped()?);
            return Ok(ran?);
        }
        for (number, (operand, tensor)) in operands.all().enumerate() {
            let buffer = raw::optional("buffer", tensor.buffer)?;
            let view = buffer
                .ok_or(Failure::Memory(operand, "a device needs its buffer, which is NULL"))?
                .bytes
                .view(&infos[number]);
            on_device.push(view);
        }
        let memory = |number| (*operands.get(number).buffer).bytes.raw_buffer();
        operands.check_apart(|a, b| {
            memory(a) == memory(b) && !plan::are_disjoint(&infos[a], &infos[b])
        })?;
        let (inputs, outputs) = on_device.split_at(operands.inputs.len());
        Ok(self.runner.run_on_device(EVERY_PASS, &inputs, &outputs)?)
    }

    fn forget_tensors(&mut self) {
        self.on_host.0.clear();
        self.on_host.1.clear();
        self.on_device.clear();
        self.infos.clear();
    }
}

/// The operator for these descriptors. There may be no `outputs`.
pub fn made(
    make: &dyn Maker,
    inputs: &[TensorInfo],
    outputs: &[TensorInfo],
) -> Result<AnyOp, Error> {
    let mut kept = None;
    make(inputs, outputs, &mut |made| {
        kept = Some(made.boxed().into());
        Ok(())
    })?;
    kept.ok_or(Error::NoInputs)
}

pub unsafe fn infos_of(tensors: *const clops_tensor, count: usize) -> Result<Vec<TensorInfo>> {
    let mut infos = Vec::new();
    Operands::new((tensors, count), (tensors, 0))?.describe(&mut infos).map(|()| infos)
}

/// Validates an operator for any number of inputs, and prepares it for `device`, or for the CPU if that is
/// NULL. The tensors' memory is not needed. With an `output_count` of 0, the outputs are inferred.
///
/// Runs may then have other memory, strides and offsets, and shorter extents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_op_configure(
    op: *const clops_op,
    device: *const clops_device,
    inputs: *const clops_tensor,
    input_count: usize,
    outputs: *const clops_tensor,
    output_count: usize,
    runner: *mut *mut clops_runner,
) -> clops_status {
    creating("runner", runner, || {
        let mut infos = Vec::new();
        Operands::new((inputs, input_count), (outputs, output_count))?.describe(&mut infos)?;
        let op = made(clops_op::filled(op)?.1, &infos[..input_count], &infos[input_count..])?;
        clops_runner::new(&Pipeline::of(op), Vec::new(), device, 1)
    })
}

/// Checks the tensors and runs. It allocates nothing and compiles nothing.
///
/// On a device, each tensor needs a `buffer`, and the work is only enqueued. An output may share a buffer with
/// another tensor only if the two keep to different stretches of it, or of its rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_runner_run(
    runner: *mut clops_runner,
    inputs: *const clops_tensor,
    input_count: usize,
    outputs: *const clops_tensor,
    output_count: usize,
) -> clops_status {
    status(|| {
        let runner = raw::one_mut("runner", runner)?;
        let ran = runner.run(Operands::new((inputs, input_count), (outputs, output_count))?);
        runner.forget_tensors();
        ran
    })
}

/// Has a runner on the CPU use so many `threads` from now on, of which the caller of a run is one. It uses at
/// least 1 and at most 64, and the results are the same on any number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_runner_set_threads(
    runner: *mut clops_runner,
    threads: usize,
) -> clops_status {
    status(|| Ok(raw::one_mut("runner", runner)?.runner.set_threads(threads)?))
}

/// How many index tuples of the latest run were out of range. On a device, this waits for the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_runner_skipped(
    runner: *const clops_runner,
    skipped: *mut usize,
) -> clops_status {
    raw::giving("skipped", skipped, || Ok(raw::one("runner", runner)?.runner.skipped()?))
}

/// In a pipeline, changes the crop of the `clops_prepare` or `clops_to_frame` step that gave `value`, for later runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_runner_set_crop(
    runner: *mut clops_runner,
    value: clops_value,
    crop: clops_rect,
) -> clops_status {
    status(|| {
        let runner = raw::one_mut("runner", runner)?;
        let &value = handle::nth("value", &runner.values, value as usize)?;
        Ok(runner.runner.set_crop(value, crop.rect()).map(drop)?)
    })
}

/// Like `clops_device_export_bundle`, with just the kernels that this runner needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_runner_export_bundle(
    runner: *const clops_runner,
    bytes: *mut std::ffi::c_void,
    capacity: usize,
    size: *mut usize,
) -> clops_status {
    status(|| {
        let Runner::Device(ready) = &raw::one("runner", runner)?.runner else {
            return Err(Failure::Argument("a runner on the CPU has no kernels"));
        };
        handle::hand_over(&ready.export_bundle()?, bytes, capacity, size)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_runner_free(runner: *mut clops_runner) -> clops_status {
    handle::free(runner)
}
