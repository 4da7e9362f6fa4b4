//! NumPy's arrays and types, as clops sees them.
//!
//! Python has no quantised types. Codes are plain bytes, and take their quantisation from what reads them.
#![allow(unsafe_code, reason = "NumPy's memory is a raw address")]

use crate::claims::{Claim, overlap};
use crate::errors::{Raised, Result, value_error};
use clops_core::{DType, Operator, Reverse, TensorInfo, View, ViewMut, f16, plan, with_element};
use numpy::npyffi::{NPY_ARRAY_WRITEABLE, PY_ARRAY_API};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::ops::Range;

pub fn dtype_of(descr: &Bound<PyArrayDescr>) -> Result<DType> {
    use DType::*;
    let by_size = |types: &[DType]| types.iter().copied().find(|it| it.size() == descr.itemsize());
    let dtype = match descr.kind() {
        b'b' => Some(Bool),
        b'u' => by_size(&[U8, U16, U32, U64]),
        b'i' => by_size(&[I8, I16, I32, I64]),
        _ if descr.itemsize() == 2 && descr.char() != b'e' => {
            (descr.to_string() == "bfloat16").then_some(BF16)
        }
        b'f' => by_size(&[F16, F32, F64]),
        _ => None,
    };
    let advice = if b"OSU".contains(&descr.kind()) { "; it takes arrays of numbers" } else { "" };
    Ok(dtype.ok_or_else(|| PyTypeError::new_err(format!("clops has no type {descr}{advice}")))?)
}

pub fn descr_of(py: Python, dtype: DType) -> PyResult<Bound<PyArrayDescr>> {
    match dtype {
        DType::Bool => Ok(numpy::dtype::<bool>(py)),
        DType::BF16 => PyArrayDescr::new(py, py.import("ml_dtypes")?.getattr("bfloat16")?),
        _ => Ok(
            with_element!(dtype, T => numpy::dtype::<T>(py); I8 | QI8 => i8, U16 => u16, I16 => i16, U32 => u32,
            I32 => i32, U64 => u64, I64 => i64, F16 => f16, F32 => f32, F64 => f64),
        ),
    }
}

/// A dense tensor of its shape, with no quantisation.
pub fn plain(info: &TensorInfo) -> Result<TensorInfo> {
    let dtype = if info.quant().is_some() { info.dtype().stored_as() } else { info.dtype() };
    Ok(TensorInfo::new(dtype, info.shape())?)
}

/// `info` with the quantisation of `model`, if it has that one's codes. A run refuses any other.
pub fn encoded_as(info: &TensorInfo, model: &TensorInfo) -> Result<TensorInfo> {
    match model.quant().filter(|_| model.dtype().stored_as() == info.dtype()) {
        Some(quant) => Ok(info.with_quant(quant)?),
        None => Ok(info.clone()),
    }
}

/// An array, which is kept alive, and where its elements lie.
///
/// As with NumPy's own functions, other threads must leave those elements alone during a run.
#[derive(Clone)]
pub struct Array<'py> {
    pub object: Bound<'py, PyUntypedArray>,
    pub info: TensorInfo,
    /// From its lowest element to the end of its highest.
    pub addresses: Range<usize>,
}

impl<'py> Array<'py> {
    /// Nothing if its bytes are swapped, or its strides are not whole elements.
    fn in_place(object: Bound<'py, PyUntypedArray>) -> Result<Option<Self>> {
        let descr = object.dtype();
        let dense = TensorInfo::new(dtype_of(&descr)?, object.shape())?;
        let (size, mut strides) = (dense.dtype().size() as isize, [0; 8]);
        let mut is_regular = descr.is_native_byteorder() != Some(false);
        for ((stride, &bytes), &extent) in
            strides.iter_mut().zip(object.strides()).zip(object.shape())
        {
            *stride = bytes / size;
            is_regular &= bytes % size == 0 || extent <= 1;
        }
        let info = plan::tight(&dense, &strides[..dense.rank()])?;
        // SAFETY: the object is an array.
        let first = unsafe { (*object.as_array_ptr()).data }.expose_provenance();
        let start = first.wrapping_sub(info.offset() * size as usize);
        Ok(is_regular.then(|| Self { object, addresses: start..start + info.buffer_bytes(), info }))
    }

    pub fn input(object: &Bound<'py, PyAny>) -> Result<Self> {
        let array = object.cast::<PyUntypedArray>().map_err(PyErr::from)?;
        let native = || descr_of(array.py(), dtype_of(&array.dtype())?).map_err(Raised);
        Self::in_place(array.clone())?
            .map_or_else(|| Self::input(&array.call_method1("astype", (native()?,))?), Ok)
    }

    pub fn dense_copy(&self) -> Result<Self> {
        let py = self.object.py();
        let (mut copy, _claim) =
            (Self::empty(py, &self.info)?, claim(py, std::slice::from_ref(self), &[]));
        let (input, output) = (self.view(), copy.view_mut());
        py.detach(|| Reverse::new(input.info(), &[])?.run_views(&[input], output))?;
        Ok(copy)
    }

    pub fn output(object: &Bound<'py, PyAny>) -> Result<Self> {
        let array = object.cast::<PyUntypedArray>().map_err(PyErr::from)?;
        // SAFETY: the object is an array.
        if unsafe { (*array.as_array_ptr()).flags } & NPY_ARRAY_WRITEABLE == 0 {
            return value_error("the array to write into is read-only");
        }
        Self::in_place(array.clone())?.map_or_else(
            || value_error("out must have the native byte order, and strides of whole elements"),
            Ok,
        )
    }

    /// A new array of the type, quantisation and shape of `like`, for a run to fill.
    pub fn empty(py: Python<'py>, like: &TensorInfo) -> Result<Self> {
        let (descr, shape) = (descr_of(py, like.dtype())?, like.shape());
        // SAFETY: extents fit an `isize`, NumPy only reads them, and it takes over the type's reference.
        let object = unsafe {
            let extents = shape.as_ptr().cast_mut().cast();
            Bound::from_owned_ptr_or_err(
                py,
                PY_ARRAY_API.PyArray_Empty(
                    py,
                    shape.len() as _,
                    extents,
                    descr.into_dtype_ptr(),
                    0,
                ),
            )
        };
        let mut array = Self::output(&object?)?;
        if let Some(quant) = like.quant() {
            array.info = array.info.with_quant(quant)?;
        }
        Ok(array)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        overlap(&self.addresses, &other.addresses)
    }

    /// It is [claimed](claim) while this is in use.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: NumPy's strides stay inside the memory that the array keeps alive.
        unsafe { &*self.memory() }
    }

    pub fn view(&self) -> View<'_> {
        View::from_bytes(&self.info, self.bytes())
    }

    /// It is from `empty`, or from `output` and claimed, and overlaps no array whose view is in use.
    pub fn parts_mut(&mut self) -> (&TensorInfo, &mut [u8]) {
        // SAFETY: as above.
        (&self.info, unsafe { &mut *self.memory() })
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let (info, bytes) = self.parts_mut();
        ViewMut::from_bytes(info, bytes)
    }

    fn memory(&self) -> *mut [u8] {
        let start = std::ptr::with_exposed_provenance_mut(self.addresses.start.max(1));
        std::ptr::slice_from_raw_parts_mut(start, self.addresses.len())
    }
}

pub fn claim<'py>(py: Python<'py>, read: &[Array], written: &[Array]) -> Claim<'py> {
    let addresses = |it: &Array| it.addresses.clone();
    Claim::new(py, read.iter().map(addresses), written.iter().map(addresses))
}
