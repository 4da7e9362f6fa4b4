//! `clops detect`: a detector's outputs in files become boxes.

use super::detect_args::Options;
use super::prepare::picture;
use crate::draw;
use crate::files;
use crate::session::{Session, run_on_the_cpu};
use crate::target::Target;
use crate::usage::wrong_usage;
use anyhow::{Context, Result, bail};
use clops_core::*;
use clops_pipeline::host::HostTensor;
use std::path::Path;

/// Each 8-bit one has its quantisation.
fn read(options: &Options) -> Result<Vec<HostTensor>> {
    let mut quants = options.quant.iter();
    let mut read = |path: &Path| {
        let mut head = files::read(path)?;
        if matches!(head.info.dtype(), DType::U8 | DType::I8) {
            let Some(&quant) = quants.next() else {
                bail!("{}: a head of 8 bits needs --quant SCALE:ZERO", path.display())
            };
            head.info = head.info.with_quant(quant).with_context(files::name(path))?;
        }
        Ok(head)
    };
    let heads = options.heads.iter().map(|path| read(path)).collect::<Result<_>>()?;
    if quants.len() > 0 {
        bail!("--quant is given {} times more than there are files of 8 bits", quants.len());
    }
    Ok(heads)
}

/// The photograph in RGB, and where it lies among the rows' pixels: those of the model's input, or of any `own` frame.
fn canvas(path: &Path, size: [usize; 2], own: Option<[usize; 2]>) -> Result<(HostTensor, Mapping)> {
    let [width, height] = own.unwrap_or(size);
    let (frame, bytes) = picture(files::read(path)?).with_context(files::name(path))?;
    let convert = Prepare::convert(&frame, Channels::Rgb)?;
    let rgb = run_on_the_cpu(convert, HostTensor { info: frame.planes()[0].clone(), bytes })?;
    Ok((rgb, Prepare::new(&frame, &ModelInput::new(width, height))?.mapping()))
}

pub fn run(options: &Options, target: &Target) -> Result<()> {
    let paths = [Some(&*options.output), options.picture.as_deref(), options.raw.extra.as_deref()];
    if let Some(twice) = files::named_twice(&paths.into_iter().flatten().collect::<Vec<_>>()) {
        return Err(wrong_usage(format!("{} is named for two outputs", twice.display())));
    }
    let heads = read(options)?;
    let name = match &heads[..] {
        [head] => format!("{} ({})", options.heads[0].display(), head.info),
        _ => format!("{} and the {} files after it", options.heads[0].display(), heads.len() - 1),
    };
    let infos: Vec<_> = heads.iter().map(|head| head.info.clone()).collect();
    let (pipeline, [count, left_out], extra) =
        options.plan(&infos).with_context(|| name.clone())?;
    if pipeline.outputs()[count].rank() > 0 {
        bail!(
            "{name}: a batch of several pictures has no one list of boxes; give each by itself, or each one's --tile"
        );
    }
    if options.raw.extra.is_some() && extra.is_none() {
        return Err(wrong_usage("--extra needs a head with keypoints, angles or coefficients"));
    }
    let drawing = options
        .draw
        .as_deref()
        .zip(options.size)
        .map(|(path, size)| canvas(path, size, options.raw.frame));
    let drawing = drawing.transpose()?.zip(options.picture.as_deref());

    let mut outputs = files::allocate_outputs(&pipeline)?;
    Session::with(target, |session| {
        let ran = session.run(&pipeline, &heads, &mut outputs);
        ran.map_err(|error| error.cause().map_or(anyhow::Error::from(error), Into::into))
            .context(name)
    })?;
    let rows = draw::detections(&outputs[0], &outputs[count]);
    let left_out: i32 = bytemuck::pod_read_unaligned(&outputs[left_out].bytes);
    if left_out > 0 {
        let limit = if rows.len() == options.max as usize { "--max" } else { "--candidates" };
        note!("warning: {left_out} more candidates were not looked at; raise {limit} or --score");
    }

    let boxes = HostTensor::of(&[rows.len(), 6], rows.as_flattened())?;
    let mut written = vec![(&*options.output, boxes)];
    if let Some((path, all)) = options.raw.extra.as_deref().zip(extra.map(|it| &outputs[it])) {
        let info = all.info.narrow(0, 0, rows.len())?;
        written.push((
            path,
            HostTensor { bytes: all.bytes[..info.len() * size_of::<f32>()].into(), info },
        ));
    }
    if let Some(((mut photograph, mapping), path)) = drawing {
        // The best box is drawn last, on top.
        for &[x1, y1, x2, y2, _, class] in rows.iter().rev() {
            draw::outline(&mut photograph, mapping.box_to_frame([x1, y1, x2, y2]), class as usize);
        }
        written.push((path, photograph));
    }
    files::commit(written.iter().map(|(path, tensor)| files::stage_tensor(path, tensor)))
}
