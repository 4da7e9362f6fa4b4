//! Tensors on memory that a camera, an NPU or the application owns.
#![allow(unsafe_code, reason = "the device is handed raw memory")]

use crate::error::{Error, Result};
use crate::ffi::{ArmImport, ExternalMemory, ImportSource};
use crate::tensor::Origin;
use crate::{Device, Tensor};
use cl_sys::libc;
use clops_core::{Operand, TensorInfo, plan};
use std::os::fd::BorrowedFd;

/// Keeps imported memory alive and untouched.
#[derive(Debug)]
pub(crate) struct HostMemory {
    /// From `Box::into_raw`. Moving a box would assert that nothing else points into it.
    owner: *mut (dyn AsMut<[u8]> + Send),
    pub address: usize,
    /// Otherwise the device may still write to it, and it is leaked.
    pub is_idle: bool,
}

// SAFETY: the owner is `Send`, and nothing but the drop touches it.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

impl Drop for HostMemory {
    fn drop(&mut self) {
        if self.is_idle {
            // SAFETY: the pointer is from a box, and is freed only here.
            drop(unsafe { Box::from_raw(self.owner) });
        }
    }
}

impl Device {
    /// A tensor on `memory`, such as a memory map, through `cl_arm_import_memory_host`.
    ///
    /// The memory must start on a page. The tensor owns it from now on: reach it by
    /// [`map`](Self::map). Dropping the tensor waits for the device.
    pub fn import_host(
        &self,
        info: &TensorInfo,
        memory: impl AsMut<[u8]> + Send + 'static,
    ) -> Result<Tensor> {
        let needed = "cl_arm_import_memory_host";
        let arm = self.arm_import(needed).ok_or(Error::ImportUnsupported { needed })?;
        let mut host =
            HostMemory { owner: Box::into_raw(Box::new(memory)), address: 0, is_idle: true };
        // SAFETY: the box is live, and this is the only borrow that it ever gives.
        let slice = unsafe { (*host.owner).as_mut() };
        let (bytes, start) = (self.usable_bytes(info, slice.len())?, slice.as_mut_ptr());
        // SAFETY: sysconf has no preconditions.
        let alignment = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        host.address = start.expose_provenance();
        if !host.address.is_multiple_of(alignment) {
            return Err(Error::Misaligned { alignment });
        }
        // SAFETY: the tensor frees the memory only after the device is idle and the buffer released.
        let memory =
            unsafe { arm.import(&self.context().handle, ImportSource::Host(start), bytes) }?;
        Ok(self.wrap(info, memory, Origin::Host(host), bytes))
    }

    /// A tensor on the first `bytes` of a dma-buf, through `cl_arm_import_memory_dma_buf` or else
    /// `cl_khr_external_memory_dma_buf`. The descriptor stays the caller's.
    ///
    /// The host's caches are not maintained: bracket access through your own mapping with
    /// `DMA_BUF_IOCTL_SYNC`.
    ///
    /// # Safety
    ///
    /// The dma-buf must have that many bytes, and stay open while the tensor or work on it lasts.
    /// Nothing else may write it while a run uses it, or read it while a run writes it; that
    /// includes another tensor on the same memory.
    pub unsafe fn import_dma_buf(
        &self,
        info: &TensorInfo,
        dma_buf: BorrowedFd,
        bytes: usize,
    ) -> Result<Tensor> {
        let (bytes, context) = (self.usable_bytes(info, bytes)?, &self.context().handle);
        if let Some(arm) = self.arm_import("cl_arm_import_memory_dma_buf") {
            // SAFETY: by the caller's promise.
            let memory = unsafe { arm.import(context, ImportSource::DmaBuf(dma_buf), bytes) }?;
            return Ok(self.wrap(info, memory, Origin::ArmDmaBuf, bytes));
        }
        let device = self.info();
        let external = device.has_extension("cl_khr_external_memory_dma_buf");
        let external =
            external.then(|| ExternalMemory::find(&device.library.api, device.platform_id));
        let needed = "both cl_arm_import_memory_dma_buf and cl_khr_external_memory_dma_buf";
        let external = external.flatten().ok_or(Error::ImportUnsupported { needed })?;
        let duplicate = dma_buf
            .try_clone_to_owned()
            .map_err(|error| Error::Descriptor { kind: error.kind() })?;
        // SAFETY: by the caller's promise.
        let memory = unsafe { external.import(context, duplicate, bytes) }?;
        Ok(self.wrap(info, memory, Origin::External(external), bytes))
    }

    fn arm_import(&self, extension: &str) -> Option<ArmImport> {
        let device = self.info();
        device
            .has_extension(extension)
            .then(|| ArmImport::find(&device.library.api, device.platform_id))?
    }

    /// How much of a foreign buffer a tensor may use, if that holds its view.
    pub(crate) fn usable_bytes(&self, info: &TensorInfo, bytes: usize) -> Result<usize> {
        self.context().check_size(info.buffer_bytes() as u64)?;
        plan::check_buffer(Operand::Input(0), info, bytes)?;
        Ok((bytes as u64).min(self.info().max_tensor_bytes) as usize)
    }
}
