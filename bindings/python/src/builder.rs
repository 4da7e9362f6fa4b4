//! Builds pipelines.

use crate::array::{Array, claim, descr_of, encoded_as, plain};
use crate::call::Call;
use crate::device::Device;
use crate::errors::{Result, value_error};
use crate::runner::Runner;
use crate::settings::read;
use crate::source::{Source, Viewing};
use clops_core::{AxisRange, TensorInfo, plan};
use clops_pipeline::{Pipeline, Value};
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

const FINISHED: &str = "the value's pipeline is already built";

/// A value of a builder, as Python holds it.
#[pyclass(frozen, eq, from_py_object, module = "clops._native")]
#[derive(Clone, Copy, PartialEq)]
pub struct Node(Value);

#[pyclass(module = "clops._native")]
pub struct Builder {
    /// Nothing once it is finished.
    steps: Option<clops_pipeline::Builder>,
    /// Each input of the pipeline, and where a run takes it from.
    inputs: Vec<(Value, Source)>,
    arguments: usize,
}

impl Builder {
    fn steps(&mut self) -> Result<&mut clops_pipeline::Builder> {
        self.steps.as_mut().map_or_else(|| value_error(FINISHED), Ok)
    }

    /// The inputs that `sources` take from `values`, or those themselves if there are none.
    fn inputs_from(
        &mut self,
        values: &[Node],
        sources: &[Source],
        models: &[TensorInfo],
    ) -> Result<Vec<Value>> {
        let whole: Vec<_> = (0..values.len()).map(Source::whole).collect();
        let sources = if sources.is_empty() { &whole } else { sources };
        let all =
            sources.iter().zip(models).map(|(source, model)| match values.get(source.argument) {
                Some(&Node(value)) => self.taken(value, source, model),
                None => value_error(format!("argument {} is missing", source.argument)),
            });
        all.collect()
    }

    /// What `source` takes of `value`, with the quantisation of `model` or with none.
    fn taken(&mut self, mut value: Value, source: &Source, model: &TensorInfo) -> Result<Value> {
        let info = self.steps()?.info(value)?.clone();
        source.check(info.shape())?;
        if source.steps.is_empty() && info.quant() == model.quant() {
            return Ok(value);
        }
        // A run can give an argument twice, and a view of it, at no cost.
        if let Some((_, whole)) = self.inputs.iter().find(|input| input.0 == value) {
            let again = Source { argument: whole.argument, ..source.clone() };
            let like = encoded_as(&plain(&source.view(&info)?)?, model)?;
            value = self.steps()?.input(&like)?;
            self.inputs.push((value, again));
            return Ok(value);
        }
        for step in &source.steps {
            value = match step {
                &Viewing::Narrow { axis, start, len } => {
                    let range = AxisRange::new(axis as i32, start as i64, (start + len) as i64);
                    self.steps()?.slice(value, &[range])?
                }
                Viewing::Reshape(shape) => self.steps()?.reshape(value, shape)?,
            };
        }
        Ok(self.steps()?.relabel(value, model.quant())?)
    }
}

#[pymethods]
impl Builder {
    #[new]
    fn new() -> Self {
        Self { steps: Some(Pipeline::builder()), inputs: Vec::new(), arguments: 0 }
    }

    fn input(&mut self, like: &Bound<PyAny>) -> Result<Node> {
        let value = self.steps()?.input(&read::<TensorInfo>(like)?)?;
        self.inputs.push((value, Source::whole(self.arguments)));
        self.arguments += 1;
        Ok(Node(value))
    }

    fn constant(&mut self, array: &Bound<PyAny>) -> Result<Node> {
        let arrays = [Array::input(array)?];
        let _claim = claim(array.py(), &arrays, &[]);
        Ok(Node(self.steps()?.constant_from(arrays[0].view())?))
    }

    fn add(
        &mut self,
        name: &str,
        settings: &Bound<PyTuple>,
        values: Vec<Node>,
    ) -> Result<Vec<Node>> {
        let (steps, mut outputs) = (self.steps()?, Vec::new());
        let infos = values.iter().map(|it| plain(steps.info(it.0)?)).collect::<Result<Vec<_>>>()?;
        let call = Call::new(name, settings, &infos)?;
        let inputs = self.inputs_from(&values, &call.sources, call.inputs())?;
        for op in call.ops {
            outputs.extend(self.steps()?.add_any(call.name, &inputs, |_| Ok(op))?);
        }
        Ok(outputs.into_iter().map(Node).collect())
    }

    fn add_pipeline(&mut self, other: &Runner, values: Vec<Node>) -> Result<Vec<Node>> {
        let expected = other.pipeline.inputs();
        if other.sources.is_empty() {
            plan::input_count(values.len(), expected.len())?;
        }
        let inputs = self.inputs_from(&values, &other.sources, expected)?;
        Ok(self.steps()?.pipeline(&other.pipeline, &inputs)?.into_iter().map(Node).collect())
    }

    #[pyo3(name = "to_frame")]
    fn add_to_frame(&mut self, points: Node, prepared: Node, clips: bool) -> Result<Node> {
        Ok(Node(self.steps()?.to_frame(points.0, prepared.0, clips)?))
    }

    /// Takes back an argument that no step reads, and says whether it did. Later ones move up.
    fn withdraw(&mut self, node: Node) -> Result<bool> {
        let Node(value) = node;
        let argument =
            self.inputs.iter().find(|input| input.0 == value).map(|input| input.1.argument);
        let is_viewed =
            self.inputs.iter().filter(|input| Some(input.1.argument) == argument).count() > 1;
        if is_viewed || !self.steps()?.withdraw(value)? {
            return Ok(false);
        }
        self.inputs.retain(|input| input.0 != value);
        self.inputs
            .iter_mut()
            .for_each(|(_, it)| it.argument -= usize::from(Some(it.argument) > argument));
        Ok(true)
    }

    fn reshape(&mut self, node: Node, shape: Vec<usize>) -> Result<Node> {
        Ok(Node(self.steps()?.reshape(node.0, &shape)?))
    }

    fn describe<'py>(
        &mut self,
        py: Python<'py>,
        node: Node,
    ) -> Result<(Vec<usize>, Bound<'py, PyArrayDescr>)> {
        let info = self.steps()?.info(node.0)?;
        Ok((info.shape().to_vec(), descr_of(py, info.dtype())?))
    }

    fn finish(
        &mut self,
        py: Python,
        outputs: Vec<Node>,
        device: Option<Device>,
        threads: usize,
    ) -> Result<Runner> {
        let outputs: Vec<_> = outputs.iter().map(|it| it.0).collect();
        let steps = self.steps.take().map_or_else(|| value_error(FINISHED), Ok)?;
        let sources = self.inputs.iter().map(|input| input.1.clone()).collect();
        Runner::new(py, py.detach(|| steps.finish(&outputs))?, sources, device, threads)
    }
}
