use crate::operate::catalogued::dashed;
use crate::run::{Part, rehearse};
use crate::session::Session;
use crate::target::{Choice, Target};
use crate::usage;
use crate::{files, session};
use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use clops_core::*;
use clops_driver::Device;
use clops_driver::bundle::{Bundle, program_and_outline};
use clops_pipeline::host::Backend;
use clops_pipeline::{Pipeline, Reordering, catalogue};
use std::io::Write;
use std::path::PathBuf;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// An .onnx file: build only the kernels of a cut of it, for inputs like those given
    #[arg(value_name = "MODEL", conflicts_with_all = ["operators", "types"])]
    model: Option<PathBuf>,
    #[command(flatten)]
    part: Part,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Only these operators [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(operators()))]
    operators: Vec<String>,
    /// Only these types [default: all]
    #[arg(long, value_delimiter = ',', value_parser = usage::one_of(DType::ALL, DType::name))]
    types: Vec<DType>,
}

fn operators() -> impl Iterator<Item = String> {
    catalogue::ALL.iter().map(|entry| dashed(entry.name)).chain([
        "prepare".into(),
        "to-frame".into(),
        "draw".into(),
        "reordering".into(),
    ])
}

/// Builds the programs of `op`, unless it is refused or runs on the CPU only.
fn build(device: &Device, op: Result<impl Operator + Clone, Error>) -> Result<()> {
    match op.ok().map(|op| device.configure(&op)).transpose() {
        Err(clops_driver::Error::NoKernel { .. }) | Ok(_) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Builds what a pipeline adds to its own steps when it moves a selection ahead of them.
fn build_reordered(device: &Device, index_type: DType) -> Result<()> {
    let mut steps = Pipeline::builder();
    steps.reordering = Reordering::Always;
    let boxes = steps.input(&TensorInfo::new(DType::F32, &[1, 2, 4])?)?;
    let scores = steps.input(&TensorInfo::new(DType::F32, &[1, 1, 2])?)?;
    let options = SuppressionOptions::new(2, 0.5).score(0.5).index_type(index_type);
    let outputs: [_; 2] = steps.select("suppress", &[boxes, scores], |it| {
        NonMaxSuppression::new(&it[0], &it[1], &options)
    })?;
    Ok(steps.finish(&outputs)?.on(device).map(drop)?)
}

/// Every form of `Prepare` that gives elements like those of `data`.
fn build_pictures(device: &Device, data: &TensorInfo) -> Result<()> {
    let (model, matrix) = (ModelInput::new(2, 2), TensorInfo::new(DType::F32, &[2, 3])?);
    let model =
        data.quant().map_or(model.cast(data.dtype()), |it| model.quantize(data.dtype(), it));
    for format in [PixelFormat::Grey, PixelFormat::P010] {
        let frame = Frame::new(format, 1, 1)?;
        let models = Filter::ALL.iter().map(|&filter| model.filter(filter));
        models
            .chain([model.channels(Channels::Nv12)])
            .try_for_each(|it| build(device, Prepare::new(&frame, &it)))?;
        build(device, Prepare::transforms(&frame, &matrix, None, &model))?;
    }
    Ok(())
}

/// Configures small operators that together need every program of the one called `name` on `dtype`.
fn build_samples(device: &Device, name: &str, dtype: DType) -> Result<()> {
    let (mask, pixel) = (TensorInfo::new(DType::Bool, &[1])?, Frame::new(PixelFormat::Grey, 1, 1)?);
    let (data, index) = (TensorInfo::new(dtype, &[1])?, TensorInfo::new(DType::I32, &[1, 1])?);
    match name {
        "floor" | "ceil" | "round" | "trunc" => build(device, Floor::new(&data)),
        // One program serves every conversion.
        "cast" | "quantize" | "dequantize" => build(device, Cast::new(&index, DType::F32)),
        "scatter" | "scatter-elements" => {
            for &reduction in Reduction::ALL {
                build(device, Scatter::new(&data, &index, &data, reduction))?;
            }
            build(device, ScatterMean::new(&data, &index, &data))
        }
        "gather" | "gather-nd" | "gather-elements" => {
            build(device, GatherNd::new(&data, &index, 0))
        }
        "fill" => build(device, Fill::new(&index, 0)),
        "pad" => build(device, Pad::new(&data, &[[1, 1]], PadMode::Zero)),
        "elementwise" | "requantize" | "look-up" | "quantize-axis" | "dequantize-axis" => {
            if name.ends_with("axis") {
                // Its program also checks scales.
                build(device, Fill::new(&index, 0))?;
            }
            build(device, Elementwise::new(Function::Where, &[&mask, &data, &data]))
        }
        "prepare" => build_pictures(device, &data),
        "transforms-from-landmarks" | "transforms-from-boxes" | "transforms-from-corners" => {
            build(device, Transforms::from_corners(&TensorInfo::new(dtype, &[1, 4, 2])?, 1, 1))
        }
        "matmul" => {
            let factor = TensorInfo::new(DType::F32, &[1])?;
            build(device, MatMul::new(&factor, &factor))
        }
        "resize" => build(
            device,
            Resize::new(&TensorInfo::new(DType::F32, &[1, 1])?, 1, 1, Alignment::HalfPixel),
        ),
        "masks" => {
            let reals = |shape: &[usize]| TensorInfo::new(DType::F32, shape);
            build(
                device,
                Masks::new(
                    &reals(&[1, 1])?,
                    &reals(&[1; 3])?,
                    &reals(&[1, 4])?,
                    None,
                    &MaskOptions::new(1, 1),
                ),
            )
        }
        "draw" => build(device, Draw::new(&Frame::new(PixelFormat::Nv12, 2, 2)?)),
        "to-frame" => {
            let prepare = Prepare::new(&pixel, &ModelInput::new(1, 1))?;
            build(device, ToFrame::new(&prepare, &TensorInfo::new(dtype, &[2])?))
        }
        "reduce" => {
            Aggregate::ALL.iter().try_for_each(|&it| build(device, Reduce::new(&data, it, &[0])))
        }
        "argmax" => build(device, ArgReduce::max(&data, &[0], DType::I32)),
        "softmax" => build(device, Softmax::new(&data, 0)),
        "top-k" => build(device, TopK::largest(&data, 0, 1, DType::I32)),
        "compress" => build(device, Compress::new(&data, &mask, 0, 1)),
        "non-zero" => build(device, NonZero::new(&data, 1, DType::I32)),
        // One set of programs serves every type of these two.
        "suppression" => {
            let [boxes, scores] = [4, 1].map(|len| TensorInfo::new(DType::F32, &[1, 1, len]));
            build(
                device,
                NonMaxSuppression::new(&boxes?, &scores?, &SuppressionOptions::new(1, 0.5)),
            )
        }
        "detect" => build(
            device,
            Detect::new(&TensorInfo::new(DType::F32, &[5, 1])?, &DetectOptions::new()),
        ),
        "reordering" => {
            [DType::I32, DType::I64].into_iter().try_for_each(|it| build_reordered(device, it))
        }
        // The rest only move elements.
        _ => build(device, Reverse::new(&data, &[])),
    }
}

fn build_operators(
    device: &Device,
    Options { operators: chosen, types, .. }: &Options,
) -> Result<()> {
    if chosen.is_empty() && types.is_empty() {
        device.build_all()?;
    }
    for name in operators().filter(|it| chosen.is_empty() || chosen.contains(it)) {
        for &dtype in if types.is_empty() { DType::ALL } else { types } {
            build_samples(device, &name, dtype)?;
        }
    }
    ensure!(device.source_builds() > 0, "none of these operators takes any of these types");
    Ok(())
}

pub fn run(target: &Target, options: &Options) -> Result<()> {
    // Only OpenCL has anything to compile.
    let choice = if target.device == Choice::Auto { Choice::OpenCl } else { target.device };
    let device = session::choose(choice)?
        .context("the CPU needs no bundle; choose an OpenCL device")?
        .open()?;
    note!("device: {}", Backend::OpenCl(device.clone()));

    let staged = files::stage(&options.output, |file| {
        match &options.model {
            Some(model) => rehearse(model, &options.part, &Session::on(device.clone()))?,
            None => build_operators(&device, options)?,
        }
        let bundle = device.export_bundle()?;
        let brief = |name| match program_and_outline(name) {
            (program, None) => program.into(),
            (program, Some(_)) => format!("own {program}"),
        };
        let names: Vec<_> = Bundle::parse(&bundle)?.entries().map(|it| brief(it.name)).collect();
        note!("{} KiB: {}", bundle.len().div_ceil(1024), names.join(", "));
        Ok(file.write_all(&bundle)?)
    });
    files::commit([staged])
}
