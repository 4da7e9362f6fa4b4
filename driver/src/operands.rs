#![allow(unsafe_code, reason = "a run trusts `Many`")]

use crate::{Tensor, TensorView, TensorViewMut};
use clops_core::TensorInfo;
use clops_core::plan::Infos;

mod sealed {
    use super::TensorView;

    pub trait One {
        fn seen(&self) -> TensorView<'_>;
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
use sealed::One;

/// A [`Tensor`], a reference to one, or a [`TensorView`]. This trait is sealed.
pub trait AsTensorView: One {}

/// The inputs of a run, in the order of [`Operator::inputs`](clops_core::Operator::inputs): one
/// [tensor or view](AsTensorView), an array or slice of them, or a tuple of up to six that mixes the
/// two. A `Fill` takes `()`. This trait is sealed.
pub trait Inputs: Many {}

impl<T: Many> Inputs for T {}

/// One of several outputs: a [`Tensor`], a mutable reference to one, or a [`TensorViewMut`]. This trait is sealed.
pub trait Output: One {}

impl AsTensorView for Tensor {}
impl AsTensorView for &Tensor {}
impl AsTensorView for TensorView<'_> {}
impl Output for Tensor {}
impl Output for &mut Tensor {}
impl Output for TensorViewMut<'_> {}

macro_rules! one {
    ($($type:ty => $seen:expr;)*) => {$(
        impl One for $type {
            fn seen(&self) -> TensorView<'_> {
                $seen(self)
            }
        }
    )*};
}

one! {
    Tensor => Tensor::as_view;
    &Tensor => Tensor::as_view;
    &mut Tensor => Tensor::as_view;
    TensorView<'_> => Clone::clone;
    TensorViewMut<'_> => TensorViewMut::as_view;
}

macro_rules! many {
    ($([$($generics:tt)*] $type:ty => $as_slice:expr;)*) => {$(
        // SAFETY: it only borrows.
        unsafe impl<$($generics)*> Many for $type {
            fn len(&self) -> usize {
                <[_]>::len($as_slice(self))
            }

            fn get(&self, number: usize) -> TensorView<'_> {
                let all: &[_] = $as_slice(self);
                all[number].seen()
            }
        }
    )*};
}

many! {
    [] () => (|_| &[] as &[Tensor]);
    [] &Tensor => std::slice::from_ref;
    [] TensorView<'_> => std::slice::from_ref;
    [T: AsTensorView, const N: usize] [T; N] => <[T; N]>::as_slice;
    [T: AsTensorView, const N: usize] &[T; N] => <[T; N]>::as_slice;
    [T: AsTensorView] &[T] => std::ops::Deref::deref;
    [T: AsTensorView] &Vec<T> => Vec::as_slice;
    [] &mut Tensor => std::slice::from_ref;
    [] TensorViewMut<'_> => std::slice::from_ref;
    [T: Output, const N: usize] &mut [T; N] => <[T; N]>::as_slice;
    [T: Output] &mut [T] => std::ops::Deref::deref;
    [T: Output] &mut Vec<T> => Vec::as_slice;
}

macro_rules! tuples {
    ($(($($type:ident $field:tt),*))*) => {$(
        // SAFETY: it only borrows.
        unsafe impl<$($type: AsTensorView),*> Many for ($($type,)*) {
            fn len(&self) -> usize {
                [$($field),*].len()
            }

            fn get(&self, input: usize) -> TensorView<'_> {
                [$(self.$field.seen()),*][input]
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

/// The outputs of a run: `&mut` of a [`Tensor`], a [`TensorViewMut`], or `&mut` of an array, a slice or a
/// vector of [several](Output). This trait is sealed.
pub trait Outputs: Many {}

impl Outputs for &mut Tensor {}
impl Outputs for TensorViewMut<'_> {}
impl<T: Output, const N: usize> Outputs for &mut [T; N] {}
impl<T: Output> Outputs for &mut [T] {}
impl<T: Output> Outputs for &mut Vec<T> {}

pub(crate) fn each(all: &dyn Many) -> impl Iterator<Item = TensorView<'_>> + Clone {
    (0..all.len()).map(|number| all.get(number))
}

impl Infos for &dyn Many {
    fn count(&self) -> usize {
        self.len()
    }

    fn info(&self, number: usize) -> &TensorInfo {
        self.get(number).info
    }
}
