//! Memory on a device.

use super::device::{clops_device, device_of};
use super::handle::{self, creating};
use crate::failure::{Result, clops_status};
use crate::last_error::status;
use crate::raw;
use crate::tensor::clops_buffer;
use clops_core::{DType, Operand, TensorInfo};
use clops_driver::{Device, Tensor};
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::os::fd::BorrowedFd;
use std::ptr;

unsafe fn buffer_of(
    device: *const clops_device,
    size: usize,
    make: impl FnOnce(&Device, &TensorInfo) -> Result<Tensor, clops_driver::Error>,
) -> Result<clops_buffer> {
    let device = device_of(device)?.clone();
    Ok(clops_buffer { bytes: make(&device, &TensorInfo::new(DType::U8, &[size])?)?, device })
}

/// `size` bytes of zeros. If `is_host_visible`, an SoC maps them without copying. This waits for the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_buffer_new(
    device: *const clops_device,
    size: usize,
    is_host_visible: bool,
    buffer: *mut *mut clops_buffer,
) -> clops_status {
    let make = if is_host_visible { Device::host_visible_tensor } else { Device::tensor };
    creating("buffer", buffer, || buffer_of(device, size, make))
}

/// Works on the application's `cl_mem`, from the device's context, and retains it.
///
/// While a run or a mapping uses it, nothing else may write it; nor read it, if they write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_buffer_adopt(
    device: *const clops_device,
    memory: *mut c_void,
    buffer: *mut *mut clops_buffer,
) -> clops_status {
    creating("buffer", buffer, || {
        raw::check("memory", memory)?;
        buffer_of(device, 0, |device, info| device.adopt_buffer(info, memory))
    })
}

/// Works on the first `size` bytes of a dma-buf, on the same terms. The descriptor stays the caller's.
///
/// A run looks at no fence: wait for the producer before it, and for the device before handing the buffer on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_buffer_import_dma_buf(
    device: *const clops_device,
    descriptor: c_int,
    size: usize,
    buffer: *mut *mut clops_buffer,
) -> clops_status {
    creating("buffer", buffer, || {
        raw::number::<u32>("descriptor", descriptor.into())?;
        buffer_of(device, size, |device, info| {
            device.import_dma_buf(info, BorrowedFd::borrow_raw(descriptor), size)
        })
    })
}

/// Its `cl_mem`, which is not retained for the caller.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_buffer_memory(
    buffer: *const clops_buffer,
    memory: *mut *mut c_void,
) -> clops_status {
    raw::giving("memory", memory, || Ok(raw::one("buffer", buffer)?.bytes.raw_buffer()))
}

/// Replaces its first `size` bytes, after earlier work on its device's queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_buffer_write(
    buffer: *mut clops_buffer,
    data: *const c_void,
    size: usize,
) -> clops_status {
    status(|| {
        let clops_buffer { bytes, device } = raw::one_mut("buffer", buffer)?;
        Ok(device.write::<u8>(bytes, raw::many("data", data.cast(), size)?)?)
    })
}

/// Waits for its device's queue, and reads its first `size` bytes. A dma-buf is mapped instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_buffer_read(
    buffer: *const clops_buffer,
    data: *mut c_void,
    size: usize,
) -> clops_status {
    status(|| {
        let clops_buffer { bytes, device } = raw::one("buffer", buffer)?;
        Ok(device.read::<u8>(bytes, raw::many_mut("data", data.cast(), size)?)?)
    })
}

/// Waits for all work on the device, and lends its bytes to the host. `size` may be NULL.
///
/// The mapping ends at `clops_buffer_unmap`, or at any other use of the buffer. That of a read-only buffer
/// must not be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_buffer_map(
    buffer: *mut clops_buffer,
    data: *mut *mut c_void,
    size: *mut usize,
) -> clops_status {
    raw::giving("data", data, || {
        let clops_buffer { bytes, device } = raw::one_mut("buffer", buffer)?;
        let mapped = match bytes.is_writable() {
            true => ptr::from_mut(&mut **ManuallyDrop::new(device.map::<u8>(bytes)?)),
            false => {
                ptr::from_ref(&**ManuallyDrop::new(device.map_to_read::<u8>(bytes)?)).cast_mut()
            }
        };
        raw::offer("size", size, mapped.len()).map(|()| mapped.cast())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_buffer_unmap(buffer: *mut clops_buffer) -> clops_status {
    status(|| {
        let clops_buffer { bytes, device } = raw::one("buffer", buffer)?;
        // The check that precedes every use closes a mapping.
        Ok(bytes.as_view().check(device, Operand::Data)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_buffer_free(buffer: *mut clops_buffer) -> clops_status {
    handle::free(buffer)
}
