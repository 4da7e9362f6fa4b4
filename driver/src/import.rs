//! Tensors on memory that a camera, an NPU or the application owns.
#![allow(unsafe_code, reason = "the device is handed raw memory")]

use crate::dma_buf::{self, DmaBuf};
use crate::error::{Error, Result};
use crate::ffi::{ArmImport, ExternalMemory, ImportSource};
use crate::origin::{HostMemory, Origin};
use crate::{Device, Tensor};
use cl_sys::{CL_MEM_READ_WRITE, libc};
use clops_core::{Operand, TensorInfo, plan};
use std::os::fd::BorrowedFd;

impl Device {
    /// A tensor on `memory`, such as a memory map, through `cl_arm_import_memory_host`.
    ///
    /// The memory must start on a page. The tensor owns it from now on: reach it by
    /// [`map`](Self::map). Dropping the tensor waits for the device.
    ///
    /// Give it a whole number of cache lines; a multiple of 128 bytes will do on any board. Other
    /// data may live in the rest of a line, and the driver's upkeep of the caches could spoil it.
    /// So memory of another length is not imported, and the driver copies it at each mapping.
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
        let context = &self.context().handle;
        let line = self.info().cache_line;
        let is_imported = slice.len().is_multiple_of(line);
        // SAFETY: the tensor frees the memory only after the device is idle and the buffer released.
        let memory = unsafe {
            match is_imported {
                // The device's limit on a tensor may have cut `bytes` short inside a line.
                true => arm.import(
                    context,
                    ImportSource::Host(start),
                    CL_MEM_READ_WRITE,
                    bytes.next_multiple_of(line),
                ),
                false => context.buffer_on(start, bytes),
            }
        }?;
        Ok(self.wrap(info, memory, Origin::Host { host, is_imported }, bytes))
    }

    /// A tensor on the first `bytes` of a dma-buf, through `cl_arm_import_memory_dma_buf` or else
    /// `cl_khr_external_memory_dma_buf`. The descriptor stays the caller's. One that was opened read-only
    /// serves as an input, and for [`map_to_read`](Self::map_to_read).
    ///
    /// The caller waits for the buffer's producer before a run, and for an [event](Self::event)
    /// before handing it on: a run looks at no fence. [`map`](Self::map) and [`write`](Self::write)
    /// keep the CPU's caches in step. Around access through a mapping of your own, call
    /// `DMA_BUF_IOCTL_SYNC`.
    ///
    /// # Safety
    ///
    /// The dma-buf must have that many bytes. Nothing else may write it while a run or a mapping
    /// uses it; nor read it, if they write. That includes another tensor on the same memory.
    pub unsafe fn import_dma_buf(
        &self,
        info: &TensorInfo,
        dma_buf: BorrowedFd,
        bytes: usize,
    ) -> Result<Tensor> {
        let (bytes, context) = (self.usable_bytes(info, bytes)?, &self.context().handle);
        let own = DmaBuf::new(dma_buf)?;
        if let Some(arm) = self.arm_import("cl_arm_import_memory_dma_buf") {
            let source = ImportSource::DmaBuf(own.descriptor());
            // SAFETY: by the caller's promise.
            let memory = unsafe { arm.import(context, source, own.flags(), bytes) }?;
            return Ok(self.wrap(info, memory, Origin::DmaBuf(own, None), bytes));
        }
        let device = self.info();
        let external = device.has_extension("cl_khr_external_memory_dma_buf");
        let external =
            external.then(|| ExternalMemory::find(&device.library.api, device.platform_id));
        let needed = "both cl_arm_import_memory_dma_buf and cl_khr_external_memory_dma_buf";
        let external = external.flatten().ok_or(Error::ImportUnsupported { needed })?;
        // SAFETY: by the caller's promise.
        let memory =
            unsafe { external.import(context, dma_buf::duplicate(dma_buf)?, own.flags(), bytes) }?;
        Ok(self.wrap(info, memory, Origin::DmaBuf(own, Some(external)), bytes))
    }

    fn arm_import(&self, extension: &str) -> Option<ArmImport> {
        let device = self.info();
        // Older drivers name no kind of memory, and take both.
        let kinds = ["cl_arm_import_memory_host", "cl_arm_import_memory_dma_buf"];
        let is_bare = device.has_extension("cl_arm_import_memory")
            && !kinds.iter().any(|kind| device.has_extension(kind));
        (is_bare || device.has_extension(extension))
            .then(|| ArmImport::find(&device.library.api, device.platform_id))?
    }

    /// How much of a foreign buffer a tensor may use, if that holds its view.
    pub(crate) fn usable_bytes(&self, info: &TensorInfo, bytes: usize) -> Result<usize> {
        self.context().check_size(info.buffer_bytes() as u64)?;
        plan::check_buffer(Operand::Input(0), info, bytes)?;
        Ok((bytes as u64).min(self.info().max_tensor_bytes) as usize)
    }
}
