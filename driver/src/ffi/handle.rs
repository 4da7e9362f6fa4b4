//! Handles that keep an OpenCL object alive.

use super::{Api, Faults, call, create, faults};
use crate::error::Result;
use cl_sys::{CL_CONTEXT_PLATFORM, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// A platform or a device. These live as long as their library, which is never unloaded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Id(pub(super) *mut c_void);

// SAFETY: the pointer is only ever handed to OpenCL, which allows that on any thread.
unsafe impl Send for Id {}
// SAFETY: as above.
unsafe impl Sync for Id {}

macro_rules! handles {
    ($($name:ident: $release:ident $(, $retain:ident)?;)*) => {$(
        #[derive(Debug)]
        pub struct $name {
            pub(super) api: Arc<Api>,
            pub(super) raw: *mut c_void,
        }

        // SAFETY: every OpenCL call is thread-safe but clSetKernelArg, which takes `&mut Kernel`.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this handle owns one reference. OpenCL keeps what enqueued work still uses.
                // A failure could only be reported, and nobody is left to hear it.
                let _ = unsafe { call!(self.api, $release(self.raw)) };
            }
        }

        $(impl $name {
            /// # Safety
            ///
            /// `raw` must be a live object of this kind, from `api`.
            pub unsafe fn retain(api: &Arc<Api>, raw: *mut c_void) -> Result<Self> {
                // SAFETY: by the caller's promise.
                unsafe { call!(api, $retain(raw)) }?;
                Ok(Self { api: api.clone(), raw })
            }

            pub fn raw(&self) -> *mut c_void {
                self.raw
            }
        })?
    )*};
}

handles! {
    Context: clReleaseContext, clRetainContext;
    Queue: clReleaseCommandQueue, clRetainCommandQueue;
    Memory: clReleaseMemObject, clRetainMemObject;
    Program: clReleaseProgram;
    Kernel: clReleaseKernel;
    Event: clReleaseEvent;
}

impl Context {
    pub fn new(api: &Arc<Api>, platform: Id, device: Id, log: &Faults) -> Result<Self> {
        let properties = [CL_CONTEXT_PLATFORM as isize, platform.0 as isize, 0];
        let number = std::ptr::without_provenance_mut(log.number);
        // SAFETY: the list ends in 0, there is one device, and the callback follows no pointer of ours.
        let raw = unsafe {
            create!(
                api,
                clCreateContext(properties.as_ptr(), 1, &device.0, Some(faults::callback), number)
            )
        }?;
        Ok(Self { api: api.clone(), raw })
    }

    /// An in-order queue.
    pub fn queue(&self, device: Id) -> Result<Queue> {
        // SAFETY: both handles are live.
        let raw = unsafe { create!(self.api, clCreateCommandQueue(self.raw, device.0, 0)) }?;
        Ok(Queue { api: self.api.clone(), raw })
    }

    pub fn buffer(&self, flags: u64, bytes: usize) -> Result<Memory> {
        // SAFETY: no host memory is involved.
        let raw = unsafe { create!(self.api, clCreateBuffer(self.raw, flags, bytes, null_mut())) }?;
        Ok(Memory { api: self.api.clone(), raw })
    }

    /// A buffer that the driver keeps in step with host memory whenever it is mapped.
    ///
    /// # Safety
    ///
    /// The memory must have `bytes` bytes, and outlive the buffer and all work on it.
    pub unsafe fn buffer_on(&self, start: *mut u8, bytes: usize) -> Result<Memory> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
        // SAFETY: by the caller's promise.
        let raw =
            unsafe { create!(self.api, clCreateBuffer(self.raw, flags, bytes, start.cast())) }?;
        Ok(Memory { api: self.api.clone(), raw })
    }
}

impl Queue {
    /// An event that completes after everything enqueued so far.
    pub fn marker(&self) -> Result<Event> {
        let mut raw = null_mut();
        // SAFETY: the wait list is empty, and `raw` takes the new event.
        unsafe { call!(self.api, clEnqueueMarkerWithWaitList(self.raw, 0, null(), &mut raw)) }?;
        Ok(Event { api: self.api.clone(), raw })
    }
}

impl Event {
    pub fn raw(&self) -> *mut c_void {
        self.raw
    }

    pub fn wait(&self) -> Result {
        // SAFETY: the list is one live event.
        unsafe { call!(self.api, clWaitForEvents(1, &self.raw)) }
    }
}
