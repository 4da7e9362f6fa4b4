//! Cuts of ONNX models.

use super::handle::{self, creating};
use super::pipeline::clops_pipeline;
use super::runner::infos_of;
use crate::failure::{Failure, Result, clops_status};
use crate::last_error::status;
use crate::raw;
use crate::tensor::clops_tensor;
use ::clops_pipeline::onnx::{Cut, Input, Model, Section, Wait};
use std::ffi::{CString, c_char, c_void};

/// An ONNX file. The caller owns the handle, and threads may share it.
pub struct clops_model(Model);

/// The nodes between some of a model's tensors. The caller owns the handle, and threads may share it.
pub struct clops_cut {
    pub(super) cut: Cut,
    /// Of the inputs, and of the outputs.
    names: [Vec<CString>; 2],
}

impl clops_cut {
    fn new(cut: Cut) -> Self {
        let names = [cut.inputs(), cut.outputs()]
            .map(|names| names.iter().map(|it| handle::c_string(it)).collect());
        Self { cut, names }
    }
}

/// How one input of a cut is given. Start from all zeros.
#[repr(C)]
pub struct clops_cut_input {
    /// A quantised one is dequantised by its own scale and zero point, even where the model has others.
    pub tensor: clops_tensor,
    /// Unless it is 0, the tensor is in an NPU's NC1HWC2, and holds so many channels.
    pub channels: usize,
    /// Its elements on the host are the same in all runs, which therefore do not take it. Give those inputs
    /// so that decide a shape, as axes, pads and k do.
    pub is_constant: bool,
    pub reserved: [u32; 7],
}

fn pipeline_of(section: Section) -> clops_pipeline {
    clops_pipeline::new(section.pipeline().clone(), Vec::new(), Some(section))
}

unsafe fn wait_of<'a>(pipeline: *const clops_pipeline) -> Result<Option<&'a Wait>> {
    Ok(raw::one("pipeline", pipeline)?.section.as_ref().and_then(Section::wait))
}

unsafe fn names<'a>(
    name: &'static str,
    names: *const *const c_char,
    count: usize,
) -> Result<Vec<&'a str>> {
    let text =
        |&text| handle::path(name, text)?.to_str().ok_or(Failure::Argument("a name is not UTF-8"));
    raw::many(name, names, count)?.iter().map(text).collect()
}

/// Reads a model. Weights in other files are read when a cut that needs them is built, and only from beside it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_model_open(
    path: *const c_char,
    model: *mut *mut clops_model,
) -> clops_status {
    creating("model", model, || {
        let path = handle::path("path", path)?;
        let named = |error| {
            let failure = Failure::from(error);
            Failure::Worded(failure.status(), format!("{}: {failure}", path.display()))
        };
        Model::open(path).map(clops_model).map_err(named)
    })
}

/// The same for a model in memory, which is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_model_from_bytes(
    bytes: *const c_void,
    size: usize,
    model: *mut *mut clops_model,
) -> clops_status {
    creating("model", model, || {
        Ok(clops_model(Model::from_slice(raw::many::<u8>("bytes", bytes.cast(), size)?)?))
    })
}

/// The nodes that compute the tensors `until` from the tensors `from`, and from any of the model's inputs.
/// With no `until`, they compute the model's outputs. A refusal's message suggests a cut that would run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_model_cut(
    model: *const clops_model,
    from: *const *const c_char,
    from_count: usize,
    until: *const *const c_char,
    until_count: usize,
    cut: *mut *mut clops_cut,
) -> clops_status {
    creating("cut", cut, || {
        let cut = raw::one("model", model)?
            .0
            .cut(&names("from", from, from_count)?, &names("until", until, until_count)?)?;
        Ok(clops_cut::new(cut))
    })
}

/// The cut that follows all the nodes which clops cannot run, such as convolutions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_model_tail(
    model: *const clops_model,
    cut: *mut *mut clops_cut,
) -> clops_status {
    creating("cut", cut, || Ok(clops_cut::new(raw::one("model", model)?.0.tail()?)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_model_free(model: *mut clops_model) -> clops_status {
    handle::free(model)
}

/// How many inputs and outputs it has. Either place may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_cut_describe(
    cut: *const clops_cut,
    input_count: *mut usize,
    output_count: *mut usize,
) -> clops_status {
    status(|| {
        let [inputs, outputs] = &raw::one("cut", cut)?.names;
        raw::offer("input_count", input_count, inputs.len())?;
        raw::offer("output_count", output_count, outputs.len())
    })
}

/// The name of an input, which lasts as long as the handle, and whether its elements decide a shape. Either
/// place may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_cut_input_name(
    cut: *const clops_cut,
    input: usize,
    name: *mut *const c_char,
    decides_shape: *mut bool,
) -> clops_status {
    status(|| {
        let own = raw::one("cut", cut)?;
        raw::offer("name", name, handle::nth("input", &own.names[0], input)?.as_ptr())?;
        raw::offer("decides_shape", decides_shape, own.cut.decides_shape(input))
    })
}

/// The name of an output, which lasts as long as the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_cut_output_name(
    cut: *const clops_cut,
    output: usize,
    name: *mut *const c_char,
) -> clops_status {
    raw::giving("name", name, || {
        Ok(handle::nth("output", &raw::one("cut", cut)?.names[1], output)?.as_ptr())
    })
}

