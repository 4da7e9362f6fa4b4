//! What a decoder cannot tell from shapes.

use alloc::vec::Vec;
use clops_core::{Prepare, Rect};

/// How a head's numbers become boxes. `docs/selecting.md` has each one's outputs and arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// Also YOLOv6, v9, 11, PP-YOLOE and NanoDet.
    YoloV8,
    /// Has anchors of given sizes.
    YoloV5,
    /// As YOLOv5, with other default anchors.
    YoloV7,
    /// Has one box of any size for each cell, and objectness.
    YoloX,
    /// As YOLOv8, with the best scores kept and no suppression.
    YoloV10,
    /// As YOLOv10, with its own keypoints and angles.
    Yolo26,
    /// Offsets of x, y, width and height from given priors. Also RetinaFace.
    Ssd,
    /// The same in TensorFlow's order: y, x, height and width.
    TfSsd,
    /// Offsets in pixels from given priors, and boxes that merge by their scores.
    BlazeFace,
}

impl Family {
    /// The family of a name such as `yolov8`, `yolo11-pose` or `retinaface`, with the extra that the name implies.
    pub fn named(name: &str) -> Result<(Self, Option<Extra>), crate::Error> {
        use Family::*;
        const NAMES: [(&str, Family); 16] = [
            ("yolov5", YoloV5),
            ("yolov6", YoloV8),
            ("yolov7", YoloV7),
            ("yolov8", YoloV8),
            ("yolov9", YoloV8),
            ("yolov10", YoloV10),
            ("yolo11", YoloV8),
            ("yolo12", YoloV8),
            ("yolo26", Yolo26),
            ("yolox", YoloX),
            ("ppyoloe", YoloV8),
            ("nanodet", YoloV8),
            ("ssd", Ssd),
            ("tf-ssd", TfSsd),
            ("retinaface", Ssd),
            ("blazeface", BlazeFace),
        ];
        let (stem, extra) = match name.rsplit_once('-') {
            Some((stem, "pose")) => (stem, Some(Extra::Keypoints { count: 17, numbers: 3 })),
            Some((stem, "seg")) => (stem, Some(Extra::Coefficients(32))),
            Some((stem, "obb")) => (stem, Some(Extra::Angle)),
            _ => (name, None),
        };
        match NAMES.iter().find(|known| known.0 == stem) {
            Some(&(_, family)) => Ok((family, extra)),
            None => misfit!(
                "{name:?} is none of {}, which may end in -pose, -seg or -obb",
                NAMES.map(|known| known.0).join(", ")
            ),
        }
    }
}

/// What a model's scores are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scores {
    /// From 0 to 1, as in most of RKNN's exports.
    Probabilities,
    /// They still need their sigmoid.
    Logits,
    /// They still need a softmax over the classes, as an SSD's may.
    SoftmaxLogits,
}

/// What a head has for each box besides its scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extra {
    /// So many points, each of 2 `numbers`, or of 3 with its visibility.
    #[expect(missing_docs, reason = "the variant explains both")]
    Keypoints { count: usize, numbers: usize },
    /// The box is turned about its centre, by so many radians from x towards y.
    Angle,
    /// So many numbers that are passed on, for masks.
    Coefficients(usize),
}

impl Extra {
    /// For the bindings, which name each kind by itself.
    #[doc(hidden)]
    pub fn one_of(
        keypoints: Option<[usize; 2]>,
        has_angle: bool,
        coefficients: Option<usize>,
    ) -> Result<Option<Self>, crate::Error> {
        match (keypoints, has_angle, coefficients) {
            (Some([count, numbers]), false, None) => Ok(Some(Self::Keypoints { count, numbers })),
            (None, true, None) => Ok(Some(Self::Angle)),
            (None, false, _) => Ok(coefficients.map(Self::Coefficients)),
            _ => misfit!("a head has only one of keypoints, angles and coefficients"),
        }
    }

    /// Those of one box.
    pub(super) fn shape(self) -> Vec<usize> {
        match self {
            Self::Keypoints { count, numbers } => [count, numbers].into(),
            Self::Angle => Vec::new(),
            Self::Coefficients(count) => [count].into(),
        }
    }

    /// How many it has for one box.
    pub fn numbers(self) -> usize {
        self.shape().into_iter().fold(1, usize::saturating_mul)
    }
}

/// The settings of a [`Decoder`](crate::Decoder). Start from [`new`](Self::new), and change any.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DecoderOptions {
    /// How many classes the model has.
    pub classes: usize,
    /// What its scores are.
    pub scores: Scores,
    /// The width and the height of its input. Only a model's own final output needs none, if its boxes are in pixels.
    pub size: Option<[usize; 2]>,
    /// Whether an output of four axes is NHWC, and not NCHW. One of five is NC1HWC2.
    pub is_nhwc: bool,
    /// An SSD's keypoints are found from its shapes. Any other extra must be given.
    pub extra: Option<Extra>,
    /// The bins of each of YOLOv8's distances, or 1 if it is given directly. By default the shapes must tell.
    pub bins: Option<usize>,
    /// The widths and heights of YOLOv5's anchors, in pixels, finest level first. By default they are COCO's nine.
    pub anchors: Vec<[f32; 2]>,
    /// An SSD's priors: centre x, centre y, width and height, from 0 to 1.
    pub priors: Vec<[f32; 4]>,
    /// What an SSD's offsets of a centre and of a size are multiplied by: by default 0.1 and 0.2.
    pub variances: [f32; 2],
    /// Whether a model's own boxes are two corners, and not a centre and a size. Only separate `[anchors, 4]` need this.
    pub has_corners: Option<bool>,

    /// A candidate's score is above this, by default 0.25.
    pub score: f32,
    /// A box suppresses those that it overlaps by more than this. By default it is 0.45, for BlazeFace 0.3,
    /// and for YOLOv10 and 26, which need none, 1.
    pub iou: Option<f32>,
    /// How many rows a picture has room for, by default 300.
    pub most: usize,
    /// Whether a box suppresses those of other classes too.
    pub across_classes: bool,
    /// Whether each class above the threshold is a candidate, and not just an anchor's best.
    pub multi_label: bool,

    /// What made the model's input. With it, results are in its frame's pixels.
    pub frame: Option<Prepare>,
    /// The part of that frame that each picture of a batch shows. Their boxes are merged into one list.
    pub tiles: Vec<Rect>,
}

impl DecoderOptions {
    /// The defaults, for a model with so many `classes`.
    pub const fn new(classes: usize, scores: Scores) -> Self {
        Self {
            classes,
            scores,
            size: None,
            is_nhwc: false,
            extra: None,
            bins: None,
            anchors: Vec::new(),
            priors: Vec::new(),
            variances: [0.1, 0.2],
            has_corners: None,
            score: 0.25,
            iou: None,
            most: 300,
            across_classes: false,
            multi_label: false,
            frame: None,
            tiles: Vec::new(),
        }
    }

    /// The same for a model whose input has this size.
    #[must_use]
    pub fn size(self, width: usize, height: usize) -> Self {
        Self { size: Some([width, height]), ..self }
    }

    pub(super) fn extra_len(&self) -> usize {
        self.extra.map_or(0, Extra::numbers)
    }
}
