//! `clops detect`: a detector's outputs in files become boxes.

use super::detect_args::Options;
use super::prepare::picture;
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

/// `extra` has all its room. The best row is drawn last, on top.
fn drawn(
    photograph: HostTensor,
    mapping: &Mapping,
    rows: &[[f32; 6]],
    extra: Option<HostTensor>,
    names: Option<Vec<u8>>,
) -> Result<HostTensor> {
    let moved = rows.iter().rev().flat_map(|&[x1, y1, x2, y2, score, class]| {
        mapping.box_to_frame([x1, y1, x2, y2]).into_iter().chain([score, class])
    });
    let mut overlays =
        vec![(Overlay::Rows, HostTensor::of(&[rows.len(), 6], &moved.collect::<Vec<_>>())?)];
    if let Some(extra) = extra {
        let shape = [&[rows.len()], &extra.info.shape()[1..]].concat();
        let all = extra.elements::<f32>();
        let mut numbers: Vec<_> = all
            .chunks(shape[1..].iter().product())
            .take(rows.len())
            .rev()
            .flatten()
            .copied()
            .collect();
        match *shape {
            [_] => overlays.push((Overlay::Angles, HostTensor::of(&shape, &numbers)?)),
            [_, _, each] => {
                numbers
                    .chunks_mut(each)
                    .filter_map(|it| it.first_chunk_mut())
                    .for_each(|it| *it = mapping.to_frame(*it));
                overlays.push((Overlay::Keypoints, HostTensor::of(&shape, &numbers)?));
            }
            _ => {}
        }
    }
    overlays.extend(
        names
            .map(|it| HostTensor::of(&[it.len()], &it))
            .transpose()?
            .map(|it| (Overlay::Names, it)),
    );
    let draw = Draw::new(&Frame::from_tensor(PixelFormat::Rgb, &photograph.info)?)?;
    let draw =
        overlays.iter().try_fold(draw, |draw, (overlay, it)| draw.with(*overlay, &it.info))?;
    let (inputs, mut photograph): (Vec<_>, _) =
        (overlays.iter().map(|it| it.1.view()).collect(), photograph);
    draw.run_views(&inputs, photograph.view_mut())?;
    Ok(photograph)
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
    Session::with(target, [&pipeline], |session| {
        let ran = session.run(&pipeline, &heads, &mut outputs);
        ran.map_err(|error| error.cause().map_or(anyhow::Error::from(error), Into::into))
            .context(name)
    })?;
    let numbers = outputs[0].elements::<f32>();
    let rows = &numbers.as_chunks::<6>().0[..outputs[count].elements::<i32>()[0] as usize];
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
    if let Some(((photograph, mapping), path)) = drawing {
        let names = options
            .names
            .as_deref()
            .map(|it| std::fs::read(it).with_context(files::name(it)))
            .transpose()?;
        let extra = extra.map(|it| outputs[it].clone());
        written.push((path, drawn(photograph, &mapping, rows, extra, names)?));
    }
    files::commit(written.iter().map(|(path, tensor)| files::stage_tensor(path, tensor)))
}
