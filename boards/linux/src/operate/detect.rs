//! `clops detect`: a detector's head in a file becomes boxes.

use super::prepare::picture;
use crate::draw;
use crate::files::{self, output_path};
use crate::session::{Session, run_on_the_cpu};
use crate::target::Target;
use crate::usage::wrong_usage;
use anyhow::{Context, Result, bail};
use clap::Args;
use clops_core::*;
use clops_pipeline::Pipeline;
use clops_pipeline::catalogue::parse;
use clops_pipeline::host::HostTensor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// [4 + classes, anchors], with or without a leading 1: centre x, centre y, width, height and scores
    #[arg(value_name = "HEAD")]
    head: PathBuf,
    /// The .npy to write: float32 [n, 6] of x1, y1, x2, y2, score and class
    #[arg(short, long, value_name = "OUT", value_parser = output_path())]
    output: PathBuf,
    /// The scale and zero point of a uint8 or int8 head
    #[arg(long, value_name = "SCALE:ZERO", value_parser = parse::<Quant>)]
    quant: Option<Quant>,
    /// An anchor is a candidate if its best score is above this
    #[arg(long, default_value_t = 0.25, allow_hyphen_values = true)]
    score: f32,
    /// A box goes if its IoU with a better one of its class is above this
    #[arg(long, default_value_t = 0.45, allow_hyphen_values = true)]
    iou: f32,
    /// The most boxes
    #[arg(long, default_value_t = 300, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1 << 20))]
    max: u32,
    /// How many of the best candidates are looked at [default: all]
    #[arg(long, value_name = "N")]
    candidates: Option<usize>,
    /// How many rows after the box are scores, if keypoints or mask coefficients follow [default: all]
    #[arg(long, value_name = "N")]
    classes: Option<usize>,
    /// The photograph that was letterboxed into the model's input, to draw the boxes on
    #[arg(long, value_name = "PHOTO", requires_all = ["size", "picture"])]
    draw: Option<PathBuf>,
    /// The width and height of the model's input, which turn boxes from 0 to 1 into its pixels
    #[arg(long, value_name = "WxH", value_parser = parse::<[usize; 2]>)]
    size: Option<[usize; 2]>,
    /// The drawing to write: .png, .jpg or .npy
    #[arg(long, value_name = "OUT", value_parser = output_path(), requires = "draw")]
    picture: Option<PathBuf>,
}

fn plan(options: &Options, head: &mut HostTensor) -> Result<Pipeline> {
    match options.quant {
        Some(quant) => head.info = head.info.with_quant(quant)?,
        None if matches!(head.info.dtype(), DType::U8 | DType::I8) => {
            bail!("a head of 8 bits needs --quant SCALE:ZERO")
        }
        None => {}
    }
    let mut settings =
        DetectOptions::new().score(options.score).iou(options.iou).most(options.max as usize);
    settings = options.candidates.map_or(settings, |count| settings.candidates(count));
    settings = options.classes.map_or(settings, |count| settings.classes(count));
    settings = options.size.map_or(settings, |[width, height]| settings.size(width, height));
    let detect = Detect::new(&head.info, &settings).map_err(|error| match error {
        Error::ScoreThreshold | Error::IouThreshold { .. } => wrong_usage(error.to_string()),
        error => error.into(),
    })?;
    Ok(Pipeline::of(Arc::new(detect)))
}

/// The photograph in RGB, and where it lay in the model's input.
fn canvas(path: &Path, [width, height]: [usize; 2]) -> Result<(HostTensor, Mapping)> {
    let (frame, bytes) = picture(files::read(path)?).with_context(files::name(path))?;
    let convert = Prepare::convert(&frame, Channels::Rgb)?;
    let rgb = run_on_the_cpu(convert, HostTensor { info: frame.planes()[0].clone(), bytes })?;
    Ok((rgb, Prepare::new(&frame, &ModelInput::new(width, height))?.mapping()))
}

pub fn run(options: &Options, target: &Target) -> Result<()> {
    if options.picture.iter().any(|it| files::named_twice(&[it, &options.output]).is_some()) {
        return Err(wrong_usage("--picture and --output name the same file"));
    }
    let mut head = files::read(&options.head)?;
    let name = format!("{} ({})", options.head.display(), head.info);
    let pipeline = plan(options, &mut head).with_context(|| name.clone())?;
    let drawing = options.draw.as_deref().zip(options.size).map(|(path, size)| canvas(path, size));
    let drawing = drawing.transpose()?.zip(options.picture.as_deref());

    let mut outputs = files::allocate_outputs(&pipeline)?;
    Session::with(target, |session| {
        let ran = session.run(&pipeline, &[head], &mut outputs);
        ran.map_err(|error| error.cause().map_or(anyhow::Error::from(error), Into::into))
            .context(name)
    })?;
    let rows = draw::detections(&outputs[0], &outputs[2]);
    let left_out: i32 = bytemuck::pod_read_unaligned(&outputs[3].bytes);
    if left_out > 0 {
        let limit = if rows.len() == options.max as usize { "--max" } else { "--candidates" };
        note!("warning: {left_out} more candidates were not looked at; raise {limit} or --score");
    }

    let boxes = HostTensor::of(&[rows.len(), 6], rows.as_flattened())?;
    let mut written = vec![(&*options.output, boxes)];
    if let Some(((mut photograph, mapping), path)) = drawing {
        // The best box is drawn last, on top.
        for &[x1, y1, x2, y2, _, class] in rows.iter().rev() {
            draw::outline(&mut photograph, mapping.box_to_frame([x1, y1, x2, y2]), class as usize);
        }
        written.push((path, photograph));
    }
    files::commit(written.iter().map(|(path, tensor)| files::stage_tensor(path, tensor)))
}
