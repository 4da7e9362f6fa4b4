//! `clops split`, which has a file for each piece.

use super::job::Job;
use crate::files::{self, output_path};
use crate::usage::{List, wrong_usage};
use anyhow::Result;
use clap::Args;
use clops_core::{Operand, Split};
use clops_pipeline::catalogue::parse;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// The tensor to read
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file for a piece; give it once for each, in order
    #[arg(short, long, required = true, value_name = "OUT", value_parser = output_path())]
    output: Vec<PathBuf>,
    /// The axis; a negative one counts from the end
    #[arg(long, allow_negative_numbers = true)]
    axis: i32,
    /// The extent of each piece [default: equal, but for the last]
    #[arg(long, value_name = "N0,N1,...", value_parser = parse::<List<usize>>)]
    sizes: Option<List<usize>>,
}

pub fn plan(Options { input, output, axis, sizes }: &Options, job: &mut Job) -> Result<()> {
    if sizes.as_ref().is_some_and(|sizes| sizes.len() != output.len()) {
        return Err(wrong_usage("-o is needed once for each of the --sizes"));
    }
    if let Some(twice) = files::named_twice(output) {
        return Err(wrong_usage(format!("{} is named for two pieces", twice.display())));
    }
    job.read(Operand::Input(0), input)?;
    let input = &job.infos()[0];
    let pieces = match sizes {
        Some(sizes) => Split::new(input, *axis, sizes),
        None => Split::even(input, *axis, output.len()),
    };
    pieces?.zip(output).for_each(|(piece, path)| job.write(Arc::new(piece), path));
    Ok(())
}
