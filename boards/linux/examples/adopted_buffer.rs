//! An application that has its own OpenCL queue and `cl_mem` lets clops work on them.
#![allow(unsafe_code, reason = "it calls OpenCL itself")]

use anyhow::{Result, ensure};
use clops_core::{DType, Floor, TensorInfo};
use clops_driver::{Device, Survey};
use std::ffi::c_void;
use std::ptr::null_mut;

type Handle = *mut c_void;
type CreateBuffer = unsafe extern "system" fn(Handle, u64, usize, *const f32, *mut i32) -> Handle;
const CL_MEM_COPY_HOST_PTR: u64 = 1 << 5;

fn main() -> Result<()> {
    // These stand in for the application's own set-up.
    let survey = Survey::take();
    let (library, application) = (&survey.best()?.library, survey.best()?.open()?);
    let (context, queue, values) =
        (application.raw_context(), application.raw_queue(), [1.5f32, -0.5, 7.0]);
    // SAFETY: this is clCreateBuffer's signature, and it copies the 12 bytes of `values`.
    let buffer = unsafe {
        let opencl = libloading::Library::new(library.name())?;
        opencl.get::<CreateBuffer>("clCreateBuffer")?(
            context,
            CL_MEM_COPY_HOST_PTR,
            12,
            values.as_ptr(),
            null_mut(),
        )
    };
    ensure!(!buffer.is_null(), "clCreateBuffer failed");

    let points = TensorInfo::new(DType::F32, &[3])?;
    // SAFETY: the queue is live, and from this library.
    let gpu = unsafe { Device::adopt(library, queue) }?;
    // SAFETY: the buffer is live and initialised, and nothing else uses it meanwhile.
    let mut tensor = unsafe { gpu.adopt_buffer(&points, buffer) }?;
    gpu.configure(&Floor::new(&points)?)?.run_in_place(&mut tensor)?;

    assert_eq!(gpu.download::<f32>(&tensor)?, [1.0, -1.0, 7.0]);
    println!("floor ran on the application's buffer, on {}", gpu.info().name);
    Ok(())
}
