//! Copies between the host and a tensor's whole buffer, gaps and all.

use crate::error::{Error, Result};
use crate::origin::Origin;
use crate::{Device, Tensor};
use cl_sys::CL_MEM_READ_WRITE;
use clops_core::{Element, Operand, TensorInfo};
use std::sync::atomic::Ordering::Relaxed;

impl Device {
    /// A new tensor whose buffer is `data`, which may go on past the view, as a camera's does.
    ///
    /// For a type known only at run time, upload a `U8` tensor and take a [view](Tensor::view) of it.
    pub fn upload<T: Element>(&self, info: &TensorInfo, data: &[T]) -> Result<Tensor> {
        if size_of_val(data) < info.buffer_bytes() {
            return Err(Error::Length { expected: info.buffer_bytes(), found: size_of_val(data) });
        }
        let mut tensor = self.allocate(info, size_of_val(data), CL_MEM_READ_WRITE)?;
        self.write(&mut tensor, data)?;
        Ok(tensor)
    }

    /// Replaces the start of the tensor's buffer by `data`, after earlier work on this queue.
    ///
    /// `T` is the tensor's element type. `data` may be shorter than the buffer, as when a frame has
    /// fewer points.
    pub fn write<T: Element>(&self, tensor: &mut Tensor, data: &[T]) -> Result {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        self.check_transfer::<T>(Operand::Output, tensor, bytes.len())?;
        tensor.used = tensor.used.max(bytes.len());
        match tensor.origin {
            _ if bytes.is_empty() => Ok(()),
            Origin::OpenCl { .. } => self.waited(self.queue().write(&tensor.buffer.memory, bytes)),
            _ => {
                let mut mapped = self.map(tensor)?;
                mapped[..data.len()].copy_from_slice(data);
                mapped.unmap()
            }
        }
    }

    /// Waits for this queue, and fills `data` from the start of the tensor's buffer.
    ///
    /// Imported memory cannot be read in this way: [`map`](Self::map) it.
    pub fn read<T: Element>(&self, tensor: &Tensor, data: &mut [T]) -> Result {
        self.read_from(tensor, 0, data)
    }

    /// Like [`read`](Self::read), from element `first` of the buffer.
    pub fn read_from<T: Element>(&self, tensor: &Tensor, first: usize, data: &mut [T]) -> Result {
        let (bytes, offset): (&mut [u8], _) =
            (bytemuck::cast_slice_mut(data), first.saturating_mul(size_of::<T>()));
        self.check_transfer::<T>(Operand::Input(0), tensor, bytes.len().saturating_add(offset))?;
        let read = match tensor.origin {
            _ if bytes.is_empty() => self.queue().finish(),
            Origin::OpenCl { .. } => self.queue().read(&tensor.buffer.memory, offset, bytes),
            _ => return Err(Error::Unusable { reason: "imported memory is read by mapping it" }),
        };
        self.waited_for(tensor.producer.load(Relaxed), read)
    }

    /// Like [`read`](Self::read), into a new vector of the whole buffer. That has the padding after
    /// the last row only if an upload or a write brought it.
    pub fn download<T: Element>(&self, tensor: &Tensor) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); tensor.used / size_of::<T>()];
        self.read(tensor, &mut data)?;
        Ok(data)
    }

    fn check_transfer<T: Element>(
        &self,
        operand: Operand,
        tensor: &Tensor,
        found: usize,
    ) -> Result {
        tensor.check_element::<T>(operand)?;
        if found > tensor.bytes {
            return Err(Error::Length { expected: tensor.bytes, found });
        }
        self.claim(operand, tensor)
    }
}
