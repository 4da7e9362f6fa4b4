//! Opens DLPack's capsules where NumPy cannot: it has no bf16, and before version 2.2 it only reads.
#![allow(unsafe_code, reason = "a capsule holds a raw address")]

use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const CPU: i32 = 1;
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

/// What a `DLManagedTensor` starts with.
#[repr(C)]
struct DLTensor {
    data: *const u8,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct DLManagedTensorVersioned {
    version: [u32; 2],
    manager: [usize; 2],
    flags: u64,
    tensor: DLTensor,
}

/// An address, whether writing there is barred or in vain, the type's code and bytes, a shape, and strides in bytes
/// unless it is dense.
type Layout = (usize, bool, (u8, u8), Vec<i64>, Option<Vec<i64>>);

/// Where the elements lie for as long as the capsule lives.
#[pyfunction]
pub fn dlpack_layout(capsule: &Bound<PyCapsule>) -> PyResult<Layout> {
    // SAFETY: DLPack's protocol says what a capsule of either name holds.
    let (tensor, flags) = unsafe {
        match capsule.pointer_checked(Some(c"dltensor_versioned")) {
            Ok(pointer) if pointer.cast::<u32>().read() != 1 => {
                return Err(PyBufferError::new_err("clops reads version 1 of DLPack"));
            }
            Ok(pointer) => {
                let managed = pointer.cast::<DLManagedTensorVersioned>().as_ref();
                (&managed.tensor, managed.flags)
            }
            Err(_) => (capsule.pointer_checked(Some(c"dltensor"))?.cast::<DLTensor>().as_ref(), 0),
        }
    };
    if tensor.device_type != CPU || tensor.lanes != 1 || tensor.bits % 8 != 0 {
        return Err(PyBufferError::new_err("clops takes plain numbers in the CPU's memory"));
    }
    let per_axis = |numbers: *const i64, unit: i64| {
        // SAFETY: the shape, and any strides, have a number for each axis.
        (0..tensor.ndim).map(|axis| unsafe { *numbers.add(axis as usize) } * unit).collect()
    };
    let (first, size) =
        (tensor.data.expose_provenance() + tensor.byte_offset as usize, tensor.bits / 8);
    let strides = (!tensor.strides.is_null()).then(|| per_axis(tensor.strides, size.into()));
    let is_read_only = flags & (READ_ONLY | IS_COPIED) != 0;
    Ok((first, is_read_only, (tensor.code, size), per_axis(tensor.shape, 1), strides))
}
