//! Python's objects as the catalogue's settings.

use crate::array::dtype_of;
use crate::errors::{Raised, Result};
use clops_core::{DType, Quant, TensorInfo};
use clops_pipeline::catalogue::{Given, Literal, Setting};
use numpy::PyArrayDescr;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyTuple};
use std::fmt;

pub struct Object<'py>(pub Bound<'py, PyAny>);

pub fn read<T: Setting>(object: &Bound<PyAny>) -> Result<T> {
    T::read(&Object(object.clone()))
}

/// The descriptor of a model's output. An NPU's runtime reports a scale even where it gives floats, which are real already.
pub fn with_quant(info: TensorInfo, quant: &Bound<PyAny>) -> Result<TensorInfo> {
    let quant = read::<Option<Quant>>(quant)?.filter(|_| !info.dtype().is_float());
    Ok(quant.map_or(Ok(info.clone()), |quant| info.with_quant(quant))?)
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

impl Given for Object<'_> {
    type Error = Raised;

    fn invalid(message: String) -> Raised {
        Raised(PyValueError::new_err(message))
    }

    fn overflow(message: String) -> Raised {
        Raised(PyOverflowError::new_err(message))
    }

    fn is_nothing(&self) -> bool {
        self.0.is_none()
    }

    fn is_one_number(&self) -> bool {
        self.0.is_instance_of::<PyInt>()
            || self.0.is_instance_of::<PyFloat>()
            || self.0.len().is_err()
    }

    fn position<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> Option<usize> {
        let text = self.0.str().and_then(|text| text.encode_utf8()).ok()?;
        names.position(|name| name.as_bytes() == text.as_bytes())
    }

    fn flag(&self) -> Result<bool> {
        Ok(self.0.is_truthy()?)
    }

    fn integer(&self) -> Result<i64> {
        Ok(self.0.extract()?)
    }

    fn real(&self) -> Result<f32> {
        Ok(self.0.extract()?)
    }

    fn dtype(&self) -> Result<DType> {
        dtype_of(&PyArrayDescr::new(self.0.py(), &self.0)?)
    }

    fn literal(&self) -> Result<Literal> {
        Ok(Literal::Bytes(self.0.extract::<&[u8]>().map_err(PyErr::from)?.into()))
    }

    /// Those of any iterable. A tuple's are read without Python's help.
    fn items(&self) -> Result<impl ExactSizeIterator<Item = Self>> {
        let tuple = match self.0.cast::<PyTuple>() {
            Ok(tuple) => tuple.clone(),
            _ if self.0.try_iter().is_err() => {
                let message = format!("expected several values, such as (640, 480), found {self}");
                return Err(Raised(PyTypeError::new_err(message)));
            }
            _ => self
                .0
                .py()
                .get_type::<PyTuple>()
                .call1((&self.0,))?
                .cast_into()
                .map_err(PyErr::from)?,
        };
        Ok(tuple.into_iter().map(Self))
    }
}
