//! Devices, and tensors on them.

use crate::array::{Array, claim, descr_of, plain};
use crate::errors::Result;
use crate::settings::read;
use crate::source::Argument;
use clops_core::{AxisRange, DType, Reverse, TensorInfo, plan};
use clops_driver::{self as driver, DeviceKind, IfMissing, Survey};
use numpy::{PyArrayDescr, PyUntypedArray};
use pyo3::prelude::*;
use std::sync::Arc;

/// The name of each OpenCL device and whether it is a GPU, and why others were passed over.
#[pyfunction]
pub fn devices(py: Python) -> (Vec<(String, bool)>, Vec<String>) {
    let Survey { devices, passed_over, .. } = py.detach(Survey::take);
    (devices.into_iter().map(|it| (it.name, it.kind == DeviceKind::Gpu)).collect(), passed_over)
}

#[pyclass(frozen, from_py_object, module = "clops._native")]
#[derive(Clone)]
pub struct Device(pub driver::Device);

/// A view of a buffer of bytes.
#[pyclass(frozen, from_py_object, module = "clops._native")]
#[derive(Clone)]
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
    /// Opens one of [`devices`].
    #[new]
    fn open(py: Python, number: usize) -> Result<Self> {
        let Survey { devices, passed_over, .. } = py.detach(Survey::take);
        let found = devices.get(number).ok_or(driver::Error::NoDevice { passed_over })?;
        Ok(Self(py.detach(|| found.open())?))
    }

    fn zeros(&self, py: Python, like: &Bound<PyAny>) -> Result<Tensor> {
        zeros(py, &self.0, &read::<TensorInfo>(like)?)
    }

    /// It keeps the array's layout, and so its gaps.
    fn upload(&self, py: Python, array: &Bound<PyAny>) -> Result<Tensor> {
        let array = Array::input(array)?;
        let _claim = claim(py, std::slice::from_ref(&array), &[]);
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
        let (span, dense) = (plan::span(&tensor.info), plain(&tensor.info)?);
        // A bundle may lack the kernel, and then the gaps come too.
        if span.len() / 16 > dense.buffer_bytes() + (1 << 16)
            && let Ok(copy) = tensor.dense_copy(py, &self.0)
        {
            return self.download(py, &copy);
        }
        let info = plan::tight(&dense, tensor.info.strides())?;
        let is_dense = info == dense;
        let mut array = Array::empty(py, &if is_dense { dense } else { bytes_for(&info)? })?;
        let bytes = array.parts_mut().1;
        py.detach(|| self.0.read_from(&tensor.buffer, span.start, bytes))?;
        Ok(if is_dense { array.object } else { Array { info, ..array }.dense_copy()?.object })
    }

    fn finish(&self, py: Python) -> Result {
        Ok(py.detach(|| self.0.finish())?)
    }

    fn flush(&self, py: Python) -> Result {
        Ok(py.detach(|| self.0.flush())?)
    }

    #[expect(unsafe_code, reason = "a bundle is machine code")]
    fn load_bundle(&self, py: Python, bundle: &[u8], builds_missing: bool) -> Result {
        let if_missing = if builds_missing { IfMissing::Build } else { IfMissing::Fail };
        // SAFETY: the method's help asks for a bundle that is trusted like a module.
        Ok(py.detach(|| unsafe { self.0.load_bundle(bundle, if_missing) })?)
    }

    fn export_bundle(&self, py: Python) -> Result<Vec<u8>> {
        Ok(py.detach(|| self.0.export_bundle())?)
    }
}

impl Tensor {
    fn seen_as(&self, info: TensorInfo) -> Self {
        Self { buffer: self.buffer.clone(), info }
    }

    pub fn dense_copy(&self, py: Python, device: &driver::Device) -> Result<Self> {
        let (op, copy) = (Reverse::new(&self.info, &[])?, zeros(py, device, &self.info)?);
        let (input, output) = (self.buffer.view(&self.info), copy.buffer.view(&copy.info));
        py.detach(|| device.configure(&op)?.run_on(&input, &output))?;
        Ok(copy)
    }
}

impl AsRef<TensorInfo> for Tensor {
    fn as_ref(&self) -> &TensorInfo {
        &self.info
    }
}

impl Argument for Tensor {
    fn info_mut(&mut self) -> &mut TensorInfo {
        &mut self.info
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
        Ok(self.seen_as(self.info.slice(&read::<Vec<AxisRange>>(ranges)?)?))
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
