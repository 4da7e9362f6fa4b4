//! Runs one operator on files.

mod args;
mod job;

pub use args::Operation;

use crate::args::{Target, wrong_usage};
use anyhow::Result;
use args::Unary;
use clops_core::*;
use clops_harness::AnyOperator;
use job::Job;

pub fn run(operation: &Operation, target: &Target) -> Result<()> {
    let mut job = Job::default();
    let planned = plan(operation, &mut job).and_then(|()| job.run(target));
    planned.map_err(|error| job.blame(error))
}

fn unary<Op: AnyOperator + 'static>(
    job: &mut Job,
    files: &Unary,
    op: impl FnOnce(&TensorInfo) -> Result<Op, Error>,
) -> Result<()> {
    let input = job.read(Operand::Input(0), &files.input)?;
    job.write(op(&input)?, &files.output.path);
    Ok(())
}

fn plan(operation: &Operation, job: &mut Job) -> Result<()> {
    match operation {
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
            job.write(op, &output.path);
        }
        Operation::Scatter { data, zeros, indices, updates, reduce, wrap_negative, output } => {
            let data = data.as_ref().map(|path| job.read(Operand::Data, path)).transpose()?;
            let (indices, updates) =
                (job.read_indices(indices)?, job.read(Operand::Updates, updates)?);
            let op = match data {
                Some(data) => Scatter::new(&data, &indices, &updates, *reduce),
                None => Scatter::into_zeros(
                    &TensorInfo::new(updates.dtype(), zeros)?,
                    &indices,
                    &updates,
                    *reduce,
                ),
            };
            job.write(op?.wrap_negative(*wrap_negative), &output.path);
        }
    }
    Ok(())
}
