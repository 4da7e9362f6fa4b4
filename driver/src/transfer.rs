//! Copies between the host and a tensor's whole buffer, gaps and all.

use crate::error::{Error, Result};
use crate::tensor::Origin;
use crate::{Device, Tensor};
use clops_core::{Element, Operand, TensorInfo, plan};

/// `T` stores the tensor's type.
pub(crate) fn check_element<T: Element>(operand: Operand, tensor: &Tensor) -> Result {
    let (expected, found) = (tensor.info.dtype(), T::DTYPE);
    if found == plan::stored_as(expected) {
        return Ok(());
    }
    Err(clops_core::Error::Type { operand, expected, found }.into())
}

pub(crate) const DMA_BUF: Error = Error::Unusable {
    reason: "the host reaches an imported dma-buf through its own mapping, not through OpenCL",
};

impl Device {
    /// A new tensor whose whole buffer is `data`.
    ///
    /// For a type known only at run time, upload a `U8` tensor and take a [view](Tensor::view) of it.
    pub fn upload<T: Element>(&self, info: &TensorInfo, data: &[T]) -> Result<Tensor> {
        if size_of_val(data) != info.buffer_bytes() {
            return Err(Error::Length { expected: info.buffer_bytes(), found: size_of_val(data) });
        }
        let mut tensor = self.tensor(info)?;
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
        match tensor.origin {
            _ if bytes.is_empty() => Ok(()),
            Origin::OpenCl { .. } => self.queue().write(&tensor.buffer.memory, bytes),
            _ => self.map(tensor).map(|mut mapped| mapped[..bytes.len()].copy_from_slice(bytes)),
        }
    }

    /// Waits for this queue, and fills `data` from the start of the tensor's buffer.
    ///
    /// Imported memory cannot be read in this way: [`map`](Self::map) it.
    pub fn read<T: Element>(&self, tensor: &Tensor, data: &mut [T]) -> Result {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(data);
        self.check_transfer::<T>(Operand::Input(0), tensor, bytes.len())?;
        match tensor.origin {
            _ if bytes.is_empty() => self.finish(),
            Origin::OpenCl { .. } => self.queue().read(&tensor.buffer.memory, bytes),
            Origin::Host(_) => {
                Err(Error::Unusable { reason: "imported host memory is read by mapping it" })
            }
            _ => Err(DMA_BUF),
        }
    }

    /// Like [`read`](Self::read), into a new vector of the whole buffer.
    pub fn download<T: Element>(&self, tensor: &Tensor) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); tensor.bytes / size_of::<T>()];
        self.read(tensor, &mut data)?;
        Ok(data)
    }

    fn check_transfer<T: Element>(
        &self,
        operand: Operand,
        tensor: &Tensor,
        found: usize,
    ) -> Result {
        check_element::<T>(operand, tensor)?;
        if found > tensor.bytes {
            return Err(Error::Length { expected: tensor.bytes, found });
        }
        self.claim(operand, tensor)
    }
}
