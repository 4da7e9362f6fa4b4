//! Runs operators and pipelines, with the GIL released.

use crate::array::{Array, check_output_count, claim, encoded_as};
use crate::claims::any_pair;
use crate::device::{Device, Tensor, zeros};
use crate::errors::{Result, value_error};
use crate::feed::{self, Feed};
use crate::operators::{Call, make};
use crate::settings::Setting;
use clops_core::{Rect, TensorInfo, View, ViewMut, plan};
use clops_pipeline::{AnyOp, Pipeline, Value};
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Objects<'py> = Bound<'py, PyTuple>;

const OVERLAP: &str = "two outputs may share memory";

/// Nothing unless they and `out` are all plain NumPy arrays. Python turns anything else into those.
fn arrays<'py>(
    arguments: &Objects<'py>,
    out: Option<&Objects<'py>>,
) -> Result<Option<Vec<Array<'py>>>> {
    let mut all = arguments.iter().chain(out.into_iter().flatten());
    if !all.all(|it| it.is_exact_instance_of::<PyUntypedArray>()) {
        return Ok(None);
    }
    let mut arrays = Vec::with_capacity(arguments.len());
    for object in arguments {
        arrays.push(Array::input(&object)?);
    }
    Ok(Some(arrays))
}

/// Calls `work` on `out` or else on new arrays, which it returns. As in NumPy, an input that overlaps an output
/// is copied first.
fn on_cpu<'py, 'a>(
    py: Python<'py>,
    mut inputs: Vec<Array<'py>>,
    expected: impl Iterator<Item = &'a TensorInfo> + Clone,
    out: Option<&Objects<'py>>,
    work: impl FnOnce(&[View], &mut [ViewMut]) -> Result + Send,
) -> Result<Objects<'py>> {
    let count = expected.clone().count();
    check_output_count(out.map_or(count, |out| out.len()), count)?;
    let mut outputs = Vec::<Array>::with_capacity(count);
    for (number, like) in expected.enumerate() {
        let Some(out) = out else {
            outputs.push(Array::empty(py, like)?);
            continue;
        };
        let mut output = Array::output(&out.get_item(number)?)?;
        output.info = encoded_as(&output.info, like)?;
        plan::check_output(&output.info, like)?;
        for input in inputs.iter_mut().filter(|input| input.overlaps(&output)) {
            *input = input.dense_copy()?;
        }
        outputs.push(output);
    }
    let given = if out.is_some() { &outputs[..] } else { &[] };
    if any_pair(given, |it| it.addresses.clone(), Array::overlaps) {
        return value_error(OVERLAP);
    }
    let _claim = claim(py, &inputs, given);
    let views: Vec<_> = inputs.iter().map(Array::view).collect();
    let mut written: Vec<_> = outputs.iter_mut().map(Array::view_mut).collect();
    py.detach(|| work(&views, &mut written))?;
    Ok(PyTuple::new(py, outputs.into_iter().map(|output| output.object))?)
}

/// Runs a call once on the CPU.
#[pyfunction]
pub fn run<'py>(
    name: &str,
    settings: &Objects<'py>,
    arguments: &Objects<'py>,
    out: Option<&Objects<'py>>,
) -> Result<Option<Objects<'py>>> {
    let (py, Some(arguments)) = (arguments.py(), arrays(arguments, out)?) else { return Ok(None) };
    let infos: Vec<_> = arguments.iter().map(|it| it.info.clone()).collect();
    let (_, call) = make(name, settings, &infos)?;
    let inputs = feed::inputs(arguments, &call.feeds, call.inputs(), Array::dense_copy)?;
    on_cpu(py, inputs, call.ops.iter().flat_map(AnyOp::outputs), out, |inputs, mut outputs| {
        call.ops.iter().try_for_each(|op| {
            let own = outputs.split_off_mut(..op.outputs().len()).unwrap_or_default();
            Ok(clops_pipeline::Runner::of_op(op, None)?.run_on_cpu(inputs, own)?)
        })
    })
    .map(Some)
}

/// Prepares a call for a device, for arguments of these shapes and types.
#[pyfunction]
pub fn configure(
    name: &str,
    settings: &Objects,
    arguments: &Bound<PyAny>,
    device: &Device,
) -> Result<Runner> {
    let (name, call) = make(name, settings, &Vec::read(arguments)?)?;
    let work = match &call.ops[..] {
        [op] => Work::Operator(op.clone()),
        _ => Work::Pipeline(side_by_side(name, &call)?, Vec::new()),
    };
    Runner::new(arguments.py(), work, call.feeds, Some(device), 1)
}

fn side_by_side(name: &'static str, call: &Call) -> Result<Pipeline, clops_pipeline::Error> {
    let (mut steps, mut outputs) = (Pipeline::builder(), Vec::new());
    let inputs = call.inputs().iter().map(|it| steps.input(it)).collect::<Result<Vec<_>, _>>()?;
    for op in &call.ops {
        outputs.extend(steps.add_any(name, &inputs, |_| Ok(op.clone()))?);
    }
    steps.finish(&outputs)
}

pub enum Work {
    Operator(AnyOp),
    /// With the values of its builder.
    Pipeline(Pipeline, Vec<Value>),
}

