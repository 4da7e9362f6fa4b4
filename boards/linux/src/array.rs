use anyhow::Result;
use clops_core::{Element, TensorInfo, View, ViewMut};

/// A tensor in the command's own memory.
#[derive(Clone, PartialEq)]
pub struct Array {
    pub info: TensorInfo,
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn of<T: Element>(shape: &[usize], elements: &[T]) -> Result<Self> {
        Ok(Self {
            info: TensorInfo::new(T::DTYPE, shape)?,
            bytes: bytemuck::cast_slice(elements).to_vec(),
        })
    }

    pub fn view(&self) -> View<'_> {
        View::from_bytes(&self.info, &self.bytes)
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::from_bytes(&self.info, &mut self.bytes)
    }
}
