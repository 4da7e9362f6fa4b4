#![allow(unsafe_code, reason = "a run trusts `Many`")]

use crate::{Tensor, TensorView, TensorViewMut};

mod sealed {
    use super::TensorView;

    pub trait One {
        fn input(&self) -> TensorView<'_>;
    }

    pub trait Written {
        fn output(&self) -> TensorView<'_>;
    }

    /// # Safety
    ///
    /// It must give the same views each time, as a run checks them and then launches on them.
    #[expect(missing_docs, clippy::len_without_is_empty, reason = "only clops names it")]
    pub unsafe trait Many {
        fn len(&self) -> usize;
        fn get(&self, input: usize) -> TensorView<'_>;
    }
}
pub use sealed::Many;
use sealed::{One, Written};

/// A [`Tensor`], a reference to one, or a [`TensorView`]. This trait is sealed.
pub trait AsTensorView: One {}

/// The inputs of a run, in the order of [`Operator::inputs`](clops_core::Operator::inputs): one
/// [tensor or view](AsTensorView), an array or slice of them, or a tuple of up to six that mixes the
/// two. A `Fill` takes `()`. This trait is sealed.
pub trait Inputs: Many {}

impl<T: One> AsTensorView for T {}
impl<T: Many> Inputs for T {}

impl One for Tensor {
    fn input(&self) -> TensorView<'_> {
        self.as_view()
    }
}

impl One for &Tensor {
    fn input(&self) -> TensorView<'_> {
        self.as_view()
    }
}

impl One for TensorView<'_> {
    fn input(&self) -> TensorView<'_> {
        *self
    }
}

macro_rules! inputs {
    ($([$($generics:tt)*] $type:ty => $as_slice:expr;)*) => {$(
        // SAFETY: it only borrows.
        unsafe impl<$($generics)*> Many for $type {
            fn len(&self) -> usize {
                <[_]>::len($as_slice(self))
            }

            fn get(&self, input: usize) -> TensorView<'_> {
                let all: &[_] = $as_slice(self);
                all[input].input()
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

macro_rules! tuples {
    ($(($($type:ident $field:tt),*))*) => {$(
        // SAFETY: it only borrows.
        unsafe impl<$($type: AsTensorView),*> Many for ($($type,)*) {
            fn len(&self) -> usize {
                [$($field),*].len()
            }

            fn get(&self, input: usize) -> TensorView<'_> {
                [$(self.$field.input()),*][input]
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

/// One of several outputs: a [`Tensor`], a mutable reference to one, or a [`TensorViewMut`]. This trait is sealed.
pub trait Output: Written {}

macro_rules! outputs {
    ($($type:ty),*) => {$(
        impl Output for $type {}

        impl Written for $type {
            fn output(&self) -> TensorView<'_> {
                self.as_view()
            }
        }
    )*};
}

outputs!(Tensor, &mut Tensor, TensorViewMut<'_>);

/// The outputs of a run.
#[doc(hidden)]
#[derive(Debug)]
pub struct Outputs<'a, T>(pub &'a mut [T]);

// SAFETY: it only borrows.
unsafe impl<T: Output> Many for Outputs<'_, T> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, output: usize) -> TensorView<'_> {
        self.0[output].output()
    }
}
