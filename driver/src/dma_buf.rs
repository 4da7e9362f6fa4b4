//! The CPU's way into a dma-buf, whose caches Linux keeps in step only when it is asked to.
#![allow(unsafe_code, reason = "these are system calls")]

use crate::error::{Error, Result};
use cl_sys::libc;
use memmap2::{MmapOptions, MmapRaw};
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
    /// Made at the first use, and kept.
    mapping: Option<MmapRaw>,
}

fn failed(call: &'static str, error: io::Error) -> Error {
    Error::DmaBuf { call, kind: error.kind() }
}

pub(crate) fn duplicate(descriptor: BorrowedFd) -> Result<OwnedFd> {
    descriptor.try_clone_to_owned().map_err(|error| Error::Descriptor { kind: error.kind() })
}

impl DmaBuf {
    pub fn new(descriptor: BorrowedFd) -> Result<Self> {
        let descriptor = duplicate(descriptor)?;
        // SAFETY: the request takes no argument.
        let flags = unsafe { libc::fcntl(descriptor.as_raw_fd(), libc::F_GETFL) };
        if flags == -1 {
            return Err(failed("fcntl", io::Error::last_os_error()));
        }
        let is_writable = flags & libc::O_ACCMODE != libc::O_RDONLY;
        Ok(Self { descriptor, is_writable, mapping: None })
    }

    /// What OpenCL may do with it.
    pub fn flags(&self) -> u64 {
        if self.is_writable { cl_sys::CL_MEM_READ_WRITE } else { cl_sys::CL_MEM_READ_ONLY }
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }

    /// Returns the address of the first `bytes`, which the CPU now sees as devices left them. Each call asks for as many.
    pub fn start_access(&mut self, bytes: usize) -> Result<usize> {
        let map =
            if self.is_writable { MmapOptions::map_raw } else { MmapOptions::map_raw_read_only };
        let new = || map(MmapOptions::new().len(bytes), &self.descriptor);
        let mapping = self.mapping.take().map_or_else(new, Ok).map_err(|it| failed("mmap", it))?;
        let address = self.mapping.insert(mapping).as_mut_ptr().expose_provenance();
        self.sync(SYNC_START).map(|()| address)
    }

    /// Lets devices see what the CPU wrote.
    pub fn end_access(&self) -> Result {
        self.sync(SYNC_END)
    }

    fn sync(&self, moment: u64) -> Result {
        let flags = moment | SYNC_READ | if self.is_writable { SYNC_WRITE } else { 0 };
        // SAFETY: the request reads one u64.
        while unsafe { libc::ioctl(self.descriptor.as_raw_fd(), DMA_BUF_IOCTL_SYNC as _, &flags) }
            != 0
        {
            let error = io::Error::last_os_error();
            // Linux asks for the call to be repeated after these two.
            if !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) {
                return Err(failed("DMA_BUF_IOCTL_SYNC", error));
            }
        }
        Ok(())
    }
}
