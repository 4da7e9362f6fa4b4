//! `cl_arm_import_memory` and `cl_khr_external_memory_dma_buf`, which cl-sys does not cover.
#![allow(non_snake_case, reason = "the fields have OpenCL's names")]

use super::api::CreateBufferWithProperties;
use super::{Api, Context, Id, Memory, Queue, checked, create};
use crate::error::Result;
use cl_sys::c_void;
use std::ffi::CStr;
use std::mem::transmute;
use std::os::fd::{AsRawFd, BorrowedFd, IntoRawFd, OwnedFd};
use std::ptr::{null, null_mut};

const CL_IMPORT_TYPE_ARM: isize = 0x40B2;
const CL_IMPORT_TYPE_HOST_ARM: isize = 0x40B3;
const CL_IMPORT_TYPE_DMA_BUF_ARM: isize = 0x40B4;
const CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR: u64 = 0x2067;

type Handle = *mut c_void;
type Import =
    unsafe extern "system" fn(Handle, u64, *const isize, *mut c_void, usize, *mut i32) -> Handle;
type EnqueueHandover =
    unsafe extern "system" fn(Handle, u32, *const Handle, u32, *const Handle, *mut Handle) -> i32;

fn address(api: &Api, platform: Id, name: &CStr) -> *mut c_void {
    // SAFETY: the name ends in NUL.
    unsafe { (api.clGetExtensionFunctionAddressForPlatform)(platform.0, name.as_ptr()) }
}

pub enum ImportSource<'a> {
    Host(*mut u8),
    DmaBuf(BorrowedFd<'a>),
}

pub struct ArmImport {
    clImportMemoryARM: Import,
}

impl ArmImport {
    pub fn find(api: &Api, platform: Id) -> Option<Self> {
        let address = address(api, platform, c"clImportMemoryARM");
        // SAFETY: this is the signature in the Khronos headers. A null pointer becomes `None`.
        Some(Self { clImportMemoryARM: unsafe { transmute::<Handle, Option<Import>>(address) }? })
    }

    /// # Safety
    ///
    /// The memory must have `bytes` bytes, and outlive the buffer and all work on it.
    pub unsafe fn import(
        &self,
        context: &Context,
        source: ImportSource,
        flags: u64,
        bytes: usize,
    ) -> Result<Memory> {
        let mut descriptor;
        let (kind, memory) = match source {
            ImportSource::Host(start) => (CL_IMPORT_TYPE_HOST_ARM, start.cast()),
            ImportSource::DmaBuf(fd) => {
                descriptor = fd.as_raw_fd();
                (CL_IMPORT_TYPE_DMA_BUF_ARM, (&raw mut descriptor).cast())
            }
        };
        let properties = [CL_IMPORT_TYPE_ARM, kind, 0];
        // SAFETY: the list ends in 0, and the caller vouches for the memory.
        let raw = unsafe {
            create!(self, clImportMemoryARM(context.raw, flags, properties.as_ptr(), memory, bytes))
        }?;
        Ok(Memory { api: context.api.clone(), raw })
    }
}

/// The command that takes a buffer from its other users, or the one that gives it back.
#[derive(Debug)]
pub struct Handover(&'static str, EnqueueHandover);

impl Handover {
    fn find(api: &Api, platform: Id, name: &'static CStr) -> Option<Self> {
        // SAFETY: this is the signature in the Khronos headers. A null pointer becomes `None`.
        let function =
            unsafe { transmute::<Handle, Option<EnqueueHandover>>(address(api, platform, name)) };
        Some(Self(name.to_str().ok()?, function?))
    }

    pub fn enqueue(&self, queue: &Queue, memory: &Memory) -> Result {
        // SAFETY: the list is one live buffer, and the wait list is empty.
        checked(self.0, || unsafe { self.1(queue.raw, 1, &memory.raw, 0, null(), null_mut()) })
    }
}

#[derive(Debug)]
pub struct ExternalMemory {
    clCreateBufferWithProperties: CreateBufferWithProperties,
    pub acquire: Handover,
    pub release: Handover,
}

impl ExternalMemory {
    pub fn find(api: &Api, platform: Id) -> Option<Self> {
        Some(Self {
            clCreateBufferWithProperties: api.clCreateBufferWithProperties?,
            acquire: Handover::find(api, platform, c"clEnqueueAcquireExternalMemObjectsKHR")?,
            release: Handover::find(api, platform, c"clEnqueueReleaseExternalMemObjectsKHR")?,
        })
    }

    /// # Safety
    ///
    /// `dma_buf` must have `bytes` bytes.
    pub unsafe fn import(
        &self,
        context: &Context,
        dma_buf: OwnedFd,
        flags: u64,
        bytes: usize,
    ) -> Result<Memory> {
        let properties = [CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, dma_buf.as_raw_fd() as u64, 0];
        let list = properties.as_ptr();
        // SAFETY: the list ends in 0, and the caller vouches for the size.
        let raw = unsafe {
            create!(self, clCreateBufferWithProperties(context.raw, list, flags, bytes, null_mut()))
        }?;
        // A successful import has taken the descriptor.
        let _ = dma_buf.into_raw_fd();
        Ok(Memory { api: context.api.clone(), raw })
    }
}
