//! Runs one operator on files.

mod catalogued;
pub mod detect;
mod job;
mod prepare;
mod prepare_args;
mod scatter;
mod split;

pub use catalogued::dashed;

use crate::target::Target;
use anyhow::Result;
use clap::Subcommand;
use job::Job;

#[derive(Subcommand)]
pub enum Operation {
    /// Convert, crop, resize and normalise a frame into a model's input
    Prepare(Box<prepare_args::Options>),
    #[command(flatten)]
    Catalogued(catalogued::Catalogued),
    /// Apply updates at index tuples, in order (ScatterND)
    Scatter(scatter::Options),
    /// Cut a tensor into pieces on one axis
    Split(split::Options),
}

pub fn run(operation: &Operation, target: &Target) -> Result<()> {
    let mut job = Job::default();
    let planned = match operation {
        Operation::Prepare(options) => prepare::plan(options, &mut job),
        Operation::Catalogued(operator) => operator.plan(&mut job),
        Operation::Scatter(options) => scatter::plan(options, &mut job),
        Operation::Split(options) => split::plan(options, &mut job),
    };
    planned.and_then(|()| job.run(target)).map_err(|error| job.blame(error))
}
