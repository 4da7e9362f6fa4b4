//! The CPU's way into a dma-buf, whose caches Linux keeps in step only when it is asked to.
#![allow(unsafe_code, reason = "these are system calls")]

use crate::error::{Error, Result};
use cl_sys::libc;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

// From linux/dma-buf.h.
const DMA_BUF_IOCTL_SYNC: u32 = 0x4008_6200;
const SYNC_READ: u64 = 1;
const SYNC_WRITE: u64 = 2;
const SYNC_START: u64 = 0;
const SYNC_END: u64 = 4;

#[derive(Debug)]
pub(crate) struct DmaBuf {
    descriptor: OwnedFd,
    /// V4L2 and PipeWire hand out descriptors that are not.
    pub is_writable: bool,
}

fn failed(call: &'static str) -> Error {
    Error::DmaBuf { call, kind: io::Error::last_os_error().kind() }
}

pub(crate) fn duplicate(descriptor: BorrowedFd) -> Result<OwnedFd> {
    descriptor.try_clone_to_owned().map_err(|error| Error::Descriptor { kind: error.kind() })
}

impl DmaBuf {
    pub fn new(descriptor: BorrowedFd) -> Result<Self> {
        let descriptor = duplicate(descriptor)?;
        // SAFETY: the request takes no argument.
        match unsafe { libc::fcntl(descriptor.as_raw_fd(), libc::F_GETFL) } {
            -1 => Err(failed("fcntl")),
            flags => {
                Ok(Self { descriptor, is_writable: flags & libc::O_ACCMODE != libc::O_RDONLY })
            }
        }
    }

    /// What OpenCL may do with it.
    pub fn flags(&self) -> u64 {
        if self.is_writable { cl_sys::CL_MEM_READ_WRITE } else { cl_sys::CL_MEM_READ_ONLY }
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }

    /// Returns the address of the first `bytes`, which the CPU now sees as devices left them.
    pub fn map(&self, bytes: usize) -> Result<usize> {
        let (access, descriptor) = (
            libc::PROT_READ | if self.is_writable { libc::PROT_WRITE } else { 0 },
            self.descriptor.as_raw_fd(),
        );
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
        let flags = moment | SYNC_READ | if self.is_writable { SYNC_WRITE } else { 0 };
        // SAFETY: the request reads one u64.
        while unsafe { libc::ioctl(self.descriptor.as_raw_fd(), DMA_BUF_IOCTL_SYNC as _, &flags) }
            != 0
        {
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
