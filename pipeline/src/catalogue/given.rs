//! Reads a setting from what an interface was given.

use clops_core::{DType, Element};
use std::fmt::Display;
use std::str::FromStr;

/// A Python object, or some text of a command line.
pub trait Given: Display + Sized {
    type Error: From<clops_core::Error>;

    fn invalid(message: String) -> Self::Error;
    fn overflow(message: String) -> Self::Error {
        Self::invalid(message)
    }
    fn is_nothing(&self) -> bool;
    fn is_one_number(&self) -> bool;
    /// Which of these names it is.
    fn position<'a>(&self, names: impl Iterator<Item = &'a str>) -> Option<usize>;
    fn flag(&self) -> Result<bool, Self::Error>;
    fn integer(&self) -> Result<i64, Self::Error>;
    fn real(&self) -> Result<f32, Self::Error>;
    fn dtype(&self) -> Result<DType, Self::Error>;
    fn literal(&self) -> Result<Literal, Self::Error>;
    /// Those of a list.
    fn items(&self) -> Result<impl ExactSizeIterator<Item = Self>, Self::Error>;
    /// Those of a tuple.
    fn fields(&self) -> Result<impl ExactSizeIterator<Item = Self>, Self::Error> {
        self.items()
    }
}

pub trait Setting: Sized {
    /// How a command's help shows it. A flag has nothing to show.
    fn form() -> String;

    fn read<G: Given>(given: &G) -> Result<Self, G::Error>;

    /// What it is when it is left out, if it may be.
    fn absent() -> Option<Self> {
        None
    }
}

/// Reads the next of several settings.
pub fn next<T: Setting, G: Given>(all: &mut impl Iterator<Item = G>) -> Result<T, G::Error> {
    match (all.next(), T::absent()) {
        (Some(given), None) => T::read(&given),
        (Some(given), _) if !given.is_nothing() => T::read(&given),
        (_, absent) => absent.ok_or_else(|| G::invalid("a setting is missing".into())),
    }
}

macro_rules! integers {
    ($($type:ty: $error:ident $what:literal),*) => {$(
        impl Setting for $type {
            fn form() -> String {
                "N".into()
            }

            fn read<G: Given>(given: &G) -> Result<Self, G::Error> {
                given.integer()?.try_into().map_err(|_| G::$error(format!("{} cannot be {given}", $what)))
            }
        }
    )*};
}

integers!(u8: overflow "a level", u16: invalid "a point's number", i32: overflow "an axis or a zero point", i64: overflow "a position", isize: overflow "a width", usize: invalid "a size or a count");

macro_rules! as_given {
    ($($type:ty: $method:ident, $form:literal, $absent:expr;)*) => {$(
        impl Setting for $type {
            fn form() -> String {
                $form.into()
            }

            fn read<G: Given>(given: &G) -> Result<Self, G::Error> {
                given.$method()
            }

            fn absent() -> Option<Self> {
                $absent
            }
        }
    )*};
}

as_given! {
    bool: flag, "", Some(false);
    f32: real, "X", None;
    DType: dtype, "TYPE", None;
    Literal: literal, "VALUE", None;
}

impl<T: Setting> Setting for Option<T> {
    fn form() -> String {
        T::form()
    }

    fn read<G: Given>(given: &G) -> Result<Self, G::Error> {
        (!given.is_nothing()).then(|| T::read(given)).transpose()
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Setting> Setting for Vec<T> {
    fn form() -> String {
        format!("{},...", T::form())
    }

    fn read<G: Given>(given: &G) -> Result<Self, G::Error> {
        given.items()?.map(|item| T::read(&item)).collect()
    }
}

impl<T: Setting + Copy + Default, const N: usize> Setting for [T; N] {
    fn form() -> String {
        vec![T::form(); N].join(":")
    }

    fn read<G: Given>(given: &G) -> Result<Self, G::Error> {
        let (mut fields, mut values) = (given.fields()?, [T::default(); N]);
        if fields.len() != N {
            return Err(G::invalid(format!("expected {N} values, found {given}")));
        }
        values.iter_mut().try_for_each(|value| next(&mut fields).map(|it| *value = it))?;
        Ok(values)
    }
}

/// One element, whose type is known only with the tensors.
pub enum Literal {
    Bytes(Vec<u8>),
    Text(String),
}

impl Literal {
    /// As an element of type `dtype`, which `T` stores.
    pub(super) fn of<T: Element + FromStr + ToString, G: Given>(
        &self,
        dtype: DType,
    ) -> Result<T, G::Error> {
        let text = match self {
            Self::Bytes(bytes) => {
                return bytemuck::try_pod_read_unaligned(bytes)
                    .map_err(|_| G::invalid("the value must be one element".into()));
            }
            Self::Text(text) => text.as_str(),
        };
        let number = match (dtype, text) {
            (DType::Bool, "true" | "1") => "1",
            (DType::Bool, "false" | "0") => "0",
            (DType::Bool, _) => "",
            _ => text,
        };
        // A float parses to infinity where an integer would fail.
        let is_infinite = |text: &str| text.to_lowercase().contains("inf");
        let value = number
            .parse()
            .ok()
            .filter(|value: &T| is_infinite(&value.to_string()) == is_infinite(text));
        value.ok_or_else(|| G::invalid(format!("'{text}' is not a value of type {dtype}")))
    }
}
