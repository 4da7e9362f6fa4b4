use crate::bound::Buffer;
use crate::context::{Context, lock};
use crate::error::{Error, Result};
use crate::import::HostMemory;
use crate::{Device, ffi};
use cl_sys::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};
use clops_core::{Operand, TensorInfo, plan};
use std::sync::{Arc, Mutex};

/// Where a tensor's memory is from, as far as that changes how it is used.
#[derive(Debug)]
pub(crate) enum Origin {
    /// Made by OpenCL, for this crate or for the application.
    OpenCl {
        is_writable: bool,
    },
    /// Old drivers refuse to map, read, write, copy or fill these two.
    Host(HostMemory),
    ArmDmaBuf,
    /// Must be acquired for each use.
    External(ffi::ExternalMemory),
}

/// A buffer on a device, with a descriptor.
///
/// It may be dropped while work on it is in flight.
#[derive(Debug)]
pub struct Tensor {
    // Released before any host memory in `origin` is freed.
    pub(crate) buffer: Buffer,
    pub(crate) origin: Origin,
    pub(crate) info: TensorInfo,
    /// What views may reach, and what was allocated.
    pub(crate) bytes: usize,
    pub(crate) allocated: usize,
    /// The address of a mapping that is still open.
    pub(crate) mapping: Mutex<Option<usize>>,
    pub(crate) context: Arc<Context>,
}

impl Device {
    /// A tensor whose buffer holds zero bits. This waits for the queue.
    pub fn tensor(&self, info: &TensorInfo) -> Result<Tensor> {
        self.allocate(info, CL_MEM_READ_WRITE)
    }

    /// Like [`tensor`](Self::tensor), in memory that an SoC can [`map`](Self::map) without copying.
    pub fn host_visible_tensor(&self, info: &TensorInfo) -> Result<Tensor> {
        self.allocate(info, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)
    }

    fn allocate(&self, info: &TensorInfo, flags: u64) -> Result<Tensor> {
        let bytes = info.buffer_bytes();
        self.context().check_size(bytes as u64)?;
        // Kernels may then read whole blocks.
        let allocated = bytes.max(1).next_multiple_of(16);
        let memory = self.context().handle.buffer(flags, allocated)?;
        // No queue may ever see what the memory held before. A lazy allocation fails here too.
        self.queue().zero(&memory, allocated)?;
        self.finish()?;
        let mut tensor = self.wrap(info, memory, Origin::OpenCl { is_writable: true }, allocated);
        tensor.bytes = bytes;
        Ok(tensor)
    }

    /// `bytes` holds the view, and is within the device's limit.
    pub(crate) fn wrap(
        &self,
        info: &TensorInfo,
        memory: ffi::Memory,
        origin: Origin,
        bytes: usize,
    ) -> Tensor {
        let (info, context) = (info.clone(), self.context().clone());
        Tensor {
            buffer: memory.into(),
            origin,
            info,
            bytes,
            allocated: bytes,
            mapping: Mutex::default(),
            context,
        }
    }

    /// Checks that `tensor` is ours, and closes a mapping whose guard was forgotten.
    pub(crate) fn claim(&self, operand: Operand, tensor: &Tensor) -> Result {
        if !Arc::ptr_eq(&tensor.context, self.context()) {
            return Err(Error::ForeignTensor { operand });
        }
        tensor.unmap(self.queue())
    }
}

impl Tensor {
    /// The descriptor that a run uses, unless it is given a [view](Self::view).
    pub fn info(&self) -> &TensorInfo {
        &self.info
    }

    /// The same memory under another descriptor, as an input: a crop, fewer points, another shape.
    ///
    /// The run checks that the buffer holds it.
    pub fn view<'a>(&'a self, info: &'a TensorInfo) -> TensorView<'a> {
        TensorView { tensor: self, info }
    }

    /// Like [`view`](Self::view), as an output.
    pub fn view_mut<'a>(&'a mut self, info: &'a TensorInfo) -> TensorViewMut<'a> {
        TensorViewMut(self.view(info))
    }

    /// Whoever can call this holds no guard, since a guard borrows the tensor mutably.
    pub(crate) fn unmap(&self, queue: &ffi::Queue) -> Result {
        let mut mapping = lock(&self.mapping);
        let Some(address) = *mapping else { return Ok(()) };
        queue.unmap(&self.buffer.memory, address)?;
        *mapping = None;
        // Another queue may be the next to use the tensor.
        queue.finish()
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        if let Origin::Host(host) = &mut self.origin {
            host.is_idle = self.context.finish_all().is_ok();
        }
        // Some drivers keep a buffer for as long as it is mapped.
        let is_mapped = lock(&self.mapping).is_some();
        if is_mapped && let Ok(queue) = self.context.handle.queue(self.context.info.id) {
            let _ = self.unmap(&queue);
        }
    }
}

/// A tensor to read, under a descriptor of the caller's.
#[derive(Clone, Copy, Debug)]
pub struct TensorView<'a> {
    pub(crate) tensor: &'a Tensor,
    pub(crate) info: &'a TensorInfo,
}

impl<'a> From<&'a Tensor> for TensorView<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        tensor.view(&tensor.info)
    }
}

impl TensorView<'_> {
    pub(crate) fn check_bounds(&self, operand: Operand) -> Result {
        Ok(plan::check_buffer(operand, self.info, self.tensor.bytes)?)
    }

    /// Whether each aligned 16-byte block that the view touches lies inside the allocation.
    pub(crate) fn has_whole_blocks(&self) -> bool {
        self.info.buffer_bytes() <= self.tensor.allocated & !15
    }
}

/// A tensor to write, under a descriptor of the caller's. It cannot also be an input:
///
/// ```compile_fail,E0502
/// # use {clops_core::Floor, clops_driver::{Configured, Tensor}};
/// fn aliased(floor: &mut Configured<Floor>, mut tensor: Tensor) {
///     floor.run(&tensor, &mut tensor);
/// }
/// ```
#[derive(Debug)]
pub struct TensorViewMut<'a>(pub(crate) TensorView<'a>);

impl<'a> From<&'a mut Tensor> for TensorViewMut<'a> {
    fn from(tensor: &'a mut Tensor) -> Self {
        Self(tensor.view(&tensor.info))
    }
}
