//! The CPU's way into a dma-buf, whose caches Linux keeps in step only when it is asked to.
#![allow(unsafe_code, reason = "these are system calls")]

use crate::error::{Error, Result};
use cl_sys::libc;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

// From linux/dma-buf.h.
const DMA_BUF_IOCTL_SYNC: u32 = 0x4008_6200;
const SYNC_READ_WRITE: u64 = 3;
const SYNC_START: u64 = 0;
const SYNC_END: u64 = 4;

#[derive(Debug)]
pub(crate) struct DmaBuf(OwnedFd);

fn failed(call: &'static str) -> Error {
    Error::DmaBuf { call, kind: io::Error::last_os_error().kind() }
}

pub(crate) fn duplicate(descriptor: BorrowedFd) -> Result<OwnedFd> {
    descriptor.try_clone_to_owned().map_err(|error| Error::Descriptor { kind: error.kind() })
}

impl DmaBuf {
    pub fn new(descriptor: BorrowedFd) -> Result<Self> {
        duplicate(descriptor).map(Self)
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }

    /// Returns the address of the first `bytes`, which the CPU now sees as devices left them.
    pub fn map(&self, bytes: usize) -> Result<usize> {
        let (access, descriptor) = (libc::PROT_READ | libc::PROT_WRITE, self.0.as_raw_fd());
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start = unsafe {
            libc::mmap(std::ptr::null_mut(), bytes, access, libc::MAP_SHARED, descriptor, 0)
        };
        if start == libc::MAP_FAILED {
            return Err(failed("mmap"));
        }
        self.sync(SYNC_START).map(|()| start.expose_provenance()).inspect_err(|_| {
            // SAFETY: nothing has seen the mapping.
            unsafe { libc::munmap(start, bytes) };
        })
    }

    /// Lets devices see what the CPU wrote. After a failure, the mapping is still there.
    ///
    /// # Safety
    ///
    /// The address and the length must be those of a [`map`](Self::map) that nothing borrows from.
    pub unsafe fn unmap(&self, address: usize, bytes: usize) -> Result {
        self.sync(SYNC_END)?;
        // SAFETY: by the caller's promise.
        unsafe { libc::munmap(std::ptr::with_exposed_provenance_mut(address), bytes) };
        Ok(())
    }

    fn sync(&self, moment: u64) -> Result {
        let flags = moment | SYNC_READ_WRITE;
        // SAFETY: the request reads one u64.
        while unsafe { libc::ioctl(self.0.as_raw_fd(), DMA_BUF_IOCTL_SYNC as _, &flags) } != 0 {
            // Linux asks for the call to be repeated after these two.
            if !matches!(
                io::Error::last_os_error().kind(),
                ErrorKind::Interrupted | ErrorKind::WouldBlock
            ) {
                return Err(failed("DMA_BUF_IOCTL_SYNC"));
            }
        }
        Ok(())
    }
}
