//! `clops scatter`, whose data may be no file.

use super::catalogued::OUTPUT_HELP;
use super::job::Job;
use crate::files::output_path;
use crate::usage::{List, named};
use anyhow::Result;
use clap::Args;
use clops_core::{Operand, TensorInfo};
use clops_pipeline::catalogue::{Combination, ScatterForm, Start, parse};
use std::path::PathBuf;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// What the output starts as
    #[arg(required_unless_present = "zeros", conflicts_with = "zeros")]
    data: Option<PathBuf>,
    /// Start as zeros of this shape instead
    #[arg(long, value_name = "D0,D1,...", value_parser = parse::<List<usize>>)]
    zeros: Option<List<usize>>,
    /// The indices: int32, uint32 or int64
    #[arg(long, value_name = "I")]
    indices: PathBuf,
    /// Fail if an index is out of range
    #[arg(long)]
    strict: bool,
    /// Skip an index that is out of range with a warning, as by default
    #[arg(long, conflicts_with = "strict")]
    skip_out_of_range: bool,
    /// The updates, of shape [..batch, ..output[k..]] for indices of shape [..batch, k]
    #[arg(long, value_name = "U")]
    updates: PathBuf,
    /// How an update is combined with the value that it lands on
    #[arg(long, default_value = "update", value_parser = named::<Combination>())]
    reduce: Combination,
    /// Where updates land, count only them and not the value that was there; a mean into --zeros always does
    #[arg(long)]
    only_updates: bool,
    /// Count negative indices from the end, as ONNX does
    #[arg(long)]
    wrap_negative: bool,
    #[arg(short, long, value_name = "OUT", value_parser = output_path(), help = OUTPUT_HELP)]
    output: PathBuf,
}

pub fn plan(options: &Options, job: &mut Job) -> Result<()> {
    options.data.iter().try_for_each(|path| job.read(Operand::Data, path))?;
    job.read(Operand::Indices, &options.indices)?;
    if !options.wrap_negative {
        job.advise_on_negative_indices();
    }
    job.read(Operand::Updates, &options.updates)?;
    let inputs = job.infos();
    // With --zeros there is no data, and the updates are the second input.
    let zeros = options.zeros.as_ref().map(|shape| TensorInfo::new(inputs[1].dtype(), shape));
    let form = ScatterForm {
        start: zeros.transpose()?.map_or(Start::Data, Start::Zeros),
        wraps: options.wrap_negative,
        skips: !options.strict,
        includes_self: options.only_updates.then_some(false),
    };
    job.write(form.by_tuples(&inputs, options.reduce)?, &options.output);
    Ok(())
}
