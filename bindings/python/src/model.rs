//! Cuts of ONNX models.

use crate::array::{Array, claim};
use crate::decoder::{self, Made};
use crate::device::Device;
use crate::errors::{Result, value_error};
use crate::runner::Runner;
use crate::settings::{read, with_quant};
use clops_core::View;
use clops_pipeline::onnx::{self, Input};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::path::PathBuf;

#[pyclass(frozen, module = "clops._native")]
pub struct Model(onnx::Model);

#[pyclass(frozen, module = "clops._native")]
pub struct Cut(onnx::Cut);

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| onnx::Model::open(path))?))
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> Result<Self> {
        Ok(Self(py.detach(|| onnx::Model::from_slice(bytes))?))
    }

    /// The names of its inputs, and of its outputs.
    fn names(&self) -> (Vec<String>, Vec<String>) {
        (self.0.inputs(), self.0.outputs())
    }

    fn tail(&self) -> Result<Cut> {
        Ok(Cut(self.0.tail()?))
    }

    fn cut(&self, start: Vec<String>, until: Vec<String>) -> Result<Cut> {
        let [start, until] =
            [&start, &until].map(|names| names.iter().map(String::as_str).collect::<Vec<_>>());
        Ok(Cut(self.0.cut(&start, &until)?))
    }
}

/// An input's shape and type, its quantisation, its channels if it is in blocks, and its elements if it is constant.
type Given<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, Option<usize>, Option<Bound<'py, PyAny>>);

#[pymethods]
impl Cut {
    fn names(&self) -> (Vec<String>, Vec<String>) {
        (self.0.inputs().to_vec(), self.0.outputs().to_vec())
    }

    fn build(
        &self,
        py: Python,
        given: Vec<Given>,
        device: Option<Device>,
        threads: usize,
    ) -> Result<Runner> {
        let section = with_inputs(py, &given, |inputs| self.0.build(inputs))?;
        Runner::of_section(py, section, device, threads)
    }

    fn decoder(
        &self,
        given: Vec<Given>,
        settings: &Bound<PyTuple>,
        device: Option<Device>,
        threads: usize,
    ) -> Result<Made> {
        let (py, options) = (settings.py(), decoder::options(settings)?);
        let made = with_inputs(py, &given, |inputs| self.0.decoder(inputs, &options))?;
        decoder::ready(py, &made, device, threads)
    }
}

/// Calls `build` with the GIL released.
fn with_inputs<T: Send>(
    py: Python,
    given: &[Given],
    build: impl FnOnce(&[Input]) -> Result<T, onnx::Error> + Send,
) -> Result<T> {
    let constants = given.iter().flat_map(|it| &it.3).map(Array::input);
    let constants = constants.collect::<Result<Vec<_>>>()?;
    let (mut arrays, mut forms) = (constants.iter(), Vec::new());
    for (like, quant, channels, constant) in given {
        let array = constant.as_ref().and_then(|_| arrays.next());
        let info = array.map_or_else(|| read(like), |it| Ok(it.info.clone()))?;
        forms.push((with_quant(info, quant)?, channels, array));
    }
    let _claim = claim(py, &constants, &[]);
    let inputs = forms.iter().map(|form| match form {
        (_, Some(_), Some(_)) => value_error("a constant cannot be in blocks"),
        (info, _, Some(array)) => Ok(Input::constant(View::from_bytes(info, array.bytes()))),
        (info, Some(channels), _) => Ok(Input::blocked(info, *channels)),
        (info, ..) => Ok(Input::tensor(info)),
    });
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    Ok(py.detach(|| build(&inputs))?)
}
