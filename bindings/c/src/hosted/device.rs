//! Opening a device, and its bundles.

use super::handle::{self, creating};
use crate::failure::{Failure, Result, clops_status};
use crate::last_error::status;
use crate::raw;
use clops_driver::{Device, DeviceKind, IfMissing, Library, Survey};
use std::ffi::{CString, c_char, c_void};

/// An OpenCL device with one in-order queue. The caller owns the handle, and threads may share it.
///
/// The device closes, and waits for its queue, once its buffers and runners are freed too.
pub struct clops_device {
    pub(super) device: Device,
    name: CString,
}

impl clops_device {
    fn of(device: Device) -> Self {
        Self { name: handle::c_string(&device.info().name), device }
    }
}

pub unsafe fn device_of<'a>(device: *const clops_device) -> Result<&'a Device> {
    Ok(&raw::one("device", device)?.device)
}

/// How many OpenCL devices can be opened. CLOPS_OPENCL_LIBRARY in the environment names another library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_count(count: *mut usize) -> clops_status {
    raw::giving("count", count, || Ok(Survey::take().devices.len()))
}

/// Opens one of them. GPUs come first, so number 0 is the best.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_open(
    number: usize,
    device: *mut *mut clops_device,
) -> clops_status {
    creating("device", device, || {
        let survey = Survey::take();
        survey.best()?;
        let info = handle::nth("device", &survey.devices, number).map_err(|failure| {
            Failure::Worded(clops_status::CLOPS_ERROR_NO_DEVICE, failure.to_string())
        })?;
        Ok(clops_device::of(info.open()?))
    })
}

/// Works on the application's in-order `cl_command_queue`, and retains it. `library` is the name or path of
/// the OpenCL library that made it, such as "libOpenCL.so.1".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_adopt(
    library: *const c_char,
    queue: *mut c_void,
    device: *mut *mut clops_device,
) -> clops_status {
    creating("device", device, || {
        raw::check("queue", queue)?;
        Ok(clops_device::of(Device::adopt(
            &Library::load(handle::path("library", library)?)?,
            queue,
        )?))
    })
}

/// A handle with a queue of its own, which shares this one's buffers and kernels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_new_queue(
    device: *const clops_device,
    other: *mut *mut clops_device,
) -> clops_status {
    creating("other", other, || Ok(clops_device::of(device_of(device)?.new_queue()?)))
}

/// Its name, which lasts as long as the handle, and whether it is a GPU. Either place may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_describe(
    device: *const clops_device,
    name: *mut *const c_char,
    is_gpu: *mut bool,
) -> clops_status {
    status(|| {
        let device = raw::one("device", device)?;
        raw::offer("name", name, device.name.as_ptr())?;
        raw::offer("is_gpu", is_gpu, device.device.info().kind == DeviceKind::Gpu)
    })
}

/// Its `cl_command_queue`, which is not retained for the caller.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_queue(
    device: *const clops_device,
    queue: *mut *mut c_void,
) -> clops_status {
    raw::giving("queue", queue, || Ok(device_of(device)?.raw_queue()))
}

/// Starts the work on the queue, which a Mali holds back until asked. It does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_flush(device: *const clops_device) -> clops_status {
    status(|| Ok(device_of(device)?.flush()?))
}

/// Waits for all work on the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_finish(device: *const clops_device) -> clops_status {
    status(|| Ok(device_of(device)?.finish()?))
}

/// Takes kernels from a bundle, which is copied. Unless `builds_missing`, nothing is compiled from then on.
///
/// A stale or damaged bundle is refused and changes nothing. A bundle is machine code, so trust it as you
/// do your program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_load_bundle(
    device: *const clops_device,
    bytes: *const c_void,
    size: usize,
    builds_missing: bool,
) -> clops_status {
    let if_missing = if builds_missing { IfMissing::Build } else { IfMissing::Fail };
    status(|| {
        Ok(device_of(device)?.load_bundle(raw::many("bytes", bytes.cast(), size)?, if_missing)?)
    })
}

/// Writes a bundle of all kernels that were loaded or built so far, and its `size`. If `bytes` is NULL, it
/// gives just the size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_export_bundle(
    device: *const clops_device,
    bytes: *mut c_void,
    capacity: usize,
    size: *mut usize,
) -> clops_status {
    status(|| handle::hand_over(&device_of(device)?.export_bundle()?, bytes, capacity, size))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_device_free(device: *mut clops_device) -> clops_status {
    handle::free(device)
}
