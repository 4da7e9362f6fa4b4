//! The arguments of `clops detect`, and the pipeline that they ask for.

use crate::files::{self, output_path};
use crate::usage::wrong_usage;
use anyhow::{Context, Result, bail};
use clap::Args;
use clops_core::*;
use clops_pipeline::catalogue::parse;
use clops_pipeline::onnx::{Input, Model};
use clops_pipeline::{Decoder, DecoderOptions, Extra, Family, Pipeline, Scores};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// One head [4 + classes, anchors] of centre x, centre y, width, height and scores; or, with --family or --model,
    /// each of the model's raw outputs
    #[arg(value_name = "HEAD", required = true)]
    pub heads: Vec<PathBuf>,
    /// The .npy to write: float32 [n, 6] of x1, y1, x2, y2, score and class
    #[arg(short, long, value_name = "OUT", value_parser = output_path())]
    pub output: PathBuf,
    /// The scale and zero point of a uint8 or int8 file; give it once for each of those, in order
    #[arg(long, value_name = "SCALE:ZERO", value_parser = parse::<Quant>)]
    pub quant: Vec<Quant>,
    /// An anchor is a candidate if its best score is above this
    #[arg(long, default_value_t = 0.25, allow_hyphen_values = true)]
    score: f32,
    /// A box goes if its IoU with a better one of its class is above this [default: 0.45, or the family's own]
    #[arg(long, allow_hyphen_values = true)]
    iou: Option<f32>,
    /// The most boxes
    #[arg(long, default_value_t = 300, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1 << 20))]
    pub max: u32,
    /// How many of the best candidates are looked at [default: all]
    #[arg(long, value_name = "N", conflicts_with = "decoder")]
    candidates: Option<usize>,
    /// The number of classes. In one head, keypoints or mask coefficients may follow them [default: all its rows]
    #[arg(long, value_name = "N")]
    classes: Option<usize>,
    /// A box also suppresses those of other classes
    #[arg(long)]
    across_classes: bool,
    /// Each class above --score is a candidate, and not just an anchor's best
    #[arg(long)]
    multi_label: bool,
    /// The photograph that was letterboxed into the model's input, to draw the boxes and any keypoints on
    #[arg(long, value_name = "PHOTO", requires_all = ["size", "picture"])]
    pub draw: Option<PathBuf>,
    /// A file with a line for each class, to label the drawn boxes by
    #[arg(long, value_name = "FILE", requires = "draw")]
    pub names: Option<PathBuf>,
    /// The width and height of the model's input, which turn boxes from 0 to 1 into its pixels
    #[arg(long, value_name = "WxH", value_parser = parse::<[usize; 2]>)]
    pub size: Option<[usize; 2]>,
    /// The drawing to write: .png, .jpg or .npy
    #[arg(long, value_name = "OUT", value_parser = output_path(), requires = "draw")]
    pub picture: Option<PathBuf>,

    /// The model's family, such as yolov8, yolo11-pose, yolov5, yolox, yolo26 or ssd
    #[arg(long, value_name = "NAME", group = "decoder", requires_all = ["classes", "scores"], help_heading = "Raw outputs")]
    family: Option<String>,
    /// The model's .onnx file, whose own tail decodes them
    #[arg(
        long,
        value_name = "FILE",
        group = "decoder",
        requires = "classes",
        help_heading = "Raw outputs"
    )]
    model: Option<PathBuf>,
    #[command(flatten)]
    pub raw: Raw,
}

#[derive(Args)]
#[group(requires = "decoder")]
#[command(next_help_heading = "Raw outputs")]
pub struct Raw {
    /// What the scores are: probabilities, logits before a sigmoid, or softmax for those before one
    #[arg(long, value_name = "KIND", value_parser = parse::<Scores>)]
    scores: Option<Scores>,
    /// Files of four axes are NHWC, and not NCHW. Those of five are NC1HWC2
    #[arg(long)]
    nhwc: bool,
    /// The head has so many keypoints, each of 2 or 3 numbers
    #[arg(long, value_name = "COUNT:NUMBERS", value_parser = parse::<[usize; 2]>)]
    keypoints: Option<[usize; 2]>,
    /// Its boxes are turned
    #[arg(long)]
    angles: bool,
    /// It has so many coefficients of masks
    #[arg(long, value_name = "N")]
    coefficients: Option<usize>,
    /// The .npy to write those keypoints, angles or coefficients to
    #[arg(long, value_name = "OUT", value_parser = output_path())]
    pub extra: Option<PathBuf>,
    /// The bins of each of YOLOv8's distances, where the shapes do not tell
    #[arg(long, value_name = "N")]
    bins: Option<usize>,
    /// YOLOv5's anchors, finest level first [default: COCO's nine]
    #[arg(long, value_name = "WxH,...", value_delimiter = ',', value_parser = parse::<[f32; 2]>)]
    anchors: Vec<[f32; 2]>,
    /// An SSD's priors: a float32 .npy [n, 4] of centre x, centre y, width and height, from 0 to 1
    #[arg(long, value_name = "FILE")]
    priors: Option<PathBuf>,
    /// What its offsets of a centre and of a size are multiplied by
    #[arg(long, value_name = "X:X", default_value = "0.1:0.2", value_parser = parse::<[f32; 2]>)]
    variances: [f32; 2],
    /// Whether the model's own separate boxes are two corners, and not a centre and a size
    #[arg(long, value_name = "true|false")]
    corners: Option<bool>,
    /// The size of the frame that was letterboxed into the model's input. The rows are then in its pixels
    #[arg(long, value_name = "WxH", requires = "size", value_parser = parse::<[usize; 2]>)]
    pub frame: Option<[usize; 2]>,
    /// The part of that frame that a picture of the batch shows; give it once for each, and their boxes are merged
    #[arg(long, value_name = "X,Y,W,H", requires = "frame", value_parser = parse::<Rect>)]
    tile: Vec<Rect>,
}

