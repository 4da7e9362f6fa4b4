//! Imitates the import extensions, with buffers that use a host pointer. A file stands in for a dma-buf.

use super::call::Call;
use cl_sys::*;
use memmap2::MmapRaw;
use std::collections::BTreeMap;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

#[derive(Default)]
pub(super) struct Imports {
    /// Each imported buffer, and whether a kernel may use it now.
    usable: BTreeMap<u64, bool>,
    mappings: Vec<MmapRaw>,
}

impl Imports {
    fn map(&mut self, descriptor: RawFd) -> u64 {
        let read_only = |_| memmap2::MmapOptions::new().map_raw_read_only(descriptor);
        self.mappings.push(MmapRaw::map_raw(descriptor).or_else(read_only).unwrap());
        self.mappings[self.mappings.len() - 1].as_mut_ptr() as usize as u64
    }

    fn create(&mut self, call: &Call, start: u64, bytes: u64, is_usable: bool) -> i64 {
        let args = [call.args[0], CL_MEM_USE_HOST_PTR, bytes, start, call.args[5]];
        // SAFETY: the memory outlives the buffer, as the extensions demand.
        let buffer = unsafe { (call.real)("clCreateBuffer", &args) };
        self.usable.insert(buffer as u64, is_usable);
        buffer
    }

    /// The answer, if the call is about imported memory.
    pub fn intercept(&mut self, call: &Call) -> Option<i64> {
        let is_import = |index: usize| self.usable.contains_key(&call.args[index]);
        // SAFETY: each argument that is read has that type in OpenCL or the extension.
        unsafe {
            Some(match call.name {
                "clImportMemoryARM" => match call.get::<[isize; 3]>(2) {
                    // A real driver takes part of a cache line, and may then spoil the rest of it.
                    [0x40B2, 0x40B3, 0] if !call.args[4].is_multiple_of(64) => {
                        call.fail(CL_INVALID_VALUE)
                    }
                    [0x40B2, 0x40B3, 0] => self.create(call, call.args[3], call.args[4], true),
                    [0x40B2, 0x40B4, 0] => {
                        let start = self.map(call.get(3));
                        self.create(call, start, call.args[4], true)
                    }
                    _ => call.fail(CL_INVALID_PROPERTY),
                },
                "clCreateBufferWithProperties" => match call.get::<[u64; 3]>(1) {
                    [0x2067, descriptor, 0] => {
                        let start = self.map(descriptor as RawFd);
                        // The extension takes the descriptor.
                        drop(OwnedFd::from_raw_fd(descriptor as RawFd));
                        self.create(call, start, call.args[3], false)
                    }
                    _ => call.fail(CL_INVALID_PROPERTY),
                },
                name if name.ends_with("ExternalMemObjectsKHR") => {
                    let acquires = name.contains("Acquire");
                    let was_acquired = self.usable.insert(call.get::<usize>(2) as u64, acquires);
                    if was_acquired == Some(!acquires) { 0 } else { CL_INVALID_OPERATION.into() }
                }
                "clSetKernelArg" => {
                    let is_usable = self.usable.get(&call.kernel_buffer()?)?;
                    (!is_usable).then_some(CL_INVALID_OPERATION.into())?
                }
                "clReleaseMemObject" => {
                    self.usable.remove(&call.args[0]);
                    return None;
                }
                "clEnqueueCopyBuffer" if is_import(2) => CL_INVALID_OPERATION.into(),
                name if name.starts_with("clEnqueue")
                    && name.ends_with("Buffer")
                    && is_import(1) =>
                {
                    call.fail(CL_INVALID_OPERATION)
                }
                _ => return None,
            })
        }
    }
}
