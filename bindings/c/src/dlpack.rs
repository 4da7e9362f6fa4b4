//! Converts from and to DLPack. Its header gives `DLTensor` no tag to declare it by, hence the void pointers.

use crate::failure::{Failure, Result, clops_status};
use crate::raw;
use crate::tensor::{self, clops_tensor};
use clops_core::{DType, TensorInfo, plan};
use core::ffi::c_void;

const CPU: i32 = 1;

/// cbindgen:ignore
#[repr(C)]
struct DLTensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    /// The code, the bits and the lanes.
    dtype: DLDataType,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// cbindgen:ignore
#[repr(C)]
#[derive(PartialEq)]
struct DLDataType(u8, u8, u16);

fn data_type(dtype: DType) -> DLDataType {
    let code = match dtype {
        DType::Bool => 6,
        DType::BF16 => 4,
        _ if dtype.is_float() => 2,
        _ => u8::from(!dtype.is_signed()),
    };
    DLDataType(code, 8 * dtype.size() as u8, 1)
}

unsafe fn imported(from: &DLTensor) -> Result<clops_tensor> {
    if from.device_type != CPU {
        return Err(Failure::Choice {
            name: "DLDeviceType that clops reads",
            found: from.device_type.into(),
        });
    }
    let DLDataType(code, bits, lanes) = from.dtype;
    let dtype = DType::ALL.iter().find(|&&dtype| data_type(dtype) == from.dtype);
    let (&dtype, rank) = (
        dtype.ok_or(Failure::DataType { code, bits, lanes })?,
        raw::number("ndim", from.ndim.into())?,
    );
    let mut info = TensorInfo::new(dtype, &raw::shape(from.shape, rank)?)?;
    if !from.strides.is_null() {
        info = plan::tight(&info, &tensor::strides(from.strides, rank)?)?;
    }
    if from.data.is_null() {
        return clops_tensor::of(&info);
    }
    let first = from.data.wrapping_byte_add(raw::number("byte_offset", from.byte_offset as i64)?);
    Ok(clops_tensor {
        data: first.wrapping_byte_sub(info.offset() * dtype.size()),
        ..clops_tensor::of(&info)?
    })
}

/// Describes the memory of a `DLTensor` on the CPU, which stays its owner's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_tensor_from_dlpack(
    tensor: *mut clops_tensor,
    dl_tensor: *const c_void,
) -> clops_status {
    raw::giving("tensor", tensor, || imported(raw::one("dl_tensor", dl_tensor.cast())?))
}

/// Fills a `DLTensor` for a tensor on the host. Its shape and strides point into `tensor`, which must
/// outlive it. DLPack has no quantisation, so QU8 and QI8 become plain bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_tensor_to_dlpack(
    tensor: *const clops_tensor,
    dl_tensor: *mut c_void,
) -> clops_status {
    raw::giving("dl_tensor", dl_tensor.cast(), || {
        let tensor = raw::one("tensor", tensor)?;
        let info = tensor.info()?;
        tensor.check_host_memory(clops_core::Operand::Data, &info)?;
        Ok(DLTensor {
            data: tensor.data,
            device_type: CPU,
            device_id: 0,
            ndim: info.rank() as i32,
            dtype: data_type(info.dtype()),
            shape: tensor.shape.as_ptr(),
            strides: tensor.strides.as_ptr(),
            byte_offset: if info.is_empty() {
                0
            } else {
                (info.offset() * info.dtype().size()) as u64
            },
        })
    })
}
