//! Reads an operator's settings from Python's values.

use crate::array::dtype_of;
use crate::errors::{Result, value_error};
use crate::picture::Picture;
use clops_core::*;
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyTuple};

pub trait Setting: Sized {
    fn read(object: &Bound<PyAny>) -> Result<Self>;
}

/// Reads the next of several values.
pub fn next<'py, T: Setting>(objects: &mut impl Iterator<Item = Bound<'py, PyAny>>) -> Result<T> {
    objects.next().map_or_else(|| value_error("a setting is missing"), |object| T::read(&object))
}

macro_rules! as_python_has_them {
    ($($type:ty),*) => {$(
        impl Setting for $type {
            fn read(object: &Bound<PyAny>) -> Result<Self> {
                Ok(object.extract()?)
            }
        }
    )*};
}

impl Setting for bool {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        Ok(object.is_truthy()?)
    }
}

as_python_has_them!(u8, i32, i64, isize, f32);

impl Setting for usize {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        let number = isize::read(object)?;
        number.try_into().or_else(|_| value_error(format!("a size or a count cannot be {number}")))
    }
}

impl<T: Setting> Setting for Option<T> {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        (!object.is_none()).then(|| T::read(object)).transpose()
    }
}

/// The items of any iterable. A tuple's are read without Python's help.
fn items<'py>(
    object: &Bound<'py, PyAny>,
) -> Result<impl ExactSizeIterator<Item = Bound<'py, PyAny>>> {
    let tuple = match object.cast::<PyTuple>() {
        Ok(tuple) => tuple.clone(),
        _ => {
            object.py().get_type::<PyTuple>().call1((object,))?.cast_into().map_err(PyErr::from)?
        }
    };
    Ok(tuple.into_iter())
}

impl<T: Setting> Setting for Vec<T> {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        items(object)?.map(|item| T::read(&item)).collect()
    }
}

impl<T: Setting + Copy + Default, const N: usize> Setting for [T; N] {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        let (mut items, mut values) = (items(object)?, [T::default(); N]);
        if items.len() != N {
            return value_error(format!("expected {N} values, found {object}"));
        }
        values.iter_mut().try_for_each(|value| next(&mut items).map(|it| *value = it))?;
        Ok(values)
    }
}

/// Whether it is one number, of Python or of NumPy.
fn is_number(object: &Bound<PyAny>) -> bool {
    object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>() || object.len().is_err()
}

/// A level for each channel, or one for all.
struct Levels([f32; 3]);

impl Setting for Levels {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        Ok(Self(if is_number(object) { [f32::read(object)?; 3] } else { Setting::read(object)? }))
    }
}

/// Where a split cuts.
pub enum Sections {
    Equal(usize),
    At(Vec<i64>),
}

impl Setting for Sections {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        if is_number(object) {
            usize::read(object).map(Self::Equal)
        } else {
            Vec::read(object).map(Self::At)
        }
    }
}

impl Setting for Rotation {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        match i64::read(object)? {
            0 => Ok(Self::None),
            90 => Ok(Self::By90),
            180 => Ok(Self::By180),
            270 => Ok(Self::By270),
            other => value_error(format!("{other} is none of 0, 90, 180, 270")),
        }
    }
}

impl Setting for DType {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        dtype_of(&PyArrayDescr::new(object.py(), object)?)
    }
}

/// Each is a tuple of these fields.
macro_rules! from_tuples {
    ($($type:ty: ($($field:ident: $field_type:ty),*) => $make:expr;)*) => {$(
        impl Setting for $type {
            fn read(object: &Bound<PyAny>) -> Result<Self> {
                let objects = &mut items(object)?;
                if objects.len() != [$(stringify!($field)),*].len() {
                    return value_error(format!("expected ({}), found {object}", stringify!($($field),*)));
                }
                $(let $field: $field_type = next(objects)?;)*
                Ok($make)
            }
        }
    )*};
}