pub(super) unsafe fn with_inputs<T>(
    inputs: &[clops_cut_input],
    build: impl FnOnce(&[Input]) -> Result<T>,
) -> Result<T> {
    let tensors: Vec<_> = inputs.iter().map(|input| input.tensor).collect();
    let infos = infos_of(tensors.as_ptr(), tensors.len())?;
    let inputs = inputs.iter().zip(&infos).map(|(input, info)| {
        raw::check_reserved("clops_cut_input", &input.reserved)?;
        match (input.is_constant, input.channels) {
            (true, 0) => Ok(Input::constant(input.tensor.view(info)?)),
            (true, _) => Err(Failure::Argument("a constant cannot be in blocks")),
            (false, 0) => Ok(Input::tensor(info)),
            (false, channels) => Ok(Input::blocked(info, channels)),
        }
    });
    build(&inputs.collect::<Result<Vec<_>>>()?)
}

/// The whole cut as one pipeline, for inputs of these shapes. It fails if a shape depends on the data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_cut_pipeline(
    cut: *const clops_cut,
    inputs: *const clops_cut_input,
    input_count: usize,
    pipeline: *mut *mut clops_pipeline,
) -> clops_status {
    creating("pipeline", pipeline, || {
        let whole = with_inputs(raw::many("inputs", inputs, input_count)?, |it| {
            Ok(raw::one("cut", cut)?.cut.pipeline(it)?)
        })?;
        Ok(clops_pipeline::new(whole, Vec::new(), None))
    })
}

/// The same for a cut whose shapes may depend on the data. Its outputs are then followed by their counts; see
/// `clops_pipeline_length`. Where it has to wait, the pipeline ends there; see `clops_pipeline_awaited`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_cut_build(
    cut: *const clops_cut,
    inputs: *const clops_cut_input,
    input_count: usize,
    pipeline: *mut *mut clops_pipeline,
) -> clops_status {
    creating("pipeline", pipeline, || {
        with_inputs(raw::many("inputs", inputs, input_count)?, |it| {
            Ok(pipeline_of(raw::one("cut", cut)?.cut.build(it)?))
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_cut_free(cut: *mut clops_cut) -> clops_status {
    handle::free(cut)
}

/// If the length of an output depends on the data, gives its `axis` and the number of the output that counts
/// the positions in use, an i32. Otherwise both are SIZE_MAX.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_pipeline_length(
    pipeline: *const clops_pipeline,
    output: usize,
    axis: *mut usize,
    count_output: *mut usize,
) -> clops_status {
    raw::giving("count_output", count_output, || {
        let length =
            raw::one("pipeline", pipeline)?.section.as_ref().and_then(|it| it.length(output));
        raw::offer("axis", axis, length.map_or(usize::MAX, |it| it.axis))?;
        Ok(length.map_or(usize::MAX, |it| it.count))
    })
}

/// Which tensors must be read before the rest of a cut can be built. `count` is 0 if there is no rest.
///
/// The next pipeline's inputs are this one's inputs and then its outputs, and `numbers` are places in that list.
/// They last as long as the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_pipeline_awaited(
    pipeline: *const clops_pipeline,
    numbers: *mut *const usize,
    count: *mut usize,
) -> clops_status {
    raw::giving("count", count, || {
        let awaited = wait_of(pipeline)?.map_or(&[][..], Wait::awaited);
        raw::offer("numbers", numbers, awaited.as_ptr()).map(|()| awaited.len())
    })
}

/// Builds the next pipeline of a cut, from the awaited tensors on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_pipeline_resume(
    pipeline: *const clops_pipeline,
    awaited: *const clops_tensor,
    count: usize,
    next: *mut *mut clops_pipeline,
) -> clops_status {
    creating("next", next, || {
        let wait = wait_of(pipeline)?.ok_or(Failure::Argument("the pipeline waits for nothing"))?;
        let infos = infos_of(awaited, count)?;
        let views = raw::many("awaited", awaited, count)?
            .iter()
            .zip(&infos)
            .map(|(it, info)| it.view(info));
        Ok(pipeline_of(wait.resume(&views.collect::<Result<Vec<_>>>()?)?))
    })
}
