#![allow(unsafe_code, reason = "the device is handed raw memory")]

use crate::dma_buf::DmaBuf;
use crate::ffi;

/// Where a tensor's memory is from, as far as that changes how it is used.
#[derive(Debug)]
pub(crate) enum Origin {
    /// Made by OpenCL, for this crate or for the application.
    OpenCl { is_writable: bool },
    /// Old drivers refuse to map, read, write, copy or fill memory that is imported.
    Host { host: HostMemory, is_imported: bool },
    /// Always imported. Through Khronos's extension, it must be acquired for each use.
    DmaBuf(DmaBuf, Option<ffi::ExternalMemory>),
}

/// Keeps imported memory alive and untouched.
#[derive(Debug)]
pub(crate) struct HostMemory {
    /// From `Box::into_raw`. Moving a box would assert that nothing else points into it.
    pub owner: *mut (dyn AsMut<[u8]> + Send),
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
