//! Devices, and tensors on them.

use crate::array::{Array, descr_of, encoded_as, plain};
use crate::errors::{Result, value_error};
use crate::settings::Setting;
use clops_core::{AxisRange, DType, Operator, Reverse, TensorInfo, View, plan};
use clops_driver::{self as driver, DeviceKind, IfMissing, Survey};
use numpy::{PyArrayDescr, PyUntypedArray};
use pyo3::prelude::*;
use std::sync::Arc;

/// The name of each OpenCL device, and whether it is a GPU. Then why others were passed over.
#[pyfunction]
pub fn devices(py: Python) -> (Vec<(String, bool)>, Vec<String>) {
    let Survey { devices, passed_over, .. } = py.detach(Survey::take);
    (devices.into_iter().map(|it| (it.name, it.kind == DeviceKind::Gpu)).collect(), passed_over)
}

#[pyclass(frozen, module = "clops._native")]
pub struct Device(pub driver::Device);

/// A view of a buffer of bytes.
#[pyclass(frozen, module = "clops._native")]
pub struct Tensor {
    pub buffer: Arc<driver::Tensor>,
    pub info: TensorInfo,
}

fn bytes_for(info: &TensorInfo) -> Result<TensorInfo> {
    Ok(TensorInfo::new(DType::U8, &[info.buffer_bytes()])?)
}

pub fn zeros(py: Python, device: &driver::Device, like: &TensorInfo) -> Result<Tensor> {
    let info = plain(like)?;
    let bytes = bytes_for(&info)?;
    Ok(Tensor { buffer: Arc::new(py.detach(|| device.tensor(&bytes))?), info })
}

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, number: usize) -> Result<Self> {
        py.detach(|| match Survey::take().devices.get(number) {
            Some(info) => Ok(Self(info.open()?)),
            None => value_error(format!("there is no device {number}")),
        })
    }

    fn zeros(&self, py: Python, like: &Bound<PyAny>) -> Result<Tensor> {
        zeros(py, &self.0, &TensorInfo::read(like)?)
    }

    /// It keeps the array's layout, and so its gaps.
    fn upload(&self, py: Python, array: &Bound<PyAny>) -> Result<Tensor> {
        let array = Array::input(array)?;
        let (info, bytes) = (bytes_for(&array.info)?, array.bytes());
        Ok(Tensor {
            buffer: Arc::new(py.detach(|| self.0.upload(&info, bytes))?),
            info: array.info,
        })
    }

    fn download<'py>(
        &self,
        py: Python<'py>,
        tensor: &Tensor,
    ) -> Result<Bound<'py, PyUntypedArray>> {
        let mut array = Array::empty(py, &tensor.info)?;
        if tensor.info == array.info {
            let bytes = array.parts_mut().1;
            py.detach(|| self.0.read(&tensor.buffer, bytes))?;
        } else {
            let (mut bytes, output) = (vec![0; tensor.info.buffer_bytes()], array.view_mut());
            py.detach(|| -> Result<_> {
                self.0.read(&tensor.buffer, &mut bytes)?;
                Ok(Reverse::new(&tensor.info, &[])?
                    .run_views(&[View::from_bytes(&tensor.info, &bytes)], output)?)
            })?;
        }
        Ok(array.object)
    }

    fn finish(&self, py: Python) -> Result {
        Ok(py.detach(|| self.0.finish())?)
    }

    fn flush(&self, py: Python) -> Result {
        Ok(py.detach(|| self.0.flush())?)
    }

    fn load_bundle(&self, py: Python, bundle: &[u8], builds_missing: bool) -> Result {
        let if_missing = if builds_missing { IfMissing::Build } else { IfMissing::Fail };
        Ok(py.detach(|| self.0.load_bundle(bundle, if_missing))?)
    }

    fn export_bundle(&self, py: Python) -> Result<Vec<u8>> {
        Ok(py.detach(|| self.0.export_bundle())?)
    }
}

impl Tensor {
    fn seen_as(&self, info: TensorInfo) -> Self {
        Self { buffer: self.buffer.clone(), info }
    }

    pub fn encoded_as(&self, model: Option<&TensorInfo>) -> Result<Self> {
        Ok(self.seen_as(encoded_as(&self.info, model)?))
    }
}

#[pymethods]
impl Tensor {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyTuple>> {
        pyo3::types::PyTuple::new(py, self.info.shape())
    }

    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDescr>> {
        descr_of(py, self.info.dtype())
    }

    fn slice(&self, ranges: &Bound<PyAny>) -> Result<Self> {
        Ok(self.seen_as(self.info.slice(&Vec::<AxisRange>::read(ranges)?)?))
    }

    fn transpose(&self, axes: Vec<i32>) -> Result<Self> {
        Ok(self.seen_as(self.info.permute(&axes)?))
    }

    /// Nothing if no view has that shape.
    fn reshape(&self, shape: Vec<usize>) -> Result<Option<Self>> {
        match self.info.reshape(&shape) {
            Err(clops_core::Error::NotContiguous { .. }) => Ok(None),
            info => Ok(Some(self.seen_as(info?))),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer) && !plan::are_disjoint(&self.info, &other.info)
    }
}
