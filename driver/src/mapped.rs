#![allow(unsafe_code, reason = "a mapping is a raw address")]

use crate::context::lock;
use crate::error::{Error, Result};
use crate::tensor::Origin;
use crate::transfer::{DMA_BUF, check_element};
use crate::{Device, Tensor};
use clops_core::{Element, Operand};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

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

// SAFETY: the guard stands for a `&mut [T]`, and OpenCL may unmap on any thread.
unsafe impl<T: Send> Send for Mapped<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Mapped<'_, T> {}

impl Device {
    /// Waits for all work on the device, and lends out the tensor's buffer.
    ///
    /// `T` is the tensor's element type. On an SoC nothing is copied for a
    /// [host-visible tensor](Self::host_visible_tensor) or [imported memory](Self::import_host).
    pub fn map<'a, T: Element>(&'a self, tensor: &'a mut Tensor) -> Result<Mapped<'a, T>> {
        check_element::<T>(Operand::Output, tensor)?;
        self.claim(Operand::Output, tensor)?;
        self.context().finish_all()?;
        let address = match &tensor.origin {
            Origin::Host(host) => host.address,
            Origin::OpenCl { .. } => *lock(&tensor.mapping)
                .insert(self.queue().map(&tensor.buffer.memory, tensor.allocated)?),
            _ => return Err(DMA_BUF),
        };
        let start = NonNull::new(std::ptr::with_exposed_provenance_mut::<T>(address));
        let start = start.filter(|start| start.is_aligned());
        let start = start.ok_or(Error::Misaligned { alignment: align_of::<T>() })?;
        let elements = NonNull::slice_from_raw_parts(start, tensor.bytes / size_of::<T>());
        Ok(Mapped { elements, tensor, device: self })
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
