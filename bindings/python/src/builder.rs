//! Builds pipelines. Python names a value by its number.

use crate::array::{Array, claim, descr_of, encoded_as, plain};
use crate::device::Device;
use crate::errors::{Result, value_error};
use crate::feed::{Feed, Step};
use crate::operators::make;
use crate::runner::{Runner, Work};
use crate::settings::Setting;
use clops_core::{AxisRange, TensorInfo};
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
    /// Each input of the pipeline, and where a run takes it from.
    inputs: Vec<(Value, Feed)>,
    arguments: usize,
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

    /// What `feed` takes of `value`, with the quantisation of `model` or with none.
    fn fed(&mut self, mut value: Value, feed: &Feed, model: &TensorInfo) -> Result<Value> {
        let info = self.steps()?.info(value)?.clone();
        if feed.steps.is_empty() && info.quant() == model.quant() {
            return Ok(value);
        }
        // A run can give an argument twice, and a view of it, at no cost.
        if let Some((_, whole)) = self.inputs.iter().find(|input| input.0 == value) {
            let again = Feed { argument: whole.argument, ..feed.clone() };
            let like = encoded_as(&plain(&feed.view(&info)?)?, model)?;
            value = self.steps()?.input(&like)?;
            self.inputs.push((value, again));
            return Ok(value);
        }
        for step in &feed.steps {
            value = match step {
                &Step::Narrow { axis, start, len } => {
                    let range = AxisRange::new(axis as i32, start as i64, (start + len) as i64);
                    self.steps()?.slice(value, &[range])?
                }
                Step::Reshape(shape) => self.steps()?.reshape(value, shape)?,
            };
        }
        Ok(self.steps()?.relabel(value, model.quant())?)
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
            arguments: 0,
        }
    }

    fn input(&mut self, like: &Bound<PyAny>) -> Result<usize> {
        let value = self.steps()?.input(&TensorInfo::read(like)?)?;
        self.inputs.push((value, Feed::whole(self.arguments)));
        self.arguments += 1;
        Ok(self.number(value))
    }

    fn constant(&mut self, array: &Bound<PyAny>) -> Result<usize> {
        let arrays = [Array::input(array)?];
        let _claim = claim(array.py(), &arrays, &[]);
        let value = self.steps()?.constant_from(arrays[0].view())?;
        Ok(self.number(value))
    }

    fn add(
        &mut self,
        name: &str,
        settings: &Bound<PyTuple>,
        arguments: Vec<usize>,
    ) -> Result<Vec<usize>> {
        let values = arguments.into_iter().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?;
        let steps = self.steps()?;
        let infos = values.iter().map(|&it| plain(steps.info(it)?)).collect::<Result<Vec<_>>>()?;
        let (name, mut call) = make(name, settings, &infos)?;
        if call.feeds.is_empty() {
            call.feeds = (0..values.len()).map(Feed::whole).collect();
        }
        let feeds = call.feeds.iter().zip(call.inputs());
        let inputs = feeds.map(|(feed, model)| self.fed(values[feed.argument], feed, model));
        let (inputs, mut outputs) = (inputs.collect::<Result<Vec<_>>>()?, Vec::new());
        for op in call.ops {
            outputs.extend(self.steps()?.add_any(name, &inputs, |_| Ok(op))?);
        }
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

    fn finish(&mut self, py: Python, outputs: Vec<usize>) -> Result<Plan> {
        let outputs = outputs.into_iter().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?;
        let steps = std::mem::replace(self.steps()?, Pipeline::builder());
        self.steps = None;
        Ok(Plan {
            pipeline: py.detach(|| steps.finish(&outputs))?,
            values: self.values.clone(),
            feeds: self.inputs.iter().map(|input| input.1.clone()).collect(),
            section: None,
        })
    }
}

/// A finished pipeline, which may be a section of an ONNX cut.
#[pyclass(frozen, module = "clops._native")]
pub struct Plan {
    pipeline: Pipeline,
    values: Vec<Value>,
    feeds: Vec<Feed>,
    section: Option<Section>,
}

impl From<Section> for Plan {
    fn from(section: Section) -> Self {
        let pipeline = section.pipeline().clone();
        Self { pipeline, values: Vec::new(), feeds: Vec::new(), section: Some(section) }
    }
}

#[pymethods]
impl Plan {
    fn passes(&self) -> Vec<String> {
        self.pipeline.passes().iter().map(ToString::to_string).collect()
    }

    fn configure(&self, py: Python, device: Option<&Device>, threads: usize) -> Result<Runner> {
        let work = Work::Pipeline(self.pipeline.clone(), self.values.clone());
        Runner::new(py, work, self.feeds.clone(), device, threads)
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
        let _claim = claim(py, &arrays, &[]);
        let views: Vec<_> = arrays.iter().map(Array::view).collect();
        Ok(py.detach(|| wait.resume(&views))?.into())
    }
}