/// A pipeline, with the numbers of its outputs for the count of rows, the count left out, and any extra.
pub type Plan = (Pipeline, [usize; 2], Option<usize>);

impl Options {
    pub fn plan(&self, heads: &[TensorInfo]) -> Result<Plan> {
        let decoder = match (&self.family, &self.model, heads) {
            (Some(name), ..) => {
                let (family, extra) =
                    Family::named(name).map_err(|it| wrong_usage(it.to_string()))?;
                Decoder::new(family, heads, &self.decoder_options(extra)?)?
            }
            (_, Some(path), _) => {
                let tail = Model::open(path)
                    .and_then(|model| model.tail())
                    .with_context(files::name(path))?;
                let inputs: Vec<_> = heads.iter().map(Input::tensor).collect();
                let made = tail.decoder(&inputs, &self.decoder_options(None)?);
                made.with_context(|| format!("the tail from {:?}", tail.inputs()))?
            }
            (.., [head]) => return Ok((Pipeline::of(Arc::new(self.detect(head)?)), [2, 3], None)),
            _ => return Err(wrong_usage("several files need --family or --model")),
        };
        Ok((decoder.pipeline().clone(), [1, 2], decoder.extra().map(|_| 3)))
    }

    fn detect(&self, head: &TensorInfo) -> Result<Detect> {
        let mut settings = DetectOptions::new().score(self.score).most(self.max as usize);
        settings = self.iou.map_or(settings, |iou| settings.iou(iou));
        settings = self.candidates.map_or(settings, |count| settings.candidates(count));
        settings = self.classes.map_or(settings, |count| settings.classes(count));
        settings = self.size.map_or(settings, |[width, height]| settings.size(width, height));
        settings = if self.across_classes { settings.across_classes() } else { settings };
        settings = if self.multi_label { settings.multi_label() } else { settings };
        Detect::new(head, &settings).map_err(|error| match error {
            Error::ScoreThreshold | Error::IouThreshold { .. } => wrong_usage(error.to_string()),
            error => error.into(),
        })
    }

    fn decoder_options(&self, named: Option<Extra>) -> Result<DecoderOptions> {
        let raw = &self.raw;
        let mut options = DecoderOptions::new(
            self.classes.unwrap_or(0),
            raw.scores.unwrap_or(Scores::Probabilities),
        );
        let extra = Extra::one_of(raw.keypoints, raw.angles, raw.coefficients)
            .map_err(|it| wrong_usage(it.to_string()))?;
        (options.size, options.is_nhwc, options.extra, options.bins) =
            (self.size, raw.nhwc, extra.or(named), raw.bins);
        (options.anchors, options.variances, options.has_corners) =
            (raw.anchors.clone(), raw.variances, raw.corners);
        (options.score, options.iou, options.most) = (self.score, self.iou, self.max as usize);
        (options.across_classes, options.multi_label, options.tiles) =
            (self.across_classes, self.multi_label, raw.tile.clone());
        if let Some(([width, height], size)) = raw.frame.zip(self.size) {
            let frame = Frame::new(PixelFormat::Grey, width, height)?;
            options.frame = Some(Prepare::new(&frame, &ModelInput::new(size[0], size[1]))?);
        }
        if let Some(path) = &raw.priors {
            let priors = files::read(path)?;
            let (DType::F32, &[count, 4]) = (priors.info.dtype(), priors.info.shape()) else {
                bail!("{} is {}, but priors are f32 [n, 4]", path.display(), priors.info);
            };
            options.priors = vec![[0.0; 4]; count];
            Reverse::new(&priors.info, &[])?
                .run(&priors.elements::<f32>(), options.priors.as_flattened_mut())?;
        }
        Ok(options)
    }
}
