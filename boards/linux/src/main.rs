//! The `clops` command.
#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic if the stream is full")]

/// Writes a line to standard error. If that is full or closed, the work matters more.
macro_rules! note {
    ($($line:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($line)*);
    }};
}

mod args;
mod bench;
mod cache;
mod check;
mod demo;
mod devices;
mod ending;
mod files;
mod operate;
mod precompile;
mod report;
mod run;
mod session;
mod stopwatch;
mod target;
mod usage;

use anyhow::Result;
use args::Command;
use clap::{ArgMatches, FromArgMatches};
use operate::{catalogued, detect, job, prepare, scatter, split};
use std::io::{self, ErrorKind};
use std::process::ExitCode;
use target::Target;

fn run(matches: &ArgMatches) -> Result<()> {
    let target = &Target::from_arg_matches(matches)?;
    if let Some((entry, matches)) = catalogued::chosen(matches) {
        return job::run(target, |job| catalogued::plan(entry, matches, job));
    }
    match &Command::from_arg_matches(matches)? {
        Command::Prepare(options) => job::run(target, |job| prepare::plan(options, job)),
        Command::Scatter(options) => job::run(target, |job| scatter::plan(options, job)),
        Command::Split(options) => job::run(target, |job| split::plan(options, job)),
        Command::Detect(options) => detect::run(options, target),
        Command::Run(options) => run::run(options, target),
        Command::Devices { json } => devices::run(target, *json),
        Command::Check => session::as_an_application(target, session::all_cores(), check::run),
        Command::Bench(options) => bench::run(target, options),
        Command::Report(options) => report::run(target, options),
        Command::Precompile(options) => precompile::run(target, options),
        // Its tensors are too small to be worth a second thread.
        Command::Demo { output } => {
            session::as_an_application(target, 1, |it| demo::run(it, output))
        }
        Command::FirstResult => bench::first_result(target),
    }
}

fn main() -> ExitCode {
    ending::handle_signals();
    let Err(error) = run(&args::parser().get_matches()) else { return ExitCode::SUCCESS };
    let error = match error.downcast::<clap::Error>() {
        Ok(usage) => usage.format(&mut args::parser()).exit(),
        Err(error) => error,
    };
    // Whoever closed the pipe has read enough.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
        note!("error: {error:#}");
    }
    ExitCode::FAILURE
}
