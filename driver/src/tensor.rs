use crate::bound::Buffer;
use crate::context::{Context, lock};
use crate::error::{Error, Result};
use crate::origin::Origin;
use crate::{Device, ffi};
use cl_sys::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};
use clops_core::{Element, Operand, TensorInfo, plan};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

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
    /// `bytes`, without a gap after the last row that nothing has been written to.
    pub(crate) used: usize,
    /// The address of a mapping that is still open.
    pub(crate) mapping: Mutex<Option<usize>>,
    /// The thread whose alarms bear on its elements, or 0.
    pub(crate) producer: AtomicUsize,
    pub(crate) context: Arc<Context>,
}

impl Device {
    /// A tensor whose buffer holds zero bits. This waits for the queue.
    ///
    /// If its rows are padded, the last one is too, as in a camera's buffer.
    pub fn tensor(&self, info: &TensorInfo) -> Result<Tensor> {
        self.allocate(info, info.buffer_bytes(), CL_MEM_READ_WRITE)
    }

    /// Like [`tensor`](Self::tensor), in memory that an SoC can [`map`](Self::map) without copying.
    pub fn host_visible_tensor(&self, info: &TensorInfo) -> Result<Tensor> {
        self.allocate(info, info.buffer_bytes(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)
    }

    /// A tensor of at least `used` bytes, which hold the view.
    pub(crate) fn allocate(&self, info: &TensorInfo, used: usize, flags: u64) -> Result<Tensor> {
        self.context().check_size(used as u64)?;
        let pitched = plan::pitched_bytes(info).min(isize::MAX as usize);
        let bytes = self.context().check_size(pitched as u64).map_or(used, |()| used.max(pitched));
        // Kernels may then read whole blocks.
        let allocated = bytes.max(1).next_multiple_of(16);
        let memory = self.context().handle.buffer(flags, allocated)?;
        // No queue may ever see what the memory held before. A lazy allocation fails here too.
        self.queue().zero(&memory, allocated)?;
        self.finish()?;
        let mut tensor = self.wrap(info, memory, Origin::OpenCl { is_writable: true }, allocated);
        (tensor.bytes, tensor.used) = (bytes, used);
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
            used: bytes,
            mapping: Mutex::default(),
            producer: AtomicUsize::new(0),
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
        TensorView { tensor: self, info, is_one_of_many: false }
    }

    /// Like [`view`](Self::view), as an output.
    pub fn view_mut<'a>(&'a mut self, info: &'a TensorInfo) -> TensorViewMut<'a> {
        TensorViewMut(self.view(info))
    }

    /// Whether runs and mappings may write it. A foreign buffer may be read-only.
    pub fn is_writable(&self) -> bool {
        match &self.origin {
            Origin::OpenCl { is_writable } => *is_writable,
            Origin::DmaBuf(dma_buf, _) => dma_buf.is_writable,
            Origin::Host { .. } => true,
        }
    }

    /// `T` stores the tensor's type.
    pub(crate) fn check_element<T: Element>(&self, operand: Operand) -> Result {
        let (expected, found) = (self.info.dtype(), T::DTYPE);
        if found == expected.stored_as() {
            return Ok(());
        }
        Err(clops_core::Error::Type { operand, expected, found }.into())
    }

    /// The tensor as an input, to stand in one list with views.
    pub fn as_view(&self) -> TensorView<'_> {
        self.view(&self.info)
    }

    /// Inputs and an output of one run in this one buffer, such as two slots of a ring.
    ///
    /// Fails with [`Error::Aliased`] unless each input ends before the output starts, starts after
    /// it ends, or keeps to another part of the same rows.
    ///
    /// ```
    /// # use clops_core::{DType, Reverse, TensorInfo};
    /// let gpu = clops_driver::Device::open()?;
    /// let slots = TensorInfo::new(DType::U8, &[2, 3])?;
    /// let (first, second) = (slots.narrow(0, 0, 1)?, slots.narrow(0, 1, 1)?);
    /// let mut ring = gpu.upload(&slots, &[1u8, 2, 3, 0, 0, 0])?;
    ///
    /// let (inputs, output) = ring.disjoint_views([&first], &second)?;
    /// gpu.configure(&Reverse::new(&first, &[1])?)?.run(inputs, output)?;
    /// assert_eq!(gpu.download::<u8>(&ring)?, [1, 2, 3, 3, 2, 1]);
    /// # Ok::<(), clops_driver::Error>(())
    /// ```
    pub fn disjoint_views<'a, const N: usize>(
        &'a mut self,
        inputs: [&'a TensorInfo; N],
        output: &'a TensorInfo,
    ) -> Result<([TensorView<'a>; N], TensorViewMut<'a>)> {
        match inputs.iter().position(|input| !plan::are_disjoint(input, output)) {
            Some(input) => Err(Error::Aliased { input }),
            None => Ok((inputs.map(|info| self.view(info)), TensorViewMut(self.view(output)))),
        }
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        if let Origin::Host { host, .. } = &mut self.origin {
            host.is_idle = self.context.finish_all().is_ok();
        }
        // Some drivers keep a buffer for as long as it is mapped. And memory that the driver copies,
        // which may be a file's, gets the last results only by a mapping.
        let is_copied = matches!(self.origin, Origin::Host { is_imported: false, .. });
        let is_mapped = lock(&self.mapping).is_some();
        if (is_mapped || is_copied)
            && let Ok(queue) = self.context.handle.queue(self.context.info.id)
        {
            if !is_mapped {
                let _ = self.map(&queue);
            }
            let _ = self.unmap(&queue);
        }
    }
}

/// A tensor to read, under a descriptor of the caller's.
#[derive(Clone, Copy, Debug)]
pub struct TensorView<'a> {
    pub(crate) tensor: &'a Tensor,
    pub(crate) info: &'a TensorInfo,
    /// The buffer's length then says nothing of this view's layout.
    pub(crate) is_one_of_many: bool,
}

impl<'a> From<&'a Tensor> for TensorView<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        tensor.view(&tensor.info)
    }
}

impl<'a> TensorView<'a> {
    /// The descriptor.
    pub fn info(&self) -> &'a TensorInfo {
        self.info
    }

    /// For a buffer that holds other tensors too.
    #[doc(hidden)]
    pub fn one_of_many(self) -> Self {
        Self { is_one_of_many: true, ..self }
    }

    /// Whether a run on `device` can use the tensor through this view.
    #[doc(hidden)]
    pub fn check(&self, device: &Device, operand: Operand) -> Result {
        plan::check_buffer(operand, self.info, self.tensor.bytes)?;
        device.claim(operand, self.tensor)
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

impl TensorViewMut<'_> {
    /// The same elements, to be read.
    pub fn as_view(&self) -> TensorView<'_> {
        self.0
    }
}
