//! The spellings of the operators' attributes.

use crate::usage::{one_of, wrong_usage};
use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clops_core::{AxisRange, DType, DepthOrder, Element, PadMode, Quant, Reduction};
use std::str::FromStr;
use std::sync::LazyLock;

pub const PAD_MODES: &[(&str, PadMode)] = &[
    ("constant", PadMode::Zero),
    ("edge", PadMode::Edge),
    ("reflect", PadMode::Reflect),
    ("wrap", PadMode::Wrap),
];
pub const DEPTH_ORDERS: &[(&str, DepthOrder)] =
    &[("dcr", DepthOrder::Dcr), ("crd", DepthOrder::Crd)];

#[derive(Clone, Copy)]
pub enum Reduce {
    By(Reduction),
    Mean,
}

pub fn reduction() -> impl TypedValueParser<Value = Reduce> {
    let names = Reduction::ALL.iter().map(|reduction| reduction.name()).chain(["mean"]);
    PossibleValuesParser::new(names).map(|name| {
        Reduction::ALL
            .iter()
            .find(|known| known.name() == name)
            .map_or(Reduce::Mean, |&known| Reduce::By(known))
    })
}

/// A type that needs no scale.
pub fn plain_dtype() -> impl TypedValueParser<Value = DType> {
    static PLAIN: LazyLock<Vec<DType>> = LazyLock::new(|| {
        DType::ALL.iter().copied().filter(|dtype| !dtype.is_quantized()).collect()
    });
    one_of(&PLAIN, DType::name)
}

/// Values between commas. It may be empty, for rank 0.
#[derive(Clone)]
pub struct List<T>(pub Vec<T>);

pub fn list<T: FromStr<Err: Into<anyhow::Error>>>(text: &str) -> Result<List<T>> {
    text.split_terminator(',')
        .map(|item| item.trim().parse().map_err(Into::into))
        .collect::<Result<_>>()
        .map(List)
}

#[derive(Clone)]
pub struct Pair(pub [isize; 2]);

impl FromStr for Pair {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (before, after) = text.split_once(':').context("expected BEFORE:AFTER, such as 1:1")?;
        Ok(Self([before.parse()?, after.parse()?]))
    }
}

pub fn size(text: &str) -> Result<[usize; 2]> {
    let (width, height) = text.split_once('x').context("expected WxH, such as 640x480")?;
    Ok([width.parse()?, height.parse()?])
}

pub fn quant(text: &str) -> Result<Quant> {
    let (scale, zero_point) =
        text.split_once(':').context("expected SCALE:ZERO, such as 0.5:128")?;
    let scale = scale.parse().with_context(|| format!("the scale is a number, not '{scale}'"))?;
    let zero_point = zero_point
        .parse()
        .with_context(|| format!("the zero point is a whole number, not '{zero_point}'"))?;
    Ok(Quant::new(scale, zero_point)?)
}

/// As in Python, a missing start or end is that of the axis.
pub fn range(text: &str) -> Result<AxisRange> {
    let (axis, range) = text.split_once('=').unwrap_or_default();
    let (start, end, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [start, end] => (start, end, ""),
        [start, end, step] => (start, end, step),
        _ => bail!("expected AXIS=START:END or AXIS=START:END:STEP, such as 0=10:20"),
    };
    let or = |text: &str, missing: i64| if text.is_empty() { Ok(missing) } else { text.parse() };
    let step = or(step, 1)?;
    let (first, last) = if step < 0 { (i64::MAX, i64::MIN) } else { (i64::MIN, i64::MAX) };
    Ok(AxisRange::new(axis.parse()?, or(start, first)?, or(end, last)?).step_by(step))
}

/// An element of type `dtype`, which `T` stores.
pub fn element<T: Element + FromStr + ToString>(dtype: DType, text: &str) -> Result<T> {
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
    value.ok_or_else(|| wrong_usage(format!("'{text}' is not a value of type {dtype}")))
}
