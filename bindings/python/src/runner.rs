//! Runs operators and pipelines, with the GIL released.

use crate::array::{Array, check_output_count, encoded_as};
use crate::device::{Device, Tensor, zeros};
use crate::errors::{Result, value_error};
use crate::operators::make;
use crate::settings::Setting;
use clops_core::{Rect, TensorInfo, View, ViewMut, plan};
use clops_pipeline::{AnyOp, Pipeline, Value};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Objects<'py> = Bound<'py, PyTuple>;

const OVERLAP: &str = "two outputs may share memory";

fn arrays<'py>(objects: &Objects<'py>) -> Result<Vec<Array<'py>>> {
    objects.iter().map(|object| Array::input(&object)).collect()
}

/// Calls `work` on encoded inputs, and on `out` or else new arrays, which it returns. As in NumPy, an input
/// that overlaps an output is copied first.
fn on_cpu<'py, T: Send>(
    py: Python<'py>,
    mut inputs: Vec<Array<'py>>,
    (expected, out): (&[TensorInfo], Option<&Objects<'py>>),
    work: impl FnOnce(&[View], &mut [ViewMut]) -> Result<T> + Send,
) -> Result<(Objects<'py>, T)> {
    check_output_count(out.map_or(expected.len(), |out| out.len()), expected.len())?;
    let mut outputs = Vec::<Array>::with_capacity(expected.len());
    for (number, like) in expected.iter().enumerate() {
        let mut output = out
            .map_or_else(|| Array::empty(py, like), |out| Array::output(&out.get_item(number)?))?;
        output.encode_as(Some(like))?;
        plan::check_output(&output.info, like)?;
        if outputs.iter().any(|other| other.overlaps(&output)) {
            return value_error(OVERLAP);
        }
        for input in inputs.iter_mut().filter(|input| input.overlaps(&output)) {
            let coded = input.info.clone();
            *input = Array::copy_of(&input.object)?;
            input.encode_as(Some(&coded))?;
        }
        outputs.push(output);
    }
    let views: Vec<_> = inputs.iter().map(Array::view).collect();
    let mut written: Vec<_> = outputs.iter_mut().map(Array::view_mut).collect();
    let result = py.detach(|| work(&views, &mut written))?;
    Ok((PyTuple::new(py, outputs.into_iter().map(|output| output.object))?, result))
}

/// Runs an operator once on the CPU. It returns the outputs, and how many indices were out of range.
#[pyfunction]
pub fn run<'py>(
    name: &str,
    settings: &Objects<'py>,
    inputs: &Objects<'py>,
    out: Option<&Objects<'py>>,
) -> Result<(Objects<'py>, usize)> {
    let (py, mut inputs) = (inputs.py(), arrays(inputs)?);
    let infos: Vec<_> = inputs.iter().map(|input| input.info.clone()).collect();
    let (_, op) = make(name, settings, &infos)?;
    inputs
        .iter_mut()
        .zip(op.inputs())
        .try_for_each(|(input, model)| input.encode_as(Some(model)))?;
    on_cpu(py, inputs, (op.outputs(), out), |inputs, outputs| {
        let mut runner = clops_pipeline::Runner::of_op(&op, None)?;
        runner.run_on_cpu(inputs, outputs)?;
        Ok(runner.skipped()?)
    })
}

/// Prepares an operator for a device, for inputs of these shapes and types.
#[pyfunction]
pub fn configure(
    name: &str,
    settings: &Objects,
    inputs: &Bound<PyAny>,
    device: &Device,
) -> Result<Runner> {
    let (_, op) = make(name, settings, &Vec::read(inputs)?)?;
    let ready = inputs.py().detach(|| clops_pipeline::Runner::of_op(&op, Some(&device.0)))?;
    Ok(Runner { ready: ready.into(), work: Work::Operator(op), device: Some(device.0.clone()) })
}

pub enum Work {
    Operator(AnyOp),
    /// With the values of its builder.
    Pipeline(Pipeline, Vec<Value>),
}

/// Threads take turns at it.
#[pyclass(frozen, module = "clops._native")]
pub struct Runner {
    pub ready: Mutex<clops_pipeline::Runner>,
    pub work: Work,
    pub device: Option<clops_driver::Device>,
}

impl Runner {
    /// Called only with the GIL released, which the holder may be waiting for.
    fn lock(&self) -> MutexGuard<'_, clops_pipeline::Runner> {
        self.ready.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn input(&self, number: usize) -> Option<&TensorInfo> {
        match &self.work {
            Work::Operator(op) => op.inputs().get(number),
            Work::Pipeline(pipeline, _) => pipeline.inputs().get(number),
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
        inputs: &Objects<'py>,
        out: Option<&Objects<'py>>,
    ) -> Result<Objects<'py>> {
        let (py, mut inputs) = (inputs.py(), arrays(inputs)?);
        inputs
            .iter_mut()
            .enumerate()
            .try_for_each(|(number, input)| input.encode_as(self.input(number)))?;
        let expected = self.outputs_for(inputs.iter().map(|input| &input.info))?;
        Ok(on_cpu(py, inputs, (&expected, out), |inputs, outputs| {
            Ok(self.lock().run_on_cpu(inputs, outputs)?)
        })?
        .0)
    }

    /// Returns new tensors, or none if it is given `out`, which overlaps no input.
    fn run_on_device(
        &self,
        py: Python,
        inputs: Vec<Py<Tensor>>,
        out: Option<Vec<Py<Tensor>>>,
    ) -> Result<Vec<Tensor>> {
        let Some(device) = &self.device else { return value_error("this runs on the CPU") };
        let inputs =
            inputs.iter().enumerate().map(|(number, it)| it.get().encoded_as(self.input(number)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let expected = self.outputs_for(inputs.iter().map(|input| &input.info))?;
        let made = expected.iter().filter(|_| out.is_none()).map(|like| zeros(py, device, like));
        let made = made.collect::<Result<Vec<_>>>()?;
        let outputs: Vec<_> = made.iter().chain(out.iter().flatten().map(Py::get)).collect();
        check_output_count(outputs.len(), expected.len())?;
        if (0..outputs.len())
            .any(|it| outputs[..it].iter().any(|other| other.overlaps(outputs[it])))
        {
            return value_error(OVERLAP);
        }
        let infos =
            outputs.iter().zip(&expected).map(|(it, like)| encoded_as(&it.info, Some(like)));
        let infos = infos.collect::<Result<Vec<_>>>()?;
        infos.iter().zip(&expected).try_for_each(|(info, like)| plan::check_output(info, like))?;
        let views: Vec<_> = inputs.iter().map(|it| it.buffer.view(&it.info)).collect();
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
