#![allow(unsafe_code, reason = "a mapping is a raw address")]

use crate::context::lock;
use crate::error::{Error, Result};
use crate::origin::Origin;
use crate::{Device, Tensor, ffi};
use clops_core::{Element, Operand};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

/// A tensor's buffer, lent to the host as a slice. Dropping it hands the buffer back.
///
/// No run can use the tensor meanwhile:
///
/// ```compile_fail,E0502
/// # use {clops_core::Floor, clops_driver::{Configured, Device, Tensor}};
/// fn racy(gpu: Device, floor: &mut Configured<Floor>, mut src: Tensor, mut dst: Tensor) {
///     let mut values = gpu.map::<f32>(&mut src).unwrap();
///     floor.run(&src, &mut dst);
///     values[0] = 1.5;
/// }
/// ```
#[derive(Debug)]
pub struct Mapped<'a, T> {
    elements: NonNull<[T]>,
    tensor: &'a mut Tensor,
    device: &'a Device,
}

/// Like [`Mapped`], for reading alone.
#[derive(Debug)]
pub struct MappedToRead<'a, T>(Mapped<'a, T>);

impl<T> Deref for MappedToRead<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

// SAFETY: the guard stands for a `&mut [T]`, and OpenCL may unmap on any thread.
unsafe impl<T: Send> Send for Mapped<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Mapped<'_, T> {}

impl Device {
    /// Waits for all work on the device, and lends out the tensor's buffer.
    ///
    /// `T` is the tensor's element type. The slice has every padded row whole, the last one too.
    /// On an SoC nothing is copied for a [host-visible tensor](Self::host_visible_tensor) or for
    /// imported memory.
    pub fn map<'a, T: Element>(&'a self, tensor: &'a mut Tensor) -> Result<Mapped<'a, T>> {
        if matches!(&tensor.origin, Origin::DmaBuf(dma_buf, _) if !dma_buf.is_writable) {
            return Err(Error::Unusable {
                reason: "the dma-buf was opened read-only; map it to read",
            });
        }
        self.map_to_read(tensor).map(|mapped| mapped.0)
    }

    /// Like [`map`](Self::map), for reading alone. It also takes a dma-buf that was opened read-only.
    pub fn map_to_read<'a, T: Element>(
        &'a self,
        tensor: &'a mut Tensor,
    ) -> Result<MappedToRead<'a, T>> {
        tensor.check_element::<T>(Operand::Output)?;
        self.claim(Operand::Output, tensor)?;
        self.waited_for(tensor.producer.load(Relaxed), self.context().finish_all())?;
        let address = tensor.map(self.queue())?;
        let start = NonNull::new(std::ptr::with_exposed_provenance_mut::<T>(address));
        let start = start.filter(|start| start.is_aligned());
        let start = start.ok_or(Error::Misaligned { alignment: align_of::<T>() })?;
        let elements = NonNull::slice_from_raw_parts(start, tensor.bytes / size_of::<T>());
        Ok(MappedToRead(Mapped { elements, tensor, device: self }))
    }
}

impl Tensor {
    /// Returns the buffer's address. No mapping is open, and no work on the buffer is in flight.
    pub(crate) fn map(&mut self, queue: &ffi::Queue) -> Result<usize> {
        let address = match &mut self.origin {
            Origin::Host { host, is_imported: true } => return Ok(host.address),
            Origin::DmaBuf(dma_buf, _) => dma_buf.start_access(self.allocated)?,
            _ => queue.map(&self.buffer.memory, self.allocated)?,
        };
        Ok(*lock(&self.mapping).insert(address))
    }

    /// Whoever can call this holds no guard, since a guard borrows the tensor mutably.
    pub(crate) fn unmap(&self, queue: &ffi::Queue) -> Result {
        let mut mapping = lock(&self.mapping);
        let Some(address) = *mapping else { return Ok(()) };
        match &self.origin {
            Origin::DmaBuf(dma_buf, _) => dma_buf.end_access()?,
            _ => queue.unmap(&self.buffer.memory, address)?,
        }
        *mapping = None;
        // Another queue may be the next to use the tensor.
        queue.finish()
    }
}

impl<T: Element> Mapped<'_, T> {
    /// Like the slice's own method, but `data` may end with the last row, before its padding.
    ///
    /// # Panics
    ///
    /// If `data` has any other length.
    pub fn copy_from_slice(&mut self, data: &[T]) {
        let len = if data.len() == self.tensor.info.buffer_len() { data.len() } else { self.len() };
        self[..len].copy_from_slice(data);
    }
}

impl<T> Mapped<'_, T> {
    /// Like dropping, but reports a failure. Otherwise the tensor's next use tries again.
    pub fn unmap(self) -> Result {
        self.tensor.unmap(self.device.queue())
    }
}

impl<T> Deref for Mapped<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is mapped, aligned and initialised, and any bits are a `T`. All queues
        // were idle, and the borrow of the tensor keeps new work off it.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> DerefMut for Mapped<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and there is one guard for each tensor.
        unsafe { self.elements.as_mut() }
    }
}

impl<T> Drop for Mapped<'_, T> {
    fn drop(&mut self) {
        let _ = self.tensor.unmap(self.device.queue());
    }
}