from_tuples! {
    Quant: (scale: f32, zero_point: i32) => Quant::new(scale, zero_point)?;
    Rect: (x: usize, y: usize, width: usize, height: usize) => Rect::new(x, y, width, height);
    AxisRange: (axis: i32, start: i64, end: i64, step: i64) => AxisRange::new(axis, start, end).step_by(step);
    TensorInfo: (shape: Vec<usize>, dtype: DType) => TensorInfo::new(dtype, &shape)?;
    Picture: (
        format: PixelFormat, planes: Option<usize>, size: Option<[usize; 2]>, pitches: Vec<usize>,
        rows: Option<usize>, offsets: Vec<usize>,
        matrix: ColorMatrix, is_full_range: bool, rotation: Rotation, is_mirrored: bool
    ) => Picture { format, planes, size, pitches, rows, offsets, matrix, is_full_range, rotation, is_mirrored };
    ModelInput: (
        size: [usize; 2], fit: Fit, short_side: Option<usize>, fill: u8, filter: Filter, channels: Channels,
        mean: Levels, std: Levels, dtype: DType, quant: Option<Quant>, layout: PictureLayout
    ) => {
        let model = ModelInput::new(size[0], size[1]).fit(short_side.map_or(fit, Fit::ShortSide));
        let model = model.fill(fill).filter(filter).channels(channels).normalize(mean.0, std.0).layout(layout);
        quant.map_or(model.cast(dtype), |quant| model.quantize(dtype, quant))
    };
    DetectOptions: (score: f32, iou: f32, most: usize, candidates: Option<usize>, classes: Option<usize>, size: Option<[usize; 2]>) => {
        let options = DetectOptions::new().score(score).iou(iou).most(most);
        let options = size.map_or(options, |[width, height]| options.size(width, height));
        classes.into_iter().fold(candidates.into_iter().fold(options, DetectOptions::candidates), DetectOptions::classes)
    };
    ScatterForm: (start: Start, like: Option<TensorInfo>, wraps: bool, skips: bool, includes_self: Option<bool>) =>
        ScatterForm { start, like, wraps, skips, includes_self };
    SuppressionOptions: (most: usize, iou: f32, score: Option<f32>, centred: bool, index_type: DType) => {
        let options = score.into_iter().fold(SuppressionOptions::new(most, iou), SuppressionOptions::score);
        if centred { options.centred() } else { options }.index_type(index_type)
    };
}

/// The settings that all scatters have.
pub struct ScatterForm {
    pub start: Start,
    pub like: Option<TensorInfo>,
    pub wraps: bool,
    pub skips: bool,
    pub includes_self: Option<bool>,
}

/// What a scatter's output starts as.
#[derive(Clone, Copy)]
pub enum Start {
    Data,
    Zeros,
    InPlace,
}

fn named<T: Copy>(
    object: &Bound<PyAny>,
    all: impl Iterator<Item = (&'static str, T)> + Clone,
) -> Result<T> {
    let text = object.str()?.encode_utf8()?;
    all.clone()
        .find(|(name, _)| text.as_bytes() == name.as_bytes())
        .map(|(_, value)| value)
        .map_or_else(
            || {
                value_error(format!(
                    "{object:?} is none of {}",
                    all.map(|it| it.0).collect::<Vec<_>>().join(", ")
                ))
            },
            Ok,
        )
}

macro_rules! by_name {
    ($($type:ident: $($name:literal $value:ident),*;)*) => {$(
        impl Setting for $type {
            fn read(object: &Bound<PyAny>) -> Result<Self> {
                named(object, [$(($name, Self::$value)),*].into_iter())
            }
        }
    )*};
}

by_name! {
    Aggregate: "max" Max, "min" Min, "sum" Sum, "mean" Mean;
    Channels: "rgb" Rgb, "bgr" Bgr, "grey" Grey;
    ColorMatrix: "bt601" Bt601, "bt709" Bt709;
    DepthOrder: "dcr" Dcr, "crd" Crd;
    Filter: "bilinear" Bilinear, "nearest" Nearest, "bilinear-aa" BilinearAa, "bicubic-aa" BicubicAa;
    Fit: "letterbox" Letterbox, "stretch" Stretch, "cover" Cover;
    PadMode: "constant" Zero, "edge" Edge, "reflect" Reflect, "wrap" Wrap;
    PictureLayout: "hwc" Hwc, "chw" Chw;
    Reduction: "update" Update, "add" Add, "sub" Sub, "mul" Mul, "min" Min, "max" Max;
    Start: "data" Data, "zeros" Zeros, "in place" InPlace;
}

impl Setting for PixelFormat {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        named(object, Self::ALL.iter().map(|&it| (it.name(), it)))
    }
}
