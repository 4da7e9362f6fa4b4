//! Reads an operator's settings from Python's values.

use crate::array::dtype_of;
use crate::errors::{Result, value_error};
use clops_core::*;
use numpy::PyArrayDescr;
use pyo3::prelude::*;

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

impl<T: Setting> Setting for Vec<T> {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        object.try_iter()?.map(|item| T::read(&item?)).collect()
    }
}

impl<T: Setting, const N: usize> Setting for [T; N] {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        Vec::read(object)?
            .try_into()
            .or_else(|_| value_error(format!("expected {N} values, found {object}")))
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
                let objects = object.try_iter()?.collect::<PyResult<Vec<_>>>()?;
                if objects.len() != [$(stringify!($field)),*].len() {
                    return value_error(format!("expected ({}), found {object}", stringify!($($field),*)));
                }
                let objects = &mut objects.into_iter();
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
    Frame: (
        format: PixelFormat, size: [usize; 2], pitch: Option<usize>, batch: Option<usize>,
        matrix: ColorMatrix, full_range: bool, rotate: Rotation, mirror: bool
    ) => {
        let frame = pitch.into_iter().try_fold(Frame::new(format, size[0], size[1])?, Frame::with_pitch)?;
        let frame = batch.into_iter().try_fold(frame, Frame::with_batch)?;
        frame.with_matrix(matrix).with_full_range(full_range).with_rotation(rotate).with_mirror(mirror)
    };
    ModelInput: (
        size: [usize; 2], fit: Fit, short_side: Option<usize>, fill: u8, filter: Filter, channels: Channels,
        mean: [f32; 3], std: [f32; 3], dtype: DType, quant: Option<Quant>, layout: PictureLayout
    ) => {
        let model = ModelInput::new(size[0], size[1]).fit(short_side.map_or(fit, Fit::ShortSide));
        let model = model.fill(fill).filter(filter).channels(channels).normalize(mean, std).layout(layout);
        quant.map_or(model.cast(dtype), |quant| model.quantize(dtype, quant))
    };
    DetectOptions: (score: f32, iou: f32, most: usize, candidates: Option<usize>, classes: Option<usize>) => {
        let options = DetectOptions::new().score(score).iou(iou).most(most);
        classes.into_iter().fold(candidates.into_iter().fold(options, DetectOptions::candidates), DetectOptions::classes)
    };
    SuppressionOptions: (most: usize, iou: f32, score: Option<f32>, centred: bool, index_type: DType) => {
        let options = score.into_iter().fold(SuppressionOptions::new(most, iou), SuppressionOptions::score);
        if centred { options.centred() } else { options }.index_type(index_type)
    };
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
    let text = object.str()?;
    all.clone().find(|(name, _)| text == **name).map(|(_, value)| value).map_or_else(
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
    Rotation: "0" None, "90" By90, "180" By180, "270" By270;
    Start: "data" Data, "zeros" Zeros, "in place" InPlace;
}

impl Setting for PixelFormat {
    fn read(object: &Bound<PyAny>) -> Result<Self> {
        named(object, Self::ALL.iter().map(|&it| (it.name(), it)))
    }
}
