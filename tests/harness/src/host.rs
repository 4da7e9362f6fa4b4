use clops_core::{Element, Error, TensorInfo, View, ViewMut};

/// A view with a buffer of its own, which may be longer than the view needs.
#[derive(Clone, Debug, PartialEq)]
pub struct HostTensor {
    /// The view.
    pub info: TensorInfo,
    /// The buffer.
    pub bytes: Vec<u8>,
}

impl HostTensor {
    /// A buffer of zero bits.
    pub fn zeroed(info: &TensorInfo) -> Self {
        Self { info: info.clone(), bytes: vec![0; info.buffer_bytes()] }
    }

    /// A dense tensor.
    pub fn of<T: Element>(shape: &[usize], elements: &[T]) -> Result<Self, Error> {
        Ok(Self {
            info: TensorInfo::new(T::DTYPE, shape)?,
            bytes: bytemuck::cast_slice(elements).to_vec(),
        })
    }

    /// The whole buffer, as elements.
    pub fn elements<T: Element>(&self) -> Vec<T> {
        self.bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }

    /// For reading.
    pub fn view(&self) -> View<'_> {
        View::from_bytes(&self.info, &self.bytes)
    }

    /// For writing.
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::from_bytes(&self.info, &mut self.bytes)
    }
}
