//! The settings that have several parts.

use super::given::{Given, Setting, next};
use super::scatter::{ScatterForm, Start};
use crate::{DecoderOptions, Extra, Scores};
use clops_core::*;

/// Each is a tuple of these fields. The last ones may be left out if their types allow.
macro_rules! from_tuples {
    ($($type:ty $([$form:literal])?: ($($field:ident: $field_type:ty),*) => $make:expr;)*) => {$(
        impl Setting for $type {
            fn form() -> String {
                [$($form.into(),)? [$(stringify!($field)),*].join(":").to_uppercase()].into_iter().next().unwrap_or_default()
            }

            fn read<G: Given>(given: &G) -> Result<Self, G::Error> {
                let (fields, may_lack) = (&mut given.fields()?, [$(<$field_type>::absent().is_some()),*]);
                if may_lack.get(fields.len()..).is_none_or(|lacking| lacking.contains(&false)) {
                    return Err(G::invalid(format!("expected {}, found {given}", Self::form())));
                }
                $(let $field: $field_type = next(fields)?;)*
                Ok($make)
            }
        }
    )*};
}

from_tuples! {
    Quant ["SCALE:ZERO"]: (scale: f32, zero_point: i32) => Quant::new(scale, zero_point).map_err(|it| G::invalid(format!("{it}")))?;
    Rect: (x: usize, y: usize, width: usize, height: usize) => Rect::new(x, y, width, height);
    TensorInfo: (shape: Vec<usize>, dtype: DType) => TensorInfo::new(dtype, &shape)?;
    // As in Python, a missing start or end is that of the axis.
    AxisRange ["AXIS=START:END[:STEP]"]: (axis: i32, start: End, end: End, step: Option<i64>) => {
        let step = step.unwrap_or(1);
        let (first, last) = if step < 0 { (i64::MAX, i64::MIN) } else { (i64::MIN, i64::MAX) };
        AxisRange::new(axis, start.0.unwrap_or(first), end.0.unwrap_or(last)).step_by(step)
    };
    ModelInput: (
        size: [usize; 2], fit: Fit, short_side: Option<usize>, fill: u8, filter: Filter, channels: Channels,
        mean: OneOr<f32, [f32; 3]>, std: OneOr<f32, [f32; 3]>, dtype: DType, quant: Option<Quant>, layout: PictureLayout,
        border: Border
    ) => {
        let [mean, std] = [mean, std].map(|levels| match levels {
            OneOr::One(level) => [level; 3],
            OneOr::Several(levels) => levels,
        });
        let model = ModelInput::new(size[0], size[1]).fit(short_side.map_or(fit, Fit::ShortSide));
        let model = model.fill(fill).border(border).filter(filter).channels(channels).normalize(mean, std).layout(layout);
        quant.map_or(model.cast(dtype), |quant| model.quantize(dtype, quant))
    };
    ScatterForm: (zeros: Option<TensorInfo>, in_place: Option<TensorInfo>, wraps: bool, skips: bool, includes_self: Option<bool>) => {
        let start = zeros.map(Start::Zeros).or(in_place.map(Start::InPlace)).unwrap_or(Start::Data);
        ScatterForm { start, wraps, skips, includes_self }
    };
    DetectOptions: (
        score: f32, iou: f32, most: usize, candidates: Option<usize>, classes: Option<usize>, size: Option<[usize; 2]>,
        corners: bool, across_classes: bool, multi_label: bool, turned: bool, weighted: Option<usize>, joined: bool
    ) => {
        if [turned, weighted.is_some(), joined].into_iter().filter(|&it| it).count() > 1 {
            return Err(G::invalid("turned, weighted and joined exclude each other".into()));
        }
        let options = weighted.into_iter().fold(DetectOptions::new().score(score).iou(iou).most(most), DetectOptions::weighted);
        let options = if corners { options.corners() } else { options };
        let options = if across_classes { options.across_classes() } else { options };
        let options = if multi_label { options.multi_label() } else { options };
        let options = if turned { options.turned() } else if joined { options.joined() } else { options };
        let options = size.map_or(options, |[width, height]| options.size(width, height));
        classes.into_iter().fold(candidates.into_iter().fold(options, DetectOptions::candidates), DetectOptions::classes)
    };
    DecoderOptions: (
        classes: usize, scores: Scores, size: Option<[usize; 2]>, is_nhwc: bool, keypoints: Option<[usize; 2]>, angles: bool,
        coefficients: Option<usize>, bins: Option<usize>, anchors: Vec<[f32; 2]>, priors: Vec<[f32; 4]>, variances: [f32; 2],
        has_corners: Option<bool>, score: f32, iou: Option<f32>, most: usize, across_classes: bool, multi_label: bool, tiles: Vec<Rect>
    ) => {
        let extra = Extra::one_of(keypoints, angles, coefficients).map_err(|it| G::invalid(it.to_string()))?;
        DecoderOptions {
            classes, scores, size, is_nhwc, extra, bins, anchors, priors, variances, has_corners, score, iou, most, across_classes,
            multi_label, frame: None, tiles,
        }
    };
    SuppressionOptions: (most: usize, iou: f32, score: Option<f32>, centred: bool, index_type: DType) => {
        let options = score.into_iter().fold(SuppressionOptions::new(most, iou), SuppressionOptions::score);
        if centred { options.centred() } else { options }.index_type(index_type)
    };
}

/// An end of a range. It may be blank, but must have its place.
struct End(Option<i64>);

impl Setting for End {
    fn form() -> String {
        i64::form()
    }

    fn read<G: Given>(given: &G) -> Result<Self, G::Error> {
        Setting::read(given).map(Self)
    }
}

pub(super) enum OneOr<T, List> {
    One(T),
    Several(List),
}

impl<T: Setting, List: Setting> Setting for OneOr<T, List> {
    fn form() -> String {
        List::form()
    }

    fn read<G: Given>(given: &G) -> Result<Self, G::Error> {
        if given.is_one_number() {
            T::read(given).map(Self::One)
        } else {
            List::read(given).map(Self::Several)
        }
    }
}
