//! `clops prepare`: a frame in a file becomes a model's input.

use super::job::Job;
use super::prepare_args::Options;
use crate::files;
use crate::usage::wrong_usage;
use anyhow::{Context, Result, bail};
use clops_core::*;
use clops_pipeline::host::HostTensor;
use std::sync::Arc;

pub fn plan(options: &Options, job: &mut Job) -> Result<()> {
    let (model, path) = (model(options)?, &options.input);
    let (frame, bytes) = match options.format.zip(options.frame) {
        Some((format, [width, height])) => {
            let Options { pitch, rows, offsets, .. } = options;
            let frame = Frame::new(format, width, height)?.with_layout(pitch, *rows, offsets)?;
            let bytes = files::read_frame(path, &frame)
                .with_context(|| format!("{} of {width}x{height}", format.name()))?;
            (frame, bytes)
        }
        None => picture(files::read(path)?).with_context(files::name(path))?,
    };
    job.add_planes(path, frame.planes(), bytes);
    let frame = frame
        .with_matrix(options.matrix)
        .with_full_range(options.full_range)
        .with_rotation(options.rotate)
        .with_mirror(options.mirror);
    let crops = [
        (Cropping::Boxes, &options.boxes),
        (Cropping::Transforms, &options.transforms),
        (Cropping::Map, &options.map),
    ];
    let crops = crops.into_iter().find_map(|(cropping, path)| Some((cropping, path.as_ref()?)));
    crops.into_iter().try_for_each(|(cropping, path)| job.read(cropping.operand(), path))?;
    let (cropping, infos) = (crops.map_or(Cropping::Boxes, |it| it.0), job.infos());
    let mut op = Prepare::with_others(
        &frame,
        (cropping, &infos[frame.planes().len()..]),
        &model,
        options.crop,
    );
    if let Some((path, at)) = options.into.as_ref().zip(options.at) {
        let larger = job.start_from(path)?;
        op = Ok(op?.into_rows(larger, at).with_context(files::name(path))?);
    }
    match op {
        Err(error @ Error::Levels { .. }) => {
            Err(wrong_usage(format!("{error}; see --quant, --std and --to")))
        }
        op => Ok(op.map(|op| job.write(Arc::new(op), &options.output))?),
    }
}

/// A decoded picture as a frame.
pub fn picture(HostTensor { info, bytes }: HostTensor) -> Result<(Frame, Vec<u8>)> {
    let (format, pixels) = match (info.dtype(), info.shape()) {
        (DType::U8, &[height, width]) => (PixelFormat::Grey, info.reshape(&[height, width, 1])?),
        (DType::U8, [_, _, 1 | 2]) => (PixelFormat::Grey, info.narrow(2, 0, 1)?),
        (DType::U8, [_, _, 3]) => (PixelFormat::Rgb, info),
        (DType::U8, [_, _, 4]) => (PixelFormat::Rgba, info),
        _ => bail!("a frame is u8 [height, width] or [height, width, 1 to 4], not {info}"),
    };
    Ok((Frame::from_tensor(format, &pixels)?, bytes))
}

fn model(options: &Options) -> Result<ModelInput> {
    let channels = options.channels;
    let each = |name: &str, values: &[f32]| match *values {
        [one] => Ok([one; 3]),
        [a, b, c] if channels != Channels::Grey => Ok([a, b, c]),
        _ => Err(wrong_usage(format!("{name} takes one value, or one for each channel"))),
    };
    let model = ModelInput::new(options.size[0], options.size[1])
        .fit(options.fit)
        .fill(options.fill)
        .border(options.border)
        .filter(options.filter)
        .channels(channels)
        .normalize(each("--mean", &options.mean)?, each("--std", &options.std)?)
        .layout(options.layout);
    match (options.to, options.quant) {
        (DType::U8 | DType::I8, Some(quant)) => Ok(model.quantize(options.to, quant)),
        (_, Some(_)) => Err(wrong_usage("--quant goes with --to u8 or --to i8 only")),
        (to, None) => Ok(model.cast(to)),
    }
}
