//! The table of OpenCL functions.
#![allow(non_snake_case, reason = "the fields have OpenCL's names")]

use cl_sys::*;
use std::mem::transmute;

type Handle = *mut c_void;
type Status = *mut cl_int;
type Events = *const cl_event;

pub type CreateBufferWithProperties =
    unsafe extern "system" fn(Handle, *const u64, u64, usize, *mut c_void, Status) -> Handle;

impl std::fmt::Debug for Api {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Api").finish_non_exhaustive()
    }
}

macro_rules! api {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        pub struct Api {
            $(pub(super) $name: unsafe extern "system" fn($($argument),*) -> $result,)*
            /// New in OpenCL 3.0, which cl-sys does not cover.
            pub(super) clCreateBufferWithProperties: Option<CreateBufferWithProperties>,
        }

        // Holds each signature against that of cl-sys, without linking the symbol.
        $(const _: unsafe extern "system" fn($($argument),*) -> $result = cl_sys::$name;)*

        impl Api {
            /// Fails with the name of a function that `resolve` lacks.
            ///
            /// # Safety
            ///
            /// `resolve` must return null, or the OpenCL function of that name, valid for ever.
            #[allow(clippy::missing_transmute_annotations, reason = "the fields give the types")]
            pub unsafe fn resolve(resolve: &mut dyn FnMut(&str) -> *mut c_void) -> Result<Self, &'static str> {
                // SAFETY: by the caller's promise. A null pointer becomes `None`.
                unsafe {
                    Ok(Self {
                        $($name: transmute::<Handle, Option<_>>(resolve(stringify!($name))).ok_or(stringify!($name))?,)*
                        clCreateBufferWithProperties: transmute(resolve("clCreateBufferWithProperties")),
                    })
                }
            }

            #[cfg(feature = "linked")]
            pub fn linked() -> Self {
                Self { $($name: cl_sys::$name,)* clCreateBufferWithProperties: None }
            }
        }
    };
}

api! {
    clGetPlatformIDs(u32, *mut Handle, *mut u32) -> i32;
    clGetPlatformInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clGetDeviceIDs(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
    clGetDeviceInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clGetExtensionFunctionAddressForPlatform(Handle, *const c_char) -> *mut c_void;

    clCreateContext(
        *const isize, u32, *const Handle,
        Option<extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>, *mut c_void, Status
    ) -> Handle;
    clRetainContext(Handle) -> i32;
    clReleaseContext(Handle) -> i32;

    clCreateCommandQueue(Handle, Handle, u64, Status) -> Handle;
    clGetCommandQueueInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clRetainCommandQueue(Handle) -> i32;
    clReleaseCommandQueue(Handle) -> i32;
    clFlush(Handle) -> i32;
    clFinish(Handle) -> i32;

    clCreateBuffer(Handle, u64, usize, *mut c_void, Status) -> Handle;
    clGetMemObjectInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clRetainMemObject(Handle) -> i32;
    clReleaseMemObject(Handle) -> i32;

    clCreateProgramWithSource(Handle, u32, *const *const c_char, *const usize, Status) -> Handle;
    clCreateProgramWithBinary(Handle, u32, *const Handle, *const usize, *const *const u8, Status, Status) -> Handle;
    clBuildProgram(
        Handle, u32, *const Handle, *const c_char, Option<extern "C" fn(Handle, *mut c_void)>, *mut c_void
    ) -> i32;
    clGetProgramInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clGetProgramBuildInfo(Handle, Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clReleaseProgram(Handle) -> i32;

    clCreateKernel(Handle, *const c_char, Status) -> Handle;
    clGetKernelWorkGroupInfo(Handle, Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clSetKernelArg(Handle, u32, usize, *const c_void) -> i32;
    clReleaseKernel(Handle) -> i32;

    clWaitForEvents(u32, Events) -> i32;
    clGetEventInfo(Handle, u32, usize, *mut c_void, *mut usize) -> i32;
    clReleaseEvent(Handle) -> i32;

    clEnqueueNDRangeKernel(
        Handle, Handle, u32, *const usize, *const usize, *const usize, u32, Events, *mut Handle
    ) -> i32;
    clEnqueueReadBuffer(Handle, Handle, u32, usize, usize, *mut c_void, u32, Events, *mut Handle) -> i32;
    clEnqueueWriteBuffer(Handle, Handle, u32, usize, usize, *const c_void, u32, Events, *mut Handle) -> i32;
    clEnqueueFillBuffer(Handle, Handle, *const c_void, usize, usize, usize, u32, Events, *mut Handle) -> i32;
    clEnqueueCopyBuffer(Handle, Handle, Handle, usize, usize, usize, u32, Events, *mut Handle) -> i32;
    clEnqueueMapBuffer(Handle, Handle, u32, u64, usize, usize, u32, Events, *mut Handle, Status) -> *mut c_void;
    clEnqueueUnmapMemObject(Handle, Handle, *mut c_void, u32, Events, *mut Handle) -> i32;
    clEnqueueMarkerWithWaitList(Handle, u32, Events, *mut Handle) -> i32;
    clEnqueueBarrierWithWaitList(Handle, u32, Events, *mut Handle) -> i32;
}
