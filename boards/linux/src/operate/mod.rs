//! Runs one operator on files.

mod args;
pub mod detect;
mod job;
mod prepare;
mod prepare_args;
mod values;

pub use args::Operation;

use crate::files;
use crate::target::Target;
use crate::usage::wrong_usage;
use anyhow::Result;
use args::{Blocks, Unary};
use clops_core::*;
use job::Job;
use std::collections::HashSet;
use values::{Reduce, element};

pub fn run(operation: &Operation, target: &Target) -> Result<()> {
    let mut job = Job::default();
    let planned = plan(operation, &mut job).and_then(|()| job.run(target));
    planned.map_err(|error| job.blame(error))
}

fn unary<Op: Operator + Clone + Send + Sync + 'static>(
    job: &mut Job,
    files: &Unary,
    op: impl FnOnce(&TensorInfo) -> Result<Op, Error>,
) -> Result<()> {
    let input = job.read(Operand::Input(0), &files.input)?;
    job.write(op(&input)?, &files.output.path)
}

fn plan(operation: &Operation, job: &mut Job) -> Result<()> {
    match operation {
        Operation::Prepare(options) => prepare::plan(options, job)?,
        Operation::Floor(files) => unary(job, files, Floor::new)?,
        Operation::Reverse { files, axis, order } => {
            unary(job, files, |input| Reverse::with_axis_order(input, axis, order.get()))?;
        }
        Operation::Concat { inputs, output, axis, order, quant, out_quant } => {
            if !quant.is_empty() && quant.len() != inputs.len() {
                let (inputs, found) = (inputs.len(), quant.len());
                return Err(wrong_usage(format!(
                    "--quant is needed once for each of the {inputs} inputs; found {found}"
                )));
            }
            let mut op =
                Concat::with_axis_order(job.read_each(inputs, quant)?, *axis, order.get())?;
            if let Some(quant) = *out_quant {
                let requantized = op.output().with_quant(quant)?;
                op = op.with_output(&requantized)?;
            }
            job.write(op, &output.path)?;
        }
        Operation::Scatter {
            data,
            zeros,
            indices,
            updates,
            reduce,
            only_updates,
            wrap_negative,
            output,
        } => {
            let data = data.as_ref().map(|path| job.read(Operand::Data, path)).transpose()?;
            let (skips, indices) = (!indices.strict, job.read_indices(indices)?);
            if !wrap_negative {
                job.advise_on_negative_indices();
            }
            let updates = job.read(Operand::Updates, updates)?;
            let zeros =
                TensorInfo::new(updates.dtype(), zeros.as_ref().map_or(&[], |shape| &shape.0))?;
            match *reduce {
                Reduce::By(reduction) => {
                    let start = if data.is_some() { Scatter::new } else { Scatter::into_zeros };
                    let op = start(&data.unwrap_or(zeros), &indices, &updates, reduction)?
                        .include_self(!only_updates);
                    job.write(
                        op.wrap_negative(*wrap_negative).skip_out_of_range(skips),
                        &output.path,
                    )?;
                }
                Reduce::Mean => {
                    let start =
                        if data.is_some() { ScatterMean::new } else { ScatterMean::into_zeros };
                    let op = start(&data.unwrap_or(zeros), &indices, &updates)?;
                    let op = if *only_updates { op.include_self(false) } else { op };
                    job.write(
                        op.wrap_negative(*wrap_negative).skip_out_of_range(skips),
                        &output.path,
                    )?;
                }
            }
        }
        Operation::Ceil(files) => unary(job, files, Ceil::new)?,
        Operation::Round(files) => unary(job, files, Round::new)?,
        Operation::Trunc(files) => unary(job, files, Trunc::new)?,
        Operation::Cast { files, to } => unary(job, files, |input| Cast::new(input, *to))?,
        Operation::Quantize { files, quant, to } => {
            unary(job, files, |input| Quantize::new(input, *to, *quant))?
        }
        Operation::Dequantize { files, quant, to } => {
            let input = job.read_as(Operand::Input(0), &files.input, Some(quant))?;
            job.write(Dequantize::new(&input, *to)?, &files.output.path)?;
        }
        Operation::Slice { files, range } => unary(job, files, |input| Slice::new(input, range))?,
        Operation::Transpose { files, perm } => unary(job, files, |input| {
            let reversed: Vec<_> = (0..input.rank() as i32).rev().collect();
            Transpose::new(input, perm.as_ref().map_or(&reversed, |perm| &perm.0))
        })?,
        Operation::Tile { files, repeats } => {
            unary(job, files, |input| Tile::new(input, &repeats.0))?
        }
        Operation::Broadcast { files, shape } => {
            unary(job, files, |input| Broadcast::new(input, &shape.0))?
        }
        Operation::Split { input, output, axis, sizes } => {
            if sizes.as_ref().is_some_and(|sizes| sizes.0.len() != output.len()) {
                return Err(wrong_usage("-o is needed once for each of the --sizes"));
            }
            // A path that leads nowhere is reported when it is written.
            let mut seen = HashSet::new();
            if let Some(twice) = output
                .iter()
                .find(|path| files::destination(path).is_ok_and(|file| !seen.insert(file)))
            {
                return Err(wrong_usage(format!("{} is named for two pieces", twice.display())));
            }
            let input = job.read(Operand::Input(0), input)?;
            let pieces = match sizes {
                Some(sizes) => Split::new(&input, *axis, &sizes.0),
                None => Split::even(&input, *axis, output.len()),
            };
            pieces?.zip(output).try_for_each(|(piece, path)| job.write(piece, path))?;
        }
        Operation::Stack { inputs, output, axis } => {
            let op = Stack::new(job.read_each(inputs, &[])?, *axis)?;
            job.write(op, &output.path)?;
        }
        Operation::Pad { files, pads, mode: (_, mode), value } => {
            if value.is_some() && *mode != PadMode::Zero {
                return Err(wrong_usage("--value goes with --mode constant only"));
            }
            let input = job.read(Operand::Input(0), &files.input)?;
            let (pads, dtype) =
                (pads.0.iter().map(|pair| pair.0).collect::<Vec<_>>(), input.dtype());
            let op = match value {
                Some(text) => {
                    with_element!(dtype, T => Pad::constant(&input, &pads, element::<T>(dtype, text)?))
                }
                None => Pad::new(&input, &pads, *mode),
            };
            job.write(op?, &files.output.path)?;
        }
        Operation::DepthToSpace(Blocks { files, block, order }) => {
            unary(job, files, |input| DepthToSpace::new(input, *block, order.1))?
        }
        Operation::SpaceToDepth(Blocks { files, block, order }) => {
            unary(job, files, |input| SpaceToDepth::new(input, *block, order.1))?
        }
        Operation::Fill { shape, dtype, value, output } => {
            let info = TensorInfo::new(*dtype, &shape.0)?;
            let op = with_element!(*dtype, T => Fill::new(&info, element::<T>(*dtype, value)?));
            job.write(op?, &output.path)?;
        }
        Operation::Gather { files, indices, axis } => {
            let skips = indices.skip_out_of_range;
            let (data, indices) =
                (job.read(Operand::Data, &files.input)?, job.read_indices(indices)?);
            job.write(
                Gather::new(&data, &indices, *axis)?.skip_out_of_range(skips),
                &files.output.path,
            )?;
        }
        Operation::GatherNd { files, indices, batch_axes } => {
            let skips = indices.skip_out_of_range;
            let (data, indices) =
                (job.read(Operand::Data, &files.input)?, job.read_indices(indices)?);
            job.write(
                GatherNd::new(&data, &indices, *batch_axes)?.skip_out_of_range(skips),
                &files.output.path,
            )?;
        }
    }
    Ok(())
}
