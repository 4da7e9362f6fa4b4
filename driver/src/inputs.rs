use crate::{Tensor, TensorView};

mod sealed {
    use super::TensorView;

    pub trait One {
        fn as_view(&self) -> TensorView<'_>;
    }

    pub trait Many {
        fn len(&self) -> usize;
        fn get(&self, input: usize) -> TensorView<'_>;
    }
}
pub(crate) use sealed::{Many, One};

/// A [`Tensor`], a reference to one, or a [`TensorView`]. This trait is sealed.
pub trait AsTensorView: One {}

/// The inputs of a run: one [tensor or view](AsTensorView), or an array or slice of them, in the
/// order of [`Operator::inputs`](clops_core::Operator::inputs). A `Fill` takes `()`. This trait is
/// sealed.
pub trait Inputs: Many {}

impl<T: One> AsTensorView for T {}
impl<T: Many> Inputs for T {}

impl One for Tensor {
    fn as_view(&self) -> TensorView<'_> {
        self.view(self.info())
    }
}

impl One for &Tensor {
    fn as_view(&self) -> TensorView<'_> {
        self.view(self.info())
    }
}

impl One for TensorView<'_> {
    fn as_view(&self) -> TensorView<'_> {
        *self
    }
}

macro_rules! inputs {
    ($([$($generics:tt)*] $type:ty => $as_slice:expr;)*) => {$(
        impl<$($generics)*> Many for $type {
            fn len(&self) -> usize {
                <[_]>::len($as_slice(self))
            }

            fn get(&self, input: usize) -> TensorView<'_> {
                let all: &[_] = $as_slice(self);
                all[input].as_view()
            }
        }
    )*};
}

inputs! {
    [] () => (|_| &[] as &[Tensor]);
    [] &Tensor => std::slice::from_ref;
    [] TensorView<'_> => std::slice::from_ref;
    [T: AsTensorView, const N: usize] [T; N] => <[T; N]>::as_slice;
    [T: AsTensorView, const N: usize] &[T; N] => <[T; N]>::as_slice;
    [T: AsTensorView] &[T] => std::ops::Deref::deref;
    [T: AsTensorView] &Vec<T> => Vec::as_slice;
}
