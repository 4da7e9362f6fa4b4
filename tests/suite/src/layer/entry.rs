//! The layer's entry points. Every pointer and size is a `usize` here.
#![allow(non_snake_case, reason = "the functions have OpenCL's names")]

use super::call::Call;
use super::intercept::intercept;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

type P = usize;

pub static REAL: LazyLock<libloading::Library> = LazyLock::new(|| {
    // Lets the driver take its turn at the first queries, which some libraries cannot share.
    let survey = clops_driver::Survey::take();
    // SAFETY: the driver has loaded this library already.
    unsafe { libloading::Library::new(survey.best().unwrap().library.name()) }.unwrap()
});

macro_rules! entries {
    ($($name:ident($($arg:ident: $type:ty),*) -> $result:ty;)*) => {
        $(unsafe extern "system" fn $name($($arg: $type),*) -> $result {
            let creates = stringify!($result) == "P";
            intercept(&Call { name: stringify!($name), args: &[$($arg as u64),*], creates, real }) as $result
        })*

        /// Calls the real function of that name, as the layer does, or a test that plays the application.
        ///
        /// # Safety
        ///
        /// The arguments must suit it.
        pub unsafe fn real(name: &str, args: &[u64]) -> i64 {
            match (name, args) {
                // SAFETY: the signature is that of the real function.
                $((stringify!($name), &[$($arg),*]) => unsafe {
                    REAL.get::<unsafe extern "system" fn($($type),*) -> $result>(name).unwrap()($($arg as $type),*) as i64
                },)*
                _ => panic!("there is no {name} of {} arguments", args.len()),
            }
        }

        pub fn resolve(name: &str) -> *mut c_void {
            match name {
                $(stringify!($name) => $name as *mut c_void,)*
                "clGetExtensionFunctionAddressForPlatform" => extension as *mut c_void,
                _ => std::ptr::null_mut(),
            }
        }
    };
}

unsafe extern "system" fn extension(_platform: P, name: *const c_char) -> *mut c_void {
    // SAFETY: OpenCL takes a C string here.
    resolve(&unsafe { CStr::from_ptr(name) }.to_string_lossy())
}

entries! {
    clGetPlatformIDs(a: u32, b: P, c: P) -> i32;
    clGetPlatformInfo(a: P, b: u32, c: P, d: P, e: P) -> i32;
    clGetDeviceIDs(a: P, b: u64, c: u32, d: P, e: P) -> i32;
    clGetDeviceInfo(a: P, b: u32, c: P, d: P, e: P) -> i32;
    clCreateContext(a: P, b: u32, c: P, d: P, e: P, f: P) -> P;
    clRetainContext(a: P) -> i32;
    clReleaseContext(a: P) -> i32;
    clCreateCommandQueue(a: P, b: P, c: u64, d: P) -> P;
    clGetCommandQueueInfo(a: P, b: u32, c: P, d: P, e: P) -> i32;
    clRetainCommandQueue(a: P) -> i32;
    clReleaseCommandQueue(a: P) -> i32;
    clFlush(a: P) -> i32;
    clFinish(a: P) -> i32;
    clCreateBuffer(a: P, b: u64, c: P, d: P, e: P) -> P;
    clGetMemObjectInfo(a: P, b: u32, c: P, d: P, e: P) -> i32;
    clRetainMemObject(a: P) -> i32;
    clReleaseMemObject(a: P) -> i32;
    clCreateProgramWithSource(a: P, b: u32, c: P, d: P, e: P) -> P;
    clCreateProgramWithBinary(a: P, b: u32, c: P, d: P, e: P, f: P, g: P) -> P;
    clBuildProgram(a: P, b: u32, c: P, d: P, e: P, f: P) -> i32;
    clGetProgramInfo(a: P, b: u32, c: P, d: P, e: P) -> i32;
    clGetProgramBuildInfo(a: P, b: P, c: u32, d: P, e: P, f: P) -> i32;
    clReleaseProgram(a: P) -> i32;
    clCreateKernel(a: P, b: P, c: P) -> P;
    clGetKernelWorkGroupInfo(a: P, b: P, c: u32, d: P, e: P, f: P) -> i32;
    clSetKernelArg(a: P, b: u32, c: P, d: P) -> i32;
    clReleaseKernel(a: P) -> i32;
    clWaitForEvents(a: u32, b: P) -> i32;
    clGetEventInfo(a: P, b: u32, c: P, d: P, e: P) -> i32;
    clReleaseEvent(a: P) -> i32;
    clEnqueueNDRangeKernel(a: P, b: P, c: u32, d: P, e: P, f: P, g: u32, h: P, i: P) -> i32;
    clEnqueueReadBuffer(a: P, b: P, c: u32, d: P, e: P, f: P, g: u32, h: P, i: P) -> i32;
    clEnqueueWriteBuffer(a: P, b: P, c: u32, d: P, e: P, f: P, g: u32, h: P, i: P) -> i32;
    clEnqueueFillBuffer(a: P, b: P, c: P, d: P, e: P, f: P, g: u32, h: P, i: P) -> i32;
    clEnqueueCopyBuffer(a: P, b: P, c: P, d: P, e: P, f: P, g: u32, h: P, i: P) -> i32;
    clEnqueueMapBuffer(a: P, b: P, c: u32, d: u64, e: P, f: P, g: u32, h: P, i: P, j: P) -> P;
    clEnqueueUnmapMemObject(a: P, b: P, c: P, d: u32, e: P, f: P) -> i32;
    clEnqueueMarkerWithWaitList(a: P, b: u32, c: P, d: P) -> i32;
    clEnqueueBarrierWithWaitList(a: P, b: u32, c: P, d: P) -> i32;
    clImportMemoryARM(a: P, b: u64, c: P, d: P, e: P, f: P) -> P;
    clCreateBufferWithProperties(a: P, b: P, c: u64, d: P, e: P, f: P) -> P;
    clEnqueueAcquireExternalMemObjectsKHR(a: P, b: u32, c: P, d: u32, e: P, f: P) -> i32;
    clEnqueueReleaseExternalMemObjectsKHR(a: P, b: u32, c: P, d: u32, e: P, f: P) -> i32;
}
