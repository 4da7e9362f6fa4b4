//! A finished pipeline, from a builder or from a model.

use super::device::clops_device;
use super::handle::{self, creating};
use super::runner::{clops_runner, infos_of};
use crate::failure::clops_status;
use crate::last_error::status;
use crate::raw;
use crate::tensor::{self, clops_tensor};
use ::clops_pipeline::onnx::Section;
use ::clops_pipeline::{Pipeline, Value};
use std::ffi::{CString, c_char};

/// Steps that were validated and fused. The caller owns the handle, and threads may share it.
pub struct clops_pipeline {
    pub(super) pipeline: Pipeline,
    values: Vec<Value>,
    pub(super) section: Option<Section>,
    passes: CString,
}

impl clops_pipeline {
    pub(super) fn new(pipeline: Pipeline, values: Vec<Value>, section: Option<Section>) -> Self {
        Self { passes: handle::c_string(&pipeline.to_string()), pipeline, values, section }
    }
}

/// How many inputs and outputs a run has, and a line of text for each pass, which lasts as long as the
/// handle. Any of the places may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_pipeline_describe(
    pipeline: *const clops_pipeline,
    input_count: *mut usize,
    output_count: *mut usize,
    passes: *mut *const c_char,
) -> clops_status {
    status(|| {
        let own = raw::one("pipeline", pipeline)?;
        raw::offer("input_count", input_count, own.pipeline.inputs().len())?;
        raw::offer("output_count", output_count, own.pipeline.outputs().len())?;
        raw::offer("passes", passes, own.passes.as_ptr())
    })
}

/// Like `clops_op_infer`. The inputs may be shorter on their outermost axis than the pipeline was built for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_pipeline_infer(
    pipeline: *const clops_pipeline,
    inputs: *const clops_tensor,
    input_count: usize,
    outputs: *mut clops_tensor,
    output_count: usize,
) -> clops_status {
    status(|| {
        let infos = raw::one("pipeline", pipeline)?
            .pipeline
            .outputs_for(&infos_of(inputs, input_count)?)?;
        tensor::describe(&infos, outputs, output_count)
    })
}

/// Prepares it for `device`. If that is NULL, it runs on `threads` of the CPU, of which the caller of
/// a run is one. It uses at least 1 and at most 64. The results are the same everywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_pipeline_configure(
    pipeline: *const clops_pipeline,
    device: *const clops_device,
    threads: usize,
    runner: *mut *mut clops_runner,
) -> clops_status {
    creating("runner", runner, || {
        let clops_pipeline { pipeline, values, .. } = raw::one("pipeline", pipeline)?;
        clops_runner::new(pipeline, values.clone(), device, threads)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_pipeline_free(pipeline: *mut clops_pipeline) -> clops_status {
    handle::free(pipeline)
}
