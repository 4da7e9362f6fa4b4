use crate::error::{Operand, Result};
use crate::{DType, Element, TensorInfo, Untyped, check};
use core::marker::PhantomData;

/// A descriptor with the memory that it describes, to be read.
///
/// The run that takes a view checks that the two agree.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub(crate) info: &'a TensorInfo,
    pub(crate) bytes: &'a [u8],
    stored_as: DType,
}

impl<'a> View<'a> {
    /// A view of typed elements.
    pub fn new<T: Element>(info: &'a TensorInfo, buffer: &'a [T]) -> Self {
        Self { info, bytes: bytemuck::cast_slice(buffer), stored_as: T::DTYPE }
    }

    /// A view of native-endian bytes, of any alignment.
    pub fn from_bytes(info: &'a TensorInfo, bytes: &'a [u8]) -> Self {
        Self { info, bytes, stored_as: info.dtype().stored_as() }
    }

    /// The descriptor.
    pub fn info(&self) -> &'a TensorInfo {
        self.info
    }

    /// The whole buffer.
    #[doc(hidden)]
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    #[doc(hidden)]
    pub fn check(&self, operand: Operand) -> Result {
        let dtype = self.info.dtype();
        if self.stored_as != dtype.stored_as() {
            check::dtype(operand, self.stored_as, dtype)?;
        }
        check::buffer(operand, self.info, self.bytes.len())
    }
}

impl AsRef<TensorInfo> for View<'_> {
    fn as_ref(&self) -> &TensorInfo {
        self.info
    }
}

/// A descriptor with the memory that it describes, to be written.
///
/// Bytes of the buffer that lie outside the view are never touched.
#[derive(Debug)]
pub struct ViewMut<'a, T = Untyped> {
    pub(crate) info: &'a TensorInfo,
    pub(crate) bytes: &'a mut [u8],
    stored_as: DType,
    storage: PhantomData<T>,
}

impl<T> AsRef<TensorInfo> for ViewMut<'_, T> {
    fn as_ref(&self) -> &TensorInfo {
        self.info
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    /// A view of typed elements. Only the code for `T` is linked.
    pub fn new(info: &'a TensorInfo, buffer: &'a mut [T]) -> Self {
        let bytes = bytemuck::cast_slice_mut(buffer);
        Self { info, bytes, stored_as: T::DTYPE, storage: PhantomData }
    }
}

impl<'a> ViewMut<'a> {
    /// A view of native-endian bytes, of any alignment.
    pub fn from_bytes(info: &'a TensorInfo, bytes: &'a mut [u8]) -> Self {
        Self { info, bytes, stored_as: info.dtype().stored_as(), storage: PhantomData }
    }
}

impl<'a, T> ViewMut<'a, T> {
    /// The descriptor.
    pub fn info(&self) -> &'a TensorInfo {
        self.info
    }

    /// The same view for a shorter time, with its type known only at run time.
    pub fn reborrow(&mut self) -> ViewMut<'_> {
        let Self { info, stored_as, .. } = *self;
        ViewMut { info, bytes: self.bytes, stored_as, storage: PhantomData }
    }

    /// The whole buffer.
    #[doc(hidden)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes
    }

    pub(crate) fn untyped(self) -> ViewMut<'a> {
        let Self { info, bytes, stored_as, .. } = self;
        ViewMut { info, bytes, stored_as, storage: PhantomData }
    }

    /// The same elements, to be read.
    pub fn as_view(&self) -> View<'_> {
        View { info: self.info, bytes: self.bytes, stored_as: self.stored_as }
    }
}
