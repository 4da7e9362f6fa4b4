//! Sharing OpenCL objects with the application's own OpenCL code.
#![allow(unsafe_code, reason = "raw handles come with no guarantees")]

use crate::context::Context;
use crate::error::{Error, Result};
use crate::origin::Origin;
use crate::{Device, DeviceInfo, Event, Library, Tensor, ffi};
use cl_sys::*;
use clops_core::TensorInfo;

impl Device {
    /// Works on the application's in-order `cl_command_queue`, with its context and device.
    ///
    /// The queue and the context are retained, so the application may release its own references.
    /// The context's callback stays the application's, and so do the faults that only it hears of.
    ///
    /// # Safety
    ///
    /// `queue` must be a live queue from `library`.
    pub unsafe fn adopt(library: &Library, queue: *mut c_void) -> Result<Self> {
        // SAFETY: by the caller's promise.
        let queue = unsafe { ffi::Queue::retain(&library.api, queue) }?;
        if queue.query(CL_QUEUE_PROPERTIES).value::<u64>()? & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
            != 0
        {
            return Err(Error::OutOfOrderQueue);
        }
        let info = DeviceInfo::query(library, queue.device()?)?;
        if let Some(reason) = info.flaw()? {
            return Err(Error::Unsuitable { reason });
        }
        Ok(Self::on(Context::new(info, queue.context()?, ffi::Faults::new()), queue))
    }

    /// A tensor on the application's `cl_mem`, which is retained.
    ///
    /// # Safety
    ///
    /// `buffer` must be a live, initialised buffer from this device's library. While a run or a
    /// mapping uses it, nothing else may write it; nor read it, if they write. That includes
    /// another tensor on the same memory.
    pub unsafe fn adopt_buffer(&self, info: &TensorInfo, buffer: *mut c_void) -> Result<Tensor> {
        // SAFETY: by the caller's promise.
        let memory = unsafe { ffi::Memory::retain(&self.info().library.api, buffer) }?;
        let flags: u64 = memory.query(CL_MEM_FLAGS).value()?;
        let flaws = [
            (!memory.belongs_to(&self.context().handle)?, "it belongs to another context"),
            (memory.query(CL_MEM_TYPE).value::<u32>()? != CL_MEM_OBJECT_BUFFER, "it is an image"),
            (flags & CL_MEM_WRITE_ONLY != 0, "kernels may not read it"),
        ];
        if let Some((_, reason)) = flaws.into_iter().find(|&(applies, _)| applies) {
            return Err(Error::Unusable { reason });
        }
        // A CPU device works on the host pointer itself.
        if !memory.query(CL_MEM_HOST_PTR).value::<usize>()?.is_multiple_of(16) {
            return Err(Error::Misaligned { alignment: 16 });
        }
        let bytes = self.usable_bytes(info, memory.query(CL_MEM_SIZE).value()?)?;
        let origin = Origin::OpenCl { is_writable: flags & CL_MEM_READ_ONLY == 0 };
        Ok(self.wrap(info, memory, origin, bytes))
    }

    /// The `cl_context`. It is not retained for the caller.
    pub fn raw_context(&self) -> *mut c_void {
        self.context().handle.raw()
    }

    /// The `cl_command_queue`. It is not retained for the caller.
    pub fn raw_queue(&self) -> *mut c_void {
        self.queue().raw()
    }
}

impl Tensor {
    /// The `cl_mem`. It is not retained for the caller.
    pub fn raw_buffer(&self) -> *mut c_void {
        self.buffer.memory.raw()
    }
}

impl Event {
    /// The `cl_event`. It is not retained for the caller.
    pub fn raw_event(&self) -> *mut c_void {
        self.handle.raw()
    }
}