/// Threads take turns at it.
#[pyclass(frozen, module = "clops._native")]
pub struct Runner {
    ready: Mutex<clops_pipeline::Runner>,
    work: Work,
    feeds: Vec<Feed>,
    device: Option<clops_driver::Device>,
}

impl Runner {
    pub fn new(
        py: Python,
        work: Work,
        feeds: Vec<Feed>,
        device: Option<&Device>,
        threads: usize,
    ) -> Result<Self> {
        let device = device.map(|device| device.0.clone());
        let ready = py.detach(|| match &work {
            Work::Operator(op) => clops_pipeline::Runner::of_op(op, device.as_ref()),
            Work::Pipeline(it, _) => {
                clops_pipeline::Runner::of_pipeline(it, device.as_ref(), threads)
            }
        })?;
        Ok(Self { ready: ready.into(), work, feeds, device })
    }

    /// Called only with the GIL released, which the holder may be waiting for.
    fn lock(&self) -> MutexGuard<'_, clops_pipeline::Runner> {
        self.ready.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn inputs(&self) -> &[TensorInfo] {
        match &self.work {
            Work::Operator(op) => op.inputs(),
            Work::Pipeline(pipeline, _) => pipeline.inputs(),
        }
    }

    fn outputs_for<'a>(
        &self,
        inputs: impl Iterator<Item = &'a TensorInfo>,
    ) -> Result<Vec<TensorInfo>> {
        match &self.work {
            Work::Operator(op) => Ok(op.outputs().to_vec()),
            Work::Pipeline(pipeline, _) => Ok(pipeline.outputs_for(&inputs.collect::<Vec<_>>())?),
        }
    }
}

#[pymethods]
impl Runner {
    fn run_on_cpu<'py>(
        &self,
        arguments: &Objects<'py>,
        out: Option<&Objects<'py>>,
    ) -> Result<Option<Objects<'py>>> {
        let (py, Some(arguments)) = (arguments.py(), arrays(arguments, out)?) else {
            return Ok(None);
        };
        let inputs = feed::inputs(arguments, &self.feeds, self.inputs(), Array::dense_copy)?;
        let expected = self.outputs_for(inputs.iter().map(|input| &input.info))?;
        let outputs = on_cpu(py, inputs, expected.iter(), out, |inputs, outputs| {
            Ok(self.lock().run_on_cpu(inputs, outputs)?)
        })?;
        Ok(Some(outputs))
    }

    /// Returns new tensors, or none if it is given `out`, which overlaps no argument.
    fn run_on_device(
        &self,
        py: Python,
        arguments: Vec<Tensor>,
        out: Option<Vec<Tensor>>,
    ) -> Result<Vec<Tensor>> {
        let Some(device) = &self.device else { return value_error("this runs on the CPU") };
        let inputs =
            feed::inputs(arguments, &self.feeds, self.inputs(), |it| it.dense_copy(py, device))?;
        let expected = self.outputs_for(inputs.iter().map(|input| &input.info))?;
        let made = expected.iter().filter(|_| out.is_none()).map(|like| zeros(py, device, like));
        let made = made.collect::<Result<Vec<_>>>()?;
        let outputs: Vec<_> = made.iter().chain(out.iter().flatten()).collect();
        check_output_count(outputs.len(), expected.len())?;
        let span = |it: &&Tensor| {
            let (buffer, Range { start, end }) = (Arc::as_ptr(&it.buffer), it.span());
            (buffer, start)..(buffer, end)
        };
        if any_pair(&outputs, span, |a, b| a.overlaps(b)) {
            return value_error(OVERLAP);
        }
        let infos = outputs.iter().zip(&expected).map(|(it, like)| encoded_as(&it.info, like));
        let infos = infos.collect::<Result<Vec<_>>>()?;
        infos.iter().zip(&expected).try_for_each(|(info, like)| plan::check_output(info, like))?;
        let views: Vec<_> =
            inputs.iter().map(|it| it.buffer.view(&it.info).one_of_many()).collect();
        let written =
            outputs.iter().zip(&infos).map(|(it, info)| it.buffer.view(info).assume_exclusive());
        let mut written: Vec<_> = written.collect();
        py.detach(|| self.lock().run_on_device(&views, &mut written))?;
        Ok(made)
    }

    fn skipped(&self, py: Python) -> Result<usize> {
        Ok(py.detach(|| self.lock().skipped())?)
    }

    fn set_crop(&self, py: Python, value: usize, crop: &Bound<PyAny>) -> Result {
        let (Work::Pipeline(_, values), crop) = (&self.work, Rect::read(crop)?) else {
            return value_error("this is no pipeline");
        };
        let &value = values.get(value).ok_or(clops_pipeline::Error::NotPrepared)?;
        Ok(py.detach(|| self.lock().set_crop(value, crop))?)
    }

    fn export_bundle(&self, py: Python) -> Result<Vec<u8>> {
        let bundle = py.detach(|| self.lock().export_bundle()).transpose()?;
        bundle.map_or_else(|| value_error("a pipeline on the CPU has no kernels"), Ok)
    }
}
