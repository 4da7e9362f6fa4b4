//! Commands. OpenCL itself checks their ranges against the buffers.

use super::{Event, Kernel, Memory, Queue, call, create};
use crate::error::Result;
use cl_sys::{CL_MAP_READ, CL_MAP_WRITE, CL_TRUE};
use clops_kernels::launch::Grid;
use std::ptr::{null, null_mut};

/// Enqueues a command that waits for no event and yields none.
macro_rules! enqueue {
    ($queue:expr, $name:ident($($argument:expr),*)) => {
        call!($queue.api, $name($queue.raw, $($argument,)* 0, null(), null_mut()))
    };
}

impl Queue {
    /// The arguments must all have been set for this launch, from a plan over checked views.
    pub fn launch(&self, kernel: &Kernel, Grid { first, count, group, .. }: Grid) -> Result {
        let offset = if first == 0 { null() } else { &raw const first };
        // SAFETY: each list has the one entry of a 1-D range. A plan keeps its kernel in bounds.
        unsafe { enqueue!(self, clEnqueueNDRangeKernel(kernel.raw, 1, offset, &count, &group)) }
    }

    pub fn read(&self, memory: &Memory, offset: usize, host: &mut [u8]) -> Result {
        let (len, start) = (host.len(), host.as_mut_ptr().cast());
        // SAFETY: the call blocks until it is done with `host`.
        unsafe { enqueue!(self, clEnqueueReadBuffer(memory.raw, CL_TRUE, offset, len, start)) }
    }

    pub fn write(&self, memory: &Memory, host: &[u8]) -> Result {
        let (len, start) = (host.len(), host.as_ptr().cast());
        // SAFETY: as above.
        unsafe { enqueue!(self, clEnqueueWriteBuffer(memory.raw, CL_TRUE, 0, len, start)) }
    }

    /// `bytes` is a multiple of 16.
    pub fn zero(&self, memory: &Memory, bytes: usize) -> Result {
        static ZEROS: [u32; 4] = [0; 4];
        // SAFETY: the pattern has 16 bytes.
        unsafe {
            enqueue!(self, clEnqueueFillBuffer(memory.raw, ZEROS.as_ptr().cast(), 16, 0, bytes))
        }
    }

    pub fn copy(&self, from: &Memory, to: &Memory, bytes: usize) -> Result {
        // SAFETY: no host memory is involved.
        unsafe { enqueue!(self, clEnqueueCopyBuffer(from.raw, to.raw, 0, 0, bytes)) }
    }

    /// Blocks, and returns the address of the first `bytes`.
    pub fn map(&self, memory: &Memory, bytes: usize) -> Result<usize> {
        let (api, flags) = (&self.api, CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the handles are live, and the wait list is empty.
        let start = unsafe {
            create!(
                api,
                clEnqueueMapBuffer(
                    self.raw,
                    memory.raw,
                    CL_TRUE,
                    flags,
                    0,
                    bytes,
                    0,
                    null(),
                    null_mut()
                )
            )
        }?;
        Ok(start.expose_provenance())
    }

    /// `address` is from [`map`](Self::map), and nothing borrows from it any more.
    pub fn unmap(&self, memory: &Memory, address: usize) -> Result {
        let start = std::ptr::with_exposed_provenance_mut(address);
        // SAFETY: OpenCL refuses an address that it did not map.
        unsafe { enqueue!(self, clEnqueueUnmapMemObject(memory.raw, start)) }
    }

    pub fn wait_for(&self, event: &Event) -> Result {
        // SAFETY: the list is one live event.
        unsafe {
            call!(self.api, clEnqueueBarrierWithWaitList(self.raw, 1, &event.raw, null_mut()))
        }
    }

    pub fn flush(&self) -> Result {
        // SAFETY: the queue is live.
        unsafe { call!(self.api, clFlush(self.raw)) }
    }

    pub fn finish(&self) -> Result {
        // SAFETY: the queue is live.
        unsafe { call!(self.api, clFinish(self.raw)) }
    }
}
