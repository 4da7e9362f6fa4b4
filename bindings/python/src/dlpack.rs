//! Reads bf16 from DLPack, which NumPy cannot.
#![allow(unsafe_code, reason = "a capsule holds a raw address")]

use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const CPU: i32 = 1;
/// The code, the bits and the lanes.
const BF16: DLDataType = DLDataType(4, 16, 1);

#[repr(C)]
#[derive(PartialEq)]
struct DLDataType(u8, u8, u16);

/// What a `DLManagedTensor` starts with.
#[repr(C)]
struct DLTensor {
    data: *const u8,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    dtype: DLDataType,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// An address, a shape, and strides in bytes unless it is dense.
type Layout = (usize, Vec<i64>, Option<Vec<i64>>);

/// Where the elements lie for as long as the capsule lives, if they are bf16 on the CPU.
#[pyfunction]
pub fn bf16_layout(capsule: &Bound<PyCapsule>) -> PyResult<Option<Layout>> {
    // SAFETY: DLPack's protocol says what a capsule of this name holds.
    let tensor = unsafe { capsule.pointer_checked(Some(c"dltensor"))?.cast::<DLTensor>().as_ref() };
    let per_axis = |numbers: *const i64, unit: i64| {
        // SAFETY: the shape, and any strides, have a number for each axis.
        (0..tensor.ndim).map(|axis| unsafe { *numbers.add(axis as usize) } * unit).collect()
    };
    Ok((tensor.device_type == CPU && tensor.dtype == BF16).then(|| {
        let first = tensor.data.expose_provenance() + tensor.byte_offset as usize;
        let strides = (!tensor.strides.is_null()).then(|| per_axis(tensor.strides, 2));
        (first, per_axis(tensor.shape, 1), strides)
    }))
}
