//! Builds pipelines. Python names a value by its number.

use crate::array::{Array, descr_of, plain};
use crate::device::Device;
use crate::errors::{Result, value_error};
use crate::operators::make;
use crate::runner::{Runner, Work};
use crate::settings::Setting;
use clops_core::{TensorInfo, View};
use clops_pipeline::onnx::Section;
use clops_pipeline::{Pipeline, Value};
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

#[pyclass(module = "clops._native")]
pub struct Builder {
    /// Nothing once it is finished.
    steps: Option<clops_pipeline::Builder>,
    values: Vec<Value>,
    /// Each input of the pipeline, and the number of the one that Python added for it.
    inputs: Vec<(Value, usize)>,
    added_inputs: usize,
}

impl Builder {
    fn steps(&mut self) -> Result<&mut clops_pipeline::Builder> {
        self.steps.as_mut().map_or_else(|| value_error("the value's pipeline is already built"), Ok)
    }

    fn value(&self, number: usize) -> Result<Value> {
        Ok(*self.values.get(number).ok_or(clops_pipeline::Error::ForeignValue)?)
    }

    fn number(&mut self, value: Value) -> usize {
        self.values.push(value);
        self.values.len() - 1
    }

    /// The same bytes with the quantisation of `model`, or with none if that has none.
    fn encoded_as(&mut self, value: Value, model: &TensorInfo) -> Result<Value> {
        let info = self.steps()?.info(value)?.clone();
        if info.quant() == model.quant() {
            return Ok(value);
        }
        let like = |shape| -> Result<_> {
            let dense = plain(&TensorInfo::new(info.dtype(), shape)?)?;
            Ok(model.quant().into_iter().try_fold(dense, |it, quant| it.with_quant(quant))?)
        };
        // A run can give an input twice, at no cost. Any other value goes through a table, which fuses.
        if let Some(&(_, added)) = self.inputs.iter().find(|input| input.0 == value) {
            let again = self.steps()?.input(&like(info.shape())?)?;
            self.inputs.push((again, added));
            return Ok(again);
        }
        let bytes: [u8; 256] = std::array::from_fn(|byte| byte as u8);
        let table = self.steps()?.constant_from(View::from_bytes(&like(&[256])?, &bytes))?;
        Ok(self.steps()?.look_up(value, table)?)
    }
}

#[pymethods]
impl Builder {
    #[new]
    fn new() -> Self {
        Self {
            steps: Some(Pipeline::builder()),
            values: Vec::new(),
            inputs: Vec::new(),
            added_inputs: 0,
        }
    }

    fn input(&mut self, like: &Bound<PyAny>) -> Result<usize> {
        let value = self.steps()?.input(&TensorInfo::read(like)?)?;
        self.inputs.push((value, self.added_inputs));
        self.added_inputs += 1;
        Ok(self.number(value))
    }

    fn constant(&mut self, array: &Bound<PyAny>) -> Result<usize> {
        let value = self.steps()?.constant_from(Array::input(array)?.view())?;
        Ok(self.number(value))
    }

    fn add(
        &mut self,
        name: &str,
        settings: &Bound<PyTuple>,
        inputs: Vec<usize>,
    ) -> Result<Vec<usize>> {
        let mut values = inputs.into_iter().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?;
        let steps = self.steps()?;
        let infos = values.iter().map(|&it| plain(steps.info(it)?)).collect::<Result<Vec<_>>>()?;
        let (name, op) = make(name, settings, &infos)?;
        for (value, model) in values.iter_mut().zip(op.inputs()) {
            *value = self.encoded_as(*value, model)?;
        }
        let outputs = self.steps()?.add_any(name, &values, |_| Ok(op))?;
        Ok(outputs.into_iter().map(|value| self.number(value)).collect())
    }

    fn reshape(&mut self, value: usize, shape: Vec<usize>) -> Result<usize> {
        let value = self.value(value)?;
        let reshaped = self.steps()?.reshape(value, &shape)?;
        Ok(self.number(reshaped))
    }

    fn describe<'py>(
        &mut self,
        py: Python<'py>,
        value: usize,
    ) -> Result<(Vec<usize>, Bound<'py, PyArrayDescr>)> {
        let value = self.value(value)?;
        let info = self.steps()?.info(value)?;
        Ok((info.shape().to_vec(), descr_of(py, info.dtype())?))
    }

    /// Also returns, for each input of a run, the number of the added input that it is.
    fn finish(&mut self, py: Python, outputs: Vec<usize>) -> Result<(Plan, Vec<usize>)> {
        let outputs = outputs.into_iter().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?;
        let steps = std::mem::replace(self.steps()?, Pipeline::builder());
        self.steps = None;
        let plan = Plan {
            pipeline: py.detach(|| steps.finish(&outputs))?,
            values: self.values.clone(),
            section: None,
        };
        Ok((plan, self.inputs.iter().map(|input| input.1).collect()))
    }
}

/// A finished pipeline, which may be a section of an ONNX cut.
#[pyclass(frozen, module = "clops._native")]
pub struct Plan {
    pipeline: Pipeline,
    values: Vec<Value>,
    section: Option<Section>,
}

impl From<Section> for Plan {
    fn from(section: Section) -> Self {
        Self { pipeline: section.pipeline().clone(), values: Vec::new(), section: Some(section) }
    }
}

#[pymethods]
impl Plan {
    fn passes(&self) -> Vec<String> {
        self.pipeline.passes().iter().map(ToString::to_string).collect()
    }

    fn configure(&self, py: Python, device: Option<&Device>, threads: usize) -> Result<Runner> {
        let device = device.map(|device| device.0.clone());
        let ready = py.detach(|| {
            clops_pipeline::Runner::of_pipeline(&self.pipeline, device.as_ref(), threads)
        })?;
        Ok(Runner {
            ready: ready.into(),
            work: Work::Pipeline(self.pipeline.clone(), self.values.clone()),
            device,
        })
    }

    /// The axis of an output whose length depends on the data, and the output that counts it.
    fn length(&self, output: usize) -> Option<(usize, usize)> {
        self.section.as_ref()?.length(output).map(|length| (length.axis, length.count))
    }

    /// Which of its inputs and outputs must be read before the rest can be built, if there is a rest.
    fn awaited(&self) -> Option<Vec<usize>> {
        Some(self.section.as_ref()?.wait()?.awaited().to_vec())
    }

    fn resume(&self, py: Python, awaited: Vec<Bound<PyAny>>) -> Result<Self> {
        let Some(wait) = self.section.as_ref().and_then(Section::wait) else {
            return value_error("it waits for nothing");
        };
        let arrays = awaited.iter().map(Array::input).collect::<Result<Vec<_>>>()?;
        let views: Vec<_> = arrays.iter().map(Array::view).collect();
        Ok(py.detach(|| wait.resume(&views))?.into())
    }
}
