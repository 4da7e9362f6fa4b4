//! What the parsers of all options share.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clops_pipeline::catalogue::{Named, parse};

/// Accepts the name of one of `values`.
pub fn one_of<T: Copy + Send + Sync>(
    values: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(values.iter().map(|&value| name(value))).try_map(move |text| {
        values.iter().copied().find(|&value| name(value) == text).ok_or("unknown name")
    })
}

/// An error that exits with status 2, as clap's own do.
pub fn wrong_usage(message: impl std::fmt::Display) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, message).into()
}

/// Accepts a name of the catalogue.
pub fn named<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::all().map(|(name, _)| name)).try_map(|text| parse(&text))
}

/// One value with commas, where clap would take `Vec` for an option that is repeated.
pub type List<T> = Vec<T>;
